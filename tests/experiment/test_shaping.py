"""Whole fits with derived columns, cross terms and no intercept, against scikit-learn and closed forms."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, QuantileRegressor, SGDRegressor
from sklearn.preprocessing import PolynomialFeatures

import gdviz
from gdviz.experiment.predict_table import predict_table
from gdviz.experiment.remedies import remedies
from gdviz.experiment.step import take
from gdviz.experiment.summary import meaning
from gdviz.figures.step import step_panels
from gdviz.figures.table_figures import TableFigures
from gdviz.settings import View
from gdviz.tables.reader import read_table
from gdviz.tables.samples import sample_path

rng = np.random.default_rng(0)
F = pd.DataFrame({"a": rng.uniform(1, 9, 90), "b": rng.normal(20, 4, 90), "g": np.tile(["p", "q", "r"], 30)})
F["y"] = 5 * F.a**0.7 * np.exp(F.b / 30 + rng.normal(0, 0.1, 90))
F["won"] = 1 * (F.a - F.b / 4 + rng.logistic(size=90) > 0)
X = F[["a", "b"]].to_numpy()


def worked_out(equation):
    """As a reader would, on every row."""
    right = equation.split(" = ")[1].translate(str.maketrans({"×": "*", "−": "-", "^": "**", ",": ""}))
    return eval(re.sub(r"g=(\w)", r"(g=='\1')", right), {"log": np.log, **F})


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("standardize", [True, False])
def test_cross_terms_are_scikit_learns(degree, intercept, standardize):
    powers = PolynomialFeatures(max(degree, 2), interaction_only=degree == 1, include_bias=False)
    theirs = LinearRegression(fit_intercept=intercept, tol=1e-15).fit(powers.fit_transform(X), F.y)
    names = [name.replace(" ", "*") for name in powers.get_feature_names_out(["a", "b"])]
    settings = {"degree": degree, "intercept": intercept, "standardize": standardize}
    exact = gdviz.compare(F, x=["a", "b"], y="y", interactions=True, **settings).optimum
    assert exact.coefficients == pytest.approx(dict(zip(names, theirs.coef_, strict=True)), rel=1e-6)
    assert exact.intercept == pytest.approx(theirs.intercept_, rel=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"x": ["a+b", "a/b"]},
        {"x": ["a-b", "log(a)"], "degree": 2, "interactions": True},
        {"x": ["a", "g"], "interactions": True},
        {"x": ["b+2000", "a"], "degree": 2, "interactions": True},
        {"x": ["-a", "g"], "intercept": False},
    ],
)
def test_the_equation_as_printed_gives_the_predictions(settings):
    result = gdviz.compare(F, y="y", method="batch", **settings)
    np.testing.assert_allclose(worked_out(result.optimum.equation), result.predict(F).Exact, atol=2e-3 * F.y.std())


def test_too_many_cross_terms_are_refused_before_they_are_made():
    wide = pd.DataFrame(rng.normal(size=(30, 11))).add_prefix("c")
    with pytest.raises(gdviz.InputError, match="more than 200 inputs") as error:
        gdviz.compare(wide, x=wide.columns[1:], y="c0", degree=20, interactions=True)
    assert error.value.setting == "interactions"


@pytest.mark.parametrize(("y", "undo"), [("log(y)", np.exp), ("log10(y + 1)", lambda z: 10**z - 1)])
def test_predict_takes_raw_columns_and_undoes_a_log(y, undo):
    result = gdviz.compare(F, x=["log(a)", "a*b"], y=y, method="batch")
    new = pd.DataFrame({"a": [2.0, -1.0], "b": [21.0, 21.0]})
    z = result.optimum.intercept + np.dot(list(result.optimum.coefficients.values()), [np.log(2), 42])
    np.testing.assert_allclose(result.predict(new)[["Exact", "Exact (y)"]], [[z, undo(z)], [np.nan, np.nan]])
    ours = predict_table(result.experiment, read_table(new)).ours
    assert ours["95% low (y)"][0] < ours["Exact prediction (y)"][0] == pytest.approx(undo(z))
    assert "log(a) needs a above 0" in ours["note"][1]


def test_the_meaning_holds_for_derived_columns():
    result = gdviz.compare(F, x="log(a)", y="log2(y)")
    before, after = result.predict(pd.DataFrame({"a": [3, 3.3]}))["Exact (y)"]
    assert meaning(result.experiment) == f"Each 10% more in a goes with {100 * (after / before - 1):.3g}% more in y."
    assert "a is in more than one input" in meaning(result.changed(x=["a", "a*b"]).experiment)
    assert " in b " in meaning(result.changed(x=["a", "sqrt(a)", "b"]).experiment)


@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({}, LinearRegression(fit_intercept=False)),
        ({"cost": "mae"}, QuantileRegressor(alpha=0, fit_intercept=False)),
        ({"l1": 3, "standardize": False}, Lasso(3, fit_intercept=False, tol=1e-12)),
        ({"l1": 0.3, "cost": "mae", "standardize": False}, QuantileRegressor(alpha=0.15, fit_intercept=False)),
        ({"y": "won"}, LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10)),
    ],
)
def test_with_no_intercept_every_cost_goes_through_the_origin(settings, theirs):
    result = gdviz.compare(F, **{"x": ["a", "b"], "y": "y", "intercept": False, "start": "random"} | settings)
    theirs.fit(X, F[result.settings.y])
    np.testing.assert_allclose(list(result.optimum.coefficients.values()), theirs.coef_.ravel(), rtol=1e-5)
    assert result.optimum.weights[0] == 0
    assert not any(run.history.weights[:, 0].any() for run in result.runs)


def test_one_weight_alone_has_its_limit_interval_and_sgd():
    result = gdviz.compare(F, x="a", y="y", intercept=False, standardize=False, shuffle=False, rate=0.001, epochs=3)
    slope, squares = F.a @ F.y / (F.a @ F.a), F.a @ F.a
    margin = stats.t.ppf(0.975, 89) * np.sqrt(((F.y - slope * F.a) ** 2).sum() / 89 / squares)
    assert result.optimum.intervals[1] == pytest.approx((slope - margin, slope + margin))
    assert result.runs[0].rate_limit == pytest.approx(2 * 90 / squares)
    theirs = SGDRegressor(
        penalty=None, fit_intercept=False, learning_rate="constant", eta0=0.001, shuffle=False, max_iter=3, tol=None
    )
    assert result.runs[2].coefficients["a"] == pytest.approx(theirs.fit(F[["a"]], F.y).coef_[0], rel=1e-12)


def test_one_weight_alone_is_drawn_on_the_curve_of_its_cost():
    race = gdviz.compare(F, x="a", y="y", intercept=False, standardize=False, start=1).experiment
    figures = TableFigures(race, View())
    curve = figures.contour_panel().traces[0]
    np.testing.assert_allclose(curve["y"], [np.mean((w * F.a - F.y) ** 2) / 2 for w in curve["x"]], rtol=1e-5)
    assert figures.start_at(2.5, 77) == (0, 2.5)
    step = take(race.methods[0], 0.01, 1)
    landing = next(t for t in step_panels(figures, step, figures.styles[0])[0].traces if t["name"] == "after the step")
    assert landing["x"][0] == pytest.approx(1 - 0.01 * np.mean((F.a - F.y) * F.a))


def test_with_no_intercept_the_first_category_keeps_every_level():
    means = {f"g={level}": mean for level, mean in F.groupby("g").y.mean().items()}
    result = gdviz.compare(F, x="g", y="y", intercept=False)
    assert (result.optimum.coefficients, result.experiment.notices) == (pytest.approx(means), ())


def test_with_no_intercept_a_level_with_one_outcome_leaves_the_rest_finite():
    frame = F.assign(sure=1 * ((F.won == 1) & (F.a > 8)))
    exact = gdviz.compare(frame, x=["a", "sure"], y="won", intercept=False).optimum
    rest = frame[frame.sure == 0]
    theirs = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10).fit(rest[["a"]], rest.won)
    assert exact.coefficients == pytest.approx({"a": theirs.coef_[0, 0], "sure": np.inf}, rel=1e-5)


@pytest.mark.parametrize("cost", ["log", "hinge"])
def test_with_no_intercept_rows_of_zeros_are_too_little_to_rest_a_fit_on(cost):
    frame = F.assign(sure=1 * ((F.won == 1) & (F.a > 8)))
    with pytest.raises(gdviz.InputError, match="inputs are all 0"):
        gdviz.compare(frame, x="sure", y="won", intercept=False, cost=cost)
    assert gdviz.compare(frame, x="sure", y="won", intercept=False, cost=cost, l2=0.01).optimum.coefficients["sure"] > 0


def test_leaving_out_far_rows_is_tried_and_comes_second():
    many = pd.DataFrame({"x": np.r_[np.linspace(2, 4, 2000), 900, 300, 80]})
    many["y"] = 1 + np.minimum(many.x, 4) + np.random.default_rng(1).normal(0, 0.5, len(many))
    outlier = pd.read_csv(sample_path("outlier"))
    for frame, rate, lines in ((outlier, 0.15, [outlier.hours.argmax() + 1]), (many, 0.02, [2001, 2002])):
        result = gdviz.compare(frame, method="sgd", rate=rate)
        first, second = remedies(result.experiment, 0)
        assert (result.runs[0].verdict, "rate" in first.changes) == ("diverging", True)
        assert [int(line) for line in second.changes["skip_rows"]][: len(lines)] == lines
        assert gdviz.compare(frame, method="sgd", rate=rate, **second.changes).runs[0].verdict in ("noisy", "converged")
    assert len(remedies(result.changed(rate=50).experiment, 0)) == 1  # no row is to blame for this rate
