"""Text to a tree, its derivative and its LaTeX."""
