"""Workbooks, Parquet files and DataFrames."""

import datetime
import decimal
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions

FRAME = pd.DataFrame({"hours": [1.234, 2.345, 4.0, 5.125], "grade": [0.1 + 0.2, 55, 61.5, 72]})


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def written(kind):
    file = io.BytesIO()
    if kind == "xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("marks")
        for row, cells in enumerate([list(FRAME), *FRAME.to_numpy().tolist()]):
            for column, cell in enumerate(cells):
                sheet.write(row, column, cell)
        book.save(file)
    elif kind == "parquet":
        FRAME.to_parquet(file)
    else:
        FRAME.to_excel(file, engine=kind)
    return file.getvalue()


@pytest.mark.parametrize("decimal", [None, "comma"])
@pytest.mark.parametrize("kind", ["openpyxl", "odf", "xls", "parquet"])
def test_typed_numbers_are_read_as_they_are(kind, decimal):
    dataset = make_dataset(read_table(written(kind), ReadOptions(decimal=decimal)), ("hours",), "grade")
    assert dataset.inputs[:, 0].tolist() == FRAME["hours"].tolist()
    np.testing.assert_allclose(dataset.target, FRAME["grade"], rtol=1e-15)
    assert dataset.notices == ()


def test_a_workbook_as_people_keep_them():
    day = datetime.datetime(2026, 1, 1)
    marks = [[], [None, "Marks"], [], [None, "name", "day", 2025, 2026, "passed"]]
    marks += [[None, f"P{n}", day + datetime.timedelta(n / 2), n * n, 1.125 + n, n > 2] for n in range(5)]
    marks += [[None, "P5", day, "#DIV/0!", 3, True], [None, "Total", None, 30, 18.625]]
    data = workbook(Notes=[["Read me"], ["Version", 2]] + [["words", "more words"]] * 30, Empty=[], Marks=marks)
    table = read_table(data)
    assert (table.sheets, table.read_as.sheet, table.read_as.header_row) == (("Notes", "Empty", "Marks"), "Marks", 4)
    dataset = make_dataset(table, ("day", "2025", "2026"), "passed")
    assert dataset.inputs.tolist() == [[n / 2, n * n, 1.125 + n] for n in range(5)]
    assert dataset.left_out(9)["line"].tolist() == [2, 10, 11]
    for sheet, words in [("empty", "is empty"), ("Other", "“Notes”, “Empty”, “Marks”")]:
        with pytest.raises(InputError, match=words) as error:
            read_table(data, ReadOptions(sheet=sheet))
        assert error.value.setting == "sheet"


def test_text_in_a_workbook_shows_its_decimal_mark():
    table = read_table(workbook(Marks=[["x", "y"], ["1.251", "3,5"], ["2.500", "4"]]))
    assert make_dataset(table, ("x",), "y").inputs[:, 0].tolist() == [1251, 2500]


def test_the_limit_on_cells(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 5)
    for kind in ("openpyxl", "xls"):
        with pytest.raises(InputError, match="limit"):
            read_table(written(kind))


def with_cell(address, value, style, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active[address].value, book.active[address].number_format = value, style
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(("address", "value"), [("Z1048576", None), ("S1048576", "checked"), ("XFD1048576", "checked")])
def test_a_far_cell_does_not_count_the_cells_between(address, value, monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_CELLS", 1000)
    table = read_table(with_cell(address, value, "0.00", [["x", "y"], *([n, n * n] for n in range(50))]))
    assert (table.columns, table.column("y").values.tolist()) == (("x", "y"), [n * n for n in range(50)])
    assert table.lines.tolist() == list(range(2, 52))
    assert [notice.text for notice in table.notices] == ["Left out line 1048576: a note below the table."] * bool(value)


def test_duration_cells():
    rows = [["time", "y"], [datetime.time(7, 15), 1], [datetime.timedelta(hours=30), 2], [datetime.timedelta(-0.5), 4]]
    table = read_table(with_cell("A5", 1.5, "h:mm", rows))
    assert table.column("time").values.tolist() == [7.25, 30, -12, 36]
    with pytest.raises(InputError, match="formatted as a duration"):
        read_table(with_cell("A5", 1e12, "[h]:mm", rows))


@pytest.mark.parametrize(
    ("kind", "cells", "span"),
    [
        (pa.time64("ns"), [1, 3600 * 10**9 + 1], 1),
        (pa.duration("ns"), [1, 7200 * 10**9 + 1], 2),
        (pa.timestamp("ns", "UTC"), [1, 86400 * 10**9 + 1], 1),
        (pa.date32(), [0, 5_000_000], 5_000_000),
        (pa.timestamp("ms"), [0, 86_400_000 * 5_000_000], 5_000_000),
        (pa.timestamp("ms", "Europe/Paris"), [0, 86_400_000 * 5_000_000], 5_000_000),
    ],
    ids=str,
)
def test_parquet_times_that_python_has_no_type_for(kind, cells, span):
    pyarrow.parquet.write_table(pa.table({"t": pa.array(cells, kind), "y": [1, 3]}), file := io.BytesIO())
    table = read_table(file.getvalue())
    assert np.ptp(make_dataset(table, ("t",), "y").inputs) == pytest.approx(span)
    assert len(table.preview(5)) == 2


def test_whole_numbers_under_the_name_of_a_date_in_a_frame():
    frame = pd.DataFrame({"date": [20231230, 20240102], "y": [1, 3]})
    dataset = make_dataset(read_table(frame), ("date",), "y")
    assert dataset.inputs.tolist() == dataset.encode(frame).tolist() == [[0], [3]]


def test_a_frame_of_every_type():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 4], "Int64"),
            ("a", "b"): pd.array([True, False, False, True], "boolean"),
            "size": pd.Categorical([2, 1, 1, 2]),
            "day": pd.date_range("2024-01-01", periods=4, tz="UTC"),
            "price": ["$1.50", "$2", "$3", "$4"],
            "mixed": [decimal.Decimal("1.5"), 2, 3.125, "4"],
            "y": np.array([1, 2, 3, 5], np.float32),
        }
    )
    table = read_table(frame)
    dataset = make_dataset(table, table.columns[:-1], "y")
    assert dataset.names == ("0", "a b=True", "size=2", "day", "price", "mixed")
    assert dataset.inputs.tolist() == [[1, 1, 1, 0, 1.5, 1.5], [3, 0, 0, 2, 3, 3.125], [4, 1, 1, 3, 4, 4]]
    assert dataset.lines.tolist() == [1, 3, 4]


def test_a_frame_is_not_copied_yet_later_edits_do_not_reach_the_table():
    frame = FRAME.copy()
    table = read_table(frame)
    assert np.shares_memory(table.column("hours").values, frame["hours"].to_numpy())
    frame.iloc[0, 0] = 99
    assert make_dataset(table, ("hours",), "grade").inputs[0, 0] == 1.234


def test_a_total_in_the_index_is_left_out():
    frame = FRAME.copy()
    frame.loc["Total"] = frame.sum()
    assert read_table(frame).rows == 4


def test_an_edited_preview_reads_back():
    table = read_table(
        b"Title\nname;day;hours;grade\nA;13/01/2024;1,5;40 %\nB;01/02/2024;?;55 %\nC;02/02/2024;3;60 %\n"
    )
    preview = table.preview(10)
    assert preview.index.tolist() == [3, 4, 5]
    preview.loc[4, "hours"] = 2.0
    dataset = make_dataset(read_table(preview), ("day", "hours"), "grade")
    assert (dataset.inputs.tolist(), dataset.lines.tolist()) == ([[0, 1.5], [19, 2], [20, 3]], [3, 4, 5])


@pytest.mark.parametrize("frame", [pd.DataFrame(), FRAME[:0], FRAME[["hours"]]])
def test_frames_that_are_no_table(frame):
    with pytest.raises(InputError):
        read_table(frame)
