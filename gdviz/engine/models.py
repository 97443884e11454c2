"""Models: what each predicts, and how the loss's slope reaches each of its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gdviz.engine.activations import ACTIVATIONS, Activation
from gdviz.engine.compiling import Array
from gdviz.engine.fast.tape import Tape, evaluate

Slope = Callable[[Array, Array], Array]  # ∂loss/∂z on each row, from the predictions z and the targets y


@dataclass(frozen=True)
class Linear:
    """z = w₀ + w₁x₁ + w₂x₂ + ..."""

    inputs: int
    hidden = ()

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


@dataclass(frozen=True)
class Softmax(Linear):
    """A linear score z for each of several classes. The weights are listed class by class, each intercept first."""

    classes: int

    @property
    def parameters(self) -> int:
        return self.classes * (1 + self.inputs)

    @property
    def penalised(self) -> Array:
        return np.tile(super().penalised, self.classes)

    def predict(self, w: Array, x: Array) -> Array:
        """As (sets of weights, classes, rows)."""
        return super().predict(w.reshape(-1, 1 + self.inputs), x).reshape(len(w), self.classes, len(x))

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        dz = slope(self.predict(w[None], x)[0], y)
        return np.column_stack([dz.sum(axis=1), dz @ x]).ravel()


@dataclass(frozen=True)
class Network:
    """Layers of units. Each unit gives activation(b + w·a), where a is what the layer below gives, or the inputs.

    The last layer is one unit with no activation, and gives z. The weights are listed unit by unit, each b and then
    its w, from the last layer back to the first.
    """

    inputs: int
    hidden: tuple[int, ...]  # the units in each hidden layer
    activation: Activation = ACTIVATIONS["tanh"]

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """For each layer from the first to the last: its units, and the weights of each."""
        return [(units, 1 + below) for below, units in pairwise((self.inputs, *self.hidden, 1))]

    @property
    def parameters(self) -> int:
        return sum(units * each for units, each in self.shapes)

    @property
    def penalised(self) -> Array:
        return _listed([np.tile(Linear(each - 1).penalised, units) for units, each in self.shapes])

    def layers(self, w: Array) -> list[Array]:
        """One set of weights, or each row of w, as a matrix for each layer. A matrix has a row for each unit."""
        matrices, end = [], w.shape[-1]
        for units, each in self.shapes:
            matrices.append(w[..., end - units * each : end].reshape(*w.shape[:-1], units, each))
            end -= units * each
        return matrices

    def forwards(self, w: Array, x: Array) -> list[Array]:
        """The inputs, what each hidden layer gives, and z. Each has a column for each row of x."""
        *hidden, last = self.layers(w)
        a = [x.T]
        for layer in hidden:
            a.append(self.activation.output(layer[..., :1] + layer[..., 1:] @ a[-1]))
        return [*a, last[..., :1] + last[..., 1:] @ a[-1]]

    def predict(self, w: Array, x: Array) -> Array:
        return self.forwards(w, x)[-1][:, 0]

    def backwards(self, w: Array, x: Array, y: Array, slope: Slope) -> list[tuple[Array, Array]]:
        """Backpropagation. For each layer: its units' shares of the slope, ∂loss/∂(b + w·a), and its a."""
        *a, z = self.forwards(w, x)
        shares = [slope(z[0], y)[None]]
        for layer, below in zip(self.layers(w)[:0:-1], a[:0:-1], strict=True):
            shares.insert(0, layer[:, 1:].T @ shares[0] * self.activation.slope(below))
        return list(zip(shares, a, strict=True))

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        """A unit's share is the slope for its b, and its share × a is the slope for its w."""
        layers = self.backwards(w, x, y, slope)
        return _listed([np.column_stack([shares.sum(axis=1), shares @ a.T]) for shares, a in layers])

    def random_weights(self, seed: int) -> Array:
        """Units that started alike would stay alike. Each layer's spread is 1/√(its inputs)."""
        spread = _listed([np.full(units * each, (each - 1) ** -0.5) for units, each in self.shapes])
        return np.random.default_rng(seed).normal(0.0, spread)


def _listed(layers: list[Array]) -> Array:
    """A number for each weight, given layer by layer, in the order of a network's weights."""
    return np.concatenate([layer.ravel() for layer in reversed(layers)])


@dataclass(frozen=True, eq=False)
class Typed:
    """A typed formula. It has no data: its "rows" are its variables, and row j adds ∂f/∂xⱼ to the gradient.

    One batch of all rows is then ordinary descent, and batches of one row are the mistake of updating in turn.
    """

    value: Tape
    gradient: tuple[Tape, ...]
    inputs = 0
    hidden = ()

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


@dataclass(frozen=True, eq=False)
class Coded:
    """A function that was given as Python code. Its "rows" are its variables, as a typed formula's are."""

    gradient: Callable[[Array], Array]
    parameters: int
    calls: int  # of the user's code, for one gradient
    inputs = 0
    hidden = ()

    @property
    def penalised(self) -> Array:
        return np.zeros(self.parameters)

    def gradient_sum(self, w: Array, x: Array, y: Array, slope: Slope) -> Array:
        g, rows = np.zeros(self.parameters), y.astype(int)
        g[rows] = self.gradient(w)[rows]
        return g


Model = Linear | Network | Typed | Coded
