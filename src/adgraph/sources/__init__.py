"""Where a study's tables come from: each input format, and the simulator."""
