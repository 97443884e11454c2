"""The server, pages and controls: the only code that imports Streamlit."""
