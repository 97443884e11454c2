"""How many cells a workbook spans, found without loading it. A loaded sheet takes memory for its empty cells too."""

import io
import re
import struct
import zipfile
from collections.abc import Iterator

from gdviz import limits, progress

_BLOCK_BYTES = 1 << 22
_XML_BYTES_FOR_A_CELL = 100
# An xls sheet's DIMENSIONS record: its first row, the row after its last, and the same for its columns.
_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00.\x00.[\x00\x01])\x00\x00", re.DOTALL)


def too_many_cells(data: bytes) -> bool:
    if not data.startswith(b"PK"):
        return sum(_xls_sheets(data)) > limits.WORKBOOK_CELLS  # all its sheets are loaded at once
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _XML_BYTES_FOR_A_CELL * limits.WORKBOOK_CELLS:
            return True
        return any(cells > limits.WORKBOOK_CELLS for name in archive.namelist() for cells in _spans(archive, name))


def _xls_sheets(data: bytes) -> Iterator[int]:
    for record in _DIMENSIONS.findall(data):
        top, bottom, left, right = struct.unpack("<IIHH", record)
        if top < bottom <= 65_536 and left < right <= 256:
            yield (bottom - top) * (right - left)


def _spans(archive: zipfile.ZipFile, name: str) -> Iterator[int]:
    """The cells that a sheet in this part spans, as far as it has been looked at."""
    if name == "content.xml":
        yield from _ods_spans(archive, name)
    elif name.startswith("xl/worksheets/") and name.endswith(".xml"):
        yield from xlsx_spans(archive, name)


def _blocks(archive: zipfile.ZipFile, name: str, opening: bytes) -> Iterator[bytes]:
    """The part's text, cut only in front of `opening`."""
    pending: list[bytes] = []
    with archive.open(name) as part:
        while block := part.read(_BLOCK_BYTES):
            progress.report("Looking through the workbook", part.tell() / archive.getinfo(name).file_size)
            if (cut := block.rfind(opening)) >= 0:
                yield b"".join([*pending, block[:cut]])
                pending, block = [], block[cut:]
            pending.append(block)
    yield b"".join(pending)


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**power) for power, letter in enumerate(letters[::-1]))


def xlsx_spans(archive: zipfile.ZipFile, name: str) -> Iterator[int]:
    with archive.open(name) as part:
        corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
    if corner:
        yield column_number(corner[1]) * int(corner[2])
        return
    height = width = 0  # some programs do not write the size, so go by the cells' own addresses
    for block in _blocks(archive, name, b"<c "):
        if cells := re.findall(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>', block):
            width = max(width, *map(column_number, {letters for letters, _ in cells}))
            height = max(height, int(cells[-1][1]))
            yield height * width


def _ods_spans(archive: zipfile.ZipFile, name: str) -> Iterator[int]:
    """A row or a cell is written once, with how often it repeats. Empty ones after the last value do not count."""
    height = width = 0
    for block in _blocks(archive, name, b"<table:table-row"):
        for row in re.split(rb"<table:table-row(?=[\s/>])", block)[1:]:
            repeats = re.match(rb'[^>]*number-rows-repeated="(\d{1,18})"', row)
            height += int(repeats[1]) if repeats else 1
            if (last := row.rfind(b"office:value-type")) >= 0:
                used = row[: row.find(b">", last)]
                more = sum(int(times) - 1 for times in re.findall(rb'number-columns-repeated="(\d{1,18})"', used))
                width = max(width, used.count(b"<table:table-cell") + used.count(b"<table:covered-table-cell") + more)
                yield height * width
            if b"</table:table>" in row:
                height = width = 0
