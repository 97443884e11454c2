"""`gdviz.compare` and `gdviz.explore`: their results, and that nothing but InputError escapes them."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.engine.costs import COSTS
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.engine.schedules import SCHEDULES

TABLE = pd.DataFrame({"hours": [1.0, 2, 3, 4, 5, 6, 7, 8], "grade": [46.0, 49, 54, 61, 66, 69, 74, 81]})
EXTREMES = {
    "rate": ["best", 1e-200, 1e200, 0.1, 30],
    "optimizer": list(OPTIMIZERS),
    "schedule": list(SCHEDULES),
    "beta": [0, 0.999999],
    "rho": [0, 0.999999],
    "epsilon": [1e-100, 1],
    "decay_to": [1e-12, 1],
    "step_tolerance": [0, 1e-3, 1e100],
    "cost_tolerance": [0, 1e-6],
}


def pick(rng, options):
    return options[rng.integers(len(options))]


def some(rng, choices):
    return {name: pick(rng, options) for name, options in choices.items() if rng.random() < 0.35}


def finishes(run):
    with contextlib.suppress(gdviz.InputError):
        result = run()
        assert "nan" not in json.dumps(result.to_dict(), allow_nan=False) + repr(result)
        return True
    return False


def test_a_frame_a_path_and_bytes_give_the_same_answer(tmp_path):
    path = tmp_path / "study.csv"
    TABLE.to_csv(path, index=False)
    for source in (TABLE, path, str(path), path.read_bytes()):
        (run,) = gdviz.compare(source, x=["Hours "], y="grade", method="batch", rate=0.5).runs
        assert (run.intercept, run.coefficients["hours"], run.cost) == pytest.approx((40, 5, 0.5))
        assert (run.verdict, run.rate_limit) == ("converged", pytest.approx(2))


def test_changing_how_the_table_is_read_reads_it_again():
    skipped = gdviz.compare(b"x,y\n1,2\n2,5\n3,5\n4,9\n", skip_rows="3")
    assert (skipped.rows_used, skipped.changed(rate=0.1).rows_used) == (3, 3)
    assert skipped.changed(skip_rows=()).rows_used == 4
    assert skipped.changed(header_row=2, x="1", y="2").rows_used == 2


def test_to_dict_is_strict_json_even_after_an_overflow():
    answer = json.loads(json.dumps(gdviz.compare(TABLE, rate=1e90).to_dict(), allow_nan=False))
    assert (answer["rows_used"], answer["rows_dropped"], answer["notices"]) == (8, 0, [])
    assert answer["optimum"]["coefficients"] == pytest.approx({"hours": 5})
    assert [(run["method"], run["verdict"]) for run in answer["runs"]] == [
        ("batch", "diverging"),
        ("minibatch", "diverging"),
        ("sgd", "diverging"),
    ]


def test_a_sweep_is_the_same_as_single_runs():
    rates = [0.001, 0.01, 0.1, 0.5, 3]
    (swept,) = gdviz.compare(TABLE, method="sgd").sweep(rates)
    for rate, trial in zip(rates, swept, strict=True):
        (run,) = gdviz.compare(TABLE, method="sgd", rate=rate).runs
        assert trial.verdict == run.verdict
        assert (trial.history.weights[-1] == run.weights).all()


def test_explore():
    (run,) = gdviz.explore("x**2 + 5", start=[6], rate=0.001, steps=5000).to_dict()["runs"]
    assert run["point"]["x"] == pytest.approx(6 * 0.998**5000, rel=1e-11)
    assert (run["verdict"], run["rate_limit"]) == ("converged", 1)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"epoch": 5}, "Did you mean epochs"),
        ({"rate": 0}, "above 0"),
        ({"rate": [0.1, 0.2]}, "2 values, for 3 runs"),
        ({"start": [1, 2, 3]}, "needs 2"),
        ({"cost": "log"}, "two classes"),
    ],
)
def test_bad_settings_say_what_is_wrong(settings, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.compare(TABLE, **settings)


def test_extreme_tables_and_settings():
    rng, finished = np.random.default_rng(0), 0
    for _ in range(48):
        rows = pick(rng, [2, 3, 12])
        x = rng.normal(size=rows) * pick(rng, [1, 1, 1, 1e300, 1e-300, 1e30])
        y = pick(rng, [rng.normal(size=rows), np.full(rows, 7.0), np.zeros(rows), np.arange(rows) % 2])
        table = pd.DataFrame({"x": x, "y": y * pick(rng, [1, 1, 1, 1, 1e300, 1e38, 1e-38])})
        settings = some(rng, EXTREMES) | some(
            rng,
            {
                "cost": list(COSTS),
                "epochs": [1, 2, 5],
                "standardize": [False],
                "batch_size": [1, 1000],
                "l2": [0.1, 1e40],
                "start": ["random", (1e40, -1e40)],
            },
        )
        finished += finishes(lambda: gdviz.compare(table, x="x", y="y", **settings))  # noqa: B023
    assert finished > 24


def test_extreme_functions_and_settings():
    rng, finished = np.random.default_rng(0), 0
    for _ in range(36):
        formula = pick(rng, ["x^2", "exp(x^2)", "x^100", "tan(x)", "abs(x)^0.5", "1/x", "x + abs(x)", "ln(x)"])
        choices = {"start": [[1e40], [1e-300], [0], "random"], "steps": [1, 2, 1000], "guess": [True]}
        settings = some(rng, EXTREMES) | some(rng, choices)
        finished += finishes(lambda: gdviz.explore(formula, **settings))  # noqa: B023
    assert finished > 24
