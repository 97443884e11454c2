"""Each limit is refused by the command, the page and a link, in a process that has too little memory to go past it."""

import io
import json
import subprocess
import sys
import zipfile
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
import xlwt
from odf import opendocument, table
from openpyxl import Workbook

from devtools.server import STREAMLIT_RUN, running
from devtools.wire import visiting
from gdviz import api, cli, limits, progress
from gdviz.tables.formats import delimited
from gdviz.tables.reader import read_table
from gdviz.tables.samples import sample_path

# Only Linux counts mapped memory against this cap. Threads' stacks and allocators' reserves count too.
CAP = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))" if sys.platform == "linux" else "pass"
# Each line of input is a command's arguments, and is answered with its status and all that it printed.
COMMANDS = """
import contextlib, io, json, sys
from gdviz.cli import main
for line in sys.stdin:
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as said:
        status = main(json.loads(line))
    print(json.dumps([status, out.getvalue(), said.getvalue()]), flush=True)
"""


def capped(program):
    return [sys.executable, "-c", f"{CAP}\n{program}"]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def xlsx(declared=True):
    book = Workbook()
    for place in range(1, 5001):
        book.active.cell(place, place, place)
    with zipfile.ZipFile(io.BytesIO(saved(book))) as whole, zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name).replace(b"A1:GJH5000", b"A1:GJH5000" if declared else b"A1"))
    return file.getvalue()


def xls():
    book = xlwt.Workbook()
    for sheet in map(book.add_sheet, "abcdefgh"):
        sheet.write(0, 0, 1)
        sheet.write(65_535, 255, 2)
    return saved(book)


def ods(rows=90_000, columns=1000):
    """Padded with empty rows and cells to the edge of the sheet, as LibreOffice does."""
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="a")
    row, blank = table.TableRow(numberrowsrepeated=rows), table.TableRow(numberrowsrepeated=1_000_000 - rows)
    row.addElement(table.TableCell(valuetype="float", value=1, numbercolumnsrepeated=columns))
    for line in (row, blank):
        line.addElement(table.TableCell(numbercolumnsrepeated=15_000))
        sheet.addElement(line)
    book.spreadsheet.addElement(sheet)
    return saved(book)


def wide():
    names = ",".join(f"c{place}" for place in range(limits.COLUMNS + 1))
    return names.encode() + (b"\n1" + b",2" * limits.COLUMNS) * 5000


def levels(rows, count):
    """Two columns of categories, each with so many levels."""
    lines = "".join(f"k{chr(97 + i % 26)}{chr(97 + i // 26)}," * 2 + f"{i % 7},{i}\n" for i in range(count))
    return b"a,b,x,y\n" + lines.encode() * (rows // count)


def parquet():
    return pd.DataFrame(np.zeros((limits.ROWS + 1, 2), np.int8), columns=["x", "y"]).to_parquet()


BOTH = {"x": ["a", "b"], "y": ["y"]}
FILES = {
    "rows": (lambda: b"x,y\n" + b"1,2\n" * (limits.ROWS + 1), {}, "10,000,000 rows"),
    "quoted rows": (lambda: b"x,y\n" + b'"",\n' * (3 * limits.ROWS), {}, "10,000,000 rows"),
    "parquet rows": (parquet, {}, "10,000,000 rows"),
    "columns": (wide, {}, "2,000 columns"),
    "xlsx cells": (xlsx, {}, "20,000,000 cells"),
    "undeclared xlsx cells": (lambda: xlsx(declared=False), {}, "20,000,000 cells"),
    "xls cells": (xls, {}, "20,000,000 cells"),
    "ods cells": (ods, {}, "20,000,000 cells"),
    "inputs": (lambda: levels(1020, 102), BOTH, "202 inputs, and the limit is 200"),
    "values": (lambda: levels(1_100_000, 100), BOTH, "limit of 200,000,000 values"),
}
# The page, the setting and its value, the widget's kind of value, and the limit that the refusal names.
SETTINGS = {
    "row visits": ("compare", "epochs", 10**9, "double_value", "5,000,000,000 row visits"),
    "steps": ("functions", "steps", limits.FORMULA_STEPS + 1, "double_value", "1,000,000"),
    "characters": ("functions", "formula", "x+" * 250 + "x", "string_value", "500"),
}


@pytest.fixture(scope="module")
def server():
    with running([*capped("from streamlit.web.cli import main; main()"), *STREAMLIT_RUN[3:]]) as process:
        yield process
        assert "Traceback" not in process.output()


@pytest.fixture(scope="module")
def refusal():
    """What the command says as it refuses its arguments. One process serves, since starting takes longer than that."""

    def said(*arguments):
        print(json.dumps(list(map(str, arguments))), file=process.stdin, flush=True)
        status, printed, complaint = json.loads(process.stdout.readline())
        assert (status, printed) == (2, ""), complaint
        return complaint

    with subprocess.Popen(capped(COMMANDS), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield said


def complaints(visitor):
    return " ".join(
        text for text in visitor.said if text.startswith(('<div class="gd-say gd-e', '<div class="gd-say gd-w'))
    )


@pytest.mark.parametrize("name", FILES)
def test_a_table_past_a_limit_is_refused(name, refusal, server, tmp_path):
    make, settings, message = FILES[name]
    (path := tmp_path / "table").write_bytes(data := make())
    assert message in refusal("compare", path, *(f"--{key}={one}" for key, all_ in settings.items() for one in all_))
    with visiting(server, urlencode({"sample": ["own"]} | settings, doseq=True)) as visitor:
        visitor.upload("table", data)
        assert message in complaints(visitor)
        assert ("player" in visitor.views) == bool(settings)  # a link's columns give way to ones that fit


@pytest.mark.parametrize("name", SETTINGS)
def test_a_setting_past_a_limit_is_refused(name, refusal, server):
    page, setting, value, kind, message = SETTINGS[name]
    subject = ["compare", sample_path("study")] if page == "compare" else ["explore", "x^2"]
    assert message in refusal(*(["explore", value] if setting == "formula" else [*subject, f"--{setting}={value}"]))
    with visiting(server, urlencode({"page": page, setting: value})) as visitor:
        assert message in complaints(visitor)
    with visiting(server, f"page={page}") as visitor:
        visitor.change(f"{page}-{setting}", **{kind: value})
        assert message in complaints(visitor)


def test_a_file_past_the_limit_is_refused_unread(refusal, server, tmp_path):
    with (path := tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    assert "larger than 500 MB" in refusal("compare", path)
    with visiting(server) as visitor:
        assert visitor.elements["upload-0"].max_upload_size_mb == 500
        assert visitor.announce(limits.FILE_BYTES + 1) == 413


def test_empty_cells_and_quoted_line_breaks_do_not_count(monkeypatch):
    assert read_table(ods(rows=5, columns=2)).rows == 5
    monkeypatch.setattr(limits, "ROWS", 1000)
    assert read_table(b"x,y,note\n" + b'1,2,"a\nb\nc\nd"\n' * 900).rows == 900


def test_running_out_of_memory_is_a_refusal_too(monkeypatch, capsys):
    monkeypatch.setattr(api, "compare", lambda *_, **__: np.empty(2**56))
    assert cli.main(["compare", "table.csv"]) == 2
    assert capsys.readouterr().err == f"gdviz: {limits.OUT_OF_MEMORY}\n"


def test_a_long_file_is_read_in_pieces_that_report_progress(monkeypatch):
    lines = [f"{i},{i % 7}" + ",99999" * (i % 997 == 500) for i in range(5000)]
    data = "\n".join(["x,y", *lines]).encode()
    whole, shares = read_table(data), []
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 4000)
    monkeypatch.setattr(progress, "report", lambda _label, share: shares.append(share))
    pieced = read_table(data)
    assert pieced.text(0, pieced.rows) == whole.text(0, whole.rows)
    assert pieced.left_out[0].lines.tolist() == [502, 1499, 2496, 3493, 4490]
    assert shares == sorted(shares) and len(shares) == 9 and 0.9 < shares[-1] < 1
