"""Every equation that is shown, worked out from its printed text, gives the fit's own predictions."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import gdviz
from gdviz.exports.results import results_html

ROWS = 40
COLUMNS = {
    "hours": lambda u: (10 * u).round(1),
    "year": lambda u: (1990 + 34 * u).round(),
    "ts": lambda u: (1.7e9 + 3e7 * u).round(),
    "ms": lambda u: (1.7e12 + 6e4 * u).round(),
    "tiny": lambda u: 1e-12 * (1 + u),
    "huge": lambda u: -1e20 * (50 + u),
    "day": lambda u: pd.Timestamp("2021-03-01") + pd.to_timedelta((900 * u).round(), "D"),
}


def read(text):
    return float(text.replace(",", "").replace("−", "-").replace("∞", "inf").replace(" ", ""))


def value_of(term, table):
    if match := re.fullmatch(r"(.*)\^(\d+)", term):
        return value_of(match[1], table) ** int(match[2])
    if match := re.fullmatch(r"\((\w+) ([+−] \S+)\)", term):
        return table[match[1]] + read(match[2])
    if match := re.fullmatch(r"\((\w+) ([<>]) (\S+)\)", term):
        return 1.0 * (table[match[1]] > read(match[3]) if match[2] == ">" else table[match[1]] < read(match[3]))
    name, _, level = term.partition("=")
    return 1.0 * (table[name] == level) if level else table[name].astype(float)


def counted(text, table):
    """The table, with its dates as the text says to count them."""
    dates = re.findall(r"(\w+) in days since ([\d-]+)", text)
    return table.assign(**{name: (table[name] - pd.Timestamp(day)).dt.days for name, day in dates})


def worked_out(equation, table):
    intercept, *terms = re.split(r" ([+−] \S+) × ", equation.partition(", with ")[0].partition(" = ")[2])
    values = [
        (read(c), value_of(term, counted(equation, table))) for c, term in zip(terms[::2], terms[1::2], strict=True)
    ]
    return read(intercept) + sum((c * value).where(value != 0, 0) for c, value in values).to_numpy()


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.mark.parametrize("degree", [1, 2, 5, 9])
@pytest.mark.parametrize("name", COLUMNS)
def test_equations_tables_and_hover_texts_reproduce_the_predictions(name, degree):
    rng = np.random.default_rng([degree, list(COLUMNS).index(name)])
    u, group = rng.random(ROWS), rng.choice(["a", "b"], ROWS)
    y = (np.sin(5 * u) + (group == "b") + rng.normal(size=ROWS) / 9 + rng.choice([0, 1e5])) * 10.0 ** rng.integers(
        -9, 9
    )
    table = pd.DataFrame({name: COLUMNS[name](u), "group": group, "y": y})
    result = gdviz.compare(table, x=[name, "group"], y="y", degree=degree, method="batch")
    predicted = result.predict(table)

    def check(found, label):
        assert found == pytest.approx(predicted[label].to_numpy(), rel=0, abs=1e-3 * y.std())

    check(worked_out(result.optimum.equation, table), "Exact")
    check(worked_out(result.runs[0].equation, table), "Batch")

    page = results_html(result.experiment).partition("gd-coefficients")[2]
    rows = re.findall("<tr>(.*?)</tr>", page.partition("<tbody>")[2].partition("</tbody>")[0])
    first, *cells = ([text_of(cell) for cell in re.findall("<t[hd].*?</t[hd]>", row)] for row in rows)
    for label, k in (("Exact", 1), ("Batch", 3)):
        terms = (read(row[k]) * value_of(row[0], counted(page, table)) for row in cells)
        check(read(first[k]) + sum(terms).to_numpy(), label)

    if degree == 2:
        path = [trace for trace in result.figures()["paths"].data if trace.customdata is not None][-1]
        pattern = r"%\{customdata\[(\d)\]:(\+?\.\d+)~g\}"
        hover = re.sub(pattern, lambda m: format(path.customdata[-1][int(m[1])], f"{m[2]}g"), path.hovertemplate)
        equation = text_of(hover.split("<br>", 2)[2].replace("<br>", ", "))
        check(worked_out(re.sub(r" ([+-])(?=\d\S* ×)", r" \1 ", equation).replace(" - ", " − "), table), "Batch")


def test_ordinary_equations_stay_short_and_years_are_written_about_their_middle():
    hours, years = np.arange(35.0) / 4, np.arange(1990.0, 2025)
    line = gdviz.compare(pd.DataFrame({"hours": hours, "grade": 40.80001 + 5.070001 * hours}), method="batch")
    assert line.optimum.equation == "grade = 40.8 + 5.07 × hours"
    table = pd.DataFrame({"year": years, "y": 3 + 2 * (years - 2007) - (years - 2007) ** 2})
    curve = gdviz.compare(table, x="year", y="y", degree=2, method="batch")
    assert curve.optimum.equation == "y = 3 + 2 × (year − 2007) − 1 × (year − 2007)^2"


@pytest.mark.parametrize("pure", [None, "group=a", "group=c", "(dose > 0)"])
def test_log_odds_reproduce_the_probabilities_also_where_they_are_infinite(pure):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"year": rng.integers(2015, 2025, 200), "group": rng.choice(["a", "b", "c"], 200)})
    table["dose"] = rng.choice([0, 0, 0, 2, 7], 200)
    table["y"] = 1 * ((table.year - 2020 > 3 * rng.logistic(size=200)) | (value_of(pure, table) > 0 if pure else False))
    result = gdviz.compare(table, x=["year", "group", "dose"], y="y", method="batch")
    assert result.optimum.equation.endswith(f" + ∞ × {pure}") == bool(pure)
    assert np.isinf(list(result.optimum.coefficients.values())).any() == bool(pure)
    chances = 1 / (1 + np.exp(-worked_out(result.optimum.equation, table)))
    assert chances == pytest.approx(result.predict(table).Exact.to_numpy(), abs=5e-4)


@pytest.mark.parametrize("epochs", [30, 2000])
def test_a_run_that_blew_up_says_so_in_place_of_its_numbers(epochs):
    table = pd.DataFrame({"hours": np.arange(20.0), "grade": 40 + np.arange(20.0) ** 1.2})
    result = gdviz.compare(table, method="batch", rate=3, epochs=epochs)
    assert result.runs[0].equation == result.results().equation[0] == "no equation: the run blew up"
    assert result.results().loc[0, ["cost", "intercept", "r2"]].isna().all()
    assert result.predict(table).Batch.isna().all()
    assert result.predictions()["Batch blew up"].all()
    (row,) = (line for line in str(result).splitlines() if line.startswith("Batch "))
    for text in (row, text_of(results_html(result.experiment).replace("</t", " </t"))):
        assert "blew up" in text
        assert not re.search(r"\de\d|,\d{3},", text)


def test_a_run_that_has_only_begun_to_diverge_keeps_its_equation():
    (run,) = gdviz.compare(
        pd.DataFrame({"x": [-1, 0, 1], "y": [1, 2, 5]}), x="x", y="y", method="batch", rate=3, epochs=1
    ).runs
    assert (run.verdict, run.equation) == ("diverging", "y = 8 + 6 × x")


@pytest.mark.parametrize(("rows", "column"), [(100, "test_cost"), (9000, "test_cost_estimate")])
def test_the_history_has_the_held_out_cost(rows, column):
    x, noise = np.random.default_rng(0).normal(size=(2, rows))
    result = gdviz.compare(
        pd.DataFrame({"x": x, "y": x + noise}), x="x", y="y", cost="mae", holdout=0.5, method="batch"
    )
    expected = result.runs[0].test_metrics["mae"]
    assert result.history()[column].iloc[-1] == pytest.approx(expected, rel=0.05 if rows > 100 else 1e-12)
