"""Text with separators: CSV, TSV and columns set apart by spaces."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gdviz import limits, progress
from gdviz.errors import InputError
from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import shape
from gdviz.tables.choices import SEPARATORS
from gdviz.tables.formats.aligned import from_fixed_widths, from_runs_of_tabs
from gdviz.tables.formats.decoding import decode
from gdviz.tables.formats.dialect import DECLARED, find_separator
from gdviz.tables.structure.grid import Grid, check_cells, check_size, grid_from_rows, table_from_grid
from gdviz.tables.structure.layout import HEAD_ROWS, Layout, find_layout, find_pattern
from gdviz.tables.table import ReadOptions, Table

_SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}
_PIECE_BYTES = 1 << 24
_CLOSING = re.compile(rb'[^"]*+"(?:[^"\n]++|"[^"]*+")*+\n')


def read_delimited(data: bytes, options: ReadOptions) -> Table:
    data, encoding = decode(data, options.encoding)
    if len(data) > limits.ROWS and (records := _count_lines(data)) > limits.ROWS:
        if options.quotes != "plain" and b'"' in data:
            records -= _breaks_between_quotes(data)
        check_size(records - data.count(b"\n\n") - HEAD_ROWS, 0)

    # Most tables start at once and show it in a few lines. Look further only for one that does not.
    for size in (40, HEAD_ROWS, 20 * HEAD_ROWS):
        head = _head(data, size + (options.header_row or 0))
        if len(head) > size * 200 * limits.COLUMNS and not options.header_row:
            raise InputError(
                f"The file's lines are too long for a table within the limit of {limits.COLUMNS:,} columns."
            )
        whole = len(head) == len(data)
        separator = (
            SEPARATORS[options.separator] if options.separator else find_separator(head, options.header_row or 1)
        )
        rows, lines = _records(_single_spaces(head) if separator == " " else head, separator, options)
        even = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(rows[0][1:]) and all(map(any, rows))
        if whole or (even and not head.startswith(b"#") if size < HEAD_ROWS else _ends_in_values(rows)):
            break
    if not any(map(any, rows)):
        raise InputError("The file is empty.")
    if separator == "\t" and not options.separator and (tabbed := from_runs_of_tabs(data, rows)):
        notice = Notice("Runs of tabs are read as one.", Remedy("Count every tab", {"separator": "tab"}))
        return _read_aligned(tabbed, options, "tab", encoding, notice)
    if separator == " " and (tabbed := from_fixed_widths(data, rows)):
        return _read_aligned(tabbed, options, "space", encoding, Notice("The columns are told apart by position."))
    if separator == " ":
        _join_spaced_names(rows, lines, head)
    layout = find_layout(rows, lines, options.header_row, spaced=separator == " ")
    check_size(0, max(sum(map(bool, layout.names)), len(layout.pattern.values)))
    if whole or layout.start >= len(rows):
        grid = grid_from_rows(rows[layout.start :], lines[layout.start :], len(layout.names), layout.pattern)
    else:
        body = _single_spaces(data) if separator == " " else data
        grid = _read_body(body, lines[layout.start], layout, separator, options)
    layout = replace(layout, notices=(*layout.notices, *_code_page(encoding, options)))
    found = replace(options, sheet=None, separator=_SEPARATOR_NAMES[separator], encoding=encoding.replace("_", "-"))
    return table_from_grid(grid, layout, rows, lines, found)


def _code_page(encoding: str, options: ReadOptions) -> tuple[Notice, ...]:
    if encoding.startswith("utf") or options.encoding:
        return ()
    return (Notice(f"The text is read as {encoding}. If letters look wrong, set the encoding."),)


def _read_aligned(tabbed: bytes, options: ReadOptions, separator: str, encoding: str, notice: Notice) -> Table:
    table = read_delimited(tabbed, replace(options, separator="tab", encoding="utf-8"))
    found = replace(table.options, separator=separator, encoding=encoding.replace("_", "-"))
    return replace(table, options=found, notices=(notice, *table.notices, *_code_page(encoding, options)))


def _ends_in_values(rows: list[list[str]]) -> bool:
    """Whether the later half of these rows is a table, and no longer a preamble."""
    later = rows[len(rows) // 2 :]
    pattern = find_pattern(later)
    return pattern.width > 1 and any(pattern.fit(row)[0] and len(row) == pattern.width for row in later[:10])


def _offset(data: bytes, lines: int) -> int:
    """Where the text after the first `lines` lines starts."""
    match = re.match(rb"(?:[^\n]*+\n){%d}" % min(lines, limits.ROWS), data)
    return match.end() if match else len(data)


def _head(data: bytes, lines: int) -> bytes:
    """The first lines, and the rest of a quoted cell that the last of them leaves open."""
    end = _offset(data, lines)
    if data.count(b'"', 0, end) % 2 and (closed := _CLOSING.match(data, end, end + 65536)):
        end = closed.end()
    return data[:end]


def _count_lines(data: bytes) -> int:
    codes = np.frombuffer(data, np.uint8)
    ends = sum(int(np.count_nonzero(codes[at : at + 2**18] == ord("\n"))) for at in range(0, len(data), 2**18))
    return ends + (not data.endswith(b"\n"))


def _breaks_between_quotes(data: bytes) -> int:
    codes, breaks, open_quote = np.frombuffer(data, np.uint8), 0, False
    for at in range(0, len(data), 2**18):
        block = codes[at : at + 2**18]
        inside = np.logical_xor.accumulate(block == ord('"')) ^ open_quote
        breaks, open_quote = breaks + int(np.count_nonzero(inside & (block == ord("\n")))), bool(inside[-1])
    return breaks


def _pieces(data: bytes, start: int, quoted: bool) -> Iterator[Any]:
    """Whole lines, a piece at a time, so that reading shows its progress and can be cancelled.

    A quoted cell may span lines, so there is no cut after a quote.
    """
    while start < len(data):
        progress.report("Reading the table", start / len(data))
        end = data.find(b"\n", start + _PIECE_BYTES) + 1 or len(data)
        end = len(data) if quoted and data.find(b'"', start, end) >= 0 else end
        yield pa.BufferReader(pa.py_buffer(data)[start:end])
        start = end


def _single_spaces(data: bytes) -> bytes:
    """Make each run of spaces and tabs one space, and remove those at the ends of lines."""
    data = data.replace(b"\t", b" ").replace("\u00a0".encode(), b" ")
    if b"  " in data:
        codes = np.frombuffer(data, np.uint8)
        keep = codes != ord(" ")
        keep[1:] |= keep[:-1].copy()
        data = codes[keep].tobytes()
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _join_spaced_names(rows: list[list[str]], lines: list[int], head: bytes) -> None:
    """Above aligned columns, wide gaps part the names, so that a name may have single spaces in it."""
    pattern, written = find_pattern(rows), head.decode().split("\n")
    width = pattern.width
    for row, line in zip(rows, lines, strict=True):
        if (
            len(row) > width
            and not pattern.fit(row[-width:])[0]
            and len(cells := re.split(r"\s{2,}|\t", written[line - 1].strip())) == width
        ):
            row[:] = cells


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
    return [[], *rows[1:]] if DECLARED.match(head) else rows, lines[:-1]


def _read_body(data: bytes, first: int, layout: Layout, separator: str, options: ReadOptions) -> Grid:
    """Read from line `first` with Arrow. It hands back the rows of unusual length, which are put in after."""
    odd: dict[int, str] = {}
    rows = 0  # in the pieces read so far

    def hold_back(row: Any) -> Literal["skip"]:
        odd[rows + row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(layout.pattern.width)]
    quoted = options.quotes != "plain" and b'"' in data
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator,
        quote_char='"' if quoted else False,
        newlines_in_values=quoted,
        ignore_empty_lines=False,
        invalid_row_handler=hold_back,
    )
    converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    try:
        parts = []
        for piece in _pieces(data, _offset(data, first - 1), quoted):
            parts.append(pyarrow.csv.read_csv(piece, reading, parsing, converting))
            rows = sum(part.num_rows for part in parts) + len(odd)
        body = pa.concat_tables(parts)
        odd_rows: list[list[str]] = [next(_split([text], separator, options), []) for text in odd.values()]
    except (pa.ArrowInvalid, csv.Error) as error:
        _quoted_line_breaks(data, separator, options)
        raise InputError("The file has a line too long to be part of a table.") from error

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

    check_cells((rows - HEAD_ROWS) * len(columns))  # before short rows are filled out
    places = np.array(list(odd))
    extra = grid_from_rows(odd_rows, [], len(columns), layout.pattern)
    columns = [pa.chunked_array([*old.chunks, new]) for old, new in zip(columns, extra.columns, strict=True)]
    if places[0] < body.num_rows:
        order = np.insert(np.arange(body.num_rows), places - np.arange(len(odd)), np.arange(body.num_rows, rows))
        columns = [column.take(order) for column in columns]
    return Grid(columns, lines, *(places[kind].tolist() for kind in (extra.short, extra.long, extra.remarked)))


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
