"""Predictions for every row of a second table. One bad row costs only its own prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gdviz import limits, progress
from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.predict import as_dates, prediction_margins, scores, span, undefined
from gdviz.notices import Notice
from gdviz.tables.cells import Integers, fold, listing, quote
from gdviz.tables.columns.codes import split_markers
from gdviz.tables.columns.column import Column
from gdviz.tables.columns.dates import DAY
from gdviz.tables.features import Feature
from gdviz.tables.formats.frames import frame_cells
from gdviz.tables.table import Table
from gdviz.text import count, listed

_NAMED_LINES = 8


@dataclass(frozen=True, eq=False)
class Predictions:
    theirs: dict[str, Any]  # the table's own columns
    inputs: tuple[str, ...]  # those of them that were used
    ours: dict[str, Any]  # the exact fit's predictions, then each run's, then `note`
    lines: Integers
    predicted: int  # how many rows have a prediction
    notices: tuple[Notice, ...]


def predict_table(race: Comparison, table: Table) -> Predictions:
    if table.rows * len(race.problem.design.names) > limits.MODEL_VALUES:
        raise InputError(
            f"{table.rows:,} rows of these inputs are more than {limits.MODEL_VALUES:,} values, the limit."
            f"{limits.share_note('MODEL_VALUES')}"
        )
    raw: dict[str, Array] = {}
    theirs = {name: _as_written(table, name) for name in table.columns}
    refused: dict[str, Integers] = {}
    beyond: dict[str, Integers] = {}
    names, notices = [], list(table.notices)
    for feature in race.dataset.raw:
        progress.report("Reading the rows to predict", len(raw) / len(race.dataset.raw))
        names.append(name := _find(table, feature, tuple(own.name for own in race.dataset.raw)))
        values, unreadable, said = _read(table, name, feature, race.dataset.missing)
        raw[feature.name] = values
        notices += said
        wanted = "one of the categories in the data" if feature.levels else f"a {feature.kind} like those in the data"
        refused[f"{quote(name)} is not {wanted}"] = unreadable
        refused[f"{quote(name)} is missing"] = np.setdiff1d(np.flatnonzero(np.isnan(values)), unreadable)
        if not feature.levels:
            lowest, highest, text = span(race, feature)
            own = feature.counted(values)
            beyond[f"{quote(name)} lies outside {text}"] = np.flatnonzero((own < lowest) | (own > highest))
        if feature.kind == "number" and not len(unreadable):
            theirs[name] = values  # as it was understood

    progress.report("Predicting")
    inputs = race.dataset.inputs_from(raw)
    refused |= undefined(race, raw, inputs)
    known, answers = ~np.isnan(inputs).any(axis=1), scores(race, inputs)
    answered = np.any([np.isfinite(z) for z in answers.values()], axis=0)
    refused["the prediction is too large to hold"] = np.flatnonzero(known & ~answered)
    remarks = {f"Not predicted, since {cause}": rows for cause, rows in refused.items()}
    remarks |= {cause: rows[answered[rows]] for cause, rows in beyond.items()}
    remarks = {text: rows for text, rows in remarks.items() if len(rows)}
    notices += [Notice(f"{text}: {_lines(table.lines[rows])}.", warning=True) for text, rows in remarks.items()]
    ours = _columns(race, answers, inputs) | {"note": _notes(remarks, table.rows)}
    return Predictions(theirs, tuple(names), ours, table.lines, int(answered.sum()), tuple(notices))


def _find(table: Table, feature: Feature, needed: tuple[str, ...]) -> str:
    try:
        return table.find(feature.name)
    except InputError:
        text = f"The rows to predict have no column {quote(feature.name)}. They need {listing(needed)}"
        raise InputError(f"{text}, and have {listing(table.columns)}.") from None


def _as_written(table: Table, name: str) -> Any:
    """Text is not read as numbers, so that an identifier such as 007 comes back as it came."""
    cells = table.cells[name]
    if not isinstance(cells, Column):
        return pd.array(cells, "str")
    return as_dates(cells.values) if cells.kind == "date" else cells.values


def _read(
    table: Table, name: str, feature: Feature, missing: tuple[str, ...]
) -> tuple[Array, Integers, tuple[Notice, ...]]:
    """The values, the rows that cannot be read, and any doubts.

    A file is read by its own conventions. Where it leaves them open, those of the training data settle it.
    """
    codes, words = split_markers(missing)
    cells, column = table.cells[name], None if feature.levels else table.column(name, words)
    alike = column and (column.kind, column.problem) == (feature.kind, None) and column.clock in (None, feature.clock)
    if column and alike and fold(column.unit) in ("", fold(feature.unit)):
        values, unreadable, notices = column.values, column.unreadable, column.notices
    else:
        text = _text(cells) if isinstance(cells, Column) else cells
        (values, unreadable), notices = feature.read_text(text, words), ()
    absent = ~np.isfinite(values) | (np.isin(values, codes) & (feature.kind == "number"))
    return np.where(absent, np.nan, values), unreadable, notices


def _text(column: Column) -> Any:
    values = as_dates(column.values) if column.kind == "date" else column.values
    return frame_cells(pd.Series(values).astype("category"))


def _columns(race: Comparison, answers: dict[str, Array], inputs: Array) -> dict[str, Any]:
    dataset, cost, target = race.dataset, race.problem.objective.cost, race.dataset.features[-1]
    exact = race.optimum.label if race.optimum else None
    columns: dict[str, Any] = {}
    for label in sorted(answers, key=lambda label: label != exact):
        z = answers[label]
        if cost.classifies and dataset.classes:
            codes, measure = race.problem.likeliest(z), "probability" if cost.log_odds else "score"
            columns[f"{label} prediction"] = pd.Categorical.from_codes(codes, pd.Index(dataset.classes))
            columns |= {f"{label} {measure} of {name}": values for name, values in race.problem.chances(z).items()}
            continue
        numbers = {f"{label} prediction": z}
        if label == exact and (margins := prediction_margins(race, inputs)) is not None:
            with np.errstate(all="ignore"):
                numbers |= {"95% low": z - margins, "95% high": z + margins}
        if logged := dataset.logged:
            numbers |= {f"{name} ({logged.of})": logged.undo(values) for name, values in numbers.items()}
        columns |= {n: as_dates(target.origin + v * DAY) if target.kind == "date" else v for n, v in numbers.items()}
    return columns


def _notes(remarks: dict[str, Integers], rows: int) -> "pd.Categorical[str]":
    """What there is to say about each row."""
    codes, texts = np.zeros(rows, np.int64), [""]
    for text, places in remarks.items():
        before, which = np.unique(codes[places], return_inverse=True)
        codes[places] = len(texts) + which
        texts += [f"{texts[code]} {text}.".strip() for code in before]
    return pd.Categorical.from_codes(codes, pd.Index(texts))


def _lines(lines: Integers) -> str:
    named = [str(line) for line in lines[:_NAMED_LINES]]
    more = [count(len(lines) - _NAMED_LINES, "other")] if len(lines) > _NAMED_LINES else []
    return f"{'line' if len(lines) == 1 else 'lines'} {listed([*named, *more])}"
