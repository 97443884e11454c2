"""What a visitor has changed in a table. Changes go by line and column name, so they outlast another reading of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gdviz.errors import InputError
from gdviz.tables.cells import Floats, quote
from gdviz.tables.features import Feature
from gdviz.tables.table import Table


@dataclass(frozen=True)
class Edits:
    sheet: str | None
    columns: tuple[str, ...]
    cells: Mapping[tuple[int, str], str] = field(default_factory=dict)  # what was typed at each line and column
    deleted: frozenset[int] = frozenset()
    added: tuple[int, ...] = ()

    @classmethod
    def none_yet(cls, original: Table) -> "Edits":
        return cls(original.options.sheet, original.columns)

    def __bool__(self) -> bool:
        return bool(self.cells or self.deleted or self.added)

    def suit(self, original: Table) -> bool:
        return (self.sheet, self.columns) == (original.options.sheet, original.columns)

    def frame(self, original: Table) -> pd.DataFrame:
        """The edited table, indexed by line."""
        before = original.preview(original.rows)
        lines = [line for line in (*before.index, *self.added) if line not in self.deleted]
        frame = before.reindex(pd.Index(np.array(lines, np.int64), name="line"))
        for name in self.columns:
            typed = {line: text for (line, column), text in self.cells.items() if column == name}
            if typed := {line: text for line, text in typed.items() if line in frame.index}:
                values: Any = list(typed.values())
                frame.loc[list(typed), name] = (
                    _numbers(original, name, values)[0] if _numeric(original, name) else values
                )
            if name in original.labels:
                frame[name] = pd.Categorical(frame[name])
        return frame


def _numeric(table: Table, name: str) -> bool:
    column = table.glance(name)
    return column.kind == "number" and not column.problem


def _numbers(table: Table, name: str, texts: list[str]) -> tuple[Floats, bool]:
    """Typed numbers, read with the column's own decimal mark where that matters, and whether all could be read."""
    column = table.glance(name)
    feature = Feature(name, "number", decimal=column.decimal, unit=column.unit, clock=column.clock)
    values, unreadable = feature.read_text(pa.array(texts, pa.string()), frozenset())
    return values, not len(unreadable)


def check_cell(original: Table, name: str, text: str) -> None:
    if _numeric(original, name) and not _numbers(original, name, [text])[1]:
        raise InputError(f"{quote(name)} holds numbers, and {quote(text)} is not one.")
