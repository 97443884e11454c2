"""Totals, averages and points possible. A label alone is weak evidence (Max is a name), so the sums are checked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gdviz.inputs.cells import Floats, Mask, Text, fold, quote, shape, tidy
from gdviz.inputs.column import Column
from gdviz.inputs.layout import Pattern, Row
from gdviz.inputs.table import Table
from gdviz.notices import Notice

_LABELS = {
    "possible": r"(?:points?|marks?|score) (?:possible|available)|possible(?: points| marks)?|out of|full marks"
    r"|max(?:imum|\.)? (?:points|marks?|scores?|grade|possible)|weight(?:ing)?s?|units?",
    "total": r"(?:sub-?|sub )?totals?|totale[sn]?|totaal|totalt|sum|summe|somme|suma|soma|gesamt|insgesamt|gesamtsumme"
    r"|razem|итого|всего|合计|合計|总计|all|overall",
    "mean": r"averages?|avg|mean|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia|gemiddelde|среднее|平均",
    "median": "median|50%",
    "min": "min|minimum|lowest",
    "max": "max|maximum|highest",
    "spread": r"std|sd|st(?:andar)?d?\.? ?dev(?:iation|p)?|variance|standard error",
    "count": "count|n",
    "other": "mode|range|25%|75%",
}
_SCOPE = r"(?:(?:class|course|grand|overall|group|column|section|cohort) )?"
_OF = r"(?: (?:scores?|grades?|marks?|points|of .*|for .*|all .*|\(.*\)))?"
_LABEL = re.compile("|".join(f"(?P<{key}>{_SCOPE}(?:{words}){_OF})" for key, words in _LABELS.items()))
_GROUP_LABEL = re.compile(r"(?P<total>.+ (?:sub)?total|(?:sub)?total\b.+)|(?P<mean>.+ (?:average|avg)|average .+)")
# Words that are also names of people, or ordinary categories.
_EVERYDAY = re.compile(r"max|min|mean|sum|suma|soma|all|n|sd|count|mode|range|m[eé]dia|highest|lowest|weight|\d\d%")
_INSIDE = r"(?i)total|average|summe|gesamt|^\s*(?:sum|mean|avg)\W*$"
_EDGE = 12
_STATISTICS: dict[str, tuple[Callable[[Floats], Any], ...]] = {
    "total": (np.sum, np.mean),  # A row of totals often averages the columns that cannot be added.
    "mean": (np.mean,),
    "median": (np.median,),
    "min": (np.min,),
    "max": (np.max,),
    "spread": (np.std, lambda values: np.std(values, ddof=1), np.var, lambda values: np.var(values, ddof=1)),
    "count": (len,),
}


def find_summaries(table: Table, pattern: Pattern, out: Mask) -> tuple[list[tuple[int, str, bool]], list[Notice]]:
    """The summary rows, each with its label and whether it is beyond doubt; and warnings of rows kept in doubt."""
    live = np.flatnonzero(~out) if out.any() else range(table.rows)
    numeric = [table.columns[at] for at, usual in pattern.values.items() if usual != "date"][:12]
    if len(live) < 3 or not numeric:
        return [], []
    top, bottom = dict(_edge(table, pattern, live[:_EDGE])), dict(_edge(table, pattern, live[::-1][:_EDGE]))
    edges = top | bottom if len(top) < len(live) else {}
    inside = {row: label for row, label in _inside(table, pattern) if row not in edges and not out[row]}
    data = ~out
    data[list(edges)] = False
    found, doubts = [], []

    by_statistic = defaultdict(list)
    for row in sorted(inside):
        by_statistic[_statistic(inside[row])].append(row)
    plain = data.copy() if inside else data
    plain[list(inside)] = False
    breaks = np.flatnonzero(~plain & ~out)
    for statistic, rows in by_statistic.items():
        tried = rows[:20]
        agree = sum(_sums_up(table, numeric, row, _group(row, breaks, plain), statistic) for row in tried)
        if agree > 0.7 * len(tried) or (len(rows) == 1 and _sums_up(table, numeric, rows[0], plain, statistic)):
            found += [(row, inside[row] if len(rows) < 4 else "", True) for row in rows]
            data[rows] = False
        elif statistic == "total":
            doubts.append(_doubt(table, rows[0], inside[rows[0]]))
    categories = Counter(fold(label) for row, label in inside.items() if data[row])

    checked = {}
    for row, label in edges.items():
        statistic = _statistic(label)
        checked[row] = _sums_up(table, numeric, row, data, statistic) or (
            bool(found) and _sums_up(table, numeric, row, _group(row, breaks, plain), statistic)
        )
    for row, label in edges.items():
        statistic, everyday = _statistic(label), bool(_EVERYDAY.fullmatch(_key(label)))
        block = top if row in top else bottom
        in_values = any(shape(cell) == "text" and tidy(cell) == label for cell in _values(table, row, pattern))
        among_summaries = len(block) > 3 and sum(checked[other] for other in block) > 1
        category = fold(label) in categories or (statistic == "mean" and _is_category(table, row, label))
        if checked[row] or statistic == "possible" and not everyday or in_values or among_summaries:
            found.append((row, label, not everyday or in_values or len(block) > 1))
        elif statistic == "max" and row in top and _full_marks(table, numeric, row, data):
            found.append((row, label, False))
        elif category:
            if statistic == "total" and not doubts:
                doubts.append(_doubt(table, row, label))
        elif not everyday and _LABEL.fullmatch(_key(label)):
            found.append((row, label, False))
        elif statistic in ("total", "mean") or _key(label) == "weight":
            doubts.append(_doubt(table, row, label))

    found += [(row, "", False) for row in _unlabelled(table, pattern, numeric, data, out)]
    return sorted(found), doubts


def _key(label: str) -> str:
    return fold(label).strip(" :.*=_-")


def _statistic(label: str) -> str:
    key = _key(label)
    match = _LABEL.fullmatch(key) or _GROUP_LABEL.fullmatch(key)
    return str(match.lastgroup) if match else ""


def _label(row: Row, pattern: Pattern) -> str:
    """The summary's label, if one of the first two cells of words in the row is one."""
    words = [cell for at, cell in enumerate(row[:6]) if shape(cell) == "text" or (at == 0 and 0 not in pattern.values)][
        :2
    ]
    return next((tidy(cell) for cell in words if _statistic(cell)), "")


def _edge(table: Table, pattern: Pattern, rows: Any) -> Iterator[tuple[int, str]]:
    """The unbroken run of labelled rows at one end of the table."""
    for row in map(int, rows):
        if not (label := _label(table.text(row, row + 1)[0], pattern)):
            return
        yield row, label


def _inside(table: Table, pattern: Pattern) -> Iterator[tuple[int, str]]:
    """Rows anywhere that are labelled as a total or an average, in the first column or the first two of words."""
    words = [at for at in range(len(table.columns)) if at not in pattern.values][:2]
    for at in sorted({0, *words}):
        cells: Text = table.cells[table.columns[at]]
        if isinstance(cells, Column):
            continue
        hits = np.asarray(pc.match_substring_regex(cells, _INSIDE))
        if hits.any():
            found = cells.filter(hits)
            labels = {cell: tidy(cell) for cell in found.unique().to_pylist() if _statistic(cell)}
            rows = np.flatnonzero(hits).tolist()
            yield from (
                (row, labels[cell]) for row, cell in zip(rows, found.to_pylist(), strict=True) if cell in labels
            )


def _group(row: int, breaks: Any, plain: Mask) -> Any:
    """The rows between this one and the labelled row before them."""
    earlier = breaks[: np.searchsorted(breaks, row)].tolist()[-_EDGE:]
    while earlier and not plain[earlier[-1] : row].any():
        earlier.pop()
    start = earlier[-1] if earlier else 0
    return start + np.flatnonzero(plain[start:row])


def _values(table: Table, row: int, pattern: Pattern) -> list[str]:
    cells = table.text(row, row + 1)[0]
    return [cells[at] for at in pattern.values]


def _agreement(table: Table, names: list[str], row: int, others: Any, functions: Any) -> Iterator[bool]:
    """For each number in the row, whether it is such a statistic of the other rows, to the digits that it shows."""
    for name in names:
        values = table.column(name).values
        value = float(values[row])
        if not np.isfinite(value):
            continue
        rest = values[others]
        rest = rest[np.isfinite(rest)]
        places = next((places for places in range(12) if round(value, places) == value), 12)
        with np.errstate(all="ignore"):
            results = [float(function(rest)) for function in functions] if len(rest) > 1 else []
        # A statistic that is one of the values, or their number, is exact. Others may be rounded.
        exact = functions[0] in (np.min, np.max, len)
        slack = 0 if exact else 0.5001 * 10.0**-places if places or abs(value) > 2 else 0.05
        yield any(abs(result - value) <= slack + 1e-9 * abs(value) for result in results)


def _sums_up(table: Table, names: list[str], row: int, others: Any, statistic: str) -> bool:
    if statistic not in _STATISTICS:
        return False
    agree = list(_agreement(table, names, row, others, _STATISTICS[statistic]))
    return bool(agree) and (all(agree) or sum(agree) >= max(2, 0.6 * len(agree)) and statistic in ("total", "mean"))


def _full_marks(table: Table, names: list[str], row: int, data: Mask) -> bool:
    """Whether a row holds round numbers that no other row exceeds."""
    columns = [values for name in names if np.isfinite((values := table.column(name).values)[row])]
    return bool(columns) and all(values[row] % 5 == 0 and not (values[data] > values[row]).any() for values in columns)


def _is_category(table: Table, row: int, label: str) -> bool:
    """Whether the label sits among ratings such as good and poor."""
    cells = [tidy(cell) for cell in table.text(row, row + 1)[0]]
    levels = table.glance(table.columns[cells.index(label)]).levels
    return any(fold(level) in ("good", "poor", "high", "low", "excellent", "bad", "fair") for level in levels)


def _unlabelled(table: Table, pattern: Pattern, names: list[str], data: Mask, out: Mask) -> list[int]:
    """A last row, or two, that no known word labels: sums of the rest, or means in a row that stands apart."""
    rows = np.flatnonzero(data[-200:]) + max(0, table.rows - 200)
    names = [name for name in names if name != "index"]
    if len(rows) < 5:
        return []
    last = rows[-2:].tolist()
    texts = {row: table.text(row, row + 1)[0] for row in rows[-3:].tolist()}
    above = texts[int(rows[-3])]
    for candidates in (last, last[1:]):
        others = data.copy()
        others[candidates] = False
        for row in candidates:
            cells = texts[row]
            nameless = 0 not in pattern.values and not cells[0].strip() and bool(above[0].strip())
            apart = nameless or bool(out[candidates[0] - 1] and out.sum() < table.rows / 4)
            if not (
                _adds_up(table, names, row, others, 1 if apart else 2)
                or apart
                and _sums_up(table, names, row, others, "mean")
            ):
                break
        else:
            return candidates
    return []


def _adds_up(table: Table, names: list[str], row: int, others: Mask, least: int) -> bool:
    """Whether every number in the row is its column's sum, and at least `least` stand clear of the other values."""
    if not all(_agreement(table, names, row, others, (np.sum,))):
        return False
    columns = (table.column(name).values for name in names)
    return sum(abs(values[row]) > 1.5 * np.fmax.reduce(np.abs(values[others])) for values in columns) >= least


def _doubt(table: Table, row: int, label: str) -> Notice:
    return Notice(
        f"Line {table.lines[row]} is labelled {quote(label)}, but its numbers do not sum up the other rows, so it is "
        "kept. Remove it if it is not an observation.",
        warning=True,
    )
