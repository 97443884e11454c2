"""The Results tab. It is open by default, so it is drawn again after every change."""

import streamlit as st

from gdviz.exports.results import results_html
from gdviz.figures.diagnostics import diagnostics, terms
from gdviz.figures.fit_stage import FitStage
from gdviz.ui.benches import AnyBench, TableBench
from gdviz.ui.charts import show_charts
from gdviz.ui.tabs.predict import predict_box
from gdviz.ui.texts import say
from gdviz.ui.work import work

_MOST_PATHS = 5


def results_tab(bench: AnyBench) -> None:
    assert bench.shown
    race, stage = bench.shown.race, bench.shown.stage
    if isinstance(bench, TableBench) and bench.source and bench.source.edited:
        say("These results are for the table as you edited it. The Data tab has the way back to the file.", "warning")
    st.html(work(lambda: stage.remember(("results", race.runs), lambda: results_html(race))))
    if isinstance(stage, FitStage):
        _diagnostics(bench.key, stage)
        predict_box(bench.key, stage.race)


def _chosen_terms(key: str, names: tuple[str, ...]) -> tuple[int, ...]:
    if len(names) <= _MOST_PATHS:
        return tuple(range(len(names)))
    chosen = st.multiselect(
        "Coefficients to follow",
        range(len(names)),
        default=[1, 2],
        format_func=names.__getitem__,
        max_selections=_MOST_PATHS,
        select_all=False,
        key=f"{key}-terms-{hash(names)}",
        persist_state="session",
    )
    return tuple(chosen)


def _diagnostics(key: str, stage: FitStage) -> None:
    chosen = _chosen_terms(key, terms(stage))
    subject = "diagnostics", stage.runs, stage.view.axis, stage.view.log_axis, stage.clock_span, chosen
    panels, tracks = work(lambda: stage.remember(subject, lambda: diagnostics(stage, chosen)))
    show_charts(f"{key}-diagnostics", panels, tracks, height=280)
