"""See and understand gradient descent."""
