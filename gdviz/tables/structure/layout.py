"""Where a table starts among the first rows of a file or sheet, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import TypeAlias

from gdviz import limits
from gdviz.errors import InputError
from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import PADDING, fold, shape, tidy
from gdviz.tables.structure.surveys import survey_header

Row: TypeAlias = Sequence[str]

HEAD_ROWS = 300
_NO_NAME = ("", "number")
_DETAIL = re.compile(
    r"(?i).*:$|#|(export|generat|creat|print|download|updat|last |report|source|title|author|course|teacher|term\b)"
)
_NAMES_ROWS = re.compile(r"(?i)(name|student|pupil|id|country|subject|participant|sample|item|region)( name| id)?")


@dataclass(frozen=True)
class Pattern:
    """What the rows of observations look like: how many cells they have, and which hold values of what shape."""

    width: int
    filled: int
    values: dict[int, str]

    def fit(self, row: Row) -> tuple[int, int]:
        """How many of the columns of values have such a value in this row, and how many have something else."""
        fits = misfits = 0
        for place, usual in self.values.items():
            if place < len(row) and (found := shape(row[place])):
                if found == usual or (found, usual) == ("number", "measure"):
                    fits += 1
                else:
                    misfits += 1
        return fits, misfits

    def is_heading(self, row: Row) -> bool:
        """Whether a row could head a table: different words, and no values, where the values belong."""
        fits, misfits = self.fit(row)
        words = [fold(cell) for cell in row if cell.strip()]
        return not fits and 2 * misfits > len(self.values) and len(set(words)) == len(words) > 1


@dataclass(frozen=True)
class Layout:
    """`header` and `start` count rows from 0. A name is empty where the header gives none."""

    header: int | None
    start: int
    names: list[str]
    pattern: Pattern
    notices: tuple[Notice, ...]


def filled(row: Row) -> int:
    return len(row) - [cell.strip(PADDING) for cell in row].count("")


def find_pattern(rows: Sequence[Row]) -> Pattern:
    lengths = Counter(map(len, rows))
    alike = {
        length: [row for row in rows if len(row) == length and any(row) and row[0][:2] not in ("#", "# ")]
        for length in lengths
    }

    def weight(length: int) -> float:
        spread = alike[length][:: len(alike[length]) // 3 + 1]
        values = max((sum(shape(cell) not in ("", "text") for cell in row) for row in spread), default=0)
        return len(alike[length]) * (values + 0.01 * length) * (1 if length > 1 else 0.2)

    width = max(lengths, key=weight, default=0) if len(lengths) != 1 else len(rows[0])
    sample = alike.get(width, [])
    sample = sample[::-1][:: len(sample) // 8 + 1]
    shapes = [[shape(cell) for cell in row] for row in sample]
    weights = [(width - row.count("") - row.count("text")) ** 2 for row in shapes]
    values = {}
    for place, column in enumerate(zip(*shapes, strict=True)):
        votes = dict.fromkeys(("number", "measure", "date", "text"), 0)
        for found, vote in zip(column, weights, strict=True):
            if found:
                votes[found] += vote
        usual = max(votes, key=votes.__getitem__)
        if usual != "text" and votes[usual]:
            values[place] = usual
    sizes = sorted(width - row.count("") for row in shapes)
    return Pattern(width, sizes[len(sizes) // 2] if sizes else 0, values)


def find_layout(rows: Sequence[Row], lines: Sequence[int], header_row: int | None, spaced: bool = False) -> Layout:
    """Find the header, unless `header_row` gives its line. In `spaced` text, a row has no empty cells."""
    if (survey := survey_header(rows)) and header_row in (None, lines[survey[0]]):
        return Layout(*survey, find_pattern(rows[survey[1] :] or rows[-1:]), ())
    if header_row:
        start = sum(line <= header_row for line in lines)
        if header_row > lines[-1] or not filled(rows[start - 1]):
            raise InputError(f"Line {header_row} is empty or past the end, so it cannot be the header.", "header_row")
        pattern, doubt = find_pattern(rows[start:] or rows[-1:]), False
        header: int | None = start - 1
    else:
        pattern = find_pattern(rows)
        header, start, doubt = _find_header(rows, pattern, spaced)
    if max(pattern.width, len(rows[header or 0])) > limits.COLUMNS + 1:
        raise InputError(f"The table has more than {limits.COLUMNS:,} columns, which is the limit.")
    if header_row == 0 and header is not None:
        start = header
        header = None

    notices: tuple[Notice, ...] = ()
    if header is None:
        if header_row is None:
            text = "No header row was found, so the columns are named col1, col2 and so on."
            remedy = Remedy(f"Use line {lines[start]} as the header", {"header_row": lines[start]})
            notices = (Notice(text, remedy, warning=doubt),)
        return Layout(None, start, [""] * pattern.width, pattern, notices)
    if doubt:
        text = f"Line {lines[header]} is taken as the header, though it holds numbers."
        notices = (Notice(text, Remedy("Read it as data", {"header_row": 0}), warning=True),)
    names = _names(rows, header, pattern, spaced)
    body = [row for row in rows[start : start + 20] if len(row) == pattern.width]
    unnamed = len(names) < pattern.width and any(filled(row[len(names) :]) for row in body)
    if unnamed and len(names) == pattern.width - 1 and _are_row_names([row[0] for row in body], spaced):
        names = ["", *names]
    elif (unnamed and header_row is None) or (spaced and len(names) > pattern.width and body):
        raise InputError(
            f"The header on line {lines[header]} has {len(names)} names, but the rows below have {pattern.width} "
            "cells. Put quotes round cells that contain the separator, or set the separator or the header row.",
            "header_row",
        )
    return Layout(header, start, names + [""] * (pattern.width - len(names)), pattern, notices)


def unique_names(names: Sequence[str]) -> list[str]:
    """Names for all columns, no two alike: an empty one is `col3`, and a repeat is `score (2)`."""
    given, taken, result = {fold(name) for name in names}, set(), []
    for place, name in enumerate(names, 1):
        stem = candidate = tidy(name) or f"col{place}"
        repeat = 1
        while candidate in taken or (candidate != tidy(name) and fold(candidate) in given):
            repeat += 1
            candidate = f"{stem} ({repeat})"
        taken.add(candidate)
        result.append(candidate)
    return result


def _find_header(rows: Sequence[Row], pattern: Pattern, spaced: bool) -> tuple[int | None, int, bool]:
    """The header, the first row below it, and whether the first row could be either names or data."""
    if not pattern.values:
        most = max(map(filled, rows))
        header = next(place for place, row in enumerate(rows) if filled(row) >= min(most, max(2, pattern.filled)))
        return header, header + 1, False

    top, first = 0, _first_values(rows, 0, pattern, spaced)
    while (later := _later_heading(rows, top, first, pattern)) is not None:
        top, first = later, _first_values(rows, later, pattern, spaced)

    best, best_score = None, (0, 0, 0)
    for place in range(top, first):
        row = _without_marker(rows[place], pattern, spaced)
        if filled(row) < max(2, pattern.filled / 2) or (spaced and len(row) - pattern.width not in (0, -1)):
            continue
        if not pattern.fit(row)[1] and pattern.fit(["", *row])[1] < len(pattern.values):
            continue
        shift = len(row) == pattern.width - 1  # R leaves out the name of its column of row names.
        words = [cell for at, cell in enumerate(row, shift) if at in pattern.values and shape(cell) not in _NO_NAME]
        score = (len(words), len(set(words)), filled(row))
        replaces = best is not None and score[0] >= best_score[0] and not pattern.fit(row)[0]
        if score > best_score or (replaces and _is_above_names(rows[best:place])):
            best, best_score = place, score

    if first < len(rows) and (best is None or filled(rows[best]) < filled(rows[first])):
        sure = _numbered_header(rows[first], rows[first + 1 : first + 6], pattern)
        if sure or (sure is not None and best is None):
            return first, first + 1, not sure
    if best is not None:
        return best, best + 1, pattern.fit(rows[best])[0] >= max(1, best_score[0])
    first = min(first, len(rows) - 1)
    while first > top and len(rows[first - 1]) == pattern.width and filled(rows[first - 1]) >= pattern.filled:
        first -= 1
    counts_up = [cell.strip() for cell in rows[first]] == [str(n) for n in range(pattern.width)]
    return None, first, counts_up or (first > 0 and filled(rows[first - 1]) > 0)


def _is_above_names(rows: Sequence[Row]) -> bool:
    """Whether the first of these rows is a detail or names groups. If not, a like row below them holds its units."""
    grouped = any(left == right != "" for left, right in pairwise(rows[0]))
    return grouped or bool(_DETAIL.match(rows[0][0])) or not all(map(filled, rows))


def _first_values(rows: Sequence[Row], top: int, pattern: Pattern, spaced: bool) -> int:
    """The first row from `top` that is clearly one of values."""
    for place in range(top, len(rows)):
        row = rows[place]
        fits, misfits = pattern.fit(row)
        if fits <= misfits or row[0].startswith("# ") or (spaced and len(row) != pattern.width):
            continue
        if filled(row) >= min(2, pattern.filled) and (not spaced or not misfits):
            return place
    return len(rows)


def _later_heading(rows: Sequence[Row], top: int, first: int, pattern: Pattern) -> int | None:
    """A heading further down that shows the rows from `first` to be export details, or a smaller table."""
    widest = max(map(filled, rows[top : first + 1]))
    gaps = [place for place in range(first, len(rows)) if not any(rows[place])]
    places = {gap + step for gap in gaps for step in (1, 2)}
    for place in range(first + 1, min(first + 30, len(rows))):
        if widest > 2 and widest >= pattern.filled:
            break
        if filled(rows[place]) > widest:
            places.add(place)
            widest = filled(rows[place])
    for place in sorted(places):
        if (
            place < len(rows)
            and pattern.is_heading(rows[place])
            and tuple(map(fold, rows[place])) not in (tuple(map(fold, row)) for row in rows[top:first])
        ):
            parts = rows[first:place], rows[place:]
            before, after = (sum(filled(row) for row in part if pattern.fit(row)[0]) for part in parts)
            if after > before:
                return place
    return None


def _numbered_header(row: Row, below: Sequence[Row], pattern: Pattern) -> bool | None:
    """Whether a row of numbers is surely a header (years, or 0, 1, 2), probably one (False), or data (None)."""
    places = [at for at in pattern.values if at < len(row) and shape(row[at]) == "number"]
    cells = [row[at].strip() for at in places]
    if not below or not cells:
        return None
    if all(cell.isdecimal() and len(cell) < 5 for cell in cells):
        steps = {int(after) - int(before) for before, after in pairwise(cells)}
        under = [other[at].strip() for other in below for at in places if at < len(other)]
        if len(cells) > 1 and all(map(_is_year, cells)) and (min(steps) > 0 or max(steps) < 0):
            if sum(map(_is_year, under)) <= len(under) / 4:
                return len(cells) > 2 or 0 not in places
        elif steps == {1} and cells[0] in ("0", "1"):
            if cells[0] == "0" and not row[0].strip():
                return True
            if len(cells) > 2 and cells[0] == "0" and not any(cell.isdecimal() for cell in under):
                return False
    if _NAMES_ROWS.fullmatch(tidy(row[0])) and all(other[:1] != row[:1] for other in below):
        return False
    return False if 0 in pattern.values and shape(row[0]) == "text" else None


def _is_year(cell: str) -> bool:
    return len(cell) == 4 and "1800" <= cell <= "2100" and cell.isdecimal()


def _without_marker(row: Row, pattern: Pattern, spaced: bool) -> Row:
    """A header without the comment sign or the label (`Data:`) that leads it."""
    if spaced and len(row) == pattern.width + 1 and (row[0] in ("#", "%") or row[0].endswith(":")):
        return row[1:]
    return [row[0][2:], *row[1:]] if row and row[0].startswith("# ") and not row[0].startswith("# of") else row


def _names(rows: Sequence[Row], header: int, pattern: Pattern, spaced: bool) -> list[str]:
    """The header's names, completed from merged cells in the row above where they are missing or repeated."""
    names = [tidy(cell) for cell in _without_marker(rows[header], pattern, spaced)]
    if header == 0 or spaced or len(rows[header - 1]) != len(names) or filled(rows[header - 1]) < 2:
        return names
    repeats, group, result = Counter(names), "", []
    for name, above in zip_longest(names, map(tidy, rows[header - 1]), fillvalue=""):
        group = above or group
        result.append(f"{group} {name}".strip() if name and repeats[name] > 1 else name or above)
    return result


def _are_row_names(cells: list[str], spaced: bool) -> bool:
    if all(cell.isdecimal() for cell in cells):
        return all(int(after) > int(before) for before, after in pairwise(cells)) and int(cells[0]) < 10
    return len(set(cells)) == len(cells) and all(shape(cell) in ("text", "date") for cell in cells)
