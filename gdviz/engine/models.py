"""Models: what each predicts, and how the loss's slope reaches each of its weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdviz.engine.compiling import Array, Number, rule, tanh
from gdviz.engine.fast.tape import Tape, evaluate

Slope = Callable[[Array, Array], Array]  # ∂loss/∂z on each row, from the predictions z and the targets y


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
        """1 for each weight that a penalty shrinks, and 0 for an intercept."""
        return np.append(0.0, np.ones(self.inputs))

    def predict(self, w: Array, x: Array) -> Array:
        """z for each set of weights (the rows of w) on each row of x."""
        z: Array = w[:, :1] + w[:, 1:] @ x.T
        return z

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        """The chain rule, added up over the rows: ∂loss/∂wⱼ = ∂loss/∂z × xⱼ."""
        dz = slope(w[0] + x @ w[1:], y)
        return np.append(dz.sum(), dz @ x)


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


Model = Linear | Network | Typed
