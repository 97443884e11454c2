"""The dashboard, from a checkout: `streamlit run app.py`."""

import streamlit as st

from gdviz.ui.server.app import app_arguments

# `streamlit run` reads this file for an assignment from `st.App(...)`; it would not recognise `make_app()`.
app = st.App(**app_arguments())
