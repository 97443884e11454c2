"""Schedules: what share of the rate is in force, as `done` goes from 0 to 1 over the whole run.

Each decay starts at 1 and heads for `end`.
"""

from collections.abc import Callable

import numpy as np

from gdviz.engine.compiling import Number, rule

Schedule = Callable[[Number, float], Number]


@rule
def constant(done: Number, end: float) -> Number:
    return 1.0


@rule
def step(done: Number, end: float) -> Number:
    """Three equal drops, one after each quarter of the run."""
    return end ** (np.floor(4 * done) / 3)


@rule
def exponential(done: Number, end: float) -> Number:
    return end**done


@rule
def inverse_time(done: Number, end: float) -> Number:
    return 1 / (1 + (1 / end - 1) * done)


@rule
def cosine(done: Number, end: float) -> Number:
    return end + (1 - end) * (1 + np.cos(np.pi * done)) / 2


SCHEDULES: dict[str, Schedule] = {
    "constant": constant,
    "step": step,
    "exponential": exponential,
    "inverse-time": inverse_time,
    "cosine": cosine,
}
