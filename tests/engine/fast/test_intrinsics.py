import numba
import numpy as np

import gdviz.engine.fast.intrinsics  # noqa: F401  (it gives exp and tanh their compiled versions)
from gdviz.engine.compiling import exp, tanh


@numba.njit
def in_line(x):
    return np.array([exp(value) for value in x]), np.array([tanh(value) for value in x])


def test_compiled_exp_and_tanh_agree_with_numpy():
    rng = np.random.default_rng(0)
    x = np.r_[rng.uniform(-700, 700, 50_000), rng.normal(size=50_000), rng.normal(size=100) * 1e-9]
    powers, curves = in_line(x)
    assert (np.abs(powers / np.exp(x) - 1) < 3e-16 * (3 + np.abs(x))).all()
    assert np.abs(curves - np.tanh(x)).max() < 1e-15


def test_compiled_exp_and_tanh_saturate_and_pass_on_nan():
    powers, curves = in_line(np.array([0, 710, 1e200, -750, -1e200, np.nan]))
    assert np.array_equal(powers, [1, np.inf, np.inf, 0, 0, np.nan], equal_nan=True)
    assert np.array_equal(curves, [0, 1, 1, -1, -1, np.nan], equal_nan=True)
