"""The Functions page: descent on a typed formula."""

from functools import partial

import streamlit as st

from gdviz.formulas.formula import parse_formula
from gdviz.lessons.presets import FUNCTIONS
from gdviz.ui.pages import descent_controls
from gdviz.ui.pages.player_view import show_player
from gdviz.ui.state.session import Session
from gdviz.ui.state.states import FunctionState
from gdviz.ui.tabs import Tabs, open_tab, show_tabs
from gdviz.ui.tabs.export import export_tab
from gdviz.ui.tabs.rate_map import rate_map_tab
from gdviz.ui.tabs.results import results_tab
from gdviz.ui.tabs.step import step_tab
from gdviz.ui.widgets.authoring import saved_words
from gdviz.ui.widgets.controls import RUN_LENGTHS, Sidebar, bound, control, drawer, sliding_control
from gdviz.ui.widgets.texts import say

TABS: Tabs = {
    "Results": results_tab,
    "This step": step_tab,
    "Rate map": rate_map_tab,
    "Export": export_tab,
}
_LONGEST_TYPESET = 1500


def _preset_control(state: FunctionState) -> None:
    def choose(name: str) -> None:
        state.change()
        state.settings = FUNCTIONS[name].settings.changed(optimizer=state.settings.optimizer)
        if state.settings.optimizer != ("plain",):
            state.change(rate="auto")

    now = next((name for name, item in FUNCTIONS.items() if item.settings.formula == state.settings.formula), None)
    st.selectbox(
        "Ready-made",
        FUNCTIONS,
        format_func=lambda name: FUNCTIONS[name].title,
        help="Classic landscapes, each with something to show.",
        placeholder="Your own function",
        **bound("function", now, choose),
    )


def _sidebar(session: Session, sidebar: Sidebar) -> None:
    state = session.functions
    if session.shown_controls is not None:
        for name in session.shown_controls:
            if name != "rate" and name in state.settings.specs() | state.view.specs():
                control(state, name)
        return
    _preset_control(state)
    control(state, "formula")
    sliding_control(state, "steps", RUN_LENGTHS)
    for name in ("optimizer", "basins"):
        control(state, name)
    if (optimizers := drawer("Tuning and rivals", "functions-optimizers")).open:
        with optimizers:
            descent_controls.optimizer_controls(state)
            for name in ("sequential", "guess"):
                control(state, name)
            sidebar.later(partial(descent_controls.rate_controls, state))
    if (stopping := drawer("Start and stop", "functions-stopping")).open:
        with stopping:
            descent_controls.stopping_controls(state)
    if (view := drawer("View", "functions-view")).open:
        with view:
            control(state, "window")
            control(state, "log_axis", default=True)
            control(state, "gap")


def _heading(state: FunctionState) -> None:
    """The function and its derivatives, typeset, and what the ground in view is like."""
    assert state.shown
    race = state.shown.race
    formula = parse_formula(race.settings.formula)
    names = formula.variables_latex
    slopes = [f"f'({names[0]})"] if len(names) == 1 else [rf"\partial f/\partial {name}" for name in names]
    parts = [f"f({', '.join(names)}) = {formula.latex}"]
    parts += [f"{left} = {right}" for left, right in zip(slopes, formula.gradient_latex, strict=True)]
    st.markdown("&emsp;&emsp; ".join(f"${part}$" for part in parts if len(part) < _LONGEST_TYPESET))
    say(race.problem.landscape.summary, "note")


def functions_page(session: Session) -> None:
    state, live = session.functions, session.shown_controls
    with st.container(key="reading"):
        saved_words(state)
    sidebar = Sidebar(partial(_sidebar, session), exercise=live is not None)
    drawn = show_player(state, live, open_tab(state.key, TABS), sidebar.begin, partial(_heading, state))
    sidebar.finish()
    if drawn:
        show_tabs(state, TABS)
