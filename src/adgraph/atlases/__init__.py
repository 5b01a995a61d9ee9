"""Region names and label images."""
