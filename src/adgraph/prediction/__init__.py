"""Applies a final model to new subjects."""
