"""What gdviz may say about somebody's path. As for any run, a fact's fields hold all that its sentence says."""

from dataclasses import dataclass

from gdviz.problems.facts import Fact
from gdviz.text import count, digits_apart, listed, number


def _rows(rows: int, of: int) -> str:
    return f"all {of:,} rows" if rows == of else f"the first {rows:,} of its {of:,} rows"


@dataclass(frozen=True)
class Matches(Fact):
    rows: int
    of: int

    @property
    def sentence(self) -> str:
        return f"Your path matches: right gradient descent reproduces {_rows(self.rows, self.of)}."


@dataclass(frozen=True)
class Reproduced(Fact):
    """A loop with this slip, whose gradient is also multiplied by `factor`, reproduces the path."""

    does: str
    factor: float
    rows: int
    of: int

    @property
    def sentence(self) -> str:
        also = f" Its gradient is also multiplied by {self.factor:g}." * (self.factor != 1)
        return (
            f"Your path is that of a loop that {self.does}: such a loop reproduces {_rows(self.rows, self.of)}.{also}"
        )


@dataclass(frozen=True)
class WithinSpread(Fact):
    """`does` is empty for a right loop."""

    does: str
    seeds: int
    rows: int
    of: int

    @property
    def sentence(self) -> str:
        whose = f"a loop that {self.does}, and far outside that of a right loop" if self.does else "a right loop"
        return (
            f"A shuffled path cannot be reproduced exactly. In {_rows(self.rows, self.of)}, yours is in keeping with"
            f" the spread over {self.seeds} seeds of {whose}. A small slip could hide in that spread: for an exact"
            " check, turn your shuffle off."
        )


@dataclass(frozen=True)
class Unexplained(Fact):
    cut_short: bool
    needs_start: bool

    @property
    def sentence(self) -> str:
        return (
            "The cause is unknown: no right loop and no known slip that gdviz ran reproduces your path."
            " That does not prove a bug: check that the rows, the columns and the settings are those of your loop."
            + " Costs alone can be followed only from a known start, so state yours unless it is 0." * self.needs_start
            + " Some loops were too long to try. Stating your rate, method and scaling narrows the search."
            * self.cut_short
        )


@dataclass(frozen=True)
class Difference(Fact):
    """The first row of the path that differs. Up to `agreed` updates, the path and the right loop agree."""

    update: int
    agreed: int | None
    name: str
    theirs: float
    right: float
    of_seeds: bool = False  # `right` is the median of the seeds

    @property
    def sentence(self) -> str:
        digits = digits_apart(self.theirs, self.right, 4) + 1
        unseen = self.update > 1 + (self.agreed or 0)
        place = f"{'by' if unseen else 'at'} update {self.update:,}" if self.update else "at the start"
        lead, whose = ("It strays", "the middle right run") if self.of_seeds else ("It first differs", "the right loop")
        return (
            f"{lead} {place}: your {self.name} is {number(self.theirs, digits)}, and {whose} has"
            f" {number(self.right, digits)}."
        )


@dataclass(frozen=True)
class Arithmetic(Fact):
    """One update of one weight: before, the gradient (or the optimizer's direction), and after."""

    update: int
    name: str
    rate: float
    right: tuple[float, float, float]
    theirs: tuple[float, float, float] | None
    direction: str

    @property
    def sentence(self) -> str:
        digits = digits_apart(self.right[2], self.theirs[2], 4) + 1 if self.theirs else 5

        def line(before: float, direction: float, after: float) -> str:
            factor = f"({number(direction, digits)})" if direction < 0 else number(direction, digits)
            return f"{number(before, digits)} − {number(self.rate, 6)} × {factor} = {number(after, digits)}"

        yours = f", and yours amounts to {line(*self.theirs)}" if self.theirs else ""
        rule = f"old − rate × {self.direction}"
        return f"For the {self.name} in update {self.update:,}, {rule} is {line(*self.right)}{yours}."


@dataclass(frozen=True)
class Mend(Fact):
    text: str

    @property
    def sentence(self) -> str:
        return self.text


@dataclass(frozen=True)
class Rivals(Fact):
    """Loops with these slips reproduce the path too."""

    others: tuple[str, ...]

    @property
    def sentence(self) -> str:
        loops = listed([f"a loop that {does}" for does in self.others], "or")
        return f"These numbers cannot tell that from {loops}. More digits, or a row for every update, might."


@dataclass(frozen=True)
class SameSteps(Fact):
    """No rate was stated, and a path shows only the rate times the gradient."""

    rate: float
    squared: bool  # the cost has a ½ that many leave out
    rows: int  # in each batch, or 1 where a sum would not give the same steps

    @property
    def sentence(self) -> str:
        ways = [f"twice the gradient (that of the mean squared error) at {number(self.rate / 2, 4)}"] * self.squared
        ways += [f"a sum in place of the mean at {number(self.rate / self.rows, 4)}"] * (self.rows > 1)
        return f"The same steps come from {listed(ways, 'or from')}. State your rate to tell which." if ways else ""


@dataclass(frozen=True)
class BlowsUp(Fact):
    """The right loop overflows too, or its cost ends at over 100 times what it was at the start."""

    rate: float

    @property
    def sentence(self) -> str:
        return f"The right loop blows up too at the rate {number(self.rate, 4)}. Lower the rate, or scale the inputs."


@dataclass(frozen=True)
class Unchecked(Fact):
    rows: int
    reason: str

    @property
    def sentence(self) -> str:
        return f"The last {count(self.rows, 'row')} went unchecked: {self.reason}."


@dataclass(frozen=True)
class Inferred(Fact):
    choices: tuple[str, ...]
    fitted: bool  # the loop with these choices reproduces the path

    @property
    def sentence(self) -> str:
        lead = "Inferred, as the simplest choices that fit the path" if self.fitted else "Assumed for this comparison"
        return f"{lead}: {'; '.join(self.choices)}." if self.choices else ""
