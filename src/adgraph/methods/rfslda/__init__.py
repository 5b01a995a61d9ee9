"""Robust feature-sample linear discriminant analysis."""
