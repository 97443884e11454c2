"""Activations: the curve in each unit of a network, beside its slope. The slope is written in the unit's output a."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gdviz.engine.compiling import Number, rule, tanh
from gdviz.engine.costs import probability


@rule
def tanh_slope(a: Number) -> Number:
    return 1.0 - a * a


@rule
def relu(total: Number) -> Number:
    return np.maximum(total, 0.0)


@rule
def relu_slope(a: Number) -> Number:
    """A unit that is off passes nothing back. One that is off on every row is dead."""
    return 1.0 * (a > 0.0)


@rule
def sigmoid_slope(a: Number) -> Number:
    """At most ¼, so the gradient tends to shrink at each layer on its way back."""
    return a * (1.0 - a)


@dataclass(frozen=True)
class Activation:
    name: str
    output: Callable[[Number], Number] = field(repr=False)
    slope: Callable[[Number], Number] = field(repr=False)
    steepest: float = field(default=1.0, repr=False)
    bounded: bool = field(default=True, repr=False)


ACTIVATIONS = {
    activation.name: activation
    for activation in [
        Activation("tanh", tanh, tanh_slope),
        Activation("relu", relu, relu_slope, bounded=False),
        Activation("sigmoid", probability, sigmoid_slope, steepest=0.25),
    ]
}
