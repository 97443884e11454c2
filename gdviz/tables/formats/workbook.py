"""Spreadsheets: xlsx, xls and ods."""

import io
import zipfile
import zlib
from dataclasses import replace
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from gdviz import limits, progress
from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.tables.cells import fold, listing, quote, stored
from gdviz.tables.formats.sparse_sheets import close_gaps
from gdviz.tables.formats.workbook_size import too_many_cells
from gdviz.tables.structure.grid import check_size, grid_from_rows, table_from_grid
from gdviz.tables.structure.layout import HEAD_ROWS, find_layout, find_pattern
from gdviz.tables.table import ReadOptions, Table


def _too_large() -> InputError:
    return InputError(
        f"The workbook has more than {limits.WORKBOOK_CELLS:,} cells, which is the limit. Save the table as CSV."
        f"{limits.share_note('WORKBOOK_CELLS')}"
    )


def read_workbook(data: bytes, options: ReadOptions) -> Table:
    try:
        data, moved = close_gaps(data)
        if too_many_cells(data):
            raise _too_large()
        progress.report("Reading the workbook")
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
                raise _too_large()
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        KeyError,
        ParseError,
    ) as error:
        raise InputError(
            "This is not a workbook that can be read: it may be damaged, locked by a password, or another kind of "
            "archive. Save the table as xlsx or CSV."
        ) from error

    sizes = [_values_in(sheet) for sheet in sheets] if len(sheets) > 1 else [1.0]
    sheet = sheets[sizes.index(max(sizes))]
    check_size(sheet.height - HEAD_ROWS, 0)
    rows = _rows(sheet)
    if not any(map(any, rows)):
        raise InputError(f"The sheet {quote(sheet.name)} is empty.", "sheet" if len(names) > 1 else None)
    lines = moved.get(sheet.name) or range(1, len(rows) + 1)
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
    try:
        rows: list[list[Any]] = sheet.to_python(nrows=most)
    except OverflowError as error:
        raise InputError(
            f"The sheet {quote(sheet.name)} has a cell that is formatted as a duration, and holds millions of years. "
            "Format that cell as a number, or clear it."
        ) from error
    for place, row in enumerate(rows):
        if not place % 4096:
            progress.report("Reading the sheet", place / len(rows))
        rows[place] = [_timed(cell) if type(cell) is datetime else stored(cell) for cell in row]
    return above + rows


def _timed(moment: datetime) -> str:
    """A time of 24 hours or more, in a cell formatted as h:mm, comes as a moment in the first days of 1900."""
    return stored(moment - datetime(1899, 12, 31) if moment < datetime(1900, 2, 1) else moment)


def _values_in(sheet: CalamineSheet) -> float:
    """An estimate of how many values the sheet's table has. A sheet of words alone counts for less than one."""
    rows = _rows(sheet, HEAD_ROWS)[-min(HEAD_ROWS, sheet.height) :] if sheet.height else []
    if not rows or sheet.width < 2:
        return 0
    pattern = find_pattern(rows)
    values = sum(pattern.fit(row)[0] for row in rows) * sheet.height / len(rows)
    return values + sheet.height / (sheet.height + 1)
