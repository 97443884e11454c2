"""A verdict on a table in a student's words, with this run's numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array, Indices
from gdviz.engine.history import History, closing_windows
from gdviz.engine.plan import Plan
from gdviz.problems import findings
from gdviz.problems.facts import Fact, Remark
from gdviz.problems.method import Run
from gdviz.problems.table.judge import Ending, has_short_batch
from gdviz.problems.verdict import Cause, Verdict
from gdviz.text import count, number, rounded

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem


def turning_point(run: Run[Any], cost: str = "the cost", update: str = "update") -> str:
    """When a diverging run went wrong."""
    history = run.history
    looked_at = _thinned(history)
    best = int(looked_at[np.nanargmin(run.problem.cost(history.weights[looked_at]))])
    if best + 1 < len(history.updates):
        return f"{cost} has been growing since {update} {history.updates[best] + 1:,}"
    if history.blew_up_at:
        return f"the numbers overflowed at {update} {history.blew_up_at:,}"
    return f"a swing has been growing unseen since {update} 1"


def _thinned(history: History) -> Indices:
    """Places in a history: all of a short one, else enough to date an event without measuring the cost 500 times."""
    kept = len(history.updates)
    return np.unique(np.r_[np.arange(min(kept, 64)), np.linspace(0, kept - 1, 32).astype(np.int64)])


def _name(problem: TableProblem, j: int) -> str:
    """An input's name, cut to fit a card."""
    name = problem.design.names[j]
    return name if len(name) <= 24 else f"{name[:23]}…"


def _coefficient(problem: TableProblem, j: int) -> str:
    """What to call parameter j of a linear model."""
    if j == 0:
        return "the intercept"
    return "the slope" if len(problem.design.names) == 1 else f"the slope of {_name(problem, j - 1)}"


def _culprit(problem: TableProblem, plan: Plan) -> str:
    """The row or column that sets the limit."""
    design, gram = problem.design, problem.gram
    means = gram[0, 1:]
    deviations = np.sqrt(np.maximum(gram.diagonal()[1:] - means**2, 1e-300))
    row = problem.longest_row[0]
    out = np.abs(problem.objective.table[row, :-1] - means) / deviations
    largest = int(gram.diagonal()[1:].argmax())
    sizes = np.sqrt(gram.diagonal()[1:])
    if plan.stochastic and (out.max() >= 4 or (plan.batch_size == 1 and design.standardized)):
        at, column = design.rows[row], _name(problem, int(out.argmax()))
        where = f"Row {at + 1:,} (line {design.dataset.lines[at]:,})"
        return f"{where} pulls hardest: its {column} is {number(out.max(), 2)} standard deviations out."
    if problem.objective.l2 / problem.surface.scale > 0.5 * problem.steepest():
        return "The L2 penalty steepens the bowl, and sets the limit."
    if not design.standardized and sizes[largest] > 1:
        size = number(sizes[largest], 2)
        return f"The size of {_name(problem, largest)} (about {size}) sets the limit; standardizing raises it."
    if has_short_batch(problem, plan):
        return f"The short last batch, of only {count(plan.last_batch, 'row')}, lowers the limit."
    if design.standardized and len(sizes) > 1:
        first, second = np.argsort(-np.abs(np.linalg.eigh(gram[1:, 1:])[1][:, -1]))[:2]
        return f"The bowl is steepest along {_name(problem, first)} and {_name(problem, second)} together."
    return f"The bowl's steepness along {_name(problem, 0) if design.standardized else 'the intercept'} sets the limit."


def _rings(plan: Plan, ending: Ending) -> bool:
    """Whether a full-batch run swings past the bottom and back, or has the momentum and the speed to."""
    if plan.stochastic or not plan.optimizer.update(0.0, 1.0, 1.0, 1.0, plan.tuning)[0]:
        return False
    rises = any((np.diff(gaps) > 0).any() for gaps in (ending.glimpses, ending.earlier, ending.gaps))
    return rises or bool(ending.gaps[-1] < 0.01 * ending.gaps.mean() and len(ending.gaps) > 2)


def _pace(before: Array, after: Array, updates: float) -> float:
    """How fast the gap's logarithm falls, for each update."""
    return float((np.log(before).mean() - np.log(after).mean()) / updates)


def epochs_to_go(problem: TableProblem, plan: Plan, run: Run[Any]) -> int | None:
    """How many more epochs the present pace would need to converge, or to get down to its own noise."""
    if problem.optimum is None or plan.schedule != "constant":  # a longer run would stretch its schedule
        return None
    ending = Ending(problem, plan, run.history)
    gaps, updates = ending.gaps, ending.updates
    if plan.stochastic or len(gaps) < 2:
        now, pace = ending.gap, _pace(ending.earlier, gaps, updates.mean() - ending.earlier_updates.mean())
    else:  # the steep directions are done with first, so only the latest pace holds
        back = max(-3, -len(gaps))
        now, pace = gaps[-1], _pace(gaps[back], gaps[-1], updates[-1] - updates[back])
    if not 0 < pace < math.inf or _rings(plan, ending):
        return None
    astray = np.abs(problem.design.own_units(ending.weights[-1] - problem.optimum.weights)) / problem.leeway
    needed = np.log(max(now / problem.tolerance, np.nan_to_num(astray).max() ** 2, 1.0))
    # A verdict wants to see it stay there for a few epochs.
    return math.ceil(min(needed / pace / plan.batches, 1e15)) + min(3, 1 + plan.epochs // 10)


def _how_far(problem: TableProblem, run: Run[Any]) -> str:
    gap = float(problem.gap(run.history.weights[-1:])[0])
    if not problem.linear:
        return f"the cost is {number(gap)}, against {number(problem.baseline)} for a constant guess"
    if problem.lowest <= problem.floor:
        return f"the cost is {number(gap)} above the lowest"
    ratio = gap / problem.lowest
    if ratio < 10:
        return f"the cost is {number(100 * ratio, 2)}% above the lowest"
    return f"the cost is {number(1 + ratio, 2)} times the lowest"


def _wobble(problem: TableProblem, plan: Plan, run: Run[Any]) -> str:
    window = closing_windows(run.updates, plan.batches)[0]
    weights = run.history.at(window) if len(window) > 1 else run.history.weights[-2:]
    if not problem.linear:
        return f"the cost wobbles by ±{number(float(problem.cost(weights).std()), 2)}"
    spread = problem.design.own_units(weights).std(axis=0)
    j = 1 + int(np.nan_to_num(spread / problem.errors)[1:].argmax())
    return f"{_coefficient(problem, j)} wobbles by ±{number(spread[j], 2)} and the intercept by ±{number(spread[0], 2)}"


def _slow(problem: TableProblem, plan: Plan, run: Run[Any]) -> str:
    if not problem.linear:
        return f"Still learning at rate {number(run.rate)}: {_how_far(problem, run)}."
    more, cause = epochs_to_go(problem, plan, run), run.judgement.cause
    if more is not None and more <= plan.epochs and cause is not Cause.VALLEY:
        overshoot = "Each step overshoots, but the swings shrink. " if cause is Cause.OVERSHOOT else ""
        return f"{overshoot}Almost there: about {count(more, 'more epoch')}. For now {_how_far(problem, run)}."
    if cause is Cause.VALLEY:
        cure = "Standardizing makes the valley a bowl."
        if problem.design.standardized:
            cure = (
                "Inputs that move together make such valleys." if problem.model.inputs > 1 else "It needs more epochs."
            )
        return (
            f"Creeping along a long flat valley: the curve looks flat, yet {_worst_coefficient(problem, run)}. {cure}"
        )
    if cause is Cause.OVERSHOOT:
        return f"Each step overshoots to the far side, and the swings shrink only slowly: {_how_far(problem, run)}."
    if _rings(plan, Ending(problem, plan, run.history)):
        return f"Its speed carries it past the bottom and back, in swings that fade slowly: {_how_far(problem, run)}."
    pace = f" At this pace it needs some {number(rounded(more), 2)} more epochs." if more and more < 1e15 else ""
    return f"Still on its way at rate {number(run.rate)}: {_how_far(problem, run)}.{pace}"


def _worst_coefficient(problem: TableProblem, run: Run[Any]) -> str:
    assert problem.optimum
    got, exact = problem.design.own_units(np.array([run.history.weights[-1], problem.optimum.weights]))
    astray = np.nan_to_num(np.abs(got - exact) / problem.leeway)
    j = 1 + int(astray[1:].argmax()) if astray[1:].max() > 1 else int(astray.argmax())
    if astray[j] <= 1:
        return _how_far(problem, run)
    return f"{_coefficient(problem, j)} is {number(got[j])}, not {number(exact[j])}"


def _source_of_noise(plan: Plan, cause: Cause) -> str:
    if cause is Cause.SHORT_BATCH:
        return f"The short last batch ({count(plan.last_batch, 'row')}) causes spikes."
    if cause is Cause.KINK:
        return "The cost has a kink, so the steps never shrink."
    if plan.stochastic and not plan.shuffle:
        return "Shuffling, a lower rate or decay shrinks it."
    return "A lower rate, larger batches or decay shrinks it." if plan.stochastic else "A lower rate or decay calms it."


def _converged(problem: TableProblem, run: Run[Any]) -> str:
    if not problem.linear:
        return "The gradient has vanished. A network has many resting points, and this may not be the lowest."
    history, looked_at = run.history, _thinned(run.history)
    outside = np.flatnonzero(problem.gap(history.weights[looked_at]) > problem.tolerance)
    arrived = history.updates[looked_at[min(outside[-1] + 1, len(looked_at) - 1)]] if len(outside) else 0
    place = "within 0.1% of the lowest cost" if problem.tolerance > problem.floor else "at an all but perfect fit"
    overshoot = " Its steps overshoot the bottom, but by less each time." * (run.judgement.cause is Cause.OVERSHOOT)
    return f"It has been {place} since {f'update {arrived:,}' if arrived else 'the start'}.{overshoot}"


@np.errstate(all="ignore")
def explain(problem: TableProblem, run: Run[Any]) -> str:
    plan, cause = run.plan, run.judgement.cause
    match run.verdict:
        case Verdict.NO_MINIMUM:
            return (
                "A boundary separates the classes, so larger weights always cost less and there is no minimum."
                " The rate is not to blame."
            )
        case Verdict.DIVERGING:
            culprit = f" {_culprit(problem, plan)}" if problem.linear and problem.objective.cost.squared else ""
            return f"{findings.too_high(run).sentence[:-1]}: {turning_point(run)}.{culprit}"
        case Verdict.OSCILLATING if cause is Cause.THROWN:
            return (
                f"{findings.too_high(run).sentence} A step threw it far past the bottom, and {_how_far(problem, run)}."
            )
        case Verdict.OSCILLATING:
            source = f" {_source_of_noise(plan, cause)}" if cause is not Cause.NONE else ""
            return (
                f"{findings.too_high(run).sentence} It swings too widely to use: {_wobble(problem, plan, run)}.{source}"
            )
        case Verdict.NOISY:
            normal = "Normal sampling noise, and usable" if plan.stochastic else "Hovering near the bottom, and usable"
            if plan.stochastic and not plan.shuffle:
                normal = "Usable, but pulled about by the fixed order of the rows"
            cure = f" {_source_of_noise(plan, Cause.NONE)}" if cause is Cause.KINK else ""
            return f"{normal}: {_wobble(problem, plan, run)}. {_source_of_noise(plan, cause)}{cure}"
        case Verdict.SLOW:
            return _slow(problem, plan, run)
    return _converged(problem, run)


def facts(problem: TableProblem, run: Run[Any], seconds: float) -> Iterator[Fact]:
    if run.verdict is Verdict.SLOW:
        yield from findings.blame_on_decay(run, seconds)
    yield Remark(explain(problem, run))
    yield from findings.early_stop(run)
