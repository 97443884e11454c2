"""The words about a result: the plain sentence, what the command prints, and what is said of bad input."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gdviz
from gdviz.experiment.summary import meaning
from gdviz.exports.results import results_html

SHARES = np.linspace(0, 0.2, 20)
SALES = pd.DataFrame({"discount": SHARES, "sales": 100 + 500 * SHARES})


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("x,y\n0,1\n0.1,51\n0.2,101", "Each extra 0.1 in x goes with 50 more in y."),
        ("x,y\n0,1\n1,4\n1,4", "Each extra 1 in x goes with 3 more in y."),
        ("x,y\n500 kg,$9\n1500 kg,$7\n4500 kg,$1", "Each extra 1,000 kg in x goes with $2 less in y."),
        ("x,y\n°C,USD\n1,2\n2,4\n4,8", "Each extra 1 °C in x goes with 2 USD more in y."),
        ("x,y\n0%,1\n10%,6\n30%,16", "Each extra 10 percentage points in x goes with 5 more in y."),
        ("x,y\n%,USD\n0,1\n0.1,6\n0.3,16", "Each extra 0.1 in x goes with 5 USD more in y."),
        ("x,y\nEast,1\nWest,5\nEast,1.2\nWest,5.2", "x=West goes with 4 more in y than x=East."),
    ],
)
def test_the_sentence_has_a_round_step_the_units_and_the_baseline(text, sentence):
    assert meaning(gdviz.compare(text.encode(), x="x", y="y").experiment) == sentence


def test_the_summary_has_held_out_rows_metrics_and_intervals():
    frame = SALES.assign(sales=SALES.sales + np.random.default_rng(0).normal(0, 9, 20))
    result = gdviz.compare(frame, x="discount", y="sales", holdout=0.25)
    held = result.experiment.problem.design.held_out
    line = np.polyfit(SHARES[~held], frame.sales[~held], 1)
    squares = (frame.sales - np.polyval(line, SHARES)) ** 2
    low, high = result.optimum.intervals[1]
    text = str(result)
    assert "20 rows used (15 fitted, 5 held out)" in text
    assert f"R² {1 - squares[~held].mean() / frame.sales[~held].var(ddof=0):.4g}," in text
    assert f"held-out RMSE {squares[held].mean() ** 0.5:.4g}" in text
    assert f"discount   {low:.4g} to {high:.4g}" in text


def test_a_note_shows_the_option_that_applies_its_remedy():
    frame = SALES.assign(sales=[*SALES.sales[:-2], -999, -999])
    assert "--missing=-999" in str(gdviz.compare(frame, x="discount", y="sales"))


@pytest.mark.parametrize(("seconds", "said"), [(2e-4, True), (0.02, False)])
def test_very_short_times_are_called_overhead(seconds, said):
    race = gdviz.compare(SALES, x="discount", y="sales").experiment
    race.runs = tuple(replace(run, seconds=seconds) for run in race.runs)
    assert ("fixed overhead" in results_html(race)) == said


def test_a_percentage_for_a_column_of_fractions_is_explained():
    with pytest.raises(gdviz.InputError, match=r"run from 0 to 0\.2, so write a percentage as a fraction"):
        gdviz.compare(SALES, x="discount", y="sales").predict(pd.DataFrame({"discount": ["15%"]}))


def test_a_sheet_without_a_table_is_blamed_by_name():
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        SALES[["sales"]].to_excel(writer, sheet_name="Notes", index=False)
        SALES.to_excel(writer, sheet_name="Sales", index=False)
    with pytest.raises(gdviz.InputError, match=r"The sheet “Notes” has only 1 column.*another sheet: “Sales”"):
        gdviz.compare(book.getvalue(), sheet="Notes")


def test_a_fault_in_a_formula_is_quoted_with_what_comes_before():
    with pytest.raises(gdviz.InputError, match=r"“\*” at character 6 of the formula, after “x\^2 \+”:"):
        gdviz.explore("x^2 +* 3")


@pytest.mark.parametrize(("y", "in_doubt"), [((1, 5, 2, 6, 3), True), ((1, 2, 4, 4, 6), False)])
def test_a_slope_that_could_be_chance_is_called_so(y, in_doubt):
    assert (stats.linregress(range(5), y).pvalue > 0.05) == in_doubt
    table = "x,y\n" + "".join(f"{x},{value}\n" for x, value in enumerate(y))
    assert ("could be chance" in meaning(gdviz.compare(table.encode(), x="x", y="y").experiment)) == in_doubt
