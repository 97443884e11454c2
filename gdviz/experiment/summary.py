"""A race in plain words and plain text."""

import math
import textwrap

import numpy as np

from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.text import number


def cost_formula(race: Comparison) -> str:
    objective = race.fit.objective
    delta = f", δ = {number(objective.delta)}" if objective.cost.name == "huber" else ""
    return objective.cost.formula + (f" + ({number(objective.l2)}/2)‖w‖²" if objective.l2 else "") + delta


def meaning(race: Comparison) -> str:
    """What the exact fit says, in one sentence."""
    fit, dataset = race.fit, race.dataset
    if race.optimum is None:
        if fit.separable:
            return "These classes can be separated without a mistake, so no one set of coefficients is best."
        return "A network has no exact optimum to compare with; judge it by its cost and its metrics."
    if fit.design.powers.max() > 1:
        return f"The fit is a curve, so the effect of a little more {dataset.x[0]} depends on where you are on it."
    usable = [j for j in range(len(dataset.names)) if fit.unique[1 + j]]
    if not usable:
        return "Many sets of coefficients fit equally well, so none can be read on its own."
    with np.errstate(all="ignore"):
        certainty = np.nan_to_num(abs(fit.design.own_units(race.optimum.weights)) / fit.errors)
    j = max(usable, key=lambda j: certainty[1 + j])
    name, value = dataset.names[j], race.optimum.coefficients[dataset.names[j]]
    if dataset.indicator[j]:
        cause = f"Having {name}"
    elif dataset.describe(name).kind == "date":
        cause = f"Each later day of {name}"
    else:
        cause = "Each extra hour" if name.lower() == "hours" else f"Each extra 1 in {name}"
    rest = ", the other inputs staying the same" if len(dataset.x) > 1 else ""
    if not fit.objective.cost.classifies:
        return f"{cause} goes with {number(abs(value))} {'less' if value < 0 else 'more'} in {dataset.y}{rest}."
    assert dataset.classes
    outcome = f"{dataset.y}={dataset.classes[1]}"
    if fit.objective.cost.name == "log" and abs(value) < 20:
        change = number(abs(100 * math.expm1(value)))
        return f"{cause} goes with {change}% {'lower' if value < 0 else 'higher'} odds of {outcome}{rest}."
    return f"{cause} moves the score {number(abs(value))} {'away from' if value < 0 else 'towards'} {outcome}{rest}."


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def summary(race: Comparison | Exploration) -> str:
    """What the command prints."""
    rows = [[run.label, run.verdict, number(run.rate), f"{run.updates:,}"] for run in race.runs]
    if isinstance(race, Comparison):
        used = f"{len(race.dataset.target):,} rows used, {race.dataset.rows_dropped:,} dropped."
        lines = [f"{used} Cost: {race.fit.objective.cost.name} = {cost_formula(race)}"]
        if race.optimum:
            lines.append(f"Exact fit: {race.optimum.equation}  (cost {number(race.optimum.cost, 6)})")
        lines.append(meaning(race))
        heads = ["cost", "equation"]
        ends = [[number(run.cost, 6), run.equation] for run in race.runs]
    else:
        lines, heads = [f"f = {race.formula.text}", race.hill.terrain.summary], ["value", "point"]
        ends = [[number(run.value, 6), race.hill.place(run.weights)] for run in race.runs]
    table = [["run", "verdict", "rate", "updates", *heads], *(row + end for row, end in zip(rows, ends, strict=True))]
    lines += ["", *_aligned(table), ""]
    notes = [f"{run.label}: {run.message}" + "".join(f" Try: {r.label}." for r in run.remedies) for run in race.runs]
    notes += [f"Note: {notice.text}" for notice in race.notices]
    lines += [textwrap.fill(note, 110, subsequent_indent="  ") for note in notes]
    # A column's name may hold control characters, which a terminal would obey.
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in "\n".join(lines))
