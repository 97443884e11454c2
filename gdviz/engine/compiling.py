"""What lets one piece of arithmetic serve both loops: on whole arrays in the plain one, and compiled in `fast/`."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gdviz.engine.fast.inlining import ForInlining

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Number = Any  # one float inside the compiled loop, or a whole NumPy array outside it
Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: it would drop the checks for NaN, and a lane would stop matching a single run bit for bit.
OPTIONS: Any = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
IN_LINE: Any = {"forceinline": True, "pipeline_class": ForInlining, **OPTIONS}


def rule(function: Function) -> Function:
    """Let compiled code call `function`. It stays an ordinary Python function too."""
    return register_jitable(**IN_LINE)(function)


def exp(x: Number) -> Number:
    """NumPy's exp, under a name for which the compiled loop has a quicker version."""
    return np.exp(x)


def tanh(x: Number) -> Number:
    """NumPy's tanh, likewise."""
    return np.tanh(x)
