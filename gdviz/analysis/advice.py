"""A verdict on a table in a student's words, with this run's numbers, and what to try next."""

import math
from collections.abc import Iterator

import numpy as np

from gdviz import limits
from gdviz.analysis.contender import Contender
from gdviz.analysis.fit import Fit
from gdviz.analysis.verdict import Cause, Trial, Verdict
from gdviz.engine.history import closing_windows
from gdviz.engine.plan import Plan
from gdviz.notices import Remedy
from gdviz.text import count, number


def too_high(contender: Contender, trial: Trial) -> str:
    """The start of a sentence that blames the rate, and names the limit where it is known."""
    limit = contender.limit
    if limit is None or trial.rate < limit * (1 - 1e-9):
        return f"The rate {number(trial.rate)} is too high"
    digits = next((n for n in range(3, 8) if number(trial.rate, n) != number(limit, n)), 3)
    place = "exactly at" if math.isclose(trial.rate, limit) else "above"
    return f"The rate {number(trial.rate, digits)} is {place} the limit of {number(limit, digits)}"


def turning_point(contender: Contender, trial: Trial) -> str:
    """When a diverging run went wrong."""
    history = trial.history
    best = int(np.nanargmin(contender.cost(history.weights)))
    if best + 1 < len(history.updates):
        return f"the cost has been growing since update {history.updates[best] + 1:,}"
    if history.blew_up_at:
        return f"the numbers overflowed at update {history.blew_up_at:,}"
    return "a swing has been growing since update 1, though the cost does not show it yet"


def _culprit(fit: Fit, plan: Plan) -> str:
    """The row or column that sets the limit."""
    design, gram = fit.design, fit.gram
    means = gram[0, 1:]
    deviations = np.sqrt(np.maximum(gram.diagonal()[1:] - means**2, 1e-300))
    row = fit.longest_row[0]
    out = np.abs(fit.objective.table[row, :-1] - means) / deviations
    largest = int(gram.diagonal()[1:].argmax())
    if plan.stochastic and (design.standardized or out.max() >= 4):
        at, column = design.rows[row], design.names[int(out.argmax())]
        where = f"Row {at + 1:,} (line {design.dataset.lines[at]:,})"
        return f"{where} pulls hardest: its {column} is {number(out.max(), 2)} standard deviations out."
    if not design.standardized and gram[largest + 1, largest + 1] > 1:
        size = number(math.sqrt(gram[largest + 1, largest + 1]), 2)
        return f"The size of {design.names[largest]} (about {size}) sets the limit; standardizing raises it."
    loadings = np.abs(np.linalg.eigh(gram[1:, 1:])[1][:, -1])
    if len(loadings) > 1:
        first, second = np.argsort(-loadings)[:2]
        return f"The bowl is steepest along {design.names[first]} and {design.names[second]} together."
    return f"The steepness of the bowl along {design.names[0] if design.standardized else 'the intercept'} sets it."


def epochs_to_go(fit: Fit, plan: Plan, trial: Trial) -> int | None:
    """How many more epochs the present pace would need to converge."""
    if fit.optimum is None:
        return None
    late, earlier = closing_windows(trial.updates, plan.batches)
    now, before = (float(fit.gap(trial.history.at(marks)).mean()) for marks in (late, earlier))
    if not 0 < now < before < math.inf:
        return None
    pace = math.log(before / now) / float(late.mean() - earlier.mean())
    weights = trial.history.weights[-1:]
    with np.errstate(all="ignore"):
        astray = np.nan_to_num(np.abs(fit.design.own_units(weights - fit.optimum.weights)) / fit.leeway).max()
        needed = max(float(fit.gap(weights)[0]) / fit.tolerance, float(astray**2), 1.0)
    return math.ceil(min(math.log(needed) / pace / plan.batches, 1e15)) + 3 if pace else None


def _how_far(fit: Fit, trial: Trial) -> str:
    gap = float(fit.gap(trial.history.weights[-1:])[0])
    if fit.lowest <= fit.floor:
        return f"the cost is {number(gap)} above the lowest"
    ratio = gap / fit.lowest
    if ratio < 1:
        return f"the cost is {number(100 * ratio, 2)}% above the lowest"
    return f"the cost is {number(1 + ratio, 2)} times the lowest"


def _wobble(fit: Fit, plan: Plan, trial: Trial) -> str:
    weights = trial.history.at(closing_windows(trial.updates, plan.batches)[0])
    if not fit.linear:
        return f"the cost wobbles by ±{number(float(fit.cost(weights).std()), 2)}"
    with np.errstate(all="ignore"):
        spread = fit.design.own_units(weights).std(axis=0)
        j = 1 + int(np.nan_to_num(spread / fit.errors)[1:].argmax())
    name = "the slope" if len(spread) == 2 else f"the coefficient of {fit.design.names[j - 1]}"
    return f"{name} wobbles by ±{number(spread[j], 2)} and the intercept by ±{number(spread[0], 2)}"


def _slow(fit: Fit, plan: Plan, trial: Trial) -> str:
    if not fit.linear:
        cost = number(float(fit.cost(trial.history.weights[-1:])[0]))
        return f"Still learning: the cost is down to {cost}, against {number(fit.baseline)} for a constant guess."
    more, cause = epochs_to_go(fit, plan, trial), trial.finding.cause
    if more is not None and more <= plan.epochs and cause is not Cause.VALLEY:
        overshoot = "Each step overshoots, but the swings shrink. " if cause is Cause.OVERSHOOT else ""
        return f"{overshoot}Almost there: about {count(more, 'more epoch')}. For now {_how_far(fit, trial)}."
    if cause is Cause.VALLEY:
        cure = "Standardizing makes the valley a bowl."
        if fit.design.standardized:
            cure = "Inputs that move together make such valleys."
        return f"Creeping along a long flat valley: the curve looks flat, yet {_worst_coefficient(fit, trial)}. {cure}"
    if cause is Cause.OVERSHOOT:
        return f"Each step overshoots to the far side, and the swings shrink only slowly: {_how_far(fit, trial)}."
    pace = f" At this pace it needs some {number(more, 2)} more epochs." if more and more < 1e15 else ""
    return f"Still on its way at rate {number(trial.rate)}: {_how_far(fit, trial)}.{pace}"


def _worst_coefficient(fit: Fit, trial: Trial) -> str:
    assert fit.optimum
    got, exact = fit.design.own_units(np.array([trial.history.weights[-1], fit.optimum.weights]))
    with np.errstate(all="ignore"):
        j = 1 + int(np.nan_to_num(np.abs(got - exact) / fit.leeway)[1:].argmax())
    name = "the slope" if len(got) == 2 else f"the coefficient of {fit.design.names[j - 1]}"
    return f"{name} is {number(got[j])}, not {number(exact[j])}"


def _source_of_noise(plan: Plan, cause: Cause) -> str:
    if cause is Cause.SHORT_BATCH:
        return f"The short last batch, of only {count(plan.last_batch, 'row')}, causes a spike in each epoch."
    if cause is Cause.KINK:
        return "This cost has a kink: its slope stays steep right up to the bottom, so the steps never shrink."
    if plan.stochastic:
        return "A lower rate, a larger batch or decay shrinks it."
    return "The steps do not shrink near the bottom; a lower rate or decay makes them."


def explain(fit: Fit, contender: Contender, trial: Trial) -> str:
    plan, cause = contender.plan, trial.finding.cause
    match trial.verdict:
        case Verdict.NO_MINIMUM:
            return (
                "A boundary separates the classes without a mistake, so larger weights always cost less and there"
                " is no minimum to reach. The rate is not to blame."
            )
        case Verdict.DIVERGING:
            culprit = f" {_culprit(fit, plan)}" if fit.linear and fit.objective.cost.squared else ""
            return f"{too_high(contender, trial)}: {turning_point(contender, trial)}.{culprit}"
        case Verdict.OSCILLATING:
            source = f" {_source_of_noise(plan, cause)}" if cause is not Cause.NONE else ""
            return f"{too_high(contender, trial)}. It swings too widely to use: {_wobble(fit, plan, trial)}.{source}"
        case Verdict.NOISY:
            normal = "Normal sampling noise, and usable" if plan.stochastic else "Hovering near the bottom, and usable"
            return f"{normal}: {_wobble(fit, plan, trial)}. {_source_of_noise(plan, cause)}"
        case Verdict.SLOW:
            return _slow(fit, plan, trial)
    if not fit.linear:
        return "The gradient has vanished. A network has many resting points, and this may not be the lowest."
    outside = np.flatnonzero(fit.gap(trial.history.weights) > fit.tolerance)
    arrived = trial.history.updates[min(outside[-1] + 1, len(trial.history.updates) - 1)] if len(outside) else 0
    overshoot = " Each step overshoots the bottom, but by less each time." if cause is Cause.OVERSHOOT else ""
    return f"It has stayed within 0.1% of the lowest cost since update {arrived:,}.{overshoot}"


def even_batch_size(rows: int, near: int) -> int:
    """A batch size close to `near` that leaves no tiny last batch."""
    sizes = range(max(2, round(0.75 * near)), max(2, round(1.25 * near)) + 1)
    return min(
        rows, min(sizes, key=lambda size: ((-rows % size) * 4 > size, -rows % size * 2 > size, abs(size - near)))
    )


def use_rate(rate: float) -> Remedy:
    return Remedy(f"Use rate {number(rate)}", {"rate": rate})


def suggestions(fit: Fit, contender: Contender, trial: Trial) -> Iterator[Remedy]:
    plan, verdict = contender.plan, trial.verdict

    def longer(epochs: int, rate: object) -> Iterator[Remedy]:
        if epochs * plan.rows <= limits.ROW_VISITS and contender.effort() * epochs / plan.epochs < 20:
            retuned = " at its own rate" if rate == "auto" else ""
            yield Remedy(f"Run {epochs:,} epochs{retuned}", {"epochs": epochs, "rate": rate})

    if verdict is Verdict.CONVERGED:
        return
    if verdict is Verdict.NO_MINIMUM:
        yield Remedy("Add an L2 penalty", {"l2": 0.01, "rate": "auto"})
        return
    if trial.updates < plan.updates and trial.history.blew_up_at is None:
        yield Remedy("Do not stop early", {"step_tolerance": 0.0, "cost_tolerance": 0.0})
    standardize = Remedy("Standardize", {"standardize": True, "rate": "auto", "start": None})
    if trial.finding.cause is Cause.VALLEY and not fit.design.standardized:
        yield standardize
    if trial.finding.cause is Cause.SHORT_BATCH:
        size = even_batch_size(plan.rows, plan.batch_size)
        yield Remedy(f"Use batches of {size}", {"batch_size": size})
    more = epochs_to_go(fit, plan, trial) if verdict is Verdict.SLOW else None
    if more is not None and more <= plan.epochs:
        yield from longer(plan.epochs + math.ceil(1.1 * more), trial.rate)
    # Finding `auto` takes a run, which is worth it only for a failure or a small job.
    own = contender.auto_rate if verdict.failed or contender.effort() < 0.2 else float(f"{contender.derived_rate:.2g}")
    if not 0.8 < own / trial.rate < 1.25:
        yield use_rate(own)
    if verdict in (Verdict.NOISY, Verdict.OSCILLATING) and plan.schedule == "constant":
        yield Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": min(0.01, own / trial.rate / 5)})
    if not fit.design.standardized and trial.finding.cause is not Cause.VALLEY:
        yield standardize
    for times in (4, 20, 100):
        yield from longer(plan.epochs * times, "auto")
