"""Giving each visitor a share of memory and work, on a server that is for other people too."""

import gc
import os

import streamlit as st

from gdviz import limits
from gdviz.ui.server.private import set_option
from gdviz.ui.server.reach import serves_others


def chosen_share() -> str:
    """What the host has asked for: "off", a number of times the usual share, or nothing."""
    text = os.environ.get(limits.SHARE_VARIABLE, "").strip().lower()
    if text in ("", "off") or (text.isdecimal() and int(text) > 0):
        return text
    raise SystemExit(f"gdviz: {limits.SHARE_VARIABLE} must be a whole number from 1, or off, not “{text}”.")


def give_shares(chosen: str) -> None:
    if chosen == "off" or not (chosen or serves_others()):
        return
    limits.lower_to_share(int(chosen or 1))
    # Idle BLAS threads spin, on cores that other visitors need. NumPy reads this when it is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # each collection stops every visitor, and within a share little garbage can pile up
    # So that a larger file is refused before it is sent, and not once it is in memory.
    set_option("server.maxUploadSize", most := min(st.get_option("server.maxUploadSize"), limits.FILE_BYTES // 2**20))
    print(
        f"Each visitor has a share: {most} MB for a file, {limits.ROWS:,} rows, and {limits.RACE_SECONDS:,} seconds of"
        f" work for the runs on screen. {limits.SHARE_VARIABLE} multiplies it.",
        flush=True,
    )
