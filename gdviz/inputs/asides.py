"""Rows inside a table that are not observations: empty ones, units, repeated headers, footers and summaries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.inputs.cells import Integers, Mask, count, fold, quote, shape, trim
from gdviz.inputs.column import Column
from gdviz.inputs.layout import Pattern, Row, filled
from gdviz.inputs.summaries import find_summaries
from gdviz.inputs.table import LeftOut, Table
from gdviz.notices import Notice, Remedy

_NOTE = re.compile(r"(?i)[#*`©(\[=_-]|(source|note|data from|last updated|generated|exported|printed|page|end of)s?\b")
_KEEP = Remedy("Keep these rows", {"keep_rows": True})


def set_aside(table: Table, pattern: Pattern, short: Sequence[int] = (), long: Sequence[int] = ()) -> Table:
    """The table without such rows, and with an account of them. `short` and `long` rows had too few or many cells."""
    if not table.rows or not table.columns:
        return table
    out = _empty_rows(table)
    gaps = np.flatnonzero(out)
    left_out = [LeftOut(table.lines[gaps], "empty row")] if len(gaps) else []
    notices = []

    def leave(rows: Sequence[int] | Integers, reason: str, warning: bool = False, dropped: bool = False) -> None:
        places = np.array(rows, np.int64)
        if len(places := places[~out[places]]):
            out[places] = True
            left_out.append(LeftOut(table.lines[places], reason, dropped))
            text = f"Left out {_lines(table.lines[places])}: {reason}."
            notices.append(Notice(text, None if dropped else _KEEP, warning))

    if not table.options.keep_rows and pattern.values:
        for rows, reason, warning in _by_shape(table, pattern, out, gaps, {*short, *long}):
            leave(rows, reason, warning)
        summaries, doubts = find_summaries(table, pattern, out)
        grouped = defaultdict(list)
        for row, label, sure in summaries:
            grouped[label, sure].append(row)
        for (label, sure), rows in grouped.items():
            leave(rows, f"{quote(label)} is not an observation" if label else "a total or average", not sure)
        notices += doubts
    if long:
        leave(long, "more cells than the table has columns", warning=True, dropped=True)
    if short and table.options.separator == "space":
        leave(short, "too few cells to tell which is missing", warning=True, dropped=True)
    elif short and len(padded := np.array(short)[~out[list(short)]]):
        text = f"Too few cells on {_lines(table.lines[padded])}: the last columns are taken to be the missing ones."
        notices.append(Notice(text, warning=True))

    if not left_out and not notices:
        return table
    table = table.without(np.flatnonzero(out)) if left_out else table
    return replace(table, notices=(*table.notices, *notices), left_out=(*table.left_out, *left_out))


def _lines(lines: Integers) -> str:
    if len(lines) <= 5:
        return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    return f"{count(len(lines), 'line')} from line {lines[0]}"


def _empty_rows(table: Table) -> Mask:
    empty = np.ones(table.rows, bool)
    for cells in table.cells.values():
        if isinstance(cells, Column):
            empty &= np.isnan(cells.values)
        elif empty.all():
            empty = np.asarray(pc.binary_length(trim(cells))) == 0
        else:
            empty[empty] = np.asarray(pc.binary_length(trim(cells.filter(empty)))) == 0
        if not empty.any():
            break
    return empty


def _by_shape(
    table: Table, pattern: Pattern, out: Mask, gaps: Integers, ragged: set[int]
) -> Iterator[tuple[Sequence[int] | Integers, str, bool]]:
    """Rows that their shape and place give away, with the reason and whether to warn. `out` is kept up to date."""
    if table.options.header_row:
        yield _repeated_headers(table), "the header again", False

    units = []
    for place, row in enumerate(table.text(0, 5) if table.options.header_row else []):
        fits, misfits = pattern.fit(row)
        if fits:
            break
        if misfits and not _has_own_label(row, pattern, table):
            units.append(place)
    yield units, "units or labels below the header", False

    # What follows an empty row may be a heading for the next rows, or the start of another table.
    for gap in gaps[np.diff(gaps, append=-1) != 1][:200].tolist():
        for place, row in enumerate(table.text(gap + 1, min(gap + 4, table.rows)), gap + 1):
            if out[place] or pattern.fit(row)[0]:
                break
            if pattern.is_heading(row) and not out[:gap].all() and not _has_own_label(row, pattern, table):
                yield np.arange(gap + 1, table.rows), "another table or notes below this one", True
                break

    last = table.rows - int(np.argmin(out[::-1])) if out[-1] else table.rows
    start = max(0, last - 50)
    footers = []
    if not _is_observation(table.text(last - 1, last)[0], pattern):
        for place, row in reversed(list(enumerate(table.text(start, last), start))):
            if out[place]:
                continue
            if _is_observation(row, pattern):
                break
            first = next((cell.strip() for cell in row if cell.strip()), "")
            apart = bool(((gaps < place) & (gaps >= place - 10)).any()) and not pattern.fit(row)[0]
            alone = filled(row) == 1 and not pattern.fit(row)[0]
            wordy = alone and (place in ragged or 0 in pattern.values or len(first.split()) > 3 or ":" in first)
            if apart or wordy or _NOTE.match(first) or (place in ragged and not pattern.fit(row)[0]):
                footers.append(place)
    yield footers[::-1], "a note below the table", False


def _is_observation(row: Row, pattern: Pattern) -> bool:
    fits, misfits = pattern.fit(row)
    return fits > misfits and (
        filled(row) > 2 or not (row[0].endswith(":") or _NOTE.match(row[0]) and shape(row[0]) == "text")
    )


def _has_own_label(row: Row, pattern: Pattern, table: Table) -> bool:
    """Whether a row of words is someone's, as in `P7,late,late`: it is labelled, and has one word for every value."""
    words = {fold(row[at]) for at in pattern.values}
    labelled = 0 not in pattern.values and shape(row[0]) == "text" and not re.match(r"(?i)unit|type|\W", row[0].strip())
    return labelled and len(words) == 1 and not _NOTE.match(words.pop())


def _repeated_headers(table: Table) -> Integers:
    """Rows that repeat the names, as where files have been joined. Two columns decide."""
    same = None
    for name in [name for name in table.columns if name != "index"][:2]:
        cells = table.cells[name]
        if isinstance(cells, Column):
            break
        here = np.asarray(pc.equal(trim(cells), pa.scalar(name, pa.string())))
        same = here if same is None else same & here
        if not same.any():
            break
    return np.flatnonzero(False if same is None else same)
