"""What can be said about a run."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from gdviz.engine.history import History


class Verdict(StrEnum):
    NO_MINIMUM = "no-minimum"
    DIVERGING = "diverging"
    OSCILLATING = "oscillating"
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


class Cause(Enum):
    """What sets this run apart from others with the same verdict."""

    NONE = auto()
    OVERSHOOT = auto()
    VALLEY = auto()
    PLATEAU = auto()
    KINK = auto()
    SHORT_BATCH = auto()
    DOMAIN = auto()
    THROWN = auto()  # a long step flung it away, and it has not come back


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    gap: float  # the mean distance above the optimum over the closing window
    cause: Cause = Cause.NONE


@dataclass(frozen=True, eq=False)
class Trial:
    """One real run at one rate, judged."""

    rate: float
    history: History
    finding: Finding

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    @property
    def updates(self) -> int:
        return int(self.history.updates[-1])
