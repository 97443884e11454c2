"""The page to beat: gdviz's own numbers and three figures, drawn in the usual way with `st.plotly_chart`."""

import pandas as pd
import streamlit as st

import gdviz
from gdviz.tables.samples import sample_path


@st.cache_data
def load(path: str) -> pd.DataFrame:
    return pd.read_csv(path)


st.set_page_config(layout="wide")
table = load(st.query_params.get("file", str(sample_path("study"))))
epochs = st.sidebar.number_input("Epochs", value=50, key="compare-epochs")
standardize = st.sidebar.checkbox("Standardize", value=True, key="compare-standardize")
result = gdviz.compare(table, epochs=epochs, standardize=standardize)
for column, figure in zip(st.columns(3), result.figures().values(), strict=True):
    column.plotly_chart(figure.update_layout(meta=f"{epochs} {standardize}"), config={"showSendToCloud": False})
