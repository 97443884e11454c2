"""The Results tab. It is open by default, so it is drawn again after every change."""

import streamlit as st

from gdviz.exports.results import results_html
from gdviz.figures.diagnostics import diagnostics, terms
from gdviz.figures.table_figures import TableFigures
from gdviz.ui.state.states import AnyState, TableState
from gdviz.ui.tabs.data_grid import SET_ASIDE
from gdviz.ui.tabs.predict import predict_box
from gdviz.ui.tabs.predict_file import predict_file
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

_MOST_PATHS = 5
_EDITED = "These results are for the table as you edited it. The Data tab has the way back to the file."


def results_tab(state: AnyState) -> None:
    assert state.shown
    race, figures = state.shown.race, state.shown.figures
    if isinstance(state, TableState) and state.source and (edits := state.source.edits):
        say(_EDITED if edits.suit(state.shown.race.table) else SET_ASIDE, "warning")
    st.html(work(lambda: figures.remember(("results", race.runs), lambda: results_html(race))))
    if isinstance(figures, TableFigures) and isinstance(state, TableState):
        _diagnostics(state.key, figures)
        predict_box(state, figures)
        predict_file(state, figures)


def _chosen_terms(key: str, names: dict[int, str]) -> tuple[int, ...]:
    if len(names) <= _MOST_PATHS:
        return tuple(names)
    chosen = st.multiselect(
        "Coefficients to follow",
        list(names),
        default=[place for place in names if place][:2],
        format_func=names.__getitem__,
        max_selections=_MOST_PATHS,
        select_all=False,
        key=f"{key}-terms-{hash(tuple(names.items()))}",
        persist_state="session",
    )
    return tuple(chosen)


def _diagnostics(key: str, figures: TableFigures) -> None:
    chosen = _chosen_terms(key, terms(figures))
    subject = "diagnostics", figures.runs, figures.view.axis, figures.view.log_axis, figures.clock_span, chosen
    panels, tracks = work(lambda: figures.remember(subject, lambda: diagnostics(figures, chosen)))
    show_charts(f"{key}-diagnostics", panels, tracks, height=280)
