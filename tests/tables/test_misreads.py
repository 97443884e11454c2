"""Rows and names that only their position gives away, and the observations that resemble them."""

import numpy as np
import pandas as pd
import pytest

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.settings import CompareSettings
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions, Table

HOURS = [1.5, 7.2, 3.1, 8.4, 2.6, 5.9, 4.3, 6.8, 0.7]
GRADES = [41.5, 82.0, 55.5, 91.0, 48.5, 73.0, 66.5, 77.0, 38.5]
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak", "Pine"]
BARE = [f"{hours},{grade}" for hours, grade in zip(HOURS, GRADES, strict=True)]
NAMED = [f"{name},{row}" for name, row in zip(NAMES, BARE, strict=True)]
HEADER = "name,hours,grade"


def fit(*lines, **options):
    return make_dataset(read_table("\n".join(lines).encode(), ReadOptions(**options)), ("hours",), "grade")


@pytest.mark.parametrize(
    "lines",
    [
        ["hours,grade", *BARE, "", "40.5,63.72"],
        ["id,hours,grade", *(f"{at},{row}" for at, row in enumerate(BARE)), ",40.5,573.5"],
        ["hours,grade", *BARE, "Source: the register", "2026,3"],
        [HEADER, *NAMED, "", "Exported by the office,,", "Pupils,9,9"],
        [HEADER, ",40.5,573.5", *NAMED],
        [HEADER, *NAMED[:4], ",20.2,270", *NAMED[4:], ",20.3,303.5"],
        [HEADER, *NAMED[:4], ",20.2,270", *NAMED[4:], ",20.3,303.5", ",40.5,573.5"],
        [HEADER, *NAMED, "Mean,4.5,63.72", "SEM,0.9,6.21", "Mode,1.5,41.5"],
        [HEADER, "Mögliche Punkte,10,100", *NAMED],
        ["hours,grade", *BARE, "age,height", "10,140", "11,145"],
        ["hours,grade", *BARE, "Sleep", "night,quality", "7,60", "6,55"],
    ],
)
def test_rows_that_are_not_observations_go_and_can_be_kept(lines):
    dataset = fit(*lines)
    assert (dataset.target.tolist(), dataset.rows_dropped) == (GRADES, 0)
    assert dataset.notices and all(notice.remedy for notice in dataset.notices)


@pytest.mark.parametrize(
    ("lines", "rows"),
    [
        ([HEADER, *NAMED, "Keskiarvo,4.5,63.7", "Hajonta,2.7,18.6", "Lkm,9,9"], 12),
        ([HEADER, "Yew,10,100", *NAMED], 10),
        ([HEADER, *NAMED, "Class,40.5,63.72"], 10),
        (["hours,grade", *BARE, "4.5,63.7"], 10),
        (["hours,grade", *BARE, "40.5,573.5", "4.5,63.72222222"], 11),
        (["hours,grade", *BARE, "", "2026,3"], 10),
        (["hours,grade", *BARE, "Checked by the office in May", "2026,3"], 10),
        (["hours,grade,comment", *(row + "," for row in BARE), "2,50,Average"], 10),
        (["hours,grade", *BARE[:5], "late,sick", *BARE[5:]], 9),
    ],
)
def test_weak_evidence_keeps_the_rows_and_offers_to_leave_them_out(lines, rows):
    dataset = fit(*lines)
    assert len(dataset.target) == rows
    doubt = next(notice for notice in dataset.notices if notice.remedy)
    assert doubt.warning and "kept" in doubt.text
    fewer = fit(*lines, **doubt.remedy.changes)
    assert fewer.target.tolist() == GRADES[: 5 if "late,sick" in lines else 9]
    assert not any("kept" in notice.text for notice in fewer.notices)


def test_choosing_a_repeated_name_is_pointed_out():
    (notice,) = fit("hours,grade,grade", *(row + ",1" for row in BARE)).notices
    assert notice.warning and "“grade (2)”" in notice.text


@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
def test_runs_of_tabs_that_align(times):
    rows = [row.replace(",", "\t" * (1 + at % 2)) for at, row in enumerate(BARE)]
    assert fit("hours\t\tgrade", *rows * times).target.tolist() == GRADES * times


@pytest.mark.parametrize("times", [1, 70], ids=["short", "long"])
def test_words_after_the_last_column_are_ignored(times):
    dataset = fit("hours,grade", *BARE * times, "2,50,late", "1,200,50", "3,60")
    assert (dataset.target.tolist(), dataset.rows_dropped) == ([*GRADES * times, 50, 60], 1)


def test_fixed_widths():
    rows = [("name", "sleep", "hours", "grade"), ("Red Oak", "", 1.5, 40), ("Elm", 7, 2.5, 55), ("Fir", 8, 6, 70)]
    assert fit(*("{:<9}{:>7}{:>7}{:>7}".format(*row) for row in rows)).target.tolist() == [40, 55, 70]


def test_any_two_numbers_are_classes_for_a_cost_that_needs_them():
    frame = pd.DataFrame({"x": HOURS, "y": [-1, 1, 1, 1, -1, -1, 1, 1, -1]})
    race = Comparison(read_table(frame), CompareSettings().changed(x=("x",), y="y", cost="log"))
    assert race.dataset.classes == ("-1", "1")
    assert race.changed(cost="half-mse").dataset.target.tolist() == frame["y"].tolist()


def test_a_missing_column_names_the_likely_cause():
    with pytest.raises(InputError, match="set the encoding"):
        read_table("čas,známka\n1,2\n3,4\n".encode("cp1250")).find("čas")
    with pytest.raises(InputError, match=r"on another: .*Marks"):
        Table({}, np.arange(0), sheets=("Notes", "Marks")).find("hours")


def test_months_with_their_years():
    table = read_table(b"month,sales\n11/2023,5\n12/2023,7\n01/2024,6\n")
    assert make_dataset(table, ("month",), "sales").inputs[:, 0].tolist() == [0, 30, 61]
