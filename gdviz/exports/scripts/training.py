"""A run as the writers of scripts see it, and the pieces of training that they share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gdviz.engine.models import Network
from gdviz.exports.scripts.writing import Lines, array, block, bracketed, literal
from gdviz.problems.method import Run
from gdviz.problems.table.answer import Line
from gdviz.problems.table.problem import TableProblem

Entry = TypeVar("Entry")
_SECONDS_FOR_A_TWIN = 0.2  # the Export tab waits for it

# The share of the rate that is in force, as `done` goes from 0 to 1.
_SCHEDULES = {
    "step": "decay_to ** (np.floor(4 * done) / 3)",
    "exponential": "decay_to**done",
    "inverse-time": "1 / (1 + (1 / decay_to - 1) * done)",
    "cosine": "decay_to + (1 - decay_to) * (1 + np.cos(np.pi * done)) / 2",
}


class Inexpressible(Exception):
    """The library cannot make this very run. The message says why, as a clause."""


def entry(table: Mapping[str, Entry], name: str, what: str) -> Entry:
    """Whatever a writer's table does not list is refused."""
    if name not in table:
        raise Inexpressible(f"it has no exact match for the {what} {name}")
    return table[name]


class Training:
    def __init__(self, problem: TableProblem, run: Run[Line]) -> None:
        self.problem, self.run, self.plan, self.objective = problem, run, run.plan, problem.objective
        self.network = problem.model if isinstance(problem.model, Network) else None
        self.cost = "softmax" if problem.several else self.objective.cost.name
        self.decays = self.plan.schedule != "constant"
        # The cost that a tolerance goes by may come from a sample of rows, which a script cannot follow.
        self.can_tell_when_to_stop = not (self.plan.cost_tolerance and problem.surface.sampled)
        self.epochs_run = self.run.updates // self.plan.batches if run.stopped_early else self.plan.epochs

    @property
    def starts_at_zero(self) -> bool:
        return not any(self.plan.start)

    def magnifies_rounding(self) -> bool:
        """Whether a twin, at all but the same rate, ends elsewhere. False where that would take too long to tell."""
        run = self.run
        if not run.updates or run.method.effort() > _SECONDS_FOR_A_TWIN:
            return False
        (twin,) = self.problem.replayed(replace(run, rate=run.rate * (1 + 1e-15)), run.history.updates[-1:])
        return not np.abs(twin - run.weights).max() <= 1e-10 * np.abs(run.weights).max()

    def settings(self, rate: str) -> Lines:
        plan = self.plan
        lines = [rate, f"epochs = {plan.epochs}", *[f"batch_size = {plan.batch_size}"] * plan.stochastic]
        if self.decays:
            updates = "epochs * len(range(0, len(y), batch_size))" if plan.stochastic else "epochs"
            lines += [f"updates = {updates}", f"decay_to = {literal(plan.decay_to)}"]
        return lines

    def schedule(self) -> Lines:
        """The body of a function of `t`, the updates made so far."""
        return [
            '"""The share of the rate that is left after t updates."""',
            "done = t / updates",
            f"return {entry(_SCHEDULES, self.plan.schedule, 'schedule')}",
        ]

    def start(self) -> Lines:
        """`start`: a row for each unit or class, its intercept first. For a network, one such matrix for each layer."""
        start = np.array(self.plan.start)
        if not (network := self.network):
            return array("start", start.reshape(-1, 1 + self.problem.model.inputs))
        layers, generator = network.layers(start), np.random.default_rng(self.plan.seed)
        drawn = [generator.normal(0, (each - 1) ** -0.5, (units, each)) for units, each in network.shapes[::-1]][::-1]
        if not all(map(np.array_equal, layers, drawn)):
            return bracketed("start = [", (f"np.array({layer.tolist()})" for layer in layers), "]")
        return [
            "# A matrix for each layer, with a row for each unit: its bias, and then its weights.",
            f"shapes = {network.shapes}",
            f"draw = np.random.default_rng({self.plan.seed}).normal",
            "start = [draw(0, (size - 1) ** -0.5, (units, size)) for units, size in shapes[::-1]][::-1]",
        ]

    def loop(self, update: Lines, order: str, weights: str, cost: str) -> Lines:
        """Epochs and batches round one `update` on `rows`. The rest is code for a shuffle, the weights and the cost."""
        plan, before, after = self.plan, [], []
        if plan.stochastic:
            rows = "order[first : first + batch_size]" if plan.shuffled else "slice(first, first + batch_size)"
            update = block("for first in range(0, len(y), batch_size):", f"rows = {rows}", *update)
            update = [f"order = {order}"] * plan.shuffled + update
        if not self.can_tell_when_to_stop:
            why = "where the original run met its tolerance, judging by a sample of rows"
            after += block(f"if epoch + 1 == {self.epochs_run}:  # {why}", "break") * self.run.stopped_early
        else:
            if plan.step_tolerance:
                before.append(f"before = {weights}")
                after += block(f"if np.linalg.norm({weights} - before) < {literal(plan.step_tolerance)}:", "break")
            if plan.cost_tolerance:
                before.append(f"cost_before = {cost}")
                after += block(f"if abs({cost} - cost_before) < {literal(plan.cost_tolerance)}:", "break")
        return block("for epoch in range(epochs):", *before, *update, *after)
