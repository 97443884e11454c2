"""A column that has been read, and what reading one needs to know."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.tables.cells import Floats, Integers, Mask, Text, matches, quote
from gdviz.tables.columns.durations import Clock

Kind: TypeAlias = Literal["number", "date", "category", "text", "empty"]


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
    clock: Clock | None = None  # For durations.

    def check(self) -> None:
        if self.problem:
            raise InputError(*self.problem)


@dataclass(frozen=True, eq=False)
class Tally:
    """A column's different cells in the order that they appear, so that each is read once.

    `weights` says how many rows hold each, and is 0 for one that marks a missing value.
    """

    name: str
    cells: Text
    weights: Integers

    def mostly(self, read: Mask) -> bool:
        """Whether most rows were read, or the rest hold only a few words, such as "not taken", among many values."""
        good, bad = self.weights[read], self.weights[~read]
        return bool(good.sum() > bad.sum() or np.count_nonzero(good) >= 5 * max(int(np.count_nonzero(bad)), 1))

    def share(self, pattern: str) -> float:
        """Roughly the share of the cells that match, to rule a reading out before it is tried on them all."""
        written = np.flatnonzero(self.weights)
        return float(matches(self.cells.take(written[:: len(written) // 200 + 1]), pattern).mean())

    def example(self, among: Mask) -> tuple[str, int]:
        """The first of these cells, quoted, and its place."""
        place = int(np.argmax(among & (self.weights > 0)))
        return quote(self.cells[place].as_py()), place
