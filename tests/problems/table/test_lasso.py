"""The exact optimum under an L1 penalty, against scikit-learn and linear programmes, and the runs that reach it."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import ElasticNet, LogisticRegression, QuantileRegressor

import gdviz
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.experiment.step import take
from gdviz.experiment.step_arithmetic import worked


def table(rows=120, classes=False):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(rows, 5)) @ (np.eye(5) + 0.2 * rng.normal(size=(5, 5)))
    y = 4 + x @ [3, -2, 0, 0, 0.1] + rng.normal(size=rows)
    return pd.DataFrame(x, columns=list("abcde")).assign(y=1 * (y > 4) if classes else y)


def compare(frame, **settings):
    return gdviz.compare(frame, x=list(frame.columns.drop("y")), y="y", method="batch", **settings)


def solved(frame, **settings):
    problem = compare(frame, epochs=1, rate=1e-9, **settings).experiment.problem
    return problem, problem.objective.table[:, :-1], problem.objective.table[:, -1]


def assert_same(problem, theirs, margin=1e-6):
    expected = np.r_[theirs.intercept_, np.ravel(theirs.coef_)]
    assert problem.optimum.weights == pytest.approx(expected, abs=margin)
    assert (problem.optimum.weights == 0).tolist() == (np.abs(expected) < 1e-12).tolist()
    assert (problem.optimum.weights == 0).any()


@pytest.mark.parametrize(("cost", "times"), [("half-mse", 1), ("mse", 2), ("half-sse", 120)])
@pytest.mark.parametrize("l2", [0.0, 0.2])
def test_squared_costs_match_the_elastic_net(cost, times, l2):
    problem, x, y = solved(table(), cost=cost, l1=0.3 * times, l2=l2 * times)
    assert_same(problem, ElasticNet(0.3 + l2, l1_ratio=0.3 / (0.3 + l2), tol=1e-14).fit(x, y))


def test_the_log_cost_matches_scikit_learn():
    problem, x, y = solved(table(classes=True), l1=0.03)
    theirs = LogisticRegression(l1_ratio=1, C=1 / (0.03 * 120), solver="saga", tol=1e-12, max_iter=10_000)
    assert_same(problem, theirs.fit(x, y))


@pytest.mark.parametrize("rows", [121, 12_001])
def test_mae_matches_quantile_regression(rows):
    problem, x, y = solved(table(rows), cost="mae", l1=0.15)
    assert_same(problem, QuantileRegressor(alpha=0.075, solver="highs-ipm").fit(x, y))


@pytest.mark.parametrize("l1", [0.9, 1e4, 1e40])
def test_a_steep_penalty_leaves_the_best_constant(l1):
    problem, _, y = solved(table(121), cost="mae", l1=l1)
    assert problem.optimum.weights.tolist() == [pytest.approx(np.median(y)), 0, 0, 0, 0, 0]


def test_the_hinge_matches_a_linear_programme():
    problem, x, y = solved(table(classes=True), cost="hinge", l1=0.05)
    sides = (2 * y - 1)[:, None] * np.c_[np.ones(120), x]
    prices = np.r_[np.tile([0, *[0.05] * 5], 2), np.full(120, 1 / 120)]
    theirs = linprog(prices, -np.c_[sides, -sides, np.eye(120)], -np.ones(120))
    assert problem.lowest == pytest.approx(theirs.fun, rel=1e-8)
    assert (problem.optimum.weights == 0).tolist() == (theirs.x[:6] == theirs.x[6:12]).tolist()


@pytest.mark.parametrize("cost", ["half-mse", "huber", "log"])
@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("rows", [6, 120])
def test_no_slope_is_left_even_with_collinear_inputs(cost, standardize, rows):
    frame = table(rows, cost == "log").eval("sum = a - b").eval("c = 2000 + c")
    problem, _, _ = solved(frame, cost=cost, l1=0.02, standardize=standardize)
    slopes = problem.objective.least_gradient(problem.optimum.weights)
    assert slopes / np.sqrt(problem.gram.diagonal()) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("cost", ["half-mse", "huber", "log"])
def test_no_intercept_comes_back(cost):
    problem, _, _ = solved(table(classes=cost == "log"), cost=cost, l1=0.02, intercept=False)
    assert problem.optimum.weights[0] == 0
    assert problem.objective.least_gradient(problem.optimum.weights) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("cost", ["half-mse", "mae"])
def test_twin_inputs_have_no_one_coefficient_unless_both_are_dropped(cost):
    problem, _, _ = solved(table().eval("a2 = a").eval("c2 = c"), cost=cost, l1=0.3)
    assert problem.unique.tolist() == [True, False, True, True, True, True, False, True]


@pytest.mark.parametrize("optimizer", [name for name, optimizer in OPTIMIZERS.items() if optimizer.pace])
def test_every_optimizer_comes_to_rest_at_the_optimum(optimizer):
    result = compare(table(), l1=0.3, optimizer=optimizer, epochs=2000, rate=0.5 if optimizer == "adagrad" else 0.05)
    run, exact = result.experiment.runs[0], result.experiment.problem.optimum.weights
    assert run.verdict == "converged"
    assert run.weights == pytest.approx(exact, abs=0.03 if optimizer == "rmsprop" else 1e-3)
    assert (run.weights == 0).tolist() == (exact == 0).tolist()

    step = take(run.method, run.rate, 7)
    *_, u, d, w = worked(step, 1).lines
    u, d, w = (float(line.result.replace("−", "-")) for line in (u, d, w))
    assert [u - d, w] == pytest.approx([step.after[1]] * 2, rel=1e-3)


def test_no_closed_form_of_the_bowl_is_claimed():
    result = compare(table(), l1=0.3, rate=3)
    assert result.optimum.intervals is None
    assert result.experiment.methods[0].exact_limit is None
    assert result.runs[0].verdict == "diverging"


def test_the_gap_is_the_cost_above_the_lowest():
    problem, _, _ = solved(table(), l1=0.3, l2=0.1)
    weights = np.random.default_rng(0).normal(size=(20, 6))
    assert problem.gap(weights) == pytest.approx(problem.surface.cost(weights) - problem.lowest)
