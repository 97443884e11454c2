"""What each fitted model makes of new rows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.problems.table.answer import Line
from gdviz.tables.cells import Integers, quote
from gdviz.tables.columns.dates import DAY, show_date
from gdviz.tables.features import Feature

_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_800)  # in seconds since 1970


def answers(race: Comparison) -> list[Line]:
    """The runs, and then the exact fit if there is one."""
    return [*(run.answer for run in race.runs), *([race.optimum] if race.optimum else [])]


def _raw(race: Comparison, frame: pd.DataFrame) -> dict[str, Array]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The new rows must be a DataFrame, not {type(frame).__name__}.")
    return race.dataset.read(frame) if len(frame) else {feature.name: np.empty(0) for feature in race.dataset.raw}


def _encoded(race: Comparison, frame: pd.DataFrame) -> Array:
    return race.dataset.inputs_from(_raw(race, frame))


def scores(race: Comparison, inputs: Array) -> dict[str, Array]:
    """Each answer's output for rows that are encoded like the dataset's."""
    inputs = race.problem.design.transform(inputs)
    # A ReLU can turn a missing value into 0, and so into an answer.
    known = ~np.isnan(inputs).any(axis=1)
    shape = (len(race.problem.classes), len(inputs)) if race.problem.several else (len(inputs),)
    outputs, inputs = {line.label: np.full(shape, np.nan) for line in answers(race)}, inputs[known]
    for line in answers(race) if known.any() else ():
        if not line.blew_up:
            outputs[line.label][..., known] = race.problem.predict(line.weights, inputs)
    return outputs


def prediction_margins(race: Comparison, inputs: Array) -> Array | None:
    """Half the width of the exact fit's 95% interval for a new observation: t s √(1 + xᵀ(XᵀX)⁻¹x).

    None unless the fit is least squares and has intervals. NaN for a row on which the best fits do not agree.
    """
    from scipy.special import stdtrit  # slow to import, and not needed for the first picture

    problem, optimum, cost = race.problem, race.problem.optimum, race.problem.objective.cost
    if not (optimum and race.optimum and cost.squared and cost.curvature and race.optimum.intervals):
        return None
    rows = np.column_stack([np.ones(len(inputs)), problem.design.transform(inputs)])
    multiple = stdtrit(problem.rows - optimum.root.shape[1], 0.975) * np.sqrt(optimum.noise)
    with np.errstate(all="ignore"):
        margins = multiple * np.hypot(cost.curvature**-0.5, optimum.widths(rows) / np.sqrt(problem.rows))
        return np.where(optimum.unique(rows), margins, np.nan)


def predict(race: Comparison, frame: pd.DataFrame) -> pd.DataFrame:
    """One column for each run, and "Exact" where there is an exact fit.

    A row with a missing input gives NaN, and so does a run that blew up. The values are in the target's own units.
    Under the `log` cost they are the positive class's probability, and under `hinge` its score. For a target such as
    log(price), each column has a second one, such as "Exact (price)", with the log undone. With several classes each
    run has a column of probabilities for each class, under (run, class).
    """
    return predict_encoded(race, _encoded(race, frame)).set_axis(frame.index)


def predict_encoded(race: Comparison, inputs: Array) -> pd.DataFrame:
    """`predict`, for rows that are encoded like the dataset's."""
    outputs = scores(race, inputs)
    if race.problem.objective.cost.classifies:
        chances = {(label, name): p for label, z in outputs.items() for name, p in race.problem.chances(z).items()}
        table = pd.DataFrame(chances)
        return table if race.problem.several else table.droplevel(1, axis=1)
    if logged := race.dataset.logged:
        outputs |= {f"{label} ({logged.of})": logged.undo(z) for label, z in outputs.items()}
    return pd.DataFrame(outputs)


def predict_classes(race: Comparison, frame: pd.DataFrame) -> pd.DataFrame:
    """Like `predict`, with the name of the likeliest class in place of each number."""
    classes = race.dataset.classes
    if not (classes and race.problem.objective.cost.classifies):
        raise InputError("This model predicts a number, not a class. Choose the log or the hinge cost.", "cost")
    names = {
        label: pd.array([None if k < 0 else classes[k] for k in race.problem.likeliest(outputs)], "str")
        for label, outputs in scores(race, _encoded(race, frame)).items()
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


def as_dates(seconds: Array) -> "pd.Categorical[str]":
    """Seconds since 1970 as text. A moment that no calendar has is missing."""
    known = (seconds >= _YEARS_1_TO_9999[0]) & (seconds < _YEARS_1_TO_9999[1] - 1)
    codes, moments = pd.factorize(np.where(known, seconds, np.nan).round())
    whole_days = not (moments % DAY).any()
    texts = np.datetime_as_string(moments.astype("datetime64[s]"), "D" if whole_days else "s")
    return pd.Categorical.from_codes(codes, pd.Index([text.replace("T", " ") for text in texts.tolist()]))


def span(race: Comparison, feature: Feature) -> tuple[float, float, str]:
    """A raw column's lowest and highest value, and those in words. Of an input itself, only training rows count."""
    design, lowest, highest, what = race.problem.design, feature.lowest, feature.highest, "data"
    if design.held_out is not None and feature.name in race.dataset.x:
        values = race.dataset.inputs[design.rows, design.columns_of(feature).start]
        lowest, highest, what = float(values.min()), float(values.max()), "training rows"
    return lowest, highest, f"the {what}, which run from {written(feature, lowest)} to {written(feature, highest)}"


def outside(race: Comparison, raw: Mapping[str, Array]) -> list[str]:
    """A sentence for each raw column that, in some new row, lies beyond all of the training rows."""
    sentences = []
    for feature in race.dataset.raw:
        if feature.kind == "category":
            continue
        values, (lowest, highest, text) = feature.counted(raw[feature.name]), span(race, feature)
        if len(beyond := values[(values < lowest) | (values > highest)]):
            sentences.append(f"{quote(feature.name)} = {written(feature, float(beyond[0]))} lies outside {text}.")
    return sentences


def undefined(race: Comparison, raw: Mapping[str, Array], inputs: Array) -> dict[str, Integers]:
    """The new rows that have each raw value but lie outside a formula's domain, under the reason for the first."""
    found = {}
    for feature in race.dataset.features[:-1]:
        if formula := feature.formula:
            given = np.all([np.isfinite(raw[name]) for name in formula.columns], axis=0)
            lacking = np.isnan(inputs[:, race.problem.design.columns_of(feature).start])
            if len(rows := np.flatnonzero(given & lacking)):
                found[formula.fault(raw, int(rows[0]))] = rows
    return found
