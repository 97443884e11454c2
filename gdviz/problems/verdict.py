"""How a run ended, in one word."""

from dataclasses import dataclass
from enum import StrEnum

from gdviz.problems.facts import Fact


class Verdict(StrEnum):
    NO_MINIMUM = "no-minimum"
    DIVERGING = "diverging"
    OSCILLATING = "oscillating"
    OVERFITTING = "overfitting"
    SLOW = "slow"
    SADDLE = "saddle"
    LOCAL_MINIMUM = "local-minimum"
    NOISY = "noisy"
    CONVERGED = "converged"

    @property
    def rank(self) -> int:
        """Higher is better."""
        return list(Verdict).index(self)

    @property
    def failed(self) -> bool:
        return self in (Verdict.DIVERGING, Verdict.OSCILLATING)

    @property
    def usable(self) -> bool:
        return self in (Verdict.NOISY, Verdict.CONVERGED)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    gap: float  # the mean distance above the optimum over the closing window, by which to rank runs
    facts: tuple[Fact, ...] = ()  # what the judge measured on the way, and is worth saying
