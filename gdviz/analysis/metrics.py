"""How good a fit is, on every row, and how far its coefficients can be trusted."""

import numpy as np

from gdviz.analysis.fit import Fit
from gdviz.engine.compiling import Array
from gdviz.engine.costs import log_loss

Metrics = dict[str, float | None]


def _regression(z: Array, y: Array) -> Metrics:
    misses = z - y
    mse = float(np.mean(misses**2))
    defined = min(z.min(), y.min()) >= 0
    return {
        "mse": mse,
        "rmse": mse**0.5,
        "mae": float(np.abs(misses).mean()),
        "r2": float(1 - mse / y.var()) if np.ptp(y) else None,
        "rmsle": float(np.sqrt(np.mean((np.log1p(z) - np.log1p(y)) ** 2))) if defined else None,
    }


def _classification(z: Array, y: Array, logits: bool) -> Metrics:
    true_negative, false_positive, false_negative, true_positive = np.bincount(2 * (y > 0) + (z > 0), minlength=4)
    return {
        "accuracy": float(true_positive + true_negative) / len(y),
        "log_loss": float(log_loss(z, y, 0.0).mean()) if logits else None,
        "true_positive": int(true_positive),
        "false_positive": int(false_positive),
        "false_negative": int(false_negative),
        "true_negative": int(true_negative),
    }


def metrics(fit: Fit, weights: Array, table: Array) -> Metrics:
    """In the target's own units. One that is not defined here is None."""
    z, y = fit.predict(weights, table[:, :-1]), fit.design.in_target_units(table[:, -1])
    cost = fit.objective.cost
    with np.errstate(all="ignore"):
        return _classification(z, y, cost.name == "log") if cost.classifies else _regression(z, y)


def margins_of_error(fit: Fit) -> Array | None:
    """Half the width of each coefficient's 95% interval; NaN for one that is not unique.

    The textbook intervals hold for least squares (Student's t) and logistic regression (Wald), with no penalty.
    """
    from scipy.special import ndtri, stdtrit  # slow to import, and not needed for the first picture

    cost, optimum = fit.objective.cost, fit.optimum
    if optimum is None or fit.objective.l2 or not (cost.squared or cost.name == "log"):
        return None
    freedom = fit.rows - optimum.root.shape[1]
    if freedom < 1:
        return None
    multiple = stdtrit(freedom, 0.975) if cost.squared else ndtri(0.975)
    with np.errstate(all="ignore"):
        errors = optimum.widths(fit.design.to_own_units) * np.sqrt(optimum.noise / fit.rows)
        return np.where(fit.unique, multiple * errors, np.nan)
