"""Reference optima against exact fractions, SciPy and scikit-learn, on ordinary and awkward tables."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression, PoissonRegressor, QuantileRegressor, Ridge
from sklearn.svm import SVC

from gdviz.engine.costs import COSTS, Cost, Solver
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective
from gdviz.problems.table import solvers
from gdviz.problems.table.algebra import triangle
from gdviz.problems.table.optimum import find_optimum

KINDS = ["ordinary", "collinear", "constant input", "ties", "perfect", "two rows", "wide", "constant", "outliers"]
SEEDS = range(8)

PINBALL = Cost(
    "pinball", lambda z, y, _: np.maximum(0.9 * (y - z), 0.1 * (z - y)), lambda z, y, _: (z > y) - 0.9, "", 0.0
)
ADDED = [
    Cost("log-cosh", lambda z, y, _: np.logaddexp(z - y, y - z) - np.log(2), lambda z, y, _: np.tanh(z - y), "", 1.0),
    Cost(
        "poisson",
        lambda z, y, _: np.exp(z) - y * z + special.xlogy(y, y) - y,
        lambda z, y, _: np.exp(z) - y,
        "",
        np.inf,
    ),
    Cost(
        "exponential",
        lambda z, y, _: np.exp((1 - 2 * y) * z),
        lambda z, y, _: (1 - 2 * y) * np.exp((1 - 2 * y) * z),
        "",
        np.inf,
        classifies=True,
    ),
    PINBALL,
    replace(PINBALL, name="pinball by interior point", solver=Solver.INTERIOR_POINT),
]
EVERY_COST = COSTS | {cost.name: cost for cost in ADDED}


def table(kind, seed, classes=False):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    rows, inputs = {"two rows": (2, 1), "wide": (4, 6)}.get(kind, (rng.integers(6, 80), rng.integers(1, 5)))
    x = rng.integers(0, 3, (rows, inputs)).astype(float) if kind == "ties" else rng.normal(size=(rows, inputs))
    noise = rng.standard_cauchy(rows) ** 3 if kind == "outliers" else rng.normal(size=rows)
    y = 1 + x @ rng.normal(size=inputs) + (kind != "perfect") * noise
    y = {"ties": y.round(), "constant": np.full(rows, 3.7)}.get(kind, y)
    x = {"collinear": np.c_[x, 2 * x[:, 0] - x[:, -1] + 1], "constant input": np.c_[x, np.full(rows, 5.0)]}.get(kind, x)
    if classes:
        y = 1.0 * (y > np.median(y))
        y[0] = y[0] if np.ptp(y) else 1 - y[0]
    return x, y


def solve(x, y, cost, l2=0.0, delta=1.0):
    objective = Objective(Linear(x.shape[1]), np.c_[x, y], EVERY_COST[cost], l2, delta)
    return find_optimum(objective, triangle(objective.table))


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


def cost_at(w, x, y, cost, l2=0.0, delta=1.0):
    return EVERY_COST[cost].loss(with_ones(x) @ w, y, delta).mean() + l2 / 2 * w[1:] @ w[1:]


def exact_least_squares(x, y):
    """The normal equations, by elimination in exact fractions."""
    rows = np.array([[Fraction(value) for value in row] for row in np.c_[with_ones(x), y]])
    system = rows[:, :-1].T @ rows
    for i in range(len(system)):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    return system[:, -1].astype(float)


def lowest_by_linprog(x, y, cost):
    """The least mean of t, where t ≥ |z − y| or t ≥ max(0, 1 − side·z)."""
    a, minus = with_ones(x), -np.eye(len(y))
    if cost == "mae":
        left, right = np.block([[a, minus], [-a, minus]]), np.r_[y, -y]
    else:
        left, right = np.c_[(1 - 2 * y)[:, None] * a, minus], -np.ones(len(y))
    bounds = [(None, None)] * a.shape[1] + [(0, None)] * len(y)
    return optimize.linprog(np.r_[np.zeros(a.shape[1]), np.ones(len(y))], left, right, bounds=bounds).fun / len(y)


def separable(x, y):
    """Whether some direction helps a row and harms none."""
    margins = (2 * y - 1)[:, None] * with_ones(x)
    return optimize.linprog(-margins.sum(axis=0), -margins, np.zeros(len(y)), bounds=(-1, 1)).fun < -1e-7


def lowest_by_bfgs(x, y, cost, l2, delta=1.0):
    a, shrunk = with_ones(x), np.r_[0, np.full(x.shape[1], l2)]

    def value_and_gradient(w):
        z = a @ w
        losses = special.huber(delta, z - y) if cost == "huber" else -special.log_expit((2 * y - 1) * z)
        slopes = np.clip(z - y, -delta, delta) if cost == "huber" else special.expit(z) - y
        return losses.mean() + shrunk @ w**2 / 2, slopes @ a / len(y) + shrunk * w

    return optimize.minimize(value_and_gradient, np.zeros(a.shape[1]), jac=True, method="BFGS", tol=1e-10).fun


@pytest.mark.parametrize("kind", KINDS)
def test_least_squares_predicts_as_lstsq_does(kind):
    for seed in SEEDS:
        x, y = table(kind, seed)
        a, optimum = with_ones(x), solve(x, y, "half-mse")
        assert a @ optimum.weights == pytest.approx(a @ np.linalg.lstsq(a, y)[0], abs=1e-11 * np.abs(y).max())
        assert optimum.flat.shape[1] == a.shape[1] - np.linalg.matrix_rank(a)


@pytest.mark.parametrize(
    ("scale", "offset", "digits"), [(1, 0, 11), (1e35, 0, 11), (1e-35, 0, 11), (1, 1e6, 7), (1, 1e9, 4)]
)
def test_least_squares_against_exact_fractions(scale, offset, digits):
    for seed in SEEDS:
        x, y = table("ordinary", seed)
        x[:, 0] = x[:, 0] * scale + offset
        assert solve(x, y, "mse").weights == pytest.approx(exact_least_squares(x, y), rel=10.0**-digits, abs=0)


@pytest.mark.parametrize(("cost", "alpha_per_row"), [("half-mse", 1), ("mse", 0.5), ("half-sse", None)])
@pytest.mark.parametrize("kind", KINDS)
def test_ridge(kind, cost, alpha_per_row):
    for seed in SEEDS[:3]:
        x, y = table(kind, seed)
        theirs = Ridge(0.3 * (alpha_per_row * len(y) if alpha_per_row else 1), solver="svd").fit(x, y)
        expected = np.r_[theirs.intercept_, theirs.coef_]
        assert solve(x, y, cost, 0.3).weights == pytest.approx(expected, abs=1e-11 * np.abs(y).max())


def test_only_the_collinear_coefficients_are_not_unique():
    x = np.random.default_rng(0).normal(size=(30, 3))
    optimum = solve(np.c_[x, x[:, 0] - 3 * x[:, 1]], x[:, 2] ** 2, "half-mse")
    assert optimum.unique(np.eye(5)).tolist() == [True, False, False, True, False]


@pytest.mark.parametrize("l2", [0.0, 1e-6, 0.1])
@pytest.mark.parametrize("kind", KINDS)
def test_logistic_has_a_minimum_exactly_when_the_classes_overlap_or_are_penalised(kind, l2):
    for seed in SEEDS:
        x, y = table(kind, seed, classes=True)
        optimum = solve(x, y, "log", l2)
        assert (optimum is None or optimum.separation is not None) == (not l2 and separable(x, y))
        if optimum:
            assert (
                -1e-6
                < cost_at(optimum.weights, x, y, "log", l2) - lowest_by_bfgs(x, y, "log", l2)
                < (1e-9 if optimum.separation else 1e-12)
            )


@pytest.mark.parametrize(("rows", "l2"), [(200, 0.0), (200, 0.05), (30_000, 0.0)])
def test_logistic_matches_scikit_learn(rows, l2):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3)) * [1, 10, 0.1] + [0, 50, 0]
    y = 1.0 * (x @ [1, 0.1, -5] - 4.5 > rng.logistic(size=rows))
    theirs = LogisticRegression(C=1 / (l2 * rows) if l2 else np.inf, solver="newton-cholesky", tol=1e-13).fit(x, y)
    assert solve(x, y, "log", l2).weights == pytest.approx(np.r_[theirs.intercept_, theirs.coef_[0]], rel=1e-8)


@pytest.mark.parametrize("rows", [20, 2000, 40_000])
def test_one_row_decides_whether_classes_are_separable(rows):
    rng = np.random.default_rng(0)
    x = np.sort(rng.normal(size=(rows, 1)), axis=0)
    y = 1.0 * (np.arange(rows) >= rows // 2)
    assert solve(x, y, "log") is None
    touching = solve(np.r_[x, x[[rows // 2]]], np.r_[y, 0], "log").separation
    assert np.flatnonzero(~touching.rows).tolist() == [rows // 2, rows]
    x, y = np.r_[x, x[[rows // 2 + 1]]], np.r_[y, 0]
    z = with_ones(x) @ solve(x, y, "log").weights
    assert (special.expit(z) - y) @ with_ones(x) == pytest.approx([0, 0], abs=1e-8)


@pytest.mark.parametrize("l2", [0.0, 0.1])
@pytest.mark.parametrize("cost", EVERY_COST)
def test_nothing_beats_the_optimum(cost, l2):
    for seed, (kind, size) in enumerate([("ordinary", 1), ("ordinary", 1000), ("ties", 1), ("collinear", 30)]):
        x, y = table(kind, seed, EVERY_COST[cost].classifies)
        y = y if EVERY_COST[cost].classifies else np.abs(size * y)
        if (optimum := solve(x, y, cost, l2)) is None:
            assert separable(x, y)
            continue
        problem = (x, y, cost, l2 / len(y) if EVERY_COST[cost].summed else l2)
        with np.errstate(all="ignore"):
            rival = optimize.minimize(cost_at, optimum.weights, problem, "Nelder-Mead", options={"maxfev": 600})
        assert cost_at(optimum.weights, *problem) <= rival.fun * (1 + 1e-6) + 1e-9


@pytest.mark.parametrize("cost", EVERY_COST.values(), ids=list(EVERY_COST))
def test_no_loss_is_negative(cost):
    """Gaps are given as a share of the lowest cost, and curves are drawn on a log scale."""
    z, y = np.meshgrid(np.linspace(-20, 20, 81), [0.0, 1.0] if cost.classifies else np.arange(10.0))
    assert cost.loss(z, y, 1.0).min() >= -1e-12


def test_added_costs_match_scikit_learn():
    x, y = table("ordinary", 0)
    counts = np.random.default_rng(0).poisson(np.exp(5 + x[:, 0])).astype(float)
    for cost, target, model in [
        ("poisson", counts, PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12)),
        ("pinball", y, QuantileRegressor(quantile=0.9, alpha=0)),
    ]:
        model.fit(x, target)
        assert solve(x, target, cost).weights == pytest.approx(np.r_[model.intercept_, model.coef_], abs=1e-5)


@pytest.mark.parametrize("cost", ["log", "hinge", "exponential"])
@pytest.mark.parametrize("rows", [60, 20_000])
def test_a_level_with_one_class_leaves_the_fit_to_the_other_rows(rows, cost):
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=rows), np.arange(rows) < 3]
    y = 1.0 * (x[:, 0] > rng.logistic(size=rows))
    x[:3, 0], y[:3] = [-3, 0, 80], 1
    optimum, rest = solve(x, y, cost), solve(x[3:, :1], y[3:], cost)
    assert np.flatnonzero(optimum.separation.rows).tolist() == [0, 1, 2]
    infimum = cost_at(rest.weights, x[3:, :1], y[3:], cost) * (rows - 3) / rows
    assert cost_at(optimum.weights, x, y, cost) == pytest.approx(infimum, rel=1e-8)
    assert optimum.unique(np.eye(3)).tolist() == [True, True, False]
    assert (optimum.coefficients(np.eye(3))[2] == np.inf) == (cost != "hinge")


def test_the_separated_rows_are_those_that_a_linear_programme_finds():
    partial = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = np.c_[rng.integers(0, 3, (24, 2)), rng.random((24, 3)) < 0.15] * 1.0
        y = 1.0 * (x @ rng.normal(size=5) + rng.logistic(size=24) > 0)
        margins = (2 * y - 1)[:, None] * with_ones(x)
        bounds = [(None, None)] * 6 + [(0, 1)] * 24
        best = optimize.linprog(np.r_[np.zeros(6), -np.ones(24)], np.c_[-margins, np.eye(24)], 0 * y, bounds=bounds)
        expected = best.x[6:] > 0.5
        assert (solve(x, y, "log") is None) == expected.all()
        for cost in ("log", "hinge") if not expected.all() else ():
            separation = solve(x, y, cost).separation
            assert np.array_equal(separation.rows if separation else np.zeros(24), expected)
            partial += expected.any()
    assert partial > 40


@pytest.mark.parametrize("cost", ["mae", "hinge"])
@pytest.mark.parametrize("kind", KINDS)
def test_kinked_costs_match_a_linear_programme(kind, cost):
    for seed in SEEDS:
        x, y = table(kind, seed, classes=cost == "hinge")
        lowest = cost_at(solve(x, y, cost).weights, x, y, cost)
        assert lowest == pytest.approx(lowest_by_linprog(x, y, cost), rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(("delta", "l2"), [(1.0, 0.0), (0.05, 0.0), (100.0, 0.0), (1.0, 0.2)])
@pytest.mark.parametrize("kind", KINDS)
def test_huber_matches_scipy(kind, delta, l2):
    for seed in SEEDS:
        x, y = table(kind, seed)
        lowest = cost_at(solve(x, y, "huber", l2, delta).weights, x, y, "huber", l2, delta)
        assert lowest == pytest.approx(lowest_by_bfgs(x, y, "huber", l2, delta), rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("kind", ["ordinary", "collinear", "perfect", "two rows", "wide"])
def test_the_penalised_hinge_is_no_worse_than_a_support_vector_machine(kind):
    for seed in SEEDS:
        x, y = table(kind, seed, classes=True)
        svm = SVC(kernel="linear", C=1 / (0.05 * len(y)), tol=1e-7, max_iter=10**6).fit(x, y)
        theirs = cost_at(np.r_[svm.intercept_, svm.coef_[0]], x, y, "hinge", 0.05)
        assert theirs - 1e-5 < cost_at(solve(x, y, "hinge", 0.05).weights, x, y, "hinge", 0.05) < theirs + 1e-10


@pytest.mark.parametrize(("scale", "offset"), [(1e30, 0), (1e-30, 0), (1, 1e7)])
@pytest.mark.parametrize("cost", ["mae", "huber", "log", "hinge"])
def test_the_units_do_not_change_the_lowest_cost(cost, scale, offset):
    classes = COSTS[cost].classifies
    for seed in SEEDS:
        x, y = table("ordinary", seed, classes)
        far_x, far_y = x * scale + offset, y if classes else y * scale + offset
        near, far = solve(x, y, cost), solve(far_x, far_y, cost, delta=scale)
        assert (near is None) == (far is None)
        if near:
            unit = {"mae": scale, "huber": scale**2}.get(cost, 1)
            lowest = cost_at(far.weights, far_x, far_y, cost, delta=scale) / unit
            assert lowest == pytest.approx(cost_at(near.weights, x, y, cost), abs=1e-6)


@pytest.mark.parametrize("delta", [1e-40, 1e-9, 1e9, 1e40])
def test_huber_tends_to_the_absolute_and_the_squared_cost(delta):
    limit = "mae" if delta < 1 else "half-mse"
    for seed in SEEDS:
        x, y = table("ordinary", seed)
        ours, theirs = solve(x, y, "huber", delta=delta).weights, solve(x, y, limit).weights
        assert cost_at(ours, x, y, limit) == pytest.approx(cost_at(theirs, x, y, limit), rel=1e-7)


@pytest.mark.parametrize("l2", [1e6, 1e20, 1e40])
@pytest.mark.parametrize("cost", ["half-mse", "mae", "huber", "log", "hinge"])
def test_a_huge_penalty_leaves_the_best_constant(cost, l2):
    for seed in SEEDS:
        x, y = table("ordinary", seed, COSTS[cost].classifies)
        constant = optimize.minimize_scalar(lambda z, y=y: COSTS[cost].loss(z, y, 1.0).mean(), tol=1e-12).fun
        assert cost_at(solve(x, y, cost, l2).weights, x, y, cost, l2) == pytest.approx(constant, rel=1e-5)


def test_separable_classes_under_the_hinge_have_no_unique_coefficient():
    x, y = np.array([[-2.0], [-1], [3], [4]]), np.array([0.0, 0, 1, 1])
    optimum = solve(x, y, "hinge")
    assert ((2 * y - 1) * (with_ones(x) @ optimum.weights)).min() == pytest.approx(1)
    assert not optimum.unique(np.eye(2)).any()


@pytest.mark.parametrize("rows", [3000, 40_000])
def test_the_hinge_finds_a_narrow_margin(rows):
    x = np.random.default_rng(0).normal(size=(rows, 2))
    y = 1.0 * (x @ [1, -2] > 0.3)
    assert cost_at(solve(x, y, "hinge").weights, x, y, "hinge") < 1e-12


@pytest.mark.parametrize(
    ("cost", "l2", "delta"),
    [("mae", 0, 1), ("huber", 0, 1), ("huber", 0.01, 0.01), ("hinge", 0, 1), ("hinge", 0.01, 1)],
)
@pytest.mark.parametrize("kind", ["ordinary", "ties", "far rows", "rare category"])
def test_merging_the_rows_of_a_large_table_keeps_its_optimum(kind, cost, l2, delta, monkeypatch):
    rng, shape = np.random.default_rng(0), (12_000, 2)
    x = {"ties": rng.integers(0, 3, shape), "far rows": rng.standard_cauchy(shape)}.get(kind, rng.normal(size=shape))
    if kind == "rare category":
        x[:, 1] = np.arange(len(x)) < 3
    y = (x @ [1, -2] + rng.normal(size=len(x))).round(0 if kind == "ties" else 9)
    y = 1.0 * (y > 0) if cost == "hinge" else y
    merged = cost_at(solve(x, y, cost, l2, delta).weights, x, y, cost, l2, delta)
    monkeypatch.setattr(solvers, "_from_a_sample", lambda *arguments: None)
    assert merged == pytest.approx(cost_at(solve(x, y, cost, l2, delta).weights, x, y, cost, l2, delta), rel=1e-9)
