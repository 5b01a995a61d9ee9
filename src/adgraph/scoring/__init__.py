"""Metrics, statistics and rankings."""
