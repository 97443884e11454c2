import math
import operator

import numpy as np
import pytest

from gdviz import progress
from gdviz.engine.fast import tape
from gdviz.engine.fast.tape import Op, Tape, evaluate, play

PARABOLA = Tape(
    np.array([[Op.VARIABLE, 0, 0], [Op.MULTIPLY, 0, 0], [Op.CONSTANT, 0, 0], [Op.ADD, 1, 2]]), np.array([5.0])
)
BINARY = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.POWER: math.pow,
    Op.MIN: min,
    Op.MAX: max,
    Op.GUARD: lambda a, b: a,
}
UNARY = {Op.NEGATE: operator.neg, Op.ABS: abs, Op.SIGN: lambda a: (a > 0) - (a < 0), Op.LN: math.log}
OPERATIONS = list(Op)[2:]


def single(op):
    return Tape(np.array([[Op.VARIABLE, 0, 0], [Op.VARIABLE, 1, 0], [op, 0, 1]]), np.zeros(0))


def by_the_math_module(op, a, b):
    try:
        return BINARY[op](a, b) if op in BINARY else (UNARY.get(op) or getattr(math, op.name.lower()))(a)
    except (ValueError, ZeroDivisionError):
        return math.nan


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_each_operation_matches_the_math_module_and_is_nan_where_that_raises(op):
    numbers = [-2.5, -2.0, -1.0, -0.3, 0.0, 0.5, 1.0, 3.0]
    points = [(a, b) for a in numbers for b in numbers]
    expected = [by_the_math_module(op, a, b) for a, b in points]
    np.testing.assert_allclose(evaluate(single(op), points), expected, rtol=1e-14)


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_no_operation_brings_a_point_back_into_the_domain(op):
    points = [(math.nan, 0.0), (math.nan, 1.0)] + ([(1.0, math.nan), (0.0, math.nan)] if op in BINARY else [])
    assert np.isnan(evaluate(single(op), points)).all()


@pytest.mark.parametrize("shape", [(), (0,), (1,), (tape.BLOCK + 1,), (7, 41)])
def test_results_take_the_shape_of_the_points(shape):
    x = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_array_equal(evaluate(PARABOLA, x[..., None]), x * x + 5, strict=True)


def test_any_kind_of_array_uses_the_one_compiled_version():
    read_only = np.arange(6.0).reshape(6, 1)
    read_only.flags.writeable = False
    for points in (read_only, read_only[::2], read_only.astype(np.int32), read_only.astype(np.float32)):
        np.testing.assert_array_equal(evaluate(PARABOLA, points), points[:, 0] ** 2 + 5)
    assert len(tape._evaluator().signatures) == 1


def test_only_the_first_use_says_that_it_compiles():
    tape._evaluator.cache_clear()
    first, second = progress.Job(), progress.Job()
    for job in (first, second):
        job.run(lambda: evaluate(PARABOLA, [1.0]))
    assert (first.label.split()[0], second.label) == ("Compiling", "Working")


def test_a_point_with_too_few_coordinates_is_an_error():
    with pytest.raises(ValueError, match="fewer coordinates"):
        evaluate(single(Op.ADD), [1.0])


def test_a_slice_of_joined_tapes_plays_by_itself():
    joined = np.concatenate([single(Op.SIN).code, PARABOLA.code])
    registers = np.zeros((9, 2))
    play(joined[3:], PARABOLA.constants, np.array([[2.0, -3.0]]), registers)
    assert registers[3].tolist() == [9.0, 14.0]
