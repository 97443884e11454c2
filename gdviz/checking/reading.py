"""A path as it is handed in (an array, a DataFrame, a file or pasted print output), as named columns of numbers."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gdviz import limits
from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.tables.formats.decoding import to_utf8
from gdviz.tables.reader import load
from gdviz.text import count

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf(?:inity)?)\b)"
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|(?P<word>[^\W\d]\w*(?:\[\d+\](?=\s*[=:]))?)|(?P<bracket>[][()])")
# What libraries print round a number, and the total in "epoch 10/100".
_WRAPPING = re.compile(
    r"\b(?:(?:np\.)?(?:float|int)\d\d|tensor|array|matrix)(?=\()|\b(?:dtype|grad_fn|requires_grad|device)=[^,)\n]*"
    r"|(?<=\d) ?(?:/|of) ?\d+|parameter containing:\s*|\(\d+,\)"
)
_GROUPED = re.compile(r"(?<=[=:] |.[=:])-?\d{1,3}(?:,\d{3})+\.\d")
_EMPTY_CELL = re.compile(r"(?<=,)(?=,|$)", re.MULTILINE)
_SHAPE = "Give a row for each update, with the weights or the cost in it."
SAMPLE = 300  # rows enough to tell how many digits were printed

Cells = list[tuple[str, str]]  # each number of a line as it was written, after its name


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # in lower case, or empty
    values: Array
    written: tuple[str, ...]  # the first numbers, with the digits that they came with


def read_columns(source: Any) -> list[Column]:
    """A string is pasted text if it has several lines or opens with a bracket, and otherwise a file's name."""
    if isinstance(source, str) and ("\n" in source or source.lstrip().startswith(("[", "array("))):
        source = source.encode(errors="replace")
    elif isinstance(source, str | os.PathLike):
        source = load(Path(source))
    if not isinstance(source, bytes):
        return _from_values(source)
    if len(source) > limits.PATH_BYTES:
        raise InputError(f"The path is larger than {limits.PATH_BYTES // 2**20} MB, the limit. Give its first rows.")
    try:
        text = to_utf8(source, None)[0].decode() if source.strip() else ""
    except InputError:
        raise InputError("The path is not text. Save it as CSV, or paste what your loop printed.") from None
    return _from_text(text)


def _check_length(rows: int) -> None:
    if rows > limits.PATH_ROWS:
        raise InputError(f"The path has more than {limits.PATH_ROWS:,} rows, the limit. Give its first rows.")


def _flat(row: Any) -> list[Any]:
    """A row such as (weights, intercept), whose parts may be arrays or tensors."""
    if isinstance(row, list | tuple):
        return [number for part in row for number in _flat(part)]
    if isinstance(row, np.ndarray):
        return list(row.ravel())
    return _flat(row.tolist()) if hasattr(row, "tolist") and not isinstance(row, np.generic) else [row]


def _from_values(source: Any) -> list[Column]:
    try:
        _check_length(len(source))
        if isinstance(source, pd.Series | Mapping) or (isinstance(source, list) and isinstance(source[0], Mapping)):
            source = pd.DataFrame(source)
        if isinstance(source, pd.DataFrame):
            counted = source.index.dtype.kind in "iu" and not source.index.equals(pd.RangeIndex(len(source)))
            named = [("index", source.index.to_numpy())] * counted
            for name, cells in source.items():
                parts = np.array([_flat(cell) for cell in cells]).T if cells.dtype == object else [cells.to_numpy()]
                named += [(name.strip().lower() if isinstance(name, str) else "", part) for part in parts]
        else:
            rows = source if isinstance(source, np.ndarray) else np.array([_flat(row) for row in source])
            named = [("", part) for part in rows.reshape(len(rows), -1).T]
        return [Column(name, part.astype(float), tuple(map(str, part[:SAMPLE]))) for name, part in named]
    except InputError:
        raise
    except (ValueError, TypeError, IndexError, OverflowError):
        raise InputError(f"The path is not a table of numbers with rows of one length. {_SHAPE}") from None


def _cells(line: str) -> Cells:
    """A name belongs to the next number, or to all those in the brackets that follow it."""
    cells, name, depth = [], "", 0
    for number, word, bracket in _TOKEN.findall(line):
        if number:
            cells.append((name, number))
        depth += (bracket in ("[", "(")) - (bracket in ("]", ")"))
        name = word or ("" if depth <= 0 else name)
    return cells


def _lines(text: str) -> Iterator[str]:
    """An array that runs over several lines is one line. If it is the whole text, each of its items is a line."""
    whole = re.sub(r"^\(\s*(?=\[)|(?<=\])[\s,]*\)$", "", text)
    depths = np.cumsum([1 if mark in "[({" else -1 for mark in re.findall(r"[][(){}]", whole)])
    if whole.startswith("[") and whole.endswith("]") and (depths[:-1] > 0).all():
        if len(depths) == 2:
            yield from re.split(r"[\s,]+", whole[1:-1])
            return
        pieces = re.split(r"(?<=[])}])(?![])}])|(?=\.\.\.)", whole[1:-1])
    else:
        pieces = text.split("\n")
    held: list[str] = []
    depth = 0
    for piece in pieces:
        held.append(piece)
        depth += sum(map(piece.count, "[({")) - sum(map(piece.count, "])}"))
        if depth <= 0:
            yield " ".join(held)
            held, depth = [], 0
    yield from held


def _tidy(text: str) -> str:
    text = re.sub(r"(?m)^.*warning.*\n?(?:  +[a-z].*\n)?", "", text.lower().replace("−", "-"))
    text = _GROUPED.sub(lambda found: found[0].replace(",", ""), _WRAPPING.sub("", text)).strip()
    last = text.rpartition("\n")[2]
    if re.fullmatch(r"[-+\de,]+(?:[;\t][-+\de,]*)+", last):  # a spreadsheet's decimal commas
        return text.replace(",", ".")
    return _EMPTY_CELL.sub("nan", text) if re.fullmatch(r"[-+\w.]*(?:,[-+\w.]*)+", last) else text


def _from_text(text: str) -> list[Column]:
    """The kinds of line that come again and again are the path. Others, such as a title or a summary, are not."""
    _check_length(text.count("\n") // 2)
    lines: list[Cells] = []
    header = ""
    for line in _lines(_tidy(text)):
        if lines and re.match(r"[\s,]*\.\.+(?:[\s,]|$)", line):  # NumPy and pandas leave out the middle of a long table
            break
        if cells := _cells(line) if not re.match(r",\s*0\b|.*unnamed: 0", line) else []:
            lines.append(cells)
        elif not lines and re.search(r"\w", line):
            header = line
    if len(lines) > 2 and [cell[1] for cell in lines[0]] == list(map(str, range(len(lines[0])))):
        del lines[0]  # how pandas heads columns that have no names
    if not lines:
        raise InputError(f"The path has no numbers in it. {_SHAPE}")

    shapes = [tuple(name for name, _ in cells) for cells in lines]
    counts = Counter(shapes)
    most = max(counts.values())
    _check_length(most)
    kept = [shape for shape, times in counts.items() if times >= max(most - 1, min(most, 2))]
    if not any(kept[0]):
        kept = [counts.most_common(1)[0][0]]
        inside = shapes[shapes.index(kept[0]) : len(shapes) - shapes[::-1].index(kept[0])]
        if odd := next(((row, s) for row, s in enumerate(inside, 1) if s != kept[0] and not any(s)), None):
            raise InputError(
                f"Row {odd[0]:,} of the path has {count(len(odd[1]), 'number')}, and most have {len(kept[0])}."
            )
    rows = min(counts[shape] for shape in kept)
    columns = []
    for shape in kept:
        alike = [cells for cells, its in zip(lines, shapes, strict=True) if its == shape][:rows]
        names = shape if any(shape) else _names(header, len(shape))
        for place, name in enumerate(names):
            written = [cells[place][1] for cells in alike]
            columns.append(Column(name, np.array(written, float), tuple(written[:SAMPLE])))
    return columns


def _names(header: str, width: int) -> list[str]:
    """A header may have no name for the index."""
    parts = re.split("[,;\t|]", header.strip("#| ")) if re.search("[,;\t|]", header) else header.lstrip("#").split()
    names = [part.strip(' "') for part in parts]
    return [""] * (width - len(names)) + names if width - 1 <= len(names) <= width else [""] * width
