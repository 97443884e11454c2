"""The verdict on one run on a table, from its last few epochs."""

import numpy as np

from gdviz.analysis.fit import Fit
from gdviz.analysis.verdict import Cause, Finding, Verdict
from gdviz.engine.compiling import Array
from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan

_FLAT = 30  # a direction this many times flatter than the steepest one is a valley


def overshoots(history: History) -> bool:
    """Whether each of the first steps turns back on the one before."""
    steps = np.diff(history.weights[:5], axis=0)
    return len(steps) > 1 and bool((np.einsum("ij,ij->i", steps[1:], steps[:-1]) < 0).all())


def in_valley(fit: Fit, weights: Array) -> bool:
    """Whether the cost still to be lost lies along directions far flatter than the steepest."""
    if fit.optimum is None:
        return False
    curvatures, directions = fit.optimum.modes
    shares = curvatures * ((weights - fit.optimum.weights) @ directions) ** 2
    return bool(shares[curvatures * _FLAT < curvatures[-1]].sum() >= 0.5 * shares.sum())


def _gradient_vanished(fit: Fit, plan: Plan, weights: Array) -> bool:
    """One plain step at rate 1 on all the rows moves by exactly the gradient."""
    step = Plan(tuple(weights), plan.rows, plan.rows, 1)
    (after,) = next(iterates(fit.objective, step, [1.0], np.array([1])))
    return bool(np.linalg.norm(weights - after) < 1e-4 * fit.surface.scale)


class _Ending:
    """A run's closing window, beside the same window from mid-run."""

    def __init__(self, fit: Fit, plan: Plan, history: History) -> None:
        self.end = int(history.updates[-1])
        self.updates, earlier = closing_windows(self.end, plan.batches)
        self.weights = history.at(self.updates)
        self.centre = self.weights.mean(axis=0)
        count = len(self.updates)
        gaps = fit.gap(np.vstack([self.weights, history.at(earlier), self.centre, history.weights[0]]))
        self.gaps, self.earlier = gaps[:count], gaps[count:-2]
        self.offset, self.at_start = float(gaps[-2]), float(gaps[-1])  # `offset` is the gap of the window's centre
        self.gap = float(self.gaps.mean())
        self.recent = self.updates > self.end - max(1, min(3 * plan.batches, self.end // 10))

    def shrinking(self, factor: float) -> bool:
        return bool(self.gaps.max() < factor * self.earlier.max() and self.gap < factor * self.earlier.mean())

    def falling(self) -> bool:
        return bool((np.diff(self.gaps) <= 1e-12 * self.gaps[:-1]).all() and self.gaps[-1] <= self.at_start)


def judge(fit: Fit, plan: Plan, history: History, stable: bool = False) -> Finding:
    """Judge by the path alone. `stable` says that theory rules out a lasting swing.

    A squared cost can be diverging while its path still looks tame; `FitContender` settles that.
    """
    if fit.separable:
        return Finding(Verdict.NO_MINIMUM, float(fit.gap(history.weights[-1:])[0]))
    if history.blew_up_at is not None:
        return Finding(Verdict.DIVERGING, np.inf)
    with np.errstate(all="ignore"):
        ending = _Ending(fit, plan, history)
        verdict, cause = _linear(fit, plan, history, ending, stable) if fit.linear else _network(fit, plan, ending)
    return Finding(verdict, ending.gap, cause)


def _linear(fit: Fit, plan: Plan, history: History, ending: _Ending, stable: bool) -> tuple[Verdict, Cause]:
    assert fit.optimum
    errors = fit.design.own_units(ending.weights - fit.optimum.weights)
    overshoot = Cause.OVERSHOOT if not plan.stochastic and overshoots(history) else Cause.NONE
    if ending.gaps[ending.recent].max() <= fit.tolerance and not (np.abs(errors[ending.recent]) > fit.leeway).any():
        return Verdict.CONVERGED, overshoot
    if fit.objective.l2 and ending.gap > 1e6 * max(ending.at_start, fit.baseline) and not ending.shrinking(1.0):
        return Verdict.DIVERGING, Cause.NONE  # a penalty is a squared cost, and can blow up under any loss

    slow = Verdict.SLOW, Cause.VALLEY if in_valley(fit, ending.weights[-1]) else overshoot
    if stable:
        return slow
    swing = ending.gap - ending.offset  # the share of the gap that comes from moving about, not from being far off
    thrown = ending.gap > 2 * max(ending.at_start, fit.baseline - fit.lowest, fit.usable_gap)
    dying_down = ending.shrinking(0.2 if plan.stochastic else 0.7)
    if thrown or (swing > fit.usable_gap and not (dying_down or ending.falling())):
        return Verdict.OSCILLATING, _cause_of_noise(fit, plan, ending)
    astray = np.abs(errors.mean(axis=0)) > np.maximum(fit.leeway, 3 * errors.std(axis=0))
    if dying_down or ending.falling() or astray.any() or (ending.offset > 3 * swing and ending.shrinking(1.0)):
        return slow
    if ending.gap <= fit.usable_gap:
        return Verdict.NOISY, _cause_of_noise(fit, plan, ending)
    if ending.offset > 3 * swing and ending.gap < 1.01 * ending.at_start:
        return slow
    return Verdict.OSCILLATING, _cause_of_noise(fit, plan, ending)


def _network(fit: Fit, plan: Plan, ending: _Ending) -> tuple[Verdict, Cause]:
    """With no optimum to measure from, the yardsticks are the start, a constant, and the best cost in sight."""
    worst_sensible = max(ending.at_start, fit.baseline)
    if ending.gap > 1e4 * worst_sensible and not ending.shrinking(1.0):
        return Verdict.DIVERGING, Cause.NONE
    best = min(ending.gaps.min(), ending.earlier.min(), ending.offset)
    swing = ending.gap - best
    if swing < 1e-3 * fit.baseline + fit.floor and _gradient_vanished(fit, plan, ending.weights[-1]):
        return Verdict.CONVERGED, Cause.NONE
    if ending.falling():
        return Verdict.SLOW, Cause.NONE
    usable = max(0.5 * (fit.baseline - best), 0.02 * fit.baseline, 1e-3 * ending.at_start)
    if ending.gap > 1.5 * worst_sensible or (swing > usable and not ending.shrinking(0.5)):
        return Verdict.OSCILLATING, _cause_of_noise(fit, plan, ending)
    if ending.earlier.mean() - ending.gap > 0.5 * swing:
        return Verdict.SLOW, Cause.NONE
    return Verdict.NOISY, _cause_of_noise(fit, plan, ending)


def _cause_of_noise(fit: Fit, plan: Plan, ending: _Ending) -> Cause:
    if 3 * plan.last_batch <= plan.batch_size and not fit.objective.cost.summed:
        return Cause.SHORT_BATCH
    return Cause.KINK if not plan.stochastic and not fit.objective.cost.bend else Cause.NONE
