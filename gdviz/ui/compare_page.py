"""The Compare page: methods side by side on a table."""

from functools import partial

import streamlit as st

from gdviz.errors import InputError
from gdviz.figures.plane import MAIN, weight_names
from gdviz.inputs.table import Table
from gdviz.lessons.presets import SAMPLES
from gdviz.ui import data_controls, descent_controls
from gdviz.ui.benches import TableBench
from gdviz.ui.controls import Sidebar, control, drawer
from gdviz.ui.session import Session
from gdviz.ui.stage_view import show_error, show_stage
from gdviz.ui.tabs import Tabs, open_tab, show_tabs
from gdviz.ui.tabs.data import data_tab
from gdviz.ui.tabs.export import export_tab
from gdviz.ui.tabs.rate_map import rate_map_tab
from gdviz.ui.tabs.results import results_tab
from gdviz.ui.tabs.step import step_tab
from gdviz.ui.tabs.surface import surface_tab
from gdviz.ui.texts import say
from gdviz.ui.work import work

TABS: Tabs = {
    "Results": results_tab,
    "This step": step_tab,
    "Rate map": rate_map_tab,
    "3D": surface_tab,
    "Data": data_tab,
    "Export": export_tab,
}


def table_control(bench: TableBench, table: Table | None, name: str) -> None:
    """The control for a setting, with the choices and the defaults that this table gives it."""
    race = bench.shown.race if bench.shown and bench.shown.race.table is table else None
    if name in ("x", "y"):
        if table:
            data_controls.column_control(bench, table, name)
    elif name == "batch_size":
        control(bench, name, default=race.batch_size if race and race.settings.batch_size is None else None)
    elif name == "optimizer":
        control(bench, name, on_change=lambda chosen: _compare_optimizers(bench, chosen))
    elif name == "method":
        control(bench, name, on_change=lambda chosen: _compare_methods(bench, chosen))
    elif name == "plane":
        if race and race.fit.linear and race.fit.model.parameters > 2:
            control(bench, name, [*weight_names(race.fit), MAIN], on_change=lambda chosen: _choose_plane(bench, chosen))
    else:
        control(bench, name)


def _compare_optimizers(bench: TableBench, chosen: list[str]) -> None:
    """One thing is compared at a time: optimizers under one method, or methods under one optimizer."""
    methods = bench.settings.method
    one = ("minibatch",) if "minibatch" in methods else methods[:1]
    bench.change(optimizer=chosen or None, method=one if len(chosen) > 1 else methods)


def _compare_methods(bench: TableBench, chosen: list[str]) -> None:
    optimizers = bench.settings.optimizer
    bench.change(method=chosen or None, optimizer=optimizers if len(chosen) == 1 else optimizers[-1:])


def _choose_plane(bench: TableBench, chosen: list[str]) -> None:
    bench.change(plane=[MAIN] if chosen[-1:] == [MAIN] else [name for name in chosen if name != MAIN][-2:])


def _more(bench: TableBench, table: Table | None, sidebar: Sidebar) -> None:
    settings = bench.settings
    st.caption("Descent")
    for name in ("method", "optimizer"):
        table_control(bench, table, name)
    descent_controls.optimizer_controls(bench)
    sidebar.later(partial(descent_controls.rate_controls, bench))
    st.caption("Model")
    conditional = {"huber_delta": settings.cost == "huber", "activation": settings.hidden > 0}
    for name in ("cost", "huber_delta", "degree", "hidden", "activation", "l2", "holdout"):
        if conditional.get(name, True):
            control(bench, name)
    if (
        table
        and settings.y
        and settings.positive is None
        and table.kind(settings.y) == "number"
        and (len(classes := table.categories(settings.y)) > 1)
    ):
        control(bench, "positive", classes)
    st.caption("Start and stop")
    control(bench, "shuffle")
    descent_controls.stopping_controls(bench)


def _sidebar(session: Session, table: Table | None, sidebar: Sidebar) -> None:
    bench = session.compare

    def place(*names: str) -> None:
        for name in names:
            if name in ("batch_size", "plane"):  # the result gives the one its default, and the other its choices
                sidebar.later(partial(table_control, bench, table, name))
            else:
                table_control(bench, table, name)

    if session.shows("sample") or bench.source is None:
        data_controls.source_controls(bench)
    if session.shown_controls is not None:
        known = bench.settings.specs() | bench.view.specs()
        place(*(name for name in session.shown_controls if name != "rate" and name in known))
        return
    place("x", "y", "epochs", "batch_size", "standardize")
    if (more := drawer("More", "compare-more")).open:
        with more:
            _more(bench, table, sidebar)
    if (view := drawer("View", "compare-view")).open:
        with view:
            place("axis", "log_axis", "gap", "split", "residuals", "spread", "plane")


def compare_page(session: Session) -> None:
    bench, table = session.compare, None
    with st.container(key="reading"):
        data_controls.try_offered_file(bench)
        try:
            table = work(bench.table)
            data_controls.settle_columns(bench, table)
        except InputError as error:
            if bench.source is None:
                say(str(error), "warning")
            else:
                show_error(bench, error)
    sidebar = Sidebar(partial(_sidebar, session, table))
    drawn = table is not None and show_stage(bench, session.shown_controls, open_tab(bench.key, TABS), sidebar.begin)
    sidebar.finish()
    if drawn:
        show_tabs(bench, TABS)
    elif bench.source:
        data_tab(bench)  # how the file was read is the likeliest thing to put right
    if bench.source and bench.source.data is None and (credit := SAMPLES[bench.source.name].credit):
        st.caption(credit)
