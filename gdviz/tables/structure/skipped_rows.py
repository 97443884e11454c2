"""Rows inside a table that are not observations: empty ones, units, repeated headers, footers and summaries."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import CURRENCY, Integers, Mask, fold, quote, shape, trim
from gdviz.tables.columns.column import Column
from gdviz.tables.structure.layout import Pattern, Row, filled
from gdviz.tables.structure.second_table import second_tables
from gdviz.tables.structure.summaries import find_summaries
from gdviz.tables.table import SHOWN_CELLS, LeftOut, Table
from gdviz.text import count

_NOTE = re.compile(
    r"(?i)[#*`©(\[=_-]|(sources?|notes?|data from|last updated|generated|exported|printed|page|end of)[ :]"
)
_DASHES = re.compile(r"[-=:\s]*")
_UNIT = re.compile(rf"{CURRENCY}|%|° ?[CF]|[kcm]?m[²³2]?|[km]?g|m?[lLs]|k?Wh?|km/h|m/s|lbs?|ft|h|min|hours|days|years")
_UNITS = "units or labels below the header"
_ANOTHER = "another table or notes below this one"
_MOST_SPANS = 20  # that one click adds to a link


def keep_observations(
    table: Table, pattern: Pattern, short: Sequence[int] = (), long: Sequence[int] = (), remarked: Sequence[int] = ()
) -> Table:
    """The table without such rows, and with an account of them.

    `short` and `long` rows had too few or many cells, and `remarked` ones had words after their last cell.
    """
    if not table.rows or not table.columns:
        return table
    odd = _without_a_value(table, pattern)
    out = _all_cells(table, odd, dict.fromkeys(table.columns, ""))
    gaps = np.flatnonzero(out)
    left_out = [LeftOut(table.lines[gaps], "empty row")] if len(gaps) else []
    notices: list[tuple[int, Notice]] = []  # each with its first row
    kept: list[Integers] = []
    units: dict[str, str] = {}

    def leave(rows: Sequence[int] | Integers, reason: str, warning: bool = False, dropped: bool = False) -> None:
        if not len(rows):
            return
        places = np.array(rows, np.int64)
        places = places[~out[places]]
        out[places] = True
        if not dropped and (asked := _among(table.lines[places], table.options.keep_rows)).any():
            kept.append(places[asked])
            text = f"Kept {_lines(table.lines[kept[-1]])}, as you asked. The reason to leave it out: {reason}."
            notices.append((int(kept[-1][0]), Notice(text, warning=True)))
            places = places[~asked]
        if len(places):
            lines, cells = table.lines[places], [table.row(at, SHOWN_CELLS + 1) for at in places[:200].tolist()]
            left_out.append(LeftOut(lines, reason, dropped, cells))
            remedy = None if dropped else _keep(lines, table.options.keep_rows)
            notices.append((int(places[0]), Notice(f"Left out {_lines(lines)}: {reason}.", remedy, warning)))
            if reason == _UNITS:
                said = zip(table.columns, (cell.strip(" ()[]") for cell in table.row(int(places[0]))), strict=True)
                units.update((name, unit) for name, unit in said if _UNIT.fullmatch(unit))

    if pattern.values:
        for rows, reason, warning in _by_shape(table, pattern, out, odd, {*short, *long, *remarked}):
            leave(rows, reason, warning)
        for start, sure in second_tables(table, pattern, out):
            if sure:
                leave(np.arange(start, table.rows), _ANOTHER, warning=True)
                break
            text = f"Line {table.lines[start]} could be the header of another table. The rows below it are kept."
            notices.append((start, Notice(text, warning=True)))
        summaries, doubts = find_summaries(table, pattern, out)
        grouped = defaultdict(list)
        for row, label, sure in summaries:
            grouped[label, sure].append(row)
        for (label, sure), rows in grouped.items():
            leave(rows, f"{quote(label)} is not an observation" if label else "a summary of other rows", not sure)
        notices += doubts
    for places in kept:  # Only now, so that keeping one row changes nothing about how the others are judged.
        out[places] = False
    if long:
        leave(long, "more cells than the table has columns", warning=True, dropped=True)
    if remarked and len(trimmed := np.array(remarked)[~out[list(remarked)]]):
        text = f"Words after the last column are ignored on {_lines(table.lines[trimmed])}."
        notices.append((int(trimmed[0]), Notice(text)))
    if short and table.options.separator == "space":
        leave(short, "too few cells to tell which is missing", warning=True, dropped=True)
    elif short and len(padded := np.array(short)[~out[list(short)]]):
        text = f"Too few cells on {_lines(table.lines[padded])}: the last columns are taken to be the missing ones."
        notices.append((int(padded[0]), Notice(text, warning=True)))

    if not left_out and not notices:
        return table
    table = table.without(np.flatnonzero(out)) if left_out else table
    in_order = (notice for _, notice in sorted(notices, key=lambda pair: pair[0]))
    return replace(table, notices=(*table.notices, *in_order), left_out=(*table.left_out, *left_out), units=units)


def _among(lines: Integers, spans: Sequence[str]) -> Mask:
    found = np.zeros(len(lines), bool)
    for first, _, last in (span.partition("-") for span in spans):
        found |= (int(first) <= lines) & (lines <= int(last or first))
    return found


def _keep(lines: Integers, already: Sequence[str]) -> Remedy | None:
    breaks = np.flatnonzero(np.diff(lines) != 1) + 1
    if len(breaks) >= _MOST_SPANS:
        return None
    spans = (f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in np.split(lines, breaks))
    return Remedy("Keep these rows" if len(lines) > 1 else "Keep this row", {"keep_rows": (*already, *spans)})


def _lines(lines: Integers) -> str:
    if len(lines) <= 5:
        return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    return f"{count(len(lines), 'line')} from line {lines[0]}"


def _without_a_value(table: Table, pattern: Pattern) -> Mask:
    """The rows that lack a value in the first column of values. Only they can be empty, or repeat the header."""
    if not pattern.values:
        return np.ones(table.rows, bool)
    name = table.columns[min(pattern.values)]
    column = table.column(name)
    if column.kind not in ("number", "date") or name == "index":
        return np.ones(table.rows, bool)
    return np.isnan(column.values) | (column.values == float(name)) if name.isdecimal() else np.isnan(column.values)


def _all_cells(table: Table, rows: Mask, wanted: dict[str, str]) -> Mask:
    """Those of the rows in which each of these columns has the given text."""
    rows = rows.copy()
    for name, text in wanted.items():
        if not rows.any():
            break
        cells = table.cells[name]
        if isinstance(cells, Column):
            rows &= np.isnan(cells.values) & (not text)
        else:
            rows[rows] = np.asarray(pc.equal(trim(cells.filter(rows)), pa.scalar(text, pa.string())))
    return rows


def _by_shape(
    table: Table, pattern: Pattern, out: Mask, odd: Mask, ragged: set[int]
) -> Iterator[tuple[Sequence[int] | Integers, str, bool]]:
    """Rows that their shape and place give away, with the reason and whether to warn. `out` is kept up to date."""
    gaps = np.flatnonzero(out)
    if table.options.header_row:
        names = [name for name in table.columns if name != "index"][:3]
        yield np.flatnonzero(_all_cells(table, odd, {name: name for name in names})), "the header again", False
        units = list(_unit_rows(table, pattern))
        yield units, _UNITS, False

    # What follows an empty row may be a heading for the next rows, or the start of another table.
    for gap in gaps[np.diff(gaps, append=-1) != 1][:200].tolist() if len(gaps) else []:
        for place, row in enumerate(table.text(gap + 1, min(gap + 4, table.rows)), gap + 1):
            if out[place] or pattern.fit(row)[0]:
                break
            if pattern.is_heading(row) and not out[:gap].all() and not _has_own_label(row, pattern):
                yield np.arange(gap + 1, table.rows), _ANOTHER, True
                break

    footers = []
    last = table.rows - int(np.argmin(out[::-1]))
    for place in range(last - 1, max(0, last - 50), -1):
        if out[place]:
            continue
        fits, misfits = pattern.fit(row := table.row(place))
        first = next((cell.strip() for cell in row if cell.strip()), "")
        detail = filled(row) == 2 and first.endswith(":") and not table.row(0)[0].strip().endswith(":")
        if fits > misfits and not detail:
            break
        apart = place in ragged or bool(((gaps < place) & (gaps >= place - 10)).any())
        prose = filled(row) == 1 and (0 in pattern.values or len(first.split()) > 3 or ":" in first)
        worded = shape(first) == "text" and (detail or _NOTE.match(first) or (prose and not fits))
        if worded or (apart and shape(first) and not fits):
            footers.append(place)
    yield footers[::-1], "a note below the table", False


def _unit_rows(table: Table, pattern: Pattern) -> Iterator[int]:
    """Rows before the first values that hold words, dashes, or numbers in brackets such as (1) and (2)."""
    for place in range(min(5, table.rows - 1)):
        fits, misfits = pattern.fit(row := table.row(place))
        dashes = all(_DASHES.fullmatch(cell) for cell in row) and (0 not in pattern.values or "---" in row[0])
        if fits > 1 and _in_brackets(row, pattern) and not _in_brackets(table.row(place + 1), pattern, any):
            yield place
        elif fits:
            return
        elif dashes or (misfits and not _has_own_label(row, pattern)):
            yield place


def _in_brackets(row: Row, pattern: Pattern, how_many: Callable[[Iterable[bool]], bool] = all) -> bool:
    return how_many(re.fullmatch(r"\(\d+\)", row[at].strip()) is not None for at in pattern.values)


def _has_own_label(row: Row, pattern: Pattern) -> bool:
    """Whether a row of words is someone's, as in `P7,late,late`: it is labelled, and has one word for every value."""
    words = {fold(row[at]) for at in pattern.values}
    labelled = 0 not in pattern.values and shape(row[0]) == "text" and not re.match(r"(?i)unit|type|\W", row[0].strip())
    return labelled and len(words) == 1 and not _NOTE.match(words.pop())
