"""A function that a user gave as Python code. Only `gdviz.explore` makes one: no text ever becomes code."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdviz import limits
from gdviz.engine.fast.tape import Floats
from gdviz.engine.models import Coded
from gdviz.errors import InputError
from gdviz.text import count, digits_apart, number

Code = Callable[..., Any]
_DOMAIN_ERRORS = ("math domain error", "expected a")  # how the math module's messages begin, before and since 3.14


@dataclass(frozen=True, eq=False)
class OwnFunction:
    text: str
    variables: tuple[str, ...]
    start: tuple[float, ...]  # where it was first tried, which also sets the scale of its differences
    value: Callable[[Floats], float]
    gradient: Callable[[Floats], Floats] | None
    precision: float  # of its values, which may be float32
    kinks = ()  # none are known, since code cannot be read as a formula can

    @property
    def model(self) -> Coded:
        size = len(self.variables)
        return Coded(self._slope, size, 1 if self.gradient else 2 * size)

    @np.errstate(all="ignore")
    def value_at(self, points: ArrayLike) -> Floats:
        """(..., variables) in, (...) out."""
        given = np.asarray(points, dtype=float)
        return np.array([self.value(point) for point in given.reshape(-1, given.shape[-1])]).reshape(given.shape[:-1])

    @np.errstate(all="ignore")
    def gradient_at(self, points: ArrayLike) -> Floats:
        """(..., variables) in, (..., variables) out."""
        given = np.asarray(points, dtype=float)
        return np.array([self._slope(point) for point in given.reshape(-1, given.shape[-1])]).reshape(given.shape)

    @np.errstate(all="ignore")
    def hessian_at(self, point: Floats) -> Floats:
        """By differences of the gradient. What is no more than their rounding counts as 0."""
        nudges = self._nudges(point, 1 / 4)
        ahead, behind = self.gradient_at([point + np.diag(nudges), point - np.diag(nudges)])
        noise = 8 * self.precision * np.abs(ahead)
        if self.gradient is None:
            noise += 8 * self.precision * abs(self.value(point)) / self._nudges(point, 1 / 3)
        hessian = np.where(np.abs(ahead - behind) <= noise, 0.0, ahead - behind) / (2 * nudges[:, None])
        return np.asarray((hessian + hessian.T) / 2)

    def domain_fault(self, point: ArrayLike) -> str | None:
        return "your function gives no number there" if np.isnan(self.value_at(point)) else None

    def _nudges(self, point: Floats, power: float) -> Floats:
        least = min(max(map(abs, self.start)), 1.0) or 1.0
        return np.asarray(self.precision**power * np.maximum(np.abs(point), least))

    def _beside(self, point: Floats, nudges: Floats) -> Floats:
        """The values with each variable nudged in turn."""
        values, moved = [], point.copy()
        for j, (here, nudge) in enumerate(zip(point.tolist(), nudges.tolist(), strict=True)):
            moved[j] = here + nudge
            values.append(self.value(moved))
            moved[j] = here
        return np.array(values)

    def _slope(self, point: Floats) -> Floats:
        if self.gradient:
            return self.gradient(point)
        nudges = self._nudges(point, 1 / 3)
        return (self._beside(point, nudges) - self._beside(point, -nudges)) / (2 * nudges)

    @np.errstate(all="ignore")
    def check_gradient(self) -> None:
        """At the start and at two points near it, since a slip can vanish at a round number.

        The true slope lies among the slopes measured on either side, even on a kink.
        """
        start = np.array(self.start)
        shifts = np.random.default_rng(0).uniform(-1, 1, (2, len(start))) * 0.05 * self._nudges(start, 0)
        for point in (start, *(start + shifts)):
            nudges, here, given = self._nudges(point, 1 / 3), self.value(point), self._slope(point)
            sides = np.array([(self._beside(point, by * nudges) - here) / (by * nudges) for by in (1, -1, 4, -4)])
            measured = sides[:2].mean(axis=0)
            doubt = np.ptp(sides, axis=0) + 1e-6 * np.abs(measured) + 1000 * self.precision * abs(here) / nudges
            for j in np.flatnonzero(np.isfinite(doubt) & ~(np.abs(given - measured) <= doubt))[:1]:
                digits = digits_apart(given[j], measured[j], 4)
                where = (
                    "at the start"
                    if point is start
                    else f"near the start, at {self.variables[j]} = {number(point[j], 6)},"
                )
                raise InputError(
                    f"The gradient does not match the function. For {self.variables[j]} (coordinate {j}), {where} it"
                    f" gives {number(given[j], digits)}, and finite differences give {number(measured[j], digits)}.",
                    "gradient",
                )

    def sliced(self, through: Floats, axes: Sequence[int]) -> "OwnFunction":
        """As a function of these variables alone, with the others held at a point."""

        def whole(point: Floats) -> Floats:
            moved = through.copy()
            moved[list(axes)] = point
            return moved

        return replace(
            self,
            variables=tuple(self.variables[j] for j in axes),
            start=tuple(self.start[j] for j in axes),
            value=lambda point: self.value(whole(point)),
            gradient=self.gradient and (lambda point: self._slope(whole(point))[list(axes)]),
        )


def _required(code: Code) -> list[str]:
    """The names of the arguments that it cannot do without."""
    try:
        parameters = inspect.signature(code).parameters.values()
    except ValueError:  # written in C
        return []
    return [one.name for one in parameters if one.default is one.empty and "POSITIONAL_" in one.kind.name]


def _caller(code: Code, size: int, lone: bool, setting: str) -> Callable[[Floats], Any]:
    """It gets one array, a copy. Or a number for each argument, if it has several or the start was a lone number."""
    needed = len(_required(code))
    if needed > 1 and needed != size:
        raise InputError(f"The {setting} takes {needed} arguments, and start has {count(size, 'number')}.", "start")
    return (lambda point: code(*point)) if needed > 1 or lone else (lambda point: code(point.copy()))


def _numbers(found: Any, size: int, setting: str) -> Floats:
    try:
        values = np.asarray(found)
        if values.size == size and values.dtype.kind in "fiu":
            return values.astype(float).ravel()
        what = count(values.size, "number") if values.dtype.kind in "fiu" else f"a {type(found).__name__}"
    except ValueError:
        what = "lists of different lengths"
    raise InputError(f"The {setting} must return {count(size, 'number')}, and returned {what}.", setting)


def _forgiving(call: Callable[[Floats], Any], nothing: Any) -> Callable[[Floats], Any]:
    """Python's math module raises where NumPy gives inf or NaN. Away from the start, that is a run's result."""

    def forgiving(point: Floats) -> Any:
        try:
            return call(point)
        except OverflowError:
            return nothing + np.inf
        except ValueError as error:
            if type(error) is ValueError and str(error).startswith(_DOMAIN_ERRORS):
                return nothing + np.nan
            raise

    return forgiving


@np.errstate(all="ignore")
def own_function(code: Code, gradient: Code | None, start: tuple[float, ...], lone: bool) -> OwnFunction:
    """`lone` says that the start was one number, and not a list of them."""
    size, point, names = len(start), np.array(start), _required(code) or ["p"]
    if size > limits.OWN_VARIABLES:
        raise InputError(f"start has {size:,} numbers, and the limit is {limits.OWN_VARIABLES:,}.", "start")
    call = _caller(code, size, lone, "function")
    first = call(point)
    if not np.array_equal(_numbers(first, 1, "function"), _numbers(call(point), 1, "function"), equal_nan=True):
        raise InputError("The function gave two values at one point. gdviz replays runs, so it must not be random.")
    height, slope = _forgiving(call, 0.0), None

    def value(point: Floats) -> float:
        found = height(point)
        if isinstance(found, complex):  # as Python's own (-1) ** 0.5 is
            return np.nan
        return float(found if isinstance(found, float) else _numbers(found, 1, "function")[0])

    if gradient:
        (call_gradient := _caller(gradient, size, lone, "gradient"))(point)
        slope = _forgiving(call_gradient, np.zeros(size))
    name, kind = getattr(code, "__name__", ""), np.asarray(first).dtype
    function = OwnFunction(
        text=f"{name}({', '.join(names)}), in Python" if name.isidentifier() else "your Python function",
        variables=tuple(names) if len(names) > 1 or lone else tuple(f"{names[0]}[{j}]" for j in range(size)),
        start=start,
        value=value,
        gradient=slope and (lambda point: _numbers(slope(point), size, "gradient")),
        precision=float(np.finfo(np.float32 if kind == np.float32 else float).eps),
    )
    if gradient:
        function.check_gradient()
    return function
