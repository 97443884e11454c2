"""Each notice about a table's inputs, on a table built to deserve it and no other."""

import numpy as np
import pandas as pd
import pytest

from gdviz.experiment.compare import Comparison
from gdviz.settings import CompareSettings
from gdviz.tables.reader import read_table

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 90))
GROUP = np.resize(["a", "b", "c"], 90)
PASSED = RNG.logistic(size=90) < A
YEARS = np.arange(1935.0, 2025)


def fit(columns, y, **settings):
    table = pd.DataFrame(columns | {"y": np.where(y, "yes", "no") if y.dtype == bool else y})
    return Comparison(read_table(table), CompareSettings().changed(x=list(columns), y="y", **settings))


def only_notice(race):
    (notice,) = race.problem.notices
    return notice.text


@pytest.mark.parametrize("level", ["a", "c"])
def test_a_level_with_one_outcome_is_named(level):
    race = fit({"x": A, "group": GROUP}, PASSED | (level == GROUP))
    assert only_notice(race).startswith(f"Every row with “group={level}” (30 rows) has y=yes.")
    assert not race.problem.separable
    rest = fit({"x": A[level != GROUP], "group": GROUP[level != GROUP]}, PASSED[level != GROUP])
    assert race.optimum.coefficients["x"] == pytest.approx(rest.optimum.coefficients["x"])
    assert race.optimum.intervals[1] == pytest.approx(rest.optimum.intervals[1], rel=1e-4)
    assert race.problem.unique.tolist() == ([False, True, False, False] if level == "a" else [True, True, True, False])


def test_a_threshold_is_named():
    dose = np.resize([1.0, 2, 5, 5, 5, 9], 90)
    text = only_notice(fit({"x": A, "dose": dose}, np.where(dose == 5, PASSED, dose > 5)))
    assert text.startswith(
        "Every row with “dose > 5” (15 rows) has y=yes. Every row with “dose < 5” (30 rows) has y=no."
    )


def test_columns_that_separate_only_together_are_named():
    p, q = RNG.integers(0, 4, (2, 90))
    text = only_notice(fit({"x": A, "p": p, "q": q}, np.where(p == q, PASSED, p > q)))
    assert text.startswith(f"{(p != q).sum()} rows can be classed without a mistake by “p” and “q”.")


@pytest.mark.parametrize("hidden", [0, 2])
@pytest.mark.parametrize("level", ["a", "z"])
def test_a_level_seen_only_in_held_out_rows(level, hidden):
    held = fit({"x": A}, B, holdout=0.2).problem.design.held_out
    group = np.where(held & (held.cumsum() < 4), level, np.resize(["b", "c"], 90))
    text = only_notice(fit({"x": A, "group": group}, B, holdout=0.2, hidden=hidden))
    assert text == f"“group={level}” occurs only in held-out rows, so nothing is learned about it."


@pytest.mark.parametrize("standardize", [True, False])
def test_only_the_collinear_columns_are_named_whatever_their_units(standardize):
    race = fit({"km": A, "other": B, "nm": 1e12 * A}, A * B, standardize=standardize)
    assert only_notice(race).startswith("“km” and “nm” are collinear")
    assert race.problem.unique.tolist() == [True, False, True, False]


@pytest.mark.parametrize("values", [[0.0, 1, 2], [0.1, 0.7]])
def test_too_few_values_for_the_degree(values):
    x = np.resize(values, 90)
    race = fit({"x": x}, B, degree=3)
    assert f"only {len(values)} different values" in only_notice(race)
    assert race.problem.unique.tolist() == [values[0] == 0, False, False, False]
    curve = np.polynomial.Polynomial([race.optimum.intercept, *race.optimum.coefficients.values()])
    assert curve(np.array(values)) == pytest.approx([B[x == value].mean() for value in values])


def test_too_few_rows():
    assert only_notice(fit({"a": A[:3], "b": B[:3], "c": A[3:6]}, B[3:6])).startswith("3 training rows are too few")


def test_a_high_degree_over_years_is_exact_when_standardized_and_says_so_when_it_cannot_be():
    y = np.sin(YEARS / 7) + 0.1 * B
    race, theirs = fit({"year": YEARS}, y, degree=9), np.polynomial.Polynomial.fit(YEARS, y, 9)
    assert not race.problem.notices
    assert race.problem.unique.all()
    assert race.optimum.metrics["mse"] == pytest.approx(np.mean((theirs(YEARS) - y) ** 2))
    assert [race.optimum.intercept, *race.optimum.coefficients.values()] == pytest.approx(theirs.convert().coef)
    unscaled = race.changed(standardize=False)
    assert "the exact fit cannot be worked out" in only_notice(unscaled)
    assert unscaled.problem.blurred


def test_the_intervals_of_a_curve_do_not_depend_on_scaling():
    scaled = fit({"x": A + 3}, B + A**2, degree=3)
    np.testing.assert_allclose(scaled.optimum.intervals, scaled.changed(standardize=False).optimum.intervals)
