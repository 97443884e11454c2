"""A button that takes a file."""

from collections.abc import Callable

import streamlit as st

from gdviz import limits
from gdviz.ui.server.private import take_upload
from gdviz.ui.widgets.texts import say


def uploader(label: str, key: str, on_file: Callable[[str, bytes], None]) -> None:
    """It hands the file over and starts afresh, so that it never shows a file that the page does not hold."""
    taken = st.session_state.get(f"{key}-taken", 0)

    def take() -> None:
        if file := take_upload(st.session_state[f"{key}-{taken}"]):
            st.session_state[f"{key}-taken"] = taken + 1
            on_file(*file)

    with st.container(key=key):
        st.file_uploader(label, key=f"{key}-{taken}", on_change=take, label_visibility="collapsed")
        # The browser refuses a large file by itself, and tells Python nothing. The style sheet then shows this.
        most, note = st.get_option("server.maxUploadSize"), limits.share_note("FILE_BYTES")
        if note and most * 2**20 == limits.FILE_BYTES:
            with st.container(key=f"{key}-too-large"):
                say(f"A file may have at most {most} MB.{note}", "warning")
