"""The shared data model: blocks, datasets, and how people enter and are split."""
