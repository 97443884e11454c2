"""The cost of a model on a table, at many sets of weights at once."""

from dataclasses import replace

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.models import Linear, Network, Softmax
from gdviz.engine.plan import Objective
from gdviz.lazy import lazy
from gdviz.problems.table import algebra

_VALUES_AT_ONCE = 1 << 15


def sample_rows(rows: int, most: int) -> Indices:
    """All the rows, or always the same random `most` of them."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def predictions(model: Linear | Network, weights: Array, inputs: Array) -> Array:
    """One set of weights on any number of rows, in blocks, so that a network's units take little memory."""
    z = np.empty((model.classes, len(inputs)) if isinstance(model, Softmax) else len(inputs))
    step = _VALUES_AT_ONCE // max(sum(model.hidden), 1)
    with np.errstate(all="ignore"):
        for rows in progress.blocks(len(inputs), step):
            z[..., rows] = model.predict(weights[None], inputs[rows])[0]
    return z


class Surface:
    """A squared cost on a linear model is exact at any size, from one QR. Others use a sample of a large table."""

    def __init__(self, objective: Objective) -> None:
        assert isinstance(objective.model, Linear | Network)
        self.objective, self.model = objective, objective.model
        self.rows = len(objective.table)
        self.least_squares = objective.cost.squared and isinstance(self.model, Linear)
        self.quadratic = self.least_squares and not objective.l1  # a perfect bowl, for which there are closed forms
        self.scale = self.rows if objective.cost.summed else 1  # the cost in use, over the cost of an average row
        self._scores = self.model.classes if isinstance(self.model, Softmax) else 1
        most = 2000 if isinstance(self.model, Linear) else 1000
        self.sampled = None if self.least_squares or self.rows <= most else most

    @lazy
    def triangle(self) -> Array:
        """With no intercept, the column of ones becomes one of zeros: no row then says anything about that weight."""
        triangle = algebra.triangle(self.objective.table)
        triangle[0, 0] *= self.objective.intercept
        return triangle

    @lazy
    def sample(self) -> Array:
        return self.objective.table[sample_rows(self.rows, self.sampled)] if self.sampled else self.objective.table

    def penalty(self, weights: Array) -> Array | float:
        l2 = 0.5 * self.objective.l2 * (weights**2 @ self.model.penalised) if self.objective.l2 else 0.0
        return l2 + np.abs(weights) @ self.objective.l1_pull() if self.objective.l1 else l2

    @property
    def effort(self) -> float:
        """Roughly the seconds that the exact cost of one set of weights takes."""
        if self.least_squares:
            return 1e-9 * (20 + self.model.parameters**2 / 4)
        curved = sum(self.model.hidden) + 2 * self.objective.cost.log_odds * self._scores
        return 1e-9 * self.rows * (4 + self.model.parameters / 4 + 4 * curved)

    def _mean_loss(self, table: Array, weights: Array) -> Array:
        """In blocks of rows and of weights that stay in the processor's cache."""
        units, total = max(sum(self.model.hidden), 1), np.zeros(len(weights))
        for top in range(0, len(table), rows := _VALUES_AT_ONCE // 4):
            progress.report("Measuring the cost", top / len(table))
            x, y = (np.ascontiguousarray(part) for part in (table[top : top + rows, :-1], table[top : top + rows, -1]))
            for some in progress.blocks(len(weights), max(1, _VALUES_AT_ONCE // (len(y) * units * self._scores))):
                z = self.model.predict(weights[some], x)
                total[some] += self.objective.cost.loss(z, y, self.objective.delta).sum(axis=1)
        return total / len(table)

    def cost(self, weights: Array, exact: bool = False) -> Array:
        """The cost at each row of `weights`, on every row of the table if `exact`. Too large to hold is infinity."""
        with np.errstate(all="ignore"):
            if self.least_squares:
                residuals = weights @ self.triangle[:, :-1].T - self.triangle[:, -1]
                mean = 0.5 * self.objective.cost.curvature * np.einsum("ij,ij->i", residuals, residuals)
            else:
                mean = self._mean_loss(self.objective.table if exact else self.sample, weights)
            total: Array = self.scale * mean + self.penalty(weights)
        total[np.isnan(total)] = np.inf
        return total

    def exact(self, weights: Array) -> float:
        """The cost of one set of weights on every row."""
        return float(self.cost(weights[None], exact=True)[0])

    def sample_gradient(self, weights: Array) -> Array:
        """A linear model's gradient on the sample, without an L1 penalty."""
        averaged = replace(self.objective.cost, summed=False)
        mean = replace(self.objective, table=self.sample, cost=averaged, l2=0.0).gradient(weights)
        gradient: Array = self.scale * mean + self.objective.l2 * self.model.penalised * weights
        return gradient
