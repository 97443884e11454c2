"""The update rules and schedules of docs/formulas.md, written again without gdviz."""

import numpy as np

SHARES = {
    "constant": lambda u, c: 1.0,
    "step": lambda u, c: c ** (np.floor(4 * u) / 3),
    "exponential": lambda u, c: c**u,
    "inverse-time": lambda u, c: 1 / (1 + (1 / c - 1) * u),
    "cosine": lambda u, c: c + (1 - c) * (1 + np.cos(np.pi * u)) / 2,
}


def hessian(gradient, w):
    steps = np.diag(1e-5 * (1e-3 + np.abs(w)))
    return np.array([(gradient(w + step) - gradient(w - step)) / (2 * step.sum()) for step in steps])


def backtrack(cost, w, g, rate):
    """The first rate that meets Armijo's condition, or 0."""
    rates, here = (rate / 2**halvings for halvings in range(90)), cost(w)
    return next((each for each in rates if cost(w - each * g) < here - 0.1 * each * g @ g), 0.0)


def descend(
    gradient,
    start,
    updates,
    rate,
    optimizer,
    schedule="constant",
    decay_to=0.01,
    beta=0.9,
    rho=0.99,
    l1=None,
    cost=None,
):
    """Every iterate, as far as the first that overflows. `gradient` takes the weights and the update, from 0.

    `l1` takes the update, and gives the penalty's λ for each weight.
    """
    path, w, v, s = [np.array(start, float)], np.array(start, float), 0.0, 0.0
    for k in range(1, updates + 1):
        g = step = gradient(w, k - 1)
        pace = 1.0
        if optimizer in ("momentum", "nesterov"):
            v = beta * v + g
            step = v if optimizer == "momentum" else g + beta * v
            pace = (1 - beta ** (k + (optimizer == "nesterov"))) / (1 - beta)
        elif optimizer == "adagrad":
            s = s + g * g
            step, pace = g / (np.sqrt(s) + 1e-10), 1 / (np.sqrt(s) + 1e-10)
        elif optimizer == "rmsprop":
            s = rho * s + (1 - rho) * g * g
            step, pace = g / (np.sqrt(s) + 1e-8), 1 / (np.sqrt(s) + 1e-8)
        elif optimizer == "adam":
            v, s = beta * v + (1 - beta) * g, 0.999 * s + (1 - 0.999) * g * g
            step = v / (1 - beta**k) / (np.sqrt(s / (1 - 0.999**k)) + 1e-8)
            pace = 1 / (np.sqrt(s / (1 - 0.999**k)) + 1e-8)
        elif optimizer == "newton":
            step = np.linalg.pinv(np.nan_to_num(hessian(lambda at: gradient(at, 0), w))) @ g
        now = rate * SHARES[schedule]((k - 1) / updates, decay_to)
        now = backtrack(cost, w, g, now) if optimizer == "backtracking" else now
        w = w - now * step
        if l1:
            w = np.sign(w) * np.maximum(np.abs(w) - now * l1(k - 1) * pace, 0)
        path.append(w)
        if not np.abs(w).max() < 1e100:
            break
    return np.array(path)
