"""The pieces that pages and tabs are built from."""
