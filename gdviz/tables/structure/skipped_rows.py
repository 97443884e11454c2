"""From all the rows below a header to the observations among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.tables.cells import Mask, trim
from gdviz.tables.columns.column import Column
from gdviz.tables.structure.account import Account
from gdviz.tables.structure.layout import Pattern
from gdviz.tables.structure.margins import skip_adjoining_tables, skip_footers, skip_tables_after_gaps, skip_units
from gdviz.tables.structure.summaries import skip_summaries
from gdviz.tables.table import Table


def keep_observations(
    table: Table, pattern: Pattern, short: Sequence[int] = (), long: Sequence[int] = (), remarked: Sequence[int] = ()
) -> Table:
    """The table without empty rows, repeated headers, units, footers and summaries, and with an account of them.

    `short` and `long` rows had too few or many cells, and `remarked` ones had words after their last cell.
    """
    if not table.rows or not table.columns:
        return table
    odd = _without_a_value(table, pattern)
    account, units = Account(table, _all_cells(table, odd, dict.fromkeys(table.columns, ""))), {}
    if pattern.values:
        if table.options.header_row:
            names = [name for name in table.columns if name != "index"][:3]
            account.skip(np.flatnonzero(_all_cells(table, odd, {name: name for name in names})), "the header again")
            units = skip_units(account, pattern)
        skip_tables_after_gaps(account, pattern)
        skip_footers(account, pattern, {*short, *long, *remarked})
        skip_adjoining_tables(account, pattern)
        skip_summaries(account, pattern)
    if short or long or remarked:
        _account_for_lengths(account, short, long, remarked)
    return replace(account.close(), units=units) if units else account.close()


def _account_for_lengths(account: Account, short: Sequence[int], long: Sequence[int], remarked: Sequence[int]) -> None:
    account.drop(long, "more cells than the table has columns")
    if len(trimmed := account.still_in(remarked)):
        account.note(trimmed, f"Words after the last column are ignored on {account.name(trimmed)}.")
    if account.table.options.separator == "space":
        account.drop(short, "too few cells to tell which is missing")
    elif len(padded := account.still_in(short)):
        text = f"Too few cells on {account.name(padded)}: the last columns are taken to be the missing ones."
        account.note(padded, text, warning=True)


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
