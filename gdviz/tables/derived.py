"""Columns that are worked out from others, such as log(price) or bmi*age.

Their text can arrive in a link, so only the project's own parser ever reads it.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from gdviz import limits
from gdviz.engine.fast.tape import evaluate
from gdviz.errors import InputError
from gdviz.formulas import domain
from gdviz.formulas.column_tokens import column_tokens
from gdviz.formulas.parser import Parser
from gdviz.formulas.tree import Node, refusal, values_of_parts, write_tapes
from gdviz.lazy import lazy
from gdviz.tables.cells import Floats, listing, quote
from gdviz.tables.table import Table

_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Logarithm:
    """A formula that is ln(`of` + `shift`) / `scale`, where `scale` is the natural log of its base."""

    of: str
    scale: float
    shift: float

    def undo(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.exp(values * self.scale) - self.shift


@dataclass(frozen=True, eq=False)
class Derived:
    text: str
    tree: Node

    @lazy
    def columns(self) -> tuple[str, ...]:
        """The table's columns that it needs, in the order typed."""
        return tuple(dict.fromkeys(node.name for node in self.tree.walk() if node.kind == "variable"))

    def values(self, columns: Mapping[str, Floats], rows: int) -> Floats:
        """NaN where an ingredient is missing, where the formula is undefined, and where it overflows."""
        tape, values = write_tapes([self.tree], self.columns)[0], np.empty(rows)
        for first in range(0, rows, _ROWS_AT_ONCE):
            block = values[first : first + _ROWS_AT_ONCE]
            points = np.zeros((len(block), len(self.columns) or 1))
            for j, name in enumerate(self.columns):
                points[:, j] = columns[name][first : first + _ROWS_AT_ONCE]
            block[:] = evaluate(tape, points)
            block[~(np.isfinite(block) & np.isfinite(points).all(axis=1))] = np.nan
        return values

    def fault(self, columns: Mapping[str, Floats], row: int) -> str:
        """Why a row that has every ingredient has no value, such as "log(area) needs area above 0"."""
        point = [float(columns[name][row]) for name in self.columns]
        found = domain.fault(self.text, self.tree, values_of_parts(self.tree, self.columns, point))
        return found[1] if found else f"{self.text} is too large to hold"

    @property
    def factor(self) -> str:
        """Its text, safe to multiply or to raise to a power."""
        whole_call = re.fullmatch(r"\w+\(.*\)", self.text) and self.tree.kind not in ("sum", "product", "power")
        return self.text if whole_call else f"({self.text})"

    @lazy
    def logarithm(self) -> Logarithm | None:
        """What it is the log of, if it is one."""
        if self.tree.kind not in ("ln", "log") or not all(base.is_constant for base in self.tree.args[1:]):
            return None
        inside, *base = self.tree.args
        values = values_of_parts(self.tree, self.columns)
        scale = math.log(values[base[0]]) if base else 1.0
        parts = inside.args if inside.kind == "sum" else (inside,)
        varying = [part for part in parts if not part.is_constant]
        if len(varying) == 1 and varying[0].kind == "variable":
            return Logarithm(varying[0].name, scale, sum(values[part] for part in parts if part.is_constant))
        return Logarithm(self.text[inside.span[0] : inside.span[1]], scale, 0.0)


def parse(table: Table, text: str) -> Derived:
    """A formula over the table's columns. It may be just a column, or just a number."""
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(f"A formula has at most {limits.FORMULA_CHARACTERS} characters, and this has {len(text):,}.")
    if not text.strip():
        raise InputError("A column or a number is missing.")
    tree = Parser(text, column_tokens(text, table.columns, table.find)).parse()
    derived = Derived(text, tree)
    if found := domain.fault(text, tree, values_of_parts(tree, derived.columns)):
        raise refusal(text, found[0].span, f"it has no value, because {found[1]}.")
    return derived


def resolve(table: Table, text: str, setting: str | None = None) -> str | Derived:
    """The real name of the column that `text` names. Failing that, the formula that it spells."""
    try:
        return table.find(text)
    except InputError as absent:
        if not re.search("[-+*/^(|√∛²³×·÷−`\"'“„‘]", text):
            raise InputError(str(absent), setting) from None
    try:
        derived = parse(table, text.strip())
    except InputError as error:
        raise InputError(_neither(table, text, str(error)), setting) from None
    if not derived.columns:
        raise InputError(_neither(table, text, "It uses none of the columns."), setting)
    return derived.tree.name if derived.tree.kind == "variable" else derived


def _neither(table: Table, text: str, problem: str) -> str:
    message = f"There is no column {quote(text)}, and it cannot be used as a formula. {problem}"
    return message if "The columns are" in problem else f"{message} The columns are {listing(table.columns, 100)}."


def name_of(table: Table, text: str, setting: str | None = None) -> str:
    """A column's real name, or a formula as it was typed."""
    found = resolve(table, text, setting)
    return found if isinstance(found, str) else found.text


def ingredients(table: Table, texts: Iterable[str | None]) -> tuple[str, ...]:
    """The table's own columns that these columns and formulas need. Empty if the table lacks any of them."""
    try:
        found = [resolve(table, text) for text in texts if text is not None]
    except InputError:
        return ()
    return tuple(name for each in found for name in ((each,) if isinstance(each, str) else each.columns))


def quoted(name: str) -> str:
    """A column's name as a formula or a filter can always hold it."""
    return name if name.isascii() and name.isidentifier() else f"`{name.replace('`', '``')}`"
