"""FreeSurfer's folders and tables, and those of the tools that build on it."""
