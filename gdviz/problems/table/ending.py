"""The measurements that a verdict on a table rests on. Every gap here is on all the training rows."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems.table.facts import Change

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_ROWS_FOR_A_WINDOW = 50_000


def points_in_a_window(problem: TableProblem) -> int:
    """A squared cost is free to measure. Any other takes a pass over the rows, so a large table gets fewer points."""
    return (
        64
        if problem.surface.least_squares
        else max(5, _ROWS_FOR_A_WINDOW // (problem.rows * (1 + sum(problem.model.hidden) // 8 + problem.several)))
    )


@lru_cache(maxsize=256)
def _early_ones(length: int, most: int) -> Indices:
    """So many places after the first, evenly spread on a log scale."""
    return np.geomspace(1, length - 1, most).astype(np.int64)


@lru_cache(maxsize=256)
def thinned(length: int, most: int) -> Indices:
    """At most so many places, evenly spread, with the last."""
    return np.unique(np.linspace(length - 1, 0, min(length, most)).round().astype(np.int64))


class Ending:
    """A run's closing window, beside the same window from mid-run and a few glimpses of the rest."""

    def __init__(self, problem: TableProblem, plan: Plan, history: History) -> None:
        most, kept = points_in_a_window(problem), history.updates
        closing, earlier = closing_windows(int(kept[-1]), plan.batches)
        self.weights = history.at(closing)
        self.centre = self.weights.mean(axis=0)
        measured = thinned(len(closing), most)
        self.updates, self.earlier_updates = closing[measured], earlier[measured]
        self.glimpsed = kept[_early_ones(len(kept), min(16, most))]
        seen, size = history.at(np.concatenate([self.updates, self.earlier_updates, self.glimpsed])), len(measured)
        gaps = problem.gap(np.concatenate([seen, [self.centre], history.weights[:1]]), exact=True)
        self.gaps, self.earlier, self.glimpses = gaps[:size], gaps[size : 2 * size], gaps[2 * size : -2]
        self.offset, self.at_start = gaps[-2:].tolist()  # `offset` is the gap of the window's centre
        self._lowest = problem.lowest
        # The answer is read off at the end of the last epoch, so a spike there cannot be averaged away.
        self.last = float(self.gaps[-1])
        self.gap = float(max(self.gaps.mean(), self.gaps[self.updates % plan.batches == 0].mean()))
        self.worst = max(self.gap, self.last)
        self.swing = max(self.worst - self.offset, 0.0)  # what comes from moving about, and not from being far off

    def shrinking(self, factor: float) -> bool:
        gaps, earlier = self.gaps, self.earlier
        return bool(gaps.max() < factor * earlier.max() and gaps.mean() < factor * earlier.mean())

    def still_shrinking(self) -> bool:
        """Whether the gap halves within the closing window itself."""
        half = len(self.gaps) // 2
        return bool(half and self.gaps[half:].max() < 0.5 * self.gaps[:half].mean())

    def falling(self) -> bool:
        return bool((np.diff(self.gaps) <= 1e-12 * self.gaps[:-1]).all() and self.last <= self.at_start)

    def thrown(self, worst_sensible: float) -> bool:
        """Whether a step ever left it far worse off than it began. A rate that is small never does that."""
        return bool(max(self.glimpses.max(), self.gap) > 2 * max(self.at_start, worst_sensible))

    def rise(self) -> tuple[Change, ...]:
        """From the start to the highest cost that was measured, if that is clearly higher."""
        updates, gaps = np.append(self.updates[::-1], self.glimpsed), np.append(self.gaps[::-1], self.glimpses)
        peak = int(np.where(np.isfinite(gaps), gaps, -1).argmax())
        start, top = self._lowest + self.at_start, self._lowest + float(gaps[peak])
        return (Change(0, start, int(updates[peak]), top),) if 1.5 * start < top < np.inf else ()

    def since_mid_run(self) -> tuple[Change, ...]:
        before, after = self._lowest + float(self.earlier[-1]), self._lowest + self.last
        moved = abs(after - before) > 1e-9 * before
        return (Change(int(self.earlier_updates[-1]), before, int(self.updates[-1]), after),) if moved else ()


def recent_weights(problem: TableProblem, plan: Plan, history: History) -> Array:
    """The last of the closing window: a run that has converged has been at the optimum for this long."""
    end = int(history.updates[-1])
    closing = closing_windows(end, plan.batches)[0]
    recent = closing[closing > end - max(1, min(3 * plan.batches, end // 10))]
    return history.at(recent[thinned(len(recent), points_in_a_window(problem))])
