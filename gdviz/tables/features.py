"""How one chosen column becomes inputs of a model, for the training rows and for new ones alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gdviz.errors import InputError
from gdviz.tables.cells import (
    MISSING,
    NO_NUMBER,
    Floats,
    Integers,
    Text,
    distinct,
    fold,
    level_key,
    listing,
    quote,
    stored,
)
from gdviz.tables.columns.annotated import without_notes
from gdviz.tables.columns.column import Column, Kind
from gdviz.tables.columns.dates import DAY, read_dates, show_date
from gdviz.tables.columns.durations import Clock, read_durations
from gdviz.tables.columns.numerals import read_numerals
from gdviz.tables.derived import Derived
from gdviz.tables.formats.frames import frame_cells


@dataclass(frozen=True)
class Feature:
    """A chosen column. `lowest` and `highest` are in the model's units: for a date, 0 and the days to the latest."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    lowest: float = 0.0
    highest: float = 0.0
    origin: float = 0.0  # The earliest date, in seconds since 1970.
    decimal: str | None = None
    dates: str | None = None
    unit: str = ""
    clock: Clock | None = None
    middle: float = 0.0  # About the median.
    coded: bool = False  # A category whose levels are numbers.
    first: int = 1  # The first level that has an input. The one before it is the baseline.
    formula: Derived | None = None  # How it is worked out, if it is not one of the table's own columns.

    @property
    def names(self) -> tuple[str, ...]:
        """The inputs that it becomes. The baseline has none: it is the level that the others are compared with."""
        return tuple(f"{self.name}={level}" for level in self.levels[self.first :]) if self.levels else (self.name,)

    @property
    def ingredients(self) -> tuple[str, ...]:
        """The table's own columns that it needs."""
        return self.formula.columns if self.formula else (self.name,)

    def codes(self, inputs: Floats) -> Integers:
        """Each row's position in `levels`, from its inputs."""
        return np.asarray(inputs @ np.arange(self.first, len(self.levels)), np.int64)

    @property
    def lowest_text(self) -> str:
        return self.levels[0] if self.levels else self.show(self.lowest)

    @property
    def highest_text(self) -> str:
        return self.levels[-1] if self.levels else self.show(self.highest)

    def fill(self, inputs: Floats, values: Floats) -> None:
        """Write the inputs for these numbers, seconds since 1970, or positions in `levels`."""
        if self.kind == "category":
            np.equal(values[:, None], np.arange(self.first, len(self.levels)), out=inputs)
            inputs[np.isnan(values)] = np.nan
        else:
            inputs[:, 0] = self.counted(values)

    def counted(self, values: Floats) -> Floats:
        """Numbers as they are, and dates as days since the earliest."""
        return (values - self.origin) / DAY if self.kind == "date" else values

    def read(self, series: "pd.Series[Any]", missing: frozenset[str]) -> Floats:
        """New values in the form that `fill` takes, NaN where they are missing."""
        as_text = self.kind == "category" or (self.kind == "date" and series.dtype.kind in "iu")  # 20240120
        cells = frame_cells(series.astype(object) if as_text else series)
        if isinstance(cells, Column):
            if cells.kind != self.kind and np.isfinite(cells.values).any():
                raise InputError(f"{quote(self.name)} needs {self.kind}s, not {cells.kind}s.")
            return np.where(np.isfinite(cells.values), cells.values, np.nan)
        values, unreadable = self.read_text(cells, missing)
        if len(unreadable):
            given = stored(cells[int(unreadable[0])].as_py())
            wanted = f"one of {listing(self.levels)}" if self.levels else f"a {self.kind}, such as {self.lowest_text}"
            raise InputError(f"{quote(self.name)} must be {wanted}, not {quote(given)}.{self._hint(given)}")
        return values

    def read_text(self, cells: Text, missing: frozenset[str]) -> tuple[Floats, Integers]:
        """The values, NaN where they are missing or cannot be read, and the rows that cannot be read."""
        words, rows = distinct(cells)
        keys = [fold(word) for word in words.to_pylist()]
        blanks = (MISSING - set(map(fold, self.levels)) if self.kind == "category" else NO_NUMBER) | missing
        values, blank = self._read_words(words, keys), np.array([key in blanks for key in keys], bool)
        known = np.isfinite(values)
        return np.where(known & ~blank, values, np.nan)[rows], np.flatnonzero((~known & ~blank)[rows])

    def _hint(self, given: str) -> str:
        if self.kind != "number":
            return ""
        span = f" The data run from {self.lowest_text} to {self.highest_text}"
        fractions = "%" in given and not self.unit and -1 <= self.lowest <= self.highest <= 1
        return f"{span}, so write a percentage as a fraction: 0.15 for 15%." if fractions else f"{span}."

    def _read_words(self, words: Any, keys: list[str]) -> Floats:
        if self.coded:  # 3.0 and 03 are the level 3
            places = {level: place for place, level in enumerate(self.levels)}
            return np.array([places.get(f"{code + 0.0:.15g}", np.nan) for code in self.read_numbers(words)], float)
        if self.kind == "category":
            position = {level_key(level): place for place, level in enumerate(self.levels)}
            return np.array([position.get(level_key(key), np.nan) for key in keys], float)
        if self.kind == "date":
            dates = read_dates(words)
            if self.dates:
                return dates.values(self.dates)
            day_first, month_first = dates.day_first, dates.month_first
            return np.where(np.abs(day_first - month_first) > 0, np.nan, np.fmax(day_first, month_first))
        values = self.read_numbers(words)
        if self.clock:
            return np.where(np.isnan(values), read_durations(words).values(self.clock), values)
        bare, noted = without_notes(words)
        return np.where(np.isnan(values), self.read_numbers(bare), values) if noted.any() and not self.unit else values

    def read_numbers(self, words: Text) -> Floats:
        """With the column's own unit or none, and with its decimal mark where that matters. NaN for anything else."""
        numerals = read_numerals(words)
        usual, other = numerals.with_point, numerals.with_comma
        if self.decimal == "comma":
            usual, other = other, usual
        known = np.array(
            [fold(unit).replace(" ", "") in ("", fold(self.unit).replace(" ", "")) for unit in numerals.units], bool
        )
        return np.where(known[numerals.unit_of], np.where(np.isnan(usual), other, usual), np.nan)

    def show(self, value: float) -> str:
        return show_date(self.origin + value * DAY) if self.kind == "date" else f"{value:.15g}"
