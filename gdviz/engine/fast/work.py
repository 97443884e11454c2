"""What every compiled gradient is handed, besides the weights and a row."""

from typing import NamedTuple

from gdviz.engine.compiling import Array


class Loss(NamedTuple):
    cost: int  # its place in COSTS
    delta: float  # where Huber's square gives way to a line


class Work(NamedTuple):
    """Room for one row's arithmetic. The last index of each array is the lane."""

    z: Array  # the prediction, and then the loss's slope there
    sums: Array  # eight partial sums
    factors: Array  # what a linear model's gradient is multiplied by
    units: Array  # each hidden unit's output, layer after layer
    shares: Array  # and its share of the loss's slope
    inputs: int
    widths: tuple[int, ...]  # of the hidden layers, and then zeros
