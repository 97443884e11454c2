"""A race in plain words and plain text."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.experiment.explore import Exploration
from gdviz.experiment.remedies import remedies
from gdviz.notices import Notice
from gdviz.problems.method import Run
from gdviz.text import count, listed, number, number_within, printable

if TYPE_CHECKING:  # tables are slow to import, and a function's summary needs none
    from gdviz.experiment.compare import Comparison
    from gdviz.problems.table.answer import Line
    from gdviz.tables.features import Feature


def cost_formula(race: Comparison) -> str:
    objective = race.problem.objective
    delta = f", δ = {number(objective.delta)}" if objective.cost.uses_delta else ""
    l2 = f" + ({number(objective.l2)}/2)‖w‖²" if objective.l2 else ""
    l1 = f" + {number(objective.l1)}‖w‖₁" if objective.l1 else ""
    return objective.cost.formula + l2 + l1 + delta


def aim(race: Comparison) -> tuple[str, str]:
    """What is being fitted: a sentence, and the equation that ends it, if the exact fit has just one."""
    runs, dataset = len(race.methods), race.dataset
    kinds = {2: "Two", 3: "Three", 4: "Four", 5: "Five", 6: "Six"}.get(runs, runs)
    seeks = "Gradient descent seeks" if runs == 1 else f"{kinds} kinds of gradient descent seek"
    if race.by_rate:
        seeks = f"Gradient descent at {str(kinds).lower()} rates seeks"
    if race.optimum and not race.problem.several:
        return f"{seeks} the {'best fit found' if race.problem.blurred else 'exact fit'}:", race.optimum.equation
    inputs = listed(dataset.x) if len(dataset.x) <= 3 else count(len(dataset.x), "input")
    model = "a model" if race.problem.linear else "a small neural network"
    return f"{seeks} {model} that predicts {dataset.y} from {inputs}.", ""


def meaning(race: Comparison) -> str:
    """What the exact fit says, in one sentence, and in a second if the rows leave that in doubt."""
    problem, dataset = race.problem, race.dataset
    if race.optimum is None:
        if problem.separable:
            return "These classes can be separated without a mistake, so no one set of coefficients is best."
        if problem.blurred:
            return "Rounding hides the exact fit, so judge each run by its cost and its metrics."
        return "A network has no exact optimum to compare with; judge it by its cost and its metrics."
    if problem.several:
        return "The highest score is the prediction. A class's probability is e^score over the sum for all classes."
    owners = [feature for feature in dataset.features[:-1] for _ in feature.names]
    if crossed := [term for term in problem.design.terms if len(set(term)) > 1]:
        first, other = owners[crossed[0][0]].name, owners[crossed[0][-1]].name
        return f"The fit has cross terms, so the effect of {first} depends on {other}."
    if problem.design.powers.max() > 1:
        curved = dataset.names[problem.design.terms[problem.design.powers.argmax()][0]]
        return f"The fit is a curve, so the effect of a little more {curved} depends on where you are on it."
    uses = Counter(name for feature in dataset.features[:-1] for name in feature.ingredients)
    # An input cannot change while the others stay the same if it shares a column with one of them.
    alone = [j for j, f in enumerate(owners) if f.lowest < f.highest and all(uses[own] == 1 for own in f.ingredients)]
    if not alone and max(uses.values()) > 1:
        return f"{max(uses, key=uses.__getitem__)} is in more than one input, so no one coefficient gives its effect."
    usable = [j for j in alone if problem.unique[1 + j]]
    if not usable:
        return "No coefficient has one best value, so none can be read on its own."
    if problem.objective.l1 and not (usable := [j for j in usable if race.optimum.weights[1 + j]]):
        return "The L1 penalty leaves no coefficient to read: lower it to let an input in."
    if not (compared := [j for j in usable if owners[j].first]):
        return f"With no intercept, each level of {owners[usable[0]].name} has a constant of its own."
    with np.errstate(all="ignore"):
        certainty = np.nan_to_num(abs(problem.own_units(race.optimum.weights)) / problem.errors)
    j = max(compared, key=lambda j: certainty[1 + j])
    intervals = race.optimum.intervals
    in_doubt = bool(intervals and intervals[1 + j][0] < 0 < intervals[1 + j][1])
    return _effect(race, race.optimum, j, owners[j]) + " That could be chance: its 95% interval includes 0." * in_doubt


def _effect(race: Comparison, exact: Line, j: int, feature: Feature) -> str:
    """What goes with a change in input `j`, which is made from this column."""
    problem, dataset, name = race.problem, race.dataset, race.dataset.names[j]
    cause, step = _change_in(feature, name, dataset.inputs[:1000, j])
    value, rest = step * exact.coefficients[name], ", the other inputs staying the same" * (len(dataset.x) > 1)
    if not dataset.intercept:  # the slope then reflects where the rows lie as much as how they trend
        cause = f"In this fit with no intercept, {cause.replace('Each ', 'each ', 1) if not feature.levels else cause}"
    if feature.kind == "category":
        rest = f" than {feature.name}={feature.levels[0]}{rest}"
    if (logged := dataset.logged) and not logged.shift and abs(growth := value * logged.scale) < 20:
        change = number(abs(100 * math.expm1(growth)))
        return f"{cause} goes with {change}% {'less' if growth < 0 else 'more'} in {logged.of}{rest}."
    if not problem.objective.cost.classifies:
        target = dataset.features[-1]
        amount = _amount(abs(value), "" if dataset.classes else "days" if target.kind == "date" else target.unit)
        return f"{cause} goes with {amount} {'less' if value < 0 else 'more'} in {dataset.y}{rest}."
    assert dataset.classes
    outcome = f"{dataset.y}={dataset.classes[1]}"
    if problem.objective.cost.log_odds and abs(value) < 20:
        change = number(abs(100 * math.expm1(value)))
        return f"{cause} goes with {change}% {'lower' if value < 0 else 'higher'} odds of {outcome}{rest}."
    way = "further from" if value < 0 else "further towards"
    return f"{cause} moves the score {number(abs(value))} {way} {outcome}{rest}."


def final_cost(run: Run[Any] | Line) -> str:
    return "blew up" if run.blew_up else number(run.cost, 6)


def interval_texts(exact: Line) -> list[str]:
    """For each term of the exact fit's equation, its 95% interval or why it has none."""
    problem, texts = exact.problem, []
    assert problem.optimum
    matrix = problem.notation.matrix
    intervals = exact.intervals_in(matrix)
    for j, (value, unique) in enumerate(zip(exact.in_units(matrix), problem.optimum.unique(matrix), strict=True)):
        if not unique:
            texts.append("no finite value" if math.isinf(value) else "not unique")
        elif intervals:
            low, high = intervals[j]
            error = max(0.05 * (high - low), float(problem.notation.errors[j]))
            texts.append(f"{number_within(low, error)} to {number_within(high, error)}")
        else:
            texts.append("not defined")
    return texts


def _change_in(feature: Feature, name: str, values: Array) -> tuple[str, float]:
    """A round change in one input, in words and in the input's own numbers."""
    if feature.kind == "category":
        return name, 1.0
    if feature.formula and (logged := feature.formula.logarithm) and not logged.shift:
        return f"Each 10% more in {logged.of}", math.log(1.1) / logged.scale
    step = _round_step(feature, values)
    if feature.kind == "date":
        return f"Each later day of {name}" if step == 1 else f"Each {number(step)} days later in {name}", step
    if name.lower() == "hours" and step == 1:
        return "Each extra hour", step
    return f"Each extra {_amount(step, feature.unit)} in {name}", step


def _round_step(feature: Feature, values: Array) -> float:
    """The largest power of ten that fits twice into the column's range. Whole numbers never step by less than 1."""
    step = 10.0 ** math.floor(math.log10(max(feature.highest / 2 - feature.lowest / 2, 1e-300)) + 1e-9)
    return max(step, 1.0) if (values == values.round()).all() else step


def _amount(value: float, unit: str) -> str:
    if unit == "%":
        return f"{number(value)} percentage point{'s' * (value != 1)}"
    return f"{unit}{number(value)}" if unit in tuple("$£€¥₹") else f"{number(value)} {unit}".rstrip()


def _scores(race: Comparison, line: Line) -> dict[str, str]:
    """The chief metrics, on the rows that were fitted and then on any that were held out."""
    names = {"accuracy": "accuracy"} if race.problem.objective.cost.classifies else {"r2": "R²", "rmse": "RMSE"}
    return {
        prefix + label: "–"
        if (value := found[key]) is None or line.blew_up
        else f"{value:.1%}"
        if key == "accuracy"
        else number(value, 4)
        for prefix, found in (("", line.metrics), ("held-out ", line.test_metrics))
        if found
        for key, label in names.items()
    }


def _opening(race: Comparison) -> list[str]:
    from gdviz.problems.table.equation import equations_of

    used, fitted, exact = len(race.dataset.target), race.problem.rows, race.optimum
    split = f" ({fitted:,} fitted, {used - fitted:,} held out)" * (fitted < used)
    rows = f"{used:,} rows used{split}, {race.dataset.rows_dropped:,} dropped"
    rows += f", {filtered:,} filtered out." if (filtered := race.dataset.rows_filtered) else "."
    lines = [f"{rows} Cost: {race.problem.objective.cost.name} = {cost_formula(race)}"]
    if exact:
        equation = "\n           ".join(equations_of(exact.equation))
        lines.append(f"Exact fit: {equation}  (cost {number(exact.cost, 6)})")
        lines.append("  " + ", ".join(f"{name} {text}" for name, text in _scores(race, exact).items()))
    if exact and race.problem.several:
        cells = [
            [f"    {name}", *map(str, row)] for name, row in zip(race.problem.classes, exact.confusion(), strict=True)
        ]
        lines += ["  Rows of each class, by the class predicted:", *_aligned([["", *race.problem.classes], *cells])]
    if exact and exact.intervals:
        names = race.problem.named(["intercept", *race.problem.notation.names])
        terms = [[f"    {name}", span] for name, span in zip(names, interval_texts(exact), strict=True)]
        lines += ["  95% intervals:", *_aligned(list(compress(terms, race.problem.objective.free)))]
    return [*lines, meaning(race)]


def _note(race: Comparison | Exploration, notice: Notice) -> str:
    if not notice.remedy:
        return f"Note: {notice.text}"
    specs, changes = race.settings.specs(), notice.remedy.changes
    options = (option for name, value in changes.items() for option in specs[name].options(value))
    return f"Note: {notice.text} {notice.remedy.label}: {' '.join(options)}"


def _explained(race: Comparison | Exploration, index: int) -> str:
    run = race.runs[index]
    return f"{run.label}: {run.message}" + "".join(f" Try: {remedy.label}." for remedy in remedies(race, index))


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def summary(race: Comparison | Exploration) -> str:
    """What the command prints."""
    rows = [[run.label, run.verdict, number(run.rate), f"{run.updates:,}"] for run in race.runs]
    if not isinstance(race, Exploration):
        lines, heads = _opening(race), ["cost", *_scores(race, race.runs[0].answer), "equation"]
        ends = [[final_cost(run), *_scores(race, run.answer).values(), run.answer.equation] for run in race.runs]
    else:
        lines, heads = [f"f = {race.formula.text}", race.problem.landscape.summary], ["value", "point"]
        ends = [[final_cost(run), "–" if run.blew_up else race.problem.place(run.weights)] for run in race.runs]
    table = [["run", "verdict", "rate", "updates", *heads], *(row + end for row, end in zip(rows, ends, strict=True))]
    lines += ["", *_aligned(table), ""]
    notes = [_explained(race, index) for index in range(len(race.runs))]
    notes += [_note(race, notice) for notice in race.notices]
    lines += [textwrap.fill(note, 110, subsequent_indent="  ", break_on_hyphens=False) for note in notes]
    return "\n".join(map(printable, "\n".join(lines).split("\n")))
