"""What each job does: read files, call the library, write files."""
