"""What surrounds the observations, told by its shape and place: units above them, and notes or other tables below."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gdviz.tables.cells import CURRENCY, fold, shape
from gdviz.tables.columns.annotated import is_annotated
from gdviz.tables.structure.account import Account
from gdviz.tables.structure.layout import Pattern, Row, filled
from gdviz.tables.table import Table

_CREDIT = re.compile(r"(?i)©|(sources?|notes?|data from|last updated|generated|exported|printed|end of)[ :]")
_NOTE = re.compile(rf"{_CREDIT.pattern}|[#*`(\[=_-]|page[ :]")
_DASHES = re.compile(r"[-=:\s]*")
_UNIT = re.compile(rf"{CURRENCY}|%|° ?[CF]|[kcm]?m[²³2]?|[km]?g|m?[lLs]|k?Wh?|km/h|m/s|lbs?|ft|h|min|hours|days|years")
_ANOTHER = "another table or notes below this one"
_STRAYS = 2  # rows of numbers at most that are taken to belong to the footer above them


def skip_units(account: Account, pattern: Pattern) -> dict[str, str]:
    """Skip the rows of units, and give the unit of each column for which they name a common one."""
    table = account.table
    if not (rows := [row for row in _unit_rows(table, pattern) if not account.out[row]]):
        return {}
    account.skip(rows, "units or labels below the header")
    said = zip(table.columns, (cell.strip(" ()[]") for cell in table.row(rows[0])), strict=True)
    return {name: unit for name, unit in said if _UNIT.fullmatch(unit)}


def skip_tables_after_gaps(account: Account, pattern: Pattern) -> None:
    """What follows an empty row may be a heading for the next rows, or the start of another table."""
    table, out, gaps = account.table, account.out, account.gaps
    for gap in gaps[np.diff(gaps, append=-1) != 1][:200].tolist() if len(gaps) else []:
        for place, row in enumerate(table.text(gap + 1, min(gap + 4, table.rows)), gap + 1):
            if out[place] or pattern.fit(row)[0]:
                break
            if pattern.is_heading(row) and not out[:gap].all() and not _has_own_label(row, pattern):
                account.skip(np.arange(gap + 1, table.rows), _ANOTHER, warning=True)
                return


def skip_adjoining_tables(account: Account, pattern: Pattern) -> None:
    """A new header with no empty row above it starts another table only if a title or its numbers bear that out."""
    table, out = account.table, account.out
    names = [table.columns[at] for at in pattern.values if table.columns[at] != "index"][:12]
    for place in table.column(names[0]).unreadable[:50].tolist() if names else []:
        if out[place] or not 2 <= place < table.rows - 1 or not pattern.is_heading(row := table.row(place)):
            continue
        above, below = table.row(place - 1), table.row(place + 1)
        again = all(fold(row[at]) == fold(table.columns[at]) for at in pattern.values)
        if again or not pattern.fit(below)[0] or np.count_nonzero(~out[:place]) < 2:
            continue
        alone = filled(above) == 1 and shape(above[0]) == "text" and not out[place - 1]
        titled = alone and (0 in pattern.values or filled(below) != pattern.filled)
        if titled or (len(names) > 1 and any(_jumps(account, name, place) for name in names)):
            account.skip(np.arange(place - alone, table.rows), _ANOTHER, warning=True)
            return
        if len(names) > 1:
            account.doubt(np.arange(place, table.rows), "could be the header of another table")


def skip_footers(account: Account, pattern: Pattern, ragged: set[int]) -> None:
    """Words below the last values, and a stray row of numbers below a line that gives the source or the like."""
    table, out, gaps = account.table, account.out, account.gaps
    footers: list[int] = []
    strays: list[int] = []
    last = table.rows - int(np.argmin(out[::-1]))
    for place in range(last - 1, max(0, last - 50), -1):
        if out[place]:
            continue
        fits, misfits = pattern.fit(row := table.row(place))
        first = next((cell.strip() for cell in row if cell.strip()), "")
        detail = filled(row) == 2 and first.endswith(":") and not table.row(0)[0].strip().endswith(":")
        if fits > misfits and not detail:
            strays.append(place)
            if len(strays) > _STRAYS or place <= 2 * len(strays):
                break
            continue
        apart = place in ragged or bool(((gaps < place) & (gaps >= place - 10)).any())
        prose = filled(row) == 1 and (0 in pattern.values or len(first.split()) > 3 or ":" in first)
        worded = shape(first) == "text" and (detail or _NOTE.match(first) or (prose and not fits))
        if strays and not (worded and _CREDIT.match(first)):
            if worded and prose and not first.startswith("#"):
                account.doubt(strays[::-1], "comes after a note below the table")
            break
        account.skip(strays[::-1], "numbers below the table's notes", warning=True)
        strays = []
        if worded or (apart and shape(first) and not fits):
            footers.append(place)
    account.skip(footers[::-1], "a note below the table")


def _jumps(account: Account, name: str, place: int) -> bool:
    """Whether a column's values below a row all lie outside the range above it, and do not continue a trend."""
    values = np.where(account.out, np.nan, account.table.column(name).values)
    above, below = (part[np.isfinite(part)] for part in (values[:place], values[place + 1 :]))
    if len(above) < 4 or len(below) < 2:
        return False
    outside = max(below.min() - above.max(), above.min() - below.max())
    return bool(outside > 0 and abs(below[0] - above[-1]) > 0.5 * np.ptp(above))


def _unit_rows(table: Table, pattern: Pattern) -> Iterator[int]:
    """Rows before the first values that hold words, dashes, or numbers in brackets such as (1) and (2)."""
    for place in range(min(5, table.rows - 1)):
        fits, misfits = pattern.fit(row := table.row(place))
        dashes = all(_DASHES.fullmatch(cell) for cell in row) and (0 not in pattern.values or "---" in row[0])
        if fits > 1 and _in_brackets(row, pattern) and not _in_brackets(table.row(place + 1), pattern, any):
            yield place
        elif fits or any(is_annotated(row[at]) for at in pattern.values):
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
