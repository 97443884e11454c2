"""Text with separators: CSV, TSV and columns set apart by spaces."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any, Literal

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from gdviz import limits
from gdviz.errors import InputError
from gdviz.inputs.cells import quote, shape
from gdviz.inputs.grid import Grid, check_size, grid_from_rows, table_from_grid
from gdviz.inputs.layout import HEAD_ROWS, Layout, find_layout, find_pattern
from gdviz.inputs.table import SEPARATORS, ReadOptions, Table
from gdviz.notices import Notice

NOT_A_TABLE = "This is not a table that can be read. Use CSV, TSV, plain text, xlsx, xls, ods or Parquet."
_SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_QUOTED = re.compile(r'"(?<![^,;\t| \n]")(?:[^"]++|"")*+"')
_NUMBER = re.compile(r"\d(?<!\w\d)")
_WORDS = re.compile(r"[^,;\t| 1]+")
_DECLARED = re.compile(rb'(?i)"?sep=([,;\t| ])"?[,;\t]*\n')


def read_delimited(data: bytes, options: ReadOptions) -> Table:
    data, encoding = _as_utf8(data, options.encoding)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data or re.match(rb'(?i)\s*(%PDF|<!doctype|<html|<\?xml|<table|\{\s*"|\[\s*[{\[]|\{\\rtf)', data):
        raise InputError(NOT_A_TABLE)
    if not data or data.isspace():
        raise InputError("The file is empty.")
    if len(data) > limits.ROWS and b'"' not in data and (lines_in_all := _count_lines(data)) > limits.ROWS:
        check_size(lines_in_all - data.count(b"\n\n") - HEAD_ROWS, 0)

    # Most tables start at once and show it in a few lines. Look further only for one that does not.
    for size in (40, HEAD_ROWS, 20 * HEAD_ROWS):
        head = data[: _offset(data, size + (options.header_row or 0))]
        whole = len(head) == len(data)
        separator = SEPARATORS[options.separator] if options.separator else _sniff(head, options.header_row or 1)
        rows, lines = _records(_single_spaces(head) if separator == " " else head, separator, options)
        even = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(rows[0][1:]) and all(map(any, rows))
        if whole or (even and not head.startswith(b"#") if size < HEAD_ROWS else _ends_in_values(rows)):
            break
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    layout = find_layout(rows, lines, options.header_row, spaced=separator == " ")
    if whole or layout.start >= len(rows):
        grid = grid_from_rows(rows[layout.start :], lines[layout.start :], len(layout.names))
    else:
        body = _single_spaces(data) if separator == " " else data
        grid = _read_body(body, lines[layout.start], layout, separator, options)
    if not encoding.startswith(("ascii", "utf")) and not options.encoding:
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


def _ends_in_values(rows: list[list[str]]) -> bool:
    """Whether the later half of these rows is a table, and no longer a preamble."""
    later = rows[len(rows) // 2 :]
    pattern = find_pattern(later)
    return pattern.width > 1 and any(pattern.fit(row)[0] and len(row) == pattern.width for row in later[:10])


def _sniff(head: bytes, first_line: int) -> str:
    """The separator, from a few lines of numbers in the middle of the head and the line of words above them."""
    import clevercsv

    if declared := _DECLARED.match(head):
        return declared[1].decode()
    lines = _QUOTED.sub("0", head.decode().split("\n", first_line - 1)[-1]).split("\n")
    numbered = [at for at, line in enumerate(lines) if _NUMBER.search(line) and not line.startswith("# ")]
    middle = (numbered or list(range(len(lines))))[max(0, len(numbered) // 2 - 1) :][:3]
    heading = next(([line] for line in reversed(lines[: middle[0]]) if line.strip() and not _NUMBER.search(line)), [])
    # The sniffer is shown only the arrangement of the candidates: units and symbols lead it astray.
    sample = [_outline(line) for line in (*heading, *(lines[at] for at in middle))]
    marks = [mark for mark in SEPARATORS.values() if 2 * sum(mark in line for line in sample) > len(sample)]
    marks = [mark for mark in marks if len({line.count(mark) for line in sample}) == 1] or marks
    dialect = clevercsv.Detector().detect("\n".join(sample), marks or [","])
    return dialect.delimiter if dialect and dialect.delimiter else (*marks, ",")[0]


def _outline(line: str) -> str:
    """A line with each number as 1, and each word as a. Spaces go, where other separators are plain to see."""
    line = line[:400].strip(" ")
    if re.search(r"\d  +\d", line):  # Aligned columns, among which a tab is one more space.
        line = line.replace("\t", " ")
    line = _WORDS.sub("a", re.sub(r"[^,;\t| ]*\d[^,;\t| ]*", "1", line))
    return re.sub(" +", "" if re.search(r"[;\t|]|[^1],|,[^1]", line) else " ", line)


def _offset(data: bytes, lines: int) -> int:
    """Where the text after the first `lines` lines starts."""
    match = re.match(rb"(?:[^\n]*+\n){%d}" % min(lines, limits.ROWS), data)
    return match.end() if match else len(data)


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = sum(int(np.count_nonzero(codes[at : at + 2**18] == ord("\n"))) for at in range(0, len(data), 2**18))
    return ends + (not data.endswith(b"\n"))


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
    return [[], *rows[1:]] if _DECLARED.match(head) else rows, lines[:-1]


def _read_body(data: bytes, first: int, layout: Layout, separator: str, options: ReadOptions) -> Grid:
    """Read from line `first` with Arrow. It hands back the rows of unusual length, which are put in after."""
    odd: dict[int, str] = {}

    def keep_aside(row: Any) -> Literal["skip"]:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(layout.pattern.width)]
    quoted = options.quotes != "plain" and b'"' in data
    source: Any = pa.BufferReader(pa.py_buffer(data)[_offset(data, first - 1) :])
    try:
        body = pyarrow.csv.read_csv(
            source,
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
        odd_rows: list[list[str]] = [next(_split([text], separator, options), []) for text in odd.values()]
    except (pa.ArrowInvalid, csv.Error) as error:
        _quoted_line_breaks(data, separator, options)
        raise InputError("The file has a line too long to be part of a table.") from error

    rows = body.num_rows + len(odd)
    lines = np.arange(first, first + rows)
    if quoted and first + rows - 1 != _count_lines(data):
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
