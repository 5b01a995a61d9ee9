"""The methods, on arrays. Nothing is imported here: a job depends on its own model alone."""
