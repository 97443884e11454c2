"""Gradient descent as students write it, right and wrong, on simulated tables. Nothing here comes from gdviz."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

BUGS = ("factor-two", "summed", "sign", "sequential", "intercept", "never-reset", "broadcast")


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@np.errstate(all="ignore")
def with_scalars(xs, ys, lr, epochs, size, logistic, bug, start):
    """Plain Python, with a loop over the rows and a loop over the weights."""
    xs, ys = xs.tolist(), ys.tolist()
    b, *w = map(float, start)
    history, db, dw = [[b, *w]], 0.0, [0.0] * len(w)

    def errors(rows):
        zs = [b + sum(wj * xj for wj, xj in zip(w, xs[i], strict=True)) for i in rows]
        return [(float(sigmoid(z)) if logistic else z) - ys[i] for z, i in zip(zs, rows, strict=True)]

    for _ in range(epochs):
        for first in range(0, len(xs), size):
            rows = range(first, min(first + size, len(xs)))
            n = 1 if bug == "summed" else len(rows)
            if bug != "never-reset":
                db, dw = 0.0, [0.0] * len(w)
            step = {"sign": -lr, "factor-two": 2 * lr}.get(bug, lr)
            errs = errors(rows)
            db += sum(errs) / n
            if bug != "intercept":
                b -= step * db
            for j in range(len(w)):
                if bug == "sequential":
                    errs = errors(rows)
                dw[j] += sum(e * xs[i][j] for e, i in zip(errs, rows, strict=True)) / n
                w[j] -= step * dw[j]
            history.append([b, *w])
    return np.array(history)


@np.errstate(all="ignore")
def with_a_bias(X, y, lr, epochs, size, logistic, bug, start, shuffle=None):
    """NumPy, with the bias apart from the weights."""
    b, w = X.dtype.type(start[0]), np.array(start[1:], X.dtype)
    history, db, dw = [[b, *w]], 0, 0
    for _ in range(epochs):
        if shuffle:
            order = shuffle.permutation(len(y))
            X, y = X[order], y[order]
        for first in range(0, len(y), size):
            Xb, yb = X[first : first + size], y[first : first + size]
            pred = sigmoid(Xb @ w + b) if logistic else Xb @ w + b
            error = (pred[:, None] - yb).mean(axis=1) if bug == "broadcast" else pred - yb
            error = {"sign": -error, "factor-two": 2 * error, "summed": error * len(yb)}.get(bug, error)
            dw = Xb.T @ error / len(yb) + (dw if bug == "never-reset" else 0)
            w = w - lr * dw
            if bug == "sequential":
                error = (sigmoid(Xb @ w + b) if logistic else Xb @ w + b) - yb
            db = error.mean() + (db if bug == "never-reset" else 0)
            b = b if bug == "intercept" else b - lr * db
            history.append([b, *w])
    return np.array(history)


@np.errstate(all="ignore")
def with_theta(X, y, lr, epochs, size, logistic, bug, start):
    """A column of ones, and column vectors."""
    X = np.c_[np.ones(len(X), X.dtype), X]
    theta, y = np.array(start, X.dtype).reshape(-1, 1), y.reshape(-1, 1)
    history, grad = [theta.ravel().copy()], 0
    for _ in range(epochs):
        for first in range(0, len(y), size):
            Xb, yb = X[first : first + size], y[first : first + size]

            def h(Xb=Xb, theta=theta):
                return sigmoid(Xb.dot(theta)) if logistic else Xb.dot(theta)

            m = {"summed": 1, "factor-two": len(yb) / 2}.get(bug, len(yb))
            if bug == "sequential":
                for j in range(len(theta)):
                    theta[j] -= lr / m * np.sum((h() - yb) * Xb[:, [j]])
            elif bug == "broadcast":
                theta -= lr * np.array([[np.mean((h() - yb.ravel()) * column)] for column in Xb.T])
            else:
                grad = Xb.T.dot(h() - yb) / m + (grad if bug == "never-reset" else 0)
                if bug == "intercept":
                    grad[0] = 0
                theta += lr * grad if bug == "sign" else -lr * grad
            history.append(theta.ravel().copy())
    return np.array(history)


@dataclass
class Case:
    about: str
    table: pd.DataFrame
    path: object
    settings: dict
    bug: str | None
    updates: np.ndarray  # behind each row of the path
    theirs: np.ndarray  # the weights after every update, in full
    right: np.ndarray  # the same loop without its bug
    zero_start: bool


def simulated(rng, logistic):
    rows, inputs = int(rng.choice([20, 47, 60, 100, 200])), int(rng.choice([1, 1, 2, 3]))
    mixed = rng.normal(size=(rows, inputs)) + 0.7 * rng.normal(size=(rows, 1))
    x = np.round(mixed * rng.uniform(0.5, 3, inputs) + rng.uniform(1, 6, inputs), 2)
    z = mixed @ rng.uniform(0.5, 2, inputs) * rng.choice([-1, 1]) + 0.6
    y = (rng.random(rows) < sigmoid(z)) * 1.0 if logistic else np.round(5 * z + 20 + rng.normal(0, 2, rows), 1)
    return x, y


def _printed(rng, updates, labels, weights, costs, costs_only):
    """One of the forms in which a path is handed in."""
    digits = int(rng.choice([3, 4, 6]))
    if costs_only:
        forms = {
            "costs": lambda: costs.tolist(),
            "printed list": lambda: str(costs.tolist()),
            "cost lines": lambda: "".join(
                f"Cost after iteration {i}: {c:.{digits + 1}f}\n" for i, c in zip(labels, costs, strict=True)
            ),
        }
    else:
        forms = {
            "array": lambda: weights,
            "intercept last": lambda: np.roll(weights, -1, axis=1).tolist(),
            "rounded": lambda: np.round(weights, digits),
            "csv": lambda: pd.DataFrame(weights).to_csv(index=bool(rng.integers(2))),
            "numpy lines": lambda: "".join(f"{row}\n" for row in weights),
            "f-string": lambda: "".join(
                f"epoch {i}: w={np.round(w[1:], digits)}, b={w[0]:.{digits}f}, loss={c:.2f}\n"
                for i, w, c in zip(labels, weights, costs, strict=True)
            ),
        }
    name = str(rng.choice(list(forms)))
    return name, forms[name]()


@np.errstate(all="ignore")
def case(seed, bug=None, shuffled=False):
    """A random student: table, style, precision, scaling, batches, rate, start, prints, and what they state."""
    rng = np.random.default_rng([seed, len(bug or "")])
    logistic = rng.random() < 0.35
    x, y = simulated(rng, logistic)
    names = [f"x{j}" for j in range(x.shape[1])]
    table = pd.DataFrame(x, columns=names).assign(y=y)
    scaling = rng.choice(["raw", "raw", "raw", "numpy", "pandas", "minmax"])
    X = {
        "raw": x,
        "numpy": (x - x.mean(0)) / x.std(0),
        "pandas": (x - x.mean(0)) / x.std(0, ddof=1),
        "minmax": (x - x.min(0)) / (x.max(0) - x.min(0)),
    }[scaling]
    size = int(rng.choice([1, 8, 16] if shuffled else [len(y), len(y), len(y), 1, 8, 16]))
    size = 8 if size == 1 and bug in ("summed", "broadcast") else size
    loop = [with_scalars, with_a_bias, with_theta][1 if shuffled else rng.integers(bug == "broadcast", 3)]
    kind = np.float32 if loop is not with_scalars and rng.random() < 0.3 else np.float64
    shares = [0.02, 0.1, 0.3] + [1, 4] * (not shuffled and size == len(y))
    lr = float(f"{rng.choice(shares) * (2 if logistic else 1) / (1 + (X**2).sum(1).mean()):.{rng.choice([1, 1, 2])}g}")
    costs_only = rng.random() < 0.25
    start = np.zeros(X.shape[1] + 1) if costs_only or rng.random() < 0.75 else rng.normal(size=X.shape[1] + 1)
    batches = -(-len(y) // size)
    every = int(rng.choice([1, 1, 1, 5, 10, 100] if batches == 1 else [1, batches]))
    epochs = -(-every * int(rng.integers(10, 40)) // batches)
    if loop is with_scalars and epochs * len(y) > 20_000:
        loop = with_theta

    def run(bug):
        more = {"shuffle": np.random.RandomState(seed)} if shuffled else {}
        return loop(X.astype(kind), y.astype(kind), lr, epochs, size, logistic, bug, start, **more)

    theirs = run(bug)
    first = int(rng.choice([0, 0, every, 1 if batches == 1 else every]))
    updates = np.arange(first, len(theirs), every)
    z = theirs[updates, :1] + theirs[updates, 1:] @ X.T.astype(kind)
    losses = -(y * np.log(sigmoid(z)) + (1 - y) * np.log(1 - sigmoid(z))) if logistic else (z - y) ** 2
    costs = losses.mean(axis=1).astype(kind) / (1 if logistic else int(rng.integers(1, 3)))
    labels = (updates - first) // (every if batches > 1 else 1) + (first if first == every > 1 == batches else 0)
    form, path = _printed(rng, updates, labels, theirs[updates], costs, costs_only)

    settings = {"x": names, "y": "y"}
    if bug in ("factor-two", "summed") or rng.random() < 0.5:
        settings["rate"] = lr
    if rng.random() < 0.3:
        settings["method"] = "batch" if batches == 1 else "sgd" if size == 1 else "minibatch"
    about = f"{seed} {bug} {loop.__name__} {kind.__name__} {logistic=} {x.shape} {scaling} {size=} {lr=} {every=}"
    about += f" {first=} {form} from {'random' if start.any() else 0}"
    return Case(about, table, path, settings, bug, updates, theirs, run(None) if bug else theirs, not start.any())
