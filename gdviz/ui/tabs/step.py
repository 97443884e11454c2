"""The This step tab."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import streamlit as st

from gdviz.errors import InputError
from gdviz.experiment.race import Run
from gdviz.experiment.step import Step, first_steps, last_step, take
from gdviz.figures.fit_stage import FitStage
from gdviz.figures.panel import Panel
from gdviz.figures.step import step_panels
from gdviz.settings.kinds import ONE_RATE
from gdviz.settings.schema import Spec
from gdviz.text import rounded
from gdviz.ui.benches import AnyBench
from gdviz.ui.charts import show_charts
from gdviz.ui.controls import bound
from gdviz.ui.tabs.step_html import AnyStage, arithmetic, first_steps_table
from gdviz.ui.texts import say
from gdviz.ui.work import work

Value = TypeVar("Value")
_SECOND_RATE = Spec("The second rate", None, ONE_RATE, "Second rate", "")


def _latest(stage: AnyStage, name: str, key: Hashable, compute: Callable[[], Value]) -> Value:
    """Only the last result under each name is kept, since a visitor may walk through thousands of steps."""
    slot: dict[Hashable, Value] = stage.remember(("this step", name), dict)
    if key not in slot:
        value = work(compute)
        slot.clear()
        slot[key] = value
    return slot[key]


def _choose_run(bench: AnyBench, runs: tuple[Run, ...]) -> int:
    """At first, mini-batch or SGD if there is one: they have the most to show."""
    key, labels = f"{bench.key}-step-chosen", [run.label for run in runs]
    chosen = st.session_state.get(key)
    usual = next((run.label for run in runs if run.method in ("minibatch", "sgd", "descent")), labels[0])
    label = chosen if chosen in labels else usual
    if len(runs) > 1:
        wiring = bound(f"{bench.key}-step-run", label, lambda new: st.session_state.update({key: new or label}))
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


def _choose_number(bench: AnyBench, stage: AnyStage, index: int) -> int:
    """The step at which the player stands. A typed one holds until the player moves."""
    key, runs, last = f"{bench.key}-step-typed", stage.runs, last_step(stage.runs[index])
    paused = bench.paused if len(bench.paused) == len(runs) else [run.updates for run in runs]
    at_the_end = all(update >= run.updates for update, run in zip(paused, runs, strict=True))
    pause = None if at_the_end else paused
    typed: tuple[list[int] | None, int] | None = st.session_state.get(key)
    if typed and typed[0] != pause:
        typed = st.session_state[key] = None
    number = min(max(typed[1] if typed else paused[index], 1), last)

    def go(to: int | None) -> None:
        st.session_state[key] = None if to is None else (pause, to)

    unit, run = stage.unit.capitalize(), runs[index]
    st.html(f"<b>{unit}</b>", width="content")
    _number_box(f"{bench.key}-step-number", unit, number, go)
    epoch = f", in epoch {(number - 1) // run.plan.batches + 1:,}" if isinstance(stage, FitStage) else ""
    ending = "" if run.history.blew_up_at is None else "; the run then blows up"
    st.html(f'<span class="gd-place">of {last:,}{ending or epoch}</span>', width="content")
    st.button(f"Go to {stage.unit} 1", on_click=go, args=(1,), disabled=number == 1)
    say("Or pause the player.", "note")
    return number


def _second_rate(bench: AnyBench, run: Run) -> float | None:
    usual = rounded(run.rate / 10, 6)
    text = st.text_input(
        _SECOND_RATE.label,
        key=f"{bench.key}-step-rate",
        placeholder=f"{usual:g}",
        label_visibility="collapsed",
        width=110,
    )
    try:
        return float(_SECOND_RATE.parse(text)) if text.strip() else usual
    except InputError:
        say("Type a number above 0.", "warning")
        return None


def _first_steps(bench: AnyBench, stage: AnyStage, run: Run, number: int) -> None:
    rates = [run.rate]
    with st.container(key="step-table-head", horizontal=True, vertical_alignment="center"):
        guessing = run.method == "guess"
        beside = "" if guessing else " <small>beside a second rate:</small>"
        st.html(f"<h6>The first {stage.unit}s{beside}</h6>", width="content")
        if not guessing and (second := _second_rate(bench, run)):
            rates.append(second)

    def side(name: str, rate: float) -> list[Step]:
        return _latest(stage, name, (run.contender, rate), lambda: first_steps(run.contender, rate))

    with st.container(key="step-table-progress"):
        sides = [side(name, rate) for name, rate in zip(("own", "second"), rates, strict=False)]
    st.html(first_steps_table(stage, sides, number))


def step_tab(bench: AnyBench) -> None:
    assert bench.shown
    stage = bench.shown.stage
    with st.container(key="step-controls", horizontal=True, vertical_alignment="center"):
        index = _choose_run(bench, stage.runs)
        run, style, number = stage.runs[index], stage.styles[index], _choose_number(bench, stage, index)

    def draw() -> tuple[list[Panel], str]:
        step = take(run.contender, run.rate, number)
        return step_panels(stage, step, style), arithmetic(stage, step)

    with st.container(key="step-body"):
        with st.container(key="step-progress"):
            panels, sums = _latest(stage, "step", (run.contender, run.rate, number, style, stage.geometry), draw)
        if panels:
            show_charts(f"{bench.key}-step-charts", panels, height=280)
        left, right = st.columns([3, 4])
        left.html(sums)
        with right:
            _first_steps(bench, stage, run, number)
