"""A formula as a tape of instructions, so that a new formula runs at once, with nothing to compile.

Instruction i is (operation, a, b). It reads registers a and b and writes register i. This is x² + 5:

    0  VARIABLE 0 0     x
    1  MULTIPLY 0 0     x·x
    2  CONSTANT 0 0     5, which is constants[0]
    3  ADD      1 2     the last register is the result

Outside the formula's domain the result is NaN. Infinity means only that a number has grown too large.
"""

from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdviz import progress
from gdviz.engine.compiling import subroutine

Floats = NDArray[np.float64]
Code = NDArray[np.int64]

BLOCK = 128  # Points played side by side: few enough for the registers to stay in the processor's cache.


class Op(IntEnum):
    CONSTANT = 0
    VARIABLE = 1
    ADD = 2
    SUBTRACT = 3
    MULTIPLY = 4
    DIVIDE = 5
    NEGATE = 6
    POWER = 7
    MIN = 8
    MAX = 9
    GUARD = 10  # a, wherever b is defined: the slope of ln(x) is 1/x, but only where ln(x) exists.
    ABS = 11
    SIGN = 12
    SQRT = 13
    CBRT = 14
    EXP = 15
    LN = 16
    SIN = 17
    COS = 18
    TAN = 19
    ASIN = 20
    ACOS = 21
    ATAN = 22
    SINH = 23
    COSH = 24
    TANH = 25
    ASINH = 26
    ACOSH = 27
    ATANH = 28


class Tape(NamedTuple):
    code: Code  # (instructions, 3)
    constants: Floats


@subroutine
def play(code: Code, constants: Floats, point: Floats, registers: Floats) -> None:
    """Run the tape at several points at once, one to a lane. The results are in `registers[len(code) - 1]`.

    `point` is (variables, lanes) and `registers` is (at least len(code), lanes).
    """
    r = registers
    lanes = point.shape[1]
    for i in range(len(code)):
        op, a, b = code[i, 0], code[i, 1], code[i, 2]
        if op == Op.CONSTANT:
            for k in range(lanes):
                r[i, k] = constants[a]
        elif op == Op.VARIABLE:
            for k in range(lanes):
                r[i, k] = point[a, k]
        elif op == Op.ADD:
            for k in range(lanes):
                r[i, k] = r[a, k] + r[b, k]
        elif op == Op.SUBTRACT:
            for k in range(lanes):
                r[i, k] = r[a, k] - r[b, k]
        elif op == Op.MULTIPLY:
            for k in range(lanes):
                r[i, k] = r[a, k] * r[b, k]
        elif op == Op.DIVIDE:
            for k in range(lanes):
                r[i, k] = r[a, k] / r[b, k] if r[b, k] != 0 else np.nan
        elif op == Op.NEGATE:
            for k in range(lanes):
                r[i, k] = -r[a, k]
        elif op == Op.POWER:
            for k in range(lanes):
                r[i, k] = _power(r[a, k], r[b, k])
        elif op == Op.MIN:
            for k in range(lanes):
                r[i, k] = np.minimum(r[a, k], r[b, k])
        elif op == Op.MAX:
            for k in range(lanes):
                r[i, k] = np.maximum(r[a, k], r[b, k])
        elif op == Op.GUARD:
            for k in range(lanes):
                r[i, k] = np.nan if np.isnan(r[b, k]) else r[a, k]
        elif op == Op.ABS:
            for k in range(lanes):
                r[i, k] = np.abs(r[a, k])
        elif op == Op.SIGN:
            for k in range(lanes):
                r[i, k] = np.sign(r[a, k])
        elif op == Op.SQRT:
            for k in range(lanes):
                r[i, k] = np.sqrt(r[a, k])
        elif op == Op.CBRT:
            for k in range(lanes):
                r[i, k] = np.cbrt(r[a, k])
        elif op == Op.EXP:
            for k in range(lanes):
                r[i, k] = np.exp(r[a, k])
        elif op == Op.LN:
            for k in range(lanes):
                r[i, k] = np.log(r[a, k]) if r[a, k] > 0 else np.nan
        elif op == Op.SIN:
            for k in range(lanes):
                r[i, k] = np.sin(r[a, k])
        elif op == Op.COS:
            for k in range(lanes):
                r[i, k] = np.cos(r[a, k])
        elif op == Op.TAN:
            for k in range(lanes):
                r[i, k] = np.tan(r[a, k])
        elif op == Op.ASIN:
            for k in range(lanes):
                r[i, k] = np.arcsin(r[a, k])
        elif op == Op.ACOS:
            for k in range(lanes):
                r[i, k] = np.arccos(r[a, k])
        elif op == Op.ATAN:
            for k in range(lanes):
                r[i, k] = np.arctan(r[a, k])
        elif op == Op.SINH:
            for k in range(lanes):
                r[i, k] = np.sinh(r[a, k])
        elif op == Op.COSH:
            for k in range(lanes):
                r[i, k] = np.cosh(r[a, k])
        elif op == Op.TANH:
            for k in range(lanes):
                r[i, k] = np.tanh(r[a, k])
        elif op == Op.ASINH:
            for k in range(lanes):
                r[i, k] = np.arcsinh(r[a, k])
        elif op == Op.ACOSH:
            for k in range(lanes):
                r[i, k] = np.arccosh(r[a, k])
        elif op == Op.ATANH:
            for k in range(lanes):
                r[i, k] = np.arctanh(r[a, k]) if np.abs(r[a, k]) < 1 else np.nan


@subroutine
def _power(base: float, exponent: float) -> float:
    # The processor says that NaN⁰ and 1^NaN are 1 and that 0⁻¹ is infinite, but all three are outside the domain.
    if np.isnan(base) or np.isnan(exponent) or (base == 0 and exponent < 0):
        return np.nan
    return float(np.power(base, exponent))


def evaluate(tape: Tape, points: ArrayLike) -> Floats:
    """The tape's result at each point: (..., variables) in, (...) out."""
    given = np.asarray(points, dtype=np.float64)
    # Fresh copies always have the same Numba type, so there is only ever one version to compile.
    rows = np.array(given.reshape(-1, given.shape[-1]), order="C")
    code, constants = np.array(tape.code, np.int64, order="C"), np.array(tape.constants, np.float64)
    if not _evaluator().signatures:
        progress.report("Compiling the code that runs formulas. This happens once")
    results: Floats = _evaluator()(code, constants, rows)
    return results.reshape(given.shape[:-1])


@cache
def _evaluator() -> Any:
    from gdviz.engine.fast.caching import compiled  # Numba is slow to import

    return compiled(_evaluate_rows, _nrt=True)


def _evaluate_rows(code: Code, constants: Floats, rows: Floats) -> Floats:
    count, variables = rows.shape
    for i in range(len(code)):
        if code[i, 0] == Op.VARIABLE and code[i, 1] >= variables:
            raise ValueError("The points have fewer coordinates than the formula has variables.")
    lanes = max(1, min(BLOCK, count))
    point = np.zeros((variables, lanes))
    registers = np.empty((len(code), lanes))
    results = np.empty(count)
    for first in range(0, count, lanes):
        used = min(lanes, count - first)
        for k in range(used):
            for v in range(variables):
                point[v, k] = rows[first + k, v]
        play(code, constants, point, registers)
        for k in range(used):
            results[first + k] = registers[len(code) - 1, k]
    return results
