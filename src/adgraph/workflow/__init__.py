"""Turns params.yaml into jobs, and tells Snakemake which of them are outdated."""
