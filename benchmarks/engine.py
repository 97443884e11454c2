"""Time gdviz against scikit-learn and NumPy, and its first runs against its second: `python -m benchmarks engine`.

Both sides get the same table, the same constant rate and 50 shuffled epochs, with no early stop.
gdviz starts from a DataFrame, and its time includes scaling, the exact optimum, the history and the verdicts.
The others are handed arrays that need no scaling, and only fit.
"""

import multiprocessing
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor

import gdviz
from benchmarks.timing import Row, empty_compile_cache, in_turn, seconds

EPOCHS = 50
RATE = 0.001
TEXTBOOK = {"penalty": None, "learning_rate": "constant", "max_iter": EPOCHS, "tol": None, "random_state": 0}


def table(rows: int, inputs: int, classes: bool = False) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, inputs))
    y = 0.5 + x @ rng.uniform(1, 2, inputs) + rng.normal(size=rows)
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(inputs)]).assign(y=1.0 * (y > 0) if classes else y)


def arrays(frame: pd.DataFrame) -> tuple[Any, Any]:
    return np.ascontiguousarray(frame.iloc[:, :-1]), np.ascontiguousarray(frame["y"])


def answers(source: pd.DataFrame | Path, **settings: Any) -> object:
    return [(run.coefficients, run.verdict) for run in gdviz.compare(source, **settings).runs]


def _settings(frame: pd.DataFrame, **more: Any) -> dict[str, Any]:
    return {"x": list(frame.columns[:-1]), "y": "y", "method": "sgd", "rate": RATE, "epochs": EPOCHS, **more}


def _size(rows: int, inputs: int) -> str:
    return f"{inputs} input{'s' * (inputs > 1)}, {rows:,} rows"


def sgd(rows: int, inputs: int, target: float) -> Row:
    frame = table(rows, inputs)
    x, y = arrays(frame)
    times = in_turn(
        lambda: answers(frame, **_settings(frame)),
        lambda: SGDRegressor(eta0=RATE, **TEXTBOOK).fit(x, y),
        rounds=3 if rows > 100_000 else 7,
    )
    return Row(f"SGD, {_size(rows, inputs)}", "SGDRegressor", target, *times)


def batch(rows: int, inputs: int) -> Row:
    frame = table(rows, inputs)
    x, y = arrays(frame)

    def by_hand() -> None:
        intercept, w = 0.0, np.zeros(inputs)
        for _ in range(EPOCHS):
            residuals = intercept + x @ w - y
            intercept, w = intercept - RATE * residuals.mean(), w - RATE * (residuals @ x) / rows

    times = in_turn(lambda: answers(frame, **_settings(frame, method="batch")), by_hand, rounds=7)
    return Row(f"batch, {_size(rows, inputs)}", "a NumPy loop", 2, *times)


def logistic(inputs: int) -> Row:
    frame = table(100_000, inputs, classes=True)
    x, y = arrays(frame)
    times = in_turn(
        lambda: answers(frame, **_settings(frame)),
        lambda: SGDClassifier(loss="log_loss", eta0=RATE, **TEXTBOOK).fit(x, y),
        rounds=7,
    )
    return Row(f"logistic SGD, {_size(len(frame), inputs)}", "SGDClassifier", 2, *times)


def softmax(inputs: int, classes: int) -> Row:
    """SGDClassifier fits each class against the rest, which is the nearest that it has."""
    frame = table(100_000, inputs)
    frame["y"] = pd.qcut(frame["y"] + frame["y"].std() * np.resize([-1, 0, 1], len(frame)), classes, labels=False)
    x, y = arrays(frame)
    times = in_turn(
        lambda: answers(frame, **_settings(frame, cost="log")),
        lambda: SGDClassifier(loss="log_loss", eta0=RATE, **TEXTBOOK).fit(x, y),
        rounds=3,
    )
    return Row(f"softmax SGD, {classes} classes, {_size(len(frame), inputs)}", "SGDClassifier", 2, *times)


def l1(inputs: int) -> Row:
    frame = table(100_000, inputs)
    x, y = arrays(frame)
    times = in_turn(
        lambda: answers(frame, **_settings(frame, l1=0.1)),
        lambda: SGDRegressor(eta0=RATE, alpha=0.1, **TEXTBOOK | {"penalty": "l1"}).fit(x, y),
        rounds=3,
    )
    return Row(f"SGD with L1, {_size(len(frame), inputs)}", "SGDRegressor", 2, *times)


def network(hidden: tuple[int, ...], rival: type[MLPRegressor | MLPClassifier], target: float) -> Row:
    frame = table(10_000, 2, classes=rival is MLPClassifier)
    x, y = arrays(frame)
    shape = {"hidden_layer_sizes": hidden, "activation": "tanh", "batch_size": 32}
    plain = {"solver": "sgd", "momentum": 0, "alpha": 0, "learning_rate_init": RATE, "n_iter_no_change": EPOCHS}

    def theirs() -> None:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            rival(max_iter=EPOCHS, random_state=0, **shape, **plain).fit(x, y)

    times = in_turn(
        lambda: answers(frame, **_settings(frame, method="minibatch", batch_size=32, hidden=hidden)), theirs, rounds=3
    )
    work = f"network of {','.join(map(str, hidden))} tanh units, 2 inputs, batch 32, 10,000 rows"
    return Row(work, rival.__name__, target, *times)


def sweep() -> Row:
    frame = table(100_000, 1)
    x, y = arrays(frame)
    rates = np.geomspace(1e-5, 0.1, 64)
    times = in_turn(
        lambda: [trial.verdict for trial in gdviz.compare(frame, **_settings(frame)).sweep(rates)[0]],
        lambda: [SGDRegressor(eta0=rate, **TEXTBOOK).fit(x, y) for rate in rates],
        rounds=3,
    )
    return Row("a sweep of 64 rates, 1 input, 100,000 rows", "64 SGDRegressor fits", 20, *times)


def from_file() -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "million.csv"
        table(1_000_000, 1).round(4).to_csv(path, index=False)
        times = in_turn(
            lambda: answers(path),
            lambda: SGDRegressor(eta0=RATE, **TEXTBOOK).fit(*arrays(pd.read_csv(path))),
            rounds=3,
        )
    return Row("a million-row CSV to three verdicts", "read_csv and one SGDRegressor fit", 2, *times)


def _first_runs() -> list[Row]:
    """In a process that has only ever fitted a line: each new shape's whole answer, with its limits, twice."""

    def whole(frame: pd.DataFrame, hidden: int | str) -> object:
        return gdviz.compare(frame, x=list(frame.columns[:-1]), y="y", hidden=hidden).to_dict()

    whole(table(100, 1), 0)
    rows = []
    for size, inputs, hidden in ((200, 3, 0), (10_000, 12, 0), (200, 2, 7), (200, 2, "6,5")):
        job = partial(whole, table(size, inputs), hidden)
        work = f"first run of {f'{hidden} units, ' * bool(hidden)}{_size(size, inputs)}, with limits"
        rows.append(Row(work, "its second run", 0.5, seconds(job), seconds(job)))
    return rows


def first_runs() -> list[Row]:
    with empty_compile_cache(), multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_first_runs)


def measure() -> Iterator[Row]:
    """Each row of the table, as soon as it has been timed."""
    yield sgd(100_000, 1, target=3)
    yield sgd(100_000, 5, target=2)
    for rows, inputs in ((100_000, 17), (100_000, 20), (20_000, 100)):
        yield sgd(rows, inputs, target=2.5)
    yield sgd(1_000_000, 1, target=5)
    yield batch(100_000, 20)
    yield batch(20_000, 100)
    yield from map(logistic, (1, 20))
    yield from map(softmax, (2, 20, 20), (3, 3, 10))
    yield from map(l1, (1, 20))
    yield network((16,), MLPRegressor, target=5)
    yield network((16, 16), MLPClassifier, target=10)
    for row in (sweep, from_file):
        yield row()
    yield from first_runs()
