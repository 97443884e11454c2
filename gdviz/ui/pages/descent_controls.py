"""The controls that tables and functions share: optimizers, schedules, each run's rate, the start and stopping."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.optimizers import KNOBS
from gdviz.engine.schedules import SCHEDULES
from gdviz.figures.panel import Panel, axis, layout, scatter
from gdviz.problems.method import Method
from gdviz.settings.kinds import Rate
from gdviz.ui.state.states import AnyState
from gdviz.ui.widgets.charts import show_charts
from gdviz.ui.widgets.controls import bound, control


def optimizer_controls(state: AnyState) -> None:
    rules = [ALL_OPTIMIZERS[name] for name in state.settings.optimizer]
    for name in KNOBS:
        if any(name in rule.settings for rule in rules):
            control(state, name)
    control(state, "schedule")
    if state.settings.schedule != "constant":
        control(state, "decay_to")
        done = np.arange(200) / 200
        shares = SCHEDULES[state.settings.schedule](done, state.settings.decay_to)
        curve = scatter(done, shares, line={"color": "@run0", "width": 2.5}, hoverinfo="x+y")
        frame = layout(axis("share of the run", (0, 1), tickformat=".0%"), axis("", (0, 1.05), tickformat=".0%"))
        frame["margin"] |= {"l": 44, "r": 18}
        show_charts(f"{state.key}-decay", [Panel("decay", "Rate in force", [curve], frame)], height=130)


def rate_controls(state: AnyState) -> None:
    methods: Sequence[Method[Any]] = state.shown.race.methods if state.shown else ()
    if len(set(methods)) < 2:
        return
    rate = state.settings.rate
    rates: list[Any] = list(rate) if isinstance(rate, tuple) else [rate] * len(methods)
    for index, (method, own) in enumerate(zip(methods, rates, strict=False)):

        def change(text: str, index: int = index) -> None:
            state.change(rate=[*rates[:index], text.strip() or "auto", *rates[index + 1 :]])

        if method.has_rate:
            wiring = bound(f"{state.key}-rate-{index}", Rate().write(own), change)
            st.text_input(
                f"Rate for {method.label}", help="A number, auto, best or bold, for this run alone.", **wiring
            )


def stopping_controls(state: AnyState) -> None:
    for name in ("start", "seed", "step_tolerance", "cost_tolerance"):
        control(state, name)
