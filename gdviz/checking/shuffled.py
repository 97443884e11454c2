"""A shuffled path cannot be reproduced, as its order is unknown. It is compared with the spread over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from gdviz.checking.conventions import Family
from gdviz.checking.loop import Order
from gdviz.checking.search import Guess, Search, given_rates, slipped, usual_rates
from gdviz.checking.slips import Slip
from gdviz.engine.compiling import Array
from gdviz.text import rounded

SEEDS = 40
_FIRST_ROWS, _LEADS = 40, 8
_EFFORT_OF_A_GLANCE, _EFFORT_OF_A_SPREAD = 1e4, 3e5


@dataclass(frozen=True, eq=False)
class Spread:
    guess: Guess
    printed: Array  # (rows, seeds, columns)
    strangeness: float  # up to 1, the path could pass for one of the seeds
    leaves_at: int  # the first row that is far outside, or else the farthest

    @property
    def holds(self) -> bool:
        return self.strangeness <= 1


@np.errstate(all="ignore")
def spread_of(search: Search, guess: Guess, effort: float = _EFFORT_OF_A_SPREAD) -> Spread:
    """The path must lie about as near the middle as the seeds do, and be about as jagged as they are."""
    path = search.path
    rows = min(search.rows_within(guess, SEEDS, effort), path.finite_rows)
    printed = search.printed(guess, np.full(SEEDS, guess.rate), rows)
    tolerance = search.tolerance(guess.family, guess.timing.times(path.counts[:rows]))[:, None]
    every = np.concatenate([path.values[:rows, None], printed], axis=1)
    if path.of_costs:  # a cost's noise has a long upper tail
        every, tolerance = np.log(every + tolerance), tolerance / (np.median(printed, axis=1)[:, None] + tolerance)
    off = every - np.median(every[:, 1:], axis=1, keepdims=True)
    scores = np.nan_to_num(np.abs(off) / (every[:, 1:].std(axis=1, keepdims=True) + tolerance), nan=np.inf)
    distance, worst = np.sqrt((scores**2).mean(axis=(0, 2))), scores.max(axis=2)
    jagged = np.quantile(np.abs(np.diff(every, min(2, rows - 1), axis=0)) + tolerance[min(2, rows - 1) :], 0.7, axis=0)
    ratios = (
        distance[0] / (1.5 * max(distance[1:].max(), 1)),
        worst[:, 0].max() / (2.5 * max(worst[:, 1:].max(), 2)),
        (jagged[0] / (2 * jagged[1:].max(axis=0))).max(),
        (jagged[1:].min(axis=0) / (2 * jagged[0])).max(),
        np.median(np.abs(off[:, 1:])) / np.ptp(every[:, 0], axis=0).max(),  # so wide a spread would hold anything
    )
    far = worst[:, 0] >= min(4.0, worst[:, 0].max())
    strangeness = float(np.nan_to_num(np.max(ratios), nan=np.inf))
    return Spread(replace(guess, rows=rows), printed, strangeness, int(far.argmax()))


def _lead(search: Search, family: Family, rate: float | None) -> tuple[float, Guess]:
    """The way of printing, and the rate, at which one shuffled run comes nearest."""
    given = given_rates(family.loop, rate)
    rates = usual_rates(family.loop) if given is None else np.repeat(given, 4)
    first = Guess(family, family.readouts[0], max(family.timings, key=lambda timing: timing.first), rates[0])
    rows = max(search.rows_within(first, len(rates), _EFFORT_OF_A_GLANCE), 3)
    counts = search.path.counts[: min(rows, _FIRST_ROWS, search.path.finite_rows)]
    times = np.unique([timing.times(counts) for timing in family.timings])
    if not search.affords(search.effort(family.loop, len(rates), times)):
        return np.inf, first
    reports, leads = search.reports(family.loop, rates, times), []
    for readout in family.readouts:
        for timing in family.timings:
            misfits = search.misfits(readout.read(reports[np.searchsorted(times, timing.times(counts))]))
            leads.append((misfits.min(), Guess(family, readout, timing, float(rates[misfits.argmin()]), len(counts))))
    return min(leads, key=lambda lead: lead[0])


def _tuned(search: Search, guess: Guess) -> Guess:
    """The rate at which the mean of a few seeds comes nearest."""
    rates, seeds = np.array([rounded(rate) for rate in guess.rate * 2 ** np.linspace(-1, 1, 15)]), 6
    printed = search.printed(guess, np.repeat(rates, seeds), guess.rows)
    means = printed.reshape(len(printed), len(rates), seeds, -1).mean(axis=2)
    return replace(guess, rate=float(rates[search.misfits(means).argmin()]))


def _shuffled(search: Search, order: Order) -> list[Family]:
    """The loops in small batches that came nearest in the file's order, in turn with the most usual ones."""
    stated = next((family.loop.plan.optimizer for family in search.nearness), None)
    nearest, usual = (
        [family for family in some if family.loop.plan.stochastic and family.loop.plan.optimizer is stated]
        for some in (search.promising(), search.nearness)
    )
    mixed = dict.fromkeys(family for pair in zip(nearest, usual, strict=True) for family in pair)
    return [replace(family, loop=replace(family.loop, order=order)) for family in list(mixed)[: 8 * _LEADS]]


@np.errstate(all="ignore")
def nearest_spread(
    search: Search, order: Order, slips: Sequence[Slip], rate: float | None, budget: float
) -> Spread | None:
    """The first spread that holds the path, or else the one that comes nearest."""
    search.budget = budget
    tried = takewhile(lambda _: search.budget > budget / 20, slipped(lambda _: _shuffled(search, order), slips, 0))
    leads = sorted((_lead(search, family, rate) for family in tried), key=lambda lead: lead[0])
    search.budget, spreads = budget, []
    for misfit, guess in leads[: 2 * _LEADS]:
        if not np.isfinite(misfit) or search.budget < 0:
            break
        spread = spread_of(search, _tuned(search, guess) if rate is None else guess, 3 * _EFFORT_OF_A_GLANCE)
        if spread.holds and rate is None:  # a rounder rate is likelier
            rounder = spread_of(search, replace(spread.guess, rate=rounded(spread.guess.rate, 1)))
            if rounder.holds:
                return rounder
        spreads.append(spread_of(search, spread.guess) if spread.holds else spread)
        if spreads[-1].holds:
            break
    return min(spreads, key=lambda spread: spread.strangeness, default=None)
