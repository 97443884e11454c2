"""The gradients of models.py again, one row at a time. A row holds the inputs and then the target.

Weights are stored as w[parameter, lane]. A lane is one whole run with its own rate, so the innermost loops advance
many runs at once; for a single run, read `lane` as 0. Every sum has one order, whatever the number of lanes and
whether or not the sizes were known when compiling, so all versions of the loop agree bit for bit.
"""

from typing import Any

import numpy as np

from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.compiling import Array, Indices, rule
from gdviz.engine.fast.choices import to_slopes
from gdviz.engine.fast.intrinsics import add_eight
from gdviz.engine.fast.network import network_gradient
from gdviz.engine.fast.tape import play
from gdviz.engine.fast.work import Loss, Work
from gdviz.engine.models import Model, Network, Softmax, Typed


def extras(model: Model, lanes: int) -> Any:
    """The last argument of the model's gradient function."""
    if isinstance(model, Softmax):
        return np.zeros((model.classes + 2, lanes))
    if not isinstance(model, Typed):
        return list(ACTIVATIONS).index(model.activation.name) if isinstance(model, Network) else 0
    codes = [tape.code for tape in (model.value, *model.gradient)]
    ends = np.cumsum([len(code) for code in codes])
    return np.concatenate(codes), ends, model.value.constants.copy(), np.zeros((ends[-1], lanes))


@rule
def linear_prediction(w: Array, row: Array, work: Work) -> None:
    """Inputs go eight at a time as far as they can, so that each addition need not wait for the one before."""
    z, sums = work.z, work.sums
    inputs, lanes = len(w) - 1, w.shape[1]
    in_eights = inputs & ~7

    for lane in range(lanes):
        z[lane] = w[0, lane]
    for j in range(inputs & 7):
        for lane in range(lanes):
            z[lane] += w[1 + in_eights + j, lane] * row[in_eights + j]
    if in_eights:
        for k in range(8):
            for lane in range(lanes):
                sums[k, lane] = -0.0  # adding to this zero changes nothing at all, so the compiler may skip it
        if lanes == 1:
            for block in range(inputs >> 3):
                add_eight((sums, 0), (w, 1 + 8 * block), (row, 8 * block), 1.0)
        else:
            for j in range(in_eights):
                for lane in range(lanes):
                    sums[j & 7, lane] += w[1 + j, lane] * row[j]
        for lane in range(lanes):
            even = (sums[0, lane] + sums[4, lane]) + (sums[2, lane] + sums[6, lane])
            odd = (sums[1, lane] + sums[5, lane]) + (sums[3, lane] + sums[7, lane])
            z[lane] += even + odd


@rule
def add_row(g: Array, row: Array, work: Work) -> None:
    """The chain rule: `work.z` is now the loss's slope, and each weight gains that times its input."""
    z, factors = work.z, work.factors
    inputs, lanes = len(g) - 1, g.shape[1]
    in_eights = inputs & ~7

    for lane in range(lanes):
        g[0, lane] += z[lane] * factors[lane]
    for j in range(inputs & 7):
        for lane in range(lanes):
            g[1 + in_eights + j, lane] += z[lane] * row[in_eights + j] * factors[lane]
    if lanes == 1:
        for block in range(inputs >> 3):
            add_eight((g, 1 + 8 * block), z[0], (row, 8 * block), factors[0])
    else:
        for j in range(in_eights):
            for lane in range(lanes):
                g[1 + j, lane] += z[lane] * row[j] * factors[lane]


@rule
def linear_gradient(g: Array, w: Array, row: Array, work: Work, loss: Loss, activation: int) -> None:
    linear_prediction(w, row, work)
    to_slopes(loss.cost, (work.z, row[len(w) - 1], loss.delta))
    add_row(g, row, work)


@rule
def table_gradient(g: Array, w: Array, row: Array, work: Work, loss: Loss, activation: int) -> None:
    """Either of the two, so that one compiled loop serves every model of a table."""
    if len(work.units):
        network_gradient(g, w, row, work, loss, activation)
    else:
        linear_gradient(g, w, row, work, loss, activation)


@rule
def typed_gradient(
    g: Array, w: Array, row: Array, work: Work, loss: Loss, tapes: tuple[Indices, Indices, Array, Array]
) -> None:
    code, ends, constants, registers = tapes
    z, j = work.z, int(row[0])
    play(code[: ends[0]], constants, w, registers)
    for lane in range(len(z)):
        z[lane] = registers[ends[0] - 1, lane]
    play(code[ends[j] : ends[j + 1]], constants, w, registers)
    for lane in range(len(z)):
        # Where the function has no value it has no slope, even if the derivative's formula gives one.
        g[j, lane] += np.nan if np.isnan(z[lane]) else registers[ends[j + 1] - ends[j] - 1, lane]
