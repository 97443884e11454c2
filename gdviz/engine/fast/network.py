"""Backpropagation, as in `Network.backwards`, for one row. gradients.py explains the lanes."""

import numpy as np

from gdviz.engine.compiling import Array, rule
from gdviz.engine.fast.choices import activate, times_slopes, to_slopes
from gdviz.engine.fast.intrinsics import add_eight
from gdviz.engine.fast.work import Loss, Work

_at = np.uint64  # an unsigned place spares each lookup the test for a negative index


@rule
def _from_row(a: Array, w: Array, row: Array, place: int, inputs: int, width: int) -> None:
    """The first layer's totals. Units go innermost but for the lanes: there are usually more of them than of inputs."""
    for h in range(width):
        bias = place + h * (1 + inputs)
        for lane in range(w.shape[1]):
            a[h, lane] = w[_at(bias), lane] + w[_at(bias + 1), lane] * row[0]
    for j in range(1, inputs):
        for h in range(width):
            for lane in range(w.shape[1]):
                a[h, lane] += w[_at(place + h * (1 + inputs) + 1 + j), lane] * row[j]


@rule
def _back_to_row(g: Array, shares: Array, row: Array, place: int, inputs: int, width: int) -> None:
    for h in range(width):
        bias = place + h * (1 + inputs)
        for lane in range(g.shape[1]):
            g[_at(bias), lane] += shares[h, lane]
            g[_at(bias + 1), lane] += shares[h, lane] * row[0]
    for j in range(1, inputs):
        for h in range(width):
            for lane in range(g.shape[1]):
                g[_at(place + h * (1 + inputs) + 1 + j), lane] += shares[h, lane] * row[j]


@rule
def _from_layer(a: Array, w: Array, sums: Array, unit: int, bias: int, below: int, count: int) -> None:
    """One unit's total, from the `count` units that start at `below`. They go eight at a time as far as they can."""
    lanes = w.shape[1]
    for lane in range(lanes):
        a[_at(unit), lane] = w[_at(bias), lane]
    for j in range(count & 7):
        for lane in range(lanes):
            a[_at(unit), lane] += w[_at(bias + count - j), lane] * a[_at(below + count - 1 - j), lane]
    if count >= 8:
        for k in range(8):
            for lane in range(lanes):
                sums[k, lane] = -0.0
        for block in range(count >> 3):
            weights, outputs = (bias + 1 + 8 * block) * lanes, (below + 8 * block) * lanes
            for k in range(lanes):  # eight rows of all the lanes lie end to end
                add_eight((sums, 8 * k), (w, weights + 8 * k), (a, outputs + 8 * k), 1.0)
        for lane in range(lanes):
            even = (sums[0, lane] + sums[4, lane]) + (sums[2, lane] + sums[6, lane])
            odd = (sums[1, lane] + sums[5, lane]) + (sums[3, lane] + sums[7, lane])
            a[_at(unit), lane] += even + odd


@rule
def _back_to_layer(g: Array, w: Array, work: Work, unit: int, bias: int, below: int, count: int) -> None:
    """One unit's share goes to its own weights, and through them to the units below."""
    a, shares, lanes = work.units, work.shares, w.shape[1]
    for lane in range(lanes):
        g[_at(bias), lane] += shares[_at(unit), lane]
    if lanes == 1:
        share = shares[_at(unit), 0]
        for block in range(count >> 3):
            add_eight((g, bias + 1 + 8 * block), share, (a, below + 8 * block), 1.0)
            add_eight((shares, below + 8 * block), share, (w, bias + 1 + 8 * block), 1.0)
    for j in range(count & 7 if lanes == 1 else count):
        weight, source = _at(bias + count - j), _at(below + count - 1 - j)
        for lane in range(lanes):
            g[weight, lane] += shares[_at(unit), lane] * a[source, lane]
        for lane in range(lanes):
            shares[source, lane] += shares[_at(unit), lane] * w[weight, lane]


@rule
def network_gradient(g: Array, w: Array, row: Array, work: Work, loss: Loss, activation: int) -> None:
    z, a, shares, inputs, widths = work.z, work.units, work.shares, work.inputs, work.widths
    lanes, depth = w.shape[1], 1
    for layer in range(1, len(widths)):
        depth += widths[layer] > 0

    # Forwards: from the inputs, through each layer, to the prediction.
    # A layer's units start at `first`, and its weights at `place`. It is fed by `count` numbers.
    first, place, count, width = 0, len(w), 0, inputs
    for layer in range(depth):
        first, count, width = first + (width if layer else 0), width, widths[layer]
        place -= width * (1 + count)
        if layer:
            for h in range(width):
                _from_layer(a, w, work.sums, first + h, place + h * (1 + count), first - count, count)
        else:
            _from_row(a, w, row, place, inputs, width)
        activate(activation, (a, first, width))
    for lane in range(lanes):
        z[lane] = w[0, lane]
    for h in range(width):
        for lane in range(lanes):
            z[lane] += w[1 + h, lane] * a[_at(first + h), lane]

    to_slopes(loss.cost, (z, row[inputs], loss.delta))

    # Backwards: each unit takes its share of the slope, and passes it on to its own weights and to the layer below.
    for lane in range(lanes):
        g[0, lane] += z[lane]
    for h in range(first):
        for lane in range(lanes):
            shares[h, lane] = 0.0
    for h in range(width):
        for lane in range(lanes):
            g[1 + h, lane] += z[lane] * a[_at(first + h), lane]
            shares[_at(first + h), lane] = z[lane] * w[1 + h, lane]
    for layer in range(depth - 1, -1, -1):
        width = widths[layer]
        times_slopes(activation, (shares, a, first, width))
        if layer:
            count = widths[layer - 1]
            for h in range(width):
                _back_to_layer(g, w, work, first + h, place + h * (1 + count), first - count, count)
            first, place = first - count, place + width * (1 + count)
        else:
            _back_to_row(g, shares, row, place, inputs, width)
