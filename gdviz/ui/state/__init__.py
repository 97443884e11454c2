"""What one visitor has chosen, loaded and kept. Nothing here draws."""
