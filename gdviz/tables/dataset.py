"""From a table and a choice of columns to the arrays that a model is fitted to."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from gdviz import limits
from gdviz.errors import InputError
from gdviz.formulas.column_tokens import unquoted
from gdviz.notices import Notice
from gdviz.tables.cells import Floats, Integers, fold, listing, quote
from gdviz.tables.choose import first_word
from gdviz.tables.columns.codes import likely_codes, na_as_level, split_markers
from gdviz.tables.columns.column import Column
from gdviz.tables.columns.dates import DAY
from gdviz.tables.derived import Derived, Logarithm, ingredients, name_of, resolve
from gdviz.tables.features import Feature
from gdviz.tables.rows import choose_rows
from gdviz.tables.skew import log_offers
from gdviz.tables.table import LeftOut, Table
from gdviz.tables.target import encode_target, likely_classes

_GLANCE = 1000
_MOST_LOG_OFFERS = 3


@dataclass(frozen=True, eq=False)
class Dataset:
    """The usable rows, in the data's own units. `inputs` is column-major, with one column for each of `names`."""

    inputs: Floats
    names: tuple[str, ...]
    indicator: tuple[bool, ...]
    target: Floats
    x: tuple[str, ...]
    y: str
    classes: tuple[str, ...] | None  # The labels of 0, 1 and so on.
    lines: Integers
    notices: tuple[Notice, ...]
    features: tuple[Feature, ...]  # One for each of x, then one for y.
    omitted: tuple[LeftOut, ...]
    missing: tuple[str, ...]
    raw: tuple[Feature, ...]  # The table's own columns that the inputs are made from: what a prediction needs.
    intercept: bool = True
    rows_filtered: int = 0  # Those that `where` leaves out. They do not count as dropped.
    unedited_lines: Integers | None = None  # The lines that these columns gave before any edit or `skip_rows`.

    @property
    def rows_dropped(self) -> int:
        """The observations that could not be used. Titles, units, totals and empty rows do not count."""
        return sum(len(group.lines) for group in self.omitted if group.dropped)

    @property
    def factors(self) -> tuple[str, ...]:
        """`names`, with brackets round any formula that needs them to be multiplied."""
        return tuple(f.formula.factor if f.formula else name for f in self.features[:-1] for name in f.names)

    @property
    def logged(self) -> Logarithm | None:
        """What the target is the log of, if it is one."""
        formula = self.features[-1].formula
        return formula.logarithm if formula and not self.classes else None

    def left_out(self, limit: int = 1000) -> pd.DataFrame:
        """The first lines that were left out, each with its reason."""
        rows = sorted((line, group.reason) for group in self.omitted for line in group.lines[:limit].tolist())
        return pd.DataFrame(rows[:limit], columns=["line", "reason"]).astype({"line": "int64", "reason": "str"})

    def describe(self, column: str) -> Feature:
        for feature in sorted(self.features, key=lambda feature: feature.name != column):
            if fold(feature.name) == fold(column):
                return feature
        raise InputError(f"{quote(column)} is not among the chosen columns, {listing((*self.x, self.y))}.")

    def read(self, frame: pd.DataFrame) -> dict[str, Floats]:
        """The raw columns of new rows, read like those of the training rows, with NaN where a value is missing."""
        codes, words = split_markers(self.missing)
        labels = [str(label) for label in frame.columns]
        folded = [fold(label) for label in labels]
        raw = {}
        for feature in self.raw:
            if fold(feature.name) not in folded:
                needed = listing([feature.name for feature in self.raw])
                raise InputError(f"The new rows have no column {quote(feature.name)}. They need {needed}.")
            place = labels.index(feature.name) if feature.name in labels else folded.index(fold(feature.name))
            values = feature.read(frame.iloc[:, place], words)
            raw[feature.name] = np.where(np.isin(values, codes), np.nan, values) if feature.kind == "number" else values
        return raw

    def inputs_from(self, raw: Mapping[str, Floats]) -> Floats:
        """New rows as inputs, from the values of their raw columns. NaN where one is missing or a formula has none."""
        features, rows = self.features[:-1], len(raw[self.raw[0].name])
        return _encode(features, (f.formula.values(raw, rows) if f.formula else raw[f.name] for f in features), rows)

    def encode(self, frame: pd.DataFrame) -> Floats:
        return self.inputs_from(self.read(frame))


def make_dataset(
    table: Table,
    x: tuple[str, ...],
    y: str,
    missing: tuple[str, ...] = (),
    positive: str | None = None,
    classify: bool = False,
    *,
    category: tuple[str, ...] = (),
    where: tuple[str, ...] = (),
    intercept: bool = True,
) -> Dataset:
    """Encode the chosen columns, without the rows that lack one of them. `missing` adds markers such as -999.

    Each of `x` and `y` is a column or a formula. With `classify`, a target of any two numbers, or of a few
    whole ones, has classes, as one of 0 and 1 always has.
    """
    _check_size(0, len(set(x)), "")
    x, y = tuple(dict.fromkeys(name_of(table, name, "x") for name in x)), name_of(table, y, "y")
    if not x:
        raise InputError("Choose at least one input column.", "x")
    if y in x:
        raise InputError(f"{quote(y)} is the target, so it cannot be an input too.", "x")
    coded = {_coded(table, name) for name in category} & {*x, y}
    formulas = {name: found for name in (*x, y) if isinstance(found := resolve(table, name), Derived)}
    columns: dict[str, Column] = {}
    for name in (*x, y):
        setting = "y" if name == y else "x"
        for own in formulas[name].columns if name in formulas else (name,):
            columns[own] = columns.get(own) or _chosen(table, own, missing, setting, own in coded)
            if name in formulas and (columns[own].kind != "number" or own in coded):
                raise _not_numbers(name, own, columns[own], setting)
    rows = choose_rows(table, columns, formulas, where, partial(read_marked, table, missing=missing))
    kept, lines, notices = rows.kept, table.lines[rows.kept], rows.notices
    if len(lines) < 2:
        raise InputError(
            f"A fit needs at least 2 rows with a value in each of {listing((*x, y))}; the table has {len(lines)}."
            + "".join(f" {text}" for text in rows.causes),
            "where" if rows.filtered else None,
        )

    for group in table.namesakes:
        if len(chosen := [name for name in group if name in columns]) == 1:
            text = f"{len(group)} columns share a name, and are called {listing(group)}. {quote(chosen[0])} is used."
            notices.append(Notice(text, warning=chosen[0] == group[0]))

    for name in x:
        if set(ingredients(table, [y])) <= set(ingredients(table, [name])):
            text = f"The input {quote(name, 80)} uses the same values as the target {quote(y, 80)}"
            notices.append(Notice(f"{text}, so a good fit says nothing about predicting it.", warning=True))

    features, codes = {}, {}
    columns |= {name: Column("number", values) for name, values in rows.derived.items()}
    for name, column in columns.items():
        feature, used = _feature(name, column, column.values[kept], name in coded)
        # A sheet stores 15% as 0.15, under a row of units that still says %.
        if (unit := table.units.get(name)) and not (feature.unit or (unit == "%" and feature.highest <= 1)):
            feature = replace(feature, unit=unit)
        if name in x and feature.lowest == feature.highest and (intercept or feature.levels or not feature.lowest):
            raise InputError(
                f"{quote(name)} is {quote(feature.lowest_text)} in every row used, so it cannot explain {quote(y)}. "
                "Choose another input.",
                "x",
            )
        notices += column.notices
        if feature.kind == "number" and name not in formulas:
            notices += likely_codes(name, used, feature.lowest, feature.highest, missing)
        elif feature.kind == "date":
            notices.append(Notice(f"{quote(name)} is counted in days since {feature.lowest_text}."))
        elif "NA" in feature.levels:
            notices.append(na_as_level(name, missing))
        features[name] = replace(feature, formula=formulas.get(name))
        if feature.levels:  # Numbers are taken again below, one copy at a time.
            codes[name] = used

    def values(name: str) -> Floats:
        return codes[name] if name in codes else columns[name].values[kept]

    if not intercept and (first := next((name for name in x if name in codes), None)):
        # Otherwise the level that happens to come first would be forced through 0, and no other.
        features[first] = replace(features[first], first=0)
    inputs = tuple(features[name] for name in x)
    target, classes = encode_target(features[y], values(y), positive, classify)
    if classes is None:
        notices += likely_classes(features[y], target)
    offers = (offer for name in (y, *x) for offer in log_offers(features[name], values(name), x, y))
    notices += islice(offers, _MOST_LOG_OFFERS)
    names = tuple(name for feature in inputs for name in feature.names)
    widest = max(inputs, key=lambda feature: len(feature.names))
    _check_size(len(lines), len(names), f" {quote(widest.name)} makes {len(widest.names)}." * bool(widest.levels))
    untouched = table.untouched
    return Dataset(
        inputs=_encode(inputs, map(values, x), len(lines)),
        names=names,
        indicator=tuple(feature.kind == "category" for feature in inputs for _ in feature.names),
        target=target,
        x=x,
        y=y,
        classes=classes,
        lines=lines,
        notices=(*table.notices, *notices),
        features=(*inputs, features[y]),
        omitted=(*table.left_out, *rows.omitted),
        missing=missing,
        raw=tuple({name: features[name] for feature in inputs for name in feature.ingredients}.values()),
        intercept=intercept,
        rows_filtered=rows.filtered,
        unedited_lines=None if untouched is table else _usable_lines(untouched, columns, formulas, where, missing),
    )


def _usable_lines(
    table: Table,
    names: Iterable[str],
    formulas: Mapping[str, Derived],
    where: tuple[str, ...],
    missing: tuple[str, ...],
) -> Integers:
    columns: dict[str, Column] = {}
    for name in names:
        with suppress(InputError):  # the column has been mended since
            columns |= {name: _chosen(table, name, missing, "x")} if name in table.cells else {}
    formulas = {name: formula for name, formula in formulas.items() if columns.keys() >= set(formula.columns)}
    read = partial(read_marked, table, missing=missing)
    with suppress(InputError):  # the filter names a level that an edit brought in
        return table.lines[choose_rows(table, columns, formulas, where, read).kept]
    return table.lines[choose_rows(table, columns, formulas, (), read).kept]


def _coded(table: Table, name: str) -> str:
    """The real name of a column that is to be read as categories."""
    try:
        return table.find(unquoted(name) if name not in table.cells else name)
    except InputError as error:
        raise InputError(f"category takes one of the table's own columns. {error}", "category") from None


def _not_numbers(formula: str, name: str, column: Column, setting: str) -> InputError:
    text = f"{quote(formula, 80)} needs numbers, and {quote(name)}"
    if column.kind == "date":
        return InputError(f"{text} holds dates. Choose it as an input by itself.", setting)
    return InputError(f"{text} is a category. To multiply by one, choose it as an input and set interactions.", setting)


def _check_size(rows: int, inputs: int, detail: str) -> None:
    if inputs > limits.MODEL_INPUTS:
        raise InputError(f"These columns make {inputs} inputs, and the limit is {limits.MODEL_INPUTS}.{detail}", "x")
    if rows * inputs > limits.MODEL_VALUES:
        raise InputError(
            f"{rows:,} rows of {inputs} inputs are more than the limit of {limits.MODEL_VALUES:,} values.{detail}"
            f"{limits.share_note('MODEL_VALUES')}",
            "x",
        )


def read_marked(table: Table, name: str, missing: tuple[str, ...]) -> Column:
    """A column with the user's markers applied."""
    column = table.column(name)
    if missing:
        codes, words = split_markers(missing)
        if column.kind != "number" or len(column.unreadable) or column.problem:
            column = table.column(name, words)
        if column.kind == "number":
            column = replace(column, values=np.where(np.isin(column.values, codes), np.nan, column.values))
    column.check()
    return column


def _chosen(table: Table, name: str, missing: tuple[str, ...], setting: str, coded: bool = False) -> Column:
    """An input or a target, if it can be used. A `coded` one is to be read as categories."""
    column = read_marked(table, name, missing)
    if coded and column.kind == "date":
        raise InputError(f"{quote(name)} holds dates, and category is for numbers that are codes.", "category")
    if column.kind == "empty":
        raise InputError(f"{quote(name)} has no values in any row. Choose another column.", setting)
    if column.kind == "text" and ((setting == "x" and not coded) or not column.levels):
        raise InputError(
            f"{quote(name)} holds identifiers or free text, such as {first_word(table, name)}: not numbers, dates, or "
            f"up to {limits.MODEL_INPUTS} categories that repeat. Write it as numbers, or choose another column.",
            setting,
        )
    return column


def _feature(name: str, column: Column, values: Floats, coded: bool) -> tuple[Feature, Floats]:
    """Describe a column by the rows in use. Levels that none of them has are forgotten."""
    if coded and column.kind == "number":
        codes, numbers = pd.factorize(values + 0.0, sort=True)
        if len(numbers) > limits.MODEL_INPUTS + 1:
            raise InputError(
                f"{quote(name)} has {len(numbers):,} different values, too many for a category: the limit is"
                f" {limits.MODEL_INPUTS} inputs in all.",
                "category",
            )
        levels = tuple(f"{number:.15g}" for number in numbers)
        feature = Feature(name, "category", levels, 0, len(levels) - 1, decimal=column.decimal, unit=column.unit)
        return replace(feature, coded=True), codes.astype(float)
    if column.levels:
        codes = values.astype(np.intp)
        present = np.bincount(codes, minlength=len(column.levels)) > 0
        levels = tuple(level for level, used in zip(column.levels, present, strict=True) if used)
        return Feature(name, "category", levels, 0, len(levels) - 1), (np.cumsum(present) - 1).astype(float)[codes]
    lowest, highest = float(values.min()), float(values.max())
    glance = np.sort(values[:: -(-len(values) // _GLANCE)])
    middle = float(glance[len(glance) // 2])
    if column.kind == "date":
        days = (highest - lowest) / DAY
        return Feature(name, "date", (), 0, days, lowest, dates=column.dates, middle=(middle - lowest) / DAY), values
    number = Feature(name, "number", (), lowest, highest, middle=middle)
    return replace(number, decimal=column.decimal, unit=column.unit, clock=column.clock), values


def _encode(features: tuple[Feature, ...], columns: Iterable[Floats], rows: int) -> Floats:
    inputs = np.empty((rows, sum(len(feature.names) for feature in features)), order="F")
    start = 0
    for feature, values in zip(features, columns, strict=True):
        feature.fill(inputs[:, start : (start := start + len(feature.names))], values)
    return inputs
