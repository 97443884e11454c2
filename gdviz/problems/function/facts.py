"""What gdviz may say about a run on a function. Each fact's fields hold all that its sentence says."""

from dataclasses import dataclass
from typing import NamedTuple

from gdviz.problems.facts import Fact
from gdviz.text import count, number


class Place(NamedTuple):
    names: tuple[str, ...]
    point: tuple[float, ...]

    def __str__(self) -> str:
        shown = len(self.point) if len(self.point) <= 5 else 3
        named = ", ".join(
            f"{name} = {number(value)}" for name, value in zip(self.names, self.point[:shown], strict=False)
        )
        return named + f" and {len(self.point) - shown:,} more" * (shown < len(self.point))


# Where the run is.


@dataclass(frozen=True)
class Position(Fact):
    """The run ends at `place`, where the function is `value`."""

    place: Place
    value: float

    @property
    def where(self) -> str:
        return f"{self.place}, with f = {number(self.value)}"

    @property
    def sentence(self) -> str:
        return f"It has got to {self.where}."


@dataclass(frozen=True)
class AtLowest(Position):
    """That is at a minimum, and nothing in view is lower. Unless `certain`, nothing that the survey found is."""

    in_view: bool
    certain: bool

    @property
    def sentence(self) -> str:
        view = "in view" if self.certain else "found in view"
        return f"At {'the lowest point' if self.in_view else 'a minimum as low as any'} {view}: {self.where}."


@dataclass(frozen=True)
class InPit(Position):
    @property
    def sentence(self) -> str:
        return f"At rest in a pit at {self.where}."


@dataclass(frozen=True)
class OnLevelGround(Position):
    @property
    def sentence(self) -> str:
        return f"At rest at {self.place}, where the ground is level. This is no minimum: there is lower ground."


@dataclass(frozen=True)
class BestGuess(Position):
    guesses: int

    @property
    def sentence(self) -> str:
        return f"The best point after {self.guesses:,} {'guess' if self.guesses == 1 else 'guesses'} is {self.where}."


# The ground round it.


@dataclass(frozen=True)
class LowerGround(Fact):
    place: Place
    value: float
    drop: float  # from where the run ends

    @property
    def sentence(self) -> str:
        if number(self.value) == number(self.value + self.drop):
            return f"Elsewhere in view f is lower by {number(self.drop, 2)}."
        return f"Elsewhere in view f falls to {number(self.value)}."


@dataclass(frozen=True)
class Bottomless(Fact):
    pole: Place

    @property
    def sentence(self) -> str:
        return f"Beside {self.pole}, f falls without bound."


@dataclass(frozen=True)
class EndlessSlope(Fact):
    """Downhill of `place`, the ground falls for ever. It may level off as it does so, as e⁻ˣ does."""

    place: Place

    @property
    def sentence(self) -> str:
        return "This way runs downhill without end, so there is nothing to reach."


@dataclass(frozen=True)
class SlopeToEdge(Fact):
    edge: Place

    @property
    def sentence(self) -> str:
        return f"The ground falls to the edge of its domain at {self.edge}, with no level point to stop at."


@dataclass(frozen=True)
class Kink(Fact):
    """The run's last steps go to and fro over a minimum at which the slope does not ease."""

    place: Place

    @property
    def sentence(self) -> str:
        return "The bottom is a kink: the slope stays steep right up to it."


@dataclass(frozen=True)
class Valley(Fact):
    """Where the run ends, the Hessian's eigenvalues differ in size by at least this `ratio`."""

    ratio: float

    @property
    def sentence(self) -> str:
        return f"It is in a narrow valley, which curves at least {number(self.ratio)} times as sharply across as along."


@dataclass(frozen=True)
class Plateau(Fact):
    """The slope where the run ends, and a far steeper one at a `place` between there and the minimum."""

    slope: float
    steeper: float
    place: Place

    @property
    def sentence(self) -> str:
        here, further = number(self.slope, 2), number(self.steeper, 2)
        return f"It is on a plateau: the slope is {here} here, and {further} further down."


# What its steps did.


@dataclass(frozen=True)
class LeftMinimum(Fact):
    minimum: Place

    @property
    def sentence(self) -> str:
        return f"It started above the minimum at {self.minimum}, but its steps carried it away."


@dataclass(frozen=True)
class LeftDomain(Fact):
    step: int
    place: Place
    reason: str

    @property
    def sentence(self) -> str:
        return f"Step {self.step:,} lands on {self.place}, outside the domain: {self.reason}."


@dataclass(frozen=True)
class Thrown(Fact):
    """This one step is longer than the way from the start to its minimum, and lands higher than the start."""

    step: int
    place: Place

    @property
    def sentence(self) -> str:
        return f"Step {self.step:,} threw it uphill to {self.place}."


@dataclass(frozen=True)
class Overshooting(Fact):
    """Each of the first `steps` passes the lowest point on its line, and the next is shorter."""

    steps: int

    @property
    def sentence(self) -> str:
        return "Its steps overshoot the bottom, but by less each time."


@dataclass(frozen=True)
class Rising(Fact):
    """Step `since` and every later one raise f, and the one before it does not."""

    since: int

    @property
    def sentence(self) -> str:
        return f"f has risen at every step since step {self.since:,}."


@dataclass(frozen=True)
class Widening(Fact):
    """After step `since`, every step turns back on the one before it, and is longer."""

    since: int

    @property
    def sentence(self) -> str:
        return f"{'Each' if self.since == 1 else f'After step {self.since:,}, each'} swing is wider than the last."


@dataclass(frozen=True)
class Swinging(Fact):
    """Of the `steps` that end with step `last`, the longest is `widest`. If `run_on`, the run itself ended earlier."""

    last: int
    steps: int
    widest: float
    run_on: bool

    @property
    def sentence(self) -> str:
        when = f"Run on to {count(self.last, 'step')}, it still" if self.run_on else "It"
        return f"{when} swings to and fro, {'' if self.run_on else 'now '}by up to {number(self.widest, 2)} a step."


@dataclass(frozen=True)
class BlowsUpLater(Fact):
    step: int

    @property
    def sentence(self) -> str:
        return f"Run on, it overflows by step {self.step:,}."
