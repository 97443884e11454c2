"""What to try next after a run on a function, likeliest first."""

from collections.abc import Iterator
from itertools import chain, groupby, product
from typing import Any

import numpy as np

from gdviz import limits
from gdviz.engine.descent import LANES
from gdviz.notices import Remedy, use_rate
from gdviz.problems.findings import rate_to_suggest
from gdviz.problems.function.site import Site
from gdviz.problems.method import QUICK_SECONDS, Method, Run
from gdviz.problems.verdict import Verdict
from gdviz.text import number, rounded

_DECAY: dict[str, object] = {"schedule": "exponential", "decay_to": 1e-5}


def suggestions(site: Site, run: Run[Any]) -> Iterator[Remedy]:
    verdict, method = run.verdict, run.method
    if verdict is Verdict.CONVERGED or not method.has_rate:
        return
    own = rate_to_suggest(run)
    start = run.history.weights[0]
    if not (verdict.failed or verdict is Verdict.SLOW):
        if verdict is not Verdict.LOCAL_MINIMUM and own < run.rate and site.bottom_below(start) is not None:
            yield use_rate(own)
        yield from _other_starts(site)
        return
    decay = Remedy("Let the rate decay", dict(_DECAY))
    if site.kink_below(start) is not None:
        # A constant rate bounces over a kink for ever. Decay covers a twelfth of the ground, so a low rate stops short.
        higher = Remedy(f"Decay from rate {number(rounded(30 * own))}", {**_DECAY, "rate": rounded(30 * own)})
        yield from (decay, higher) if run.rate > 20 * own else (higher, decay)
    if verdict.failed:
        yield from map(use_rate, _better_than_auto(method))
    if verdict.failed or not 0.8 < own / run.rate < 1.25:
        yield use_rate(own)
    if verdict is Verdict.SLOW and run.epochs_to_go:
        yield from _longer(run.plan.epochs + run.epochs_to_go, run.rate)
    choices: list[float | str] = ["auto"] if verdict.failed else [run.rate, "auto"]
    for times, choice in product((2, 10, 100, 1000), choices):
        yield from _longer(max(run.plan.epochs, 10) * times, choice)
    yield decay


def _longer(steps: int, rate: float | str) -> Iterator[Remedy]:
    if steps <= limits.FORMULA_STEPS:
        yield Remedy(f"Run {steps:,} steps{' at rate auto' * (rate == 'auto')}", {"steps": steps, "rate": rate})


def _better_than_auto(method: Method[Any]) -> Iterator[float]:
    """Where `auto` does not converge, the middle of the widest band of rates that do better, and then `best`."""
    auto = method.run(method.auto_rate)
    if auto.verdict is Verdict.CONVERGED or method.effort(LANES) > 5 * QUICK_SECONDS:
        return
    rates = sorted({rounded(rate) for rate in np.geomspace(auto.rate / 3, method.limit or 300 * auto.rate, 32)})
    bands = [list(runs) for _, runs in groupby(method.sweep(rates), key=lambda run: run.verdict)]
    band = max(bands, key=lambda runs: (runs[0].verdict.rank, len(runs)))
    if band[0].verdict.rank > auto.verdict.rank:
        yield band[len(band) // 2].rate
    if band[0].verdict is not Verdict.CONVERGED and method.run(method.best_rate).verdict is Verdict.CONVERGED:
        yield method.best_rate


def _other_starts(site: Site) -> Iterator[Remedy]:
    window = tuple(chain(*site.window))  # the default view would follow the start, and might hold other pits
    for bottom in filter(site.is_lowest, site.landscape.minima[:1]):
        for share, retune in product((0.08, -0.08, 0.02, 0.002), (False, True)):
            start = tuple(rounded(value, 3) for value in bottom + share * site.width)
            label = f"Start at {site.place(np.array(start))}{', at rate auto' * retune}"
            yield Remedy(label, {"start": start, "window": window} | ({"rate": "auto"} if retune else {}))
