"""Text with separators: CSV, TSV and columns set apart by spaces."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from gdviz import limits
from gdviz.errors import InputError
from gdviz.inputs.cells import quote, shape
from gdviz.inputs.grid import Grid, check_size, grid_from_rows, table_from_grid
from gdviz.inputs.layout import HEAD_ROWS, Layout, find_layout
from gdviz.inputs.table import SEPARATORS, ReadOptions, Table
from gdviz.notices import Notice

NOT_A_TABLE = "This is not a table that can be read. Use CSV, TSV, plain text, xlsx, xls, ods or Parquet."
_SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_QUOTED = re.compile(r'"(?<![^,;\t| \n]")(?:[^"]++|"")*+"')
_DIGIT = re.compile(r"\d")


def read_delimited(data: bytes, options: ReadOptions) -> Table:
    data, encoding = _as_utf8(data, options.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data or re.match(rb'(?i)\s*(%PDF|<!doctype|<html|<\?xml|<table|\{\s*"|\[\s*[{\[]|\{\\rtf)', data):
        raise InputError(NOT_A_TABLE)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    line_count = data.count(b"\n") + (not data.endswith(b"\n"))
    if line_count > limits.ROWS and b'"' not in data:
        check_size(line_count - data.count(b"\n\n") - HEAD_ROWS, 0)

    head_lines = HEAD_ROWS + (options.header_row or 0)
    head = data[: _offset(data, head_lines)] if line_count > head_lines else data
    declared = re.match(rb'(?i)"?sep=([,;\t| ])"?[,;\t]*\n', head)
    if options.separator:
        separator = SEPARATORS[options.separator]
    else:
        separator = declared[1].decode() if declared else _sniff(head.decode(), options.header_row or 1)
    if separator == " ":
        data = _single_spaces(data)
        head = data[: _offset(data, head_lines)]

    whole = line_count <= head_lines
    rows, lines = _records(head, separator, options)
    if declared:
        rows[0] = []
    if not any(map(any, rows)):
        raise InputError("The file is empty." if whole else f"No table starts in the first {head_lines} lines.")
    layout = find_layout(rows, lines, options.header_row, spaced=separator == " ")
    if whole or layout.start >= len(rows):
        grid = grid_from_rows(rows[layout.start :], lines[layout.start :], len(layout.names))
    else:
        grid = _read_body(data, lines[layout.start], line_count, layout, separator, options)
    if encoding not in ("ascii", "utf_8") and not encoding.startswith("utf") and not options.encoding:
        notice = Notice(f"The text is read as {encoding}. If letters look wrong, set the encoding.")
        layout = replace(layout, notices=(*layout.notices, notice))
    encoding = "utf-8" if encoding == "ascii" else encoding.replace("_", "-")
    found = replace(options, sheet=None, separator=_SEPARATOR_NAMES[separator], encoding=encoding)
    return table_from_grid(grid, layout, rows, lines, found)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    if encoding is None:
        match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
        if match is None:
            raise InputError(f"{NOT_A_TABLE} If it is text, set its encoding.", "encoding")
        encoding = match.encoding
        if encoding in ("ascii", "utf_8"):
            return data.removeprefix(codecs.BOM_UTF8), encoding
    try:
        return data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    except (LookupError, ValueError) as error:
        message = f"The file cannot be read as {quote(encoding)}. Try an encoding such as utf-8 or cp1252."
        raise InputError(message, "encoding") from error


def _sniff(head: str, first_line: int) -> str:
    """The separator, from a few lines of numbers in the middle of the head and the line of words above them."""
    import clevercsv

    lines = _QUOTED.sub("0", head.split("\n", first_line - 1)[-1]).split("\n")
    numbered = [place for place, line in enumerate(lines) if _DIGIT.search(line)] or range(len(lines))
    middle = numbered[max(0, len(numbered) // 2 - 2) :][:4]
    words = [line for line in lines[: numbered[0] if len(numbered) == len(lines) else middle[0]] if line.strip()]
    heading = [line for line in reversed(words) if not _DIGIT.search(line)][:1]
    sample = "\n".join(" ".join(filter(None, line.split(" "))) for line in (*heading, *(lines[at] for at in middle)))
    sample = re.sub(r" ?([,;\t|]) ?", r"\1", sample) if " " in sample else sample
    sample = re.sub(r"""["'\\]""", "", sample)[:4000]
    dialect = clevercsv.Detector().detect(sample, [mark for mark in SEPARATORS.values() if mark in sample] or [","])
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _offset(data: bytes, lines: int) -> int:
    """Where the text after the first `lines` lines starts."""
    match = re.match(rb"(?:[^\n]*+\n){0,%d}+" % min(lines, limits.ROWS), data)
    return match.end() if match and data.count(b"\n", 0, match.end()) == lines else len(data)


def _single_spaces(data: bytes) -> bytes:
    """Make each run of spaces and tabs one space, and remove those at the ends of lines."""
    data = data.replace(b"\t", b" ").replace("\u00a0".encode(), b" ")
    if b"  " in data:
        codes = np.frombuffer(data, np.uint8)
        keep = codes != ord(" ")
        keep[1:] |= keep[:-1].copy()
        data = codes[keep].tobytes()
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _split(lines: Any, separator: str, options: ReadOptions) -> Any:
    quoting = csv.QUOTE_NONE if options.quotes == "plain" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)  # type: ignore[arg-type]


def _records(head: bytes, separator: str, options: ReadOptions) -> tuple[list[list[str]], list[int]]:
    """Rows of cells, and the line on which each starts."""
    reader = _split(io.StringIO(head.decode()), separator, options)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        _quoted_line_breaks(head, separator, options)
        raise InputError(f"Line {lines[-1]} has a cell too long to be part of a table.") from error
    if lines[-1] != len(rows) + 1:
        _quoted_line_breaks(head, separator, options)
    return rows, lines[:-1]


def _read_body(data: bytes, first: int, last: int, layout: Layout, separator: str, options: ReadOptions) -> Grid:
    """Read lines `first` to `last` with Arrow. It hands back the rows of unusual length, which are put in after."""
    odd: dict[int, str] = {}

    def keep_aside(row: Any) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(layout.pattern.width)]
    quoted = options.quotes != "plain" and b'"' in data
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[_offset(data, first - 1) :]),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=keep_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        odd_rows = [next(_split([text], separator, options), []) for text in odd.values()]
    except (pa.ArrowInvalid, csv.Error) as error:
        _quoted_line_breaks(data, separator, options)
        raise InputError("The file has a line too long to be part of a table.") from error

    rows = body.num_rows + len(odd)
    lines = np.arange(first, first + rows)
    if quoted and first + rows - 1 != last:
        shifts, before = np.zeros(rows + 1, np.int64), 0
        for line, breaks in _quoted_line_breaks(data, separator, options):
            if line >= first:
                shifts[min(line - first - before + 1, rows)] += breaks
                before += breaks
        lines += shifts.cumsum()[:-1]
    columns = list(body.columns)
    columns += [pa.chunked_array([pa.repeat("", body.num_rows)])] * (len(layout.names) - len(columns))
    if not odd:
        return Grid(columns, lines)

    places = np.array(list(odd))
    extra = grid_from_rows(odd_rows, [], len(columns))
    columns = [pa.chunked_array([*old.chunks, new]) for old, new in zip(columns, extra.columns, strict=True)]
    if places[0] < body.num_rows:
        order = np.insert(np.arange(body.num_rows), places - np.arange(len(odd)), np.arange(body.num_rows, rows))
        columns = [column.take(order) for column in columns]
    return Grid(columns, lines, places[extra.short].tolist(), places[extra.long].tolist())


def _quoted_line_breaks(data: bytes, separator: str, options: ReadOptions) -> list[tuple[int, int]]:
    """The line of each quoted cell that spans lines, and its number of breaks. Refuses one that swallows rows."""
    mark = separator.encode()
    usual = Counter(line.count(mark) for line in data[:65536].split(b"\n") if mark in line).most_common(1)
    found, line, seen = [], 1, 0
    for match in re.finditer(rb'"(?:(?<![^%b\n]")|(?<=%b "))(?:[^"]++|"")*+"?' % ((re.escape(mark),) * 2), data):
        if b"\n" not in match[0]:
            continue
        line += data.count(b"\n", seen, match.start())
        seen, end = match.start(), data.find(b"\n", match.end())
        found.append((line, match[0].count(b"\n")))
        spanned = data[data.rfind(b"\n", 0, seen) + 1 : end if end > 0 else None].split(b"\n", 8)[:8]
        whole_rows = sum(
            any(shape(cell) == "number" for cell in text.decode().split(separator))
            for text in spanned
            if usual and text.count(mark) == usual[0][0]
        )
        if options.quotes is None and (whole_rows > 1 or (whole_rows and len(spanned) > 2 and end < 0)):
            raise InputError(
                f"A quotation mark on line {line} is not closed on that line, and swallows the rows after it. Remove "
                "it, or set quotes to plain to read it as an ordinary character, or to paired if the cell does go on.",
                "quotes",
            )
    return found
