"""Functions such as a class meets, with their values and gradients written out, and settings such as people try."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import cbrt, cos, exp, log, pi, sign, sin, sqrt


@dataclass(frozen=True)
class Function:
    """`ending` says where the way down from a point leads. `lowest` holds minima too narrow for a grid to find."""

    text: str
    value: Callable
    gradient: Callable
    starts: tuple = (-3, 3)
    ending: Callable = lambda *point: "minimum"
    pole: float | None = None
    kink: tuple | None = None
    lowest: tuple = ()


def _where_positive(x, slope):
    return np.where(x > 0, slope, np.nan)


def _of_one_variable(a, b):
    return [
        Function(f"{a}(x - {b})^2 + 5", lambda x: a * (x - b) ** 2 + 5, lambda x: [2 * a * (x - b)], (-9, 9)),
        Function("1/2 x^2 + 1000", lambda x: x**2 / 2 + 1000, lambda x: [x]),
        Function("x^4", lambda x: x**4, lambda x: [4 * x**3]),
        Function(f"x^4 - 3x^2 + {b}x", lambda x: x**4 - 3 * x**2 + b * x, lambda x: [4 * x**3 - 6 * x + b]),
        Function("1 - e^(-x^2)", lambda x: 1 - exp(-(x**2)), lambda x: [2 * x * exp(-(x**2))]),
        Function("sin(3x) + 0.1x^2", lambda x: sin(3 * x) + 0.1 * x**2, lambda x: [3 * cos(3 * x) + 0.2 * x], (-6, 6)),
        Function("cos(x)", cos, lambda x: [-sin(x)]),
        Function("e^x - 2x", lambda x: exp(x) - 2 * x, lambda x: [exp(x) - 2]),
        Function(f"|x - {b}|", lambda x: abs(x - b), lambda x: [sign(x - b)], kink=(b,), lowest=((b,),)),
        Function("x^(2/3)", lambda x: cbrt(x) ** 2, lambda x: [2 / (3 * cbrt(x))], kink=(0,), lowest=((0,),)),
        Function("x - ln(x)", lambda x: x - log(x), lambda x: [_where_positive(x, 1 - 1 / x)], (0.1, 6)),
        Function("x ln x", lambda x: x * log(x), lambda x: [log(x) + 1], (0.1, 4)),
        Function(
            "2πr^2 + 2000/r",
            lambda r: 2 * pi * r**2 + 2000 / r,
            lambda r: [4 * pi * r - 2000 / r**2],
            (1, 20),
            lambda r: "minimum" if r > 0 else "pole",
            pole=0,
        ),
        Function(
            "x^2 + 16/x",
            lambda x: x**2 + 16 / x,
            lambda x: [2 * x - 16 / x**2],
            (-2, 6),
            lambda x: "minimum" if x > 0 else "pole",
            pole=0,
        ),
        Function(
            "x/(x^2 + 1)",
            lambda x: x / (x**2 + 1),
            lambda x: [(1 - x**2) / (x**2 + 1) ** 2],
            ending=lambda x: "minimum" if x < 1 else "endless",
        ),
        Function(
            "x^3 - 3x",
            lambda x: x**3 - 3 * x,
            lambda x: [3 * x**2 - 3],
            (-1.5, 3),
            lambda x: "minimum" if x > -1 else "endless",
        ),
        Function("x e^-x", lambda x: x * exp(-x), lambda x: [(1 - x) * exp(-x)], (0, 4), lambda x: "endless"),
        Function("sqrt(x)", sqrt, lambda x: [0.5 / sqrt(x)], (0.2, 5), lambda x: "edge"),
        Function("ln(x)", log, lambda x: [_where_positive(x, 1 / x)], (0.2, 5), lambda x: "pole", pole=0),
    ]


def _of_two_variables(a, b):
    return [
        Function(f"x^2 + {10 * a}y^2", lambda x, y: x**2 + 10 * a * y**2, lambda x, y: [2 * x, 20 * a * y], (-9, 9)),
        Function(
            f"x^2 + xy + y^2 - {b}x", lambda x, y: x**2 + x * y + y**2 - b * x, lambda x, y: [2 * x + y - b, x + 2 * y]
        ),
        Function("(x - y)^2", lambda x, y: (x - y) ** 2, lambda x, y: [2 * (x - y), 2 * (y - x)], lowest=((0, 0),)),
        Function(
            "(1 - x)^2 + 100(y - x^2)^2",
            lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
            lambda x, y: [-2 * (1 - x) - 400 * x * (y - x**2), 200 * (y - x**2)],
            (-2, 2),
            lowest=((1, 1),),
        ),
        Function(
            "(x^2 + y - 11)^2 + (x + y^2 - 7)^2",
            lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
            lambda x, y: [4 * x * (x**2 + y - 11) + 2 * (x + y**2 - 7), 2 * (x**2 + y - 11) + 4 * y * (x + y**2 - 7)],
            (-5, 5),
        ),
        Function(
            "20 + x^2 + y^2 - 10cos(2pi x) - 10cos(2pi y)",
            lambda x, y: 20 + x**2 + y**2 - 10 * cos(2 * pi * x) - 10 * cos(2 * pi * y),
            lambda x, y: [2 * x + 20 * pi * sin(2 * pi * x), 2 * y + 20 * pi * sin(2 * pi * y)],
            lowest=((0, 0),),
        ),
        Function(
            "x^4 - 2x^2 + y^2", lambda x, y: x**4 - 2 * x**2 + y**2, lambda x, y: [4 * x**3 - 4 * x, 2 * y], (-2, 2)
        ),
        Function(
            "sin(x) cos(y)", lambda x, y: sin(x) * cos(y), lambda x, y: [cos(x) * cos(y), -sin(x) * sin(y)], (-4, 4)
        ),
        Function(
            "|x| + 2|y|", lambda x, y: abs(x) + 2 * abs(y), lambda x, y: [sign(x), 2 * sign(y)], kink=(0, 0),
            lowest=((0, 0),),
        ),
        Function("x^2 - y^2", lambda x, y: x**2 - y**2, lambda x, y: [2 * x, -2 * y], ending=lambda x, y: "endless"),
        Function("e^x + y^2", lambda x, y: exp(x) + y**2, lambda x, y: [exp(x), 2 * y], ending=lambda x, y: "endless"),
    ]  # fmt: skip


def problem(seed):
    """The function, the settings, and how many times `auto` to make the rate. A seed fixes them all."""
    rng = np.random.default_rng(seed)

    def sometimes(share, values, otherwise=None):
        return values[rng.integers(len(values))] if rng.random() < share else otherwise

    variables = sometimes(0.45, [2], 1)
    family = _of_one_variable if variables == 1 else _of_two_variables
    function = sometimes(1, family(sometimes(1, [0.5, 1, 2, 5]), sometimes(1, [0.5, 1, 2])))
    start = (rng.uniform(*function.starts, variables).round(1) + 0.02).round(2)
    if variables == 2 and rng.random() < 0.2:
        start[rng.integers(2)] = 0  # on an axis, which may lead to a saddle
    half = sometimes(0.3, [1, 1, 3, 30], 0) * 1.2 * max(map(abs, function.starts))
    settings = {
        "start": sometimes(0.85, [start.tolist()]),
        "window": [-half, half] * variables if half else None,
        "optimizer": sometimes(0.6, ["momentum", "nesterov", "adagrad", "rmsprop", "adam"], "plain"),
        "rho": sometimes(0.5, [0.9], 0.99),
        "steps": sometimes(0.6, [1, 5, 20, 60, 400, 1500], 100),
        "schedule": sometimes(0.12, ["step", "exponential", "inverse-time", "cosine"], "constant"),
        "step_tolerance": sometimes(0.06, [1e-2, 1e-4], 0.0),
        "guess": bool(rng.random() < 0.05),
        "seed": seed,
    }
    return function, settings, sometimes(0.85, [0.03, 0.3, 2, 4, 7, 12, 30, 300], 1)
