"""Giving back the memory of visitors who have left.

Streamlit keeps a visitor's session for a while, in case they reconnect, but drops it only when someone else leaves.
A session also refers to itself, so its table lasts until a full collection, which an idle server never makes.
"""

import asyncio
import ctypes
import gc
import sys

import streamlit as st

from gdviz.ui.server.private import remaining_sessions
from gdviz.ui.server.shared import SHARED
from gdviz.ui.server.store import STORE

_LONGEST_PAUSE_SECONDS = 10.0


def release_memory() -> None:
    import pyarrow

    gc.unfreeze()
    gc.collect()
    gc.freeze()  # most of what is left is the libraries' own, and looking through it stops every visitor
    pyarrow.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc keeps what each thread has freed


async def tidy_up() -> None:
    """Runs on the server's event loop until it is cancelled."""
    pause = min(max(st.get_option("server.disconnectedSessionTTL") / 2, 0.5), _LONGEST_PAUSE_SECONDS)
    known: set[str] = set()
    while True:
        await asyncio.sleep(pause)
        before, known = known, remaining_sessions()
        if before and not known:
            SHARED.clear()
        if STORE.tidy() or before - known:
            release_memory()
