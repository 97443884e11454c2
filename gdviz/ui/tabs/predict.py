"""Predict, under the results: typed values in, each run's answer out."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.predict import (
    answers,
    outside,
    predict_classes,
    predict_encoded,
    prediction_margins,
    undefined,
    written,
)
from gdviz.exports.markup import remark, row, section, table, tag
from gdviz.exports.results import name_of, row_kind
from gdviz.figures.table_figures import TableFigures
from gdviz.tables.cells import quote
from gdviz.tables.features import Feature
from gdviz.text import listed, number, number_within
from gdviz.ui.state.states import TableState
from gdviz.ui.widgets.controls import bound, drawer
from gdviz.ui.widgets.texts import literal, say

_IN_THE_OPEN = 6  # more inputs than this wait in a drawer, since each is a widget to send on every change
_BOX_PIXELS = 190


def predict_box(state: TableState, figures: TableFigures) -> None:
    if len(figures.race.dataset.raw) <= _IN_THE_OPEN:
        st.html(tag("div", section("Predict"), kind="gd-results"))
        _predict(state, figures)
    elif (box := drawer("Predict", f"{state.key}-predict")).open:
        with box:
            _predict(state, figures)


def _predict(state: TableState, figures: TableFigures) -> None:
    race = figures.race
    across = min(len(race.dataset.raw), 3)
    with st.container(horizontal=True, key="predict"):
        left, right = st.container(width=across * (_BOX_PIXELS + 16) - 16), st.container(width=400)
    with left.container(horizontal=True):
        typed = {feature.name: _ask(state, feature) for feature in race.dataset.raw}

    def read() -> tuple[pd.DataFrame, dict[str, Array]]:
        frame = pd.DataFrame(typed, index=[0], dtype="str")
        return frame, race.dataset.read(frame)

    with right:
        try:
            frame, raw = figures.remember(("typed", *typed.items()), read)
            answer, warnings = _answer(race, frame, raw), outside(race, raw)
        except InputError as error:
            say(str(error), "warning")
            return
        st.html(answer)
    if warnings:
        say(f"{' '.join(warnings)} Nothing shows that the fit holds there.", "warning")


def _typical(feature: Feature) -> str:
    """The median, with no more digits than the column's spread calls for."""
    middle = feature.middle
    digits = 2 - math.floor(math.log10(feature.highest / 2 - feature.lowest / 2 or 1.0))
    short = middle if feature.kind == "date" else round(middle, min(digits, 300) if digits > 0 else 0)
    return written(feature, min(max(short, feature.lowest), feature.highest))


def _ask(state: TableState, feature: Feature) -> str:
    """What was typed belongs to the table, and lasts through edits and changes of model."""

    def remember(text: str) -> None:
        if source := state.source:
            source.typed = {**source.typed, feature.name: text}

    label = literal(feature.name if len(feature.name) <= 60 else f"{feature.name[:59]}…")
    key = f"{state.key}-predict-{hash((feature.name, feature.levels))}"
    typed = state.source.typed.get(feature.name) if state.source else None
    if feature.kind == "category":
        level = typed if typed and typed in feature.levels else feature.levels[0]
        st.selectbox(label, feature.levels, width=_BOX_PIXELS, **bound(key, level, remember))
        return level
    span = f"{written(feature, feature.lowest)} to {written(feature, feature.highest)}"
    text = _typical(feature) if typed is None else typed
    about = f"The data run from {span}."
    st.text_input(label, help=about, placeholder=span, width=_BOX_PIXELS, **bound(key, text, remember))
    return text


def _answer(race: Comparison, frame: pd.DataFrame, raw: dict[str, Array]) -> str:
    dataset, cost = race.dataset, race.problem.objective.cost
    encoded, read = dataset.inputs_from(raw), {f: float(f.counted(raw[f.name])[0]) for f in dataset.raw}
    if blank := [quote(feature.name) for feature, value in read.items() if math.isnan(value)]:
        raise InputError(f"Type a value for {listed(blank)}.")
    for fault in undefined(race, raw, encoded):
        raise InputError(f"There is no prediction here: {fault}.")
    values, target = predict_encoded(race, encoded).to_numpy()[0].tolist(), dataset.features[-1]
    interval = ""

    def shown_number(value: float) -> str:
        return (
            written(target, value)
            if target.kind == "date"
            else number_within(value, race.problem.notation.tolerance, 5)
        )

    if cost.classifies and dataset.classes:
        measure = "Probability" if cost.log_odds else "Score"
        heads = [f"{measure} of {dataset.y}={dataset.classes[1]}", "Class"]
        if race.problem.several:
            heads, interval = [*dataset.classes, "Class"], " The numbers are each class's probability."
        classes = predict_classes(race, frame).iloc[0].fillna("–").tolist()
        shown = np.reshape([_chance(v) if cost.log_odds else number(v, 4) for v in values], (len(classes), -1)).tolist()
        cells = [[*texts, tag("span", name, kind="gd-label")] for texts, name in zip(shown, classes, strict=True)]
    else:
        del values[len(answers(race)) :]  # those with a log undone
        units: dict[str, Callable[[float], str]] = {dataset.y: shown_number}
        if logged := dataset.logged:
            units[logged.of] = lambda value: number(float(logged.undo(np.array(value))), 4)
        heads = [f"Predicted {name}" for name in units]
        cells = [[show(value) for show in units.values()] for value in values]
        if (margins := prediction_margins(race, encoded)) is not None and np.isfinite(margins[0]):
            name, show = units.popitem()
            low, high = (show(values[-1] + side * float(margins[0])) for side in (-1, 1))
            interval = f" The exact fit's 95% prediction interval{f' for {name}' * bool(logged)} is {low} to {high}."
        if logged:
            interval += f" With the log undone, a prediction is of a typical {logged.of}, which lies below the mean."
    for line, own in zip(answers(race), cells, strict=True):
        own[:] = ["blew up", *"–" * (len(own) - 1)] if line.blew_up else own
    rows = [row(name_of(race, line), own, row_kind(line)) for line, own in zip(answers(race), cells, strict=True)]
    # 1,500 can mean two things, so say what was understood.
    understood = [f"{quote(f.name, 24)} = {written(f, value)}" for f, value in read.items() if f.kind != "category"]
    echo = f"At {', '.join(understood)}." if 0 < len(understood) <= _IN_THE_OPEN else ""
    body = table(["Run", *(tag("span", head, kind="gd-label") for head in heads)], rows, "gd-predictions")
    return tag("div", tag("section", body, remark((echo + interval).strip())), kind="gd-results")


def _chance(value: float) -> str:
    """A model is never certain, so rounding must not make it look so."""
    if math.isnan(value):
        return "overflow"
    return "under 0.1%" if value < 0.001 else "over 99.9%" if value > 0.999 else f"{value:.1%}"
