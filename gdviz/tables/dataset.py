"""From a table and a choice of columns to the arrays that a model is fitted to."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gdviz import limits
from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.tables.cells import Floats, Integers, fold, listing, quote
from gdviz.tables.choose import first_word
from gdviz.tables.columns.codes import likely_codes, na_as_level, split_markers
from gdviz.tables.columns.column import Column
from gdviz.tables.columns.dates import DAY
from gdviz.tables.features import Feature
from gdviz.tables.table import LeftOut, Table
from gdviz.tables.target import encode_target, likely_classes
from gdviz.text import count


@dataclass(frozen=True, eq=False)
class Dataset:
    """The usable rows, in the data's own units. `inputs` is column-major, with one column for each of `names`."""

    inputs: Floats
    names: tuple[str, ...]
    indicator: tuple[bool, ...]
    target: Floats
    x: tuple[str, ...]
    y: str
    classes: tuple[str, str] | None  # The labels of 0 and 1.
    lines: Integers
    notices: tuple[Notice, ...]
    features: tuple[Feature, ...]  # One for each of x, then one for y.
    omitted: tuple[LeftOut, ...]
    missing: tuple[str, ...]
    unedited_lines: Integers | None = None  # The lines that these columns gave before the table was edited.

    @property
    def rows_dropped(self) -> int:
        """The observations that could not be used. Titles, units, totals and empty rows do not count."""
        return sum(len(group.lines) for group in self.omitted if group.dropped)

    def left_out(self, limit: int = 1000) -> pd.DataFrame:
        """The first lines that were left out, each with its reason."""
        rows = sorted((line, group.reason) for group in self.omitted for line in group.lines[:limit].tolist())
        return pd.DataFrame(rows[:limit], columns=["line", "reason"]).astype({"line": "int64", "reason": "str"})

    def describe(self, column: str) -> Feature:
        for feature in sorted(self.features, key=lambda feature: feature.name != column):
            if fold(feature.name) == fold(column):
                return feature
        raise InputError(f"{quote(column)} is not among the chosen columns, {listing((*self.x, self.y))}.")

    def encode(self, frame: pd.DataFrame) -> Floats:
        """New rows as inputs, encoded like the training rows, with NaN where a value is missing."""
        codes, words = split_markers(self.missing)
        labels = [str(label) for label in frame.columns]
        folded = [fold(label) for label in labels]
        columns = []
        for feature in self.features[:-1]:
            if fold(feature.name) not in folded:
                raise InputError(f"The new rows have no column {quote(feature.name)}. They need {listing(self.x)}.")
            place = labels.index(feature.name) if feature.name in labels else folded.index(fold(feature.name))
            values = feature.read(frame.iloc[:, place], words)
            columns.append(np.where(np.isin(values, codes), np.nan, values) if feature.kind == "number" else values)
        return _encode(self.features[:-1], columns, len(frame))


def make_dataset(
    table: Table,
    x: tuple[str, ...],
    y: str,
    missing: tuple[str, ...] = (),
    positive: str | None = None,
    classify: bool = False,
) -> Dataset:
    """Encode the chosen columns, without the rows that lack one of them. `missing` adds markers such as -999.

    With `classify`, a target of any two numbers has classes, as one of 0 and 1 always has.
    """
    x, y = tuple(dict.fromkeys(table.find(name) for name in x)), table.find(y)
    if not x:
        raise InputError("Choose at least one input column.", "x")
    if y in x:
        raise InputError(f"{quote(y)} is the target, so it cannot be an input too.", "x")
    _check_size(0, len(x), "")
    columns = {name: _chosen(table, name, missing, "y" if name == y else "x") for name in (*x, y)}
    kept, omitted, notices = _complete_rows(table, columns)
    lines = table.lines[kept]
    if len(lines) < 2:
        raise InputError(
            f"A fit needs at least 2 rows with a value in each of {listing((*x, y))}; the table has {len(lines)}."
        )

    for group in table.namesakes:
        if len(chosen := [name for name in group if name in columns]) == 1:
            text = f"{len(group)} columns share a name, and are called {listing(group)}. {quote(chosen[0])} is used."
            notices.append(Notice(text, warning=chosen[0] == group[0]))

    features, values = [], []
    for name, column in columns.items():
        feature, used = _feature(name, column, column.values[kept])
        # A sheet stores 15% as 0.15, under a row of units that still says %.
        if (unit := table.units.get(name)) and not (feature.unit or (unit == "%" and feature.highest <= 1)):
            feature = replace(feature, unit=unit)
        if name != y and feature.lowest == feature.highest:
            raise InputError(
                f"{quote(name)} is {quote(feature.lowest_text)} in every row used, so it cannot explain {quote(y)}. "
                "Choose another input.",
                "x",
            )
        notices += column.notices
        if feature.kind == "number":
            notices += likely_codes(name, used, feature.lowest, feature.highest, missing)
        elif feature.kind == "date":
            notices.append(Notice(f"{quote(name)} is counted in days since {feature.lowest_text}."))
        elif "NA" in feature.levels:
            notices.append(na_as_level(name, missing))
        features.append(feature)
        values.append(used if column.levels else None)  # Numbers are taken again below, one copy at a time.

    target, classes = encode_target(features[-1], used, positive, classify)
    if classes is None:
        notices += likely_classes(features[-1], target)
    inputs = (columns[name].values[kept] if codes is None else codes for name, codes in zip(x, values, strict=False))
    names = tuple(name for feature in features[:-1] for name in feature.names)
    widest = max(features[:-1], key=lambda feature: len(feature.names))
    _check_size(len(lines), len(names), f" {quote(widest.name)} makes {len(widest.names)}." * bool(widest.levels))
    return Dataset(
        inputs=_encode(tuple(features[:-1]), inputs, len(lines)),
        names=names,
        indicator=tuple(feature.kind == "category" for feature in features[:-1] for _ in feature.names),
        target=target,
        x=x,
        y=y,
        classes=classes,
        lines=lines,
        notices=(*table.notices, *notices),
        features=tuple(features),
        omitted=(*table.left_out, *omitted),
        missing=missing,
        unedited_lines=_usable_lines(table.unedited, columns, missing) if table.unedited else None,
    )


def _usable_lines(table: Table, names: Iterable[str], missing: tuple[str, ...]) -> Integers:
    columns: dict[str, Column] = {}
    for name in names:
        with suppress(InputError):  # the column has been mended since
            columns |= {name: _chosen(table, name, missing, "x")} if name in table.cells else {}
    return table.lines[_complete_rows(table, columns)[0]]


def _check_size(rows: int, inputs: int, detail: str) -> None:
    if inputs > limits.MODEL_INPUTS:
        raise InputError(f"These columns make {inputs} inputs, and the limit is {limits.MODEL_INPUTS}.{detail}", "x")
    if rows * inputs > limits.MODEL_VALUES:
        raise InputError(
            f"{rows:,} rows of {inputs} inputs are more than the limit of {limits.MODEL_VALUES:,} values.{detail}", "x"
        )


def _chosen(table: Table, name: str, missing: tuple[str, ...], setting: str) -> Column:
    """A column with the user's markers applied, if it can be used."""
    column = table.column(name)
    if missing:
        codes, words = split_markers(missing)
        if column.kind != "number" or len(column.unreadable) or column.problem:
            column = table.column(name, words)
        if column.kind == "number":
            column = replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))
    column.check()
    if column.kind == "empty":
        raise InputError(f"{quote(name)} has no values in any row. Choose another column.", setting)
    if column.kind == "text" and (setting == "x" or not column.levels):
        raise InputError(
            f"{quote(name)} holds identifiers or free text, such as {first_word(table, name)}: not numbers, dates, or "
            f"up to {limits.MODEL_INPUTS} categories that repeat. Write it as numbers, or choose another column.",
            setting,
        )
    return column


def _cell(table: Table, name: str, row: int) -> str:
    return quote(table.row(row)[table.columns.index(name)])


def _complete_rows(table: Table, columns: dict[str, Column]) -> tuple[slice | Integers, list[LeftOut], list[Notice]]:
    """The rows that have every chosen value, with the account of the others."""
    kept = np.ones(table.rows, bool)
    omitted, notices, gaps = [], [], []
    for name, column in columns.items():
        present = np.isfinite(column.values)
        if present.all():
            continue
        if len(unread := column.unreadable[kept[column.unreadable]]):
            kept[unread] = False
            omitted.append(LeftOut(table.lines[unread], f"{quote(name)} cannot be read as a {column.kind}", True))
            text = (
                f"Dropped {count(len(unread), 'row')} where {quote(name)} cannot be read as a {column.kind}, such as "
                f"{_cell(table, name, int(unread[0]))} on line {table.lines[unread[0]]}."
            )
            notices.append(Notice(text, warning=True))
        if len(lines := table.lines[kept & ~present]):
            gaps.append((name, len(lines)))
            omitted.append(LeftOut(lines, f"{quote(name)} is missing", True))
        kept &= present
    if gaps:
        rows = sum(rows for _, rows in gaps)
        text = f"Dropped {count(rows, 'row')} with a missing value in {listing([name for name, _ in gaps])}."
        notices.append(Notice(text, warning=rows > table.rows / 2))
    return np.flatnonzero(kept) if omitted else slice(None), omitted, notices


def _feature(name: str, column: Column, values: Floats) -> tuple[Feature, Floats]:
    """Describe a column by the rows in use. Levels that none of them has are forgotten."""
    if column.levels:
        codes = values.astype(np.intp)
        present = np.bincount(codes, minlength=len(column.levels)) > 0
        levels = tuple(level for level, used in zip(column.levels, present, strict=True) if used)
        return Feature(name, "category", levels, 0, len(levels) - 1), (np.cumsum(present) - 1).astype(float)[codes]
    lowest, highest = float(values.min()), float(values.max())
    if column.kind == "date":
        return Feature(name, "date", (), 0, (highest - lowest) / DAY, lowest, dates=column.dates), values
    return Feature(
        name, "number", (), lowest, highest, decimal=column.decimal, unit=column.unit, clock=column.clock
    ), values


def _encode(features: tuple[Feature, ...], columns: Iterable[Floats], rows: int) -> Floats:
    inputs = np.empty((rows, sum(len(feature.names) for feature in features)), order="F")
    start = 0
    for feature, values in zip(features, columns, strict=True):
        feature.fill(inputs[:, start : (start := start + len(feature.names))], values)
    return inputs
