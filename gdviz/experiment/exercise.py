"""Exercises: a task in the teacher's words, and a goal that any run can be measured against.

A goal is one line of text, the same in a lesson file and in a link, such as "arrive within 10".
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gdviz import limits
from gdviz.engine.compiling import Array
from gdviz.errors import InputError
from gdviz.problems.facts import Arrival
from gdviz.problems.method import Run
from gdviz.problems.table.facts import EndsClose
from gdviz.problems.table.overfitting import held_out_cost
from gdviz.problems.table.problem import TableProblem
from gdviz.problems.verdict import Verdict
from gdviz.settings.kinds import Numbers, Real, Whole
from gdviz.text import count, digits_apart, listed, number
from gdviz.words import one_paragraph

EXAMPLES = (
    "arrive within 10",
    "reach -1.3 within 0.1",
    "cost below 20",
    "held-out cost below 0.05",
    "accuracy at least 0.98",
)
_FOILS = ("guess", "sequential")  # rivals that are there for contrast
_ALMOST = 0.95  # a goal that is not met never fills the meter
_ANY_NUMBER = Real(-1e100, 1e100)


@dataclass(frozen=True)
class Standing:
    """How one run stands against a goal."""

    met: bool
    nearness: float  # from 0 to 1, for a meter
    text: str


def _standing(met: bool, nearness: float, text: str) -> Standing:
    return Standing(bool(met), 1.0 if met else float(np.clip(np.nan_to_num(nearness), 0, _ALMOST)), text)


def _nowhere(text: str) -> Standing:
    return Standing(False, 0.0, text)


def _beside(value: float, target: float) -> str:
    """With the digits that it takes to tell the value from its target."""
    return number(value, digits_apart(value, target))


class Goal(ABC):
    @abstractmethod
    def wording(self, unit: str) -> str:
        """What must be done. `unit` is "update" or "step"."""

    @abstractmethod
    def _measure(self, run: Run[Any]) -> Standing: ...

    @np.errstate(all="ignore")
    def standing(self, run: Run[Any]) -> Standing | None:
        """None for a rival, such as random guessing, which is not the student's to steer."""
        if run.method.name in _FOILS:
            return None
        return _nowhere("It diverges.") if run.verdict is Verdict.DIVERGING else self._measure(run)


@dataclass(frozen=True)
class Arrive(Goal):
    """The run's `converged_at` is at most this."""

    updates: int

    def wording(self, unit: str) -> str:
        return f"arrive within {count(self.updates, unit)}"

    def _measure(self, run: Run[Any]) -> Standing:
        unit, at = run.problem.unit, next((f.update for f in run.brief_facts if isinstance(f, Arrival)), None)
        is_close = run.verdict is Verdict.CONVERGED or any(isinstance(f, EndsClose) for f in run.brief_facts)
        if at is None and is_close and len(run.history.updates) <= run.updates:
            at = run.converged_at  # not every update was kept, so this takes a replay
            if at is None and run.fact(EndsClose):
                return _nowhere(f"It arrives, but the run is too long to tell when. Use fewer {run.problem.length}.")
        if at is None:
            return _nowhere(f"It has not arrived after {count(run.updates, unit)}.")
        return _standing(at <= self.updates, self.updates / max(at, 1), f"It arrives in {count(at, unit)}.")


@dataclass(frozen=True)
class Reach(Goal):
    """The run ends near a point: a function's variables, or a line's intercept and coefficients in its own units."""

    point: tuple[float, ...]
    within: float

    def wording(self, unit: str) -> str:
        place = ", ".join(number(value, 6) for value in self.point)
        return f"end within {number(self.within, 6)} of {place if len(self.point) == 1 else f'({place})'}"

    def _measure(self, run: Run[Any]) -> Standing:
        problem, ends = run.problem, run.history.weights[[0, -1]]
        if isinstance(problem, TableProblem) and problem.linear:
            ends = problem.own_units(ends)
        if ends.shape[1] != len(self.point):
            return _nowhere(f"The goal's point needs {count(ends.shape[1], 'number')} here.")
        first, last = np.linalg.norm(ends - self.point, axis=1)
        return _standing(last <= self.within, 1 - last / first, f"It ends {_beside(last, self.within)} away.")


@dataclass(frozen=True)
class CostBelow(Goal):
    """At the end of the run, on the scale of the cost curves."""

    cost: float
    held_out: bool = False

    @property
    def _name(self) -> str:
        return "held-out cost" if self.held_out else "cost"

    def wording(self, unit: str) -> str:
        return f"end with a {self._name} below {number(self.cost, 6)}"

    def _costs(self, problem: Any, weights: Array) -> Array | None:
        if not self.held_out:
            return np.asarray(problem.exact_cost(weights))
        return held_out_cost(problem, weights) if isinstance(problem, TableProblem) and problem.test_surface else None

    def _measure(self, run: Run[Any]) -> Standing:
        if (costs := self._costs(run.problem, run.history.weights[[0, -1]])) is None:
            return _nowhere("No rows are held out.")
        first, last = costs
        nearness = self.cost / last if self.cost > 0 else (first - last) / abs(first - self.cost)
        return _standing(last < self.cost, nearness, f"Its {self._name} ends at {_beside(last, self.cost)}.")


@dataclass(frozen=True)
class Accuracy(Goal):
    """On the training rows, at the end of the run."""

    share: float

    def wording(self, unit: str) -> str:
        return "get every row right" if self.share == 1 else f"get {number(100 * self.share, 6)}% of the rows right"

    def _measure(self, run: Run[Any]) -> Standing:
        problem = run.problem
        if not (isinstance(problem, TableProblem) and problem.objective.cost.classifies):
            return _nowhere("Accuracy needs a target with classes.")
        right = int(np.trace(run.answer.confusion()))
        share = right / problem.rows
        return _standing(share >= self.share, share / self.share, f"It gets {right:,} of {problem.rows:,} right.")


def _goal(words: list[str]) -> Goal:
    match words:
        case ["arrive", "within", most] | ["arrive", "within", most, "step" | "steps" | "update" | "updates"]:
            return Arrive(Whole(1, limits.ROW_VISITS).parse(most))
        case ["reach", *point, "within", within]:
            return Reach(tuple(map(float, Numbers().parse(" ".join(point)))), Real(math.ulp(0), 1e100).parse(within))
        case ["cost", "below", cost]:
            return CostBelow(_ANY_NUMBER.parse(cost))
        case ["held-out", "cost", "below", cost]:
            return CostBelow(_ANY_NUMBER.parse(cost), held_out=True)
        case ["accuracy", "at", "least", share]:
            return Accuracy(Real(0.01, 1).parse(share))
    raise ValueError


@dataclass(frozen=True)
class Exercise:
    task: str  # a user's text
    goal: Goal

    @classmethod
    def read(cls, task: str, goal: str) -> Self | None:
        """None if both are empty. A goal may stand alone, since it states itself."""
        if not (task.strip() or goal.strip()):
            return None
        if len(task) > limits.TASK_CHARACTERS:
            raise InputError(f"A task is at most {limits.TASK_CHARACTERS} characters long.", "task")
        try:
            return cls(one_paragraph(task), _goal(goal.lower().split()))
        except ValueError:
            found = f", not “{goal[:60]}”" if goal.strip() else ""
            forms = listed((f"“{example}”" for example in EXAMPLES), "or")
            raise InputError(f"A task needs a goal such as {forms}{found}.", "goal") from None
