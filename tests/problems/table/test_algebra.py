import numpy as np
import pytest

from gdviz.problems.table.algebra import invert, triangle


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (2, 5), (40, 3), (20_001, 2), (5000, 60)])
def test_the_triangle_gives_the_mean_squared_residual(rows, columns):
    rng = np.random.default_rng(0)
    table, w = rng.normal(3, 2, (rows, columns)), rng.normal(size=columns)
    root = triangle(table)
    assert np.array_equal(root, np.triu(root))
    assert root.shape == (columns + 1, columns + 1)
    expected = np.mean((w[0] + table[:, :-1] @ w[1:] - table[:, -1]) ** 2)
    assert np.sum((root @ np.r_[w, -1]) ** 2) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("noise", [1.0, 0.1, 1e-3, 1e-7])
def test_a_large_table_keeps_the_digits_of_a_close_fit(noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30_000, 4))
    y = 1 + x.sum(axis=1) + noise * rng.normal(size=len(x))
    expected = np.linalg.qr(np.c_[np.ones(len(x)), x, y], mode="r") / np.sqrt(len(x))
    assert np.abs(triangle(np.c_[x, y])) == pytest.approx(np.abs(expected), abs=1e-13)


def test_a_column_s_units_do_not_make_it_redundant():
    matrix, units = np.random.default_rng(0).normal(size=(6, 3)), np.array([1e-30, 1, 1e30])
    inverse = invert(matrix * units)
    assert inverse.solve(matrix @ [1, 2, 3]) * units == pytest.approx([1, 2, 3])
    assert inverse.root @ inverse.root.T * np.outer(units, units) == pytest.approx(np.linalg.inv(matrix.T @ matrix))
    assert not inverse.flat.size


def test_twins_and_empty_columns_are_tied():
    a, b = np.random.default_rng(0).normal(size=(2, 8))
    matrix = np.c_[a, b, 1000 * a, 0 * a]
    inverse = invert(matrix)
    assert inverse.flat.any(axis=1).tolist() == [True, False, True, True]
    assert matrix @ inverse.flat == pytest.approx(np.zeros((8, 2)), abs=1e-14)
