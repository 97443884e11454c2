"""What may be said about the steps of Newton's method, of line search and of a user's own rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.batch_optimizers import trials
from gdviz.problems.facts import Fact
from gdviz.problems.method import Run
from gdviz.problems.verdict import Verdict
from gdviz.text import number

_FIRST_STEPS = 20


@dataclass(frozen=True)
class Halved(Fact):
    """The first step took the rate, halved so many `times`."""

    times: int
    rate: float

    @property
    def sentence(self) -> str:
        times = {1: "once", 2: "twice"}.get(self.times, f"{self.times:,} times")
        return f"Its first step halved the rate {times}, to {number(self.rate)}."


@dataclass(frozen=True)
class Stalled(Fact):
    """The last step did not move, though the gradient there is not 0."""

    searching: bool

    @property
    def sentence(self) -> str:
        if self.searching:
            return "It has stopped on a slope: no rate that it tries lowers the cost enough."
        return "It has stopped on a slope that does not curve, where Newton's method has no step to take."


@dataclass(frozen=True)
class HeadsUphill(Fact):
    """This Newton step goes up the gradient, which it can do only where the ground curves down."""

    step: int

    @property
    def sentence(self) -> str:
        return f"Step {self.step:,} heads uphill: where the ground curves down, Newton's method seeks the top."


@dataclass(frozen=True)
class WrongWay(Fact):
    """The first step of a user's rule goes up the gradient."""

    @property
    def sentence(self) -> str:
        return "This rule heads uphill. gdviz subtracts rate × direction, so the direction needs the sign of g, not −g."


@np.errstate(all="ignore")
def is_stalled(run: Run[Any]) -> bool:
    """Then a longer run would get no further."""
    problem, optimizer, path = run.problem, run.plan.optimizer, run.history.weights
    if not (optimizer.batch_only and run.verdict in (Verdict.SLOW, Verdict.NO_MINIMUM) and len(path) > 1):
        return False
    if (path[-1] != path[-2]).any():
        return False
    slope, start = problem.gradient(path[-1]), problem.gradient(path[0])
    is_steep = np.linalg.norm(slope) > 1e-3 * np.linalg.norm(start)
    if optimizer.never_climbs or not is_steep:
        return bool(is_steep)
    hessian = problem.hessian(path[-1])
    return bool((np.abs(hessian @ slope) <= 1e-12 * np.abs(hessian) @ np.abs(slope)).all())


@np.errstate(all="ignore")
def facts(run: Run[Any]) -> Iterator[Fact]:
    problem, optimizer, path = run.problem, run.plan.optimizer, run.history.weights
    if optimizer.climbs:
        yield WrongWay()
    if not optimizer.batch_only or len(path) < 2:
        return
    if optimizer.never_climbs:
        *refused, last = trials(problem, path[0], problem.gradient(path[0]), run.rate)
        if refused and last.passes:
            yield Halved(len(refused), last.rate)
    elif not run.verdict.usable and problem.can_curve_down:
        before, steps = path[:-1][:_FIRST_STEPS], np.diff(path[: _FIRST_STEPS + 1], axis=0)
        climbs = (
            at for at, (w, step) in enumerate(zip(before, steps, strict=True), 1) if problem.gradient(w) @ step > 0
        )
        if (at := next(climbs, None)) and np.linalg.eigvalsh(problem.hessian(path[at - 1]))[0] < 0:
            yield HeadsUphill(at)
    if is_stalled(run):
        yield Stalled(optimizer.never_climbs)
