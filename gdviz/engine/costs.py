"""Costs. Each is a loss for one row, beside its slope: the loss's derivative with respect to the prediction z.

The same lines serve single numbers inside the compiled loop and whole arrays outside it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from gdviz.engine.compiling import Array, Number, exp, rule

RowRule = Callable[[Number, Number, float], Number]


@rule
def half_square(z: Number, y: Number, delta: float) -> Number:
    return 0.5 * (z - y) ** 2


@rule
def half_square_slope(z: Number, y: Number, delta: float) -> Number:
    return z - y


@rule
def square(z: Number, y: Number, delta: float) -> Number:
    return (z - y) ** 2


@rule
def square_slope(z: Number, y: Number, delta: float) -> Number:
    return 2.0 * (z - y)


@rule
def absolute(z: Number, y: Number, delta: float) -> Number:
    return np.abs(z - y)


@rule
def absolute_slope(z: Number, y: Number, delta: float) -> Number:
    """Always −1 or +1, however small the residual: steps do not shrink near the answer."""
    return np.sign(z - y)


@rule
def huber(z: Number, y: Number, delta: float) -> Number:
    """A square for residuals up to δ, and a straight line beyond."""
    near = np.minimum(np.abs(z - y), delta)
    return near * (np.abs(z - y) - 0.5 * near)


@rule
def huber_slope(z: Number, y: Number, delta: float) -> Number:
    return np.minimum(np.maximum(z - y, -delta), delta)


@rule
def probability(z: Number) -> Number:
    """The sigmoid. Where exp overflows this is exactly 0, never NaN."""
    return 1.0 / (1.0 + exp(-z))


@rule
def log_loss(z: Number, y: Number, delta: float) -> Number:
    """−y·ln p − (1−y)·ln(1−p), written in the logit z so that it cannot overflow."""
    return np.maximum(z, 0.0) - y * z + np.log1p(np.exp(-np.abs(z)))


@rule
def log_loss_slope(z: Number, y: Number, delta: float) -> Number:
    return probability(z) - y


@rule
def hinge(z: Number, y: Number, delta: float) -> Number:
    side = 2.0 * y - 1.0
    return np.maximum(1.0 - side * z, 0.0)


@rule
def hinge_slope(z: Number, y: Number, delta: float) -> Number:
    side = 2.0 * y - 1.0
    return -side * (side * z <= 1.0)


def softmax(z: Array) -> Array:
    """Probabilities from a score for each class. The classes run down the last axis but one, and the rows along."""
    raised = np.exp(z - z.max(axis=-2, keepdims=True))  # taking off the highest score stops an overflow
    return np.asarray(raised / raised.sum(axis=-2, keepdims=True))


def cross_entropy(z: Array, y: Number, delta: float) -> Array:
    """−ln p(class y), where the classes are numbered from 0."""
    top, own = z.max(axis=-2), z[..., y.astype(int), np.arange(len(y))]
    return np.asarray(top - own + np.log(np.exp(z - top[..., None, :]).sum(axis=-2)))


def cross_entropy_slope(z: Array, y: Number, delta: float) -> Array:
    """Each class's probability, less 1 for the row's own class."""
    return np.asarray(softmax(z) - (np.arange(z.shape[-2])[:, None] == y))


class Solver(Enum):
    """How a linear model's exact optimum is found. Only the first suits every convex loss."""

    SCIPY = auto()
    LEAST_SQUARES = auto()  # a multiple of the squared residual
    INTERIOR_POINT = auto()  # a slope between two bounds, which jumps at the target or rises through it in a line
    LOGISTIC = auto()  # the log loss


@dataclass(frozen=True)
class Cost:
    name: str
    loss: RowRule
    slope: RowRule
    formula: str
    curvature: (
        float  # the loss's largest second derivative; 0 where it has a kink instead, and inf where it has no bound
    )
    solver: Solver = Solver.SCIPY
    summed: bool = False  # rows are added up, not averaged
    classifies: bool = False
    log_odds: bool = False  # z is the log-odds of the positive class, and not just a score
    uses_delta: bool = False

    @property
    def squared(self) -> bool:
        return self.solver is Solver.LEAST_SQUARES

    @property
    def has_intervals(self) -> bool:
        """Whether textbook theory gives the coefficients' confidence intervals."""
        return self.solver in (Solver.LEAST_SQUARES, Solver.LOGISTIC)


COSTS = {
    cost.name: cost
    for cost in [
        Cost("half-mse", half_square, half_square_slope, "(1/2n) Σ(ŷ − y)²", 1.0, Solver.LEAST_SQUARES),
        Cost("mse", square, square_slope, "(1/n) Σ(ŷ − y)²", 2.0, Solver.LEAST_SQUARES),
        Cost("half-sse", half_square, half_square_slope, "½ Σ(ŷ − y)²", 1.0, Solver.LEAST_SQUARES, summed=True),
        Cost("mae", absolute, absolute_slope, "(1/n) Σ|ŷ − y|", 0.0, Solver.INTERIOR_POINT),
        Cost("huber", huber, huber_slope, "(1/n) Σ huber(ŷ − y)", 1.0, Solver.INTERIOR_POINT, uses_delta=True),
        Cost(
            "log",
            log_loss,
            log_loss_slope,
            "−(1/n) Σ[y ln p + (1−y) ln(1−p)]",
            0.25,
            Solver.LOGISTIC,
            classifies=True,
            log_odds=True,
        ),
        Cost("hinge", hinge, hinge_slope, "(1/n) Σ max(0, 1 − y·z)", 0.0, Solver.INTERIOR_POINT, classifies=True),
    ]
}
# What `log` means for a target with more than two classes.
SOFTMAX = replace(
    COSTS["log"], loss=cross_entropy, slope=cross_entropy_slope, formula="(1/n) Σ −ln p(class)", curvature=0.5
)
