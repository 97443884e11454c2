"""Check my descent, under This step: the path of a student's own loop, beside the right one."""

from dataclasses import replace
from typing import Any

import streamlit as st

from gdviz.checking.diagnosis import Diagnosis
from gdviz.errors import InputError
from gdviz.exports.check import diagnosis_html
from gdviz.figures.check import check_panels
from gdviz.figures.panel import Panel
from gdviz.settings import METHODS
from gdviz.text import count, listed
from gdviz.ui.state.source import OwnDescent
from gdviz.ui.state.states import TableState
from gdviz.ui.tabs.step import latest, step_tab
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.controls import bound, drawer
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.uploader import uploader

# These say what is fitted, so they hold for the student's loop too. How the page descends says nothing about theirs.
_SHARED = (
    *("x", "y", "positive", "category", "where", "missing"),
    *("degree", "interactions", "intercept", "cost", "huber_delta", "l2"),
)
_EXAMPLE = "epoch 0: w=3.51, b=0.652, loss=1091.2\nepoch 1: w=5.92, b=1.115, loss=561.8\n…"


def _ask(state: TableState, given: OwnDescent) -> None:
    def keep(**changes: Any) -> None:
        if source := state.source:
            source.descent = replace(source.descent, **changes)

    def box(name: str) -> dict[str, Any]:
        return bound(f"{state.key}-check-{name}", getattr(given, name), lambda value: keep(**{name: value}))

    assert state.shown
    dataset = state.shown.figures.race.dataset
    inputs = listed(dataset.x) if len(dataset.x) <= 4 else count(len(dataset.x), "input")
    rows = count(len(dataset.target), "row")
    say(f"Your loop should predict {dataset.y} from {inputs}, on this table's {rows}.", "note")
    left, right = st.columns([3, 2])
    with left:
        if given.file:
            with st.container(horizontal=True, vertical_alignment="center"):
                say(f"Checking {given.file[0]}")
                st.button("✕", key="remove-path", help="Remove this file from gdviz.", on_click=lambda: keep(file=None))
        else:
            label = "Paste the weights, or the costs, that your loop printed"
            st.text_area(label, height=150, placeholder=_EXAMPLE, **box("text"))
    with right:
        with st.container(horizontal=True):
            st.text_input("Your rate", placeholder="optional", **box("rate"))
            st.text_input(
                "Your start", placeholder="optional", help="The intercept, and then each weight.", **box("start")
            )
            st.selectbox(
                "Your method", ["", *METHODS], format_func=lambda name: METHODS.get(name, "Not sure"), **box("method")
            )
        with st.container(horizontal=True, vertical_alignment="center", key="check-buttons"):
            st.button("Check", type="primary")  # a press leaves the box, which sends its text
            uploader("Upload a path", "upload-path", lambda name, data: keep(file=(name, data)))


def _check(state: TableState, given: OwnDescent) -> None:
    assert state.shown
    figures = state.shown.figures
    race, path = figures.race, given.file[1] if given.file else given.text.encode(errors="replace")
    if not path.strip():
        return
    stated = {name: value for name, value in race.settings.chosen().items() if name in _SHARED}
    stated |= {name: text for name in ("rate", "start", "method") if (text := getattr(given, name).strip())}

    def compute() -> tuple[str, list[Panel]]:
        found = Diagnosis(race.table, path, stated)
        return diagnosis_html(found), check_panels(found)

    try:
        words, panels = latest(figures, "check", (race.table, path, *stated.items()), compute)
    except InputError as error:
        say(str(error), "error")
        return
    st.html(words)
    show_charts(f"{state.key}-check-charts", panels, height=320)


def step_and_check_tab(state: TableState) -> None:
    step_tab(state)
    if state.source is None:
        return
    key, given = f"{state.key}-check", state.source.descent
    st.session_state.setdefault(key, bool(given.text or given.file))
    if (box := drawer("Check my descent: find a bug in your loop", key)).open:
        with box:
            _ask(state, given)
            _check(state, given)
