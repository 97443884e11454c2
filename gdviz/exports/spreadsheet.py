"""CSV that a spreadsheet opens safely."""

import codecs
import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell after one, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r"[+-]?[0-9]+\.?[0-9]*")


def inert(text: str) -> str:
    """Text that would be run as a formula gains an apostrophe, which keeps it text."""
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def _cells(column: "pd.Series[Any]") -> "pa.Array[Any]":
    if pd.api.types.is_float_dtype(column):
        return pa.array(column.to_numpy(), mask=~np.isfinite(column.to_numpy()))
    if pd.api.types.is_numeric_dtype(column):
        return pa.Array.from_pandas(column)
    codes, words = pd.factorize(column)
    texts = pa.array([*(inert(str(word)) for word in words), None], pa.string())
    return texts.take(codes % len(texts))  # a missing value has the code -1


def to_csv(frame: pd.DataFrame) -> bytes:
    """Numbers keep every digit, and one that is not finite is blank. Excel needs the leading mark to read UTF-8."""
    table = pa.Table.from_arrays(
        [_cells(column) for _, column in frame.items()], [inert(name) for name in frame.columns]
    )
    file = io.BytesIO()  # hands over its bytes without copying them
    file.write(codecs.BOM_UTF8)
    csv.write_csv(table, pa.PythonFile(file, mode="w"))
    return file.getvalue()
