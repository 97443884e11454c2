"""What gdviz may say about a run. A message is these facts' sentences, and nothing else.

Each fact is measured on the run, derived in closed form, or found by running on. Its fields hold all that its
sentence says, so that tests/audit can check it against a replay. What is too dear to establish gets no fact, or one
that gives a bound. The facts here hold for any problem; tables and functions each have more of their own.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from gdviz.text import count, digits_apart, number, rounded


class Fact(ABC):
    @property
    @abstractmethod
    def sentence(self) -> str: ...

    @property
    def tag(self) -> str:
        """A few words to follow the verdict on a card's one line, if this fact belongs there."""
        return ""


@dataclass(frozen=True)
class TooHigh(Fact):
    """The run failed at `rate`. `limit`, where it is known, is the lowest rate that fails in the same way."""

    rate: float
    limit: float | None
    diverges_at: float | None = None  # for a run that only swings, the higher rate at which it would blow up

    @property
    def sentence(self) -> str:
        rate, limit = self.rate, self.limit
        digits = next((n for n in range(3, 8) if rounded(rate, n) == rate), 3)  # all that were typed
        if limit is None:
            return f"The rate {number(rate, digits)} is too high."
        digits = digits if math.isclose(rate, limit) else digits_apart(rate, limit, digits)
        if self.diverges_at is not None:
            return (
                f"The rate {number(rate, digits)} is too high: this method stops being usable at"
                f" {number(limit, digits)}, and diverges from {number(self.diverges_at, digits)}."
            )
        place = "at" if math.isclose(rate, limit) else "above"
        return f"The rate {number(rate, digits)} is {place} the limit of {number(limit, digits)}."

    @property
    def tag(self) -> str:
        if self.limit is None:
            return ""
        return f"{'limit' if self.diverges_at is None else 'usable below'} {number(self.limit)}"


@dataclass(frozen=True)
class Overflow(Fact):
    """A weight was out of range after `update`. Unless `first`, that may have begun at an update that was not kept."""

    update: int
    first: bool
    unit: str

    @property
    def sentence(self) -> str:
        return f"It blew up: the numbers overflowed {'at' if self.first else 'by'} {self.unit} {self.update:,}."


@dataclass(frozen=True)
class Arrival(Fact):
    """From `update` to the end, and from no earlier one, the cost is within `tolerance` of the lowest."""

    update: int
    tolerance: float
    place: str  # that tolerance in words, such as "within 0.1% of the lowest cost"
    unit: str
    said: bool = True  # a run that has not converged can end within the tolerance too, but that is not its story

    @property
    def sentence(self) -> str:
        if not self.said:
            return ""
        return f"It has been {self.place} since {f'{self.unit} {self.update:,}' if self.update else 'the start'}."


@dataclass(frozen=True)
class Forecast(Fact):
    """A run at the same rate with `more` further epochs (or steps) gets `verdict`. With up to 30% fewer it is slow."""

    more: int
    verdict: str
    noun: str  # "epoch" or "step"

    @property
    def sentence(self) -> str:
        outcome = {"converged": "has converged", "noisy": "is down to its own noise"}
        ending = outcome.get(self.verdict, f"ends as “{self.verdict.replace('-', ' ')}”")
        return f"At this rate it {ending} after {count(self.more, f'more {self.noun}')}."

    @property
    def tag(self) -> str:
        return f"{count(self.more, self.noun)} to go" if self.verdict in ("converged", "noisy") else ""


@dataclass(frozen=True)
class StillSlow(Fact):
    """A bound in place of a forecast: a run at the same rate with `more` further epochs (or steps) is slow too."""

    more: int
    noun: str

    @property
    def sentence(self) -> str:
        return f"At this rate it is still slow after {count(self.more, f'more {self.noun}')}."


@dataclass(frozen=True)
class DecayTooSoon(Fact):
    """The same run at a constant rate ends with less than half the gap."""

    schedule: str

    @property
    def sentence(self) -> str:
        return f"The {self.schedule} schedule lowers its rate too soon."


@dataclass(frozen=True)
class StoppedEarly(Fact):
    update: int
    unit: str

    @property
    def sentence(self) -> str:
        return f"The tolerance stopped it at {self.unit} {self.update:,}."
