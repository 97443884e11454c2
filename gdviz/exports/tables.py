"""A race as tables: each run's history, its answer, and its prediction for each row."""

from typing import Any

import numpy as np
import pandas as pd

from gdviz import limits
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import probability
from gdviz.engine.history import rows_seen
from gdviz.experiment.compare import Comparison
from gdviz.experiment.explore import Exploration
from gdviz.experiment.predict import answers
from gdviz.experiment.predict_table import Predictions
from gdviz.problems.method import Run
from gdviz.problems.table.answer import Line
from gdviz.tables.columns.dates import DAY, show_date
from gdviz.tables.design import Design

Columns = dict[str, Any]


def _giving_way(ours: Columns, theirs: Columns) -> Columns:
    """A user's column may have any name, so one of ours that it would replace gains an underscore."""
    renamed = {}
    for name, values in ours.items():
        while name in theirs:
            name += "_"
        renamed[name] = values
    return renamed


def _named(run: Run[Any]) -> Columns:
    rate = run.rate if run.method.has_rate else np.nan
    return {"run": run.label, "method": run.method.name, "optimizer": run.plan.optimizer.name, "rate": rate}


def _terms(race: Comparison) -> list[str]:
    problem = race.problem
    return problem.named(["intercept", *(f"coef_{name}" for name in problem.design.names)]) if problem.linear else []


def has_every_update(run: Run[Any]) -> bool:
    """Whether the run is small enough for its table of history to skip nothing."""
    return run.updates <= limits.HISTORY_UPDATES and run.updates * len(run.weights) <= limits.HISTORY_WEIGHTS


def _path(run: Run[Any]) -> tuple[Indices, Array]:
    """Every update, by a replay if the run kept only some. Past the limits, those that it kept."""
    if len(run.history.updates) > run.updates or not has_every_update(run):
        return run.history.updates, run.history.weights
    updates = np.arange(run.updates + 1)
    return updates, run.problem.replayed(run, updates)


def _fit_history(race: Comparison, run: Run[Any]) -> Columns:
    problem, (updates, weights) = race.problem, _path(run)
    seen = rows_seen(run.plan, updates)
    columns = _named(run) | {"update": updates, "epoch": seen / problem.rows, "rows_seen": seen}
    columns["cost_estimate" if problem.surface.sampled else "cost"] = run.problem.cost(weights)
    if held_out := problem.test_surface:
        columns["test_cost_estimate" if held_out.sampled else "test_cost"] = held_out.cost(weights)
    if problem.linear:
        columns |= dict(zip(_terms(race), problem.own_units(weights).T, strict=True))
    return columns | {f"w{j}": values for j, values in enumerate(weights.T)}


def _function_history(race: Exploration, run: Run[Any]) -> Columns:
    steps, points = _path(run)
    ours = _named(run) | {"step": steps, "value": run.problem.cost(points)}
    theirs = dict(zip(race.formula.variables, points.T, strict=True))
    return _giving_way(ours, theirs) | theirs


def history(race: Comparison | Exploration) -> pd.DataFrame:
    """One row for each update of each run. `w0`, `w1`, ... are the weights as the optimizer sees them."""
    if isinstance(race, Comparison):
        parts = [_fit_history(race, run) for run in race.runs]
    else:
        parts = [_function_history(race, run) for run in race.runs]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def _outcome(run: Run[Any]) -> Columns:
    limit = np.nan if run.rate_limit is None else run.rate_limit
    return _named(run) | {
        "rate_limit": limit,
        "updates": run.updates,
        "verdict": run.verdict.value,
        "blew_up": run.blew_up,
    }


def _answer(race: Comparison, line: Line) -> Columns:
    terms = dict(
        zip(_terms(race), line.in_units(race.problem.to_own_units) if race.problem.linear else [], strict=False)
    )
    held_out = {f"test_{name}": value for name, value in (line.test_metrics or {}).items()}
    numbers = {"cost": line.cost, **terms, **line.metrics, **held_out}
    shown = {name: np.nan if value is None or line.blew_up else value for name, value in numbers.items()}
    return shown | {"equation": line.equation}


def results(race: Comparison | Exploration) -> pd.DataFrame:
    """One row a run, and then the exact fit with the ends of its 95% intervals."""
    if isinstance(race, Exploration):
        return pd.DataFrame(
            [_giving_way(_outcome(run) | {"value": run.cost}, run.answer.point) | run.answer.point for run in race.runs]
        )
    rows = [_outcome(run) | _answer(race, run.answer) for run in race.runs]
    if exact := race.optimum:
        rows.append({"run": exact.label} | _answer(race, exact))
        for side, ends in zip(("low", "high"), zip(*exact.intervals or (), strict=True), strict=False):
            rows.append({"run": f"{exact.label}, 95% {side}"} | dict(zip(_terms(race), ends, strict=True)))
    return pd.DataFrame(rows).astype({"updates": "Int64", "blew_up": "boolean"})


def _chosen_columns(design: Design) -> Columns:
    """The inputs and the target as the table had them, with categories and dates in words."""
    columns: Columns = {}
    for feature in design.dataset.features:
        values, labels = design.values_of(feature)
        if labels:
            columns[feature.name] = pd.Categorical.from_codes(values.astype(int), pd.Index(labels))
        elif feature.kind == "date" and feature is not design.dataset.features[-1]:
            days, codes = np.unique(values, return_inverse=True)
            columns[feature.name] = np.array([show_date(feature.origin + day * DAY) for day in days])[codes]
        else:
            columns[feature.name] = values
    return columns


def _predicted(race: Comparison, label: str, z: Array) -> Columns:
    dataset, cost = race.dataset, race.problem.objective.cost
    with np.errstate(all="ignore"):
        if not (cost.classifies and dataset.classes):
            own = {f"{label} prediction ({logged.of})": logged.undo(z)} if (logged := dataset.logged) else {}
            return {f"{label} prediction": z, f"{label} residual": dataset.target - z, **own}
        columns: Columns = {
            f"{label} prediction": pd.Categorical.from_codes(race.problem.likeliest(z), pd.Index(dataset.classes))
        }
        if race.problem.several:
            return columns | {f"{label} probability of {name}": p for name, p in race.problem.chances(z).items()}
        if not cost.log_odds:
            return columns | {f"{label} score": z}
        chance = probability(z)
        return columns | {f"{label} probability": chance, f"{label} residual": dataset.target - chance}


def predictions(race: Comparison) -> pd.DataFrame:
    """Each row used, with its line in the file. A residual is the actual value less the predicted one."""
    problem, dataset = race.problem, race.dataset
    inputs, theirs = problem.design.transform(dataset.inputs), _chosen_columns(problem.design)
    ours: Columns = {} if problem.design.held_out is None else {"held_out": problem.design.held_out}
    for line in answers(race):
        columns = _predicted(race, line.label, problem.predict(line.weights, inputs))
        ours |= dict.fromkeys(columns, np.nan) | {f"{line.label} blew up": True} if line.blew_up else columns
    return pd.DataFrame(_giving_way({"line": dataset.lines}, theirs) | theirs | _giving_way(ours, theirs))


def new_predictions(found: Predictions) -> pd.DataFrame:
    """Each row of a second table, with its line in that file, and what is predicted for it."""
    theirs = found.theirs
    return pd.DataFrame(
        _giving_way({"line": found.lines}, theirs) | theirs | _giving_way(found.ours, theirs), copy=False
    )
