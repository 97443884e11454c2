"""Which updates of a run are kept. However long it is, a run keeps about 500 true iterates."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.plan import Plan

EVERY_UPDATE_UNTIL = 256
BLOWN_UP = 1e100  # a run with a weight beyond this is over


@dataclass(frozen=True, eq=False)
class History:
    """weights[i] are the weights after updates[i] updates. The first is the start, and the last is the end."""

    updates: Indices
    weights: Array
    blew_up_at: int | None = None  # the first kept update that was out of range; the history stops short of it

    def at(self, updates: Indices) -> Array:
        return self.weights[np.searchsorted(self.updates, updates)]


def in_range(weights: Array) -> Any:
    return (np.abs(weights) < BLOWN_UP).all(axis=-1)


@lru_cache(maxsize=64)
def closing_windows(updates: int, batches: int) -> tuple[Indices, Indices]:
    """The updates that a verdict rests on: a spread over the last few epochs, and the same from mid-run."""
    span = max(1, min(max(3 * batches, 16), updates // 4))
    spread = np.linspace(0, span - 1, min(span, 25)).round().astype(np.int64)
    back = np.union1d(spread, np.arange(0, span, batches))  # the end of an epoch is where a short batch strikes
    half = updates // 2
    # Whole epochs earlier where possible, so that both windows catch the same moments of an epoch.
    shift = half - half % batches or max(half, 1)
    return updates - back[::-1], np.maximum(updates - shift - back[::-1], 0)


@lru_cache(maxsize=64)
def marks_for(updates: int, batches: int) -> Indices:
    """Every early update, then a thinned set that looks even on a log axis and on a linear one."""
    early = np.arange(min(updates, EVERY_UPDATE_UNTIL) + 1)
    thinned = np.r_[np.geomspace(early[-1], updates, 100), np.linspace(0, updates, 51)].round().astype(np.int64)
    return np.unique(np.concatenate([early, thinned, *closing_windows(updates, batches)]))


def rows_seen(plan: Plan, updates: Indices) -> Indices:
    epochs, batches = np.divmod(updates, plan.batches)
    seen: Indices = epochs * plan.rows + batches * plan.batch_size
    return seen
