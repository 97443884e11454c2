"""The little that the engine needs from Numba. Nothing here is about gradient descent."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Number = Any  # one float inside the compiled loop, or a whole NumPy array outside it
Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would drop the checks for NaN, and a lane would stop matching a single run bit for bit.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def rule(function: Function) -> Function:
    """Let compiled code call `function`, inlined. It stays an ordinary Python function too."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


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


def _reserve(_context: Any, rows: Any, columns: Any) -> Any:
    if not (isinstance(rows, types.IntegerLiteral) and isinstance(columns, types.IntegerLiteral)):
        return None
    kind, shape = types.Array(types.float64, 2, "C"), (rows.literal_value, columns.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        room = cgutils.alloca_once(builder, context.get_data_type(types.float64), size=max(1, shape[0] * shape[1]))
        sizes, strides = ([context.get_constant(types.intp, n) for n in pair] for pair in (shape, (8 * shape[1], 8)))
        context.populate_array(array, data=room, shape=sizes, strides=strides, itemsize=8, meminfo=None)
        return array._getvalue()

    return kind(rows, columns), emit


# scratch(rows, columns) is an uninitialised array of fixed size on the stack. The compiler then knows that nothing
# else overlaps it, and keeps a small one in registers, which about doubles the speed of SGD.
scratch: Callable[[int, int], Array] = intrinsic(prefer_literal=True)(_reserve)


def _hint(_context: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(types.intp), emit


_prefetch: Callable[[int], None] = intrinsic(_hint)


@rule
def fetch_early(row: Array, width: int) -> None:
    """Start bringing a row in from memory. Shuffled rows lie far apart, and waiting for each would take most time."""
    for j in range(0, width, 8):
        _prefetch(row.ctypes.data + 8 * j)
    _prefetch(row.ctypes.data + 8 * width - 8)


def fingerprint(folder: Path = Path(__file__).parent) -> str:
    """A hash of the engine's sources. Numba's own cache would not notice a changed rule in another file."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:12]


def compiled(function: Function, *shape: object) -> Function:
    """Compile `function` on its first call, and keep it on disk under its shape and the engine's fingerprint."""
    function.__qualname__ = "_".join(map(str, [function.__name__, *shape, fingerprint()]))
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
