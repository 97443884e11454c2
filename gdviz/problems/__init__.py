"""What is descended, and all that can be said about a run on it."""
