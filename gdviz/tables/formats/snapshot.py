"""A table as it was read, in a Parquet file that gives the same values again with nothing left to detect.

The first column is each row's line in the original file. Numbers, and dates as seconds since 1970, are float64, and
words are text. The rest is JSON, under the key `gdviz.snapshot` of the schema's metadata.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

import numpy as np
import pyarrow as pa

from gdviz.tables.cells import Integers, Text
from gdviz.tables.columns.column import Column
from gdviz.tables.columns.durations import SECONDS, Clock
from gdviz.tables.structure.account import skipping
from gdviz.tables.table import LeftOut, ReadOptions, Table

KEY = b"gdviz.snapshot"


def write_snapshot(table: Table, columns: Mapping[str, Column | None], unedited_lines: Integers | None) -> bytes:
    """`columns` are those to keep, as read. None stands for one that cannot be read, and stays as written."""
    import pyarrow.parquet

    arrays: list[Any] = [pa.array(table.lines, pa.int64())]
    described = []
    for name, column in columns.items():
        about: dict[str, Any] = {"kind": "unread" if column is None else "words", "stated_unit": table.units.get(name)}
        if column and column.kind in ("number", "date"):
            about |= {"kind": column.kind, "unit": column.unit, "decimal": column.decimal, "dates": column.dates}
            about["clock"] = column.clock and astuple(column.clock)
            arrays.append(pa.array(column.values, pa.float64(), from_pandas=True))
        else:
            arrays.append(table.cells[name])
        described.append({key: value for key, value in about.items() if value})
    whole: dict[str, Any] = {"columns": described}
    whole["dropped_lines"] = [line for group in table.left_out if group.dropped for line in group.lines.tolist()]
    if unedited_lines is not None:
        whole["unedited_lines" if table.unedited else "unskipped_lines"] = unedited_lines.tolist()
    line = "line"
    while line in columns:
        line += "_"
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(arrays, [line, *columns], metadata={KEY: json.dumps(whole)}), file)
    return file.getvalue()


def read_snapshot(stored: Any, options: ReadOptions) -> Table:
    """From an Arrow table. One that is not as `write_snapshot` leaves it raises ValueError."""
    try:
        whole = json.loads(stored.schema.metadata[KEY])
        described = dict(zip(stored.column_names[1:], whole["columns"], strict=True))
        dropped = np.fromiter(whole["dropped_lines"], np.int64)
        table = Table(
            {name: _cells(stored[name], about) for name, about in described.items()},
            stored.column(0).cast(pa.int64()).fill_null(0).to_numpy(),
            ReadOptions(decimal=options.decimal, dates=options.dates),
            left_out=(LeftOut(dropped, "left out before the table was saved", True),) * bool(len(dropped)),
            labels=frozenset(name for name, about in described.items() if about["kind"] == "words"),
            units={name: str(about["stated_unit"]) for name, about in described.items() if "stated_unit" in about},
            unedited=_only_lines(whole.get("unedited_lines")),
            unskipped=_only_lines(whole.get("unskipped_lines")),
        )
    except (KeyError, TypeError, IndexError, OverflowError, RecursionError) as error:
        raise ValueError from error
    return skipping(table, options.skip_rows) if options.skip_rows else table


def _only_lines(lines: list[int] | None) -> Table | None:
    return None if lines is None else Table({}, np.fromiter(lines, np.int64))


def _cells(stored: Any, about: Mapping[str, Any]) -> Text | Column:
    if about["kind"] not in ("number", "date"):
        return stored.cast(pa.string()).fill_null("")
    clock = Clock(*map(float, about["clock"])) if "clock" in about else None
    decimal, dates = about.get("decimal"), about.get("dates")
    ReadOptions(decimal=decimal, dates=dates)  # checks them
    if clock and clock.unit not in SECONDS.values():
        raise ValueError
    values, unit = stored.cast(pa.float64()).to_numpy(), str(about.get("unit", ""))
    return Column(about["kind"], values, decimal=decimal, dates=dates, unit=unit, clock=clock)
