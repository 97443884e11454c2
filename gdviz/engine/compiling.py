"""The little that the engine needs from Numba. Nothing here is about gradient descent."""

import hashlib
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Number = Any  # one float inside the compiled loop, or a whole NumPy array outside it
Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would drop the checks for NaN, and a lane would stop matching a single run bit for bit.
_OPTIONS: Any = {"error_model": "numpy", "_nrt": False}
_IN_LINE: Any = {"forceinline": True, **_OPTIONS}


def rule(function: Function) -> Function:
    """Let compiled code call `function`, inlined. It stays an ordinary Python function too."""
    return register_jitable(**_IN_LINE)(function)


def pasted(function: Function) -> Function:
    """A rule whose source is pasted into its caller before compiling, so that its loops have known lengths."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def one_of(rules: Sequence[Callable[..., None]]) -> Callable[[int, tuple[Any, ...]], None]:
    """A rule that calls `rules[index](*arguments)`, so that choosing another one needs no compiling."""
    first = rules[0]
    if len(rules) == 1:
        return rule(lambda index, arguments: first(*arguments))
    others = one_of(rules[1:])
    return rule(lambda index, arguments: first(*arguments) if index == 0 else others(index - 1, arguments))


def _instruction(typer: Callable[..., Any]) -> Any:
    """A function for compiled code only. `typer` checks the arguments' types and says what LLVM code to emit."""
    return intrinsic(prefer_literal=True)(typer)


def _reserve(_context: Any, rows: Any, columns: Any) -> Any:
    if not (isinstance(rows, types.IntegerLiteral) and isinstance(columns, types.IntegerLiteral)):
        return None
    kind, shape = types.Array(types.float64, 2, "C"), (rows.literal_value, columns.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        room = cgutils.alloca_once(builder, context.get_data_type(types.float64), size=max(1, shape[0] * shape[1]))
        room.align = 64  # so that no vector of lanes straddles two cache lines
        sizes, strides = ([context.get_constant(types.intp, n) for n in pair] for pair in (shape, (8 * shape[1], 8)))
        context.populate_array(array, data=room, shape=sizes, strides=strides, itemsize=8, meminfo=None)
        return array._getvalue()

    return kind(rows, columns), emit


# scratch(rows, columns) is an uninitialised array of fixed size on the stack. The compiler then knows that nothing
# else overlaps it, and keeps a small one in registers, which about doubles the speed of SGD.
scratch: Callable[[int, int], Array] = _instruction(_reserve)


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


def exp(x: Number) -> Number:
    """NumPy's exp. Compiled code gets plain arithmetic instead, since a library call cannot be vectorised."""
    return np.exp(x)


def tanh(x: Number) -> Number:
    """NumPy's tanh, likewise."""
    return np.tanh(x)


@overload(tanh, jit_options=_IN_LINE)
def _tanh_in_line(x: Number) -> Callable[[Number], Number]:
    def arithmetic(x: Number) -> Number:
        return 1.0 - 2.0 / (exp(2.0 * x) + 1.0)

    return arithmetic


@overload(exp, jit_options=_IN_LINE)
def _exp_in_line(x: Number) -> Callable[[Number], Number]:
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


def fingerprint(folder: Path = Path(__file__).parent) -> str:
    """A hash of the engine's sources. Numba's own cache would not notice a changed rule in another file."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))).hexdigest()[:12]


# Taken on import: a file that is edited later must not lend its name to the rules already loaded.
_FINGERPRINT = fingerprint()


def read_only(array: NDArray[Any], kind: type) -> NDArray[Any]:
    """Numba compiles again for each layout, and for read-only arrays. This gives it one kind, seldom by copying."""
    view: NDArray[Any] = np.require(array, kind, ["C_CONTIGUOUS", "ALIGNED"]).view()
    view.flags.writeable = False
    return view


def compiled(function: Function, *shape: object) -> Function:
    """Compile `function` on its first call, and keep it on disk under its shape and the engine's fingerprint."""
    function.__qualname__ = "_".join(map(str, [function.__name__, *shape, _FINGERPRINT]))
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
