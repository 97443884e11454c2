"""What a result offers to a script or a notebook."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.tables.samples import sample_path


@pytest.fixture(scope="module")
def study():
    return gdviz.compare(sample_path("study"), x="hours", y="grade")


def test_a_plain_fit_imports_no_drawing_code():
    code = f"import sys, gdviz; gdviz.compare({str(sample_path('study'))!r}).to_dict(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout.split()
    assert [name for name in modules if name.startswith(("plotly", "streamlit", "gdviz.exports", "gdviz.fig"))] == []


def test_figures_draw_each_run_to_its_end(study):
    figures = study.figures()
    assert list(figures) == ["paths", "loss", "data"]
    for run in study.runs:
        (path,) = (trace for trace in figures["paths"].data if trace.name == run.label and trace.showlegend)
        assert [path.x[-1], path.y[-1]] == pytest.approx(run.weights)
    assert figures["data"].layout.xaxis.title.text == "hours"


@pytest.mark.parametrize(
    ("sample", "settings", "view"),
    [
        ("study", {"rate": 50, "holdout": 0.2}, {"split": True, "residuals": True, "spread": True}),
        ("penguins", {"x": ["species", "bill_length_mm"], "y": "body_mass_g"}, {"gap": True, "axis": "updates"}),
        ("exam", {"x": ["hours", "sleep"], "y": "passed"}, {"zoom": True}),
    ],
)
def test_plotly_accepts_a_comparisons_figures(sample, settings, view):
    figures = gdviz.compare(sample_path(sample), **settings).figures(**view)
    assert all(figure.data and '"@' not in figure.to_json() for figure in figures.values())


@pytest.mark.parametrize("formula", ["abs(x) + sin(3x)", "(x^2 - 1)^2 + y^2"])
def test_plotly_accepts_a_formulas_figures(formula):
    figures = gdviz.explore(formula, guess=True).figures(basins=True)
    assert len(figures) == 3
    assert all(figure.data and '"@' not in figure.to_json() for figure in figures.values())


def test_predict_applies_the_fitted_equation(study):
    predicted = study.predict(pd.DataFrame({"Hours": [2, None]}))
    sgd = study.runs[2]
    assert predicted["SGD"][0] == pytest.approx(sgd.intercept + 2 * sgd.coefficients["hours"])
    assert np.isnan(predicted["Exact"][1])


def test_a_sweep_runs_each_rate(study):
    assert [trial.verdict.value for trial in study.sweep(np.array([0.001, 0.5, 3]))[0]] == [
        "slow",
        "converged",
        "diverging",
    ]


def test_to_html_saves_what_it_would_return(study, tmp_path):
    assert study.to_html(tmp_path / "page.html") is None
    assert (tmp_path / "page.html").read_bytes() == study.to_html().encode()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda result, folder: result.to_html(folder / "no" / "page.html"), "cannot be written"),
        (lambda result, folder: result.to_csv(folder), "cannot be written"),
        (lambda result, folder: result.to_csv(folder / "a.csv", "sweep"), "history, results, predictions or cleaned"),
        (lambda result, folder: result.figures(spilt=True), "Did you mean split"),
        (lambda result, folder: result.predict([1, 2]), "DataFrame"),
        (lambda result, folder: result.sweep([0.1, "fast"]), "rates must be a number"),
    ],
)
def test_bad_input_is_an_input_error(study, tmp_path, call, message):
    with pytest.raises(gdviz.InputError, match=message):
        call(study, tmp_path)


@pytest.mark.parametrize("saving", ["to_csv", "to_html"])
def test_a_result_is_never_saved_over_its_own_table(saving, tmp_path):
    (path := tmp_path / "marks.csv").write_text(cells := "x,y\n1,2\n2,5\n3,5\n")
    result = gdviz.compare(path, method="batch", epochs=2).changed(rate=0.1)
    with pytest.raises(gdviz.InputError, match="is the table itself"):
        getattr(result, saving)(tmp_path / "." / "marks.csv")
    assert path.read_text() == cells


def test_a_saved_file_is_never_mistaken_for_a_table(tmp_path):
    with pytest.raises(gdviz.InputError, match="is a saved file"):
        gdviz.compare("marks.gdviz")
    with pytest.raises(gdviz.InputError, match=r"must end in \.gdviz"):
        gdviz.explore("x^2", steps=2).save(tmp_path / "marks.csv")


@pytest.mark.parametrize(("y", "cause"), [("mark", "predicts a number"), ("passed", "No rows are held out")])
def test_a_confusion_matrix_that_does_not_exist_says_why(y, cause):
    result = gdviz.compare(b"x,mark,passed\n1,2,no\n2,5,yes\n3,5,no\n4,9,yes\n", x="x", y=y, method="batch", epochs=2)
    with pytest.raises(gdviz.InputError, match=cause):
        result.runs[0].confusion(held_out=True)
