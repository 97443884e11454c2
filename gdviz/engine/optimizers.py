"""Optimizers, with the rules and defaults of `torch.optim`.

A rule is given the gradient g, the update's number t (from 1), the settings k, and then its own memories, which start
at 0. It returns a direction and the new memories. The loop then steps: w ← w − rate × direction.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated, ClassVar, NamedTuple, Protocol, get_type_hints

import numpy as np

from gdviz.engine.compiling import Array, Number, rule


class Knob(NamedTuple):
    """How a setting is offered in the page, the command, links and Python."""

    symbol: str
    label: str
    help: str
    lowest: float = 0
    highest: float = 0.999999


class Tuning(NamedTuple):
    beta: Annotated[float, Knob("β", "Momentum β", "How much of its speed a run keeps from step to step.")] = 0.9
    rho: Annotated[float, Knob("ρ", "RMSProp ρ", "How long RMSProp remembers the size of the gradient.")] = 0.99
    beta2: Annotated[float, Knob("β₂", "Adam β₂", "How long Adam remembers the size of the gradient.")] = 0.999
    epsilon: Annotated[float, Knob("ε", "ε", "A tiny number that stops a division by zero.", 1e-100, 1)] = 1e-8


KNOBS: dict[str, Knob] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(Tuning, include_extras=True).items()
}
Outcome = tuple[Number, ...]  # the direction, and then each memory


@rule
def plain(g: Number, t: float, k: Tuning) -> Outcome:
    """Straight downhill."""
    return (g,)


@rule
def momentum(g: Number, t: float, k: Tuning, v: Number) -> Outcome:
    """Keep some of the last step, like a heavy ball (Polyak, 1964)."""
    v = k.beta * v + g
    return v, v


@rule
def nesterov(g: Number, t: float, k: Tuning, v: Number) -> Outcome:
    """Momentum that looks one step ahead (Nesterov, 1983)."""
    v = k.beta * v + g
    return g + k.beta * v, v


@rule
def adagrad(g: Number, t: float, k: Tuning, s: Number) -> Outcome:
    """Slow each parameter by all the gradient that it has seen (Duchi, Hazan and Singer, 2011)."""
    s = s + g * g
    return g / (np.sqrt(s) + k.epsilon), s


@rule
def rmsprop(g: Number, t: float, k: Tuning, s: Number) -> Outcome:
    """AdaGrad that forgets, and so never grinds to a halt (Tieleman and Hinton, 2012)."""
    s = k.rho * s + (1 - k.rho) * g * g
    return g / (np.sqrt(s) + k.epsilon), s


@rule
def adam(g: Number, t: float, k: Tuning, v: Number, s: Number) -> Outcome:
    """Momentum and RMSProp together, each corrected for having started at zero (Kingma and Ba, 2015)."""
    v = k.beta * v + (1 - k.beta) * g
    s = k.beta2 * s + (1 - k.beta2) * g * g
    return v / (1 - k.beta**t) / (np.sqrt(s / (1 - k.beta2**t)) + k.epsilon), v, s


@rule
def shrink(w: Number, by: Number) -> Number:
    """The proximal step of an L1 penalty: towards 0, and never past it."""
    return w - np.minimum(np.maximum(w, -by), by)


class Pace(NamedTuple):
    """How far a rule now moves a weight at rate 1 for each unit of a steady slope, given t, k and its new memories.

    An L1 penalty shrinks the weight at the same pace. At any other, the two would balance away from the optimum.
    """

    rule: Callable[..., Number]
    line: str  # what follows α·λ, as a reader sees it


_EVEN = Pace(rule(lambda t, k: 1.0), "")
_ROLLING = Pace(rule(lambda t, k, v: (1 - k.beta**t) / (1 - k.beta)), "·(1−{β}^{t}) / (1−{β})")
_AHEAD = Pace(rule(lambda t, k, v: (1 - k.beta ** (t + 1)) / (1 - k.beta)), "·(1−{β}^({t}+1)) / (1−{β})")
_ADAPTED = Pace(rule(lambda t, k, s: 1 / (np.sqrt(s) + k.epsilon)), " / (√{s} + {ε})")
_CORRECTED = Pace(rule(lambda t, k, v, s: 1 / (np.sqrt(s / (1 - k.beta2**t)) + k.epsilon)), " / (√{ŝ} + {ε})")


class Ground(Protocol):
    """What there is to know at a point, beyond the gradient."""

    def exact_cost(self, weights: Array) -> Array: ...

    def hessian(self, weights: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Optimizer:
    """An update rule and what is known about it. Listing one in OPTIMIZERS adds it to every interface."""

    update: Callable[..., Outcome]
    label: str
    # The rule as a reader sees it: a line for each memory and any shorthand, and last w. Symbols stand in braces.
    lines: Mapping[str, str]
    settings: tuple[str, ...] = ()  # the fields of Tuning that the rule reads
    # On a bowl of curvature λ the rule is stable below stability/λ. None where the steps adapt to the gradient.
    stability: Callable[[Tuning], float] | None = None
    # How far it travels in so many updates at rate 1, down a slope of 1. The automatic rate is derived from this.
    reach: Callable[[int, Tuning], float] = lambda updates, k: updates
    epsilon: float = 1e-8
    pace: Pace | None = None  # a rule without one cannot be used with an L1 penalty

    # What sets apart those of batch_optimizers.py, and a user's own rule.
    compiled: ClassVar[bool] = True
    batch_only: ClassVar[bool] = False  # it has a `look`
    never_climbs: ClassVar[bool] = False
    textbook_rate: ClassVar[float | None] = None  # what `auto` means, whatever the problem

    def __post_init__(self) -> None:
        """Refuse an entry that does not fit its rule: the compiled loop would not notice."""
        listed = SimpleNamespace(**{name: getattr(Tuning(), name) for name in self.settings})
        try:
            outcome = self.update(np.ones(2), 1.0, listed, *np.zeros((len(self.memories), 2)))
        except AttributeError as error:
            raise ValueError(f"{self.name} reads “{error.name}”, which is not among its `settings`.") from error
        if not isinstance(outcome, tuple) or len(outcome) != 1 + len(self.memories):
            raise ValueError(f"{self.name} must return a tuple: the direction, and then each of its memories.")
        if list(self.lines)[-1] != "w" or not set(self.memories) <= set(self.lines):
            raise ValueError(f"{self.name} needs a line for each of its memories, and a last one for w.")
        if self.stability and len(self.memories) > 1:
            raise ValueError(f"{self.name} has several memories, so its limit must be measured: leave out `stability`.")

    @property
    def name(self) -> str:
        return self.update.__name__

    @property
    def memories(self) -> tuple[str, ...]:
        """Their names, which are those of the rule's last arguments."""
        code = self.update.__code__
        return code.co_varnames[3 : code.co_argcount]

    @property
    def equation(self) -> str:
        lines = (f"{target} ← {self.lines[target]}" for target in self.lines if target in (*self.memories, "w"))
        return ";  ".join(lines).replace("{", "").replace("}", "")

    @property
    def linear(self) -> bool:
        """Whether twice the gradients give twice the steps. On a bowl, a run then either settles or explodes."""
        return self.stability is not None

    @property
    def climbs(self) -> bool:
        """Whether it has the wrong sign, as a user's own rule may. No rate is then to blame."""
        return False

    def limit(self, curvature: float, k: Tuning) -> float | None:
        """The rate above which it diverges on a bowl, if that is known."""
        return self.stability(k) / curvature if self.stability else None

    def guide(self, updates: int, k: Tuning) -> "tuple[Optimizer, float]":
        """The optimizer for which to derive a rate, and the factor that makes that a rate for this one."""
        return self, 1.0

    def look(self, ground: Ground, w: Array, g: Array, rate: float) -> tuple[Array, float]:
        """The direction and the rate, after a closer look at the ground."""
        return g, rate

    def directions(self, k: Tuning, *gradients: float) -> list[float]:
        """How the rule answers these gradients, one after another, starting from rest."""
        directions, memories = [], [0.0] * len(self.memories)
        for t, g in enumerate(gradients, 1):
            direction, *memories = self.update(g, float(t), k, *memories)
            directions.append(float(direction))
        return directions


def _rolling(updates: int, k: Tuning) -> float:
    return (updates - k.beta * (1 - k.beta**updates) / (1 - k.beta)) / (1 - k.beta)


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in [
        Optimizer(plain, "Plain", {"w": "{w} − {α}·{g}"}, stability=lambda k: 2.0, pace=_EVEN),
        Optimizer(
            momentum,
            "Momentum",
            {"v": "{β}·{v} + {g}", "w": "{w} − {α}·{v}"},
            settings=("beta",),
            stability=lambda k: 2 * (1 + k.beta),
            reach=_rolling,
            pace=_ROLLING,
        ),
        Optimizer(
            nesterov,
            "Nesterov",
            {"v": "{β}·{v} + {g}", "w": "{w} − {α}·({g} + {β}·{v})"},
            settings=("beta",),
            stability=lambda k: 2 * (1 + k.beta) / (1 + 2 * k.beta),
            reach=_rolling,
            pace=_AHEAD,
        ),
        Optimizer(
            adagrad,
            "AdaGrad",
            {"s": "{s} + {g}²", "w": "{w} − {α}·{g} / (√{s} + {ε})"},
            settings=("epsilon",),
            reach=lambda updates, k: updates**0.5,
            epsilon=1e-10,
            pace=_ADAPTED,
        ),
        Optimizer(
            rmsprop,
            "RMSProp",
            {"s": "{ρ}·{s} + (1−{ρ})·{g}²", "w": "{w} − {α}·{g} / (√{s} + {ε})"},
            settings=("rho", "epsilon"),
            reach=lambda updates, k: updates + 2 * (min(updates, 1 / (1 - k.rho)) / (1 - k.rho)) ** 0.5,
            pace=_ADAPTED,
        ),
        Optimizer(
            adam,
            "Adam",
            {
                "v": "{β}·{v} + (1−{β})·{g}",
                "s": "{β₂}·{s} + (1−{β₂})·{g}²",
                "v̂": "{v} / (1−{β}^{t})",
                "ŝ": "{s} / (1−{β₂}^{t})",
                "w": "{w} − {α}·{v̂} / (√{ŝ} + {ε})",
            },
            settings=("beta", "beta2", "epsilon"),
            pace=_CORRECTED,
        ),
    ]
}
MOST_MEMORIES = max(len(optimizer.memories) for optimizer in OPTIMIZERS.values())
