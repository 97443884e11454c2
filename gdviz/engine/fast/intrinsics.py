"""What the compiled loop needs from the processor, and Numba does not offer. Nothing here is about gradient descent."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from gdviz.engine.compiling import Array, Number, exp, rule, tanh
from gdviz.engine.fast.inlining import IN_LINE


def _instruction(typer: Callable[..., Any]) -> Any:
    """A function for compiled code only. `typer` checks the arguments' types and says what LLVM code to emit."""
    return intrinsic(typer)


def _reserve(_context: Any, rows: Any, columns: Any) -> Any:
    kind = types.Array(types.float64, 2, "C")

    def emit(context: Any, builder: Any, _signature: Any, shape: Any) -> Any:
        array, whole = context.make_array(kind)(context, builder), cgutils.intp_t
        room = builder.alloca(ir.DoubleType(), size=builder.add(builder.mul(*shape), whole(8)))
        room.align = 64
        # Row 1, the first weight after the intercept, starts a cache line, and so no vector straddles two.
        data = builder.gep(room, [builder.and_(builder.neg(shape[1]), whole(7))], inbounds=True)
        strides = [builder.mul(shape[1], whole(8)), whole(8)]
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=8, meminfo=None)
        return array._getvalue()

    return kind(types.intp, types.intp), emit


# scratch(rows, columns) is an uninitialised array on the stack. The compiler then knows that nothing else overlaps it,
# and keeps a small one of fixed size in registers, which about doubles the speed of SGD.
scratch: Callable[[int, int], Array] = _instruction(_reserve)


def _add_products(_context: Any, target: Any, a: Any, b: Any, factor: Any) -> Any:
    kinds, vector = (target, a, b, factor), ir.VectorType(ir.DoubleType(), 8)

    def emit(context: Any, builder: Any, _signature: Any, operands: Any) -> None:
        def address(kind: Any, operand: Any) -> Any:
            array, first = cgutils.unpack_tuple(builder, operand)
            data = context.make_array(kind[0])(context, builder, array).data
            return builder.bitcast(builder.gep(data, [first], inbounds=True), vector.as_pointer())

        def eight(kind: Any, operand: Any) -> Any:
            if kind != types.float64:
                return builder.load(address(kind, operand), align=8)
            one = builder.insert_element(vector(None), operand, cgutils.int32_t(0))
            return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, 8)(None))

        target, a, b, factor = map(eight, kinds, operands)
        total = builder.fadd(target, builder.fmul(builder.fmul(a, b), factor))
        builder.store(total, address(kinds[0], operands[0]), align=8)

    return types.void(*kinds), emit


# add_eight(target, a, b, factor) is target += a × b × factor on eight neighbouring numbers at once. An operand is
# (array, the place of the first of them), or one number for all eight.
add_eight: Callable[..., None] = _instruction(_add_products)


def _hint(_context: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(types.intp), emit


_prefetch: Callable[[int], None] = _instruction(_hint)


@rule
def fetch_early(row: Array, width: int) -> None:
    """Start bringing a row in from memory. Shuffled rows lie far apart, and waiting for each would take most time."""
    for j in range(0, width, 8):
        _prefetch(row.ctypes.data + 8 * j)
    _prefetch(row.ctypes.data + 8 * width - 8)


def _expect(_context: Any, condition: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(cgutils.bool_t, [cgutils.bool_t] * 2)
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [arguments[0], cgutils.false_bit])

    return types.boolean(types.boolean), emit


# `if skippable(condition):` is a real jump. Left alone, the compiler runs a short body every time and then discards
# its result, and each step of SGD waits for a division that it does not need.
skippable: Callable[[bool], bool] = _instruction(_expect)


def _fuse(_context: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.f64"), arguments)

    return types.float64(types.float64, types.float64, types.float64), emit


_times_plus: Callable[[float, float, float], float] = _instruction(_fuse)
_LOG2_E = math.log2(math.e)
_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(13))  # Taylor's, for 2ʳ


@overload(tanh, jit_options=IN_LINE)
def _tanh_in_line(x: Number) -> Callable[[Number], Number]:
    def arithmetic(x: Number) -> Number:
        return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)

    return arithmetic


@overload(exp, jit_options=IN_LINE)
def _exp_in_line(x: Number) -> Callable[[Number], Number]:
    """Plain arithmetic, since a call to the library cannot be vectorised."""

    def arithmetic(x: Number) -> Number:
        """eˣ = 2ᵏ·2ʳ, with k whole and |r| ≤ ½. The error is about that of rounding x, which must be finite."""
        k = np.rint(x * _LOG2_E)
        r, c = x * _LOG2_E - k, _SERIES
        # Estrin's scheme: the three parts do not wait for one another.
        r2 = r * r
        r4 = r2 * r2
        low = _times_plus(_times_plus(c[3], r, c[2]), r2, _times_plus(c[1], r, c[0]))
        middle = _times_plus(_times_plus(c[7], r, c[6]), r2, _times_plus(c[5], r, c[4]))
        high = _times_plus(_times_plus(c[11], r, c[10]), r2, _times_plus(c[12], r4, _times_plus(c[9], r, c[8])))
        # Adding 2⁵² leaves k + 1023 in the lowest bits. Shifted into the exponent, they spell 2ᵏ, 0 or infinity.
        bits = np.float64(min(max(k, -1023.0), 1024.0) + (2.0**52 + 1023)).view(np.int64)
        return _times_plus(high, r4 * r4, _times_plus(middle, r4, low)) * np.int64(bits << 52).view(np.float64)

    return arithmetic
