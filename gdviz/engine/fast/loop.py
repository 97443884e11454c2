"""The one descent loop. Batch, mini-batch and SGD differ only in `batch_size`: all the rows, some, or one."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from gdviz.engine.compiling import Array, Indices, compiled, fetch_early, pasted, scratch, skippable
from gdviz.engine.models import Loss
from gdviz.engine.optimizers import Tuning, take_step
from gdviz.engine.schedules import set_decay
from gdviz.engine.shuffle import Order, shuffle

BLOWN_UP = 1e100  # a run with a weight beyond this is over


class Rules(NamedTuple):
    """What the loop can change without being compiled again."""

    loss: Loss
    summed: bool
    l2: float
    optimizer: int
    tuning: Tuning
    schedule: int
    decay_to: float
    batch_size: int
    batches: int  # in each epoch
    updates: int  # in the whole run
    shuffled: bool
    seed: int


@pasted
def _copy(target: Array, source: Array, shape: tuple[int, ...]) -> None:
    for j in range(shape[0]):
        for lane in range(shape[1]):
            target[j, lane] = source[j, lane]


@pasted
def _save(memory: Array, w: Array, v: Array, s: Array, g: Array) -> None:
    _copy(memory[0], w, w.shape)
    _copy(memory[1], v, w.shape)
    _copy(memory[2], s, w.shape)
    _copy(memory[3], g, w.shape)


@pasted
def _finish_gradient(g: Array, w: Array, penalised: Array, batch_rows: int, all_rows: int, rules: Rules) -> None:
    """Turn the sum over the batch's rows into the cost's gradient: average it, and add the L2 penalty's pull."""
    if skippable(batch_rows > 1 and not rules.summed):
        for j in range(g.shape[0]):
            for lane in range(g.shape[1]):
                g[j, lane] /= batch_rows
    if skippable(rules.l2 > 0):
        # A summed cost holds the penalty once, so each batch carries only its share of it.
        l2 = rules.l2 * batch_rows / all_rows if rules.summed else rules.l2
        for j in range(g.shape[0]):
            for lane in range(g.shape[1]):
                g[j, lane] += l2 * penalised[j] * w[j, lane]


@pasted
def _clear(g: Array) -> None:
    for j in range(g.shape[0]):
        for lane in range(g.shape[1]):
            g[j, lane] = 0.0


@pasted
def _all_blown_up(w: Array) -> bool:
    for lane in range(w.shape[1]):
        finite = True
        for j in range(w.shape[0]):
            finite &= abs(w[j, lane]) < BLOWN_UP
        if finite:
            return False
    return True


@cache
def kernel(add_gradient: Callable[..., None], inputs: int, hidden: int, parameters: int, lanes: int) -> Any:
    """The loop, compiled for one model of one shape. Sizes that are fixed let the compiler unroll and vectorise."""

    def descend(
        table: Array,
        order: Order,
        memory: Array,
        lane_rates: Array,
        penalised: Array,
        extras: Any,
        rules: Rules,
        epochs: tuple[int, int],
        marks: Indices,
        kept: Array,
    ) -> int:
        """Run a range of epochs from `memory`, keeping the weights after each update in `marks`. Returns how many."""
        w, g = scratch(parameters, lanes), scratch(parameters, lanes)
        v, s = scratch(parameters, lanes), scratch(parameters, lanes)
        z, units = scratch(1, lanes)[0], scratch(hidden, lanes)
        rates, decay = scratch(1, lanes)[0], scratch(1, 1)[0]
        _copy(w, memory[0], w.shape)
        _copy(v, memory[1], w.shape)
        _copy(s, memory[2], w.shape)
        _clear(g)
        for lane in range(lanes):
            rates[lane] = lane_rates[lane]

        rows, update, mark = len(table), epochs[0] * rules.batches, 0
        for epoch in range(epochs[0], epochs[1]):
            if rules.shuffled:
                shuffle(order, rules.seed, epoch)
            batch_start, batch_end = 0, min(rules.batch_size, rows)

            for i in range(rows):
                fetch_early(table[order[min(i + 32, rows - 1)]], inputs + 1)
                add_gradient(g, w, table[order[i]], z, units, rules.loss, extras)
                if i + 1 < batch_end:
                    continue

                _finish_gradient(g, w, penalised, batch_end - batch_start, rows, rules)
                set_decay(rules.schedule, (decay, update, rules.updates, rules.decay_to))
                update += 1
                take_step(rules.optimizer, (w, g, v, s, rates, decay[0], float(update), rules.tuning))

                if update == marks[mark]:
                    _copy(kept[mark], w, w.shape)
                    mark += 1
                    if mark == len(marks) or _all_blown_up(w):
                        _save(memory, w, v, s, g)
                        return mark
                _clear(g)
                batch_start, batch_end = batch_end, min(batch_end + rules.batch_size, rows)

        _save(memory, w, v, s, g)
        return mark

    return compiled(descend, add_gradient.__name__, inputs, hidden, parameters, lanes)
