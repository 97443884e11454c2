"""Files in many forms, which must all give the clean file's numbers, or a clear refusal."""

import gzip

import numpy as np
import pytest

from gdviz import limits
from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions

HOURS = [1.5, 2.25, 4.0, 5.5, 7.0, 3.5]
GRADES = [48.5, 55.0, 61.5, 72.0, 80.5, 60.0]


def body(form, times=1):
    pairs = list(zip(HOURS, GRADES, strict=True)) * times
    rows = (
        form.format(n=n, h=h, g=g, hc=str(h).replace(".", ","), gc=str(g).replace(".", ","))
        for n, (h, g) in enumerate(pairs, 1)
    )
    return "\n".join(rows) + "\n"


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, ReadOptions(**options))


PAIR, NAMED = "{h},{g}", "P{n},{h},{g}"
FORMS = {
    "tabs": ("hours\tgrade\n", "{h}\t{g}", ""),
    "tabs and decimal commas": ("hours\tgrade\n", "{hc}\t{gc}", ""),
    "semicolons and decimal commas": ("hours;grade\n", "{hc};{gc}", ""),
    "spaces and decimal commas": ("hours grade\n", "{hc} {gc}", ""),
    "quoted decimal commas": ("hours,grade\n", '"{hc}","{gc}"', ""),
    "aligned": ("  hours     grade\n", "  {h:6}  {g:8}  ", ""),
    "aligned, then a tab and a name": ("hours   grade\tcar\n", '{h:<8}{g}\t"model {n} de luxe"', ""),
    "comment sign on the header": ("# a note\n# hours grade\n", "{h} {g}", ""),
    "comment sign with commas": ("# hours,grade\n", PAIR, ""),
    "labelled header": ("Study 12\n\nLines: 4 to 9\nData:  hours  grade\n", "  {h}   {g}", ""),
    "markdown": ("| hours | grade |\n|---|---|\n", "| {h} | {g} |", ""),
    "code fence": ("```csv\nhours,grade\n", PAIR, "```\n"),
    "sep line": ("sep=;\nhours;grade\n", "{h};{g}", ""),
    "spaces after commas": ("name, hours, grade\n", '"P, {n}", {h}, {g}', ""),
    "space before a quote": ("hours, name, grade\n", '{h}, "P, {n}", {g}', ""),
    "names with spaces": ("full name,hours,grade\n", "pupil no {n} of class b,{h},{g}", ""),
    "apostrophes and inches": ("item,hours,grade\n", "O'{n} 5\" pipe,{h},{g}", ""),
    "lists in cells": ("tags,hours,grade\n", "a;b;c{n},{h},{g}", ""),
    "commas in cells": ("name\thours\tgrade\n", "P, {n}, b\t{h}\t{g}", ""),
    "padded names": ("\ufeff\u00a0Hours ,GRADE\u00a0\n", PAIR, ""),
    "title": ("Term report, spring 2026\n\nhours,grade\n", PAIR, ""),
    "title touching": ("Results\nhours,grade\n", PAIR, ""),
    "details": ("Course,Statistics\nYear,2026\nPupils,6\n\nhours,grade\n", PAIR, ""),
    "details touching": ("Course,Statistics\nYear,2026\nhours,grade\n", PAIR, ""),
    "padded details": ("Course,Statistics,\nYear,2026,\nPupils,6,\nname,hours,grade\n", NAMED, ""),
    "details, then a gap": ("Year,2026\nPupils,6\n\nname,hours,grade\n", NAMED, ""),
    "group names": ("Pupil,Results,\nname,hours,grade\n", NAMED, ""),
    "repeated group names": ("Results,Results\nhours,grade\n", PAIR, ""),
    "units": ("hours,grade\nh,points\n", PAIR, ""),
    "units in brackets": ("name,hours,grade\n,(h),(%)\n", NAMED, ""),
    "units with a label": ("name,hours,grade\nunits,h,out of 100\n", NAMED, ""),
    "units as dashes": ("name,hours,grade\n,-,-\n", NAMED, ""),
    "column numbers": ("hours,grade\n(1),(2)\n", PAIR, ""),
    "full marks without a label": ("name,hours,grade\n,10,100\n", NAMED, ""),
    "padding with NUL": ("name,hours,grade\n", "a long enough name {n}\0,{h},{g}", ""),
    "points possible": ("name,hours,grade\n,Manual Posting,\n  Points Possible,10.00,100.00\n", NAMED, ""),
    "maximum on top": ("name,hours,grade\nMax,10,100\n", NAMED, ""),
    "pandas index": (",hours,grade\n", "{n},{h},{g}", ""),
    "R row names": ('"hours" "grade"\n', '"{n}" {h} {g}', ""),
    "R row names, commas": ("hours,grade\n", NAMED, ""),
    "trailing separators": ("hours,grade\n", "{h},{g},", ""),
    "trailing separators on the header": ("hours,grade,,\n", PAIR, ""),
    "empty edges": (",,,,\n,hours,,grade,\n", ",{h},,{g},", ",,,,\n\n,,,,\n"),
    "double spacing": ("hours,grade\n\n", "{h},{g}\n", ""),
    "source line": ("hours,grade\n", PAIR, "\nSource: the register, 2026\n"),
    "padded footer": ("name,hours,grade\n", NAMED, "Exported from the school register,,\nPage 1 of 1,,\n"),
    "row count": ("hours|grade\n-----+-----\n", "{h}|{g}", "(6 rows)\n"),
    "second table": ("hours,grade\n", PAIR, "\nband,pupils\n1,3\n2,3\n"),
    "currency": ("hours,grade\n", "£{h},{g} €", ""),
    "units beside": ("hours,grade\n", "{h} h,{g}pts", ""),
    "scores": ("hours,grade\n", "{h}/10,{g} / 100", ""),
    "formula quotes": ("hours,grade\n", '="{h}",="{g}"', ""),
    "single quotes": ("'hours','grade'\n", "'{h}','{g}'", ""),
    "cells over two lines": ("hours,note,grade\n", '{h},"good,\nbut late",{g}', ""),
    "header over two lines": ('"full\nname",hours,grade\n', NAMED, ""),
}


@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_numbers(form, times):
    top, row, bottom = FORMS[form]
    dataset = make_dataset(read(top + body(row, times) + bottom), ("hours",), "grade")
    assert dataset.inputs[:, 0].tolist() == HOURS * times
    assert dataset.target.tolist() == GRADES * times
    assert dataset.rows_dropped == 0


def test_a_clean_file_has_no_notices_and_says_how_it_was_read():
    table = read("name,hours,grade\n" + body(NAMED))
    assert make_dataset(table, ("hours",), "grade").notices == ()
    assert table.read_as == ReadOptions(header_row=1, separator="comma", decimal="point", encoding="utf-8")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, end):
    table = read(("élève;durée;Größe\n" + body("P{n};{hc};£{gc}")).replace("\n", end).encode(encoding))
    assert table.columns == ("élève", "durée", "Größe")
    assert make_dataset(table, ("DURÉE",), "größe").target.tolist() == GRADES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("row", ["{h}°;{g}", "{h};{g} €", "{h}£;{g}\u00a0%"])
def test_symbols_do_not_mislead_the_encoding(row, encoding):
    table = read(("°C;Nº\n" + body(row)).encode(encoding))
    assert (table.columns, table.read_as.encoding) == (("°C", "Nº"), encoding)


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("Часы;Балл", "cp1251"),
        ("時間;点数", "cp932"),
        ("时间;成绩", "gbk"),
        ("시간;점수", "cp949"),
        ("año;£", "cp1252"),
        ("Größe;Gewicht", "cp1252"),
    ],
)
def test_code_pages(header, encoding):
    assert read(f"{header}\n{body('{hc};{gc}')}".encode(encoding)).columns == tuple(header.split(";"))


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            "Respondent ID,Cycle?,hours,grade\n,Response,Open-Ended Response,Response",
            "Respondent ID,Cycle?,hours,grade",
        ),
        ("Respondent ID,Cycle?,Tell us,\n,Response,hours,grade", "Respondent ID,Cycle?,hours,grade"),
        ("id,Q1,Q2,Q2\nID,Cycle?,Hours?,Grade?\n" + ",".join(['"{""ImportId"":""a""}"'] * 4), "id,Q1,Q2,Q2 (2)"),
    ],
)
@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
def test_a_survey_has_several_header_lines(header, names, times):
    table = read(f"{header}\n" + body("71{n},Yes,{h},{g}", times))
    assert (table.columns, table.rows) == (tuple(names.split(",")), 6 * times)
    assert table.left_out[0].lines.tolist() == list(range(2, header.count("\n") + 2))


def test_a_first_row_of_labelled_ratings_is_not_units():
    assert read("a,b\n1 - Poor,5 - Very good\n2,3\n3,4\n4,2\n").rows == 4


def test_the_encoding_can_be_set():
    data = ("čas,známka\n" + body(PAIR)).encode("cp1250")
    assert read(data, encoding="cp1250").columns == ("čas", "známka")
    for wrong in ("utf-8", "no-such-encoding", "hex"):
        with pytest.raises(InputError) as error:
            read(data, encoding=wrong)
        assert error.value.setting == "encoding"


@pytest.mark.parametrize("row", [PAIR, "{hc};{gc}", "{hc}\t{gc}", "{h} {g}", "{h},{g},kind-a", "P{n},{h},{g}"])
def test_no_header(row):
    table = read(body(row))
    names = [name for name in table.columns if table.kind(name) == "number"]
    assert table.columns[:2] == ("col1", "col2")
    assert make_dataset(table, (names[0],), names[1]).target.tolist() == GRADES
    assert table.read_as.header_row == 0


@pytest.mark.parametrize("first", ["?,?", "NA,3", "2,?"])
def test_a_first_row_with_gaps_is_not_a_header(first):
    dataset = make_dataset(read(f"{first}\n" + body(PAIR)), ("col1",), "col2")
    assert (dataset.target.tolist(), dataset.rows_dropped) == (GRADES, 1)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("country,1990,2000", NAMED),
        ("land,1990,2000,2010", "P{n},{h},{g},{h}"),
        ("index,0,1", "{n},{h},{g}"),
        ("0,1,2", "{h},{g},{h}"),
        ("name,1,2", NAMED),
        ("dose,10,20", "{n},{h},{g}"),
        ("100m,400m", PAIR),
        ("place,1/22/20,1/23/20", NAMED),
    ],
)
def test_headers_that_look_like_values(header, row):
    table = read(header.replace("index", "") + "\n" + body(row))
    assert (table.columns, table.rows) == (tuple(header.split(",")), 6)


def test_a_title_or_the_header_of_one_column_is_a_warning():
    assert read("grade\n1,5\n2,5\n3,5\n").notices[-1].warning


def test_aligned_names_may_have_spaces():
    table = read("Full name   Hours studied   Final grade\n" + body("P{n}     {h}     {g}"))
    assert table.columns == ("Full name", "Hours studied", "Final grade")


def test_a_late_accent_decides_the_encoding():
    table = read(("name,hours,grade\n" + body(NAMED, 400) + "é,1,2\n").encode("cp1252"))
    assert table.row(2400) == ("é", "1", "2")


def test_merged_and_repeated_names():
    assert read("name,Spring,,Autumn,\n,hours,grade,hours,grade\n" + body("P{n},{h},{g},{h},{g}")).columns == (
        ("name", "Spring hours", "Spring grade", "Autumn hours", "Autumn grade")
    )
    assert read("a,a,,a (2)\n" + body("{h},{g},{h},{g}")).columns == ("a", "a (3)", "col3", "a (2)")


def test_header_row_and_separator_can_be_set():
    text = "first;second\nhours;grade\n" + body("{h};{g}")
    assert read(text, header_row=2, separator="semicolon").columns == ("hours", "grade")
    assert read(body(PAIR), header_row=1).columns == ("1.5", "48.5")
    assert read("dose,10,20\n" + body("{n},{h},{g}"), header_row=0).rows == 7
    assert read("prose\n" * 500 + "hours;grade\n" + body("{h};{g}"), header_row=501).lines[0] == 502
    with pytest.raises(InputError, match="Line 99") as error:
        read(text, header_row=99)
    assert error.value.setting == "header_row"


def test_a_long_preamble_is_passed_over():
    table = read("# note on the method\n" * 700 + "hours,grade\n" + body(PAIR, 70))
    assert (table.columns, table.rows, table.lines[0]) == (("hours", "grade"), 420, 702)


@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
def test_every_row_left_out_has_its_line(times):
    rows = body(NAMED, times)
    text = f'Report\nname,hours,grade\n{rows}"two\nlines",1,2\n\nlong,1,2,3\nshort,1\n'
    text += "gap,?,2\nname,hours,grade\nlast,3,4\n"
    dataset = make_dataset(read(text), ("hours",), "grade")
    end = 2 + 6 * times
    assert dataset.left_out(10).to_numpy().tolist() == [
        [1, "above the table"],
        [end + 3, "empty row"],
        [end + 4, "more cells than the table has columns"],
        [end + 5, "“grade” is missing"],
        [end + 6, "“hours” is missing"],
        [end + 7, "the header again"],
    ]
    assert dataset.lines[-3:].tolist() == [end, end + 1, end + 8]
    assert dataset.rows_dropped == 3


def test_a_short_row_between_spaces_is_not_shifted():
    dataset = make_dataset(read("hours grade age\n" + body("{h} {g} 1{n}") + "70 12\n3 4 5\n"), ("hours",), "grade")
    assert (dataset.target.tolist(), dataset.rows_dropped) == ([*GRADES, 4], 1)


@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
@pytest.mark.parametrize("closed", ["Q", 'Q"'])
def test_a_stray_quote_is_refused_with_its_line(times, closed):
    text = "name,hours,grade\n" + body(NAMED, times) + f'"P,1,2\n{closed},3,4\nR,5,6\n'
    with pytest.raises(InputError, match=f"line {6 * times + 2} ") as error:
        read(text)
    assert error.value.setting == "quotes"
    assert read(text, quotes="plain").rows == 6 * times + 3


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "empty"),
        (b" \n\r\n", "empty"),
        (b",,\n,,\n", "empty"),
        (b"hours,grade\n", "no rows"),
        (b"grade\n1\n2\n3\n", "1 column"),
        (b"final grade\n1.5\n2.5\n3.5\n", "1 column"),
        (b"hours,grade\n1,5,48,5\n2,5,55,5\n", "2 names"),
        (np.random.default_rng(0).bytes(3000), "not a table"),
        (b"\0" * 100, "not a table"),
        (gzip.compress(b"a,b\n1,2\n" * 50, mtime=0), "not a table"),
        (b"%PDF-1.7\n1 0 obj\n", "not a table"),
        (b'[{"a": 1, "b": 2}]', "not a table"),
        (b"% a comment\n@RELATION picnic\n@attribute a real\n@data\n1,2\n", "ARFF"),
        (b"PK\x03\x04 cut short", "workbook"),
        (b"\xd0\xcf\x11\xe0 cut short", "workbook"),
        (b"PAR1\x15 cut short", "Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        read(data)


def test_paths(tmp_path):
    path = tmp_path / "marks.XLSX"  # The contents decide, not the name.
    path.write_text("hours,grade\n" + body(PAIR))
    assert read_table(path).rows == read_table(str(path)).rows == 6
    for source, words in [(tmp_path, "folder"), (tmp_path / "no.csv", "no file"), ("a\0b", "cannot be opened")]:
        with pytest.raises(InputError, match=words):
            read_table(source)


@pytest.mark.parametrize(("limit", "value"), [("FILE_BYTES", 20), ("ROWS", 5), ("COLUMNS", 2)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        read("name,hours,grade\n" + body(NAMED))


def test_bad_options_name_their_setting():
    with pytest.raises(InputError, match="“point”, “comma”") as error:
        ReadOptions(decimal="dot")
    assert error.value.setting == "decimal"
