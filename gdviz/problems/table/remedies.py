"""What to try next after a run on a table, likeliest first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz import limits
from gdviz.notices import Remedy
from gdviz.problems.method import QUICK_SECONDS, Method, Run
from gdviz.problems.table.advice import epochs_to_go
from gdviz.problems.verdict import Cause, Verdict
from gdviz.text import number, rounded

if TYPE_CHECKING:
    from gdviz.problems.table.problem import TableProblem

_LONGEST_SECONDS = 20  # no one click should start a longer run than this


def even_batch_size(rows: int, near: int) -> int:
    """A batch size close to `near` that leaves no tiny last batch."""
    sizes = range(max(2, round(0.75 * near)), max(2, round(1.25 * near)) + 1)
    return min(
        rows, min(sizes, key=lambda size: ((-rows % size) * 4 > size, -rows % size * 2 > size, abs(size - near)))
    )


def use_rate(rate: float) -> Remedy:
    return Remedy(f"Use rate {number(rate)}", {"rate": rate})


def _longer(method: Method[Any], epochs: int, rate: float | str, decaying: bool = False) -> Iterator[Remedy]:
    plan = method.plan
    if epochs * plan.rows > limits.ROW_VISITS or method.effort() * epochs / plan.epochs > _LONGEST_SECONDS:
        return
    if decaying:
        changes: dict[str, object] = {"epochs": epochs, "rate": rate, "schedule": "cosine", "decay_to": 1e-6}
        yield Remedy(f"Run {epochs:,} epochs with decay", changes)
    else:
        yield Remedy(f"Run {epochs:,} epochs{' at rate auto' * (rate == 'auto')}", {"epochs": epochs, "rate": rate})


def _decay(run: Run[Any], own: float) -> Iterator[Remedy]:
    """The rate should end well below the one that suits a constant schedule."""
    end = max(rounded(min(0.01, own / run.rate / 5), 1), 1e-12)
    for share in (end, max(end / 10, 1e-12)):
        yield Remedy("Let the rate decay", {"schedule": "exponential", "decay_to": rounded(share, 1)})
    yield Remedy("Decay from rate auto", {"schedule": "exponential", "decay_to": 0.01, "rate": "auto"})


def suggestions(problem: TableProblem, run: Run[Any]) -> Iterator[Remedy]:
    method = run.method
    plan, verdict, cause = method.plan, run.verdict, run.judgement.cause
    if verdict is Verdict.CONVERGED:
        return
    if verdict is Verdict.NO_MINIMUM:
        yield Remedy("Add an L2 penalty", {"l2": 0.01, "rate": "auto"})
        return
    standardize = Remedy("Standardize", {"standardize": True, "rate": "auto", "start": None})
    if cause is Cause.VALLEY and not problem.design.standardized:
        yield standardize
    if cause is Cause.SHORT_BATCH:
        size = even_batch_size(plan.rows, plan.batch_size)
        yield Remedy(f"Use batches of {size}", {"batch_size": size})
    with np.errstate(all="ignore"):
        more = epochs_to_go(problem, plan, run) if verdict is Verdict.SLOW else None
    if more is not None and more <= plan.epochs:
        yield from _longer(method, plan.epochs + math.ceil(1.2 * more), run.rate)

    # Confirming `auto` takes a run, which is worth it only for a failure or a small job.
    own = method.auto_rate if verdict.failed or method.effort() < QUICK_SECONDS else method.derived_rate
    if own < 0.8 * run.rate or (own > 1.25 * run.rate and verdict is not Verdict.NOISY):
        yield use_rate(own)
    if verdict is Verdict.NOISY or (verdict is Verdict.OSCILLATING and plan.schedule == "constant"):
        yield from _decay(run, own)
    if verdict.failed:
        yield use_rate(own)
    if not problem.design.standardized and cause is not Cause.VALLEY:
        yield standardize
    for times in (4, 20, 100):
        for decaying in (False, True) if problem.linear else (False,):
            yield from _longer(method, max(plan.epochs, 10) * times, "auto", decaying)
    if not problem.design.standardized:
        yield Remedy("Standardize, and run longer", {**standardize.changes, "epochs": 10 * max(plan.epochs, 50)})
