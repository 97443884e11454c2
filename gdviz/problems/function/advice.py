"""What to say about a run on a function, and what to try next."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, product
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz import limits
from gdviz.notices import Remedy
from gdviz.problems import findings
from gdviz.problems.facts import Fact, Remark
from gdviz.problems.method import QUICK_SECONDS, Run
from gdviz.problems.table.remedies import use_rate
from gdviz.problems.verdict import Cause, Verdict
from gdviz.text import number, rounded

if TYPE_CHECKING:
    from gdviz.problems.function.problem import FunctionProblem


def facts(problem: FunctionProblem, run: Run[Any], seconds: float) -> Iterator[Fact]:
    if run.verdict is Verdict.SLOW:
        yield from findings.blame_on_decay(run, seconds)
    if run.verdict.failed:
        yield from findings.too_high(run)
    yield Remark(explain(problem, run))
    yield from findings.early_stop(run)


@np.errstate(all="ignore")
def explain(problem: FunctionProblem, run: Run[Any]) -> str:
    cause, end = run.judgement.cause, run.history.weights[-1]
    here, value = problem.place(end), number(float(problem.cost(end)))
    if not run.method.has_rate:
        return (
            f"The best of {run.plan.epochs:,} guesses is {here}, {number(run.judgement.gap)} above the lowest in view."
        )
    if cause is Cause.DOMAIN:
        left = f"Step {run.updates:,} lands on {here}, outside the domain: {problem.formula.domain_fault(end)}."
        if run.verdict is Verdict.NO_MINIMUM:
            return f"It falls to the edge of its domain, with no minimum. {left}"
        return f"{left}"
    match run.verdict:
        case Verdict.NO_MINIMUM if cause is Cause.THROWN:
            return f"Its steps carried it past the minimum, onto ground that falls without end. It is at {here}."
        case Verdict.NO_MINIMUM:
            return f"This way runs downhill without end, so there is nothing to reach. It has got to {here}."
        case Verdict.DIVERGING:
            return "Each swing is wider than the last."
        case Verdict.OSCILLATING if cause is Cause.KINK:
            step = number(float(np.linalg.norm(np.diff(run.history.weights[-2:], axis=0))), 2)
            return f"The bottom is a kink: the slope stays steep right up to it, so it bounces by {step} a step."
        case Verdict.OSCILLATING:
            return f"It swings from side to side without settling, and is now at {here}."
        case Verdict.SADDLE if cause is Cause.PLATEAU and run.history.weights.std(axis=0).any():
            return f"A long step threw it onto level ground at {here}. This is no minimum: try a lower rate."
        case Verdict.SADDLE:
            return f"At rest at {here}, where the ground is level. This is no minimum: there is lower ground."
        case Verdict.LOCAL_MINIMUM:
            lowest = number(problem.landscape.lowest_value)
            return f"At rest in a pit at {here}, with f = {value}. Elsewhere in view f falls to {lowest}."
        case Verdict.SLOW if cause is Cause.THROWN:
            return f"A long step threw it out to {here}, and it is only creeping back. Try a lower rate."
        case Verdict.SLOW if cause is Cause.VALLEY:
            return f"Creeping along a narrow valley, at {here}. Its steep walls limit the rate."
        case Verdict.SLOW if cause is Cause.PLATEAU:
            return f"On a plateau at {here}: the ground is nearly level, so the steps are tiny."
        case Verdict.SLOW if cause is Cause.OVERSHOOT:
            return f"Each step overshoots to the far side, but the swings are shrinking. It is at {here}."
        case Verdict.SLOW:
            return f"Still on its way at rate {number(run.rate)}: it has got to {here}, with f = {value}."
    overshoot = " Its steps overshoot the bottom, but by less each time." if cause is Cause.OVERSHOOT else ""
    where = "At the lowest point in view" if problem.in_view(end) else "At a minimum as low as any in view"
    return f"{where}: {here}, with f = {value}.{overshoot}"


def suggestions(problem: FunctionProblem, run: Run[Any]) -> Iterator[Remedy]:
    verdict, cause, method = run.verdict, run.judgement.cause, run.method
    if verdict is Verdict.CONVERGED or not method.has_rate:
        return
    if verdict in (Verdict.LOCAL_MINIMUM, Verdict.SADDLE, Verdict.NO_MINIMUM):
        if cause in (Cause.THROWN, Cause.PLATEAU):
            yield use_rate(method.auto_rate)
        window = tuple(chain(*problem.window))  # the default view would follow the start, and might hold other pits
        for bottom in problem.landscape.minima[:1]:
            for share, rate in product((0.08, -0.08, 0.02), ({}, {"rate": "auto"})):
                start = tuple(rounded(value, 3) for value in bottom + share * problem.width)
                yield Remedy(f"Start at {problem.place(np.array(start))}", {"start": start, "window": window, **rate})
        return
    decay = Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": 1e-5})
    own = method.auto_rate if verdict.failed or method.effort() < QUICK_SECONDS else method.derived_rate
    higher = Remedy("Use a higher rate that decays", {**decay.changes, "rate": rounded(30 * own)})
    if cause is Cause.KINK or (verdict is Verdict.SLOW and problem.judge_of(run.plan).kinked):
        # This decay covers a twelfth of the ground that a constant rate does, so a low rate would stop short.
        yield from (decay, higher) if run.rate > 20 * own else (higher, decay)
        if cause is Cause.KINK and method.plan.epochs >= 10:
            return  # a lower rate or more steps would only put off the bouncing
    if verdict.failed or not 0.8 < own / run.rate < 1.25:
        yield use_rate(own)
    for times, choice in product((2, 10, 100, 1000), (run.rate, "auto")):
        if (steps := max(method.plan.epochs, 10) * times) <= limits.FORMULA_STEPS:
            label = f"Run {steps:,} steps{' at rate auto' * (choice == 'auto')}"
            yield Remedy(label, {"steps": steps, "rate": choice})
    yield higher
