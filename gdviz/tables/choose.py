"""A first guess at which columns are the input and the target."""

import re

import numpy as np

from gdviz.errors import InputError
from gdviz.tables.cells import listing
from gdviz.tables.table import Table

_IDENTIFIER = re.compile(
    r"\b(id|uid|uuid|index|idx|unnamed|rownames?|zip|postcode|phone|code|serial|timestamp)\b|^(no|nr|row|obs|case|key)$"
    r"|^$|\b(student|roll|row|case|candidate|record|sample|account) (no|nr|num|number)\b|^(user|student|customer)id$"
)
# In order of preference.
_TARGETS = (
    "^y$",
    "target|outcome|response",
    "final|g3",
    "grades?|note",
    "exam",
    "scores?|marks?",
    "price|sales|salary",
    "pass(ed)?|survived|label|class",
)
_INPUTS = ("^x$", r"(hours?|hrs).*stud\w*|stud\w*.*(hours?|hrs)", r"hours?|hrs|\w*stunden|studytime", "x1")


def guess_columns(table: Table, x: tuple[str, ...] = (), y: str | None = None) -> tuple[tuple[str, ...], str]:
    """Fill in whichever of `x` and `y` is not given, and give all their real names."""
    x = tuple(dict.fromkeys(table.find(name) for name in x))
    y = None if y is None else table.find(y)
    if x and y is not None:
        return x, y
    free = {name: rank for name in table.columns if name not in (*x, y) and (rank := _rank(table, name)) is not None}
    if y is None:
        hours = None if x else _named(free, _INPUTS)
        targets = {name: rank for name, rank in free.items() if name != hours and _can_be_target(table, name)}
        if not targets:
            raise InputError(f"No column looks like a target. Choose y from {listing(table.columns)}.", "y")
        y = _named(targets, _TARGETS, last=True, worst=4) or min(reversed(targets), key=targets.__getitem__)
        del free[y]
    if not x:
        if not free:
            raise InputError(
                f"No column looks like an input: each is constant, empty, an identifier or free text. Choose x from "
                f"{listing(table.columns)}.",
                "x",
            )
        x = (_named(free, _INPUTS) or min(free, key=free.__getitem__),)
    return x, y


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _rank(table: Table, name: str) -> int | None:
    """How good a guess a column is, from 0 for the best; None if it is no use."""
    column = table.glance(name)
    values = column.values[np.isfinite(column.values)]
    if column.kind in ("text", "empty") or len(values) < 2 or values.min() == values.max():
        return None
    if _IDENTIFIER.search(_words(name)):
        return 5 if column.kind == "date" else None
    if column.kind != "number" or column.problem:
        return 3 if column.kind == "date" else 4
    start = values[:1000]
    if len(start) > 4 and (start[1:] == start[:-1] + 1).all() and not 1800 <= start[0] <= 2100:
        return 2 if len(table.columns) > 2 else 0  # It counts the rows, though it could be a step or a day.
    sparse = len(values) < len(column.values) / 2
    return int(sparse or _words(name) == "year" or (len(start) > 20 and len(np.unique(values)) <= 3))


def _can_be_target(table: Table, name: str) -> bool:
    column = table.glance(name)
    return column.kind == "number" or (column.kind == "category" and len(column.levels) == 2)


def _named(ranks: dict[str, int], patterns: tuple[str, ...], last: bool = False, worst: int = 2) -> str | None:
    names = [name for name, rank in ranks.items() if rank <= worst]
    for pattern in patterns:
        if found := [name for name in names if re.search(rf"\b(?:{pattern})\b", _words(name))]:
            return found[-1 if last else 0]
    return None
