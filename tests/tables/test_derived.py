"""Formulas, filters and categories, against the same work done in pandas."""

import numpy as np
import pandas as pd
import pytest

from gdviz.errors import InputError
from gdviz.tables.choose import guess_columns
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table

rng = np.random.default_rng(0)
ROWS = 40
FRAME = pd.DataFrame(
    {
        "a": rng.uniform(1, 5, ROWS),
        "floor area": rng.uniform(30, 90, ROWS),
        "exp": rng.uniform(0, 9, ROWS),
        "a-b": rng.normal(size=ROWS),
        "2020": rng.normal(size=ROWS),
        "it's `odd` (m²)": rng.uniform(1, 2, ROWS),
        "sqrt(a)": rng.normal(size=ROWS),
        "age": np.r_[np.nan, np.arange(1.0, ROWS) * 2],
        "hour": np.tile([9, 10, 14, 2], 10),
        "region": np.tile(["north", "Trinidad and Tobago", "<=50K", "east"], 10),
        "day": pd.date_range("2024-01-01 08:00", periods=ROWS),
        "y": rng.normal(size=ROWS),
    }
)
TABLE, F = read_table(FRAME), FRAME


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log(a)", np.log(F.a)),
        ("LOG10( A )", np.log10(F.a)),
        ("np.log1p(a)", np.log1p(F.a)),
        ("a × floor area² − 1", F.a * F["floor area"] ** 2 - 1),
        ("exp^2 + exp(a)", F.exp**2 + np.exp(F.a)),
        ("a-b*2", F["a-b"] * 2),
        ("a*2020 + `2020`", F.a * 2020 + F["2020"]),
        ("1/`it's ``odd`` (m²)`", 1 / F["it's `odd` (m²)"]),
        ('max("floor area", 50) * a * exp / hour', np.maximum(F["floor area"], 50) * F.a * F.exp / F.hour),
        ("sqrt(a)", F["sqrt(a)"]),  # a real column wins
    ],
)
def test_a_formula_gives_the_same_for_training_rows_and_for_new_ones(text, expected):
    dataset = make_dataset(TABLE, (text,), "y")
    assert dataset.names == (text,)
    np.testing.assert_allclose(dataset.inputs[:, 0], expected, rtol=1e-12)
    np.testing.assert_allclose(dataset.encode(FRAME), dataset.inputs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("log(areas)", "no column “areas”"),
        ("lg(a)", "not a function"),
        ("log(a", "never closed"),
        ("a (2021)", "put a sign"),
        ("2+2", "none of the columns"),
        ("a + log(0)", "has no value"),
        ("a*region", "is a category"),
        ("log(day)", "holds dates"),
        ("log(-a)", "needs -a above 0"),
        ("__import__('os').getcwd()", "cannot be used as a formula"),
        ("a+" * 300 + "a", "at most 500"),
        ("(" * 200 + "a" + ")" * 200, "nested too deeply"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        make_dataset(TABLE, (text,), "y")


def test_rows_outside_a_domain_are_counted_apart_from_missing_ones():
    dataset = make_dataset(TABLE, ("log(age - 6)",), "y")
    assert (len(dataset.target), dataset.rows_dropped) == (36, 4)
    assert [len(group.lines) for group in dataset.omitted] == [1, 3]
    assert "line 2: log(age - 6) needs age - 6 above 0" in dataset.notices[-1].text


@pytest.mark.parametrize(
    ("x", "y", "warned"), [("a", "log(a)", True), ("y / a", "y", True), ("a", "y / a", False), ("log(a)", "y", False)]
)
def test_an_input_that_holds_the_target_gets_a_warning(x, y, warned):
    assert any("same values as the target" in notice.text for notice in make_dataset(TABLE, (x,), y).notices) == warned


def test_a_target_is_never_guessed_as_an_input_to_its_own_log():
    assert guess_columns(read_table(FRAME[["a", "exp"]]), (), "log(a)") == (("exp",), "log(a)")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("age < 60", F.age < 60),
        ("not age < 60", F.age >= 60),  # a missing age meets neither
        ("age != 4", F.age.notna() & (F.age != 4)),
        ("10 <= age < 30 or region == 'north'", F.age.between(10, 29) | (F.region == "north")),
        ("(a + exp) * 2 > floor area / 5", (F.a + F.exp) * 2 > F["floor area"] / 5),
        ("(hour = 9 OR hour = 2) and a > 2", F.hour.isin([9, 2]) & (F.a > 2)),
        ("(hour == 9) | (a > 4) & (exp > 3)", (F.hour == 9) | (F.a > 4) & (F.exp > 3)),
        ("|a-b| < 1", F["a-b"].abs() < 1),
        ('region in (North, "Trinidad and Tobago")', F.region.str.contains("north|Trin")),
        ("region != <=50K and hour not in [9]", (F.region != "<=50K") & (F.hour != 9)),
        ("day <= 2024-01-10", F.day < "2024-01-11"),
        ("2024-01-05 12:00 < day", F.day > "2024-01-05 12:00"),
        ("day <= 2024-01", F.day.dt.month == 1),
        ("Jan 2024 < day", F.day.dt.month == 2),
        ("day in (2024-W02, 2024-02-01)", (F.day.dt.isocalendar().week == 2) | (F.day.dt.day_of_year == 32)),
        ("day = 2024-Q1 and a > (2)", F.a > 2),
        ("a < 2,5", F.a < 2.5),
    ],
)
def test_a_filter_keeps_the_rows_that_pandas_keeps(condition, expected):
    dataset = make_dataset(TABLE, ("a",), "y", where=(condition,))
    np.testing.assert_array_equal(dataset.target, F.y[expected])
    assert (dataset.rows_filtered, dataset.rows_dropped) == ((~expected).sum(), 0)


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("age", "compares nothing"),
        ("age <", "One side"),
        ("age < 60 and", "comparison is missing"),
        ("ages < 60", "no column “ages”"),
        ("region = south", "is never “south”"),
        ("region > 3", "does not hold numbers"),
        ("day > soon", "write a date"),
        ("1 < 2", "is a column"),
        ("age > 1000", "keeps 0 of 40 rows"),
        ("age < 1,500", "could be 1500 or 1.5"),
        ("age < 50k", "no column “k”"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(condition, cause):
    with pytest.raises(InputError, match=cause) as error:
        make_dataset(TABLE, ("a",), "y", where=(condition,))
    assert error.value.setting == "where"


@pytest.mark.parametrize(
    ("cells", "condition"),
    [
        (("$90,000", "$240,000", "$1,260,000"), "x < $250,000"),
        (("$90,000", "$240,000", "$1,260,000"), "250,000 > x"),
        (("$90,000", "$240,000", "$1,260,000"), "x in (90,000, $240,000)"),
        (("90.000,50", "240.000", "1.260.000"), "x < 250.000"),
        (("0,5", "1,2", "1,3"), "x < 1,250"),
        (("55%", "65%", "75%"), "x <= 65%"),
    ],
)
def test_a_filter_reads_a_number_as_its_column_would(cells, condition):
    table = read_table("".join(f"{cell};{y}\n" for cell, y in zip(("x", *cells), "y124", strict=True)).encode())
    assert make_dataset(table, ("x",), "y", where=(condition,)).target.tolist() == [1, 2]


def test_codes_become_levels_in_their_numeric_order():
    dataset = make_dataset(TABLE, ("hour",), "y", category=("Hour",))
    assert dataset.names == ("hour=9", "hour=10", "hour=14")
    for typed in ([10.0, 2.0], ["10.0", "02"]):
        assert dataset.encode(pd.DataFrame({"hour": typed})).tolist() == [[0, 1, 0], [0, 0, 0]]
    with pytest.raises(InputError, match="must be one of"):
        dataset.encode(pd.DataFrame({"hour": [3]}))
    with pytest.raises(InputError, match="300 different values"):
        make_dataset(read_table(pd.DataFrame({"x": np.arange(300.0), "y": 1.5})), ("x",), "y", category=("x",))


@pytest.mark.parametrize(
    ("values", "offered"),
    [
        (rng.lognormal(3, 1.2, 300), [{"x": ("log(`net pay`)",)}]),
        (np.r_[0, rng.lognormal(3, 1.2, 299)], [{"x": ("log(`net pay` + 1)",)}]),
        (rng.lognormal(3, 1.2, 300) - 5, []),
        (np.r_[500, rng.uniform(5, 9, 299)], []),  # one stray value is no tail
    ],
)
def test_a_log_is_offered_for_a_long_tail(values, offered):
    table = read_table(pd.DataFrame({"net pay": values, "y": np.linspace(1, 2, 300)}))
    assert [notice.remedy.changes for notice in make_dataset(table, ("net pay",), "y").notices] == offered
    for changes in offered:
        after = make_dataset(table, changes["x"], "y")
        assert (after.notices, after.rows_dropped) == ((), 0)
