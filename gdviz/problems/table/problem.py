"""A model, a cost and a table: everything that can be known about them before any descent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import Solver, probability
from gdviz.engine.history import History
from gdviz.engine.models import Linear
from gdviz.engine.plan import Objective, Plan
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.problems.facts import Fact
from gdviz.problems.method import Method, Run
from gdviz.problems.problem import Problem
from gdviz.problems.table import explanation, remedies, stability
from gdviz.problems.table import rates as theory
from gdviz.problems.table.answer import Line
from gdviz.problems.table.ending import points_in_a_window
from gdviz.problems.table.equation import Notation
from gdviz.problems.table.hessian import hessian
from gdviz.problems.table.judge import judge
from gdviz.problems.table.metrics import Metrics, metrics
from gdviz.problems.table.notices import blurred_columns, notices_of
from gdviz.problems.table.optimum import Optimum, best_constant, find_optimum, row_curvatures
from gdviz.problems.table.surface import Surface, predictions, sample_rows
from gdviz.problems.verdict import Judgement
from gdviz.tables.design import Design


class TableProblem(Problem[Line]):
    unit, length = "update", "epochs"
    several = False  # whether the model gives a score for each of several classes

    def __init__(self, design: Design, objective: Objective) -> None:
        self.design, self.objective = design, objective
        self.surface = Surface(objective)
        self.model, self.rows = self.surface.model, self.surface.rows
        self.linear = isinstance(self.model, Linear)
        self.one_line = self.linear and not self.several  # one intercept, and one coefficient for each input
        self.classes = design.dataset.classes or ()
        self.optimum = self._find_optimum() if self.linear else None
        self.separable = self.linear and self.optimum is None
        # The lowest cost. Where there is no optimum, distances are measured from 0.
        self.lowest = self.surface.exact(self.optimum.weights) if self.optimum else 0.0

    def _find_optimum(self) -> Optimum | None:
        return find_optimum(self.objective, self.surface.triangle)

    @property
    def goal(self) -> Optimum | None:
        """The optimum, if it is a place that runs head for."""
        return self.optimum

    def named(self, terms: Sequence[str]) -> list[str]:
        """A name for each weight of a linear model, given those of an equation's terms, the intercept first."""
        return list(terms)

    def for_all_weights(self, matrix: Array) -> Array:
        """The matrix that does to all the weights what this one does to those of one equation."""
        return matrix

    @lazy
    def to_own_units(self) -> Array:
        return self.for_all_weights(self.design.to_own_units)

    def own_units(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return weights @ self.to_own_units.T

    def gap(self, weights: Array, exact: bool = False) -> Array:
        """How far the cost lies above the optimum's, at each row of `weights`. Unless `exact`, a sample may serve."""
        if self.optimum is None:
            return self.surface.cost(weights, exact)
        if self.surface.least_squares:  # the bound is then the gap itself, and keeps its digits however small it is
            return self.gap_bound(weights)
        with np.errstate(all="ignore"):
            if self.surface.sampled and not exact:
                # A sample's own optimum is a little off: take out its tilt at the true one.
                height, tilt = self._sample_at_optimum
                gap = self.surface.cost(weights) - height - (weights - self.optimum.weights) @ tilt
            else:
                gap = self.surface.cost(weights, exact) - self.lowest
        return np.where(np.isnan(gap), np.inf, np.maximum(gap, 0.0))

    def gap_bound(self, weights: Array) -> Array:
        """The gap on a bowl as curved as the loss ever is. No gap is larger, and it takes no pass over the rows."""
        assert self.optimum
        cost, offsets = self.objective.cost, weights - self.optimum.weights
        if not cost.curvature or cost.solver is Solver.SCIPY:  # a kink, or a curvature that nobody has proved
            return np.full(len(weights), np.inf)
        with np.errstate(all="ignore"):
            each = offsets.reshape(-1, 1 + self.model.inputs)  # a row for each class, where there are several
            moves = (each @ self.surface.triangle[:-1, :-1].T).reshape(offsets.shape)
            bound = self.surface.scale * cost.curvature * np.einsum("ij,ij->i", moves, moves)
            if self.objective.l2:
                bound += self.objective.l2 * (offsets**2 @ self.model.penalised)
            if self.objective.l1:  # how far the penalty lies above its own tangent at the optimum
                bound += 2 * (np.abs(weights) * self.objective.l1_pull() - weights * self._l1_slope).sum(axis=1)
        return np.where(np.isnan(bound), np.inf, bound / 2)

    @lazy
    def _l1_slope(self) -> Array:
        """The slope of the L1 penalty at the optimum, where it cancels that of the rest of the cost."""
        assert self.optimum
        weights, pull = self.optimum.weights, self.objective.l1_pull()
        if not self.objective.l1:
            return pull
        return np.where(weights == 0, np.clip(-self.gradient(weights), -pull, pull), pull * np.sign(weights))

    def gap_exceeds(self, weights: Array, most: float) -> NDArray[np.bool_]:
        """Exactly, with a pass over the rows only where the bound leaves it open."""
        exceeds = self.gap_bound(weights) > most
        if exceeds.any():
            exceeds[exceeds] = self.gap(weights[exceeds], exact=True) > most
        return exceeds

    def cost(self, weights: Array) -> Array:
        return self.lowest + self.gap(weights)

    def exact_cost(self, weights: Array) -> Array:
        return self.lowest + self.gap(weights, exact=True)

    def hessian(self, weights: Array) -> Array:
        return hessian(self.surface, weights)

    def answer(self, run: Run[Line]) -> Line:
        return Line(self, run.weights, run.label, run.verdict, run.blew_up)

    @lazy
    def exact_metrics(self) -> Metrics | None:
        """Kept here, and not in a `Line`, which refers back: a cycle would keep a large table in memory."""
        return metrics(self, self.optimum.weights, self.objective.table) if self.optimum and not self.blurred else None

    def derived_rate(self, plan: Plan) -> float:
        return theory.derived_rate(self, plan)

    def bold_rate(self, plan: Plan) -> float | None:
        return theory.bold_rate(self, plan)

    def can_explode(self, plan: Plan) -> bool:
        return self.surface.quadratic and plan.optimizer.linear

    def rough_limit(self, plan: Plan) -> float | None:
        return theory.batch_limit(self, plan) if self.can_explode(plan) else None

    def exact_limit(self, plan: Plan) -> float | None:
        return self.rough_limit(plan) if not plan.stochastic and plan.schedule == "constant" else None

    def judging_effort(self, plan: Plan) -> float:
        return self.surface.effort * min(3 * points_in_a_window(self), 72)

    def judge(self, method: Method[Line], rates: Sequence[float], histories: Iterator[History]) -> Iterator[Judgement]:
        plan, runs = method.plan, zip(rates, histories, strict=True)
        if limit := method.exact_limit:
            return (stability.by_exact_limit(self, plan, history, rate / limit - 1) for rate, history in runs)
        if self.can_explode(plan):
            return iter(stability.by_twins(self, plan, rates, list(histories)))
        return (judge(self, plan, history) for history in histories)

    def facts(self, run: Run[Line], seconds: float) -> Iterator[Fact]:
        return iter(explanation.facts(self, run, seconds))

    def suggestions(self, run: Run[Line]) -> Iterator[Remedy]:
        return remedies.suggestions(self, run)

    @lazy
    def _sample_at_optimum(self) -> tuple[float, Array]:
        assert self.optimum
        weights = self.optimum.weights
        return float(self.surface.cost(weights[None])[0]), self.surface.sample_gradient(weights) + self._l1_slope

    @lazy
    def test_surface(self) -> Surface | None:
        """The cost on the held-out rows, with no penalty."""
        table = self.design.test_table
        return None if table is None else Surface(replace(self.objective, table=table, l2=0.0, l1=0.0))

    def predict(self, weights: Array, inputs: Array) -> Array:
        """z on rows in the optimizer's space, in the target's own units."""
        with np.errstate(all="ignore"):
            return self.design.in_target_units(predictions(self.model, weights, inputs))

    def likeliest(self, z: Array) -> Indices:
        """Each row's predicted class, as a place in `classes`. −1 where there is no prediction."""
        return np.where(np.isnan(z), -1, z > 0)

    def chances(self, z: Array) -> dict[str, Array]:
        """The probability of each class that is worth stating or, if the cost gives none, its score."""
        with np.errstate(all="ignore"):
            return {self.classes[1]: probability(z) if self.objective.cost.log_odds else z}

    @lazy
    def baseline(self) -> float:
        """The cost of predicting the best constant."""
        cost, y = self.objective.cost, self.objective.table[:, -1]
        if not np.ptp(y):
            return 0.0
        if cost.squared:
            return float(self.surface.scale * cost.curvature * y.var() / 2)
        if cost.classifies:
            share = float(y.mean())
            losses = [cost.loss(z, np.array([0.0, 1.0]), 0.0) for z in (np.log(share / (1 - share)), -1.0, 1.0)]
            return min(float(loss @ [1 - share, share]) for loss in losses)
        constants = (np.median(y), best_constant(self.objective))
        with np.errstate(all="ignore"):
            return float(np.nanmin([cost.loss(z, y, self.objective.delta).mean() for z in constants]))

    @lazy
    def floor(self) -> float:
        """A gap too small to matter even where the fit is perfect and the lowest cost is 0."""
        return (abs(self.baseline) or self._cost_of_missing(1.0)) * (1e-9 if self.objective.cost.curvature else 1e-5)

    def _cost_of_missing(self, share: float) -> float:
        """The cost of missing a constant target by this share of its size."""
        residual = share * (self.objective.table[0, -1] or 1.0)
        return self.surface.scale * float(self.objective.cost.loss(0.0, residual, self.objective.delta))

    @property
    def tolerance(self) -> float:
        """The gap within which a run has arrived."""
        return max(1e-3 * abs(self.lowest), self.floor)

    @lazy
    def sampling_gap(self) -> float:
        """Up to this gap a run is as good as the data can tell: another sample of rows would move the fit as far."""
        assert self.optimum
        gap = self.surface.scale * self.optimum.noise * self.optimum.root.shape[1] / (2 * self.rows)
        return float(max(gap, self.tolerance))

    @lazy
    def usable_gap(self) -> float:
        """Up to this gap a run keeps most of the exact fit's advantage, or is as good as the data can tell."""
        advantage = self.baseline - self.lowest
        if not self.baseline:  # a constant target leaves no advantage to keep: allow a residual of 5% of it
            advantage = 2 * self._cost_of_missing(0.05)
        return max(0.5 * advantage, self.sampling_gap)

    @lazy
    def unique(self) -> NDArray[np.bool_]:
        assert self.optimum
        return self.optimum.unique(self.to_own_units)

    @lazy
    def errors(self) -> Array:
        """Standard errors of the intercept and coefficients, in the data's own units."""
        assert self.optimum
        noise = max(self.optimum.noise / self.rows, 2 * self.floor / self.surface.scale)
        with np.errstate(all="ignore"):
            errors: Array = self.optimum.widths(self.to_own_units) * np.sqrt(noise)
        return errors

    @lazy
    def leeway(self) -> Array:
        """How far each coefficient may lie from the exact one in a run that has converged."""
        assert self.optimum
        exact = self.own_units(self.optimum.weights)
        return np.where(self.unique, np.maximum(0.05 * np.abs(exact), self.errors), np.inf)

    @lazy
    def gram(self) -> Array:
        """The mean of x·xᵀ over the rows, with a leading 1 in x."""
        inputs = self.surface.triangle[:, :-1]
        return inputs.T @ inputs

    def steepest(self, gram: Array | None = None) -> float:
        """λmax: the largest curvature that a linear model's cost has anywhere, for an average row."""
        ridge = np.diag(Linear(self.model.inputs).penalised) * self.objective.l2 / self.surface.scale
        hessian = (self.curvature or 1.0) * (self.gram if gram is None else gram) + ridge
        return float(np.linalg.eigvalsh(hessian)[-1])

    @lazy
    def longest_row(self) -> tuple[int, float]:
        """The row that pulls hardest, and its 1 + ‖x‖²."""
        inputs = self.objective.table[:, :-1]
        lengths = np.einsum("ij,ij->i", inputs, inputs)
        return int(lengths.argmax()), 1 + float(lengths.max())

    @lazy
    def shown_rows(self) -> NDArray[np.int64]:
        """The training rows that pictures draw: all of a small table, else a sample and the farthest row."""
        return np.union1d(sample_rows(self.rows, 1000), self.longest_row[0])

    @lazy
    def notices(self) -> tuple[Notice, ...]:
        return tuple(notices_of(self.design, self.objective, self.surface.triangle, self.optimum))

    @lazy
    def notation(self) -> Notation:
        return Notation(self.design, self.objective.cost)

    @property
    def ordinary_cost(self) -> float:
        return self.baseline

    @lazy
    def blurred(self) -> bool:
        """Whether rounding hides a part of the model, so that `optimum` is only the best that floats could find."""
        return bool(self.optimum and self.optimum.flat.size and blurred_columns(self.design, self.surface.triangle))

    @lazy
    def curvature(self) -> float:
        """The loss's largest second derivative. Where that has no bound, the largest that a fit meets."""
        cost, table = self.objective.cost, self.objective.table
        if cost.curvature < np.inf:
            return cost.curvature
        z = predictions(self.model, self.optimum.weights, table[:, :-1]) if self.optimum else table[:, -1]
        return float(row_curvatures(self.objective, z, table[:, -1], 1e-4).max())
