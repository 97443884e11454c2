"""What gdviz may say about a run on a table. Costs are on every training row, and coefficients in the data's units."""

from dataclasses import dataclass

from gdviz.problems.facts import Fact
from gdviz.text import apart, count, number, rounded


def _short(name: str) -> str:
    """The end is kept too: it may hold a power, or the class that a slope belongs to."""
    return name if len(name) <= 36 else f"{name[:21]}…{name[-14:]}"


def _coefficient(name: str | None) -> str:
    return "the intercept" if name is None else f"the slope of {_short(name)}"


# How it ended.


@dataclass(frozen=True)
class Quality(Fact):
    """The run's R² or accuracy, beside the exact fit's or beside its own on the held-out rows."""

    metric: str  # "r2" or "accuracy"
    value: float
    exact: float | None
    held_out: float | None

    def _written(self, value: float) -> str:
        if self.metric == "accuracy":
            return f"{value:.{2 if 0.9995 <= value < 1 else 1 if 0.99 < value < 1 else 0}%}"
        decimals = 3 if 0.995 <= value < 0.9995 else 2
        return number(value, 2) if value < -10 else f"{value:z.{decimals}f}".replace("-", "−")

    @property
    def sentence(self) -> str:
        said = f"{'Accuracy' if self.metric == 'accuracy' else 'R²'} is {self._written(self.value)}"
        if self.held_out is not None:
            return f"{said} on the training rows and {self._written(self.held_out)} on the held-out rows."
        if self.exact is None:
            return f"{said}."
        exact = self._written(self.exact)
        return f"{said}, as for the exact fit." if said.endswith(f" {exact}") else f"{said}; the exact fit has {exact}."

    @property
    def tag(self) -> str:
        name = "accuracy" if self.metric == "accuracy" else "R²"
        if self.held_out is None:
            return f"{name} {self._written(self.value)}"
        return f"held-out {name} {self._written(self.held_out)}"


@dataclass(frozen=True)
class Distance(Fact):
    """The final cost lies `gap` above the lowest. A `lowest` of 0 stands for a perfect fit."""

    gap: float
    lowest: float

    @property
    def sentence(self) -> str:
        if not self.lowest:
            return f"The cost is {number(self.gap)} above the lowest."
        ratio = self.gap / self.lowest
        if ratio < 10:
            return f"The cost is {number(100 * ratio, 2)}% above the lowest."
        return f"The cost is {number(1 + ratio, 2)} times the lowest."


@dataclass(frozen=True)
class EndsClose(Fact):
    """A bound in place of an arrival: it ends within `tolerance` of the lowest, and was outside after `outside_at`."""

    tolerance: float
    place: str
    outside_at: int | None

    @property
    def sentence(self) -> str:
        bound = f", and got there some time after update {self.outside_at:,}" if self.outside_at else ""
        return f"It ends {self.place}{bound}."


@dataclass(frozen=True)
class AtRest(Fact):
    """The gradient of an average row's cost is shorter than `gradient`."""

    gradient: float

    @property
    def sentence(self) -> str:
        return "The gradient has all but vanished. A network has many resting points, and this may not be the lowest."


@dataclass(frozen=True)
class Zeros(Fact):
    """How many of the weights under an L1 penalty end at exactly 0, in this run and in the exact fit."""

    zeros: int
    weights: int
    exact: int | None

    @property
    def sentence(self) -> str:
        share = f"{self.zeros:,} of {count(self.weights, 'weight')}" if self.zeros else "no weight"
        said = f"It ends with {share} at exactly 0"
        if self.exact is None:
            return f"{said}."
        return (
            f"{said}, as the exact fit does."
            if self.exact == self.zeros
            else f"{said}; the exact fit has {self.exact:,}."
        )


@dataclass(frozen=True)
class Separable(Fact):
    @property
    def sentence(self) -> str:
        return "A boundary separates the classes, so larger weights always cost less: there is no minimum at any rate."


@dataclass(frozen=True)
class Overfit(Fact):
    """The held-out cost was `then` after `update` and is `now` at the end, while the training cost has fallen."""

    update: int
    epoch: int | None  # if that update ends one
    then: float
    now: float
    lowest: bool  # it was no lower at the end of any other epoch

    @property
    def sentence(self) -> str:
        then, now = apart(self.then, self.now)
        when = f"update {self.update:,}" if self.epoch is None else f"epoch {self.epoch:,}"
        was = f"was lowest after {when}, at {then}," if self.lowest else f"was {then} after {when},"
        return f"The held-out cost {was} and has risen to {now} while the training cost fell."


# What its path did.


@dataclass(frozen=True)
class Change(Fact):
    """The cost was `before` after update `first`, and `after` after update `last`."""

    first: int
    before: float
    last: int
    after: float

    @property
    def sentence(self) -> str:
        before, after = apart(self.before, self.after)
        since = f"at update {self.first:,}" if self.first else "at the start"
        way = "rose" if self.after > self.before else "fell"
        return f"The cost {way} from {before} {since} to {after} at update {self.last:,}."


@dataclass(frozen=True)
class Wobble(Fact):
    """Late in the run, a coefficient (None for the intercept) was `low` after one update and `high` after another."""

    name: str | None
    low: float
    high: float
    updates: tuple[int, int]
    widely: bool

    @property
    def sentence(self) -> str:
        low, high = apart(self.low, self.high)
        moves = "swings" if self.widely else "wobbles"
        return f"Near the end, {_coefficient(self.name)} still {moves} between {low} and {high}."


@dataclass(frozen=True)
class CostWobble(Fact):
    """The same for a network's cost."""

    low: float
    high: float
    updates: tuple[int, int]

    @property
    def sentence(self) -> str:
        return "Near the end, the cost still moves between {} and {}.".format(*apart(self.low, self.high))


@dataclass(frozen=True)
class Overshoot(Fact):
    """Each of the first steps, up to four, turns back on the one before."""

    @property
    def sentence(self) -> str:
        return "Its first steps overshoot the bottom and turn back."


@dataclass(frozen=True)
class Rebound(Fact):
    """A full-batch run whose cost fell at first, rose at `update`, and fell again later."""

    update: int

    @property
    def sentence(self) -> str:
        return f"It swings past the bottom and back: the cost first rose at update {self.update:,}."


@dataclass(frozen=True)
class Astray(Fact):
    name: str | None
    value: float
    exact: float

    @property
    def sentence(self) -> str:
        value, exact = apart(self.value, self.exact)
        return f"So far {_coefficient(self.name)} is {value}, where the exact fit has {exact}."


# Why.


@dataclass(frozen=True)
class Unstable(Fact):
    """The rate lies above an exact limit, and the cost has not yet risen clearly past its start."""

    @property
    def sentence(self) -> str:
        return "The cost has not blown up yet, but at this rate the least swing grows without end."


@dataclass(frozen=True)
class Parting(Fact):
    """A run from `other_start` on the same shuffles is further away over the last epochs than it was at the start."""

    other_start: tuple[float, ...]

    @property
    def sentence(self) -> str:
        return "It is unstable: a run from another start, on the same batches, drifts away from this one."


@dataclass(frozen=True)
class Sampling(Fact):
    batch_size: int
    rows: int
    shuffled: bool

    @property
    def sentence(self) -> str:
        order = "" if self.shuffled else ", always in the same order"
        return f"Each update sees only {self.batch_size:,} of the {self.rows:,} rows{order}."


@dataclass(frozen=True)
class ShortBatch(Fact):
    """The same run with batches of `even`, which leave no short one, ends with under half the gap."""

    rows: int
    even: int

    @property
    def sentence(self) -> str:
        return f"The short last batch ({count(self.rows, 'row')}) jolts it once an epoch."


@dataclass(frozen=True)
class Kinks(Fact):
    """A full-batch run at a constant rate, whose last steps are over 0.8 times as long as those of mid-run."""

    @property
    def sentence(self) -> str:
        return "This cost has kinks, and the steps are not shrinking."


@dataclass(frozen=True)
class Valley(Fact):
    """The gap would be `ratio` times as large if the run lay as far from the optimum in the direction `across`."""

    ratio: float
    across: tuple[float, ...]

    @property
    def sentence(self) -> str:
        ratio = number(rounded(self.ratio), 2)
        return f"It is creeping along a valley whose sides are {ratio} times as steep as its floor."


@dataclass(frozen=True)
class Unstandardized(Fact):
    """For a squared cost, `ratio` is the steepest curvature over the flattest once the inputs are standardized."""

    ratio: float | None

    @property
    def sentence(self) -> str:
        if self.ratio is None:
            return "The inputs are not standardized."
        if self.ratio < 1.05:
            return "Standardizing makes it a round bowl."
        return f"Standardizing brings that down to at most {number(rounded(1.05 * self.ratio), 2)} times."


@dataclass(frozen=True)
class Correlated(Fact):
    """The two inputs whose weights have furthest to go."""

    names: tuple[str, str]
    correlation: float

    @property
    def sentence(self) -> str:
        first, second = map(_short, self.names)
        digits = 2 if abs(self.correlation) < 0.995 else 4
        return f"The inputs {first} and {second} move together (correlation {number(self.correlation, digits)})."


@dataclass(frozen=True)
class FarRow(Fact):
    """The row with the longest inputs, whose own cost is therefore the steepest."""

    row: int  # among the rows used, from 1
    line: int
    name: str
    deviations: float

    @property
    def sentence(self) -> str:
        out = f"its {_short(self.name)} is {number(self.deviations, 2)} standard deviations out"
        return f"Row {self.row:,} (line {self.line:,}) pulls hardest: {out}."


@dataclass(frozen=True)
class Unscaled(Fact):
    """The largest input, by its root mean square. The steepest curvature is `ratio` times what standardizing gives."""

    name: str
    size: float
    ratio: float

    @property
    def sentence(self) -> str:
        size, ratio = (number(rounded(value), 2) for value in (self.size, self.ratio))
        steeper = f"the cost is {ratio} times as steep as with standardized inputs"
        return f"Unscaled, {_short(self.name)} is about {size} in size, and {steeper}."


@dataclass(frozen=True)
class SteepPenalty(Fact):
    """The L2 penalty gives over half of the steepest curvature."""

    @property
    def sentence(self) -> str:
        return "Most of the cost's steepness comes from the L2 penalty."


# Inside a network.


@dataclass(frozen=True)
class VanishingGradient(Fact):
    """At the end, the size of a row's gradient falls at each layer, from `last` at the output to `first`."""

    first: float
    last: float

    @property
    def sentence(self) -> str:
        return (
            "The gradient vanishes on its way back: a row's gradient is"
            f" {number(rounded(self.last / self.first))} times smaller in the first layer than at the output."
        )

    @property
    def tag(self) -> str:
        return "vanishing gradient"


@dataclass(frozen=True)
class DeadUnits(Fact):
    """At the end, `dead` of the hidden `units` give 0 on every training row. At the start, `at_start` did."""

    dead: int
    units: int
    at_start: int
    whole_layer: int | None  # the first layer that has no other units, counted from 1

    @property
    def sentence(self) -> str:
        verb = "is dead, giving" if self.dead == 1 else "are dead, giving"
        before = f"{self.at_start or 'none'} {'was' if self.at_start < 2 else 'were'} at the start"
        said = f"Of {count(self.units, 'ReLU unit')}, {self.dead} {verb} 0 on every training row; {before}."
        if self.whole_layer is None:
            return said
        return f"{said} All of layer {self.whole_layer} is dead, so the network predicts a constant."

    @property
    def tag(self) -> str:
        return count(self.dead, "dead unit")
