"""What the commands do with a study folder."""
