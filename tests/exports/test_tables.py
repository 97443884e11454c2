"""The tables, and their CSV."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.exports.spreadsheet import inert, to_csv
from gdviz.tables.samples import sample_path

STUDY = pd.read_csv(sample_path("study"))


@pytest.fixture(scope="module")
def study():
    return gdviz.compare(STUDY, x="hours", y="grade", rate=0.1, batch_size=10, epochs=20)


def test_history_follows_batch_descent_worked_by_hand(study):
    history = study.history().query("method == 'batch'")
    inputs = np.column_stack([np.ones(60), (STUDY.hours - STUDY.hours.mean()) / STUDY.hours.std(ddof=0)])
    weights = np.zeros(2)
    for row in history.itertuples():
        misses = inputs @ weights - STUDY.grade
        assert [row.w0, row.w1, row.cost] == pytest.approx([*weights, np.mean(misses**2) / 2])
        assert row.intercept + row.coef_hours * STUDY.hours[0] == pytest.approx(inputs[0] @ weights)
        weights = weights - 0.1 * inputs.T @ misses / 60
    assert history.epoch.tolist() == list(range(21))


def test_history_ends_where_each_run_does(study):
    last = study.history().groupby("run", sort=False).last()
    assert last["update"].tolist() == [20, 120, 1200]
    assert last.rows_seen.tolist() == [1200] * 3
    assert last.coef_hours.tolist() == pytest.approx([run.coefficients["hours"] for run in study.runs], rel=1e-14)


def test_results_hold_the_runs_and_the_exact_fit(study):
    results = study.results().set_index("run")
    assert results.index.tolist() == ["Batch", "Mini-batch", "SGD", "Exact", "Exact, 95% low", "Exact, 95% high"]
    assert results.loc["Exact", ["coef_hours", "intercept"]].tolist() == pytest.approx(
        np.polyfit(STUDY.hours, STUDY.grade, 1)
    )
    assert results.loc["Exact", "r2"] == pytest.approx(STUDY.hours.corr(STUDY.grade) ** 2)
    assert results.coef_hours.tail(2).tolist() == list(study.optimum.intervals[1])


def test_predictions_hold_the_chosen_columns_with_their_lines():
    table = b"who,day,team,line\nA,2024-01-01,red,3\nB,2024-01-03,blue,4\nC,,red,9\nD,2024-01-04,red,8\n"
    table += b"E,2024-01-08,green,7\nF,2024-01-09,blue,12\nG,2024-01-11,green,13\n"
    result = gdviz.compare(table, x=["day", "team"], y="line", method="batch")
    rows = result.predictions()
    assert rows.columns[:4].tolist() == ["line_", "day", "team", "line"]
    assert rows.iloc[2, :4].tolist() == [5, "2024-01-04", "red", 8]
    assert rows.team.tolist() == ["red", "blue", "red", "green", "blue", "green"]
    assert rows["Exact prediction"].tolist() == pytest.approx(result.predict(rows)["Exact"].tolist())
    assert (rows["Batch prediction"] + rows["Batch residual"]).tolist() == pytest.approx(rows.line.tolist())


def test_predicted_classes_agree_with_the_metrics_on_held_out_rows():
    result = gdviz.compare(sample_path("exam"), x="hours", y="passed", holdout=0.25)
    held = result.predictions().query("held_out")
    assert len(held) == 30
    assert (held.passed == held["SGD prediction"]).mean() == result.results().test_accuracy[2]
    assert ((held["SGD probability"] > 0.5) == (held["SGD prediction"] == "yes")).all()


def test_a_formulas_tables_follow_its_path():
    result = gdviz.explore("x^2 + 5", start=[6], rate=0.25, steps=3)
    assert result.history()[["step", "x", "value"]].to_numpy().tolist() == [
        [step, 6 / 2**step, 36 / 4**step + 5] for step in range(4)
    ]
    assert result.results().loc[0, ["rate_limit", "x"]].tolist() == [1, 0.75]


@pytest.mark.parametrize("table", ["history", "results", "predictions"])
def test_csv_keeps_every_digit(study, table, tmp_path):
    study.to_csv(tmp_path / "out.csv", table)
    written = getattr(study, table)().select_dtypes("float")
    read = pd.read_csv(tmp_path / "out.csv")[written.columns]
    np.testing.assert_array_equal(read.to_numpy(float), written.to_numpy())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("=1+1", "'=1+1"),
        ("+A1", "'+A1"),
        ("-2+3", "'-2+3"),
        ("@SUM(A1)", "'@SUM(A1)"),
        (" =1", "' =1"),
        ("a;=1", "a;'=1"),
        ("a\n=1", "a\n'=1"),
        ("-1.5", "-1.5"),
        ("team=red", "team=red"),
    ],
)
def test_a_formula_stays_text(text, expected):
    assert inert(text) == expected


def test_csv_guards_names_and_cells_and_leaves_numbers_alone():
    frame = pd.DataFrame({"=a": ["=1+1", 'é "b"', None], "n": [-1.5, -np.inf, np.nan]})
    assert to_csv(frame).startswith(b"\xef\xbb\xbf")
    rows = list(csv.reader(io.StringIO(to_csv(frame).decode("utf-8-sig"))))
    assert rows == [["'=a", "n"], ["'=1+1", "-1.5"], ['é "b"', ""], ["", ""]]


def test_the_history_of_a_small_run_has_every_update():
    a = np.linspace(0, 1, 30)
    table = pd.DataFrame({"a": a, "y": np.sin(9 * a)})
    history = gdviz.compare(table, x="a", y="y", method="sgd", rate=0.05, shuffle=False, standardize=False).history()
    w, path = np.zeros(2), [np.zeros(2)]
    for x, y in table.to_numpy().tolist() * 50:
        w = w - 0.05 * (w[0] + w[1] * x - y) * np.array([1, x])
        path.append(w)
    assert history["update"].tolist() == list(range(1501))
    assert history[["intercept", "coef_a"]].to_numpy() == pytest.approx(np.array(path))


def test_a_function_s_history_has_every_step_of_each_foil_and_a_long_one_is_thinned():
    result = gdviz.explore("x^2 + x*y + y^2", start=[3, 1], rate=0.001, steps=700, sequential=True, guess=True)
    for run, (_, rows) in zip(result.runs, result.history().groupby("run", sort=False), strict=True):
        assert rows.step.tolist() == list(range(701))
        assert rows[["x", "y"]].to_numpy()[run.history.updates] == pytest.approx(run.history.weights)
    long = gdviz.explore("x^2", start=[3], rate=0.001, steps=100_001).history()
    assert len(long) < 600 and long.step.iloc[-1] == 100_001
