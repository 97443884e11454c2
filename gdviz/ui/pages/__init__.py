"""The three pages, with their sidebars and the player."""
