"""A table that has been found in a file, with the account of how it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.tables.cells import Integers, Text, fold, listing, quote, stored, tidy
from gdviz.tables.choices import CHOICES
from gdviz.tables.columns.column import Column, Conventions, Kind
from gdviz.tables.columns.dates import show_date
from gdviz.tables.columns.numerals import decimal_mark
from gdviz.tables.columns.reading import read_column, read_words

_GLANCE = 1000
SHOWN_CELLS = 12  # of a row that was left out


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for reading. None leaves a matter to be found from the file."""

    sheet: str | None = None
    header_row: int | None = None  # A line of the file or sheet, from 1; 0 for no header.
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    dates: str | None = None
    keep_rows: tuple[str, ...] = ()  # Lines such as "5" or "54-56", to keep though they look like totals or notes.
    skip_rows: tuple[str, ...] = ()  # Lines to leave out, whatever they hold.
    quotes: str | None = None  # "paired": a quoted cell may span lines; "plain": a quote is an ordinary character.

    def __post_init__(self) -> None:
        for setting, choices in CHOICES.items():
            value = getattr(self, setting)
            if value is not None and value not in choices:
                raise InputError(f"{setting} must be one of {listing(choices)}, not {quote(str(value))}.", setting)
        if self.header_row is not None and self.header_row < 0:
            raise InputError(f"The header row is a line number, or 0 for none, not {self.header_row}.", "header_row")


@dataclass(frozen=True, eq=False)
class LeftOut:
    """Lines left out for one reason. `dropped` marks observations, as against titles, totals and the like."""

    lines: Integers
    reason: str
    dropped: bool = False
    cells: Sequence[Sequence[str]] = ()  # How the first of these lines begin, if the table no longer holds them.


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of cells, each read when it is first needed."""

    cells: Mapping[str, Text | Column]  # A column that came with a type is already read.
    lines: Integers
    options: ReadOptions = field(default_factory=ReadOptions)  # The user's, with the layout that was found.
    sheets: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    labels: frozenset[str] = frozenset()  # Columns that are categories whatever they look like.
    units: Mapping[str, str] = field(default_factory=dict)  # What a row of units says of each column.
    namesakes: tuple[tuple[str, ...], ...] = ()  # Groups of columns that the header gives one name.
    source: object = None  # Holds a DataFrame's arrays, so that pandas copies them before any later edit.
    unedited: "Table | None" = None  # The table that this is an edited copy of.
    unskipped: "Table | None" = None  # The table before `skip_rows` took rows out of it.
    _read: dict[str, Column] = field(default_factory=dict, init=False)
    _glanced: dict[str, Column] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        return f"Table({self.rows:,} rows: {listing(self.columns)})"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.cells)

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def untouched(self) -> "Table":
        """As it was before the user edited it or left rows out. Of a saved or exported copy, only the lines remain."""
        earlier = self.unedited or self.unskipped
        return earlier.untouched if earlier else self

    @cached_property
    def read_as(self) -> ReadOptions:
        """The options in effect, with the decimal mark and the order of dates that the cells show."""
        glances = [self.glance(name) for name in self.columns[:100]]
        marks, orders = ({getattr(column, key) for column in glances} - {None} for key in ("decimal", "dates"))
        return replace(
            self.options,
            decimal=self.options.decimal or (marks.pop() if len(marks) == 1 else self._decimal_shown),
            dates=self.options.dates or (orders.pop() if len(orders) == 1 else None),
        )

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the table takes once every column has been read."""
        text = sum(cells.nbytes for cells in self.cells.values() if not isinstance(cells, Column))
        return int(text + 8 * self.rows * (len(self.cells) + 1))

    def find(self, name: str) -> str:
        """The real name of a column, given in any letter case and spacing."""
        name = str(name)
        if name in self.cells:
            return name
        for form in (fold, lambda text: fold(text).replace(" ", "")):
            for column in self.columns:
                if form(column) == form(name):
                    return column
        hint = " No header row was found; set the header row if there is one." * (self.options.header_row == 0)
        if others := [sheet for sheet in self.sheets if sheet != self.options.sheet]:
            hint += f" This is the sheet {quote(self.options.sheet or '')}; it may be on another: {listing(others)}."
        encoding = self.options.encoding or "utf-8"
        if not encoding.lower().startswith("utf") and not all(column.isascii() for column in self.columns):
            hint += f" The text is read as {encoding}; if the names look wrong, set the encoding, such as cp1250."
        raise InputError(f"There is no column {quote(name)}. The columns are {listing(self.columns, 100)}.{hint}")

    def kind(self, name: str) -> Kind:
        return self.glance(self.find(name)).kind

    def categories(self, name: str) -> tuple[str, ...]:
        """The classes that a column could be split by, in order: its words, or its numbers if there are few."""
        column = self.column(self.find(name))
        if column.kind != "number":
            return column.levels
        values = pd.unique(column.values[np.isfinite(column.values)])
        return tuple(f"{value:.15g}" for value in np.sort(values)) if len(values) <= 20 else ()

    def preview(self, rows: int) -> pd.DataFrame:
        """The first rows, indexed by line. Reading the frame back gives the same values."""
        rows = max(0, min(rows, self.rows))
        shown: dict[str, Any] = {}
        for name, cells in self.cells.items():
            column = self.glance(name) if rows <= _GLANCE else self.column(name)
            values = column.values[:rows]
            if column.kind == "number" and not column.problem:
                shown[name] = np.where(np.isfinite(values), values, np.nan)
            elif column.kind == "date" and not column.problem:
                shown[name] = pd.array([show_date(value) if np.isfinite(value) else "" for value in values], "str")
            else:
                shown[name] = pd.array([tidy(cell) for cell in _slice(cells, 0, rows)], "str")
        return pd.DataFrame(shown, index=pd.Index(self.lines[:rows], name="line"))

    def column(self, name: str, missing: frozenset[str] = frozenset()) -> Column:
        """A whole column, read. `missing` holds more words that mark a missing value, folded."""
        cells = self.cells[name]
        if isinstance(cells, Column):
            return cells
        if missing:
            return self._parse(name, cells, missing)
        if name not in self._read:  # Two threads may both read it, and get equal results.
            self._read[name] = self._parse(name, cells)
        return self._read[name]

    def glance(self, name: str) -> Column:
        """A column, read from its first rows and a spread of the rest when it is long."""
        if self.rows <= 10 * _GLANCE:
            return self.column(name)
        if name not in self._glanced:
            rows = np.r_[:_GLANCE, np.sort(np.random.default_rng(0).integers(_GLANCE, self.rows, _GLANCE))]
            cells = _take(self.cells[name], rows)
            column = cells if isinstance(cells, Column) else self._parse(name, cells)
            self._glanced[name] = self.column(name) if column.kind == "empty" or column.problem else column
        return self._glanced[name]

    def text(self, start: int, stop: int) -> list[tuple[str, ...]]:
        """Rows as they were written."""
        return list(zip(*(_slice(cells, start, stop) for cells in self.cells.values()), strict=True))

    def row(self, place: int, most: int | None = None) -> tuple[str, ...]:
        return tuple(
            _slice(cells, place, place + 1)[0] if isinstance(cells, Column) else cells[place].as_py()
            for cells in islice(self.cells.values(), most)
        )

    def with_account_of(self, original: "Table") -> "Table":
        """An edited copy is read from clean values, so what was said of the file and its units is carried over."""
        cells = dict(self.cells)
        for name, column in self.cells.items():
            if isinstance(column, Column) and name in original.cells:
                was = original.column(name)
                cells[name] = replace(column, notices=was.notices, unit=was.unit, decimal=was.decimal, clock=was.clock)
        notices = (*original.notices, *(notice for notice in self.notices if notice not in original.notices))
        left_out = (*original.left_out, *self.left_out)
        return replace(self, cells=cells, notices=notices, left_out=left_out, units=original.units, unedited=original)

    def without(self, rows: Integers) -> "Table":
        kept = np.ones(self.rows, bool)
        kept[rows] = False
        cells = {name: _take(cells, kept) for name, cells in self.cells.items()}
        return replace(self, cells=cells, lines=self.lines[kept])

    def _parse(self, name: str, cells: Text, missing: frozenset[str] = frozenset()) -> Column:
        if name in self.labels:
            return read_words(name, cells, missing)
        options = self.options
        conventions = Conventions(options.decimal, options.dates, options.separator, lambda: self._decimal_shown)
        return read_column(name, cells, conventions, missing)

    @cached_property
    def _decimal_shown(self) -> str | None:
        cells = (cell for row in self.text(0, 1000 // len(self.cells) + 5) for cell in row)
        separator = self.options.separator
        # A typed number is written out with a point whatever the text beside it has, so it is no evidence.
        return decimal_mark((cell for cell in cells if separator or "," in cell), separator == "comma")


def _take(cells: Text | Column, rows: Any) -> Text | Column:
    """The rows given by a mask, or by positions in order."""
    if isinstance(cells, Column):
        return replace(cells, values=cells.values[rows])
    if rows.dtype == bool:
        gone = np.flatnonzero(~rows).tolist() if len(rows) - np.count_nonzero(rows) <= 20 else None
        if gone is None or not hasattr(cells, "chunks"):
            return cells.filter(rows)
        runs = (cells[after + 1 : before] for after, before in pairwise([-1, *gone, len(rows)]))  # Views, not copies.
        return pa.chunked_array([chunk for run in runs for chunk in run.chunks], cells.type)
    # Taking from a chunked array would first copy all of it into one piece.
    chunks = getattr(cells, "chunks", [cells])
    starts = np.cumsum([0, *map(len, chunks)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    return pa.concat_arrays([chunk.take(part - at) for chunk, part, at in zip(chunks, parts, starts, strict=False)])


def _slice(cells: Text | Column, start: int, stop: int) -> list[str]:
    if not isinstance(cells, Column):
        return list(cells.slice(start, stop - start).to_pylist())
    show = show_date if cells.kind == "date" else stored
    return [show(value) if np.isfinite(value) else "" for value in cells.values[start:stop].tolist()]
