"""A button that takes a file."""

from collections.abc import Callable

import streamlit as st

from gdviz.ui.server.private import take_upload


def uploader(label: str, key: str, on_file: Callable[[str, bytes], None]) -> None:
    """It hands the file over and starts afresh, so that it never shows a file that the page does not hold."""
    taken = st.session_state.get(f"{key}-taken", 0)

    def take() -> None:
        if file := take_upload(st.session_state[f"{key}-{taken}"]):
            st.session_state[f"{key}-taken"] = taken + 1
            on_file(*file)

    with st.container(key=key):
        st.file_uploader(label, key=f"{key}-{taken}", on_change=take, label_visibility="collapsed")
