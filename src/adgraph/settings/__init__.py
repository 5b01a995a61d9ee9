"""The closed schema of params.yaml, and the protocols."""
