"""However a path was printed or saved, the same numbers are read from it."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from gdviz import InputError, limits
from gdviz.checking.path import make_path
from gdviz.checking.reading import read_columns

PATH = np.array([[0.0, 0.0], [0.65, -3.51], [1.12, -5.92], [1.45, -7.57], [1.69, -8.7]])
COSTS = np.array([2191.5, 1091.25, 561.75, 312.5, 195.25])
FRAME = pd.DataFrame(PATH, columns=["b", "w"])


def read(source):
    return make_path(read_columns(source), ("hours",), True)


def lines(form):
    return "".join(form(10 * i, b, w, cost) + "\n" for i, ((b, w), cost) in enumerate(zip(PATH, COSTS, strict=True)))


def saved():
    np.savetxt(file := io.StringIO(), PATH, header="b w")
    return file.getvalue()


WEIGHTS = {
    "array": PATH,
    "float32": PATH.astype(np.float32),
    "column vectors": list(PATH[:, :, None]),
    "pairs": [(b, np.array([w])) for b, w in PATH],
    "dicts": FRAME.assign(loss=COSTS).to_dict("records"),
    "frame, by name": pd.DataFrame({"Hours": PATH[:, 1], "epoch": range(5), "intercept": PATH[:, 0]}),
    "with an index and a cost": np.c_[np.arange(5), PATH, COSTS],
    "csv": FRAME.to_csv(),
    "csv, no index": FRAME.to_csv(index=False),
    "csv, no header": FRAME.to_csv(header=False),
    "csv, no names": pd.DataFrame(PATH).to_csv(),
    "csv, no names or index": pd.DataFrame(PATH).to_csv(index=False),
    "decimal commas": FRAME.to_csv(sep=";", decimal=","),
    "PowerShell": FRAME.to_csv(lineterminator="\r\n").encode("utf-16"),
    "savetxt": saved(),
    "printed frame": str(FRAME),
    "printed array": str(PATH),
    "repr": repr(PATH),
    "list of arrays": str(list(PATH)),
    "list of tuples": str([tuple(row) for row in PATH]),
    "json": json.dumps(FRAME.to_dict("records")),
    "rows": lines(lambda i, b, w, c: str(np.array([b, w]))),
    "printed column vectors": lines(lambda i, b, w, c: f"theta = {np.array([[b], [w]])}"),
    "f-string": "Training on 60 rows\n"
    + lines(lambda i, b, w, c: f"epoch {i}: b={b}, w={w}, loss={c:,}")
    + "Final b=2",
    "of a total": lines(lambda i, b, w, c: f"Epoch [{i + 1}/50], theta0: {b:.3e} | theta1: {w:.3e} | lr: 0.01"),
    "two lines each": lines(lambda i, b, w, c: f"Iteration {i}, cost {c}\n  theta[0] = {b}  theta[1] = {w}"),
    "tensors": lines(
        lambda i, b, w, c: f"{i} tensor([{b}], requires_grad=True) tensor([[{w}]], grad_fn=<SubBackward0>)"
    ),
    "gradients": lines(lambda i, b, w, c: f"Iteration {i:4}: Cost {c:.2e} dj_dw: 1.5, dj_db: 2.5 b: {b} w: {w}"),
    "a warning": "gd.py:12: RuntimeWarning: overflow\n  w = w - 0.1 * g\n" + lines(lambda i, b, w, c: f"{b} {w}"),
}


@pytest.mark.parametrize("form", WEIGHTS)
def test_weights(form):
    path = read(WEIGHTS[form])
    assert not path.of_costs
    np.testing.assert_allclose(path.values, PATH, rtol=1e-6)


@pytest.mark.parametrize(
    "source",
    [
        COSTS,
        pd.Series(COSTS),
        str(COSTS),
        str(list(COSTS)),
        pd.Series(COSTS).to_csv(),
        pd.Series(COSTS).to_csv(index=False),
        lines(lambda i, b, w, c: f"Cost after iteration {i}: {c}"),
        lines(lambda i, b, w, c: f"{i} {c}"),
        lines(lambda i, b, w, c: f"epoch {i} train_loss={c} val_loss=3.5 acc=0.5"),
    ],
)
def test_costs(source):
    path = read(source)
    assert path.of_costs
    assert path.values[:, 0].tolist() == COSTS.tolist()


def test_the_printed_count_and_digits_are_kept():
    path = read(lines(lambda i, b, w, c: f"step {i}: b={b:.2f} w={w:.4f}"))
    assert path.labels.tolist() == [0, 10, 20, 30, 40]
    np.testing.assert_allclose(path.rounding[-1], [5e-3, 5e-5])


def test_a_path_ends_where_it_overflows():
    blown = np.vstack([PATH, [np.inf, -np.inf], *[[np.nan, np.nan]] * 20])
    for source in (blown, pd.DataFrame(blown).to_csv(), "\n".join(map(str, blown))):
        path = read(source)
        assert (path.finite_rows, len(path), path.rows_given) == (5, 6, 26)


def test_only_the_head_of_a_shortened_array_is_read():
    assert read(str(np.tile(PATH, (300, 1)))).values.tolist() == PATH[:3].tolist()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (b"", "no numbers"),
        ("it does\nnot work", "no numbers"),
        ([], "not a table of numbers"),
        (None, "not a table of numbers"),
        ([[0, 1], [2]], "rows of one length"),
        ([["a", "b"], ["c", "d"]], "not a table of numbers"),
        ([[0.5, 1]], "fewer than 2 rows"),
        ("0.5 1\n1.5 2\n3.5\n4.5 5\n", "Row 3 of the path has 1 number"),
        (-np.ones((5, 5)), "5 weights, and this model has 2"),
        ("nowhere.csv", "no file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (np.ones(limits.PATH_ROWS + 1), "more than 100,000 rows"),
        (b"1" * (limits.PATH_BYTES + 1), "larger than 10 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(source, words):
    with pytest.raises(InputError, match=words):
        read(source)
