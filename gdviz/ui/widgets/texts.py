"""Showing text that may hold a user's words. Streamlit's labels and alerts would render it as Markdown."""

import html
import re
from typing import Literal

import streamlit as st

_SIGNS = {"error": "✕ ", "warning": "⚠ ", "note": "", "plain": ""}


def say(text: str, kind: Literal["error", "warning", "note", "plain"] = "plain") -> None:
    role = ' role="alert"' if kind == "error" else ""
    st.html(f'<div class="gd-say gd-{kind}"{role}>{_SIGNS[kind]}{html.escape(text)}</div>')


def literal(text: str) -> str:
    """Text for a widget's label: a code span, fenced longer than any run of backticks inside it."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def label_text(text: str) -> str:
    """As it is where Markdown would leave it alone, and otherwise literal."""
    return text if all(letter.isalnum() or letter in " -−.," for letter in text) else literal(text)
