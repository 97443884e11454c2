"""Totals and averages go; observations that resemble them stay."""

import pandas as pd
import pytest

from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table
from gdviz.tables.table import ReadOptions

FIRST, SECOND = "A,1,40\nB,2,55\nC,6,70\n", "D,3,50\nE,8,90\nF,4,61\n"
HEADER, ROWS, GRADES = "name,hours,grade\n", FIRST + SECOND, [40, 55, 70, 50, 90, 61]


def fit(text, **options):
    return make_dataset(read_table(text.encode(), ReadOptions(**options)), ("hours",), "grade")


@pytest.mark.parametrize(
    "below",
    [
        "Total,24,366",
        "TOTAL:,24,61",
        "Total,25,370",
        "Class average,4.0,61.0",
        "Average,4.2,63",
        "Mean,4,61",
        "Sum,24,366",
        "Max,8,90",
        "\nMean,4,61\nMedian,3.5,58\nMin,1,40\nMax,8,90\nSD,2.6,17.4\nCount,6,6",
        "count,6,6\nmean,4,61\nstd,2.6,17.4\nmin,1,40\n25%,2.25,51.25\n50%,3.5,58\n75%,5.5,67.75\nmax,8,90",
        "Celkem,24,366",
        ",24,366",
        ",4,61",
        ",24,366\n,4,61",
        ",Average,61",
        "Total,24,366\n\nSource: the register",
        "Total,24,366\nPass rate,,83%",
        "Total (6 pupils),24,366",
    ],
)
def test_summaries_below_are_left_out_and_reported(below):
    dataset = fit(HEADER + ROWS + below)
    assert dataset.target.tolist() == GRADES
    assert "Left out line" in dataset.notices[0].text


@pytest.mark.parametrize("above", ["Total,24,366", "Out of,10,100", "Max points,10,100", "Mean,4,61"])
def test_summaries_above_are_left_out(above):
    assert fit(f"{HEADER}{above}\n{ROWS}").target.tolist() == GRADES


@pytest.mark.parametrize("label", ["Subtotal", "North Total"])
def test_subtotals(label):
    text = f"{HEADER}{FIRST}{label},9,165\n{SECOND}{label},15,201\nGrand Total,24,366\n"
    assert fit(text).target.tolist() == GRADES


@pytest.mark.parametrize("hours", [[1, 2, 3, 4, 10], [10, 1, 2, 3, 4], [1, 2, 3, 6, 4, 5, 7, 16], [1, 1, 2, 4, 8, 16]])
def test_a_row_that_only_adds_up_is_an_observation(hours):
    dataset = fit("hours,grade\n" + "".join(f"{value},{2 * value}\n" for value in hours))
    assert dataset.inputs[:, 0].tolist() == hours


def test_rows_can_be_left_out_without_changing_how_the_others_are_judged():
    dataset = fit(f"{HEADER}{ROWS}Mean,4,61\n", skip_rows=("2", "4-5"), keep_rows=("2",))
    assert (dataset.target.tolist(), dataset.rows_dropped) == ([55, 90, 61], 0)
    assert dataset.left_out()["line"].tolist() == [2, 4, 5, 8]
    assert dataset.notices[0].remedy.changes == {"skip_rows": ()}


def test_a_line_to_leave_out_that_is_no_row_is_pointed_out():
    (notice,) = fit(HEADER + ROWS, skip_rows=("1", "90-99")).notices
    assert notice.warning and "no effect on 1, 90-99" in notice.text
    with pytest.raises(InputError, match="skip_rows leaves out"):
        fit(HEADER + ROWS, skip_rows=("2-7",))


def test_rows_of_a_frame_can_be_left_out():
    table = read_table(pd.DataFrame({"x": [1, 2, 3], "y": [4, 5, 7]}), ReadOptions(skip_rows=("2",)))
    assert table.column("y").values.tolist() == [4, 7]


@pytest.mark.parametrize("place", [0, 3, 6])
@pytest.mark.parametrize("row", ["Max,9,95", "Min,0.5,30", "Mean,5,72", "G,4,61", "Sum,2,45", "Total Fitness,3,57"])
def test_pupils_are_kept(row, place):
    rows = ROWS.split()
    rows.insert(place, row)
    assert fit(HEADER + "\n".join(rows)).target.tolist() == [float(row.split(",")[2]) for row in rows]


def test_a_pupil_named_max_above_the_totals_is_kept():
    text = f"{HEADER}{ROWS}Max,4,68\nTotal,28,434\nAverage,4,62\nMin,1,40\n"
    assert fit(text).target.tolist() == [*GRADES, 68]


@pytest.mark.parametrize(
    "ratings",
    [
        "Good Average Poor Good Average Average",
        "Good Poor Poor Good Good Average",
        "std turbo std std turbo std",
        "#1 #2 #3 #4 #5 Page",
    ],
)
def test_categories_that_sound_like_summaries_are_kept(ratings):
    rows = [rating + row[1:] for rating, row in zip(ratings.split(), ROWS.split()[::-1], strict=True)]
    dataset = fit(HEADER + "\n".join(rows))
    assert (dataset.target.tolist(), dataset.notices) == (GRADES[::-1], ())


def test_a_total_that_does_not_add_up_inside_the_table_is_kept_with_a_warning():
    dataset = fit(f"{HEADER}{FIRST}Total,5,66\n{SECOND}")
    assert len(dataset.target) == 7
    assert dataset.notices[0].warning and "Line 5" in dataset.notices[0].text


@pytest.mark.parametrize("row", ["G,,", "G,absent,absent", "G,late,late"])
def test_a_pupil_without_marks_counts_as_dropped(row):
    assert fit(f"{HEADER}{row}\n{ROWS}{row}\n").rows_dropped == 2


def test_the_remedy_keeps_the_rows():
    text = HEADER + ROWS + "Total,5,66\n"
    (notice,) = fit(text).notices
    assert notice.warning
    assert fit(text, **notice.remedy.changes).target.tolist() == [*GRADES, 66]


UNTIDY = f"{HEADER},h,points\n{ROWS}Total,24,366\n\nSource: the register\n"


def test_notices_come_in_line_order_and_each_keeps_only_its_own_lines():
    remedies = [notice.remedy.changes for notice in fit(UNTIDY).notices]
    assert remedies == [{"keep_rows": ("2",)}, {"keep_rows": ("9",)}, {"keep_rows": ("11",)}]
    dataset = fit(UNTIDY, keep_rows=("2",))
    assert dataset.target.tolist() == GRADES
    assert dataset.notices[1].remedy.changes == {"keep_rows": ("2", "9")}


def test_a_kept_total_is_still_mentioned():
    dataset = fit(UNTIDY, keep_rows=("3-9",))
    assert dataset.target.tolist() == [*GRADES, 366]
    (warning,) = (notice.text for notice in dataset.notices if notice.warning)
    assert warning == "Kept line 9, as you asked. The reason to leave it out: “Total” is not an observation."


def test_rows_that_are_left_out_keep_their_cells():
    groups = read_table(f"Spring term\n{UNTIDY}".encode()).left_out
    cells = {int(group.lines[0]): ",".join(group.cells[0]).rstrip(",") for group in groups if group.cells}
    assert cells == {1: "Spring term", 3: ",h,points", 10: "Total,24,366", 12: "Source: the register"}
