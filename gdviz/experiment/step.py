"""Any one step of a run, replayed by the engine, and the first few steps at any rate."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gdviz import progress
from gdviz.engine.batch_optimizers import Trial, trials
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import in_range, memories_after, replay
from gdviz.lazy import lazy
from gdviz.problems.function.descents import guesses
from gdviz.problems.function.problem import FunctionProblem
from gdviz.problems.method import Method, Run
from gdviz.problems.table.surface import Surface

_FIRST_STEPS, _FIRST_STEPS_IF_SLOW = 10, 3
_SLOW_EPOCH_SECONDS = 0.03


@dataclass(frozen=True, eq=False)
class Step:
    """Step `number`, counted from 1. Every array but `rows` has one entry for each parameter."""

    method: Method[Any]
    rate: float
    number: int
    rows: Indices  # of the training table
    before: Array
    gradient: Array
    rates: Array  # the rate after the schedule
    after: Array
    guess: Array | None = None  # the point that random guessing tried; it has no gradient and no rate

    @property
    def in_turn(self) -> bool:
        return _turns(self.method) > 1

    @property
    def free(self) -> list[int]:
        """The parameters that descent moves: all but an intercept that is held at 0."""
        return np.flatnonzero(self.method.problem.objective.free).tolist()

    @property
    def sampled(self) -> bool:
        """Whether it looked at only some of a table's rows."""
        return self.method.plan.stochastic and not self.in_turn

    @property
    def scheduled_rate(self) -> float:
        """Before a line search has halved it."""
        return self.rate * self.method.plan.decay((self.number - 1) * _turns(self.method))

    @lazy
    @np.errstate(all="ignore")
    def trials(self) -> list[Trial]:
        """The rates that a line search tried, in order."""
        searches = self.method.plan.optimizer.never_climbs
        return list(trials(self.method.problem, self.before, self.gradient, self.scheduled_rate)) if searches else []

    @lazy
    def memories(self) -> dict[str, Array]:
        """What the optimizer remembered before this step."""
        return memories_after(self.method.problem.objective, self.method.plan, self.rate, self.number - 1)

    @np.errstate(all="ignore")
    def _rule(self, memories: dict[str, Array]) -> tuple[Array, ...]:
        plan = self.method.plan
        if plan.ground:
            return plan.optimizer.look(plan.ground, self.before, self.gradient, self.scheduled_rate)[:1]
        return plan.optimizer.update(self.gradient, float(self.number), plan.tuning, *memories.values())

    @lazy
    def outcome(self) -> tuple[Array, ...]:
        """What the optimizer's rule returned: the direction, and then each new memory."""
        return self._rule(self.memories)

    @lazy
    @np.errstate(all="ignore")
    def move(self) -> Array:
        """`after` less `before`, with the digits that subtracting them would lose."""
        if self.guess is not None:
            return self.after - self.before
        return np.where(self.l1 > 0, self.after - self.before, self.descent)

    @lazy
    @np.errstate(all="ignore")
    def descent(self) -> Array:
        """The move that the optimizer's rule makes, before an L1 penalty shrinks the weights."""
        return -self.rates * self.outcome[0]

    @lazy
    def l1(self) -> Array:
        """The L1 penalty's λ for each weight in this step."""
        return self.method.problem.objective.l1_pull(self.rows)

    @lazy
    @np.errstate(all="ignore")
    def momentum(self) -> Array:
        """The part of the move that would be missing without the velocity, which is the memory named v."""
        still = np.zeros(len(self.before))
        if self.guess is not None or not self.memories.get("v", still).any():
            return still
        return np.asarray(self.descent + self.rates * self._rule(self.memories | {"v": still})[0])

    @lazy
    def costs(self) -> tuple[float, float]:
        """Before and after, on every row."""
        return _cost(self.method, self.before), _cost(self.method, self.after)

    @lazy
    def full_gradient(self) -> Array:
        """The whole cost's gradient at the same place: on all the rows, and with any L1 penalty."""
        return self.method.problem.objective.least_gradient(self.before)

    @lazy
    def batch_surface(self) -> Surface:
        """The cost as this step's rows alone see it."""
        objective = self.method.problem.objective
        share = len(self.rows) / len(objective.table) if objective.cost.summed else 1.0
        return Surface(
            replace(objective, table=objective.table[self.rows], l2=share * objective.l2, l1=share * objective.l1)
        )


@np.errstate(all="ignore")
def _cost(method: Method[Any], weights: Array) -> float:
    return float(method.problem.exact_cost(weights[None])[0])


def _turns(method: Method[Any]) -> int:
    """The engine's updates in one step: more than one only where each variable moves in turn."""
    return method.plan.updates // method.problem.planned(method.plan)


def _guessed(method: Method[Any], rate: float, number: int) -> Step:
    assert isinstance(method.problem, FunctionProblem)
    points, best = guesses(method.problem, method.plan)
    before, after, guess = points[best[number - 1]], points[best[number]], points[number]
    nothing = np.zeros(len(before))
    return Step(method, rate, number, np.arange(0), before, nothing, nothing, after, guess)


def take(method: Method[Any], rate: float, number: int) -> Step:
    """Any step, whether or not the run's history kept it."""
    if not method.has_rate:
        return _guessed(method, rate, number)
    turns = _turns(method)
    numbers = range((number - 1) * turns + 1, number * turns + 1)
    updates = [replay(method.problem.objective, method.plan, rate, each) for each in numbers]
    first, last = updates[0], updates[-1]
    gradient = np.sum([update.gradient for update in updates], axis=0)  # each turn has the slope of one variable
    rates = np.broadcast_to([update.rate for update in updates], len(gradient))
    return Step(method, rate, number, first.rows, first.before, gradient, rates, last.after)


def last_step(run: Run[Any]) -> int:
    """A run that blew up at once still has its first step to show."""
    return max(run.updates, 1)


def first_steps(method: Method[Any], rate: float) -> list[Step]:
    """The opening steps, as far as the first one that blows up."""
    plan, steps = method.plan, []
    wanted = _FIRST_STEPS if method.effort() / plan.epochs < _SLOW_EPOCH_SECONDS else _FIRST_STEPS_IF_SLOW
    for number in range(1, 1 + min(wanted, method.problem.planned(plan))):
        progress.report("Replaying the first steps", number / wanted)
        steps.append(step := take(method, rate, number))
        if not (np.isfinite(step.costs[1]) and in_range(step.after)):
            break
    return steps
