"""Optimizers, with the rules and defaults of `torch.optim`.

A rule sees one parameter: its gradient g, its two memories v and s (both start at 0), and the update's number t.
It returns a direction and the new memories. The loop then steps: w ← w − rate × direction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from gdviz.engine.compiling import Array, one_of, rule


class Tuning(NamedTuple):
    beta: float = 0.9  # how much of the velocity, or of Adam's mean gradient, is kept
    rho: float = 0.99  # how much of RMSProp's mean square is kept
    beta2: float = 0.999  # the same for Adam
    epsilon: float = 1e-8


Step = tuple[float, float, float]
UpdateRule = Callable[[float, float, float, float, Tuning], Step]


@rule
def plain(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """Straight downhill."""
    return g, v, s


@rule
def momentum(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """Keep some of the last step, like a heavy ball (Polyak, 1964)."""
    v = k.beta * v + g
    return v, v, s


@rule
def nesterov(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """Momentum that looks one step ahead (Nesterov, 1983)."""
    v = k.beta * v + g
    return g + k.beta * v, v, s


@rule
def adagrad(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """Slow each parameter by all the gradient that it has seen (Duchi, Hazan and Singer, 2011)."""
    s = s + g * g
    return g / (sqrt(s) + k.epsilon), v, s


@rule
def rmsprop(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """AdaGrad that forgets, and so never grinds to a halt (Tieleman and Hinton, 2012)."""
    s = k.rho * s + (1 - k.rho) * g * g
    return g / (sqrt(s) + k.epsilon), v, s


@rule
def adam(g: float, v: float, s: float, t: float, k: Tuning) -> Step:
    """Momentum and RMSProp together, each corrected for having started at zero (Kingma and Ba, 2015)."""
    v = k.beta * v + (1 - k.beta) * g
    s = k.beta2 * s + (1 - k.beta2) * g * g
    return v / (1 - k.beta**t) / (sqrt(s / (1 - k.beta2**t)) + k.epsilon), v, s


@dataclass(frozen=True)
class Optimizer:
    """An update rule and what is known about it. Listing one in OPTIMIZERS adds it to every interface."""

    update: UpdateRule
    label: str
    equation: str
    # On a bowl of curvature λ the rule is stable below stability/λ. None where the steps adapt to the gradient.
    stability: Callable[[Tuning], float] | None = None
    # How far it travels in so many updates at rate 1, down a slope of 1. The automatic rate is derived from this.
    reach: Callable[[int, Tuning], float] = lambda updates, k: updates
    epsilon: float = 1e-8

    @property
    def name(self) -> str:
        return self.update.__name__


def _rolling(updates: int, k: Tuning) -> float:
    return (updates - k.beta * (1 - k.beta**updates) / (1 - k.beta)) / (1 - k.beta)


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in [
        Optimizer(plain, "Plain", "w ← w − α·g", stability=lambda k: 2.0),
        Optimizer(momentum, "Momentum", "v ← β·v + g;  w ← w − α·v", lambda k: 2 * (1 + k.beta), _rolling),
        Optimizer(
            nesterov,
            "Nesterov",
            "v ← β·v + g;  w ← w − α·(g + β·v)",
            stability=lambda k: 2 * (1 + k.beta) / (1 + 2 * k.beta),
            reach=_rolling,
        ),
        Optimizer(
            adagrad,
            "AdaGrad",
            "s ← s + g²;  w ← w − α·g / (√s + ε)",
            reach=lambda updates, k: sqrt(updates),
            epsilon=1e-10,
        ),
        Optimizer(
            rmsprop,
            "RMSProp",
            "s ← ρ·s + (1−ρ)·g²;  w ← w − α·g / (√s + ε)",
            reach=lambda updates, k: updates + 2 * sqrt(min(updates, 1 / (1 - k.rho)) / (1 - k.rho)),
        ),
        Optimizer(adam, "Adam", "v ← β·v + (1−β)·g;  s ← β₂·s + (1−β₂)·g²;  w ← w − α·v̂ / (√ŝ + ε)"),
    ]
}


def _on_every_weight(update: UpdateRule) -> Callable[..., None]:
    @rule
    def step(w: Array, g: Array, v: Array, s: Array, rates: Array, decay: float, t: float, k: Tuning) -> None:
        for j in range(w.shape[0]):
            for lane in range(w.shape[1]):
                direction, v[j, lane], s[j, lane] = update(g[j, lane], v[j, lane], s[j, lane], t, k)
                w[j, lane] -= rates[lane] * decay * direction

    return step


# take_step(index of the optimizer, (w, g, v, s, rates, decay, t, tuning)) moves all parameters together.
take_step = one_of([_on_every_weight(optimizer.update) for optimizer in OPTIMIZERS.values()])
