"""The Rate map tab."""

from collections.abc import Hashable

import streamlit as st

from gdviz import limits
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.errors import InputError
from gdviz.experiment.rate_map import RateMap, by_batch_size, loading, map_key, own_rate
from gdviz.figures.panel import Panel
from gdviz.figures.rate_map import gap_panel, heat_panel
from gdviz.figures.table_figures import TableFigures
from gdviz.text import count
from gdviz.ui.state.states import AnyState, TableState
from gdviz.ui.widgets import component
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.controls import bound
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

_UNASKED_SECONDS = 6.0


def _load(state: AnyState, optimizer: str, event: component.Event) -> None:
    match event:
        case {"point": {"customdata": [rate, str() as label]}} if state.shown:
            state.change(**own_rate(state.shown.race, label, rate))
        case {"point": {"customdata": [rate, size]}} if isinstance(state, TableState) and state.shown:
            state.change(**loading(state.shown.race, optimizer, rate, size))


def _controls(state: TableState) -> str:
    """Returns the optimizer that the heat map is for."""
    names = [name for name in state.settings.optimizer if name in OPTIMIZERS] or state.settings.optimizer
    chosen: str = names[0]
    if len(names) > 1:
        chosen = st.radio(
            "Optimizer in the heat map",
            names,
            format_func=lambda name: OPTIMIZERS[name].label,
            key=f"{state.key}-map-optimizer",
            horizontal=True,
            label_visibility="collapsed",
        )
    spec = state.spec("spread")
    wiring = bound(f"{state.key}-map-spread", state.view.spread, lambda on: state.change(spread=on))
    st.checkbox(spec.label, help=f"{spec.help} It is drawn on the paths and loss curves above.", **wiring)
    return chosen


def _duration(seconds: float) -> str:
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return count(round(seconds / length), unit)
    return count(5 * round(seconds / 5), "second")


def _agreed(state: AnyState, job: Hashable, seconds: float) -> bool:
    """Long work starts only when asked for, and has a button that stops it."""
    key = f"{state.key}-map-agreed"
    agreed: bool = st.session_state.get(key) == job
    with st.container(horizontal=True, vertical_alignment="center"):
        if agreed:
            st.button("Stop", on_click=st.session_state.update, args=({key: None},))
        else:
            st.button("Make the map", type="primary", on_click=st.session_state.update, args=({key: job},))
        say(f"This map needs many long runs: roughly {_duration(seconds)} in all. You can stop it at any time.")
    return agreed


def rate_map_tab(state: AnyState) -> None:
    assert state.shown
    race, figures = state.shown.race, state.shown.figures
    key = map_key(race)
    rate_map = work(lambda: figures.remember(("rate map", key), lambda: RateMap(race)))
    with st.container(key="map-controls", horizontal=True, vertical_alignment="center", gap="medium"):
        optimizer = _controls(state) if isinstance(state, TableState) else ""
        say(f"Every point is a real run from the same start, at one of {len(rate_map.rates)} rates.", "note")
    runners = [run.method for run in figures.runs]
    others = by_batch_size(figures.race, optimizer) if isinstance(figures, TableFigures) else []

    def panels() -> list[Panel]:
        sweeps = rate_map.sweeps([*runners, *others])
        made = [gap_panel(figures, rate_map.rates, sweeps[: len(runners)])]
        if isinstance(figures, TableFigures) and others:
            sizes = [method.plan.batch_size for method in others]
            made.append(heat_panel(figures, optimizer, rate_map.rates, sizes, sweeps[len(runners) :]))
        return made

    asking, seconds = st.empty(), rate_map.effort(runners, others)
    try:
        limits.check_work("JOB_SECONDS", seconds, "This map", f"Use fewer {race.problem.length}.")
    except InputError as error:
        say(str(error), "warning")
        return
    if seconds > _UNASKED_SECONDS:
        with asking:
            if not _agreed(state, (rate_map, optimizer), seconds):
                return
    with st.container():
        made = work(panels)
    asking.empty()
    show_charts(f"{state.key}-map", made, height=440, on_event=lambda event: _load(state, optimizer, event))
