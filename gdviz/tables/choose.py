"""A first guess at which columns are the input and the target, or the reason why there is none."""

import re
from typing import NoReturn

import numpy as np

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.cells import Floats, name_words, quote, shape
from gdviz.tables.derived import ingredients, name_of
from gdviz.tables.table import Table
from gdviz.text import count

_PERSON = "student|pupil|learner|candidate|participant|respondent|subject|patient|employee|customer|user|member"
_IDENTIFIER = re.compile(
    r"\b(id|uid|uuid|index|idx|unnamed|rownames?|zip|postcode|phone|code|serial|timestamp)\b|^(no|nr|row|obs|case|key)$"
    rf"|^$|\b({_PERSON}|roll|row|case|record|sample|account|reg\w*|seat|order|invoice) (no|nr|num|number)\b"
    rf"|^({_PERSON})id$|\bmatri(k|c\b|cul)|学号|学籍番号|학번"
)
_NUMBERED = re.compile(rf"{_PERSON}|person|roll|sid|schüler|élève|alumno")  # if it holds whole numbers
_REMARKS = re.compile(r"\b(notes?|remarks?|comments?|feedback|bemerkung\w*|kommentar|remarques?|observaciones)\b")
_TRAIT = re.compile(r"\b(sex|gender|male|female|group|section|term|semester|weekend|holiday)\b")
_OUTCOME = (
    "pass(ed)?|fail(ed)?|survived|label|class|result|admit(ted)?|accepted|approved|churn(ed)?|default|purchased"
    "|bought|clicked|success|diagnosis|fraud|spam"
)
# In order of preference.
_TARGETS = (
    "^y$",
    "target|outcome|response",
    "final|g3",
    "grades?|note",
    "exam",
    "scores?|marks?|results?",
    "price|sales|salary",
    _OUTCOME,
)
_INPUTS = ("^x$", r"(hours?|hrs).*stud\w*|stud\w*.*(hours?|hrs)", r"hours?|hrs|\w*stunden|study ?time", "x1")
_MOST_REASONS = 4


def guess_columns(table: Table, x: tuple[str, ...] = (), y: str | None = None) -> tuple[tuple[str, ...], str]:
    """Fill in whichever of `x` and `y` is not given, and give all their real names. A formula's is its text."""
    x = tuple(dict.fromkeys(name_of(table, name, "x") for name in x))
    y = None if y is None else name_of(table, y, "y")
    if table.rows < 2:
        skipped = sum(len(group.lines) for group in table.left_out if group.reason != "empty row")
        step = f"Add rows, or keep some of the {count(skipped, 'line')} left out." if skipped else "Add more rows."
        raise InputError(f"The table has only {count(table.rows, 'row')} of data, and a fit needs at least 2. {step}")
    if x and y is not None:
        return x, y
    taken = ingredients(table, (*x, y))
    free = {name: rank for name in table.columns if name not in taken and (rank := _rank(table, name)) is not None}
    if y is None:
        hours = None if x else _named(free, _INPUTS)
        y = _target(table, free, hours) or _give_up(table, "y", (hours,) if hours else x)
        del free[y]
    if not x:
        if not free:
            _give_up(table, "x", (y,))
        x = (_named(free, _INPUTS) or min(free, key=free.__getitem__),)
    return x, y


def first_word(table: Table, name: str) -> str:
    """One of the first cells of a column that is no number, with its line."""
    at = table.columns.index(name)
    rows = np.flatnonzero(np.isfinite(table.column(name).values))[:20].tolist()
    row = next((row for row in rows if shape(table.row(row, at + 1)[at]) != "number"), rows[0])
    return f"{quote(table.row(row, at + 1)[at])} on line {table.lines[row]}"


def _rank(table: Table, name: str) -> int | None:
    """How good a guess a column is, from 0 for the best; None if it is no use."""
    column, words = table.glance(name), name_words(name)
    if column.problem and not _IDENTIFIER.search(words):
        return 3 if column.kind == "date" else 2
    values = column.values[np.isfinite(column.values)]
    if column.kind in ("text", "empty") or len(values) < 2 or values.min() == values.max():
        return None
    if _IDENTIFIER.search(words):
        return 5 if column.kind == "date" else None
    sparse = len(values) < len(column.values) / 2
    if column.kind != "number":
        return None if _REMARKS.search(words) else 3 if column.kind == "date" else 4 + sparse
    start = values[:1000]
    if len(table.columns) > 2 and _are_identifiers(start, words, name == table.columns[0]):
        return 6
    if len(start) > 4 and (start[1:] == start[:-1] + 1).all() and not 1800 <= start[0] <= 2100:
        return 2 if len(table.columns) > 2 else 0  # It counts the rows, though it could be a step or a day.
    few = (len(start) > 20 or _TRAIT.search(words) is not None) and len(np.unique(values)) <= 3
    return int(sparse or few or words == "year")


def _are_identifiers(values: Floats, words: str, first: bool) -> bool:
    """Whole numbers under a name such as Student, or a first column of long ones that are close but all different."""
    if _NUMBERED.fullmatch(words):
        return not (values % 1).any()
    close = first and len(values) > 4 and values.min() >= 10_000 and values.max() / 1.1 < values.min()
    return bool(close and not (values % 1).any() and (values % 10).any() and len(np.unique(values)) == len(values))


def _target(table: Table, free: dict[str, int], likely_input: str | None) -> str | None:
    ranks = {name: rank for name, rank in free.items() if name != likely_input and _can_be_target(table, name)}
    if not ranks:
        few = [name for name in free if name != likely_input and 2 < len(table.glance(name).levels) <= limits.CLASSES]
        return few[-1] if few else None
    named, last = _named(ranks, _TARGETS, last=True, worst=4), list(free)[-1]
    if ranks.get(last, 5) < 5 and len(classes := _classes(table, last)) == 2 and not _TRAIT.search(name_words(last)):
        # A table for classifying ends in its label.
        coded = classes in (("0", "1"), ("-1", "1")) or table.options.header_row == 0
        if (named is None and coded) or (_named({last: 0}, (_OUTCOME,)) and not _named(ranks, _TARGETS[:4], worst=4)):
            return last
    return named or min(reversed(ranks), key=ranks.__getitem__)


def _classes(table: Table, name: str) -> tuple[str, ...]:
    """The levels of a column, or the first three of its different numbers."""
    column = table.glance(name)
    return column.levels or tuple(f"{value:g}" for value in np.unique(column.values[np.isfinite(column.values)])[:3])


def _can_be_target(table: Table, name: str) -> bool:
    column = table.glance(name)
    return column.kind == "number" or (column.kind == "category" and len(column.levels) == 2)


def _named(ranks: dict[str, int], patterns: tuple[str, ...], last: bool = False, worst: int = 2) -> str | None:
    names = [name for name, rank in ranks.items() if rank <= worst]
    for pattern in patterns:
        if found := [name for name in names if re.search(rf"\b(?:{pattern})\b", name_words(name))]:
            return found[-1 if last else 0]
    return None


def _give_up(table: Table, setting: str, taken: tuple[str, ...]) -> NoReturn:
    """Say what is wrong with each column that is left, the last first, since a target tends to be there."""
    others = [name for name in reversed(table.columns) if name not in taken]
    if not others:
        raise InputError("Every column is an input, so none is left to predict. Take the target out of x.", "x")
    reasons = "; ".join(f"{quote(name)} {_fault(table, name)}" for name in others[:_MOST_REASONS])
    reasons += f"; and so on for {len(others) - _MOST_REASONS} more" * (len(others) > _MOST_REASONS)
    if setting == "y":
        need = "There is nothing to predict: a target holds numbers or classes"
    else:
        need = f"There is nothing to predict {quote(taken[0])} from: an input holds numbers, dates or categories"
    usable = [name for name in others if table.kind(name) != "text" and len(_classes(table, name)) > 1]
    step = "Write a column as numbers, or use another table."
    if usable:
        classes = setting == "y" and len(table.glance(usable[0]).levels) > limits.CLASSES
        step = f"To use {quote(usable[0])} all the same, choose it as {setting}{' and pick out one class' * classes}."
    raise InputError(f"{need}, but {reasons}. {step}", setting if usable else None)


def _fault(table: Table, name: str) -> str:
    column, classes = table.glance(name), _classes(table, name)
    if len(classes) < 2:
        return "has only one value" if classes else "is empty"
    if column.kind == "text":
        return f"holds text, such as {first_word(table, name)}"
    if column.kind == "date":
        return "holds dates"
    if _REMARKS.search(name_words(name)):
        return "looks like remarks"
    return "looks like an identifier" if _rank(table, name) is None else f"has {len(classes)} classes"
