"""Optimizers, side by side on one typed function."""

from typing import Any, Self

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS, Optimizer
from gdviz.errors import InputError
from gdviz.experiment.race import Race, make_plan, optimizers_for
from gdviz.formulas.formula import Formula, parse_formula
from gdviz.notices import Notice
from gdviz.problems.function.grid import View
from gdviz.problems.function.problem import FunctionProblem, Point
from gdviz.problems.function.view import default_start, default_view
from gdviz.problems.method import Method
from gdviz.settings import ExploreSettings
from gdviz.text import count, listed


def _window(formula: Formula, given: tuple[float, ...] | None, start: Array) -> View:
    if given is None:
        return default_view(formula, start)
    window = tuple(zip(given[::2], given[1::2], strict=False))
    if len(given) != 2 * len(start) or any(high - low <= 1e-9 * max(abs(low), 1e-30) for low, high in window):
        wanted = listed(f"the lowest and the highest {name}" for name in formula.variables)
        raise InputError(f"window needs {2 * len(start)} numbers: {wanted}.", "window")
    return window


def _chosen_start(formula: Formula, start: tuple[float, ...]) -> Array:
    if len(start) != len(formula.variables):
        raise InputError(
            f"start has {count(len(start), 'number')}, and this function needs {len(formula.variables)}:"
            f" {listed(formula.variables)}.",
            "start",
        )
    if fault := formula.domain_fault(start):
        raise InputError(f"The start is outside the function's domain: {fault}.", "start")
    if not np.isfinite(formula.value_at(start)):
        raise InputError("The function is too large to compute at the start. Start nearer to 0.", "start")
    if not np.isfinite(formula.gradient_at(start)).all():
        raise InputError("The function has no slope at the start, so there is no way down. Move it a little.", "start")
    return np.array(start)


def _random_start(problem: FunctionProblem, seed: int, otherwise: Array) -> Array:
    points = np.random.default_rng(seed).uniform(problem.low, problem.high, (100, len(problem.low)))
    usable = np.isfinite(problem.formula.gradient_at(points)).all(axis=1) & np.isfinite(
        problem.formula.value_at(points)
    )
    return np.asarray(points[usable.argmax()]) if usable.any() else otherwise


class Exploration(Race[ExploreSettings, Point]):
    problem: FunctionProblem

    def __init__(self, settings: ExploreSettings, earlier: "Exploration | None" = None) -> None:
        progress.report("Reading the formula")
        self.settings, self.formula = settings, parse_formula(settings.formula)
        given = settings.start if isinstance(settings.start, tuple) else default_start(self.formula)
        start = _chosen_start(self.formula, given)
        same_view = earlier is not None and all(
            getattr(earlier.settings, name) == getattr(settings, name) for name in ("formula", "start", "window")
        )
        window = earlier.problem.window if earlier and same_view else _window(self.formula, settings.window, start)
        reuse = earlier is not None and (earlier.formula, earlier.problem.window) == (self.formula, window)
        self.problem = earlier.problem if earlier and reuse else FunctionProblem(self.formula, window)
        if settings.start == "random":
            start = _random_start(self.problem, settings.seed, start)

        variables = len(start)

        def method(
            name: str, label: str, optimizer: Optimizer = OPTIMIZERS["plain"], size: int = variables
        ) -> Method[Point]:
            plan = make_plan(self.problem, settings, optimizer, start, variables, size, settings.steps, False)
            return Method(self.problem, plan, name, label, has_rate=name != "guess")

        plain = settings.optimizer == ("plain",)
        methods = [
            method("descent", "Gradient descent" if plain else optimizer.label, optimizer)
            for optimizer in optimizers_for(settings, variables)
        ]
        self.notices = ()
        if settings.sequential:
            if "plain" not in settings.optimizer:
                raise InputError("sequential shows a mistake in plain descent: add the plain optimizer.", "sequential")
            methods.insert(0, method("sequential", "One at a time", size=1))
            if variables == 1:
                self.notices = (Notice("With one variable, updating one at a time changes nothing.", warning=True),)
        if settings.guess:
            methods.append(method("guess", "Random guessing"))
        self._line_up(methods, earlier)

    def changed(self, **changes: Any) -> Self:
        return type(self)(self.settings.changed(**changes), self)

    def describe(self) -> dict[str, Any]:
        landscape, names = self.problem.landscape, self.formula.variables
        minima = zip(landscape.minima.tolist(), landscape.minima_values.tolist(), strict=True)
        return {
            "formula": self.formula.text,
            "notices": [notice.text for notice in self.notices],
            "window": dict(zip(names, self.problem.window, strict=True)),
            "summary": landscape.summary,
            "convex": landscape.convex,
            "minima": [{"point": dict(zip(names, point, strict=True)), "value": value} for point, value in minima],
        }
