"""The This step tab."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.step import Step, first_steps, last_step, take
from gdviz.figures.panel import Panel
from gdviz.figures.step import step_panels
from gdviz.figures.table_figures import TableFigures
from gdviz.problems.method import Run
from gdviz.settings.kinds import ONE_RATE
from gdviz.settings.schema import Spec
from gdviz.text import rounded
from gdviz.ui.state.states import AnyState
from gdviz.ui.tabs.step_html import AnyFigures, arithmetic, first_steps_table
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.controls import bound
from gdviz.ui.widgets.texts import say
from gdviz.ui.widgets.work import work

Value = TypeVar("Value")
_SECOND_RATE = Spec("The second rate", None, ONE_RATE, "Second rate", "")


def latest(figures: AnyFigures, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Only the last result under each name is kept, since a visitor may walk through thousands of steps."""
    slot: dict[Hashable, Value] = figures.remember(("this step", name), dict)
    if key not in slot:
        value = work(compute)
        slot.clear()
        slot[key] = value
    return slot[key]


def _choose_run(state: AnyState, runs: tuple[Run[Any], ...]) -> int:
    """At first, mini-batch or SGD if there is one: they have the most to show."""
    key, labels = f"{state.key}-step-chosen", [run.label for run in runs]
    chosen = st.session_state.get(key)
    usual = next((run.label for run in runs if run.method.name in ("minibatch", "sgd", "descent")), labels[0])
    label = chosen if chosen in labels else usual
    if len(runs) > 1:
        wiring = bound(f"{state.key}-step-run", label, lambda new: st.session_state.update({key: new or label}))
        if sum(map(len, labels)) <= 45:
            st.segmented_control("Run", labels, label_visibility="collapsed", **wiring)
        else:
            st.selectbox("Run", labels, label_visibility="collapsed", width=200, **wiring)
    return labels.index(label)


def _number_box(name: str, label: str, number: int, on_change: Callable[[int | None], None]) -> None:
    """A number that was not typed gets a new box.

    The player reports its pause unasked, and the old value may come along with the report. It must not pass for typing.
    """
    serial = st.session_state.get(name, 0)
    if st.session_state.get(f"{name}-{serial}") != number:
        serial = st.session_state[name] = serial + 1
    key = f"{name}-{serial}"

    def changed() -> None:
        if (typed := st.session_state.get(key, number)) != number:
            on_change(typed)

    st.number_input(label, value=number, step=1, key=key, on_change=changed, label_visibility="collapsed", width=150)


def _choose_number(state: AnyState, figures: AnyFigures, index: int) -> int:
    """The step at which the player stands. A typed one holds until the player moves."""
    key, runs, last = f"{state.key}-step-typed", figures.runs, last_step(figures.runs[index])
    paused = state.paused if len(state.paused) == len(runs) else [run.updates for run in runs]
    at_the_end = all(update >= run.updates for update, run in zip(paused, runs, strict=True))
    pause = None if at_the_end else paused
    typed: tuple[list[int] | None, int] | None = st.session_state.get(key)
    if typed and typed[0] != pause:
        typed = st.session_state[key] = None
    number = min(max(typed[1] if typed else paused[index], 1), last)

    def go(to: int | None) -> None:
        st.session_state[key] = None if to is None else (pause, to)

    unit, run = figures.unit.capitalize(), runs[index]
    st.html(f"<b>{unit}</b>", width="content")
    _number_box(f"{state.key}-step-number", unit, number, go)
    epoch = f", in epoch {(number - 1) // run.plan.batches + 1:,}" if isinstance(figures, TableFigures) else ""
    ending = "" if run.history.blew_up_at is None else "; the run then blows up"
    st.html(f'<span class="gd-place">of {last:,}{ending or epoch}</span>', width="content")
    st.button(f"Go to {figures.unit} 1", on_click=go, args=(1,), disabled=number == 1)
    say("Or pause the player.", "note")
    return number


def _second_rate(state: AnyState, run: Run[Any]) -> float | None:
    usual = rounded(run.rate / 10, 6)
    text = st.text_input(
        _SECOND_RATE.label,
        key=f"{state.key}-step-rate",
        placeholder=f"{usual:g}",
        label_visibility="collapsed",
        width=110,
    )
    try:
        return float(_SECOND_RATE.parse(text)) if text.strip() else usual
    except InputError:
        say("Type a number above 0.", "warning")
        return None


def _first_steps(state: AnyState, figures: AnyFigures, run: Run[Any], number: int) -> None:
    rates = [run.rate]
    with st.container(key="step-table-head", horizontal=True, vertical_alignment="center"):
        guessing = not run.method.has_rate
        beside = "" if guessing else " <small>beside a second rate:</small>"
        st.html(f"<h6>The first {figures.unit}s{beside}</h6>", width="content")
        if not guessing and (second := _second_rate(state, run)):
            rates.append(second)

    def side(name: str, rate: float) -> list[Step]:
        return latest(figures, name, (run.method, rate), lambda: first_steps(run.method, rate))

    with st.container(key="step-table-progress"):
        sides = [side(name, rate) for name, rate in zip(("own", "second"), rates, strict=False)]
    st.html(first_steps_table(figures, sides, number))


def step_tab(state: AnyState) -> None:
    assert state.shown
    figures = state.shown.figures
    with st.container(key="step-controls", horizontal=True, vertical_alignment="center"):
        index = _choose_run(state, figures.runs)
        run, style, number = figures.runs[index], figures.styles[index], _choose_number(state, figures, index)

    def draw() -> tuple[list[Panel], str]:
        step = take(run.method, run.rate, number)
        return step_panels(figures, step, style), arithmetic(figures, step)

    with st.container(key="step-body"):
        with st.container(key="step-progress"):
            panels, sums = latest(figures, "step", (run.method, run.rate, number, style, figures.geometry), draw)
        if panels:
            show_charts(f"{state.key}-step-charts", panels, height=280)
        left, right = st.columns([3, 4])
        left.html(sums)
        with right:
            _first_steps(state, figures, run, number)
