"""Optimizers, side by side on one function: a typed formula, or from Python a user's own."""

from typing import Any, Self

import numpy as np

from gdviz import limits, progress
from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS, Optimizer
from gdviz.engine.plan import Plan
from gdviz.errors import InputError
from gdviz.experiment.race import Race, make_plan, optimizers_for
from gdviz.formulas.formula import Function, parse_formula
from gdviz.formulas.own_function import OwnFunction
from gdviz.notices import Notice
from gdviz.problems.function import own_problem
from gdviz.problems.function.grid import View
from gdviz.problems.function.problem import FunctionProblem, Point
from gdviz.problems.function.view import default_start, default_view
from gdviz.problems.method import Method
from gdviz.settings import ExploreSettings
from gdviz.text import count, listed


def _window(formula: Function, given: tuple[float, ...] | None, start: Array) -> View:
    if given is None:
        return (
            own_problem.default_view(formula, start)
            if isinstance(formula, OwnFunction)
            else default_view(formula, start)
        )
    window = tuple(zip(given[::2], given[1::2], strict=False))
    if len(given) != 2 * len(start) or any(high - low <= 1e-9 * max(abs(low), 1e-30) for low, high in window):
        wanted = listed(f"the lowest and the highest {name}" for name in formula.variables)
        raise InputError(f"window needs {2 * len(start)} numbers: {wanted}.", "window")
    return window


def _chosen_start(formula: Function, start: tuple[float, ...]) -> Array:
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


def _check_calls(problem: own_problem.OwnProblem, plan: Plan) -> None:
    if (calls := plan.epochs * problem.calls_for_a_step(plan)) > limits.OWN_CALLS:
        raise InputError(
            f"One run would call your function {calls:,} times, and the limit is {limits.OWN_CALLS:,}."
            f" Use fewer steps{'' if problem.formula.gradient else ', or give its gradient'}.",
            "steps",
        )


class Exploration(Race[ExploreSettings, Point]):
    problem: FunctionProblem

    def __init__(
        self, settings: ExploreSettings, earlier: "Exploration | None" = None, function: OwnFunction | None = None
    ) -> None:
        """`function` stands in for the formula of the settings, which then only names it."""
        progress.report("Reading the formula")
        self.settings, self.function = settings, function
        self.formula: Function = function or parse_formula(settings.formula)
        if isinstance(settings.start, tuple):
            start = _chosen_start(self.formula, settings.start)
        else:
            start = _chosen_start(self.formula, function.start if function else default_start(self.formula))
        same_view = earlier is not None and all(
            getattr(earlier.settings, name) == getattr(settings, name) for name in ("formula", "start", "window")
        )
        window = earlier.problem.window if earlier and same_view else _window(self.formula, settings.window, start)
        reuse = earlier is not None and (earlier.formula, earlier.problem.window) == (self.formula, window)
        if earlier and reuse and (same_view or not function):  # a slice goes through the minimum below the start
            self.problem = earlier.problem
        else:
            self.problem = (
                own_problem.OwnProblem(function, window, start) if function else FunctionProblem(self.formula, window)
            )
        if settings.start == "random":
            start = _random_start(self.problem, settings.seed, start)

        variables = len(start)

        def method(
            name: str, label: str, optimizer: Optimizer = OPTIMIZERS["plain"], size: int = variables
        ) -> Method[Point]:
            plan = make_plan(self.problem, settings, optimizer, start, variables, size, settings.steps, False)
            if isinstance(self.problem, own_problem.OwnProblem):
                _check_calls(self.problem, plan)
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
        return type(self)(self.settings.changed(**changes), self, None if "formula" in changes else self.function)

    @property
    def definition(self) -> str:
        return (
            f"f = {self.function.text}"
            if self.function
            else f"f({', '.join(self.formula.variables)}) = {self.formula.text}"
        )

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
