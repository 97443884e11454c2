"""Each cost, activation, optimizer and schedule is chosen by its place in a table, so a change compiles nothing."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from gdviz.engine.activations import ACTIVATIONS, Activation
from gdviz.engine.compiling import Array, rule
from gdviz.engine.costs import COSTS, RowRule
from gdviz.engine.optimizers import OPTIMIZERS, Optimizer, Tuning, shrink
from gdviz.engine.schedules import SCHEDULES, Schedule


def _one_of(rules: Sequence[Callable[..., None]]) -> Callable[[int, tuple[Any, ...]], None]:
    """A rule that calls `rules[index](*arguments)`. Written out flat, it compiles faster than a chain of rules."""
    cases = "".join(f"    if index == {index}: return rule{index}(*arguments)\n" for index in range(len(rules)))
    names: dict[str, Any] = {f"rule{index}": each for index, each in enumerate(rules)}
    exec(f"def chosen(index, arguments):\n{cases}", names)
    chosen: Callable[[int, tuple[Any, ...]], None] = names["chosen"]
    return rule(chosen)


def _in_every_lane(slope: RowRule) -> Callable[..., None]:
    @rule
    def replace(z: Array, y: float, delta: float) -> None:
        for lane in range(len(z)):
            z[lane] = slope(z[lane], y, delta)

    return replace


# to_slopes(index of the cost, (z, y, delta)) replaces each lane's prediction with the loss's slope there.
to_slopes = _one_of([_in_every_lane(cost.slope) for cost in COSTS.values()])


def _on_a_layer(activation: Activation) -> tuple[Callable[..., None], Callable[..., None]]:
    output, slope = activation.output, activation.slope

    @rule
    def forwards(a: Array, first: int, units: int) -> None:
        for h in range(units):
            for lane in range(a.shape[1]):
                a[np.uint64(first + h), lane] = output(a[np.uint64(first + h), lane])

    @rule
    def backwards(shares: Array, a: Array, first: int, units: int) -> None:
        for h in range(units):
            for lane in range(a.shape[1]):
                shares[np.uint64(first + h), lane] *= slope(a[np.uint64(first + h), lane])

    return forwards, backwards


# activate(index of the activation, (a, first, units)) replaces a layer's totals with its outputs, and
# times_slopes(index, (shares, a, first, units)) takes the layer's shares back through the activation.
activate, times_slopes = map(_one_of, zip(*map(_on_a_layer, ACTIVATIONS.values()), strict=True))


def _stored(schedule: Schedule) -> Callable[..., None]:
    @rule
    def store(share: Array, update: int, updates: int, end: float) -> None:
        share[0] = schedule(update / updates, end)

    return store


# set_decay(index of the schedule, (share, updates done, updates planned, end)) writes the share in force.
set_decay = _one_of([_stored(schedule) for schedule in SCHEDULES.values()])


@cache
def _reader(count: int) -> Callable[[Array, int, int, int], tuple[float, ...]]:
    """A rule that gives `count` memories of one weight, `apart` rows apart. A compiled tuple's length must be known."""
    if not count:
        return rule(lambda memories, j, lane, apart: ())
    others = _reader(count - 1)
    return rule(lambda memories, j, lane, apart: (memories[j, lane], *others(memories, j + apart, lane, apart)))


@cache
def _writer(count: int) -> Callable[..., None]:
    """A rule that puts them back. A loop over the tuple would stop the compiler from vectorising."""
    if not count:
        return rule(lambda memories, j, lane, apart, values: None)
    others = _writer(count - 1)

    @rule
    def write(memories: Array, j: int, lane: int, apart: int, values: tuple[float, ...]) -> None:
        memories[j, lane] = values[0]
        others(memories, j + apart, lane, apart, values[1:])

    return write


def _on_every_weight(optimizer: Optimizer) -> Callable[..., None]:
    update, count = optimizer.update, len(optimizer.memories)
    read, write = _reader(count), _writer(count)

    @rule
    def step(w: Array, g: Array, memories: Array, rates: Array, decay: float, t: float, k: Tuning) -> None:
        parameters, lanes = w.shape
        for j in range(parameters):
            for lane in range(lanes):
                outcome = update(g[j, lane], t, k, *read(memories, j, lane, parameters))
                w[j, lane] -= rates[lane] * decay * outcome[0]
                write(memories, j, lane, parameters, outcome[1:])

    return step


# take_step(index of the optimizer, (w, g, memories, rates, decay, t, tuning)) moves all parameters together.
take_step = _one_of([_on_every_weight(optimizer) for optimizer in OPTIMIZERS.values()])


def _towards_zero(optimizer: Optimizer) -> Callable[..., None]:
    if optimizer.pace is None:
        return rule(lambda w, memories, penalised, rates, l1, t, k: None)
    pace, read = optimizer.pace.rule, _reader(len(optimizer.memories))

    @rule
    def step(w: Array, memories: Array, penalised: Array, rates: Array, l1: float, t: float, k: Tuning) -> None:
        parameters, lanes = w.shape
        for j in range(parameters):
            for lane in range(lanes):
                by = rates[lane] * l1 * penalised[j] * pace(t, k, *read(memories, j, lane, parameters))
                w[j, lane] = shrink(w[j, lane], by)

    return step


# take_l1_step(index of the optimizer, (w, memories, penalised, rates, λ × decay, t, tuning)) follows `take_step`.
take_l1_step = _one_of([_towards_zero(optimizer) for optimizer in OPTIMIZERS.values()])
