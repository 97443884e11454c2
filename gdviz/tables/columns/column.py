"""One column of text, read as numbers, dates or categories."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz import limits
from gdviz.errors import InputError
from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import (
    CURRENCY,
    MISSING,
    NO_NUMBER,
    Floats,
    Integers,
    Mask,
    Text,
    distinct,
    level_key,
    quote,
    tidy,
)
from gdviz.tables.columns.dates import read_dates
from gdviz.tables.columns.numerals import Numerals, plain_numbers, read_numerals

Kind: TypeAlias = Literal["number", "date", "category", "text", "empty"]

_LIKE_A_DATE = r"\d[-/.] ?\d+[-/.]|^\d{4}[-/M]\d|^\d\d?[-/]\d{4}$|[a-zA-Z]{3}.*\d\d"


@dataclass(frozen=True)
class Conventions:
    """What is known, from outside a column, about how its numbers and dates are written."""

    decimal: str | None = None  # The user's choice.
    dates: str | None = None
    separator: str | None = None  # None where cells have types of their own, as in a workbook.
    decimal_elsewhere: Callable[[], str | None] = lambda: None

    def point_is_sure(self) -> bool:
        """Whether 1.234 needs no second thought. Where commas are decimal marks, files use semicolons or tabs."""
        usual = self.separator in ("comma", "space", "pipe")
        return self.decimal == "point" or (usual and self.decimal_elsewhere() != "comma")


@dataclass(frozen=True, eq=False)
class Column:
    """`values` holds numbers, seconds since 1970, or positions in `levels`. One that is not finite is missing.

    `unreadable` lists the rows whose cell is neither a value nor a known way to write a missing one. `problem` is
    why the column cannot be used as things stand, which matters only if it is chosen.
    """

    kind: Kind
    values: Floats
    levels: tuple[str, ...] = ()
    unreadable: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    notices: tuple[Notice, ...] = ()
    problem: tuple[str, str | None] | None = None
    decimal: str | None = None
    dates: str | None = None
    unit: str = ""

    def check(self) -> None:
        if self.problem:
            raise InputError(*self.problem)


def read_column(name: str, text: Text, conventions: Conventions, missing: frozenset[str] = frozenset()) -> Column:
    """Read a column as what most of its cells are. `missing` holds more markers of a missing value, folded."""
    if conventions.decimal != "comma":
        values = plain_numbers(text, text.slice(0, 8).to_pylist(), conventions.point_is_sure)
        if values is not None:
            return Column("number", values)

    # From here on each different cell is read once, and `weights` says how many rows hold it.
    cells, rows = distinct(text)
    weights = np.bincount(rows, minlength=len(cells))
    lowered = pc.utf8_lower(cells)
    written = ~_among(lowered, NO_NUMBER | missing)
    column = None
    if (written & np.asarray(pc.match_substring_regex(cells, r"\pN"))).any():
        weights_written = weights * written
        column = _as_dates(name, cells, weights_written, conventions) or _as_numbers(
            name, cells, weights_written, conventions
        )
    if column is None:
        return _as_words(cells, rows, weights * ~_among(lowered, MISSING | missing))
    unreadable = np.flatnonzero((written & np.isnan(column.values))[rows])
    return replace(column, values=np.where(written, column.values, np.nan)[rows], unreadable=unreadable)


def read_words(text: Text, missing: frozenset[str] = frozenset()) -> Column:
    """Read a column as categories, even if they look like numbers."""
    cells, rows = distinct(text)
    weights = np.bincount(rows, minlength=len(cells))
    return _as_words(cells, rows, weights * ~_among(pc.utf8_lower(cells), MISSING | missing))


def _among(cells: Text, words: frozenset[str]) -> Mask:
    return np.asarray(pc.is_in(cells, pa.array(list(words), cells.type)))


def _mostly(read: Mask, weights: Integers) -> bool:
    """Whether most rows were read, or the rest hold only a few words, such as "not taken", among many values."""
    good, bad = weights[read], weights[~read]
    return bool(good.sum() > bad.sum() or np.count_nonzero(good) >= 5 * max(int(np.count_nonzero(bad)), 1))


def _probe(cells: Text, weights: Integers) -> Text:
    """A spread of the written cells, to rule a reading out before it is tried on them all."""
    written = np.flatnonzero(weights)
    return cells.take(written[:: len(written) // 200 + 1])


def _as_dates(name: str, cells: Text, weights: Integers, conventions: Conventions) -> Column | None:
    likely = pc.match_substring_regex(_probe(cells, weights), _LIKE_A_DATE)
    if np.asarray(likely).mean() < 0.3:
        return None
    day_first, month_first = read_dates(cells)
    days, months = ~np.isnan(day_first), ~np.isnan(month_first)
    if not _mostly(days | months, weights):
        return None
    order, problem = conventions.dates, None
    only_days, only_months, unsure = days & ~months, months & ~days, days & months & (day_first != month_first)
    if order is None and only_days.any() != only_months.any():
        order = "day-first" if only_days.any() else "month-first"
    elif order is None and (unsure.any() or only_days.any()):
        example = quote(cells[int(np.argmax(unsure if unsure.any() else only_days))].as_py())
        problem = (
            f"The dates in {quote(name)}, such as {example}, do not show whether the day or the month comes first. "
            "Set dates to day-first or month-first.",
            "dates",
        )
    return Column("date", month_first if order == "month-first" else day_first, problem=problem, dates=order)


def _as_numbers(name: str, cells: Text, weights: Integers, conventions: Conventions) -> Column | None:
    if np.asarray(pc.match_substring_regex(_probe(cells, weights), rf"^\PL*{CURRENCY}?\PL*\pN")).mean() < 0.2:
        return None
    numerals = read_numerals(cells)
    column = _settle_decimal(name, cells, numerals, conventions)
    read = ~np.isnan(column.values) & (weights > 0)
    if not _mostly(read, weights):
        return None

    spellings = [re.sub(r"\s|(?<=\w\w)s?\.?$", "", unit).casefold() for unit in numerals.units]
    units, unit_of = np.unique(spellings, return_inverse=True)
    unit_of = unit_of[numerals.unit_of]
    shares = np.bincount(unit_of, weights * read, len(units)) / weights[read].sum()
    bare = (units == "")[unit_of]
    if not (read & ~bare).any():
        return column
    usual = int(np.argmax(shares * (units != "")))
    example = int(np.argmax(read & (unit_of == usual)))
    unit = tidy(numerals.units[numerals.unit_of[example]])
    other = read & ~bare & (unit_of != usual)
    if shares[usual] < 0.5 and weights[read & bare].sum() > weights[read & ~bare].sum():
        if other.any() or not re.fullmatch(f"{CURRENCY}|%", unit):  # A stray "5k" or "3+" is not 5 or 3.
            return replace(column, values=np.where(bare, column.values, np.nan))
    elif weights[other].sum() > 0.1 * weights[read].sum():
        if np.count_nonzero(weights) <= min(20, weights.sum() / 2):  # Classes such as 10A and 10B.
            return None
        pair = f"{quote(cells[example].as_py())} and {quote(cells[int(np.argmax(other))].as_py())}"
        return replace(column, problem=(f"{quote(name)} mixes units, as in {pair}. Put them in one unit.", None))
    text = f"{quote(name)} is read without its {quote(unit)}: {quote(cells[example].as_py())} is "
    text += f"{column.values[example]:.15g}."
    mixed = bool((read & bare & (column.values != 0)).any()) and not re.fullmatch(CURRENCY, unit)
    notice = Notice(text + " Numbers written without it are taken to be in the same unit." * mixed, warning=mixed)
    return replace(column, values=np.where(other, np.nan, column.values), notices=(*column.notices, notice), unit=unit)


def _settle_decimal(name: str, cells: Text, numerals: Numerals, conventions: Conventions) -> Column:
    """Choose the decimal mark: the user's, else the one that the column shows, else the one that the table shows."""
    mark, (points, commas) = conventions.decimal, numerals.votes()
    notices: tuple[Notice, ...] = ()
    problem = None
    if mark is None and (points or commas):
        mark = "point" if points >= commas else "comma"
        if points and commas:
            notices = (Notice(f"{quote(name)} mixes decimal points and decimal commas; both are read.", warning=True),)
    elif mark is None and numerals.unsure.any():
        first = int(np.argmax(numerals.unsure))
        cell = cells[first].as_py()
        mark = conventions.decimal_elsewhere()
        if mark is None and "," in cell and re.search("[$£¥₹]", cell):
            mark = "point"
        point, comma = numerals.with_point[first], numerals.with_comma[first]
        if mark is None and "," in cell:
            problem = (
                f"In {quote(name)}, {quote(cell)} could be {point:.15g} or {comma:.15g}, and nothing in the table "
                f"says which. Set decimal to point for {point:.15g}, or to comma for {comma:.15g}.",
                "decimal",
            )
        elif mark != "point" or "," in cell:
            other, value, instead = ("point", comma, point) if mark == "comma" else ("comma", point, comma)
            text = f"In {quote(name)}, {quote(cell)} is read as {value:.15g}; with a decimal {other} it would be "
            remedy = Remedy(f"Use a decimal {other}", {"decimal": other})
            notices = (
                Notice(
                    f"{text}{instead:.15g}.",
                    remedy,
                    warning=mark is None or ("," not in cell and conventions.separator != "semicolon"),
                ),
            )
    values, others = numerals.with_point, numerals.with_comma
    if mark == "comma":
        values, others = others, values
    if conventions.decimal is None or conventions.separator is None:
        values = np.where(np.isnan(values), others, values)
    return Column("number", values, notices=notices, problem=problem, decimal=mark)


def _as_words(cells: Text, rows: Integers, weights: Integers) -> Column:
    written = np.flatnonzero(weights)
    if not len(written):
        return Column("empty", np.full(len(rows), np.nan))
    if len(written) > 10 * limits.MODEL_INPUTS:
        return Column("text", np.where(weights > 0, np.arange(len(cells)), np.nan)[rows])
    words = [tidy(word) for word in cells.take(written).to_pylist()]
    keys = [level_key(word) for word in words]
    # Each level takes its commonest spelling, and the lower-case one in a tie.
    spelling = {key: word for _, word, key in sorted(zip(weights[written].tolist(), words, keys, strict=True))}
    position = {key: place for place, key in enumerate(sorted(spelling))}
    values = np.full(len(cells), np.nan)
    values[written] = [position[key] for key in keys]
    repeats = len(position) <= max(2, min(0.75 * weights.sum(), limits.MODEL_INPUTS + 1))
    return Column("category" if repeats else "text", values[rows], tuple(spelling[key] for key in position))
