"""The Functions page: descent on a typed formula."""

from functools import partial

import streamlit as st

from gdviz.experiment.explore import Exploration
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
from gdviz.ui.widgets.controls import Sidebar, bound, control, drawer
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
    for name in ("formula", "steps", "optimizer", "basins"):
        control(state, name)
    if (more := drawer("More", "functions-more")).open:
        with more:
            for name in ("sequential", "guess"):
                control(state, name)
            descent_controls.optimizer_controls(state)
            sidebar.later(partial(descent_controls.rate_controls, state))
            descent_controls.stopping_controls(state)
    if (view := drawer("View", "functions-view")).open:
        with view:
            for name in ("window", "log_axis", "gap", "split"):
                control(state, name)


def show_formula(race: Exploration) -> None:
    """The function and its derivatives, typeset, and what the ground in view is like."""
    formula = race.formula
    names = formula.variables_latex
    slopes = [f"f'({names[0]})"] if len(names) == 1 else [rf"\partial f/\partial {name}" for name in names]
    parts = [f"f({', '.join(names)}) = {formula.latex}"]
    parts += [f"{left} = {right}" for left, right in zip(slopes, formula.gradient_latex, strict=True)]
    st.markdown("&emsp;&emsp; ".join(f"${part}$" for part in parts if len(part) < _LONGEST_TYPESET))
    say(race.problem.landscape.summary, "note")


def functions_page(session: Session) -> None:
    state, sidebar = session.functions, Sidebar(partial(_sidebar, session))
    heading = st.container(key="heading", horizontal=True, vertical_alignment="center")
    drawn = show_player(state, session.shown_controls, open_tab(state.key, TABS), sidebar.begin)
    sidebar.finish()
    if drawn:
        assert state.shown
        with heading:
            show_formula(state.shown.race)
        show_tabs(state, TABS)
