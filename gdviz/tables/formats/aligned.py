"""Columns that are lined up for the eye, rewritten with one tab between cells."""

import re

from gdviz.tables.cells import shape

_MOST_BYTES = 1 << 22  # of text in fixed widths, which is cut up line by line


def from_runs_of_tabs(data: bytes, rows: list[list[str]]) -> bytes | None:
    """None unless the first `rows` differ in their tabs, but not in their number of cells that hold something."""
    rows = [row for row in rows if len(row) - row.count("") > 1]
    if len(set(map(len, rows))) < 2 or not all(row[0] for row in rows):
        return None
    places = {tuple(at for at, cell in enumerate(row) if cell) for row in rows}
    return re.sub(rb"\t\t+", b"\t", data) if len(places) > 1 and len(set(map(len, places))) == 1 else None


def from_fixed_widths(data: bytes, rows: list[list[str]]) -> bytes | None:
    """None unless spaces split the first `rows` unevenly, and wide gaps run down through every line."""
    if len({len(row) for row in rows[1:] if row}) < 2 or len(data) > _MOST_BYTES or b"\t" in data or b'"' in data:
        return None
    lines = data.decode().split("\n")
    used = {at for line in lines for at, character in enumerate(line) if character != " "}
    outline = "".join("x" if at in used else " " for at in range(max(used, default=0) + 1))
    spans = [slice(*match.span()) for match in re.finditer(r"x+(?: x+)*", outline)]
    if not 1 < len(spans) <= max(map(len, rows)):
        return None
    cells = [[line[span].strip() for span in spans] for line in lines]
    spaced = (cell.split() for row in cells for cell in row if " " in cell)
    if not all(cells[0][1:]) or any(sum(shape(word) == "number" for word in words) > 1 for words in spaced):
        return None
    return "\n".join("\t".join(row) if any(row) else "" for row in cells).encode()
