"""From params.yaml to steps, and the receipts that say which are outdated."""
