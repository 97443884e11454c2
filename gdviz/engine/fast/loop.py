"""The loop of ../loop.py, written for the compiler: one row at a time, for one rate or for many at once."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array, Indices, Number, rule
from gdviz.engine.fast.caching import compiled
from gdviz.engine.fast.choices import set_decay, take_l1_step, take_step
from gdviz.engine.fast.gradients import linear_gradient
from gdviz.engine.fast.intrinsics import fetch_early, scratch, skippable
from gdviz.engine.fast.work import Loss, Work
from gdviz.engine.history import BLOWN_UP
from gdviz.engine.optimizers import MOST_MEMORIES, Tuning
from gdviz.engine.shuffle import epoch_key, random_place

Orders = NDArray[np.uint32]  # the order of the rows; with two, the next epoch's is made during this one
Sizes = tuple[int, tuple[int, ...], int]  # inputs, the units in each hidden layer and then any zeros, parameters
_ANY_ROW = 2**31 - 1  # as a mask it changes no row's number, but shows the compiler that none is negative


class Rules(NamedTuple):
    """What the loop can change without being compiled again."""

    loss: Loss
    summed: bool
    intercept: bool
    l2: float
    l1: float
    optimizer: int
    tuning: Tuning
    schedule: int
    decay_to: float
    batch_size: int
    batches: int  # in each epoch
    updates: int  # in the whole run
    shuffled: bool
    seed: int
    direct: bool  # each row's gradient, times minus the rate, can be added straight to the weights


@rule
def _copy(target: Array, source: Array, rows: int, lanes: int) -> None:
    for j in range(rows):
        for lane in range(lanes):
            target[j, lane] = source[j, lane]


@rule
def _finish_gradient(g: Array, w: Array, penalised: Array, batch_rows: int, all_rows: int, rules: Rules) -> None:
    """Turn the sum over the batch's rows into the cost's gradient: average it, and add the L2 penalty's pull."""
    if skippable(batch_rows > 1 and not rules.summed):
        for j in range(g.shape[0]):
            for lane in range(g.shape[1]):
                g[j, lane] /= batch_rows
    if skippable(not rules.intercept):
        for j in range(g.shape[0]):
            for lane in range(g.shape[1]):
                g[j, lane] = g[j, lane] if penalised[j] else 0.0
    if skippable(rules.l2 > 0):
        # A summed cost holds the penalty once, so each batch carries only its share of it.
        l2 = rules.l2 * batch_rows / all_rows if rules.summed else rules.l2
        for j in range(g.shape[0]):
            for lane in range(g.shape[1]):
                g[j, lane] += l2 * penalised[j] * w[j, lane]


@rule
def _clear(g: Array) -> None:
    for j in range(g.shape[0]):
        for lane in range(g.shape[1]):
            g[j, lane] = 0.0


@rule
def _all_blown_up(w: Array) -> bool:
    for lane in range(w.shape[1]):
        finite = True
        for j in range(w.shape[0]):
            finite &= abs(w[j, lane]) < BLOWN_UP
        if finite:
            return False
    return True


@rule
def _deal(order: Orders, key: Number, row: int) -> None:
    """One step of `row_order`."""
    place = random_place(key, row)
    order[np.uint64(row)] = order[place]
    order[place] = row


@cache
def kernel(
    add_gradient: Callable[..., None], lanes: int, fixed: Sizes | None = None, direct: bool | None = None
) -> Any:
    """The loop for any model. Fixing its sizes, and `Rules.direct`, lets the compiler keep the weights in registers."""
    is_fixed, fixed_sizes = fixed is not None, fixed or (0, (0,), 0)
    may_be_direct, must_be_direct = direct is not False, direct is True

    def descend(
        table: Array,
        orders: Orders,
        state: tuple[Array, Array, Array, Array],
        lane_rates: Array,
        penalised: Array,
        sizes: Sizes,
        extras: Any,
        rules: Rules,
        visits: tuple[int, int],
        marks: Indices,
        kept: Array,
    ) -> int:
        """Go on from `state`, keeping the weights after each update in `marks`. Returns how many.

        `visits` is a range of visits to rows, counted through all the epochs. One epoch may be too long to wait for.
        """
        inputs, widths, parameters = fixed_sizes if is_fixed else sizes
        w, g = scratch(parameters, lanes), scratch(parameters, lanes)
        memories = scratch(MOST_MEMORIES * parameters, lanes)
        units, shares = scratch(sum(widths), lanes), scratch(sum(widths), lanes)
        work = Work(scratch(1, lanes)[0], scratch(8, lanes), scratch(1, lanes)[0], units, shares, inputs, widths)
        rates, decay = scratch(1, lanes)[0], scratch(1, 1)[0]
        _copy(w, state[0], parameters, lanes)
        _copy(memories, state[1], len(memories), lanes)
        _copy(g, state[3], parameters, lanes)
        for lane in range(lanes):
            rates[lane] = lane_rates[lane]
            work.factors[lane] = -rates[lane] if rules.direct else 1.0

        rows, mark, over = len(table), 0, False
        first_epoch, first = divmod(visits[0], rows)
        update = first_epoch * rules.batches + first // rules.batch_size
        batch_start = first - first % rules.batch_size
        rows_ahead = min(32, 4 + 512 // (inputs + 1))
        shuffles_ahead = len(orders) == 2

        for epoch in range(first_epoch, (visits[1] + rows - 1) // rows):
            order, next_order = orders[epoch % len(orders)], orders[(epoch + 1) % len(orders)]
            key, next_key = epoch_key(rules.seed, epoch), epoch_key(rules.seed, epoch + 1)
            if rules.shuffled and not first and not (shuffles_ahead and epoch):
                for i in range(rows):
                    _deal(order, key, i)
            batch_end = min(batch_start + rules.batch_size, rows)

            for i in range(first & _ANY_ROW, min(visits[1] - epoch * rows, rows) & _ANY_ROW):
                if rules.shuffled:
                    if shuffles_ahead:
                        _deal(next_order, next_key, i)
                    fetch_early(table[order[np.uint64(min(i + rows_ahead, rows - 1))]], inputs + 1)
                    row = table[order[i]]
                else:
                    row = table[i]

                if must_be_direct or (may_be_direct and rules.direct):
                    linear_gradient(w, w, row, work, rules.loss, extras)
                else:
                    add_gradient(g, w, row, work, rules.loss, extras)
                    if i + 1 < batch_end:
                        continue
                    _finish_gradient(g, w, penalised, batch_end - batch_start, rows, rules)
                    set_decay(rules.schedule, (decay, update, rules.updates, rules.decay_to))
                    take_step(rules.optimizer, (w, g, memories, rates, decay[0], float(update + 1), rules.tuning))
                    if skippable(rules.l1 > 0):
                        l1 = rules.l1 * decay[0] * ((batch_end - batch_start) / rows if rules.summed else 1.0)
                        take_l1_step(rules.optimizer, (w, memories, penalised, rates, l1, update + 1.0, rules.tuning))
                    if skippable(update + 1 == marks[mark]):
                        _copy(state[2], g, parameters, lanes)
                    _clear(g)
                    batch_start, batch_end = batch_end, min(batch_end + rules.batch_size, rows)

                update += 1
                if skippable(update == marks[mark]):
                    _copy(kept[mark], w, parameters, lanes)
                    mark += 1
                    if over := mark == len(marks) or _all_blown_up(w):
                        break
            if over:
                break
            first = batch_start = 0

        _copy(state[0], w, parameters, lanes)
        _copy(state[1], memories, len(memories), lanes)
        _copy(state[3], g, parameters, lanes)
        return mark

    return compiled(descend, add_gradient.__name__, lanes, *np.hstack(fixed_sizes), direct)
