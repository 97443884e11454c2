"""Long work behind a progress bar. Changing a setting stops the page's script, and that cancels the work."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from gdviz.progress import Job

Value = TypeVar("Value")
_QUIET_SECONDS, _BAR_SECONDS, _CHECK_SECONDS = 0.4, 0.1, 0.02


def stop_if_replaced() -> None:
    """Streamlit starts a new run without waiting for the old one, which ends when it next looks at its state."""
    st.session_state.get("session")


def work(compute: Callable[[], Value], if_slow: Callable[[], None] | None = None) -> Value:
    """The bar appears where this is called. `compute` runs in another thread, so it must not call Streamlit.

    `if_slow` draws whatever should not have to wait behind the bar.
    """
    job = Job()
    values: list[Value] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            values.append(job.run(compute))
        except BaseException as error:
            if not job.cancelled:
                errors.append(error)

    worker, slot = threading.Thread(target=run, daemon=True), st.empty()
    try:
        worker.start()
        quiet_until = time.monotonic() + _QUIET_SECONDS
        while worker.is_alive() and time.monotonic() < quiet_until:
            worker.join(_CHECK_SECONDS)
            stop_if_replaced()
        if worker.is_alive():
            if if_slow:
                if_slow()
            while worker.is_alive():
                slot.progress(min(max(job.fraction, 0.0), 1.0), f"{job.label}…")
                worker.join(_BAR_SECONDS)
            slot.empty()
        stop_if_replaced()
        if errors:
            raise errors[0]
        return values[0]
    finally:
        job.cancelled = True
        errors.clear()  # an error's traceback leads back here, and that cycle would keep its tables in memory
