"""Which rows meet a condition, such as `age < 60 and region in (north, east)`.

condition  = comparisons, joined by or, and, not and brackets
comparison = formula < formula [< formula]  |  column = level  |  column [not] in (level, level)  |  column < date

A condition can arrive in a link, so it is never run as code. Its truth in a row is 1, 0, or ½ where a value is
missing: `and` is then the least, `or` the greatest, and `not` is 1 − truth.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from gdviz import limits
from gdviz.errors import InputError
from gdviz.formulas.column_tokens import name_pattern, unquoted
from gdviz.formulas.parser import DEEPEST
from gdviz.tables.cells import Floats, distinct, level_key, listing, quote
from gdviz.tables.columns.column import Column
from gdviz.tables.columns.dates import DAY, end_of, show_date
from gdviz.tables.columns.numerals import read_numerals
from gdviz.tables.derived import parse, quoted
from gdviz.tables.features import Feature
from gdviz.tables.table import Table

_SIGNS = {
    "<=": operator.le, "≤": operator.le, ">=": operator.ge, "≥": operator.ge, "!=": operator.ne, "<>": operator.ne,
    "≠": operator.ne, "==": operator.eq, "=": operator.eq, "<": operator.lt, ">": operator.gt,
}  # fmt: skip
_SIGN = "|".join(_SIGNS)
_EXAMPLE = "as in age < 60, or as in region in (north, east)"


@dataclass(frozen=True)
class _Part:
    """A piece of the condition. In `masked`, names and quoted text are blanked, so that no sign is found in them."""

    text: str
    masked: str

    def cut(self, start: int, stop: int | None = None) -> "_Part":
        text = self.text[start:stop]
        start += len(text) - len(text.lstrip())
        return _Part(text.strip(), self.masked[start : start + len(text.strip())])

    @property
    def depths(self) -> list[int]:
        """How many brackets are open after each character."""
        return list(accumulate((letter in "([") - (letter in ")]") for letter in self.masked))

    def outermost(self, pattern: str) -> list[re.Match[str]]:
        depths = self.depths
        return [found for found in re.finditer(pattern, self.masked, re.IGNORECASE) if not depths[found.start()]]

    def split(self, pattern: str) -> list["_Part"]:
        edges = [0, *(edge for found in self.outermost(pattern) for edge in found.span()), len(self.text)]
        return [self.cut(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]

    @property
    def is_bracketed(self) -> bool:
        return self.masked.startswith(("(", "[")) and all(self.depths[:-1]) and not self.depths[-1]


def truth_of(table: Table, condition: str, read: Callable[[str], Column]) -> Floats:
    """For each row: 1 if it meets the condition, 0 if not, and ½ if it cannot be told. `read` gives a column."""
    try:
        if len(condition) > limits.FORMULA_CHARACTERS:
            raise InputError(f"It is too long. Use at most {limits.FORMULA_CHARACTERS} characters.")
        masked = name_pattern(condition, table.columns).sub(_blanked, condition)
        return _Reader(table, read).condition(_Part(condition, masked).cut(0), 0)
    except InputError as error:
        raise InputError(f"The filter {quote(condition, 80)} cannot be used. {error}", "where") from None


def _blanked(name: re.Match[str]) -> str:
    """A column that is called or, and, not or in needs its quotes."""
    return name[0] if name[0].lower() in ("or", "and", "not", "in") else "_" * len(name[0])


@dataclass(frozen=True)
class _Reader:
    table: Table
    read: Callable[[str], Column]

    def condition(self, part: _Part, depth: int) -> Floats:
        if depth > DEEPEST:
            raise InputError("It is nested too deeply.")
        for joint, combine in ((r"\bor\b|\|\||(?<=\))\s*\|(?=\s*\()", np.maximum), (r"\band\b|&&?", np.minimum)):
            if len(parts := part.split(joint)) > 1:
                return reduce(combine, (self.condition(each, depth + 1) for each in parts))
        if found := re.match(r"not\b", part.masked, re.IGNORECASE):
            return 1 - self.condition(part.cut(found.end()), depth + 1)
        if part.is_bracketed:
            return self.condition(part.cut(1, -1), depth + 1)
        return self._comparison(part)

    def _comparison(self, part: _Part) -> Floats:
        signs = part.outermost(rf"{_SIGN}|\b(?:not\s+)?in(?=\s*[(\[])")
        if not signs:
            subject = f"{quote(part.text)} compares nothing" if part.text else "A comparison is missing"
            raise InputError(f"{subject}. Write it {_EXAMPLE}. A level with “and” or “or” in it needs quotes.")
        left, sign, right = part.cut(0, signs[0].start()), signs[0][0].lower(), part.cut(signs[0].end())
        if not (left.text and right.text):
            raise InputError(f"One side of {quote(part.text)} is missing. Write it {_EXAMPLE}.")
        if sign.endswith("in"):
            if not right.is_bracketed:
                raise InputError(f"List the values in brackets, as in {left.text} in (1, 2).")
            comma = r",(?!\d{3}\b)" if ", " in right.masked else ","  # as in (1,500, 2,500)
            among = self._among(left, right.cut(1, -1).split(comma))
            return among if sign == "in" else 1 - among
        if _SIGNS[sign] in (operator.eq, operator.ne):
            equal = self._among(left, [right])
            return equal if _SIGNS[sign] is operator.eq else 1 - equal
        sides = pairwise(part.split(_SIGN))
        return reduce(np.minimum, (self._compared(*two, found[0]) for two, found in zip(sides, signs, strict=False)))

    def _column(self, part: _Part) -> tuple[str, Column] | None:
        """The column that this side names, if it is nothing more than a name. Digits alone are a number."""
        if not re.search(r"[^-+\d.,\s]", part.text):
            return None
        try:
            name = self.table.find(unquoted(part.text))
        except InputError:
            return None
        return name, self.read(name)

    def _among(self, left: _Part, values: list[_Part]) -> Floats:
        named = self._column(left)
        if not (named and named[1].kind in ("category", "text")):
            return reduce(np.maximum, (self._compared(left, value, "=") for value in values))
        name, column = named
        present = np.isfinite(column.values)
        if column.levels:
            levels, codes = list(column.levels), np.where(present, column.values, 0).astype(np.intp)
        else:  # identifiers, too many to have been kept as levels
            words, codes = distinct(self.table.cells[name])
            levels = words.to_pylist()
        keys, wanted = [level_key(level) for level in levels], {level_key(unquoted(value.text)) for value in values}
        if absent := [value.text for value in values if level_key(unquoted(value.text)) not in keys]:
            raise InputError(f"{quote(name)} is never {quote(unquoted(absent[0]))}. It has {listing(levels, 20)}.")
        return np.where(present, np.array([key in wanted for key in keys])[codes], 0.5)

    def _compared(self, left: _Part, right: _Part, sign: str) -> Floats:
        dates = [named for side in (left, right) if (named := self._column(side)) and named[1].kind == "date"]
        if dates:
            a, b = (self._moments(side, *dates[0]) for side in (left, right))
            a, b = self._within(a, right, b), self._within(b, left, a)
        else:
            a, b = self._numbers(left, right), self._numbers(right, left)
        if len(a) == len(b) == 1 < self.table.rows:
            raise InputError(f"Neither {quote(left.text)} nor {quote(right.text)} is a column.")
        return np.where(np.isfinite(a) & np.isfinite(b), _SIGNS[sign](a, b), 0.5)

    def _moments(self, side: _Part, name: str, column: Column) -> Floats:
        """Seconds since 1970: a column of them, or one date written as those in the column `name` are."""
        if (named := self._column(side)) and named[1].kind == "date":
            return named[1].values
        seconds, _ = Feature(name, "date", dates=column.dates).read_text(pa.array([unquoted(side.text)]), frozenset())
        if np.isnan(seconds[0]):
            example = show_date(np.nanmin(column.values))
            raise InputError(f"{quote(name)} holds dates, so write a date such as {example}, not {quote(side.text)}.")
        return seconds

    def _within(self, moments: Floats, date: _Part, start: Floats) -> Floats:
        """A typed date with no time stands for its whole day, week, month or quarter, so all of that equals it."""
        if self._column(date) or start[0] % DAY:
            return moments
        return np.where((start <= moments) & (moments < end_of(unquoted(date.text), start[0])), start, moments)

    def _numbers(self, side: _Part, other: _Part) -> Floats:
        named = self._column(side)
        if not named and (beside := self._column(other)) and np.isfinite(number := _as_cell(side.text, *beside)).all():
            return number
        formula = parse(self.table, quoted(named[0]) if named else side.text)
        columns = {name: self.read(name) for name in formula.columns}
        for name, column in columns.items():
            if column.kind != "number":
                how = "with a date" if column.kind == "date" else "with = or != or in"
                raise InputError(f"{quote(name)} does not hold numbers. Compare it by itself, {how}.")
        return formula.values({name: own.values for name, own in columns.items()}, self.table.rows if columns else 1)


def _as_cell(text: str, name: str, column: Column) -> Floats:
    """A number that is written as the column's own are, such as $250,000 or 70%. NaN for anything else."""
    if column.kind != "number" or text.startswith("("):  # here, brackets only group
        return np.full(1, np.nan)
    cell = pa.array([text])
    if column.decimal is None and "," in text and (either := read_numerals(cell)).unsure[0]:
        thousands, decimal = either.with_point[0], either.with_comma[0]
        raise InputError(f"{quote(text)} could be {thousands:.15g} or {decimal:.15g}. Write the one that you mean.")
    return Feature(name, "number", decimal=column.decimal, unit=column.unit).read_numbers(cell)
