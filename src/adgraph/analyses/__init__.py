"""What is done with each method on each task. An analysis is one file."""
