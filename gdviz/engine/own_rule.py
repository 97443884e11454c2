"""A user's own update rule, given in Python, as an optimizer for the plain loop.

It is written like those of optimizers.py, but asks only for what it needs: the gradient first, and then by name `t`,
`k` and any memories.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gdviz.engine.batch_optimizers import ALL_OPTIMIZERS
from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS, Optimizer, Outcome, Tuning
from gdviz.errors import InputError
from gdviz.lazy import lazy
from gdviz.text import count, listed

Rule = Callable[..., Any]
_HOW = (
    "A rule takes the gradient g, then any memories, and returns a direction, then those memories:"
    " def heavy(g, v): v = 0.9 * v + g; return v, v. gdviz then steps: w ← w − rate × direction."
)
# A function that asks for one of these expects to take the step itself. As a memory, it would silently be 0.
_NOT_GIVEN = {"w", "weights", "theta", "params", "x", "rate", "lr", "learning_rate", "alpha", "eta", "step_size"}
_GRADIENT = {"g", "grad", "grads", "gradient"}
_PROBED_UPDATES = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnRule(Optimizer):
    asked: tuple[str, ...]  # the rule's arguments after the gradient
    size: int  # of the gradient
    compiled = False

    def __post_init__(self) -> None:
        """Runs are replayed, to measure them and for the dial, so a rule must not keep anything to itself."""
        gradients = np.random.default_rng(0).normal(size=(3, self.size))
        if not np.array_equal(self._answers(gradients), self._answers(gradients), equal_nan=True):
            raise InputError(
                f"{self.label} gave two answers to the same arguments. gdviz replays runs, so keep its state in"
                f" memories, and seed anything random from t. {_HOW}",
                "optimizer",
            )

    @property
    def name(self) -> str:
        return self.label.replace("Your rule", "own").replace(" ", "_")

    @property
    def memories(self) -> tuple[str, ...]:
        return _memories(self.asked)

    @np.errstate(all="ignore")
    def _answers(self, gradients: Array, k: Tuning | None = None) -> Array:
        """The directions for these gradients, one after another, starting from rest."""
        directions, memories = [], list(np.zeros((len(self.memories), self.size)))
        for t, g in enumerate(gradients, 1):
            direction, *memories = self.update(g, t, k or Tuning(), *memories)
            directions.append(direction)
        return np.array(directions)

    @lazy
    def linear(self) -> bool:
        a, b = np.random.default_rng(0).normal(size=(2, 4, self.size))
        apart = 1e9 * self._answers(a) - 1e9 * self._answers(b)
        return bool(np.allclose(self._answers(1e9 * (a - b)), apart, rtol=1e-9, atol=1e-3))

    @lazy
    def climbs(self) -> bool:
        steady = np.ones((4, self.size))
        return bool((self._answers(steady) < 0).all() and (self._answers(-steady) > 0).all())

    def guide(self, updates: int, k: Tuning) -> tuple[Optimizer, float]:
        """Plain descent if a steeper slope gives a longer step, and else Adam, scaled to travel as far."""
        steady = np.ones((min(updates, _PROBED_UPDATES), self.size))
        travel, on_gentle_slope = (float(np.abs(self._answers(slope * steady, k)).mean()) for slope in (1, 1e-3))
        like = OPTIMIZERS["plain" if on_gentle_slope < 0.1 * travel else "adam"]
        return like, 1 / travel if 0 < travel < np.inf else 1.0


def _memories(asked: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in asked if name not in ("t", "k"))


def _arguments(rule: Rule, label: str) -> tuple[str, ...]:
    """Those after the gradient. One with a default value is the rule's own business."""
    try:
        parameters = list(inspect.signature(rule).parameters.values())
    except ValueError:  # a NumPy function, such as np.sign
        return ()
    named = [one.name for one in parameters if one.default is one.empty and one.kind.name[:3] != "VAR"]
    if not parameters:
        raise InputError(f"{label} takes no gradient. {_HOW}", "optimizer")
    if wrong := [name for name in named[1:] if name in _NOT_GIVEN | _GRADIENT]:
        raise InputError(f"{label} asks for {listed(wrong)} after its first argument. {_HOW}", "optimizer")
    return tuple(named[1:])


def own_rule(rule: Rule, size: int, taken: list[str]) -> OwnRule:
    """`taken` has the labels of the race's other optimizers."""
    name = getattr(rule, "__name__", "")
    label = first = "Your rule" if not name.isidentifier() else f"own {name}" if name in ALL_OPTIMIZERS else name
    while label in taken:
        label = f"{first} {sum(other.startswith(first) for other in taken) + 1}"
    asked = _arguments(rule, label)
    names = _memories(asked)

    def update(g: Array, t: float, k: Tuning, *memories: Array) -> Outcome:
        given = {"t": int(t), "k": k} | dict(zip(names, memories, strict=True))
        outcome = rule(g.copy(), **{name: given[name] for name in asked})
        direction, *remembered = outcome if isinstance(outcome, tuple) and outcome else (outcome,)
        if len(remembered) != len(names):
            wanted = listed(["a direction", *names])
            raise InputError(
                f"{label} must return {wanted}, and returned {count(1 + len(remembered), 'value')}. {_HOW}", "optimizer"
            )
        direction = np.array(direction)  # a copy, since the rule may go on to change it as a memory
        if direction.shape != g.shape or direction.dtype.kind not in "fiu":
            raise InputError(
                f"{label} must return a direction of {count(size, 'number')}, as g has. {_HOW}", "optimizer"
            )
        return direction, *remembered

    return OwnRule(update, label, {"w": "{w} − {α}·{direction}"}, asked=asked, size=size)
