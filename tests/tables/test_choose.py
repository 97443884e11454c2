"""The first guess at the columns, and what is said when there is none."""

import pytest

from gdviz.errors import InputError
from gdviz.tables.choose import guess_columns
from gdviz.tables.reader import read_table

CELLS = {
    "number": "20163 20152 20169 20103 20170 20158",
    "seat": "7 3 12 5 9 1",
    "a": "2.7 4.4 2.9 7.9 3.2 2.3",
    "b": "60 65 58 77 52 50",
    "bit": "0 1 1 0 1 0",
    "sign": "-1 1 1 -1 1 -1",
    "word": "no yes yes no yes no",
    "remark": "late  resit late  ",
}


@pytest.mark.parametrize(
    ("header", "columns", "x", "y"),
    [
        ("Student,Study time,Result,Note", "number a b remark", "Study time", "Result"),
        ("Kandidat,Zeit,Punkte,Bemerkung", "number a b remark", "Zeit", "Punkte"),
        ("Participant,sleep,recall", "seat a b", "sleep", "recall"),
        ("sleep,recall,Comments", "a b word", "sleep", "recall"),
        ("", "a b bit", "col1", "col3"),
        ("", "a b word", "col1", "col3"),
        ("width,length,kind", "a b sign", "width", "kind"),
        ("Exam 1,Exam 2,Admitted", "a b bit", "Exam 1", "Admitted"),
        ("area,price,garage", "a b bit", "area", "price"),
        ("height,weight,male", "a b bit", "height", "weight"),
    ],
)
def test_the_guess_is_what_a_person_would_pick(header, columns, x, y):
    rows = zip(*(CELLS[name].split(" ") for name in columns.split()), strict=True)
    text = "\n".join([header] * bool(header) + [",".join(row) for row in rows])
    assert guess_columns(read_table(text.encode())) == ((x,), y)


@pytest.mark.parametrize(
    ("text", "chosen", "words"),
    [
        ("x,y\n1,2", {}, "only 1 row of data.*Add more rows"),
        ("x,y\n1,2", {"x": ("x",), "y": "y"}, "only 1 row"),
        ("fruit,colour\nfig,green\nplum,red\nkiwi,brown", {}, "“colour” holds text, such as “green” on line 2"),
        (
            "hours,grade\n1,about 40\n2,50ish or so\n3,over 60",
            {},
            "but “grade” holds text, such as “about 40” on line 2",
        ),
        ("x,y\n1,\n2,\n3,", {"x": ("x",)}, "“y” is empty"),
        ("x,y\n5,1\n5,2\n5,4", {}, "predict “y” from.*“x” has only one value"),
        ("name,grade\nA,1\nB,5\nC,3", {}, "predict “grade” from.*“name” holds text"),
        ("id,grade\n4,1\n9,5\n2,3", {}, "To use “id” all the same, choose it as x"),
        (
            "x,y\n" + "".join(f"{i / 7},{'abcdefghijk'[i % 11]}\n" for i in range(33)),
            {},
            "“y” has 11 classes.*pick out one class",
        ),
        ("x,y\n1,2\n3,5", {"x": ("x", "y")}, "Take the target out of x"),
    ],
)
def test_without_a_guess_the_cause_and_the_next_step_are_named(text, chosen, words):
    with pytest.raises(InputError, match=words):
        guess_columns(read_table(text.encode()), **chosen)
