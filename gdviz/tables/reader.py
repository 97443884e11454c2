"""From a file, pasted text or a DataFrame to a table."""

import os
from pathlib import Path

import pandas as pd

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.cells import listing, quote
from gdviz.tables.formats.delimited import read_delimited
from gdviz.tables.formats.frames import read_frame, read_parquet
from gdviz.tables.structure.grid import check_size
from gdviz.tables.table import ReadOptions, Table
from gdviz.text import count

_DEFAULTS = ReadOptions()


def read_table(
    source: bytes | os.PathLike[str] | str | pd.DataFrame,
    options: ReadOptions = _DEFAULTS,
    name: str = "",
    to_fit: bool = True,
) -> Table:
    """Find the table in `source`. A string is a local path. The contents decide the format; `name` is for messages.

    A table to fit needs two columns. One of rows to predict may have a single one.
    """
    if isinstance(source, pd.DataFrame):
        table = read_frame(source, options)
    elif isinstance(source, bytes | bytearray | memoryview):
        _check_bytes(len(source))
        table = _read_bytes(bytes(source), options)
    elif isinstance(source, str | os.PathLike):
        table = _read_bytes(load(Path(source)), options)
    else:
        raise InputError(f"A table comes from a path, bytes or a DataFrame, not from {type(source).__name__}.")

    if not to_fit and options == _DEFAULTS and table.options.header_row == 0:
        # Rows to predict always name their columns. A lone name over numbers such as 1,5 looks like a title.
        return read_table(source, ReadOptions(header_row=1, separator="tab"), name, to_fit)
    check_size(table.rows, len(table.columns))
    subject = quote(name, 80) if name else "The table"
    others = [sheet for sheet in table.sheets if sheet != table.options.sheet]
    if others and (not table.rows or (to_fit and len(table.columns) < 2)):
        fault = "only 1 column" if table.rows and table.columns else "no rows of data"
        raise InputError(
            f"The sheet {quote(table.options.sheet or '')} has {fault}, and a fit needs two columns: an input and a "
            f"target. Choose another sheet: {listing(others)}.",
            "sheet",
        )
    if not table.rows and options.skip_rows:
        raise InputError(f"{subject} has no rows of data but those that skip_rows leaves out.", "skip_rows")
    if not table.rows:
        raise InputError(f"{subject} has no rows of data.")
    if to_fit and len(table.columns) < 2:
        hint = " If it has more, set the separator." if table.options.separator else ""
        raise InputError(
            f"{subject} has only {count(len(table.columns), 'column')}, and a fit needs two columns: an input and a "
            f"target.{hint}",
            "separator" if hint else None,
        )
    return table


def _read_bytes(data: bytes, options: ReadOptions) -> Table:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from gdviz.tables.formats.workbook import read_workbook

        return read_workbook(data, options)
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        return read_parquet(data, options)
    return read_delimited(data, options)


def load(path: Path) -> bytes:
    try:
        path = path.expanduser()
        if path.is_dir():
            raise InputError(f"{quote(str(path), 200)} is a folder. Choose a file inside it.")
        size = path.stat().st_size
        _check_bytes(size)
        with path.open("rb") as file:
            data = file.read() if size else file.read(limits.FILE_BYTES + 1)  # A pipe has no size.
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"There is no file {quote(str(path), 200)}.") from error
    except (OSError, ValueError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"The file {quote(str(path), 200)} cannot be opened: {reason}.") from error
    _check_bytes(len(data))
    return data


def _check_bytes(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(
            f"The file is larger than {limits.FILE_BYTES // 2**20} MB, which is the limit."
            f"{limits.share_note('FILE_BYTES')}"
        )
