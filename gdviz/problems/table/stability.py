"""Telling divergence from spikes. A squared cost under a rule that does not adapt is either stable or explodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems.facts import Fact
from gdviz.problems.table import rates as theory
from gdviz.problems.table.facts import Change, Parting, Unstable
from gdviz.problems.table.judge import judge
from gdviz.problems.verdict import Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


def by_exact_limit(problem: TableProblem, plan: Plan, history: History, excess: float) -> Judgement:
    """`excess` is the share by which the rate lies above the limit."""
    judgement = judge(problem, plan, history, stable=True)
    if excess < -1e-12 or history.blew_up_at is not None:
        return judgement
    if excess <= 1e-12:
        return Judgement(Verdict.OSCILLATING, judgement.gap)
    return Judgement(Verdict.DIVERGING, judgement.gap, facts=_rise(problem, history) or (Unstable(),))


def _rise(problem: TableProblem, history: History) -> tuple[Fact, ...]:
    """From the start to the end, if the cost has clearly risen."""
    start, end = problem.cost(history.weights[[0, -1]]).tolist()
    return (Change(0, start, int(history.updates[-1]), end),) if end > 1.1 * start else ()


def by_twins(
    problem: TableProblem, plan: Plan, rates: Sequence[float], histories: Sequence[History]
) -> list[Judgement]:
    """Each doubtful run is made again from another start on the same shuffles, to see whether the two part."""
    judgements = [judge(problem, plan, history) for history in histories]
    stable_below = theory.stable_below(problem, plan)
    doubtful: dict[int, list[int]] = {}
    for place, (rate, history, judgement) in enumerate(zip(rates, histories, judgements, strict=True)):
        # Where theory gives no safe rate, only an unusable run is suspect.
        suspect = rate >= stable_below if stable_below else judgement.gap > problem.usable_gap
        if suspect and judgement.verdict not in (Verdict.DIVERGING, Verdict.CONVERGED):
            doubtful.setdefault(int(history.updates[-1]), []).append(place)
    for places in doubtful.values():
        parted = _parting(problem, plan, [rates[at] for at in places], [histories[at] for at in places])
        for place, facts in zip(places, parted, strict=True):
            if facts:
                judgements[place] = Judgement(Verdict.DIVERGING, judgements[place].gap, facts=facts)
    return judgements


def _parting(
    problem: TableProblem, plan: Plan, rates: list[float], histories: list[History]
) -> Iterator[tuple[Fact, ...]]:
    """For runs of one length, what shows that each diverges. Nothing if it does not."""
    assert problem.optimum
    start = np.array(plan.start)
    size = float(np.linalg.norm(start) + np.linalg.norm(problem.optimum.weights)) or 1.0
    nudge = size * problem.optimum.modes[1].sum(axis=1)  # an equal share along each direction of the bowl
    window = closing_windows(int(histories[0].updates[-1]), plan.batches)[0]
    marks = window[window % plan.batches == 0][-3:]  # at the ends of epochs, when every row has had its say
    twin = replace(plan, start=tuple((start + nudge).tolist()))
    for history, weights in zip(histories, iterates(problem.objective, twin, rates, marks), strict=True):
        with np.errstate(all="ignore"):
            apart = np.linalg.norm(weights - history.at(marks), axis=1) / np.linalg.norm(nudge)
            closer = np.log(apart).mean() < 1e-9
        # A run thrown this far has lost the digits that would show its twin.
        if closer and np.abs(history.weights[-1]).max() <= 1e13 * size:
            yield ()
        else:
            yield _rise(problem, history) or (Parting(twin.start),)
