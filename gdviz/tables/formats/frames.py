"""Tables whose columns already have types: DataFrames and Parquet files."""

import io
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.cells import Integers, Text, stored
from gdviz.tables.columns.as_times import may_be_dates
from gdviz.tables.columns.column import Column
from gdviz.tables.formats import snapshot
from gdviz.tables.structure.account import skipping
from gdviz.tables.structure.grid import check_size
from gdviz.tables.structure.layout import find_pattern, unique_names
from gdviz.tables.structure.skipped_rows import keep_observations
from gdviz.tables.table import ReadOptions, Table

_UNEDITED_LINES = b"gdviz.unedited_lines"


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    """Rows count from 1, unless the index is named `line`, as that of a preview is."""
    check_size(*frame.shape)
    index = frame.index
    numbered = index.dtype.kind in "iu" and not index.hasnans if index.nlevels == 1 else False
    lines = index.to_numpy(np.int64) if numbered and index.name == "line" else np.arange(1, len(frame) + 1)
    series = [(_name(label), column) for label, column in frame.items()]
    if index.name != "line" and not (numbered and index.name is None):
        given = {name for name, _ in series}
        levels = [
            (_name(name or "index"), pd.Series(index.get_level_values(at))) for at, name in enumerate(index.names)
        ]
        series = [level for level in levels if level[0] not in given] + series
    names = unique_names([name for name, _ in series])
    cells = {name: _cells(name, column) for name, (_, column) in zip(names, series, strict=True)}
    labels = frozenset(name for name, (_, column) in zip(names, series, strict=True) if _is_coded(column))
    found = ReadOptions(
        decimal=options.decimal, dates=options.dates, keep_rows=options.keep_rows, skip_rows=options.skip_rows
    )
    table = Table(cells, lines, found, labels=labels, source=series)
    if all(isinstance(column, Column) for column in cells.values()):  # No row has a label.
        return skipping(table, options.skip_rows) if options.skip_rows else table
    return keep_observations(table, find_pattern(table.text(0, 40)))


def read_parquet(data: bytes, options: ReadOptions) -> Table:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")
        rows, columns = file.metadata.num_rows, file.metadata.num_columns
        check_size(rows, columns)
        if rows * columns > limits.MODEL_VALUES:
            raise InputError(f"The table has more than {limits.MODEL_VALUES:,} values, which is the limit.")
        if snapshot.KEY in (file.schema_arrow.metadata or {}):
            return snapshot.read_snapshot(file.read(), options)
        frame = _with_plain_times(file.read()).to_pandas(date_as_object=False)
        lines = (file.schema_arrow.metadata or {}).get(_UNEDITED_LINES)
        unedited = None if lines is None else Table({}, np.array(re.findall(rb"\d{1,18}", lines), np.int64))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("This Parquet file cannot be read: it may be damaged or cut short.") from error
    return replace(read_frame(frame, options), unedited=unedited)


def _with_plain_times(table: Any) -> Any:
    """Times of day as text, since Python's own have no nanoseconds."""
    for place, field in enumerate(table.schema):
        if pa.types.is_time(field.type):
            table = table.set_column(place, field.name, table.column(place).cast(pa.string()))
    return table


def edited_parquet(frame: pd.DataFrame, unedited_lines: Integers) -> bytes:
    """An edited table, with the lines that its held-out rows are drawn among, so that they are drawn alike again."""
    import pyarrow.parquet

    table, file = pa.Table.from_pandas(frame, preserve_index=True), io.BytesIO()
    about = table.schema.metadata | {_UNEDITED_LINES: ",".join(map(str, unedited_lines.tolist())).encode()}
    pyarrow.parquet.write_table(table.replace_schema_metadata(about), file)
    return file.getvalue()


def frame_cells(series: "pd.Series[Any]") -> Text | Column:
    """Numbers and dates as they are, without a copy where possible; anything else as text."""
    dtype = series.dtype
    if dtype.kind in "fiu":
        plain = isinstance(dtype, np.dtype)
        return Column(
            "number", np.asarray(series.to_numpy(), float) if plain else series.to_numpy(float, na_value=np.nan)
        )
    if dtype.kind == "M":
        try:
            moments = pd.DatetimeIndex(series).tz_localize(None).to_numpy()
        except NotImplementedError:  # pandas knows no local time after the year 9999.
            moments = pd.DatetimeIndex(series).tz_convert(None).to_numpy()
        return Column("date", (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(dtype, pd.StringDtype):
        text: Text = pa.array(series, from_pandas=True)
        return text.cast(pa.string()).fill_null("")
    if dtype.kind == "b" or isinstance(dtype, pd.CategoricalDtype):
        codes, levels = series.factorize()
        return pa.array([*map(stored, levels), ""], pa.string()).take(np.where(codes < 0, len(levels), codes))
    cells = ["" if absent else stored(cell) for cell, absent in zip(series.tolist(), series.isna(), strict=True)]
    return pa.array(cells, pa.string())


def _cells(name: str, series: "pd.Series[Any]") -> Text | Column:
    """Whole numbers that may be dates, such as 20240120, are left to be read as text is."""
    cells = frame_cells(series)
    if isinstance(cells, Column) and cells.kind == "number":
        first = [stored(value) for value in cells.values[:3].tolist()]
        return frame_cells(series.astype(object)) if may_be_dates(name, first) else cells
    return cells


def _is_coded(series: "pd.Series[Any]") -> bool:
    return isinstance(series.dtype, pd.CategoricalDtype)


def _name(label: object) -> str:
    return " ".join(map(stored, label)) if isinstance(label, tuple) else stored(label)
