"""The steps of each stage. Each reads files, calls the library, and writes files."""
