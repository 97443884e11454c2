"""The cells below a header, and their way to a table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from gdviz import limits
from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.tables.cells import Integers, Text, fold, matches, shape
from gdviz.tables.structure.layout import Layout, Pattern, Row, filled, unique_names
from gdviz.tables.structure.skipped_rows import keep_observations
from gdviz.tables.table import LeftOut, ReadOptions, Table
from gdviz.text import count


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of text. `short` and `long` are the rows that had too few cells, and too many.

    `remarked` rows had every value in its place, and only words to spare.
    """

    columns: list[Text]
    lines: Integers
    short: list[int] = field(default_factory=list)
    long: list[int] = field(default_factory=list)
    remarked: list[int] = field(default_factory=list)


def check_size(rows: int, columns: int) -> None:
    if rows > limits.ROWS:
        raise InputError(
            f"The table has more than {limits.ROWS:,} rows, which is the limit. Use a sample of it."
            f"{limits.share_note('ROWS')}"
        )
    if columns > limits.COLUMNS:
        raise InputError(f"The table has more than {limits.COLUMNS:,} columns, which is the limit.")
    check_cells(rows * columns)


def check_cells(cells: int) -> None:
    if cells > limits.TABLE_CELLS:
        raise InputError(
            f"The table has more than {limits.TABLE_CELLS:,} cells, which is the limit. Use fewer rows or columns."
            f"{limits.share_note('TABLE_CELLS')}"
        )


def grid_from_rows(rows: Sequence[Row], lines: Sequence[int], width: int, pattern: Pattern | None = None) -> Grid:
    short, long, remarked = [], [], []
    if set(map(len, rows)) != {width}:
        short = [place for place, row in enumerate(rows) if len(row) < width]
        long = [place for place, row in enumerate(rows) if len(row) > width and filled(row[width:])]
        remarked = [place for place in long if pattern and _ends_in_a_remark(rows[place], width, pattern)]
        long = sorted({*long} - {*remarked})
        rows = [row[:width] for row in rows]
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (width - len(columns))
    cells = [pa.array(column, pa.string()) for column in columns]
    return Grid(cells, np.array(lines, np.int64), short, long, remarked)


def _ends_in_a_remark(row: Row, width: int, pattern: Pattern) -> bool:
    """Whether a long row cannot have shifted: it has values in just the usual places, up to the last column."""
    spare = (cell for at, cell in enumerate(row) if at not in pattern.values)
    whole = width - 1 in pattern.values and pattern.fit(row)[0] == len(pattern.values)
    return whole and all(shape(cell) in ("", "text") for cell in spare) and all(map(shape, filter(None, row[width:])))


def table_from_grid(
    grid: Grid,
    layout: Layout,
    head: Sequence[Row],
    lines: Sequence[int],
    options: ReadOptions,
    sheets: tuple[str, ...] = (),
) -> Table:
    """Name the columns, and skip what is above the header and the rows that are not observations."""
    used = [at for at, name in enumerate(layout.names) if name or not _is_blank(grid.columns[at])]
    names = [layout.names[at] for at in used]
    if layout.header is not None and names and not names[0]:
        names[0] = "index"
    check_size(len(grid.lines) - 100, len(names))
    header_row = 0 if layout.header is None else lines[layout.header]

    notices = layout.notices
    left_out: tuple[LeftOut, ...] = ()
    top = layout.start if layout.header is None else layout.header
    if above := [lines[place] for place in range(top) if filled(head[place])]:
        values = sum(layout.pattern.fit(row) == (len(layout.pattern.values), 0) for row in head[:top] if any(row))
        text = f"The table starts on line {lines[top]}; {count(len(above), 'line')} above it left out."
        notices = (Notice(text, warning=values > 2), *notices)
        left_out = (
            LeftOut(np.array(above), "above the table", cells=[row for row in head[:top] if filled(row)][:200]),
        )
    if layout.header is not None and (more := lines[top + 1 : layout.start]):
        notices += (Notice(f"The survey's header has {count(len(more), 'more line')} below the names, left out."),)
        left_out += (LeftOut(np.array(more), "part of the header", cells=head[top + 1 : layout.start]),)
    if outside := [span for span in options.skip_rows if _is_outside(span, grid.lines)]:
        text = f"skip_rows has no effect on {', '.join(outside)}: the table has no row of data there."
        notices += (Notice(text, warning=True),)
    cells = {name: grid.columns[at] for name, at in zip(unique_names(names), used, strict=True)}
    alike = defaultdict(list)
    for given, name in zip(names, cells, strict=True):
        alike[fold(given)].append(name)
    namesakes = tuple(tuple(group) for given, group in alike.items() if given and len(group) > 1)
    table = Table(
        cells, grid.lines, replace(options, header_row=header_row), sheets, notices, left_out, namesakes=namesakes
    )
    values_at = {new: layout.pattern.values[old] for new, old in enumerate(used) if old in layout.pattern.values}
    table = keep_observations(table, replace(layout.pattern, values=values_at), grid.short, grid.long, grid.remarked)
    # A column without a name may have held nothing but a note.
    if idle := {name for given, name in zip(names, cells, strict=True) if not given and _is_blank(table.cells[name])}:
        table = replace(table, cells={name: column for name, column in table.cells.items() if name not in idle})
    return table


def _is_blank(cells: Text) -> bool:
    return not matches(cells, r"[^\s-]").any()


def _is_outside(span: str, lines: Integers) -> bool:
    first, _, last = span.partition("-")
    return not len(lines) or int(last or first) < lines[0] or int(first) > lines[-1]
