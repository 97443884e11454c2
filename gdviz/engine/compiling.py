"""What lets one piece of arithmetic serve both loops: on whole arrays in the plain one, and compiled in `fast/`."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Number = Any  # one float inside the compiled loop, or a whole NumPy array outside it
Function = TypeVar("Function", bound=Callable[..., Any])

# Functions that Numba has yet to be told of, each with whether to inline it. Numba is slow to import, and a small job
# never needs it.
UNDECLARED: list[tuple[Callable[..., Any], bool]] = []


def rule(function: Function) -> Function:
    """Let compiled code call `function`. It stays an ordinary Python function too."""
    UNDECLARED.append((function, True))
    return function


def subroutine(function: Function) -> Function:
    """A rule that is too long to be copied into each place that calls it."""
    UNDECLARED.append((function, False))
    return function


def exp(x: Number) -> Number:
    """NumPy's exp, under a name for which the compiled loop has a quicker version."""
    return np.exp(x)


def tanh(x: Number) -> Number:
    """NumPy's tanh, likewise."""
    return np.tanh(x)
