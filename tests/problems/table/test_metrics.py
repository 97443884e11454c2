"""Metrics and 95% intervals against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics as theirs

from gdviz.experiment.compare import Comparison
from gdviz.problems.table import metrics
from gdviz.settings import CompareSettings
from gdviz.tables.reader import read_table

A, B, NOISE = np.random.default_rng(0).normal([[50], [3], [0]], [[10], [0.1], [4]], (3, 80))
Y = 20 + 0.5 * A - 2 * B + NOISE
PASSED = 1.0 * (Y > 40)


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(metrics, "_BLOCK_ROWS", 32)


def optimum(columns, **settings):
    chosen = CompareSettings().changed(x=[name for name in columns if name != "y"], y="y", **settings)
    return Comparison(read_table(pd.DataFrame(columns)), chosen).optimum


def test_regression_metrics():
    problem = optimum({"a": A, "y": Y})
    z = problem.intercept + problem.coefficients["a"] * A
    assert problem.metrics == pytest.approx(
        {
            "mse": theirs.mean_squared_error(Y, z),
            "rmse": theirs.root_mean_squared_error(Y, z),
            "mae": theirs.mean_absolute_error(Y, z),
            "r2": theirs.r2_score(Y, z),
            "rmsle": theirs.root_mean_squared_log_error(Y, z),
        },
        rel=1e-12,
    )


def test_a_metric_that_is_not_defined_is_none():
    assert optimum({"a": A, "y": NOISE}).metrics["rmsle"] is None
    assert optimum({"a": A, "y": np.full(80, 0.1)}).metrics["r2"] is None


@pytest.mark.parametrize("cost", ["log", "hinge"])
def test_classification_metrics(cost):
    problem = optimum({"a": A, "y": PASSED}, cost=cost)
    z = problem.intercept + problem.coefficients["a"] * A
    cells = ["true_negative", "false_positive", "false_negative", "true_positive"]
    assert problem.metrics == {
        "accuracy": pytest.approx(theirs.accuracy_score(PASSED, z > 0)),
        "log_loss": pytest.approx(theirs.log_loss(PASSED, special.expit(z))) if cost == "log" else None,
        **dict(zip(cells, theirs.confusion_matrix(PASSED, z > 0).ravel(), strict=True)),
    }


def test_held_out_rows_are_scored_apart():
    problem = optimum({"a": A, "y": Y}, holdout=0.25)
    held = problem.problem.design.held_out
    z = np.polyval(np.polyfit(A[~held], Y[~held], 1), A)
    assert problem.metrics["mse"] == pytest.approx(theirs.mean_squared_error(Y[~held], z[~held]))
    assert problem.test_metrics["r2"] == pytest.approx(theirs.r2_score(Y[held], z[held]))


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("cost", ["half-mse", "mse", "half-sse"])
def test_least_squares_intervals_match_scipy(cost, standardize):
    line = stats.linregress(A, Y)
    expected = [
        stats.t.interval(0.95, 78, line.intercept, line.intercept_stderr),
        stats.t.interval(0.95, 78, line.slope, line.stderr),
    ]
    found = optimum({"a": A, "y": Y}, cost=cost, standardize=standardize).intervals
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-10)


def test_logistic_intervals_are_wald_s():
    problem = optimum({"a": A, "b": B, "y": PASSED})
    x, w = np.c_[np.ones(80), A, B], np.array([problem.intercept, *problem.coefficients.values()])
    p = special.expit(x @ w)
    errors = np.sqrt(np.diag(np.linalg.inv(x.T * (p * (1 - p)) @ x)))
    assert np.array(problem.intervals) == pytest.approx(np.transpose(stats.norm.interval(0.95, w, errors)), rel=1e-8)


def test_twins_have_no_interval_and_leave_the_others_alone():
    plain = optimum({"a": A, "b": B, "y": Y}).intervals
    intercept, a, b, twin = optimum({"a": A, "b": B, "twin": 2 * A, "y": Y}).intervals
    assert np.isnan([a, twin]).all()
    assert (*intercept, *b) == pytest.approx((*plain[0], *plain[2]))


@pytest.mark.parametrize(("rows", "settings"), [(80, {"l2": 0.1}), (80, {"cost": "mae"}), (2, {})])
def test_no_interval_where_the_textbook_gives_none(rows, settings):
    assert optimum({"a": A[:rows], "y": Y[:rows]}, **settings).intervals is None
