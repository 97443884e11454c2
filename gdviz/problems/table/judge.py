"""The verdict on one run on a table, from its last few epochs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gdviz.engine.compiling import Array
from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.models import Network
from gdviz.engine.plan import Plan
from gdviz.problems.verdict import Cause, Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_FLAT = 30  # a direction this many times flatter than the steepest one is a valley


def overshoots(history: History) -> bool:
    """Whether each of the first steps turns back on the one before."""
    steps = np.diff(history.weights[:5], axis=0)
    return len(steps) > 1 and bool(turns(steps).all())


def turns(steps: Array) -> NDArray[np.bool_]:
    """For each step but the first, whether it heads back the way that the last one came."""
    return np.asarray(np.einsum("ij,ij->i", steps[1:], steps[:-1]) < 0)


def in_valley(problem: TableProblem, weights: Array) -> bool:
    """Whether the cost still to be lost lies along directions far flatter than the steepest."""
    if problem.optimum is None:
        return False
    curvatures, directions = problem.optimum.modes
    shares = curvatures * ((weights - problem.optimum.weights) @ directions) ** 2
    return bool(shares[curvatures * _FLAT < curvatures[-1]].sum() >= 0.5 * shares.sum())


def _gradient_vanished(problem: TableProblem, plan: Plan, weights: Array) -> bool:
    """One plain step at rate 1 on all the rows moves by exactly the gradient."""
    step = Plan(tuple(weights), plan.rows, plan.rows, 1)
    (after,) = next(iterates(problem.objective, step, [1.0], np.array([1])))
    return bool(np.linalg.norm(weights - after) < 1e-4 * problem.surface.scale)


class Ending:
    """A run's closing window, beside the same window from mid-run and a few glimpses of the rest."""

    def __init__(self, problem: TableProblem, plan: Plan, history: History) -> None:
        end = int(history.updates[-1])
        self.updates, self.earlier_updates = closing_windows(end, plan.batches)
        self.weights = history.at(self.updates)
        self.centre = self.weights.mean(axis=0)
        glimpses = history.weights[np.geomspace(1, len(history.updates) - 1, 16).astype(int)]
        parts = [self.weights, history.at(self.earlier_updates), glimpses, self.centre[None], history.weights[:1]]
        gaps = np.split(problem.gap(np.vstack(parts)), np.cumsum([len(part) for part in parts[:-1]]))
        self.gaps, self.earlier, self.glimpses = gaps[:3]
        self.offset, self.at_start = float(gaps[3][0]), float(gaps[4][0])  # `offset` is the gap of the window's centre
        # The answer is read off at the end of an epoch, so spikes there cannot be averaged away.
        self.gap = float(max(self.gaps.mean(), self.gaps[self.updates % plan.batches == 0].mean()))
        self.swing = max(self.gap - self.offset, 0.0)  # what comes from moving about, and not from being far off
        self.recent = self.updates > end - max(1, min(3 * plan.batches, end // 10))

    def shrinking(self, factor: float) -> bool:
        gaps, earlier = self.gaps, self.earlier
        return bool(gaps.max() < factor * earlier.max() and gaps.mean() < factor * earlier.mean())

    def still_shrinking(self) -> bool:
        """Whether the gap halves within the closing window itself."""
        half = len(self.gaps) // 2
        return bool(half and self.gaps[half:].max() < 0.5 * self.gaps[:half].mean())

    def falling(self) -> bool:
        return bool((np.diff(self.gaps) <= 1e-12 * self.gaps[:-1]).all() and self.gaps[-1] <= self.at_start)

    def thrown(self, worst_sensible: float) -> bool:
        """Whether a step ever left it far worse off than it began. A rate that is small never does that."""
        return bool(max(self.glimpses.max(), self.gap) > 2 * max(self.at_start, worst_sensible))


def judge(problem: TableProblem, plan: Plan, history: History, stable: bool = False) -> Judgement:
    """Judge by the path alone. `stable` says that theory rules out a lasting swing.

    A squared cost can be diverging while its path still looks tame; `FitContender` settles that.
    """
    if problem.separable:
        return Judgement(Verdict.NO_MINIMUM, float(problem.gap(history.weights[-1:])[0]))
    if history.blew_up_at is not None:
        return Judgement(Verdict.DIVERGING, np.inf)
    with np.errstate(all="ignore"):
        ending = Ending(problem, plan, history)
        verdict, cause = (
            _linear(problem, plan, history, ending, stable) if problem.linear else _network(problem, plan, ending)
        )
    return Judgement(verdict, ending.gap, cause)


def _linear(problem: TableProblem, plan: Plan, history: History, ending: Ending, stable: bool) -> tuple[Verdict, Cause]:
    assert problem.optimum
    errors = problem.design.own_units(ending.weights - problem.optimum.weights)
    overshoot = Cause.OVERSHOOT if not plan.stochastic and overshoots(history) else Cause.NONE
    recent_gap = ending.gaps[ending.recent].max()
    # A cost with kinks can have a flat floor, anywhere on which is as good as the optimum that was found.
    on_floor = not problem.objective.cost.curvature and recent_gap <= problem.floor
    if on_floor or (recent_gap <= problem.tolerance and not (np.abs(errors[ending.recent]) > problem.leeway).any()):
        return Verdict.CONVERGED, overshoot
    if problem.objective.l2 and ending.gap > 1e6 * max(ending.at_start, problem.baseline) and not ending.shrinking(1.0):
        return Verdict.DIVERGING, Cause.NONE  # a penalty is a squared cost, and can blow up under any loss

    valley = in_valley(problem, ending.weights[-1])
    slow = Verdict.SLOW, Cause.VALLEY if valley else overshoot
    far_off = ending.offset > 3 * ending.swing
    if plan.stochastic:  # a run that has only just reached its noise has shrunk since mid-run too
        dying_down = ending.shrinking(0.5) and (ending.offset > ending.swing or ending.still_shrinking())
    else:
        dying_down = ending.shrinking(0.7)

    if ending.gap > problem.usable_gap:
        rushing_in = ending.falling() and not turns(np.diff(ending.weights, axis=0)).any()
        swinging = ending.swing > problem.usable_gap and not rushing_in
        if ending.thrown(2 * problem.usable_gap) and (swinging or not valley or ending.gap > ending.at_start):
            return Verdict.OSCILLATING, Cause.THROWN if far_off else _cause_of_noise(problem, plan)
        on_its_way = dying_down or (not swinging and (stable or valley or rushing_in or far_off))
        if on_its_way and ending.gap < 1.01 * ending.at_start:
            return slow
        return Verdict.OSCILLATING, _cause_of_noise(problem, plan)

    astray = (np.abs(errors.mean(axis=0)) > np.maximum(problem.leeway, 3 * errors.std(axis=0))).any()
    creeping = (far_off and (ending.falling() or ending.shrinking(1.0))) or (astray and valley)
    return slow if stable or dying_down or creeping else (Verdict.NOISY, _cause_of_noise(problem, plan))


def _network(problem: TableProblem, plan: Plan, ending: Ending) -> tuple[Verdict, Cause]:
    """With no optimum to measure from, the yardsticks are the start, a constant, and the best cost in sight."""
    assert isinstance(problem.model, Network)
    unbounded = problem.objective.cost.squared or problem.objective.l2 or problem.model.relu
    if unbounded and ending.gap > 1e4 * max(ending.at_start, problem.baseline) and not ending.shrinking(1.0):
        return Verdict.DIVERGING, Cause.NONE
    best = min(ending.gaps.min(), ending.earlier.min(), ending.glimpses.min(), ending.offset)
    lost, slack = ending.gap - best, 0.02 * (problem.baseline or ending.at_start)
    steady = ending.gap - ending.gaps.min() < 0.05 * slack + problem.floor
    at_rest = steady and _gradient_vanished(problem, plan, ending.weights[-1])
    thrown = ending.thrown(problem.baseline)
    # Units that were flung to where they have no slope leave a network at rest, and no better than a constant.
    if thrown and ending.gap > problem.baseline + (-0.05 * slack if at_rest else slack):
        return Verdict.OSCILLATING, Cause.THROWN if steady else _cause_of_noise(problem, plan)
    if lost > max(0.5 * (problem.baseline - best), slack) and not ending.falling():
        return Verdict.OSCILLATING, _cause_of_noise(problem, plan)
    if at_rest:
        return Verdict.CONVERGED, Cause.NONE
    wobble = ending.gap - min(ending.gaps.min(), ending.offset)
    learning = ending.falling() or ending.earlier.mean() - ending.gap > 0.5 * wobble
    if learning or ending.gap > problem.baseline + slack:
        return Verdict.SLOW, Cause.NONE
    return Verdict.NOISY, _cause_of_noise(problem, plan)


def _cause_of_noise(problem: TableProblem, plan: Plan) -> Cause:
    if has_short_batch(problem, plan):
        return Cause.SHORT_BATCH
    return Cause.KINK if not plan.stochastic and not problem.objective.cost.curvature else Cause.NONE


def has_short_batch(problem: TableProblem, plan: Plan) -> bool:
    """Whether the last batch is so short that its few rows, averaged, jolt the run once an epoch."""
    return 3 * plan.last_batch <= plan.batch_size and not problem.objective.cost.summed
