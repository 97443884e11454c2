import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

from gdviz.errors import InputError
from gdviz.tables.dataset import make_dataset
from gdviz.tables.design import make_design
from gdviz.tables.reader import read_table

A, B, Y = np.random.default_rng(0).normal([[50], [-3], [7]], [[10], [0.1], [2]], (3, 40))


def design(columns, degree=1, standardize=True, scale_target=False, holdout=0.0, seed=0):
    dataset = make_dataset(read_table(pd.DataFrame(columns)), tuple(name for name in columns if name != "y"), "y")
    return make_design(dataset, degree, standardize, scale_target, holdout, seed)


@pytest.mark.parametrize("rows", [40, 30_000])
def test_inputs_are_standardized_and_the_target_is_left_alone(rows):
    a, b, y = (np.resize(column, rows) for column in (A, B, Y))
    expected = np.c_[StandardScaler().fit_transform(np.c_[a, b]), y]
    np.testing.assert_allclose(design({"a": a, "b": b, "y": y}).table, expected, atol=1e-11)


def test_without_standardizing_the_numbers_are_untouched():
    assert np.array_equal(design({"a": A, "y": Y}, standardize=False).table, np.c_[A, Y])


def test_scaling_is_learned_on_the_training_rows_alone():
    found = design({"a": A, "y": Y}, degree=2, scale_target=True, holdout=0.25)
    values, held = np.c_[A, (A - A[found.rows].mean()) ** 2, Y], found.held_out
    scaler = StandardScaler().fit(values[~held])
    assert (held.sum(), found.rows.tolist()) == (10, np.flatnonzero(~held).tolist())
    assert found.table == pytest.approx(scaler.transform(values[~held]))
    assert found.test_table == pytest.approx(scaler.transform(values[held]))
    assert found.in_target_units(found.test_table[:, -1]) == pytest.approx(Y[held])


def test_the_seed_picks_the_held_out_rows():
    first, again, other = (design({"a": A, "y": Y}, holdout=0.5, seed=seed).held_out.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_categories_get_no_powers_and_weights_come_back_in_own_units():
    found = design({"a": A, "side": np.where(B > -3, "right", "left"), "y": Y}, degree=3)
    assert found.names == ("a", "a^2", "a^3", "side=right")
    w = np.array([1.0, 2, -3, 4, 5])
    assert np.c_[np.ones(40), A, A**2, A**3, B > -3] @ found.own_units(w) == pytest.approx(
        w[0] + found.table[:, :-1] @ w[1:]
    )


@pytest.mark.parametrize(("scale", "offset"), [(1e300, 0), (1e-300, 0), (4e307, 0), (1, 1e12)])
def test_extreme_inputs_standardize_like_ordinary_ones(scale, offset):
    a = np.array([-4.0, -1, 0, 2, 4, 4])
    table = design({"a": a * scale + offset, "y": Y[:6]}).table
    assert table[:, 0] == pytest.approx((a - a.mean()) / a.std(), abs=1e-4 if offset else 1e-14)


def test_an_input_that_is_constant_in_training_becomes_zeros():
    held = design({"a": A, "y": Y}, holdout=0.25).held_out
    assert not design({"a": np.where(held, A, 0.1), "y": Y}, holdout=0.25).table[:, 0].any()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"a": A * 1e100, "y": Y}, {"standardize": False}, "“a” are too large.*standardize"),
        ({"a": A * 1e-100, "y": Y}, {"standardize": False}, "“a” are too small"),
        ({"a": A, "y": Y * 1e300}, {}, "“y” are too large"),
        ({"a": A * 1e200, "y": Y}, {"degree": 2}, r"“a\^2” are too large.*Lower the degree"),
        ({"a": A * 1e-200, "y": Y}, {"degree": 2}, r"“a\^2” are too small.*Lower the degree"),
        ({"a": A, "a^2": B, "y": Y}, {"degree": 2}, "both a column and a power"),
        ({**{f"x{j}": A + j for j in range(11)}, "y": Y}, {"degree": 20}, "makes 220 inputs"),
        ({"a": A[:3], "y": Y[:3]}, {"holdout": 0.6}, "fewer than 2 of the 3 rows"),
        ({"a": A, "y": np.arange(40) == 1}, {"holdout": 0.9}, "only one class"),
    ],
)
def test_refusals(columns, options, message):
    with pytest.raises(InputError, match=message):
        design(columns, **options)
