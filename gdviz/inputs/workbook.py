"""Spreadsheets: xlsx, xls and ods."""

import io
import re
import zipfile
import zlib
from dataclasses import replace

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gdviz import limits
from gdviz.errors import InputError
from gdviz.inputs.cells import fold, listing, quote, stored
from gdviz.inputs.grid import grid_from_rows, table_from_grid
from gdviz.inputs.layout import HEAD_ROWS, find_layout, find_pattern
from gdviz.inputs.table import ReadOptions, Table
from gdviz.notices import Notice

_TOO_LARGE = f"The workbook has more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. Save the table as CSV."


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    try:
        _check_declared_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in listed)
        if options.sheet is None:
            wanted = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible] or list(names)
        else:
            wanted = [name for name in names if fold(name) == fold(options.sheet)]
        if not wanted:
            raise InputError(
                f"There is no sheet {quote(options.sheet or '')}. The sheets are {listing(names)}.", "sheet"
            )
        sheets, cells = [], 0
        for name in wanted:
            sheets.append(book.get_sheet_by_name(name, load_merged_cells=False))
            cells += (sheets[-1].total_height + 1) * (sheets[-1].total_width + 1)
            if cells > limits.WORKBOOK_CELLS:
                raise InputError(_TOO_LARGE)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(
            "This is not a workbook that can be read: it may be damaged, locked by a password, or another kind of "
            "archive. Save the table as xlsx or CSV."
        ) from error

    sizes = [_values_in(sheet) for sheet in sheets] if len(sheets) > 1 else [1.0]
    sheet = sheets[sizes.index(max(sizes))]
    rows = _rows(sheet)
    if not any(map(any, rows)):
        raise InputError(f"The sheet {quote(sheet.name)} is empty.", "sheet" if len(names) > 1 else None)
    lines = range(1, len(rows) + 1)
    head = rows[: HEAD_ROWS + (options.header_row or (sheet.start or (0, 0))[0])]
    layout = find_layout(head, lines[: len(head)], options.header_row)
    if others := [other.name for other, size in zip(sheets, sizes, strict=True) if size >= 4 and other is not sheet]:
        text = f"The sheet {quote(sheet.name)} is read, as it has the largest table. Others: {listing(others)}."
        layout = replace(layout, notices=(Notice(text), *layout.notices))
    grid = grid_from_rows(rows[layout.start :], lines[layout.start :], len(layout.names))
    found = replace(options, sheet=sheet.name, separator=None, encoding=None)
    return table_from_grid(grid, layout, head, lines, found, names)


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    """Rows of text from the first line of the sheet, without the empty columns on the left."""
    above = [[""] * sheet.width] * (sheet.start or (0, 0))[0]
    return above + [[stored(cell) for cell in row] for row in sheet.to_python(nrows=most)]


def _values_in(sheet: CalamineSheet) -> float:
    """An estimate of how many values the sheet's table has. A sheet of words alone counts for less than one."""
    rows = _rows(sheet, HEAD_ROWS)[-min(HEAD_ROWS, sheet.height) :] if sheet.height else []
    if not rows or sheet.width < 2:
        return 0
    pattern = find_pattern(rows)
    values = sum(pattern.fit(row)[0] for row in rows) * sheet.height / len(rows)
    return values + sheet.height / (sheet.height + 1)


def _check_declared_size(data: bytes) -> None:
    """Refuse by what an archive says of itself, as a sheet is loaded whole before its size can be asked."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > 100 * limits.WORKBOOK_CELLS:
            raise InputError(_TOO_LARGE)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
                if corner:
                    columns = sum((letter - 64) * 26**power for power, letter in enumerate(corner[1][::-1]))
                    if columns * int(corner[2]) > limits.WORKBOOK_CELLS:
                        raise InputError(_TOO_LARGE)
