"""One column of text, read as whatever most of its cells are: dates, durations, numbers or categories."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz import limits
from gdviz.tables.cells import (
    DIGITS,
    MISSING,
    NO_NUMBER,
    Integers,
    Mask,
    Text,
    distinct,
    level_key,
    name_words,
    tidy,
)
from gdviz.tables.columns.as_numbers import as_numbers
from gdviz.tables.columns.as_times import as_dates, as_durations, may_be_dates
from gdviz.tables.columns.column import Column, Conventions, Tally
from gdviz.tables.columns.numerals import plain_numbers

_PLACE = re.compile(r"\b(region|continent|country|market|territory|geo|zone|iso\w*)\b")
_CONTINENTS = frozenset({"eu", "emea", "apac", "latam", "asia", "europe"})
_NOT_CODES = frozenset({"yes", "true", "male", "pass", "pos", "high", "north america"})


def read_column(name: str, text: Text, conventions: Conventions, missing: frozenset[str] = frozenset()) -> Column:
    """`missing` holds more markers of a missing value, folded."""
    sample = text.slice(0, 8).to_pylist()
    dated = may_be_dates(name, sample)
    if conventions.decimal != "comma" and not dated:
        values = plain_numbers(text, sample, conventions.point_is_sure)
        if values is not None:
            return Column("number", values)

    cells, rows = distinct(text)
    written = ~_among(pc.utf8_lower(cells), NO_NUMBER | missing)
    tally = Tally(name, cells, np.bincount(rows, minlength=len(cells)) * written)
    column = None
    if written.any() and tally.share(f"[{DIGITS}]") >= 0.2:
        column = as_dates(tally, conventions, dated) or as_durations(tally) or as_numbers(tally, conventions)
    if column is None:
        return _as_words(name, cells, rows, missing)
    unreadable = np.flatnonzero((written & np.isnan(column.values))[rows])
    return replace(column, values=np.where(written, column.values, np.nan)[rows], unreadable=unreadable)


def read_words(name: str, text: Text, missing: frozenset[str] = frozenset()) -> Column:
    """Read a column as categories, even if they look like numbers."""
    return _as_words(name, *distinct(text), missing)


def _among(cells: Text, words: frozenset[str]) -> Mask:
    return np.asarray(pc.is_in(cells, pa.array(list(words), cells.type)))


def _is_a_code(name: str, others: list[str], share: float) -> bool:
    """Whether NA is a level like the others, as North America and Namibia are. `share` is its part of the rows."""
    keys = set(map(level_key, others))
    if not others or keys & _NOT_CODES:
        return False
    alike = all(re.fullmatch("[A-Z]{2,6}", word) for word in others)
    return bool(keys & _CONTINENTS) or (alike and (share >= 0.2 or _PLACE.search(name_words(name)) is not None))


def _as_words(name: str, cells: Text, rows: Integers, missing: frozenset[str]) -> Column:
    counts = np.bincount(rows, minlength=len(cells))
    weights = counts * ~_among(pc.utf8_lower(cells), MISSING | missing)
    if "na" not in missing and len(cells) <= 2 * limits.MODEL_INPUTS and (na := _among(cells, frozenset({"NA"}))).any():
        weights += counts * na * _is_a_code(name, cells.filter(weights > 0).to_pylist(), counts[na].sum() / len(rows))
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
