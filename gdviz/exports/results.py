"""A race's results as HTML, for the Results tab and the offline report. player/static/page-results.css styles it."""

import math
from itertools import accumulate, compress
from typing import Any

from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.experiment.predict import answers
from gdviz.experiment.race import Race
from gdviz.experiment.summary import cost_formula, final_cost, interval_texts, meaning
from gdviz.exports.markup import Markup, joined, remark, row, section, table, tag
from gdviz.figures.style import THEMES, style_of
from gdviz.problems.method import Run
from gdviz.problems.table.answer import Line
from gdviz.problems.table.equation import equations_of, terms_of
from gdviz.problems.table.metrics import Metrics
from gdviz.text import count, number, number_within

_ABSENT = "–"
_MOST_MINIMA = 50
_BRIEF_SECONDS = 1e-3
_LONG_EQUATION = 110  # letters
_BULLETS = {"circle": "●", "square": "■", "diamond": "◆", "triangle-up": "▲", "triangle-down": "▼", "pentagon": "⬟"}
_REGRESSION = {"mse": "MSE", "rmse": "RMSE", "mae": "MAE", "r2": "R²", "rmsle": "RMSLE"}
_CLASSIFICATION = {"accuracy": "Accuracy", "log_loss": "Log loss"}
_UNDEFINED = {
    "r2": "R² is not defined where the target never varies.",
    "rmsle": "RMSLE is not defined where a target or a prediction is negative.",
    "log_loss": "Log loss is not defined for a model that gives scores, not probabilities.",
}


def results_html(race: Comparison | Exploration) -> str:
    parts = _comparison(race) if isinstance(race, Comparison) else _exploration(race)
    return str(tag("div", *parts, kind="gd-results"))


def _tint(colour: str) -> str:
    return f"--tint:light-dark({THEMES['light'][colour]},{THEMES['dark'][colour]})"


def name_of(race: Race[Any, Any], line: Run[Any] | Line) -> Markup:
    """A run's label with the colour and the marker that it has in the pictures."""
    index = next((index for index, run in enumerate(race.runs) if run.label == line.label), None)
    if index is None:
        return tag("span", line.label, kind="gd-name", style=_tint("star"), **{"data-mark": "★"})
    style = style_of(race, index)
    mark = {"data-mark": _BULLETS.get(style.marker, "●")}
    return tag("span", line.label, kind="gd-name", style=_tint(style.colour[1:]), **mark)


def row_kind(line: Run[Any] | Line) -> str:
    return "gd-exact" if line.verdict is None else "gd-failed" if line.verdict.failed else ""


def _verdict(run: Run[Any]) -> Markup:
    return tag("span", run.verdict.replace("-", " "), kind="gd-pill", style=_tint(run.verdict))


def _shown(value: float | None, digits: int) -> str:
    return _ABSENT if value is None else number(value, digits)


def _blown(cells: int) -> list[str]:
    """In place of the numbers of a run that blew up."""
    return ["blew up", *[_ABSENT] * (cells - 1)]


def _seconds(seconds: float) -> str:
    """Never with an exponent, so that a column of them can be compared at a glance."""
    return f"{seconds:,.{max(1, 1 - math.floor(math.log10(max(seconds, 1e-6))))}f}"


def _comparison(race: Comparison) -> list[Markup]:
    # A network has no equations and no coefficients, which leaves room for its metrics beside its runs.
    wide, details = ([_runs(race)], [_coefficients(race)]) if race.problem.linear else ([], [_runs(race)])
    parts = (False,) if race.problem.design.held_out is None else (False, True)
    details += [_metrics(race, held_out) for held_out in parts]
    matrices = [_confusions(race, held_out) for held_out in parts if race.problem.objective.cost.classifies]
    return [_headline(race), *wide, tag("div", *details, kind="gd-pair"), *matrices]


def equation_html(equation: str) -> Markup:
    """An equation for a table's cell. It wraps between its terms, and counts those that there is no room for."""
    terms = terms_of(equation)
    if len(equation) > _LONG_EQUATION:
        if terms[-1].startswith("with "):  # what a date counts is no term, and is said under the coefficients
            terms[-2:] = [terms[-2].removesuffix(",")]
        left, equals, intercept = terms[0].rpartition(" = ")
        terms = [_cut(left) + equals + intercept, *map(_cut, terms[1:])]
        kept = max(2, sum(length < _LONG_EQUATION - 30 for length in accumulate(map(len, terms))))
        terms[kept:] = [f"+ {count(len(terms) - kept, 'more term')}"] * (len(terms) > kept)
    return tag("span", terms[0], *(joined([" ", tag("span", term)]) for term in terms[1:]), kind="gd-terms")


def _cut(text: str, most: int = 40) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _headline(race: Comparison) -> Markup:
    problem, dataset = race.problem, race.dataset
    facts = [f"Cost: {problem.objective.cost.name} = {cost_formula(race)}", f"{count(len(dataset.target), 'row')} used"]
    if held := len(dataset.target) - problem.rows:
        facts[-1] += f", {held:,} of them held out"
    if dataset.rows_dropped:
        facts.append(f"{dataset.rows_dropped:,} dropped")
    if dataset.rows_filtered:
        facts.append(f"{dataset.rows_filtered:,} filtered out")
    if race.optimum:
        title = "The exact fit" if problem.unique.all() else "One of many equally good exact fits"
        if any(map(math.isinf, race.optimum.coefficients.values())):
            title = "The exact fit, in the limit"
        equation = race.optimum.equation
    elif problem.linear:
        title, equation = "No exact fit", "It cannot be worked out" if problem.blurred else "The cost has no minimum"
    else:
        title, equation = "No exact fit", Line(problem, race.runs[0].weights).equation
    return _header(title, equation, meaning(race), " · ".join(facts))


def _header(title: str, equation: str, sentence: str, facts: str) -> Markup:
    kind = "gd-equation gd-long" if len(equation) > _LONG_EQUATION else "gd-equation"
    equations = (tag("p", each.removesuffix(";"), kind=kind) for each in equations_of(equation))
    parts = tag("small", title), *equations, tag("p", sentence, kind="gd-meaning")
    return tag("header", *parts, remark(facts))


def _runs(race: Comparison) -> Markup:
    runs = {run.label: run for run in race.runs}

    def cells(line: Line) -> dict[str, str]:
        found: dict[str, str] = {"Equation": equation_html(line.equation), "Final cost": final_cost(line)}
        if run := runs.get(line.label):
            found["Verdict"], found["Gap to the optimum"] = _verdict(run), _shown(None if line.blew_up else line.gap, 3)
            found["Rate"], found["Rows an update"] = number(run.rate), f"{run.plan.batch_size:,}"
            found["Updates"], found["Seconds"] = f"{run.updates:,}", _seconds(run.seconds)
        return found

    heads = [
        "Verdict",
        *["Equation"] * race.problem.one_line,
        "Final cost",
        *["Gap to the optimum"] * bool(race.optimum),
    ]
    heads += ["Rate", "Rows an update", "Updates", "Seconds"]
    rows = [
        row(name_of(race, line), [found.get(head, "") for head in heads], row_kind(line))
        for line, found in zip(answers(race), map(cells, answers(race)), strict=True)
    ]
    brief = any(run.seconds < _BRIEF_SECONDS for run in race.runs)
    overhead = remark(
        "A time under about a millisecond is mostly fixed overhead, and does not rank the methods." * brief
    )
    return section("How each run ended", table(["Run", *heads], rows, "gd-runs"), overhead)


def _why_no_intervals(race: Comparison) -> str:
    cost = race.problem.objective.cost
    if race.problem.blurred:
        return "With no exact fit there are no intervals."
    if race.optimum is None:
        return "With no exact fit there are no intervals: the coefficients grow for as long as a run goes on."
    if race.settings.l2 or race.settings.l1:
        kind = "L2" if race.settings.l2 else "L1"
        return f"95% intervals are not defined under an {kind} penalty, which pulls the coefficients towards 0."
    if not cost.has_intervals:
        return f"95% intervals are not defined for the {cost.name} cost."
    return "95% intervals are not defined here: they need more rows than coefficients."


def _coefficient(value: float, error: float) -> str:
    return {math.inf: "+∞", -math.inf: "−∞"}.get(value) or number_within(value, error, 5)


def _coefficients(race: Comparison) -> Markup:
    exact, notation = race.optimum, race.problem.notation
    intervals, spans = (exact.intervals_in(notation.matrix), interval_texts(exact)) if exact else (None, [])
    lines: list[Line] = [*([exact] if exact else []), *(run.answer for run in race.runs)]
    values = [line.in_units(notation.matrix) for line in lines]
    texts = [
        _blown(len(column)) if line.blew_up else list(map(_coefficient, column, notation.errors.tolist()))
        for line, column in zip(lines, values, strict=True)
    ]
    rows, strays = [], False
    for j, name in enumerate(race.problem.named(["Intercept", *notation.names])):
        cells = [column[j] for column in texts]
        if intervals and math.isfinite(intervals[j][0]):
            low, high = intervals[j]
            for k, column in enumerate(values[1:], 1):
                # A perfect fit has an interval of no width, which a run that agrees in every digit shown has met.
                if not (low <= column[j] <= high or cells[k] == cells[0] or lines[k].blew_up):
                    cells[k], strays = tag("mark", cells[k]), True
            cells.insert(1, tag("span", spans[j], kind="gd-interval"))
        elif exact:
            cells.insert(1, tag("i", spans[j]))
        rows.append(row(tag("span", name, kind="gd-label", title=name), cells))
    heads: list[str] = [name_of(race, line) for line in lines]
    heads[1:1] = ["95% interval"] * bool(exact)
    notes = ["A marked value lies outside the exact fit's interval."] * strays
    if not intervals:
        notes.append(_why_no_intervals(race))
    if "no finite value" in spans:
        notes.append("An infinite coefficient grows for as long as a run goes on.")
    if "not unique" in spans:
        notes.append("Where a coefficient is not unique, runs can disagree about it and still fit equally well.")
    notes += [f"The baseline is {f.name}={f.levels[0]}." for f in race.dataset.raw if f.levels and f.first][:5]
    notes += [f"The terms have {notation.dates}."] * bool(notation.dates)
    body = table(["Term", *heads], list(compress(rows, race.problem.objective.free)), "gd-coefficients")
    return section("Coefficients, in the data's own units", body, remark(" ".join(notes)))


def _metric(name: str, value: float | None) -> str:
    return f"{value:.1%}" if name == "accuracy" and value is not None else _shown(value, 4)


def _measured(line: Line, held_out: bool) -> Metrics:
    return (line.test_metrics if held_out else line.metrics) or {}


def _rows_in_words(race: Comparison, held_out: bool) -> str:
    problem = race.problem
    if held_out:
        return count(len(race.dataset.target) - problem.rows, "held-out row")
    return count(problem.rows, "row" if problem.design.held_out is None else "training row")


def _metrics(race: Comparison, held_out: bool) -> Markup:
    lines = answers(race)
    measured = [_measured(line, held_out) for line in lines]
    known = _CLASSIFICATION if race.problem.objective.cost.classifies else _REGRESSION
    names = [name for name in known if any(found[name] is not None for found in measured)]
    rows = [
        row(
            name_of(race, line),
            _blown(len(names)) if line.blew_up else [_metric(name, found[name]) for name in names],
            row_kind(line),
        )
        for line, found in zip(lines, measured, strict=True)
    ]
    measured = [found for line, found in zip(lines, measured, strict=True) if not line.blew_up]
    body = table(["Run", *map(known.__getitem__, names)], rows, "gd-held-out" if held_out else "gd-metrics")
    reasons = [_UNDEFINED[name] for name in known if any(found[name] is None for found in measured)]
    if "r2" in names and not (race.dataset.intercept or held_out):
        reasons.append("With no intercept, R² is still measured against the mean, so it can be below 0.")
    return section(f"Fit on the {_rows_in_words(race, held_out)}", body, remark(" ".join(reasons)))


def _confusions(race: Comparison, held_out: bool) -> Markup:
    classes = race.dataset.classes
    assert classes
    matrices = (
        _confusion(name_of(race, line), line.confusion(held_out), classes) for line in answers(race) if not line.blew_up
    )
    key = "A row is the actual class, and a column is the predicted one. Green cells are right." * (not held_out)
    title = f"Confusion matrices on the {_rows_in_words(race, held_out)}"
    return section(title, tag("div", *matrices, kind="gd-matrices"), remark(key))


def _confusion(name: Markup, counts: list[list[int]], classes: tuple[str, ...]) -> Markup:
    labels = [tag("span", label, kind="gd-label", title=label) for label in classes]
    rows = [
        row(labels[actual], [tag("strong", f"{n:,}") if k == actual else f"{n:,}" for k, n in enumerate(own)])
        for actual, own in enumerate(counts)
    ]
    return table([name, *labels], rows, "gd-confusion")


def _exploration(race: Exploration) -> list[Markup]:
    problem, variables = race.problem, race.formula.variables
    spans = zip(variables, problem.window, strict=True)
    view = ", ".join(f"{name} from {number(low)} to {number(high)}" for name, (low, high) in spans)
    facts = f"In view: {view} · Start: {problem.place(race.runs[0].history.weights[0])}"
    rows = []
    for run in race.runs:
        ends = [*(_shown(None if run.blew_up else value, 6) for value in run.weights.tolist()), final_cost(run)]
        rate = number(run.rate) if run.method.has_rate else _ABSENT
        rows.append(row(name_of(race, run), [_verdict(run), *ends, f"{run.updates:,}", rate], row_kind(run)))
    runs = table(["Run", "Verdict", *variables, "Value", "Steps", "Rate"], rows, "gd-runs")
    return [
        _header("The function", race.definition, problem.landscape.summary, facts),
        tag("div", section("How each run ended", runs), _minima(race), kind="gd-pair"),
    ]


def _minima(race: Exploration) -> Markup:
    problem, landscape = race.problem, race.problem.landscape
    if not len(landscape.minima):
        return section("Minima in view", remark("None was found inside this view."))
    ends: dict[int, list[Markup]] = {}
    for run in race.runs:
        away = problem.distance(landscape.minima, run.weights)
        if run.verdict in ("converged", "local-minimum") and away.min() < 0.02:
            ends.setdefault(int(away.argmin()), []).append(name_of(race, run))
    rows = []
    for index in sorted({*range(min(len(landscape.minima), _MOST_MINIMA)), *ends}):
        # The search leaves rounding where a minimum lies at 0.
        places = zip(landscape.minima[index].tolist(), (1e-7 * problem.width).tolist(), strict=True)
        cells = [*places, (float(landscape.minima_values[index]), 1e-12 * problem.relief)]
        texts = [number(value if abs(value) > noise else 0.0, 6) for value, noise in cells]
        label = f"{index + 1}{' (flat)' * bool(landscape.is_floor[index])}"
        rows.append(row(label, [*texts, joined(ends.get(index, []))]))
    notes = ["A flat one stands for a whole floor of equally low points."] * bool(landscape.is_floor.any())
    notes += [f"Only the lowest {_MOST_MINIMA}, and any that a run reached, are listed."] * (
        len(landscape.minima) > _MOST_MINIMA
    )
    body = table(["Minimum", *race.formula.variables, "Value", "Reached by"], rows, "gd-minima")
    return section("Minima in view, lowest first", body, remark(" ".join(notes)))
