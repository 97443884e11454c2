"""Long work behind a progress bar. Changing a setting stops the page's script, and that cancels the work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

import streamlit as st

from gdviz.progress import Job

Value = TypeVar("Value")
_QUIET_SECONDS = 0.4


def work(compute: Callable[[], Value]) -> Value:
    """The bar appears where this is called. `compute` runs in another thread, so it must not call Streamlit."""
    job, result = Job(), Future[Value]()

    def run() -> None:
        try:
            result.set_result(job.run(compute))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    slot = st.empty()
    try:
        if not wait([result], _QUIET_SECONDS).done:
            while not result.done():
                slot.progress(min(max(job.fraction, 0.0), 1.0), f"{job.label}…")  # Streamlit stops the script here
                wait([result], 0.1)
            slot.empty()
        return result.result()
    finally:
        job.cancelled = True
