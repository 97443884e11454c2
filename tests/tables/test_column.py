"""Numbers, dates and categories, as people write them."""

import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions


def table_of(cells, separator=",", other="{}", **options):
    rows = [f'"{cell}"{separator}{other.format(n * n + 2)}' for n, cell in enumerate(cells)]
    return read_table("\n".join([f"x{separator}y", *rows]).encode(), ReadOptions(**options))


def fit(*args, **options):
    return make_dataset(table_of(*args, **options), ("x",), "y")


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
