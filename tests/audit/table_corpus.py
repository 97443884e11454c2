"""Simulated tables with the troubles of real ones, and settings such as people try. A seed fixes both."""

import numpy as np
import pandas as pd

COLUMNS = {
    "hours": lambda rng, n: rng.uniform(0, 10, n).round(1),
    "year": lambda rng, n: rng.integers(1990, 2025, n),
    "timestamp": lambda rng, n: (1.7e9 + rng.uniform(0, 3e7, n)).round(),
    "income": lambda rng, n: rng.lognormal(10, 0.8, n).round(),
    "share": lambda rng, n: rng.beta(2, 9, n).round(3),
    "outlying": lambda rng, n: np.r_[rng.normal(5, 1, n - 1), 40].round(2),
    "rare": lambda rng, n: 1 * (rng.permutation(n) < max(2, n // 40)),
}


def _table(rng, classes):
    rows = int(rng.choice([12, 25, 41, 60, 101, 200, 2500], p=[0.1, 0.2, 0.2, 0.2, 0.15, 0.12, 0.03]))
    names = rng.choice(list(COLUMNS), rng.choice([1, 1, 2, 3]), replace=False).tolist()
    frame = pd.DataFrame({name: COLUMNS[name](rng, rows) for name in names})
    if rng.random() < 0.15:
        frame["twin"] = frame[names[0]] + frame[names[0]].std() * rng.normal(0, 0.1, rows)
    signal = ((frame - frame.mean()) / frame.std()).to_numpy() @ rng.normal(0, 1, frame.shape[1])
    if classes:
        score = signal + rng.logistic(0, rng.choice([0.3, 1]), rows)
        return frame.assign(y=1 * (score > np.quantile(score, rng.choice([0.5, 0.8]))))
    noise = rng.standard_t(rng.choice([3, 30]), rows) * rng.choice([0.1, 0.5, 2])
    return frame.assign(y=(rng.choice([0, 6]) + signal + noise) * rng.choice([1, 10, 5e4]))


def _several_classes(rng, table):
    """Codes for three or four classes, which may overlap much, little or not at all."""
    x = table.iloc[:, :-1]
    score = ((x - x.mean()) / x.std()).to_numpy() @ rng.normal(0, 1, x.shape[1])
    score += rng.logistic(0, rng.choice([0.05, 0.3, 1]), len(x))
    return score.argsort().argsort() * rng.choice([3, 4]) // len(x)


def problem(seed):
    """The table, the settings, and how many times `auto` to make the rate."""
    rng = np.random.default_rng(seed)

    def sometimes(share, values, otherwise=None):
        return values[rng.integers(len(values))] if rng.random() < share else otherwise

    cost = sometimes(0.65, ["mse", "half-sse", "mae", "huber", "log", "log", "hinge"], "half-mse")
    table = _table(rng, cost in ("log", "hinge"))
    hidden = sometimes(0.12, [4, 8, (5, 3), (3, 3, 3, 3)], 0) if len(table) < 1000 else 0
    settings = {
        "x": list(table.columns[:-1]),
        "y": "y",
        "cost": cost,
        "seed": seed,
        "method": ["batch", "minibatch", "sgd"][: 2 if len(table) > 1000 else 3],
        "optimizer": sometimes(0.45, ["momentum", "nesterov", "adagrad", "rmsprop", "adam"], "plain"),
        "epochs": sometimes(0.4, [3, 10, 20, 120], 50) if len(table) > 60 or not hidden else 150,
        "standardize": bool(hidden or rng.random() < 0.75),
        "schedule": sometimes(0.15, ["step", "exponential", "inverse-time", "cosine"], "constant"),
        "shuffle": bool(rng.random() < 0.9),
        "batch_size": sometimes(0.3, [4, 8, 10]),
        "l2": sometimes(0.12, [0.01, 1.0], 0.0),
        "holdout": sometimes(0.7 if hidden else 0.15, [0.25, 0.4], 0.0) if len(table) > 12 else 0.0,
        "hidden": hidden,
        "activation": sometimes(0.65, ["relu", "sigmoid"], "tanh"),
    }
    if seed % 7 == 3 and not hidden:
        table["y"], settings["cost"] = _several_classes(np.random.default_rng(seed), table), (cost := "log")
    times = sometimes(0.75, [0.01, 0.1, 0.3, 3, 10, 30, 300, 1e4], 1)
    if seed % 5 == 2:
        steep = 1 if hidden or cost in ("mae", "huber", "log", "hinge") else table.y.std()
        settings["l1"] = sometimes(1, [0.003, 0.03, 0.1, 0.5]) * steep * (len(table) if cost == "half-sse" else 1)
    settings["intercept"] = bool(hidden or seed % 6 != 3)
    return table, settings, times
