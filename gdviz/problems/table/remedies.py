"""What to try next after a run on a table, likeliest first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gdviz import limits
from gdviz.engine.descent import LANES
from gdviz.engine.models import Network
from gdviz.notices import Remedy, use_rate
from gdviz.problems.facts import Forecast
from gdviz.problems.findings import rate_to_suggest
from gdviz.problems.method import QUICK_SECONDS, Run
from gdviz.problems.table.causes import even_batch_size, has_short_batch
from gdviz.problems.table.facts import DeadUnits, Overfit, VanishingGradient
from gdviz.problems.table.judge import in_valley
from gdviz.problems.verdict import Verdict
from gdviz.text import rounded

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_LONGEST_SECONDS = 20  # no one click should start a longer run than this
_STANDARDIZE: dict[str, object] = {"standardize": True, "rate": "auto", "start": None}


def _longer(run: Run[Any], epochs: int, label: str, changes: dict[str, object]) -> Iterator[Remedy]:
    plan = run.plan
    if epochs * plan.rows <= limits.ROW_VISITS and run.method.effort() * epochs / plan.epochs <= _LONGEST_SECONDS:
        yield Remedy(label.format(f"{epochs:,} epochs"), {"epochs": epochs, **changes})


def _decay(run: Run[Any], own: float) -> Iterator[Remedy]:
    """The rate should end well below the one that suits a constant schedule."""
    end = max(rounded(min(0.01, own / run.rate / 5), 1), 1e-12)
    for share in (end, max(end / 10, 1e-12)):
        yield Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": rounded(share, 1)})
    yield Remedy("Decay from rate auto", {"schedule": "exponential", "decay_to": 0.01, "rate": "auto"})


def suggestions(problem: TableProblem, run: Run[Any]) -> Iterator[Remedy]:
    method, plan, verdict = run.method, run.plan, run.verdict
    if verdict is Verdict.CONVERGED:
        return
    if overfit := run.fact(Overfit):
        epoch = max(1, round(overfit.update / plan.batches))
        yield Remedy(f"Stop after epoch {epoch:,}", {"epochs": epoch, "rate": run.rate})
        return
    if problem.separable:
        yield Remedy("Add an L2 penalty", {"l2": 0.01, "rate": "auto"})
        yield Remedy("Standardize, and add an L2 penalty", {"l2": 0.01, **_STANDARDIZE})
        if not verdict.failed:
            return

    stuck = run.fact(VanishingGradient) or (run.fact(DeadUnits) and not verdict.failed)
    if stuck and isinstance(problem.model, Network) and problem.model.activation.name != "tanh":
        yield Remedy("Use tanh units", {"activation": "tanh", "rate": "auto"})
    unscaled = not problem.design.standardized
    valley = verdict is Verdict.SLOW and problem.optimum is not None and in_valley(problem, run.weights)
    if unscaled and valley:
        yield Remedy("Standardize", _STANDARDIZE)
    if has_short_batch(problem, plan) and verdict in (Verdict.NOISY, Verdict.OSCILLATING):
        size = even_batch_size(plan.rows, plan.batch_size)
        yield Remedy(f"Use batches of {size}", {"batch_size": size})
    forecast = run.fact(Forecast)
    run_on = list(_longer(run, plan.epochs + forecast.more, "Run {}", {"rate": run.rate})) if forecast else []
    if forecast and forecast.more <= plan.epochs:
        yield from run_on

    own = rate_to_suggest(run)
    if verdict.failed or own < 0.8 * run.rate or (own > 1.25 * run.rate and verdict is not Verdict.NOISY):
        yield use_rate(own)
    if verdict is Verdict.NOISY or (verdict is Verdict.OSCILLATING and plan.schedule == "constant"):
        yield from _decay(run, own)
    if unscaled and not valley:
        yield Remedy("Standardize", _STANDARDIZE)
    if verdict.failed and method.effort(LANES) < 2 * QUICK_SECONDS:
        yield use_rate(method.best_rate)
    if forecast and forecast.more > plan.epochs:
        yield from run_on
    for epochs in (times * max(plan.epochs, 10) for times in (4, 20, 100)):
        if unscaled:
            yield from _longer(run, epochs, "Standardize, and run {}", _STANDARDIZE)
        yield from _longer(run, epochs, "Run {} at rate auto", {"rate": "auto"})
        if problem.linear or verdict is not Verdict.SLOW:
            yield from _longer(
                run, epochs, "Run {} with decay", {"rate": "auto", "schedule": "cosine", "decay_to": 1e-6}
            )
