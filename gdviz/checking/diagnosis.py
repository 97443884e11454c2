"""A path, checked: which loop explains it, where it leaves the right one, and what to say."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gdviz import limits
from gdviz.checking import facts
from gdviz.checking.conventions import FROM_ZERO, Conventions, Family
from gdviz.checking.path import HUGE, Path, make_path
from gdviz.checking.reading import read_columns
from gdviz.checking.search import RAREST, Families, Guess, Search
from gdviz.checking.shuffled import SEEDS, Spread, nearest_spread, spread_of
from gdviz.checking.slips import SLIPS, Slip, is_half_square, right
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.models import Linear
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.lazy import lazy
from gdviz.problems.facts import Fact
from gdviz.settings import CompareSettings
from gdviz.tables.table import Table
from gdviz.text import count, number, rounded

_RIGHT = [slip for slip in SLIPS if slip.cause is None]
_WRONG = [slip for slip in SLIPS if slip.cause]
_OTHER_RATE = replace(
    right,
    cause="rate",
    does="is right, but has another rate than the one stated",
    mend="Check the rate that your loop is given, and any constant in front of its gradient.",
    scales=True,
)
_ORDERS = {
    "file": "the rows are not shuffled",
    "whole batches": "the rows are not shuffled, and a short last batch is left out",
    "seeded": "the rows come in the order of gdviz's own shuffle",
    "shuffled": "the rows are shuffled",
    "drawn": "the rows are drawn at random, with replacement",
}
_BUDGET = 2.5e5  # for each stage of the search, on a table of classroom size


def _refuse_what_is_not_covered(settings: CompareSettings, stated: Mapping[str, Any]) -> None:
    for name in ("hidden", "l1"):
        if getattr(settings, name):
            raise InputError(
                f"Only linear and logistic models with no L1 penalty can be checked. Set {name} to 0.", name
            )
    for name in ("rate", "optimizer"):
        if isinstance(value := getattr(settings, name), tuple) and len(value) > 1:
            raise InputError(f"A path comes from one loop. Give one {name}.", name)
    if settings.schedule != "constant" and "epochs" not in stated:
        raise InputError("A schedule depends on the length of the run. State the epochs too.", "epochs")


class Diagnosis:
    """`stated` holds the settings that the student gave. gdviz's defaults do not stand in for the others."""

    def __init__(self, table: Table, source: Any, stated: Mapping[str, Any]) -> None:
        stated = {name: value for name, value in stated.items() if value is not None}
        settings = CompareSettings().changed(**stated)
        _refuse_what_is_not_covered(settings, stated)
        if table.rows > limits.CHECKED_ROWS:
            raise InputError(
                f"A path can be checked on at most {limits.CHECKED_ROWS:,} rows, and this table has {table.rows:,}."
                " Run your loop on a part of it."
            )
        columns = read_columns(source)
        self.race = Comparison(table, settings)
        problem = self.race.problem
        if (optimizer := self.race.methods[0].plan.optimizer).batch_only:
            raise InputError(f"A path made by {optimizer.label} cannot be checked.", "optimizer")
        if type(problem.model) is not Linear or len(self.race.dataset.classes or ()) > 2:
            raise InputError("Only a target with two classes can be checked. Name the class to pick out.", "positive")
        if problem.objective.table.size > limits.CHECKED_VALUES:
            raise InputError(
                f"A path can be checked on at most {limits.CHECKED_VALUES:,} values, and these columns have"
                f" {problem.objective.table.size:,}. Run your loop on fewer rows or inputs."
            )
        self.path = make_path(columns, problem.design.names, settings.intercept)
        self.stated_rate = settings.rate if isinstance(settings.rate, float) else None
        self._require_evidence()
        self._search, self._conventions = Search(self.path), Conventions(self.race, set(stated), self.path)
        self._budget = _BUDGET + problem.objective.table.size
        self.rivals: list[Guess] = []
        self.spread: Spread | None = None  # of the right loop, if the path is shuffled
        with np.errstate(all="ignore"):
            self.explanation = self._explain()
            self.right = self._right_loop()
            self.cause = self.explanation.loop.slip.cause if self.explanation else "unknown"
            self.facts = tuple(fact for fact in self._facts() if fact.sentence)
        self.first_difference = next((f.update for f in self.facts if isinstance(f, facts.Difference)), None)
        self.message = " ".join(fact.sentence for fact in self.facts)

    def describe(self) -> dict[str, Any]:
        """The JSON's keys."""
        guess = self.explanation
        return {
            "cause": self.cause,
            "first_difference": self.first_difference,
            "message": self.message,
            "rate": guess.rate if guess and (not self.stated_rate or self.cause == "rate") else self.stated_rate,
            "inferred": list(self._choices(guess)) if guess else [],
            "rows": self.path.rows_given,
            "rows_explained": guess.rows if guess else 0,
        }

    def _require_evidence(self) -> None:
        path, unstated = self.path, self.stated_rate is None
        if path.finite_rows < 1 + unstated + (unstated and path.of_costs) + (not path.values[0].any()) * (not unstated):
            fault = "overflows too soon" if path.finite_rows < len(path) else "is too short"
            raise InputError(f"The path {fault} to be checked. Print each of the first ten updates.")
        if unstated and not np.ptp(path.values[: path.finite_rows], axis=0).any():
            raise InputError(
                "Every row of the path is the same. Either the weights never change, or too few digits were printed,"
                " or the list holds one array many times (append w.copy()). State your rate to check it as it is.",
                "rate",
            )

    def _families(self, rarest: int = RAREST) -> Families:
        return lambda rarity: self._conventions.families(rarity) if rarity <= rarest else []

    def _explain(self) -> Guess | None:
        """Every right loop has its turn before any slip."""
        search, rate, budget = self._search, self.stated_rate, self._budget
        # With no rate stated, a slip that only scales the steps is a right loop at another rate.
        slips = [slip for slip in _WRONG if rate or not slip.scales or slip.cause == "summed"]
        if found := search.find(self._families(), _RIGHT, rate, 1.5 * budget):
            if rate and self._stride_was_inferred(found[0]):
                self.rivals = search.find(self._families(0), [slip for slip in slips if slip.scales], rate, budget / 5)
            return self._from_zero(self._roundest(found[0]))
        self._near_misses, nearest = list(search.tried), search.promising()

        def promising(rarity: int) -> list[Family]:
            return nearest[rarity and 4**rarity : 4 ** (rarity + 1)]

        for families, share in ((self._families(0), 0.5), (promising, 1.2), (self._families(), 1.0)):
            if found := search.find(families, slips, rate, share * budget):
                best, *self.rivals = sorted(
                    found, key=lambda guess: (self._factor(guess) != 1, not guess.loop.slip.scales)
                )
                return self._acquitted(best) or self._from_zero(self._roundest(best))
        if rate and (found := search.find(self._families(), [_OTHER_RATE], None, budget / 3)):
            named = (replace(found[0].with_slip(slip), rate=rate) for slip in slips if slip.scales)
            fitting = (g for g in named if g.loop.slip.applies(g.loop.objective, g.loop.plan.batch_size))
            return next((guess for guess in map(search.followed, fitting) if guess.whole), found[0])
        return self._explain_by_shuffling(slips) if self.race.settings.shuffle else None

    def _explain_by_shuffling(self, slips: list[Slip]) -> Guess | None:
        """A slip is named only for a loop that is said to shuffle, and only far outside the right loop's spread."""
        search, rate, budget = self._search, self.stated_rate, self._budget
        self.spread = nearest_spread(search, "shuffled", [right], rate, budget)
        if not (self.spread and self.spread.holds):
            drawn = nearest_spread(search, "drawn", [right], rate, budget / 4)
            self.spread = drawn if drawn and drawn.holds else self.spread
        if self.spread and self.spread.holds:
            return self.spread.guess
        if self.spread and self.spread.strangeness > 2 and "shuffle" in self._conventions.stated:
            slipped = nearest_spread(search, "shuffled", [s for s in slips if s.plain_to_see], rate, budget)
            if (
                slipped
                and slipped.holds
                and (own := spread_of(search, self._without_slip(slipped.guess))).strangeness > 2
            ):
                self.spread = own
                return slipped.guess
        return None

    def _roundest(self, guess: Guess) -> Guess:
        """A few long steps can pass for many short ones. If another stride fits at a round rate, that is likelier."""
        search, timing = self._search, guess.timing
        if (
            guess.rate == rounded(guess.rate)
            or self.stated_rate
            or not self.path.hides_stride
            or guess.loop.plan.stochastic
        ):
            return guess
        search.budget = self._budget / 3
        for stride in (10, 100, 5, 20, 50, 2, 1):
            first = stride if timing.first == timing.unit else timing.first
            other = replace(guess, timing=replace(timing, first=first, unit=stride), whole=False)
            other = search.tuned(replace(other, rate=guess.rate * timing.unit / stride))
            if other.whole and other.rate == rounded(other.rate):
                return other
        return guess

    def _from_zero(self, guess: Guess) -> Guess:
        """A path that was followed from its first row may have begun at 0, some updates before."""
        if not guess.family.from_first_row or guess.timing.early:
            return guess
        loop = replace(guess.loop, plan=replace(guess.loop.plan, start=(0.0,) * len(guess.loop.plan.start)), skips=0)
        family = replace(guess.family, loop=loop, from_first_row=False, words=(*guess.family.words, FROM_ZERO))
        timings = (replace(guess.timing, first=first) for first in {guess.timing.unit, 1})
        others = (self._search.followed(replace(guess, family=family, timing=timing)) for timing in timings)
        return next((other for other in others if other.whole), guess)

    def _acquitted(self, guess: Guess) -> Guess | None:
        """A right loop like this one that explains the path as well: at a rate close by, or within coarse rounding."""
        search, innocent = self._search, guess.with_slip(right)
        search.budget = self._budget
        innocent = search.followed(replace(innocent, rate=self.stated_rate or guess.rate))
        if not innocent.whole and not self.stated_rate:
            scale = guess.loop.plan.batch_size if guess.loop.slip.scales else 1
            innocent = search.tuned(replace(innocent, rate=guess.rate * scale))
        if not innocent.whole and guess.loop.plan.stochastic and self.race.settings.shuffle:
            family = replace(innocent.family, loop=replace(innocent.loop, order="shuffled"))
            spread = spread_of(search, replace(innocent, family=family), self._budget / 5)
            if spread.holds and np.median(spread.printed.std(axis=1)) < 3 * np.median(self.path.rounding):
                self.spread, innocent = spread, replace(spread.guess, whole=True)
        if innocent.whole:
            self.rivals = [guess, *self.rivals]
        return innocent if innocent.whole else None

    def _stride_was_inferred(self, guess: Guess) -> bool:
        return guess.timing.unit > 1 and self.path.hides_stride

    def _factor(self, guess: Guess) -> float:
        return float(f"{guess.rate / self.stated_rate:.6g}") if self.stated_rate else 1.0

    def _without_slip(self, guess: Guess) -> Guess:
        """A factor of two beside another slip is the student's convention, and the right loop follows it."""
        keeps = not self.stated_rate or (self._factor(guess) in (2, 0.5) and guess.loop.slip is not _OTHER_RATE)
        return replace(guess.with_slip(right), rate=guess.rate if keeps else self.stated_rate or guess.rate)

    def _right_loop(self) -> Guess:
        """The right loop to set beside the path. If nothing explains it, the one that stays with it longest."""
        if self.explanation:
            return self._without_slip(self.explanation) if self.explanation.loop.slip.cause else self.explanation
        if (
            self.spread
            and "shuffle" in self._conventions.stated
            and self.race.settings.shuffle
            and not self._near_misses
        ):
            return self.spread.guess
        self.spread = None
        if self._near_misses:
            return max(self._near_misses, key=lambda guess: guess.rows)
        likely = self._families(rarest=0)
        for rows in (3, 2):
            if found := Search(self.path.head(rows)).find(likely, [right], self.stated_rate, self._budget / 5):
                return found[0]
        family = next((family for family in likely(0) if family.from_first_row), likely(0)[0])
        rate = self.stated_rate or float(f"{0.5 / np.square(family.loop.space.x).sum(axis=1).mean():.1g}")
        return Guess(family, family.readouts[0], family.timings[0], rate)

    @lazy
    def updates(self) -> Indices:
        """How many updates lie behind each row of the path."""
        guess, labels = self.right, self.path.labels
        before = guess.loop.skips if labels is None else max(labels[0] * guess.timing.unit, guess.loop.skips)
        return guess.timing.times(self.path.counts) + before * guess.family.from_first_row

    @lazy
    def right_values(self) -> Array:
        """What the right loop prints, for as many of the path's rows as are quick to follow."""
        if self.spread:
            return np.asarray(np.median(self.spread.printed, axis=1))
        rows = max(self._search.rows_within(self.right, 1, self._budget), min(self.differing_row + 1, len(self.path)))
        with np.errstate(all="ignore"):
            return self._search.printed(self.right, np.array([self.right.rate]), rows)[:, 0]

    @lazy
    def differing_row(self) -> int:
        if not self.cause:
            return 0
        return self.spread.leaves_at if self.spread else min(self._search.followed(self.right).rows, len(self.path) - 1)

    @lazy
    def weight_names(self) -> list[str]:
        names = self.race.problem.design.names
        return ["intercept", *(["slope"] if len(names) == 1 else (f"weight of {name}" for name in names))]

    @lazy
    def names(self) -> list[str]:
        """Of the path's columns."""
        matrix = self.right.readout.matrix
        if matrix is None:
            return ["cost"]
        return [self.weight_names[0 if row[0] else int(np.flatnonzero(row)[0])] for row in matrix]

    def _facts(self) -> Iterator[Fact]:
        guess, given = self.explanation, self.path.rows_given
        if guess is None:
            needs_start = self.path.of_costs and "start" not in self._conventions.stated
            yield facts.Unexplained(self._search.cut_short, needs_start)
        else:
            slip = guess.loop.slip
            rows = guess.rows
            if guess.loop.random:
                yield facts.WithinSpread(slip.does if slip.cause else "", SEEDS, rows, given)
            elif slip.cause:
                yield facts.Reproduced(slip.does, 1 if slip is _OTHER_RATE else self._factor(guess), rows, given)
            else:
                yield facts.Matches(rows, given)
        if self.cause:
            yield from self._difference()
        if guess and guess.loop.slip.cause:
            yield facts.Mend(guess.loop.slip.mend)
        if self.rivals:
            yield facts.Rivals(tuple(rival.loop.slip.does for rival in self.rivals))
        if guess and self._blows_up():
            yield facts.BlowsUp(self.right.rate)
        if guess and guess.rows < given:
            yield facts.Unchecked(given - guess.rows, self._why_unchecked(guess))
        yield facts.Inferred(tuple(self._choices(guess or self.right)), bool(guess and not guess.loop.random))
        if guess and not self.cause and not self.stated_rate and not guess.loop.plan.optimizer.memories:
            plan, objective = guess.loop.plan, guess.loop.objective
            even = not objective.cost.summed and not plan.rows % plan.batch_size
            yield facts.SameSteps(guess.rate, is_half_square(objective), plan.batch_size if even else 1)

    def _why_unchecked(self, guess: Guess) -> str:
        if guess.rows >= self.path.finite_rows:
            return "your numbers have overflowed by then"
        if guess.chaotic:
            return "at this rate the loop is so unsteady that rounding alone changes them"
        return "following them would take too long"

    def _blows_up(self) -> bool:
        loop, times = replace(self.right.loop, tallies=False), self.right.timing.times(self.path.counts)
        growth = self.path.sizes[-1, 0] / self.path.sizes[min(1, len(self.path) - 1), 0]
        if self.path.finite_rows == len(self.path) and not growth > 10:
            return False
        weights = loop.run(np.array([self.right.rate]), np.unique([0, times[len(self.right_values) - 1]]))
        costs = loop.costs(weights)[:, 0]
        return not costs[-1] < min(100 * costs[0], HUGE * HUGE)

    def _difference(self) -> Iterator[Fact]:
        row, path = self.differing_row, self.path
        theirs, ours = path.values[row], self.right_values[row]
        tolerance = path.tolerance(self.updates[: row + 1])[row]
        column = int(np.nan_to_num(np.abs(theirs - ours) / tolerance, nan=np.inf).argmax())
        update, agreed = int(self.updates[row]), int(self.updates[row - 1]) if row else None
        values = float(theirs[column]), float(ours[column])
        yield facts.Difference(update, agreed, self.names[column], *values, of_seeds=self.spread is not None)
        if not self.spread and (time := int(self.right.timing.times(path.counts)[row])):
            yield from self._arithmetic(row, column, time)

    def _arithmetic(self, row: int, column: int, time: int) -> Iterator[Fact]:
        """Of the first update that differs. Where the path does not show it, the loop that reproduces the path does."""
        guess, path, plan = self.right, self.path, self.right.loop.plan
        earlier = int(guess.timing.times(path.counts)[row - 1]) if row else 0
        times = np.arange(earlier, min(time, earlier + 200) + 1)
        ours, theirs = (
            replace(some.loop, tallies=False).run(np.array([some.rate]), times)[:, 0] if some else None
            for some in (guess, self.explanation)
        )
        assert ours is not None
        weight = 0 if path.of_costs else self.weight_names.index(self.names[column])
        step = 1
        if theirs is not None:
            apart = np.abs(theirs - ours) / np.abs(ours).max(axis=1, keepdims=True)
            step = max(int((apart > 1e-9).any(axis=1).argmax()), 1)
            weight = weight if apart[step, weight] > 1e-9 and not path.of_costs else int(apart[step].argmax())
        rate = guess.rate * plan.decay(int(times[step]) - 1)

        def sums(before: float, after: float) -> tuple[float, float, float]:
            return float(before), float((before - after) / rate), float(after)

        mine = sums(*ours[step - 1 : step + 1, weight])
        yours = None if theirs is None else sums(*theirs[step - 1 : step + 1, weight])
        direction = "direction" if plan.optimizer.memories else "gradient"
        update = int(self.updates[row] - time + times[step])
        if np.isfinite([*mine, *(yours or ())]).all():
            yield facts.Arithmetic(update, self.weight_names[weight], rate, mine, yours, direction)

    def _or_half(self, guess: Guess) -> str:
        """Many leave the ½ out of the cost, and would not know their rate. Of a right loop, `SameSteps` says this."""
        loop = guess.loop
        if self.stated_rate or not loop.slip.cause or loop.plan.optimizer.memories:
            return ""
        return f" (or {number(guess.rate / 2, 6)}, if your gradient has a factor 2)" * is_half_square(loop.objective)

    def _choices(self, guess: Guess) -> Iterator[str]:
        timing, batches, path = guess.timing, guess.loop.batches, self.path
        if not self.stated_rate or guess.loop.slip is _OTHER_RATE:
            yield f"the rate is {'about ' * guess.loop.random}{number(guess.rate, 6)}{self._or_half(guess)}"
        yield from (*guess.family.words, *guess.readout.words)
        plain = guess.loop.order == ("shuffled" if self.race.settings.shuffle else "file")
        if guess.loop.plan.stochastic and not (plain and "shuffle" in self._conventions.stated):
            yield _ORDERS[guess.loop.order]
        if guess.loop.slip.does and not guess.loop.slip.cause:
            yield guess.loop.slip.does
        if timing.unit > 1:
            epochs = batches > 1 and not timing.unit % batches
            gap = count(timing.unit // batches, "epoch") if epochs else count(timing.unit, "update")
            yield (
                f"a row is printed every {gap.removeprefix('1 ')}"
                if self._stride_was_inferred(guess)
                else ("the printed count is of epochs")
            )
        if timing.first or guess.loop.skips:
            yield f"the start is not printed, and the first row comes after {count(int(self.updates[0]), 'update')}"
        elif guess.family.from_first_row:
            yield "the loop is followed from your first row"
        if _is_rounded(path):
            yield "the numbers are rounded, and were compared to the digits given"


def _is_rounded(path: Path) -> bool:
    rows = slice(path.finite_rows)
    return bool(np.median(path.rounding[rows] / (path.sizes[rows] + 1e-300)) > 2e-7)
