"""An xlsx sheet with a stray cell far from its table. Loaded as it is, it would take memory for every cell between."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree import ElementTree

from gdviz.tables.formats.workbook_size import column_number, xlsx_spans

_FEW_CELLS = 100_000  # that cost nothing to load
_MOST_BYTES = 1 << 26  # of a workbook that is rewritten
_WIDEST_GAP = 3  # empty rows or columns that stay of a longer run
_EMPTY_CELL = re.compile(rb"<(?:\w+:)?c\s[^<>]*+(?:(?<=/)>|></(?:\w+:)?c>)")
_ADDRESS = re.compile(rb'(<(?:\w+:)?c\s(?:[^<>]*?\s)?r=")([A-Z]{1,3})([1-9]\d{0,8})')


def close_gaps(data: bytes) -> tuple[bytes, dict[str, list[int]]]:
    """The workbook with the cells of such sheets moved together, and the lines that the rows of each came from."""
    if not data.startswith(b"PK"):
        return data, {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
            return data, {}
        if not (sparse := [part.filename for part in archive.infolist() if _is_sparse(archive, part)]):
            return data, {}
        names, lines = _sheet_names(archive), {}
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for part in archive.namelist():
                text = archive.read(part)
                if part in sparse and (name := names.get(PurePosixPath(part).name)):
                    text, lines[name] = _moved_together(text)
                copy.writestr(part, text)
    return file.getvalue(), lines


def _is_sparse(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    """Whether a sheet spans more cells than its text has bytes."""
    if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename):
        return False
    return any(cells > max(_FEW_CELLS, part.file_size) for cells in xlsx_spans(archive, part.filename))


def _sheet_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """The name of the sheet in each file."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    files = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    return {files[link]: sheet.attrib["name"] for sheet in sheets for key, link in sheet.items() if key.endswith("}id")}


def _moved_together(text: bytes) -> tuple[bytes, list[int]]:
    text = re.sub(rb'(?<=dimension ref=")[\w:]+', b"A1", _EMPTY_CELL.sub(b"", text), count=1)
    found = _ADDRESS.findall(text)
    numbers = {letters: column_number(letters) for letters in {letters for _, letters, _ in found}}
    lines = _with_short_gaps({int(line) for _, _, line in found})
    row_of = {line: b"%d" % row for row, line in enumerate(lines, 1)}
    column_of = {number: _letters(column) for column, number in enumerate(_with_short_gaps({*numbers.values()}), 1)}
    return _ADDRESS.sub(lambda cell: cell[1] + column_of[numbers[cell[2]]] + row_of[int(cell[3])], text), lines


def _with_short_gaps(used: set[int]) -> list[int]:
    return sorted({number - step for number in used for step in range(_WIDEST_GAP + 1) if number > step})


def _letters(column: int) -> bytes:
    return _letters((column - 1) // 26) + bytes([65 + (column - 1) % 26]) if column else b""
