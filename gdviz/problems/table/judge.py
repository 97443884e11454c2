"""The verdict on one run on a table, with the facts that were measured to reach it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.history import History
from gdviz.engine.models import Network
from gdviz.engine.plan import Plan
from gdviz.problems.facts import Fact
from gdviz.problems.findings import turns
from gdviz.problems.table.ending import Ending, recent_weights
from gdviz.problems.table.facts import AtRest, CostWobble, Distance, Separable
from gdviz.problems.table.layers import vanishing_gradient
from gdviz.problems.table.overfitting import overfit
from gdviz.problems.verdict import Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

FLAT = 30  # a direction this many times flatter than the steepest one is a valley
_VANISHED = 1e-4


@np.errstate(all="ignore")
def judge(problem: TableProblem, plan: Plan, history: History, stable: bool = False) -> Judgement:
    """Judge by the path alone. `stable` says that theory rules out a lasting swing.

    A squared cost can be diverging while its path still looks tame; stability.py settles that.
    """
    if history.blew_up_at is not None:
        return Judgement(Verdict.DIVERGING, np.inf)
    if problem.optimum and _arrived(problem, recent := recent_weights(problem, plan, history)):
        found = Judgement(Verdict.CONVERGED, float(problem.gap(recent).mean()))
    else:
        ending = Ending(problem, plan, history)
        if problem.optimum:
            verdict = _linear(problem, plan, ending, stable)
        else:
            verdict = _separable(problem, ending) if problem.separable else _network(problem, ending)
        found = _stalled(problem, ending, verdict) or Judgement(
            verdict, ending.gap, facts=_measured(problem, ending, verdict)
        )
    if not found.verdict.failed and (rise := overfit(problem, plan, history)):
        return Judgement(Verdict.OVERFITTING, found.gap, facts=(rise,))
    return found


def _measured(problem: TableProblem, ending: Ending, verdict: Verdict) -> tuple[Fact, ...]:
    if verdict.failed and (rise := ending.rise()):
        return rise
    if verdict is Verdict.NO_MINIMUM:
        return (Separable(),)
    if verdict is Verdict.CONVERGED:
        return (AtRest(_VANISHED),)
    if problem.optimum and not problem.blurred:
        lowest = problem.lowest if problem.lowest > problem.floor else 0.0
        return (Distance(ending.last, lowest),) if verdict is Verdict.SLOW and ending.last > problem.floor else ()
    low, high = ending.gaps.argmin(), ending.gaps.argmax()
    if verdict is Verdict.SLOW or problem.linear or ending.falling() or low == high:
        return ending.since_mid_run()
    updates = int(ending.updates[low]), int(ending.updates[high])
    return (CostWobble(float(ending.gaps[low]), float(ending.gaps[high]), updates),)


def _arrived(problem: TableProblem, recent: Array) -> bool:
    assert problem.optimum
    close = not (np.abs(problem.own_units(recent - problem.optimum.weights)) > problem.leeway).any()
    # A cost with kinks can have a flat floor, anywhere on which is as good as the optimum that was found.
    if not close and problem.objective.cost.curvature:
        return False
    most = problem.tolerance if close else problem.floor
    return not (problem.gap_exceeds(recent[-1:], most).any() or problem.gap_exceeds(recent[:-1], most).any())


def _left_in_valleys(problem: TableProblem, weights: Array) -> float:
    """The cost still to be lost along flat directions, where the run's own jitter does not explain it."""
    assert problem.optimum
    curvatures, directions = problem.optimum.modes
    places = (weights - problem.optimum.weights) @ directions
    centre = places.mean(axis=0)
    stuck = (curvatures * FLAT < curvatures[-1]) & (np.abs(centre) > 3 * places.std(axis=0))
    return float(0.5 * problem.surface.scale * (curvatures * centre**2)[stuck].sum())


def in_valley(problem: TableProblem, weights: Array) -> bool:
    """Whether the cost still to be lost lies mostly along directions far flatter than the steepest."""
    assert problem.optimum
    curvatures, directions = problem.optimum.modes
    shares = curvatures * ((weights - problem.optimum.weights) @ directions) ** 2
    return bool(shares[curvatures * FLAT < curvatures[-1]].sum() >= 0.5 * shares.sum())


def _exploding(problem: TableProblem, plan: Plan, ending: Ending) -> bool:
    """An L2 penalty can blow up under any loss. So can a squared cost under L1, Newton's method and a user's rule."""
    objective, risen = problem.objective, ending.gap / (max(ending.at_start, problem.baseline) or problem.floor)
    squared = bool(objective.l1 and objective.cost.squared and plan.optimizer.stability)
    if squared and not plan.stochastic and risen > 10 and ending.gaps.min() > 2 * ending.earlier.max():
        return True
    return bool(objective.l2 or squared or not plan.optimizer.compiled) and risen > 1e6 and not ending.shrinking(1.0)


def _linear(problem: TableProblem, plan: Plan, ending: Ending, stable: bool) -> Verdict:
    assert problem.optimum
    if _exploding(problem, plan, ending):
        return Verdict.DIVERGING

    valley = in_valley(problem, ending.centre)
    far_off = ending.offset > 3 * ending.swing
    if plan.stochastic:  # a run that has only just reached its noise has shrunk since mid-run too
        dying_down = ending.shrinking(0.5) and (ending.offset > ending.swing or ending.still_shrinking())
    else:
        dying_down = ending.shrinking(0.7)

    if ending.worst > problem.usable_gap:
        rushing_in = ending.falling() and not turns(np.diff(ending.weights, axis=0)).any()
        swinging = ending.swing > problem.usable_gap and not rushing_in
        if ending.thrown(2 * problem.usable_gap) and (swinging or not valley or ending.gap > ending.at_start):
            return Verdict.OSCILLATING
        on_its_way = dying_down or (not swinging and (stable or valley or rushing_in or far_off))
        return Verdict.SLOW if on_its_way and ending.gap < 1.01 * ending.at_start else Verdict.OSCILLATING

    errors = problem.own_units(ending.weights - problem.optimum.weights)
    astray = (np.abs(errors.mean(axis=0)) > np.maximum(problem.leeway, 3 * errors.std(axis=0))).any()
    stuck = min(_left_in_valleys(problem, ending.weights), ending.offset) > problem.sampling_gap
    creeping = (far_off and (ending.falling() or ending.shrinking(1.0))) or (astray and valley) or stuck
    return Verdict.SLOW if stable or dying_down or creeping else Verdict.NOISY


def _separable(problem: TableProblem, ending: Ending) -> Verdict:
    """There is no minimum to reach, but a rate that leaves the run worse than a constant guess is still to blame."""
    worse = ending.worst > 1.01 * max(ending.at_start, problem.baseline)
    return Verdict.OSCILLATING if worse else Verdict.NO_MINIMUM


def _gradient_vanished(problem: TableProblem, weights: Array) -> bool:
    return bool(np.linalg.norm(problem.objective.least_gradient(weights)) < _VANISHED * problem.surface.scale)


def _network(problem: TableProblem, ending: Ending) -> Verdict:
    """With no optimum to measure from, the yardsticks are the start, a constant, and the best cost in sight."""
    assert isinstance(problem.model, Network)
    unbounded = problem.objective.cost.squared or problem.objective.l2 or not problem.model.activation.bounded
    if unbounded and ending.gap > 1e4 * max(ending.at_start, problem.baseline) and not ending.shrinking(1.0):
        return Verdict.DIVERGING
    best = min(ending.gaps.min(), ending.earlier.min(), ending.glimpses.min(), ending.offset)
    lost, slack = ending.worst - best, 0.02 * (problem.baseline or ending.at_start)
    steady = ending.gap - ending.gaps.min() < 0.05 * slack + problem.floor
    at_rest = steady and _gradient_vanished(problem, ending.weights[-1])
    # Units that were flung to where they have no slope leave a network at rest, and no better than a constant.
    if ending.thrown(problem.baseline) and ending.gap > problem.baseline + (-0.05 * slack if at_rest else slack):
        return Verdict.OSCILLATING
    if lost > max(0.5 * (problem.baseline - best), slack) and not ending.falling():
        return Verdict.OSCILLATING
    if at_rest:
        return Verdict.CONVERGED
    wobble = ending.gap - min(ending.gaps.min(), ending.offset)
    learning = ending.falling() or ending.earlier.mean() - ending.gap > 0.5 * wobble
    return Verdict.SLOW if learning or ending.gap > problem.baseline + slack else Verdict.NOISY


def _stalled(problem: TableProblem, ending: Ending, verdict: Verdict) -> Judgement | None:
    """A network whose gradient vanishes, and which is little better than a constant, is slow however still it lies.

    Under a penalty, though, a constant may well be the minimum.
    """
    penalised = problem.objective.l2 or problem.objective.l1
    if verdict.failed or ending.gap < 0.9 * problem.baseline or (penalised and verdict.usable):
        return None
    vanishing = vanishing_gradient(problem, ending.weights[-1])
    return Judgement(Verdict.SLOW, ending.gap, facts=(vanishing, *ending.since_mid_run())) if vanishing else None
