"""What each fitted model makes of new rows."""

import numpy as np
import pandas as pd

from gdviz.engine.compiling import Array
from gdviz.engine.costs import probability
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.problems.table.answer import Line
from gdviz.tables.cells import quote
from gdviz.tables.columns.dates import DAY, show_date
from gdviz.tables.features import Feature

_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_800)  # in seconds since 1970


def answers(race: Comparison) -> list[Line]:
    """The runs, and then the exact fit if there is one."""
    return [*(run.answer for run in race.runs), *([race.optimum] if race.optimum else [])]


def _encoded(race: Comparison, frame: pd.DataFrame) -> Array:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The new rows must be a DataFrame, not {type(frame).__name__}.")
    return race.dataset.encode(frame) if len(frame) else np.empty((0, len(race.dataset.names)))


def _scores(race: Comparison, frame: pd.DataFrame) -> dict[str, Array]:
    inputs = race.problem.design.transform(_encoded(race, frame))
    # A ReLU can turn a missing value into 0, and so into an answer.
    known = ~np.isnan(inputs).any(axis=1)
    scores = {line.label: np.full(len(frame), np.nan) for line in answers(race)}
    for line in answers(race) if known.any() else ():
        if not line.blew_up:
            scores[line.label][known] = race.problem.predict(line.weights, inputs[known])
    return scores


def predict(race: Comparison, frame: pd.DataFrame) -> pd.DataFrame:
    """One column for each run, and "Exact" where there is an exact fit.

    A row with a missing input gives NaN, and so does a run that blew up. The values are in the target's own units.
    Under the `log` cost they are the positive class's probability, and under `hinge` its score.
    """
    scores = _scores(race, frame)
    if race.problem.objective.cost.log_odds:
        with np.errstate(all="ignore"):
            scores = {label: probability(z) for label, z in scores.items()}
    return pd.DataFrame(scores, index=frame.index)


def predict_classes(race: Comparison, frame: pd.DataFrame) -> pd.DataFrame:
    """Like `predict`, with the name of the likelier class in place of each number."""
    classes = race.dataset.classes
    if not (classes and race.problem.objective.cost.classifies):
        raise InputError("This model predicts a number, not a class. Choose the log or the hinge cost.", "cost")
    names = {
        label: pd.array([None if np.isnan(z) else classes[int(z > 0)] for z in scores], "str")
        for label, scores in _scores(race, frame).items()
    }
    return pd.DataFrame(names, index=frame.index)


def written(feature: Feature, value: float) -> str:
    """A value in the model's units, as it would be typed: a date for a date, and with the column's decimal mark."""
    if feature.kind != "date":
        return f"{value:.15g}".replace(".", "," if feature.decimal == "comma" else ".")
    seconds = feature.origin + value * DAY
    if _YEARS_1_TO_9999[0] <= seconds < _YEARS_1_TO_9999[1]:
        return show_date(round(seconds))
    return f"{value:.4g} days from {feature.lowest_text}"


def input_columns(race: Comparison) -> list[tuple[Feature, slice]]:
    """Each chosen input, with the encoded columns that it becomes."""
    return [(feature, race.problem.design.columns_of(feature)) for feature in race.dataset.features[:-1]]


def outside(race: Comparison, frame: pd.DataFrame) -> list[str]:
    """A sentence for each input that, in some new row, lies beyond all of the data."""
    inputs, sentences = _encoded(race, frame), []
    for feature, columns in input_columns(race):
        if feature.kind == "category":
            continue
        values = inputs[:, columns.start]
        if len(beyond := values[(values < feature.lowest) | (values > feature.highest)]):
            value, lowest, highest = (written(feature, v) for v in (float(beyond[0]), feature.lowest, feature.highest))
            sentences.append(
                f"{quote(feature.name)} = {value} lies outside the data, which run from {lowest} to {highest}."
            )
    return sentences
