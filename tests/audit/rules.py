"""The update rules and schedules of docs/formulas.md, written again without gdviz."""

import numpy as np

SHARES = {
    "constant": lambda u, c: 1.0,
    "step": lambda u, c: c ** (np.floor(4 * u) / 3),
    "exponential": lambda u, c: c**u,
    "inverse-time": lambda u, c: 1 / (1 + (1 / c - 1) * u),
    "cosine": lambda u, c: c + (1 - c) * (1 + np.cos(np.pi * u)) / 2,
}


def descend(gradient, start, updates, rate, optimizer, schedule="constant", decay_to=0.01, beta=0.9, rho=0.99, l1=None):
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
        now = rate * SHARES[schedule]((k - 1) / updates, decay_to)
        w = w - now * step
        if l1:
            w = np.sign(w) * np.maximum(np.abs(w) - now * l1(k - 1) * pace, 0)
        path.append(w)
        if not np.abs(w).max() < 1e100:
            break
    return np.array(path)
