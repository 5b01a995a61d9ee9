"""Grey-matter maps, measured in the regions of AAL-90."""
