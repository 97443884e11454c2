"""Telling divergence from spikes. A squared cost under a rule that does not adapt is either stable or explodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gdviz.engine.descent import iterates
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems.table import rates as theory
from gdviz.problems.table.judge import judge
from gdviz.problems.verdict import Judgement, Verdict

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


def by_exact_limit(problem: TableProblem, plan: Plan, history: History, excess: float) -> Judgement:
    """`excess` is the share by which the rate lies above the limit."""
    judgement = judge(problem, plan, history, stable=True)
    if excess < -1e-12 or history.blew_up_at is not None:
        return judgement
    return Judgement(Verdict.DIVERGING if excess > 1e-12 else Verdict.OSCILLATING, judgement.gap)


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
        for place, apart in zip(places, parted, strict=True):
            if apart:
                judgements[place] = Judgement(Verdict.DIVERGING, judgements[place].gap)
    return judgements


def _parting(problem: TableProblem, plan: Plan, rates: list[float], histories: list[History]) -> Iterator[bool]:
    """For runs of one length."""
    assert problem.optimum
    start = np.array(plan.start)
    size = float(np.linalg.norm(start) + np.linalg.norm(problem.optimum.weights)) or 1.0
    nudge = size * problem.optimum.modes[1].sum(axis=1)  # an equal share along each direction of the bowl
    window = closing_windows(int(histories[0].updates[-1]), plan.batches)[0]
    marks = window[window % plan.batches == 0][-3:]  # at the ends of epochs, when every row has had its say
    twins = iterates(problem.objective, replace(plan, start=tuple(start + nudge)), rates, marks)
    for history, weights in zip(histories, twins, strict=True):
        with np.errstate(all="ignore"):
            apart = np.linalg.norm(weights - history.at(marks), axis=1) / np.linalg.norm(nudge)
            closer = np.log(apart).mean() < 1e-9
        # A run thrown this far has lost the digits that would show its twin.
        yield not closer or np.abs(history.weights[-1]).max() > 1e13 * size
