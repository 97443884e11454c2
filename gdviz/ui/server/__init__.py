"""The web server round the page: its start, its routes and its memory."""
