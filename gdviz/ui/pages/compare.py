"""The Compare page: methods side by side on a table."""

import html
from functools import partial
from itertools import compress

import streamlit as st

from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.costs import COSTS
from gdviz.errors import InputError
from gdviz.experiment.summary import aim
from gdviz.figures.plane import MAIN, weight_names
from gdviz.lessons.presets import SAMPLES
from gdviz.tables.table import Table
from gdviz.ui.pages import data_controls, descent_controls
from gdviz.ui.pages.player_view import show_error, show_player
from gdviz.ui.state.session import Session
from gdviz.ui.state.states import OF_THE_DESCENT, TableState
from gdviz.ui.tabs import Tabs, open_tab, show_tabs
from gdviz.ui.tabs.check import step_and_check_tab
from gdviz.ui.tabs.data import data_tab
from gdviz.ui.tabs.export import export_tab
from gdviz.ui.tabs.rate_map import rate_map_tab
from gdviz.ui.tabs.results import results_tab
from gdviz.ui.widgets.authoring import saved_words
from gdviz.ui.widgets.controls import RUN_LENGTHS, Sidebar, control, drawer, sliding_control
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

TABS: Tabs = {
    "Results": results_tab,
    "This step": step_and_check_tab,
    "Rate map": rate_map_tab,
    "Data": data_tab,
    "Export": export_tab,
}


def table_control(state: TableState, table: Table | None, name: str) -> None:
    """The control for a setting, with the choices and the defaults that this table gives it."""
    race = state.shown.race if state.shown and state.shown.race.table is table else None
    if name in ("x", "y"):
        if table:
            data_controls.column_control(state, table, name)
    elif name == "batch_size":
        rows = race.problem.rows if race else 1
        sizes = [*(2**power for power in range(min(rows.bit_length(), 13))), rows]
        default = race.batch_size if race and race.settings.batch_size is None else None
        sliding_control(state, name, () if state.has_own_table else sizes, default)
    elif name == "epochs":
        sliding_control(state, name, () if state.has_own_table else RUN_LENGTHS)
    elif name == "log_axis":
        control(state, name, default=state.view.axis != "epochs")
    elif name == "optimizer":
        control(state, name, on_change=lambda chosen: _compare_optimizers(state, chosen))
    elif name == "method":
        control(state, name, on_change=lambda chosen: _compare_methods(state, chosen))
    elif name == "plane":
        if race and race.problem.linear and race.problem.objective.free.sum() > 2:
            names = compress(weight_names(race.problem), race.problem.objective.free)
            control(state, name, [*names, MAIN], on_change=lambda chosen: _choose_plane(state, chosen))
    else:
        control(state, name)


def _compare_optimizers(state: TableState, chosen: list[str]) -> None:
    """One thing is compared at a time: optimizers under one method, or methods under one optimizer."""
    methods = state.settings.method
    one = ("minibatch",) if "minibatch" in methods else methods[:1]
    if any(ALL_OPTIMIZERS[name].batch_only for name in chosen):
        methods = one = ("batch",)
    state.change(optimizer=chosen or None, method=one if len(chosen) > 1 else methods)


def _compare_methods(state: TableState, chosen: list[str]) -> None:
    optimizers = state.settings.optimizer
    if chosen != ["batch"]:
        optimizers = tuple(name for name in optimizers if not ALL_OPTIMIZERS[name].batch_only) or ("plain",)
    state.change(method=chosen or None, optimizer=optimizers if len(chosen) == 1 else optimizers[-1:])


def _choose_plane(state: TableState, chosen: list[str]) -> None:
    state.change(plane=[MAIN] if chosen[-1:] == [MAIN] else [name for name in chosen if name != MAIN][-2:])


def _model_controls(state: TableState, table: Table | None) -> None:
    settings = state.settings
    conditional = {
        "huber_delta": bool(settings.cost and COSTS[settings.cost].uses_delta),
        "interactions": settings.interactions or len(settings.x) > 1,
        "activation": bool(settings.hidden),
    }
    for name in (
        "cost",
        "huber_delta",
        "degree",
        "interactions",
        "intercept",
        "hidden",
        "activation",
        "l2",
        "l1",
        "holdout",
    ):
        if conditional.get(name, True):
            control(state, name)
    if (
        table
        and settings.y
        and settings.y in table.cells
        and settings.positive is None
        and table.kind(settings.y) == "number"
        and (len(classes := table.categories(settings.y)) > 1)
    ):
        control(state, "positive", classes)


def _sidebar(session: Session, table: Table | None, sidebar: Sidebar) -> None:
    state = session.compare

    def place(*names: str) -> None:
        for name in names:
            if name in ("batch_size", "plane"):  # the result gives the one its default, and the other its choices
                sidebar.later(partial(table_control, state, table, name))
            else:
                table_control(state, table, name)

    if session.shows("sample") or state.source is None:
        data_controls.source_controls(state)
    if session.shown_controls is not None:
        known = state.settings.specs() | state.view.specs()
        place(*(name for name in session.shown_controls if name != "rate" and name in known))
        return

    def columns() -> None:
        place("x", "y")
        if table:
            data_controls.shaping_controls(state, table)

    if own := state.has_own_table:  # its columns stand open, so the sliders and Standardize make room
        columns()
    elif (box := drawer("Columns", "compare-columns")).open:
        with box:
            columns()
    place("epochs", "batch_size", *["standardize"] * (not own))
    if (model := drawer("Model", "compare-model")).open:
        with model:
            place(*["standardize"] * own)
            _model_controls(state, table)
    if (optimizers := drawer("Optimizer", "compare-optimizers")).open:
        with optimizers:
            place("method", "optimizer")
            descent_controls.optimizer_controls(state)
            sidebar.later(partial(descent_controls.rate_controls, state))
    if (stopping := drawer("Start and stop", "compare-stopping")).open:
        with stopping:
            place("shuffle")
            descent_controls.stopping_controls(state)
    if (view := drawer("View", "compare-view")).open:
        with view:
            place("axis", "log_axis", "gap", "residuals", "spread", "plane")


def _heading(session: Session) -> None:
    assert session.compare.shown
    sentence, equation = map(html.escape, aim(session.compare.shown.race))
    st.html(f'<h1 class="gd-aim">{sentence} <b>{equation}</b></h1>')
    if session.shown_controls is None and not session.compare.has_own_table:
        st.button("New here? Start lesson 1", key="first-lesson", type="tertiary", on_click=session.start_lessons)


def compare_page(session: Session) -> None:
    state, table = session.compare, None
    with st.container(key="reading"):
        data_controls.try_offered_file(session)
        try:
            table = work(state.table)
            data_controls.settle_columns(state, table)
            saved_words(state)
        except InputError as error:
            if state.source is None:
                say(str(error), "warning")
            else:
                show_error(state, error)
    live, tab = session.shown_controls, open_tab(state.key, TABS)
    sidebar = Sidebar(partial(_sidebar, session, table), exercise=live is not None)
    drawn = table is not None and show_player(state, live, tab, sidebar.begin, partial(_heading, session))
    sidebar.finish()
    if drawn:
        show_tabs(state, TABS)
    elif state.source and (table is None or state.source.edits or state.blamed not in OF_THE_DESCENT):
        data_controls.offer_way_back(state)
        data_tab(state)  # how the file was read is the likeliest thing to put right
    if state.source and state.source.data is None and (credit := SAMPLES[state.source.name].credit):
        st.caption(credit)
