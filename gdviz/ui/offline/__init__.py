"""The Lessons page with no Python behind it: a whole course in one file. Nothing here uses Streamlit."""
