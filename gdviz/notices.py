"""Things worth telling the user that do not stop the job."""

from dataclasses import dataclass, field

from gdviz.text import number


@dataclass(frozen=True)
class Remedy:
    """One click that changes settings: `changes` maps a setting's name to its new value."""

    label: str
    changes: dict[str, object] = field(default_factory=dict)


def use_rate(rate: float) -> Remedy:
    return Remedy(f"Use rate {number(rate)}", {"rate": rate})


@dataclass(frozen=True)
class Notice:
    """A plain-text remark. `warning` marks one that may change the answer, as against an account of what was done."""

    text: str
    remedy: Remedy | None = None
    warning: bool = False
