"""Models: what each predicts, and how one row adds to the gradient.

A row holds the inputs and then the target. Weights are stored as w[parameter, lane]. A lane is one whole run with its
own rate, so the innermost loops advance many runs at once; for a single run, read `lane` as 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gdviz.engine.compiling import Array, Indices, Number, rule, tanh
from gdviz.engine.costs import to_slopes
from gdviz.engine.fast.tape import Tape, evaluate, play

Slope = Callable[[Array, Array], Array]  # ∂loss/∂z on each row, from the predictions z and the targets y


class Loss(NamedTuple):
    cost: int  # its place in COSTS
    delta: float  # where Huber's square gives way to a line


@dataclass(frozen=True)
class Linear:
    """z = w₀ + w₁x₁ + w₂x₂ + ..."""

    inputs: int
    hidden = 0

    @property
    def parameters(self) -> int:
        return 1 + self.inputs

    @property
    def penalised(self) -> Array:
        """1 for each weight that an L2 penalty shrinks, and 0 for an intercept."""
        return np.append(0.0, np.ones(self.inputs))

    def predict(self, w: Array, x: Array) -> Array:
        """z for each set of weights (the rows of w) on each row of x."""
        z: Array = w[:, :1] + w[:, 1:] @ x.T
        return z

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        """The chain rule, added up over the rows: ∂loss/∂wⱼ = ∂loss/∂z × xⱼ."""
        dz = slope(w[0] + x @ w[1:], y)
        return np.append(dz.sum(), dz @ x)

    def extras(self, lanes: int) -> Any:
        return 0


@rule
def linear_gradient(g: Array, w: Array, row: Array, z: Array, units: Array, loss: Loss, extras: int) -> None:
    parameters, lanes = w.shape
    for lane in range(lanes):
        z[lane] = w[0, lane]
    for j in range(1, parameters):
        for lane in range(lanes):
            z[lane] += w[j, lane] * row[j - 1]

    to_slopes(loss.cost, (z, row[parameters - 1], loss.delta))

    # The chain rule: ∂loss/∂wⱼ = ∂loss/∂z × xⱼ.
    for lane in range(lanes):
        g[0, lane] += z[lane]
    for j in range(1, parameters):
        for lane in range(lanes):
            g[j, lane] += z[lane] * row[j - 1]


@rule
def activate(total: Number, relu: bool) -> Number:
    return np.maximum(total, 0.0) if relu else tanh(total)


@rule
def activation_slope(output: Number, relu: bool) -> Number:
    return 1.0 * (output > 0.0) if relu else 1.0 - output * output


@dataclass(frozen=True)
class Network:
    """z = b + Σₕ vₕ·aₕ, where unit h gives aₕ = activate(bₕ + wₕ·x).

    The weights are b and each vₕ, followed for each unit by bₕ and its wₕ.
    """

    inputs: int
    hidden: int
    relu: bool

    @property
    def parameters(self) -> int:
        return 1 + self.hidden * (self.inputs + 2)

    @property
    def penalised(self) -> Array:
        return np.append(Linear(self.hidden).penalised, np.tile(Linear(self.inputs).penalised, self.hidden))

    def predict(self, w: Array, x: Array) -> Array:
        units = w[:, 1 + self.hidden :].reshape(-1, 1 + self.inputs)
        outputs = activate(Linear(self.inputs).predict(units, x), self.relu).reshape(len(w), self.hidden, len(x))
        z: Array = w[:, :1] + (w[:, None, 1 : 1 + self.hidden] @ outputs)[:, 0]
        return z

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        """Backpropagation, added up over the rows."""
        outer, inner = w[: 1 + self.hidden], w[1 + self.hidden :].reshape(self.hidden, -1)
        # Forwards: from the inputs, through each unit, to the prediction.
        a = activate(inner[:, 0] + x @ inner[:, 1:].T, self.relu)
        z = outer[0] + a @ outer[1:]
        # Backwards: each unit takes its share of the slope, and passes it on to its own weights.
        dz = slope(z, y)
        shares = dz[:, None] * outer[1:] * activation_slope(a, self.relu)
        return np.concatenate([[dz.sum()], dz @ a, np.column_stack([shares.sum(axis=0), shares.T @ x]).ravel()])

    def random_weights(self, seed: int) -> Array:
        """Units that started alike would stay alike. Each layer's spread is 1/√(its inputs)."""
        spread = np.repeat([self.hidden**-0.5, self.inputs**-0.5], [1 + self.hidden, self.hidden * (1 + self.inputs)])
        return np.random.default_rng(seed).normal(0.0, spread)

    def extras(self, lanes: int) -> Any:
        return self.relu


@rule
def network_gradient(g: Array, w: Array, row: Array, z: Array, units: Array, loss: Loss, relu: bool) -> None:
    hidden, lanes = units.shape
    inputs = (len(w) - 1) // hidden - 2

    # Forwards: from the inputs, through each unit, to the prediction.
    for h in range(hidden):
        bias = 1 + hidden + h * (1 + inputs)
        for lane in range(lanes):
            units[h, lane] = w[bias, lane]
        for j in range(inputs):
            for lane in range(lanes):
                units[h, lane] += w[bias + 1 + j, lane] * row[j]
    for h in range(hidden):
        for lane in range(lanes):
            units[h, lane] = activate(units[h, lane], relu)
    for lane in range(lanes):
        z[lane] = w[0, lane]
    for h in range(hidden):
        for lane in range(lanes):
            z[lane] += w[1 + h, lane] * units[h, lane]

    to_slopes(loss.cost, (z, row[inputs], loss.delta))

    # Backwards: each unit takes its share of the blame, and passes it on to its own weights.
    for lane in range(lanes):
        g[0, lane] += z[lane]
    for h in range(hidden):
        bias = 1 + hidden + h * (1 + inputs)
        for lane in range(lanes):
            g[1 + h, lane] += z[lane] * units[h, lane]
            units[h, lane] = z[lane] * w[1 + h, lane] * activation_slope(units[h, lane], relu)
            g[bias, lane] += units[h, lane]
        for j in range(inputs):
            for lane in range(lanes):
                g[bias + 1 + j, lane] += units[h, lane] * row[j]


@dataclass(frozen=True, eq=False)
class Typed:
    """A typed formula. It has no data: its "rows" are its variables, and row j adds ∂f/∂xⱼ to the gradient.

    One batch of all rows is then ordinary descent, and batches of one row are the mistake of updating in turn.
    """

    value: Tape
    gradient: tuple[Tape, ...]
    inputs = 0
    hidden = 0

    @property
    def parameters(self) -> int:
        return len(self.gradient)

    @property
    def penalised(self) -> Array:
        return np.zeros(self.parameters)

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        """Where the function has no value it has no slope, even if the derivative's formula gives one."""
        g, defined = np.zeros(self.parameters), not np.isnan(evaluate(self.value, w))
        for j in y.astype(int):
            g[j] = evaluate(self.gradient[j], w) if defined else np.nan
        return g

    def extras(self, lanes: int) -> Any:
        codes = [tape.code for tape in (self.value, *self.gradient)]
        ends = np.cumsum([len(code) for code in codes])
        return np.concatenate(codes), ends, self.value.constants.copy(), np.zeros((ends[-1], lanes))


@rule
def typed_gradient(
    g: Array, w: Array, row: Array, z: Array, units: Array, loss: Loss, tapes: tuple[Indices, Indices, Array, Array]
) -> None:
    code, ends, constants, registers = tapes
    j = int(row[0])
    play(code[: ends[0]], constants, w, registers)
    for lane in range(len(z)):
        z[lane] = registers[ends[0] - 1, lane]
    play(code[ends[j] : ends[j + 1]], constants, w, registers)
    for lane in range(len(z)):
        # Where the function has no value it has no slope, even if the derivative's formula gives one.
        g[j, lane] += np.nan if np.isnan(z[lane]) else registers[ends[j + 1] - ends[j] - 1, lane]


Model = Linear | Network | Typed
GRADIENTS = {Linear: linear_gradient, Network: network_gradient, Typed: typed_gradient}
