"""Numbers, dates and categories, as people write them."""

import numpy as np
import pandas as pd
import pytest

from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions


def table_of(cells, separator=",", other="{}", name="x", **options):
    rows = [f'"{cell}"{separator}{other.format(n * n + 2)}' for n, cell in enumerate(cells)]
    return read_table("\n".join([f"{name}{separator}y", *rows]).encode(), ReadOptions(**options))


def fit(*args, **options):
    table = table_of(*args, **options)
    return make_dataset(table, table.columns[:1], "y")


def values(*args, **options):
    return fit(*args, **options).inputs[:, 0].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1 234,5", "2\u00a0000", "3\u202f000,25"], [1234.5, 2000, 3000.25]),
        (["1'234.5", "2’000"], [1234.5, 2000]),
        (["1,23,456", "12,34,567.5"], [123456, 1234567.5]),
        (["$1,234", "$56", "-$7", "($8)", "$(9)", "$-3"], [1234, 56, -7, -8, -9, -3]),
        (["1,5 €", "-2,25 €"], [1.5, -2.25]),
        (["USD 3", "USD 4.5"], [3, 4.5]),
        (["−1.5", "(2.5)", "3.5-", "+4", "１２"], [-1.5, -2.5, -3.5, 4, 12]),
        (["1.5E+03", "2,5e-1", "1.0D2", ".5", "5."], [1500, 0.25, 100, 0.5, 5]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1 hour", "2 hours", "3.5 Hours"], [1, 2, 3.5]),
        (["40 m2", "55 m²"], [40, 55]),
        (["20°C", "-3.5 °C"], [20, -3.5]),
        (["7 / 10", "8.5/10"], [7, 8.5]),
        (["1e300", "-1e300", "1e-300"], [1e300, -1e300, 1e-300]),
        (["0.1000000000000000055511151231257827", "9007199254740993"], [0.1, 9007199254740992]),
    ],
)
def test_numbers(cells, expected):
    assert values(cells) == expected


@pytest.mark.parametrize("gap", ["", " ", "NA", "n/a", "?", "-", "..", "NaN", "inf", "-Infinity", "#DIV/0!", "None"])
def test_missing_values_are_dropped_without_alarm(gap):
    dataset = fit(["1.5", gap, "2", "3"])
    assert (dataset.inputs[:, 0].tolist(), dataset.rows_dropped) == ([1.5, 2, 3], 1)
    assert not any(notice.warning for notice in dataset.notices)


@pytest.mark.parametrize("cell", ["about 5", "5k", "<5", "3-4", "1.2.3", "12:30", "1,23,4", "5 6", "2026-01-05"])
def test_an_unreadable_cell_is_dropped_with_a_warning(cell):
    dataset = fit(["1.5", "2", cell, "3"])
    assert dataset.inputs[:, 0].tolist() == [1.5, 2, 3]
    assert dataset.notices[0].warning and f"“{cell}” on line 4" in dataset.notices[0].text


def test_thousands_or_decimals_is_asked_only_where_it_matters():
    cells = ["1,234", "5,678", "12"]
    with pytest.raises(InputError, match=r"1234 or 1\.234") as error:
        fit(cells)
    assert error.value.setting == "decimal"
    assert values(cells, decimal="point") == values(cells, other="{}.5") == [1234, 5678, 12]
    assert values(cells, decimal="comma") == values(cells, ";", other="{},5") == [1.234, 5.678, 12]
    table = read_table(b'a,b,c\n"1,234",1,2\n"2,345",2,5\n')
    assert make_dataset(table, ("b",), "c").notices == ()


def test_three_digits_after_a_point():
    cells = ["1.234", "5.678", "12"]
    assert (values(cells), fit(cells).notices) == ([1.234, 5.678, 12], ())
    assert values(cells, ";", other="{},5") == [1234, 5678, 12]
    (notice,) = fit(cells, ";").notices
    assert notice.warning and values(cells, ";", **notice.remedy.changes) == [1234, 5678, 12]
    assert fit(cells, other='"{},5"').notices[0].warning


@pytest.mark.parametrize("cells", [["5 kg", "300 g", "2 kg"], ["$5", "€6", "$7"], ["7/10", "15/20", "3/10"]])
def test_mixed_units_are_refused(cells):
    with pytest.raises(InputError, match="mixes units"):
        fit(cells)


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2024-03-01", "2024-02-28", "2024-03-02 12:00"], [2, 0, 3.5]),
        (["2024-01-01T00:00:00Z", "2024-01-01T13:00:00+01:00"], [0, 0.5]),
        (["2026/03/01 12:00:00 AM GMT+1", "2026/03/01 6:00:00 PM GMT+1"], [0, 0.75]),
        (["01/02/2024", "13/02/2024"], [0, 12]),
        (["01/02/24", "01/13/24"], [0, 11]),
        (["01.02.2024", "01.03.2024"], [0, 29]),
        (["3 Jan 2026", "Jan 5, 2026", "07-Jan-26", "Friday, 9 January 2026, 6:00 AM"], [0, 2, 4, 6.25]),
        (["2024-01", "2024-03"], [0, 60]),
        (["Jan 2024", "March 2024"], [0, 60]),
        (["Dec-19", "Jan-20", "Feb-20", "Mar-20"], [0, 31, 62, 91]),
        (["Dec-19", "Dec-20", "Dec-21"], [0, 366, 731]),
        (["Jan '24", "Sept 24", "Feb/24"], [0, 244, 31]),
        (["2024 JAN", "2024-Mar", "2024M2"], [0, 60, 31]),
        (["2020-Q1", "2020Q2", "2020 Q3", "Q4 2020", "Q1-21", "2Q21"], [0, 91, 182, 274, 366, 456]),
        (["2020-W53", "2021-W01", "2021-W03"], [0, 7, 21]),
        (["20140624T000000", "20140701T120000Z"], [0, 7.5]),
        (["2024年1月5日", "2024年2月5日"], [0, 31]),
        (["2024-01-01", "45294", "2024-01-09"], [0, 2, 8]),
        (["Jan-20", "Jan-21", "Feb-20", "Feb-21"], [0, 366, 31, 397]),
        (["Mär 22", "Mai 22", "févr.-22"], [28, 89, 0]),
        (["2021-04-01", "2021-10-01", "1/16/2021", "1/22/2021", "2021-03-02"], [0, 6, 12, 18, 30]),
        (["2021-01-04", "2021-01-10", "1/16/2021", "1/22/2021", "2021-02-03"], [0, 6, 12, 18, 30]),
        (["Jan-05-2024", "Feb-05-2024"], [0, 31]),
        (["01.02.2024", "01.13.2024"], [0, 11]),
        (["13-01-21", "02-02-21", "1/16/2021", "2/3/2021"], [0, 20, 3, 21]),
    ],
)
def test_dates_become_days_since_the_earliest(cells, days):
    assert values(cells) == days


def test_day_or_month_first_is_asked():
    cells = ["01/02/2024", "01/03/2024"]
    with pytest.raises(InputError, match="01/02/2024") as error:
        fit(cells)
    assert error.value.setting == "dates"
    assert (values(cells, dates="day-first"), values(cells, dates="month-first")) == ([0, 29], [0, 1])


@pytest.mark.parametrize("first", [["04-01-21", "10-01-21"], ["04/01/2021", "10/01/2021"]])
def test_each_style_of_date_has_its_own_order(first):
    cells = [*first, "1/16/2021", "1/22/2021"]
    with pytest.raises(InputError, match=first[0]):
        fit(cells)
    assert values(cells, dates="day-first") == [0, 6, 12, 18]


@pytest.mark.parametrize("cells", [["Jan-29", "Jan-30", "Jan-31", "Feb-01", "Feb-02"], ["30-Jan", "31-Jan", "1-Feb"]])
def test_days_without_a_year_are_refused(cells):
    with pytest.raises(InputError, match="do not show their year"):
        fit(cells)


@pytest.mark.parametrize(
    ("name", "cells", "days"),
    [
        ("date", ["20231230", "20240102"], [0, 3]),
        ("OrderDate", ["20231230120000", "20240102000000"], [0, 2.5]),
        ("Monat", ["12.2021", "01.2022", "7.2022"], [0, 31, 212]),
        ("date", ["45294", "45296.5"], [0, 2.5]),
        ("period", ["202312", "202402"], [0, 62]),
        ("month", ["2023.12", "2024.02"], [0, 62]),
        ("Datum", ["30122023", "02012024"], [0, 3]),
    ],
)
def test_numbers_under_the_name_of_a_date_are_dates(name, cells, days):
    assert values(cells, name=name) == days
    assert values(cells, name="amount") == list(map(float, cells))


@pytest.mark.parametrize(
    "cells", [["2020.25", "2020.50", "2021.00"], ["2020.10", "2020.35", "2020.60"], ["2019", "2020"]]
)
def test_years_stay_numbers(cells):
    assert values(cells, name="date") == list(map(float, cells))


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["5:30", "5:30", "12:15", "-0:45"], [5.5, 5.5, 12.25, -0.75], ""),
        (["1:30.6", "0:59,4"], [1.51, 0.99], ""),
        (["7:15:00", "26:00:36"], [7.25, 26.01], "hours"),
        (["8:30", "1:06:06", "45:24"], [8.5, 66.1, 45.4], "minutes"),
        (["8:30", "9:06:00", "10:15"], [8.5, 9.1, 10.25], "hours"),
        (["12:30 AM", "8:15 am", "12:00 PM", "8:45 p.m."], [0.5, 8.25, 12, 20.75], "hours"),
        (["28 mins 30 secs", "1 hour 2 mins", "45 secs", "9 mins"], [28.5, 62, 0.75, 9], "minutes"),
        (["7h30", "6h 15m", "8h", "PT5H45M"], [7.5, 6.25, 8, 5.75], "hours"),
        (["0 days 06:00:00", "1 day, 2:30:00"], [6, 26.5], "hours"),
        (["1:03.0", "58.8", "1:06.0"], [1.05, 0.98, 1.1], ""),
        (["7:30", "8", "6:45"], [7.5, 8, 6.75], ""),
        (["7:30 h", "6:45 h"], [7.5, 6.75], "hours"),
    ],
)
def test_durations_are_numbers_in_one_unit(cells, expected, unit):
    dataset = fit(cells)
    assert dataset.inputs[:, 0].tolist() == pytest.approx(expected)
    assert dataset.features[0].unit == unit and f"is read in {unit}" in dataset.notices[0].text
    assert dataset.encode(pd.DataFrame({"x": cells[:1]}))[0, 0] == pytest.approx(expected[0])


def test_times_on_both_sides_of_midnight_are_pointed_out():
    assert fit(["22:30", "23:45", "0:30"]).notices[1].warning


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 - Not at all", "2", "5 - Very", "3"], [1, 2, 5, 3]),
        (["0 = none", "4", "10 (worst)", "7: bad"], [0, 4, 10, 7]),
        (["Strongly agree (5)", "Disagree (2)", "Neutral (3)"], [5, 2, 3]),
        (["1. Poor", "3. Good", "2. Fair"], [1, 3, 2]),
        (["5 Very likely", "3", "1 Not at all likely"], [5, 3, 1]),
        (["110", "114 p", "98.5 e", "120 bp", "101"], [110, 114, 98.5, 120, 101]),
        (["114 p", "115 p", "116 e", "110 b"], [114, 115, 116, 110]),
        (["12*", "15", "17[a]", "1,204.5 (r)"], [12, 15, 17, 1204.5]),
    ],
)
def test_labels_and_flags_are_taken_off(cells, expected):
    dataset = fit(cells)
    assert dataset.inputs[:, 0].tolist() == dataset.encode(pd.DataFrame({"x": cells}))[:, 0].tolist() == expected


def test_amounts_the_size_of_date_serials_stay_numbers():
    assert values(["45000", "EUR 52000", "41000"]) == [45000, 52000, 41000]


def test_numbered_categories_stay_categories():
    assert table_of(["1 - North", "2 - South", "3 - West"] * 3).kind("x") == "category"


@pytest.mark.parametrize(
    ("name", "others", "level"),
    [
        ("x", ["EU", "ASIA"], True),
        ("x", ["Europe", "Asia"], True),
        ("country", ["DE", "FR", "ZA"], True),
        ("region", ["north", "south"], False),
        ("x", ["MALE", "FEMALE"], False),
        ("x", ["TRUE", "FALSE"], False),
    ],
)
def test_na_among_codes_is_a_level(name, others, level):
    table = table_of([*others, "NA", *others] * 2, name=name)
    dataset = make_dataset(table, (name,), "y")
    assert dataset.rows_dropped == (0 if level else 2)
    if level:
        assert np.isfinite(dataset.encode(pd.DataFrame({name: ["NA"]}))).all()
        assert make_dataset(table, (name,), "y", **dataset.notices[0].remedy.changes).rows_dropped == 2


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("large", ["1.050", "1,050"])
def test_thousands_that_follow_hundreds(large, separator):
    dataset = fit(["850", "990", large], separator)
    assert (dataset.inputs[:, 0].tolist(), dataset.notices[0].warning) == ([850, 990, 1050], True)


@pytest.mark.parametrize(
    ("name", "cells"), [("x", ["1.530 €", "2.505 €"]), ("rent (EUR)", ["1.530", "2.505"]), ("x", ["1.530", "2.500"])]
)
def test_three_digits_in_a_price_are_asked_about(name, cells):
    with pytest.raises(InputError, match=r"1\.53 or 1530"):
        fit(cells, ";", name=name)
    assert values(cells, ";", name=name, decimal="comma")[0] == 1530


def test_a_code_or_a_short_year_does_not_make_dates_numbers():
    assert values(["20240130", "20240201", "0", "20240203"], name="date") == [0, 2, 4]
    with pytest.raises(InputError, match="short year"):
        fit(["240130", "240201"], name="date")


def test_quoted_thousands_between_commas():
    assert values(["1,934", "289,400"]) == [1934, 289400]
    assert values(["1,934", "2,100"], other='"{}9,400"') == [1934, 2100]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0.46", "42%", "0.5"], [0.46, 0.42, 0.5]),
        (["46%", "0.42", "50%"], [46, 42, 50]),
        (["46", "42%", "50"], [46, 42, 50]),
        (["0.4%", "0.6", "1.2%"], [0.4, 0.6, 1.2]),
    ],
)
def test_percentages_beside_fractions(cells, expected):
    assert values(cells) == pytest.approx(expected)


def test_categories_ignore_case_and_keep_none_as_a_level():
    dataset = fit(["Low", "none", " LOW.", "high", "Low", "NA", "None", "high"])
    assert dataset.names == ("x=Low", "x=none")
    assert dataset.inputs.tolist() == [[1, 0], [0, 1], [1, 0], [0, 0], [1, 0], [0, 1], [0, 0]]


def test_kinds():
    rows = [f"{n}.5,2024-01-0{n},{'ab'[n % 2]},P{n},,10{'AB'[n % 2]},{n % 2 + 1} - Agree" for n in range(1, 9)]
    table = read_table("\n".join(["a,b,c,d,e,f,g", *rows]).encode())
    kinds = ["number", "date", "category", "text", "empty", "category", "category"]
    assert [table.kind(name) for name in table.columns] == kinds
    assert table.categories("C") == ("a", "b")


def test_a_long_column_is_read_past_its_first_rows():
    cells = [str(n % 90 + 10) for n in range(70_000)]
    cells[69_000] = "1,234.5"
    table = table_of(cells)
    assert table.kind("x") == "number"
    assert np.array_equal(make_dataset(table, ("x",), "y").inputs[68_999:69_002, 0], [69, 1234.5, 71])
