import numpy as np
import pandas as pd
import pytest

from gdviz import limits
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.settings import CompareSettings
from gdviz.tables.choose import guess_columns
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table

TABLE = read_table(
    b"name,id,credits,day,sex,band,hours,grade,age\n"
    b"A,7,10,2024-01-03,male,low,1.5 h,40,20\n"
    b"B,3,10,2024-01-01,Female,mid,2 h,55,\n"
    b"C,9,10,2024-01-11,MALE,top,6 h,70,22\n"
    b"D,4,10,2024-01-02,female,low,?,50,19\n"
    b"E,1,10,2024-01-05,male,mid,8 h,90,31\n"
)


def target_of(values, positive=None):
    table = read_table(pd.DataFrame({"x": np.arange(len(values)), "y": values}))
    dataset = make_dataset(table, ("x",), "y", positive=positive)
    return dataset.target.tolist(), dataset.classes


def test_encoding():
    dataset = make_dataset(TABLE, ("Hours ", "sex", "day"), "GRADE")
    assert (dataset.x, dataset.y) == (("hours", "sex", "day"), "grade")
    assert (dataset.names, dataset.indicator) == (("hours", "sex=male", "day"), (False, True, False))
    assert dataset.inputs.tolist() == [[1.5, 1, 2], [2, 0, 0], [6, 1, 10], [8, 1, 4]]
    assert (dataset.lines.tolist(), dataset.rows_dropped) == ([2, 3, 4, 6], 1)
    day = dataset.describe("Day")
    assert (day.kind, day.lowest_text, day.highest_text, day.highest) == ("date", "2024-01-01", "2024-01-11", 10)


def test_new_rows_are_encoded_like_the_training_rows():
    dataset = make_dataset(TABLE, ("hours", "band", "day"), "grade")
    new = pd.DataFrame({"DAY": ["2023-12-31", None], "band": ["TOP", ""], "hours": ["2,5 h", 3]})
    np.testing.assert_array_equal(dataset.encode(new), [[2.5, 0, 1, -1], [3, np.nan, np.nan, np.nan]])
    assert dataset.encode(new.assign(day=pd.Timestamp("2024-01-04"), hours=1))[0].tolist() == [1, 0, 1, 3]
    assert dataset.encode(new[:0]).shape == (0, 4)
    for frame, words in [
        (new.assign(band="other"), "“low”, “mid”, “top”"),
        (new.assign(hours="90 min"), "a number"),
        (new.assign(DAY="01/02/2024"), "a date"),
        (new.drop(columns="hours"), "no column “hours”"),
    ]:
        with pytest.raises(InputError, match=words):
            dataset.encode(frame)


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [
        ("credits", "grade", "“credits” is “10” in every row"),
        ("grade", "Grade", "“grade” is the target"),
        ("name", "grade", "“name” holds identifiers"),
        ("huors", "grade", "no column “huors”.*“hours”"),
    ],
)
def test_refusals_name_the_column(x, y, words):
    with pytest.raises(InputError, match=words):
        make_dataset(TABLE, (x,), y)


def test_too_few_rows():
    with pytest.raises(InputError, match="at least 2 rows"):
        make_dataset(read_table(b"x,y\n1,2\n3,\n"), ("x",), "y")


@pytest.mark.parametrize(("limit", "value"), [("MODEL_INPUTS", 2), ("MODEL_VALUES", 11)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=r"limit.*“band” makes 2"):
        make_dataset(TABLE, ("hours", "band"), "grade")


@pytest.mark.parametrize(
    ("values", "positive", "expected"),
    [
        ([1, 0, 1], None, ([1, 0, 1], ("0", "1"))),
        ([1, 0, 1], "0", ([0, 1, 0], ("1", "0"))),
        ([True, False, True], None, ([1, 0, 1], ("False", "True"))),
        (["pass", "fail", "pass"], None, ([1, 0, 1], ("fail", "pass"))),
        (["yes", "zero", "yes"], None, ([1, 0, 1], ("zero", "yes"))),
        (["a", "b", "c", "b"], "B", ([0, 1, 0, 1], ("not b", "b"))),
        ([3, 1, 2], "2.0", ([0, 0, 1], ("not 2", "2"))),
        ([1, 2, 1], None, ([1, 2, 1], None)),
        ([1, 1, 1], None, ([1, 1, 1], None)),
        ([0, 0.5, 1], None, ([0, 0.5, 1], None)),
    ],
)
def test_classes(values, positive, expected):
    assert target_of(values, positive) == expected


def test_an_unknown_class_lists_the_real_ones():
    with pytest.raises(InputError, match="“a”, “b”") as error:
        target_of(["a", "b", "a"], "c")
    assert error.value.setting == "positive"


@pytest.mark.parametrize("code", ["-200", "-999", "-99.9", "9999", "-1"])
def test_a_likely_code_is_pointed_out_and_can_be_applied(code):
    table = read_table(f"x,y\n1,3.5\n2,{code}\n3,4\n4,{code}\n5,9\n6,7\n".encode())
    (notice,) = make_dataset(table, ("x",), "y", ("none",)).notices
    assert notice.warning and notice.remedy.changes == {"missing": ("none", code)}
    assert make_dataset(table, ("x",), "y", **notice.remedy.changes).target.tolist() == [3.5, 4, 9, 7]


@pytest.mark.parametrize("values", [[70, 85, 99, 60], [-200, -150, -20, 90], [-1, 0, 1, -1, 2], [88, 91, 99, 90, 92]])
def test_ordinary_extremes_are_not_codes(values):
    assert make_dataset(read_table(pd.DataFrame({"x": values, "y": range(len(values))})), ("x",), "y").notices == ()


def test_words_can_be_marked_missing():
    dataset = make_dataset(TABLE, ("band",), "grade", missing=("TOP",))
    assert (dataset.names, dataset.rows_dropped) == (("band=mid",), 1)


def test_extreme_values_pass_quietly():
    table = read_table(b"x,y\n1e308,1e-300\n-1e308,2e-300\n1.7e308,-999\n1.7e308,4e-300\n1e308,0\n1e308,1e300\n")
    assert make_dataset(table, guess_columns(table)[0], "y").inputs[:2, 0].tolist() == [1e308, -1e308]


@pytest.mark.parametrize("codes", [(-1, 1), (1, 2), (2, 4), (0, 1, 2), (1, 2, 3)])
def test_codes_for_classes_get_an_offer_that_works(codes):
    frame = pd.DataFrame({"x": np.arange(12.0), "y": np.resize(codes, 12)})
    race = Comparison(read_table(frame), CompareSettings().changed(x=("x",), y="y"))
    (notice,) = race.dataset.notices
    assert "log" in notice.text
    followed = race.changed(**notice.remedy.changes).dataset
    assert (followed.target.tolist(), followed.notices) == (list(map(codes.index, frame["y"])), ())


@pytest.mark.parametrize("values", [[1, 2, 3], [1, 2, 3, 4, 5] * 3, [1.5, 2.5] * 4, [40, 60] * 4])
def test_amounts_get_no_such_offer(values):
    assert make_dataset(read_table(pd.DataFrame({"x": range(len(values)), "y": values})), ("x",), "y").notices == ()


def test_guesses():
    assert guess_columns(TABLE) == (("hours",), "grade")
    assert guess_columns(TABLE, y="HOURS") == (("grade",), "hours")
    assert guess_columns(TABLE, x=("Grade",)) == (("grade",), "age")
    assert guess_columns(read_table(b"hours,nap,passed\n1,6,no\n5,8,yes\n2,7,no\n9,5,yes")) == (
        ("hours",),
        "passed",
    )
    plain = read_table(b",PupilID,term,a,b,fee\n0,71,1,3,4,5\n1,35,1,5,2,5\n2,90,1,4,9,5\n")
    assert guess_columns(plain) == (("a",), "b")
