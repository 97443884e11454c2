"""Predictions for a second table, against the textbook's formulas."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.experiment.predict_table import predict_table
from gdviz.exports.spreadsheet import to_csv
from gdviz.exports.tables import new_predictions
from gdviz.settings import CompareSettings
from gdviz.tables.reader import read_table

RANDOM = np.random.default_rng(0)
DATA = pd.DataFrame({"hours": np.linspace(1, 9, 40), "team": ["red", "blue"] * 20})
DATA["grade"] = 40 + 5 * DATA["hours"] + 3 * (DATA["team"] == "red") + RANDOM.normal(0, 4, 40)
DATA["twice"], DATA["passed"] = 2 * DATA["hours"], np.where(DATA["grade"] + RANDOM.normal(0, 9, 40) > 65, "yes", "no")
DATA["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(40), "D")


def predicted(text, **settings):
    race = Comparison(read_table(DATA), CompareSettings(**{"x": "hours", "y": "grade", "epochs": 3} | settings))
    return race, predict_table(race, read_table(text.encode(), to_fit=False))


@pytest.mark.parametrize(
    "settings", [{}, {"cost": "mse"}, {"cost": "half-sse", "standardize": False}, {"degree": 2}, {"holdout": 0.25}]
)
def test_intervals_match_the_closed_form(settings):
    def design(hours, red):
        return np.column_stack([np.vander(hours, settings.get("degree", 1) + 1), red])

    race, found = predicted("hours,team\n2.5,red\n5,blue\n30,red\n", x=["hours", "team"], **settings)
    train = DATA.iloc[race.problem.design.rows]
    x, new = design(train["hours"], train["team"] == "red"), design([2.5, 5, 30], [1, 0, 1])
    weights, (squares,), rank, _ = np.linalg.lstsq(x, train["grade"])
    leverage = np.einsum("ij,jk,ik->i", new, np.linalg.inv(x.T @ x), new)
    margin = stats.t.ppf(0.975, len(x) - rank) * np.sqrt(squares / (len(x) - rank) * (1 + leverage))
    for name, side in {"95% low": -1, "Exact prediction": 0, "95% high": 1}.items():
        np.testing.assert_allclose(found.ours[name], new @ weights + side * margin, rtol=1e-9)


@pytest.mark.parametrize("settings", [{"l2": 0.1}, {"cost": "mae"}, {"hidden": 2}, {"y": "passed"}])
def test_other_fits_have_no_interval(settings):
    _, found = predicted("hours\n2\n5\n", **settings)
    assert (found.predicted, "95% low" in found.ours) == (2, False)


def test_a_row_on_which_the_best_fits_disagree_has_no_interval():
    _, found = predicted("hours,twice\n2,4\n2,7\n", x=["hours", "twice"])
    _, alone = predicted("hours\n2\n3\n")
    np.testing.assert_allclose(found.ours["95% low"], [alone.ours["95% low"][0], np.nan])


def test_each_row_that_is_not_predicted_or_lies_outside_is_named():
    rows = ["Al,2,red", "Bo,,red", "Cy,3,green", "Di,lots,blue", "Ed,12,Blue", "Flo,-999,red", "Gus,,pink", "Hal,4,red"]
    _, found = predicted("\n".join(["name,Hours,team", *rows]), x=["hours", "team"], missing=["-999"])
    assert np.isfinite(found.ours["SGD prediction"]).nonzero()[0].tolist() == [0, 4, 7]
    assert [notice.text for notice in found.notices] == [
        "Not predicted, since “Hours” is not a number like those in the data: line 5.",
        "Not predicted, since “Hours” is missing: lines 3, 7 and 8.",
        "Not predicted, since “team” is not one of the categories in the data: lines 4 and 8.",
        "“Hours” lies outside the data, which run from 1 to 9: line 6.",
    ]
    assert [note.count(".") for note in found.ours["note"]] == [0, 1, 1, 1, 1, 1, 2, 0]


@pytest.mark.parametrize("text", ["hours\n1.5\n2.25\n", "hours\n1,5\n2,25\n", "Title\nid;hours\na;1,5\nb;2,25\n"])
def test_the_second_file_is_read_by_its_own_conventions(text):
    race, found = predicted(text)
    line = race.optimum.intercept + race.optimum.coefficients["hours"] * np.array([1.5, 2.25])
    np.testing.assert_allclose(found.ours["Exact prediction"], line)


def test_dates_and_classes_come_back_in_words():
    _, days = predicted("hours\n1\n9\n1e30\n", y="day")
    assert days.ours["Exact prediction"].tolist() == ["2024-01-01", "2024-02-09", np.nan]
    _, hours = predicted("day\n2024-01-01\n2024-02-09\n", x="day", y="hours")
    np.testing.assert_allclose(hours.ours["Exact prediction"], [1, 9])
    race, classes = predicted("id,hours\na,1\nb,\nc,9\n", y="passed")
    assert classes.ours["Exact prediction"].tolist() == ["no", np.nan, "yes"]
    odds = np.exp(race.optimum.intercept + race.optimum.coefficients["hours"])
    assert classes.ours["Exact probability of yes"][0] == pytest.approx(odds / (1 + odds))


def test_the_download_keeps_the_files_own_columns_as_text():
    _, found = predicted("line,note,=x,hours\n007,=1+1,a,2\n008,@b,b,3\n")
    saved = pd.read_csv(io.BytesIO(to_csv(new_predictions(found))), dtype=str)
    assert saved.iloc[0, :5].to_dict() == {"line_": "2", "line": "007", "note": "'=1+1", "'=x": "a", "hours": "2"}
    assert saved.columns[-1] == "note_"


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match=r"no column “hours”.*“sleep”"):
        predicted("name,sleep\na,1\nb,2\n")
