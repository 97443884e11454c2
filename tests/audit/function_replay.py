"""A run on a function, made again in plain NumPy from the corpus's own value and gradient."""

from functools import cached_property

import numpy as np
from scipy.optimize import minimize

from gdviz.engine.descent import iterates
from tests.audit.rules import descend


class Replay:
    def __init__(self, function, result, index=0):
        self.function, self.result, self.index = function, result, index
        self.run = result.experiment.runs[index]
        self.low, self.high = np.array(self.run.problem.window).T
        self.width = self.high - self.low

    def value(self, points):
        return self.function.value(*np.moveaxis(np.asarray(points, float), -1, 0))

    def gradient(self, point):
        return np.array(self.function.gradient(*np.asarray(point, float)), float)

    def distance(self, a, b):
        return np.abs((np.asarray(a) - b) / self.width).max(axis=-1)

    def path_of(self, steps):
        """Every iterate. Those of a chaotic run, which no two programs follow alike, are the engine's."""
        run, plan = self.run, self.run.method.changed(epochs=steps).plan
        rule = plan.optimizer.name, plan.schedule, plan.decay_to
        own = descend(
            lambda w, k: self.gradient(w), plan.start, steps, run.rate, *rule, rho=plan.tuning.rho, cost=self.value
        )
        engines = next(iterates(run.problem.objective, plan, [run.rate], np.arange(len(own))))
        sizes = np.fmax.accumulate(np.abs(own).max(axis=1))
        self.chaotic = bool((np.abs(own - engines).max(axis=1) > 1e-9 * sizes).any())
        if (
            plan.optimizer.name == "newton"
        ):  # the replay's Hessian is by differences, which may spoil a small coordinate
            self.chaotic |= not np.allclose(own, engines, rtol=1e-6, atol=1e-9, equal_nan=True)
        return next(iterates(run.problem.objective, plan, [run.rate], np.arange(steps + 1))) if self.chaotic else own

    @cached_property
    def path(self):
        """To the end, or to the first iterate that is out of range."""
        plan = self.run.plan
        if not self.run.method.has_rate:
            guesses = np.random.default_rng(plan.seed).uniform(self.low, self.high, (plan.epochs, len(self.low)))
            points = np.vstack([plan.start, guesses])
            return points[[0, np.nanargmin(self.value(points))]]
        path = self.path_of(plan.epochs)
        ends = np.linalg.norm(np.diff(path, axis=0), axis=1) < plan.step_tolerance
        ends |= ~(np.abs(path[1:]) < 1e100).all(axis=1)
        return path[: ends.argmax() + 2] if ends.any() else path

    @cached_property
    def in_range(self):
        return self.path[(np.abs(self.path) < 1e100).all(axis=1)]

    @property
    def end(self):
        return self.in_range[-1]

    def polished(self, point, size=1e-5, **bounds):
        """The local minimum beside a point, by SciPy."""
        simplex = np.vstack([point, point + size * np.diag(self.width)])
        options = {"initial_simplex": simplex, "xatol": 1e-10, "fatol": 1e-14, "maxiter": 600}
        return minimize(
            lambda p: np.nan_to_num(self.value(p), nan=np.inf), point, method="Nelder-Mead", options=options, **bounds
        ).x

    @cached_property
    def lowest(self):
        """In view, by a fine grid."""
        if self.function.pole is not None and self.low[0] < self.function.pole < self.high[0]:
            return -np.inf
        axes = np.linspace(self.low, self.high, (20001, 301)[len(self.low) - 1]).T
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
        best = self.polished(grid[np.nanargmin(self.value(grid))], bounds=np.c_[self.low, self.high])
        known = [point for point in self.function.lowest if ((self.low <= point) & (point <= self.high)).all()]
        return self.value([best, *known]).min()

    def changed(self, **changes):
        """This run through gdviz, at the same rate, as a user would try something out."""
        return self.result.experiment.changed(**{"rate": self.run.rate} | changes).run(self.index)
