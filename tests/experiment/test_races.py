"""Comparisons, explorations and their summaries."""

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.experiment.summary import meaning

TABLE = pd.DataFrame({"hours": [1.0, 2, 3, 4, 5, 6, 7, 8], "grade": [46.0, 49, 54, 61, 66, 69, 74, 81]})


def test_runs_come_in_the_order_asked_for_and_share_their_start():
    result = gdviz.compare(TABLE, method=["sgd", "batch"], optimizer=["adam", "plain"], start="random", epochs=3)
    assert [(run.label, run.updates) for run in result.runs] == [
        ("SGD, Adam", 24),
        ("SGD, Plain", 24),
        ("Batch, Adam", 3),
        ("Batch, Plain", 3),
    ]
    assert len({tuple(run.history.weights[0]) for run in result.runs}) == 1


def test_a_change_reuses_only_what_still_holds():
    race = gdviz.compare(TABLE).experiment
    assert race.changed(rate=0.1).methods[0] is race.methods[0]
    longer = race.changed(epochs=60)
    assert longer.problem is race.problem
    assert longer.runs[0].updates == 60
    assert race.changed(l2=1).optimum.coefficients["hours"] == pytest.approx(race.optimum.coefficients["hours"] / 2)


def test_a_batch_larger_than_the_table_is_the_whole_table():
    result = gdviz.compare(TABLE, batch_size=100, rate=0.1)
    assert result.runs[1].cost == result.runs[0].cost
    assert "larger than the 8 rows" in result.notices[-1]


def test_the_summary_gives_the_equation_its_meaning_and_a_remedy():
    result = gdviz.compare(TABLE, rate=3)
    assert meaning(result.experiment) == "Each extra hour goes with 5 more in grade."
    assert "Exact fit: grade = 40 + 5 × hours  (cost 0.5)" in repr(result)
    assert repr(result).count("Try:") == 3


def test_the_summary_holds_no_control_characters():
    assert "\x1b" not in repr(gdviz.compare(TABLE.rename(columns={"hours": "a\x1b[2Jb"})))


def test_one_at_a_time_uses_the_new_x_for_y():
    wrong, right = gdviz.explore("x^2 + x*y + y^2", start=[1, 2], rate=0.1, steps=1, sequential=True).runs
    assert wrong.point == pytest.approx({"x": 0.6, "y": 1.54})
    assert right.point == pytest.approx({"x": 0.6, "y": 1.5})
    assert wrong.updates == 1
    assert "tolerance" not in wrong.message


def test_guessing_keeps_its_best_and_loses_to_descent():
    descent, guess = gdviz.explore("x^2 + y^2", start=[3, 2], rate=0.3, guess=True).runs
    assert (np.diff(guess.problem.cost(guess.history.weights)) <= 0).all()
    assert descent.value < guess.value < 1
    assert (guess.verdict, guess.rate_limit, guess.remedies) == ("slow", None, ())
