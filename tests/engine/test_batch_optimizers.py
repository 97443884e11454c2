"""Newton's method and backtracking, against closed forms and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import gdviz
from gdviz.experiment.step import take
from gdviz.problems import looking
from tests.audit.rules import hessian

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame({"time": 1.7e9 + RANDOM.uniform(0, 3e7, 60), "share": RANDOM.uniform(0, 0.01, 60)})
TABLE["y"] = 1e-7 * (TABLE.time - 1.7e9) + 300 * TABLE.share + RANDOM.normal(size=60)
COLUMNS = {"x": ["time", "share"], "y": "y"}


def test_newton_solves_least_squares_in_one_step_however_it_is_scaled():
    result = gdviz.compare(TABLE, **COLUMNS, optimizer="newton", standardize=False, epochs=1)
    (run,) = result.runs
    slopes = np.linalg.lstsq(np.c_[np.ones(60), TABLE.time - 1.7e9, TABLE.share], TABLE.y)[0][1:]
    assert list(run.coefficients.values()) == pytest.approx(slopes, rel=1e-7)
    assert (run.method, run.rate, run.rate_limit, run.verdict) == ("batch", 1, 2, "converged")
    assert result.notices[-1].endswith("only Batch is run.")


@pytest.mark.parametrize("optimizer", ["newton", "backtracking"])
def test_a_logistic_fit_matches_scikit_learn(optimizer):
    x, y = (TABLE[["share"]] - 0.005) * 300, TABLE.y > 3
    (run,) = gdviz.compare(x.assign(y=y), cost="log", optimizer=optimizer).runs
    exact = LogisticRegression(C=np.inf, tol=1e-12).fit(x, y)
    assert run.coefficients["share"] == pytest.approx(exact.coef_[0, 0], rel=1e-5)


def test_newton_reaches_the_softmax_optimum_though_its_hessian_is_singular():
    table = TABLE.assign(y=pd.qcut(TABLE.y, 3, labels=["low", "middle", "high"]).astype(str))
    result = gdviz.compare(table, **COLUMNS, optimizer="newton", epochs=12)
    assert result.runs[0].cost == pytest.approx(result.optimum.cost, rel=1e-9)


@pytest.mark.parametrize("settings", [{"cost": "half-sse", "l2": 3}, {"cost": "huber", "intercept": False}])
def test_the_hessian_is_the_slope_of_the_gradient(settings):
    problem = gdviz.compare(TABLE, **COLUMNS, optimizer="newton", epochs=1, **settings).experiment.problem
    w, free = np.array([0.0, 0.5, 0.7]), problem.objective.free
    assert problem.hessian(w)[free] == pytest.approx(hessian(problem.gradient, w)[free], abs=1e-6)


@pytest.mark.parametrize(
    ("formula", "start", "verdict", "fact"),
    [
        ("x^4 - 2x^2", 0.3, "saddle", looking.HeadsUphill(1)),
        ("|x|", 2, "slow", looking.Stalled(False)),
        ("sqrt(x^2 + y^2)", [2, 1.5], "slow", looking.Stalled(False)),
        ("sqrt(1 + x^2)", 2, "diverging", None),
        ("(x + y)^2", [1, 2], "converged", None),
    ],
)
def test_newton_away_from_a_bowl(formula, start, verdict, fact):
    (run,) = gdviz.explore(formula, start=start, optimizer="newton", steps=20).runs
    assert (run.rate, run.verdict) == (1, verdict)
    assert fact is None or fact in run.facts


def test_backtracking_halves_until_the_cost_falls_enough():
    (run,) = gdviz.explore("x^2", start=1, optimizer="backtracking", rate=3, steps=40).experiment.runs
    tried = take(run.method, run.rate, 1).trials
    assert np.array(tried) == pytest.approx(np.array([[3, 25, -0.2], [1.5, 4, 0.4], [0.75, 0.25, 0.7]]))
    assert run.history.weights[:, 0] == pytest.approx((-0.5) ** np.arange(41))
    assert (run.verdict, run.rate_limit) == ("converged", None)


def test_a_point_beside_a_pole_is_not_rounded_onto_it():
    (run,) = gdviz.explore("ln(x)", start=2, optimizer="backtracking", steps=30).runs
    assert 0 < run.point["x"] < 1e-9
    assert "x = 0, with f" not in run.message


def test_a_run_that_comes_round_again_is_filled_in_with_its_cycle():
    (run,) = gdviz.explore("x^4/4 - x^2 + 2x", start=0, optimizer="newton", steps=100_001).runs
    assert (run.history.weights[:, 0] == run.history.updates % 2).all()  # x³ − 2x + 2 sends 0 to 1, and 1 to 0


def test_a_tolerance_stops_the_plain_loop():
    (run,) = gdviz.explore("x^2", start=1, optimizer="newton", rate=0.5, step_tolerance=0.01).runs
    assert (run.updates, run.point["x"]) == (7, pytest.approx(2**-7))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"optimizer": "backtracking", "method": ["batch", "sgd"]}, "cannot run as SGD"),
        ({"optimizer": "newton", "cost": "mae"}, "mae cost has none"),
        ({"optimizer": "newton", "hidden": 3}, "saddles"),
        ({"optimizer": "backtracking", "l1": 0.1}, "no proximal step"),
        ({"optimizer": "newton", "epochs": 2_000_000}, "1,000,000"),
    ],
)
def test_what_they_cannot_do_is_refused(settings, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.compare(TABLE, **COLUMNS, **settings)
