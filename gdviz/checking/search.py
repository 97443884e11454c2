"""Which loop reproduces a path? Each is run on the first few rows, and the promising ones on the whole path."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.checking.conventions import Family, Readout, Timing
from gdviz.checking.loop import Loop
from gdviz.checking.path import HUGE, Path
from gdviz.checking.slips import Slip, right
from gdviz.engine.compiling import Array, Indices
from gdviz.text import rounded

_FIRST_ROWS, _LEADS, _ROUNDS = 4, 10, 12
RAREST = 4
_EFFORT_OF_A_LOOK, _EFFORT_OF_A_WHOLE_PATH = 250, 3e6

Families = Callable[[int], Sequence[Family]]  # those of one rarity


@dataclass(frozen=True, eq=False)
class Guess:
    """One loop, at one rate, printed in one way."""

    family: Family
    readout: Readout
    timing: Timing
    rate: float
    rows: int = 0  # how many of the path's first rows it is known to reproduce
    whole: bool = False  # those are all the rows that could be compared
    chaotic: bool = False  # after them, rounding alone changes the loop's path

    @property
    def loop(self) -> Loop:
        return self.family.loop

    def with_slip(self, slip: Slip) -> "Guess":
        return replace(self, family=with_slip(self.family, slip))


def with_slip(family: Family, slip: Slip) -> Family:
    return replace(family, loop=replace(family.loop, slip=slip))


@cache
def _round_rates(lowest: int, highest: int) -> Array:
    return np.array([float(f"{digit}e{power}") for power in range(lowest, highest) for digit in (1, 2, 3, 5)])


@lru_cache(maxsize=256)
def _first_times(timings: tuple[Timing, ...], counts: tuple[int, ...]) -> tuple[Indices, Indices, Indices]:
    """A row of times for each timing; the distinct ones; and each time's place among those."""
    times = np.array([timing.times(np.array(counts)) for timing in timings])
    distinct, places = np.unique(times, return_inverse=True)
    return times, distinct, places.reshape(times.shape)


def usual_rates(loop: Loop) -> Array:
    """From a rate at which the loop hardly moves to one at which it blows up."""
    sample = loop.space.x[:: 1 + loop.plan.rows // 50]
    scale = -int(np.log10(1 + np.vdot(sample, sample) / len(sample)))
    return _round_rates(scale - 6, 2 + (scale > -1))


class Search:
    """Work is counted, not timed, so the same path gets the same answer on any machine."""

    def __init__(self, path: Path) -> None:
        self.path, self.budget = path, 0.0
        self.cut_short = False  # some loops were too dear to try
        self.tried: list[Guess] = []  # those that reproduced the first rows at least
        self.nearness: dict[Family, float] = {}  # of each right loop, at its best rate: a hint of where to look next

    def promising(self) -> list[Family]:
        """The right loops that were run, from the one that came nearest."""
        return sorted(self.nearness, key=lambda family: self.nearness[family])

    def affords(self, effort: float) -> bool:
        self.budget -= _EFFORT_OF_A_LOOK / 4
        self.cut_short |= effort > self.budget / 3
        return effort <= self.budget / 3

    def effort(self, loop: Loop, lanes: int, times: Indices) -> float:
        reading = loop.effort_of_rows(lanes * len(times), loop.plan.rows) * (self.path.of_costs and not loop.tallies)
        return _EFFORT_OF_A_LOOK + loop.effort(lanes, times) + reading

    def reports(self, loop: Loop, rates: Array, times: Indices, nudge: Array | float = 0.0) -> Array:
        progress.report("Running the loops that might have made this path")
        self.budget -= self.effort(loop, len(rates), times)
        reports = loop.run(rates, times, nudge)
        return loop.costs(reports)[..., None] if self.path.of_costs and not loop.tallies else reports

    def printed(self, guess: Guess, rates: Array, rows: int, nudge: Array | float = 0.0) -> Array:
        """(rows, lanes, columns): what the loop would print at each rate."""
        return guess.readout.read(self.reports(guess.loop, rates, guess.timing.times(self.path.counts[:rows]), nudge))

    def tolerance(self, family: Family, times: Indices) -> Array:
        tolerance = self.path.tolerance(times)
        return tolerance + self.path.doubt_of_start[: times.shape[-1]] if family.from_first_row else tolerance

    def agrees(self, loop: Loop, printed: Array, tolerance: Array) -> NDArray[np.bool_]:
        """(..., rows, lanes). A hand-written log cost is nan as soon as a probability rounds to 1, so that agrees."""
        theirs = self.path.values[: printed.shape[-3], None]
        close = np.asarray((np.abs(printed - theirs) <= tolerance[..., None, :]).all(axis=-1))
        if len(theirs) > self.path.finite_rows:
            fragile = self.path.of_costs and loop.objective.cost.log_odds
            close[..., -1, :] = fragile | ~(np.abs(printed[..., -1, :, :]) < HUGE).all(axis=-1)
        return close

    def rows_within(self, guess: Guess, lanes: int, effort: float) -> int:
        """How many of the path's rows this much effort can follow."""
        rows, times = len(self.path), guess.timing.times(self.path.counts)
        while rows > 2 and self.effort(guess.loop, lanes, times[:rows]) > effort:
            rows = rows * 3 // 4
        return rows

    def followed(self, guess: Guess) -> Guess:
        """The guess, with how far it reproduces the path. A twin shows how far rounding alone can move the loop."""
        path, rows, times = self.path, 4 * _FIRST_ROWS, guess.timing.times(self.path.counts)
        most, rates = self.rows_within(guess, 2, _EFFORT_OF_A_WHOLE_PATH), guess.rate * np.array([1, 1 + 1e-7])
        doubt = path.rounding[0].min() / 4 if guess.family.from_first_row else 0.0
        nudge = np.outer([0, doubt], guess.loop.space.x[0] != 0)
        while True:
            rows, budget = min(rows, most), self.budget
            printed = self.printed(guess, rates, rows, nudge)
            drift = np.fmax.accumulate(np.abs(printed[:, 0] - printed[:, 1]).max(axis=1, keepdims=True))
            tolerance = self.tolerance(guess.family, times[:rows]) + 4 * np.maximum(drift - 2 * doubt, 0)
            good = np.append(self.agrees(guess.loop, printed[:, :1], tolerance), False)
            chaos = np.append(drift > 0.02 * path.sizes[:rows] + 4 * path.rounding[:rows].max(1, keepdims=True), False)
            if chaos.any() and _FIRST_ROWS <= chaos.argmax() <= good.argmin():
                return replace(guess, rows=int(chaos.argmax()), whole=True, chaotic=True)
            if good.argmin() < rows:
                self.tried.append(replace(guess, rows=int(good.argmin()), whole=False))
                return self.tried[-1]
            if rows == most:
                self.budget = budget  # one that succeeds must not starve its rivals
                return replace(guess, rows=rows, whole=True)
            rows *= 8

    def misfits(self, printed: Array) -> Array:
        """For each lane, its distance from the path as a share of how far the path moves."""
        theirs = self.path.values[: min(printed.shape[-3], self.path.finite_rows), None]
        unit = self.path.sizes[1, 0] + 1e-300
        aim, ours = np.arcsinh(theirs / unit), np.arcsinh(printed[..., : len(theirs), :, :] / unit)
        squares = ((ours - aim) ** 2).sum(axis=(-3, -1)) / (((aim - aim[0]) ** 2).sum() + 1e-300)
        return np.asarray(np.nan_to_num(np.sqrt(squares), nan=np.inf))

    def nearest(self, printed: Array, tolerance: Array) -> tuple[Array, Array]:
        """Between each rate and the next: how near the loop comes to the path, and how far along it is then.

        Nearness is a share of how far the path moves. asinh keeps a path that blows up from hiding its first rows.
        """
        rows = min(printed.shape[-3], self.path.finite_rows)
        theirs, sizes = self.path.values[:rows, None], self.path.sizes[:rows]
        unit = sizes[sizes > 0].min(initial=1e300)
        weights = np.hypot(theirs, unit) / tolerance[..., :rows, None, :]
        aim = np.arcsinh(theirs / unit)
        ours = np.arcsinh(np.fmax(np.fmin(printed[..., :rows, :, :] / unit, 1e300), -1e300))
        off, along = (aim - ours[..., :-1, :]) * weights, np.diff(ours, axis=-2) * weights

        def dot(a: Array, b: Array) -> Array:
            return np.asarray(np.einsum("...rlc,...rlc->...l", a, b))

        share = np.clip(dot(off, along) / (dot(along, along) + 1e-300), 0, 1)
        left, moved = off - share[..., None, :, None] * along, (aim - aim[0]) * weights
        return np.sqrt(dot(left, left) / (dot(moved, moved) + 1)), share

    def _leads(self, family: Family, given: Array | None) -> Iterator[tuple[float, Guess]]:
        """Guesses with how near they come on the first rows. 0 is a match, and with given rates nothing else counts."""
        loop, rates = family.loop, usual_rates(family.loop) if given is None else given
        counted, size = len(rates), loop.plan.batch_size
        if given is not None and loop.slip is right:  # more lanes cost little, and show where a slip is worth trying
            rates = given * np.array([1, 2, 0.5, -1, -2, size, 2 * size])
        times, distinct, places = _first_times(family.timings, tuple(self.path.counts[:_FIRST_ROWS].tolist()))
        if not self.affords(self.effort(loop, len(rates), distinct)):
            return
        reports = self.reports(loop, rates, distinct)[places]
        printed = np.array([readout.read(reports) for readout in family.readouts])
        self.budget -= printed.size / (30 if given is None else 200)
        tolerance = self.tolerance(family, times)
        matches = self.agrees(loop, printed[..., :counted, :], tolerance).all(axis=-2)
        for readout, timing, lane in np.argwhere(matches)[:_LEADS]:
            yield 0.0, Guess(family, family.readouts[readout], family.timings[timing], float(rates[lane]))
        if len(rates) > counted:
            self.nearness[family] = float(self.misfits(printed).min())
        if given is None:
            misfit, share = self.nearest(printed, tolerance)
            if loop.slip is right:
                self.nearness[family] = float(np.nan_to_num(misfit.min(), nan=np.inf))
            for place in np.argsort(misfit, axis=None)[: 2 + len(family.timings) // 3]:
                readout, timing, lane = where = np.unravel_index(place, misfit.shape)
                rate = rates[lane] + share[where] * (rates[lane + 1] - rates[lane])
                if misfit[where] < 0.6:
                    guess = Guess(family, family.readouts[readout], family.timings[timing], float(rate))
                    yield float(misfit[where]) + 1e-300, guess

    def tuned(self, guess: Guess) -> Guess:
        """Close in on the rate while that brings the loop nearer. Of rates that fit, the roundest is taken."""
        rows, reach, last = min(_FIRST_ROWS, len(self.path)), 2.0, np.inf
        for _ in range(_ROUNDS):
            times = guess.timing.times(self.path.counts[:rows])
            short = list(dict.fromkeys(rounded(guess.rate, digits) for digits in range(1, 9)))
            rates = np.unique([*guess.rate * reach ** np.linspace(-1, 1, 12), *short])
            if not self.affords(self.effort(guess.loop, len(rates), times)):
                break
            printed, tolerance = self.printed(guess, rates, rows), self.tolerance(guess.family, times)
            fitting = rates[self.agrees(guess.loop, printed, tolerance).all(axis=0)].tolist()
            if fitting:
                rate = next((rate for rate in short if rate in fitting), fitting[len(fitting) // 2])
                guess = self.followed(replace(guess, rate=rate))
                if guess.whole:
                    break
                rows, last = min(max(2 * guess.rows, 2 * rows), len(self.path)), np.inf
                reach = max(reach, fitting[-1] / fitting[0])
                continue
            misfit, share = self.nearest(printed, tolerance)
            lane = int(misfit.argmin())
            if not misfit[lane] < 0.7 * last:
                break
            rate = float(rates[lane] + share[lane] * (rates[lane + 1] - rates[lane]))
            guess, reach, last = replace(guess, rate=rate), reach ** (1 / 5), misfit[lane]
        return guess

    @np.errstate(all="ignore")
    def find(self, families: Families, slips: Sequence[Slip], rate: float | None, budget: float) -> list[Guess]:
        """The least rare loops that reproduce the path: one for each cause that does."""
        self.budget = budget
        for rarity in range(RAREST + 1):
            wave = takewhile(lambda _: self.budget > budget / 20, slipped(families, slips, rarity))
            leads = [lead for family in wave for lead in self._leads(family, given_rates(family.loop, rate))]
            left, self.budget = self.budget, max(self.budget, budget / 3)  # leads are always followed up
            farthest = max(sorted(misfit for misfit, _ in leads if misfit)[:_LEADS], default=0)
            found: dict[str | None, Guess] = {}
            for misfit, lead in sorted(leads, key=lambda lead: lead[0] > 0):
                if lead.loop.slip.cause not in found and self.budget > 0 and misfit <= farthest:
                    guess = self.tuned(lead) if misfit else self.followed(lead)
                    found |= {guess.loop.slip.cause: guess} if guess.whole else {}
            if found:
                return list(found.values())
            self.budget = min(left, self.budget)
            if self.budget <= budget / 20:
                self.cut_short = True
                break
        return []


def slipped(families: Families, slips: Sequence[Slip], rarity: int) -> Iterator[Family]:
    """The loops of this rarity, counting that of the slip."""
    for rare in (False, True)[: 1 + (rarity >= 2)]:
        for family in families(rarity - 2 * rare):
            for slip in slips:
                if slip.rare == rare and slip.applies(family.loop.objective, family.loop.plan.batch_size):
                    yield with_slip(family, slip)


def given_rates(loop: Loop, rate: float | None) -> Array | None:
    """A stated rate is taken as given. A slip may come on top of a factor of two, or of a sum for a mean."""
    if rate is None:
        return None
    if loop.slip.cause in (None, "factor-two"):
        return np.array([rate])
    rows = () if loop.slip.scales or loop.plan.batch_size <= 2 else (loop.plan.batch_size, 2 * loop.plan.batch_size)
    return np.array([rate * factor for factor in (1, 2, 0.5, *rows)])
