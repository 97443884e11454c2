from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gdviz
from gdviz.exports.results import results_html
from gdviz.problems.method import Run


def rendered(result):
    return ElementTree.fromstring(results_html(result.experiment))


def text(element):
    return "".join(element.itertext())


def tables(page, kind):
    """Each table of this kind, as {row's head: {column's head: text}}."""
    found = []
    for table in page.iterfind(f".//table[@class='{kind}']"):
        heads, *rows = ([text(cell) for cell in row] for row in table.iter("tr"))
        found.append({row[0]: dict(zip(heads[1:], row[1:], strict=True)) for row in rows})
    return found


def value(cell):
    return float(cell.replace("−", "-").replace(",", ""))


@pytest.fixture(scope="module")
def study():
    random = np.random.default_rng(0)
    hours = random.uniform(0, 10, 40)
    return pd.DataFrame({"hours": hours, "grade": 40 + 5 * hours + random.normal(0, 6, 40)})


def test_the_exact_fit_and_its_intervals_match_scipy(study):
    page, line = rendered(gdviz.compare(study)), stats.linregress(study.hours, study.grade)
    assert f"grade = {line.intercept:.4g} + {line.slope:.4g} × hours" in text(page.find("header"))
    assert "half-mse = (1/2n) Σ(ŷ − y)²" in text(page.find("header"))
    (coefficients,) = tables(page, "gd-coefficients")
    for name, exact, error in ("Intercept", line.intercept, line.intercept_stderr), ("hours", line.slope, line.stderr):
        margin = stats.t.ppf(0.975, 38) * error
        assert coefficients[name]["Exact"] == f"{exact:.5g}"
        assert coefficients[name]["95% interval"] == f"{exact - margin:.4g} to {exact + margin:.4g}"


def test_each_run_has_its_own_numbers(study, monkeypatch):
    monkeypatch.setattr(Run, "rate_limit", property(lambda run: pytest.fail("A limit can need a sweep.")))
    result = gdviz.compare(study, rate=0.02, batch_size=8, epochs=10)
    page = rendered(result)
    (runs,), (metrics,) = tables(page, "gd-runs"), tables(page, "gd-metrics")
    lowest = np.polyfit(study.hours, study.grade, 1, full=True)[1][0] / 80
    for run, size, updates in zip(result.runs, (40, 8, 1), (10, 50, 400), strict=True):
        predicted = run.intercept + run.coefficients["hours"] * study.hours
        misses, shown = predicted - study.grade, runs[run.label]
        mse = (misses**2).mean()
        assert (shown["Verdict"], shown["Equation"], shown["Rate"]) == (run.verdict, run.equation, "0.02")
        assert (value(shown["Rows an update"]), value(shown["Updates"])) == (size, updates)
        assert value(shown["Final cost"]) == pytest.approx(mse / 2, 1e-5)
        assert value(shown["Gap to the optimum"]) == pytest.approx(mse / 2 - lowest, 1e-2)
        expected = {"MSE": mse, "RMSE": mse**0.5, "MAE": misses.abs().mean(), "R²": 1 - mse / study.grade.var(ddof=0)}
        expected["RMSLE"] = ((np.log1p(predicted) - np.log1p(study.grade)) ** 2).mean() ** 0.5
        assert {name: value(cell) for name, cell in metrics[run.label].items()} == pytest.approx(expected, 1e-3)
    marked = [value(text(mark)) for mark in page.iter("mark")]
    assert pytest.approx(result.runs[0].intercept, 1e-4) in marked
    assert pytest.approx(result.runs[2].intercept, 1e-4) not in marked


def test_held_out_rows_get_their_own_metrics(study):
    result = gdviz.compare(study, holdout=0.25)
    page, held = rendered(result), result.experiment.problem.design.held_out
    line = np.polyfit(study.hours[~held], study.grade[~held], 1)
    mse = ((np.polyval(line, study.hours[held]) - study.grade[held]) ** 2).mean()
    assert value(tables(page, "gd-held-out")[0]["Exact"]["MSE"]) == pytest.approx(mse, 1e-3)
    assert "Fit on the 30 training rows" in text(page)
    assert "Fit on the 10 held-out rows" in text(page)


@pytest.mark.parametrize(
    ("settings", "why"), [({"l2": 0.1}, "under an L2 penalty"), ({"cost": "mae"}, "for the mae cost")]
)
def test_intervals_that_are_not_defined_say_why(study, settings, why):
    page = rendered(gdviz.compare(study, **settings))
    assert tables(page, "gd-coefficients")[0]["hours"]["95% interval"] == "not defined"
    assert f"not defined {why}" in text(page)


def test_collinear_coefficients_are_called_not_unique(study):
    page = rendered(gdviz.compare(study.assign(minutes=60 * study.hours), x=["hours", "minutes"], y="grade"))
    intervals = {name: row["95% interval"] for name, row in tables(page, "gd-coefficients")[0].items()}
    assert intervals["hours"] == intervals["minutes"] == "not unique"
    assert " to " in intervals["Intercept"]
    assert "One of many" in text(page.find("header"))


def test_rmsle_is_left_out_for_a_negative_target(study):
    page = rendered(gdviz.compare(study.assign(grade=study.grade - 60)))
    assert list(tables(page, "gd-metrics")[0]["Exact"]) == ["MSE", "RMSE", "MAE", "R²"]
    assert "RMSLE is not defined" in text(page)


def test_a_classifier_has_accuracy_log_loss_and_confusion_matrices(study):
    passed = (study.grade > 58) & (study.index % 7 > 0)
    result = gdviz.compare(study[["hours"]].assign(passed=np.where(passed, "yes", "no")), y="passed")
    page, z = rendered(result), result.optimum.intercept + result.optimum.coefficients["hours"] * study.hours
    exact = tables(page, "gd-metrics")[0]["Exact"]
    assert exact["Accuracy"] == f"{((z > 0) == passed).mean():.1%}"
    assert value(exact["Log loss"]) == pytest.approx(np.logaddexp(0, np.where(passed, -z, z)).mean(), 1e-3)
    counts = pd.crosstab(np.where(passed, "yes", "no"), np.where(z > 0, "yes", "no"))
    assert counts.loc["no", "yes"] != counts.loc["yes", "no"]
    assert tables(page, "gd-confusion")[-1] == counts.astype(str).to_dict("index")


@pytest.mark.parametrize("settings", [{"y": "grade", "hidden": 8}, {"y": "long"}], ids=["network", "separable"])
def test_no_optimum_is_claimed_where_there_is_none(study, settings):
    page = rendered(gdviz.compare(study.assign(long=(study.hours > 5).astype(int)), x="hours", **settings))
    assert "No exact fit" in text(page.find("header"))
    assert "Exact" not in text(page)
    assert "Gap" not in text(page)


def test_a_diverged_run_keeps_its_cells_short(study):
    page = rendered(gdviz.compare(study, rate=1e6, holdout=0.2))
    assert {row["Verdict"] for row in tables(page, "gd-runs")[0].values()} == {"diverging", ""}
    cells = [text(cell) for cell in page.iter("td") if "=" not in text(cell)]
    assert max(map(len, cells)) < 30
    assert not {"nan", "inf"} & set(cells)


def test_a_long_equation_counts_the_terms_that_it_leaves_out():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 21))).add_prefix("a rather long name, number ")
    page = rendered(gdviz.compare(frame, x=list(frame)[:20], y=list(frame)[20], method="batch"))
    equation = tables(page, "gd-runs")[0]["Batch"]["Equation"]
    assert len(equation) < 110
    assert equation.endswith(f" + {20 - equation.count('×')} more terms")
    assert text(page.find("header")).count("×") == 20
    assert list(tables(page, "gd-coefficients")[0]) == ["Intercept", *list(frame)[:20]]


def test_neither_a_date_s_origin_nor_a_shift_is_counted_as_a_term():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 5))).add_prefix("a rather long name, number ")
    frame = frame.assign(day=pd.date_range("2024-01-01", periods=60), code=98100 + np.arange(60) % 7)
    result = gdviz.compare(frame, x=frame.columns[1:], y=frame.columns[0], method="batch")
    equation = tables(rendered(result), "gd-runs")[0]["Batch"]["Equation"]
    assert equation.endswith(f" + {6 - equation.count('×')} more terms")


def test_names_and_classes_stay_text(study):
    x, y, label = '<img src="x.png"> & q', "</td><script>1</script>", "<b>yes</b>"
    page = rendered(gdviz.compare(pd.DataFrame({x: study.hours, y: np.where(study.grade > 58, label, "a")}), y=y))
    assert not {"img", "script", "b"} & {element.tag for element in page.iter()}
    assert x in tables(page, "gd-coefficients")[0]
    assert label in tables(page, "gd-confusion")[0]
    assert y in text(page.find("header"))


def test_a_formula_lists_its_runs_and_its_minima():
    page = rendered(gdviz.explore("x^4 - 3x^2 + x", start=2, rate=0.02, steps=60, window=[-2.3, 2.3]))
    deep, _, shallow = np.sort(np.roots([4, 0, -6, 1]))
    (run,), (minima,) = tables(page, "gd-runs")[0].values(), tables(page, "gd-minima")
    assert (run["Verdict"], run["Steps"], run["Rate"]) == ("local minimum", "60", "0.02")
    assert value(run["x"]) == pytest.approx(shallow, 1e-4)
    assert value(run["Value"]) == pytest.approx(np.polyval([1, 0, -3, 1, 0], shallow), 1e-5)
    assert [value(row["x"]) for row in minima.values()] == pytest.approx([deep, shallow], 1e-5)
    assert [row["Reached by"] for row in minima.values()] == ["", "Gradient descent"]


def test_a_formula_without_a_minimum_says_so():
    page = rendered(gdviz.explore("x^2 - y^2", start=[1, 0.1], rate=0.4, steps=2000, guess=True))
    assert "None was found" in text(page)
    assert tables(page, "gd-runs")[0]["Random guessing"]["Rate"] == "–"
