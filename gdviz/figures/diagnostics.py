"""Pictures for judging a finished fit: its residuals, and how each coefficient got where it is."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.figures.panel import Mark, Panel, Trace, Track, axis, floor_line, layout, padded, scatter, within_reach
from gdviz.figures.style import plain
from gdviz.figures.table_figures import TableFigures
from gdviz.problems.table.answer import Line
from gdviz.problems.table.surface import sample_rows
from gdviz.text import number

_BINNED_ROWS = 20_000
_DRAWABLE = 1e100


def terms(figures: TableFigures) -> dict[int, str]:
    """The coefficients that have a meaning in the data's own units, by their places. A network has none."""
    problem = figures.problem
    names = problem.named(["Intercept", *problem.notation.names]) if problem.linear else []
    return dict(compress(enumerate(names), problem.objective.free))


def diagnostics(figures: TableFigures, chosen: Sequence[int]) -> tuple[list[Panel], list[Track]]:
    """The residuals, and the path of each chosen one of `terms`."""
    race = figures.race
    if not figures.problem.linear:
        return [_residual_panel(figures, [run.answer], f"residuals{i}") for i, run in enumerate(race.runs)], []
    lines: list[Line] = [*([race.optimum] if race.optimum else []), *(run.answer for run in race.runs)]
    paths = [figures.problem.notation.coefficients(run.history.weights) for run in race.runs]
    panels = [_coefficient_panel(figures, term, [path[:, term] for path in paths]) for term in chosen]
    tracks = []
    for run, style, path in zip(race.runs, figures.styles, paths, strict=True):
        clock, marks = figures.clock(run, run.history.updates), []
        for term, panel in zip(chosen, panels, strict=True):
            values = within_reach(path[:, term], panel.layout["yaxis"]["range"])
            points = np.column_stack([figures.along_clock(clock), values])
            marks.append(Mark(panel.id, "curve", figures.curve_trace(run, style, "value"), points))
        tracks.append(Track(clock, run.history.updates, marks))
    return [_residual_panel(figures, lines, "residuals"), *panels], tracks


def _layout(x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
    return layout(x, y, showlegend=True)


def _coefficient_panel(figures: TableFigures, term: int, paths: list[Array]) -> Panel:
    """A run that failed leaves the picture, and does not rescale it."""
    race, name = figures.race, terms(figures)[term]
    framed = [path[:1] if run.verdict.failed else path for run, path in zip(race.runs, paths, strict=True)]
    traces, note = [], "no exact value"
    optimum, matrix = race.problem.optimum, race.problem.notation.matrix
    if optimum and race.optimum and np.isfinite(exact := race.optimum.in_units(matrix)[term]):
        unique, intervals = optimum.unique(matrix)[term], race.optimum.intervals_in(matrix)
        x = figures.along_clock(np.array([0, 1.15 * figures.clock_span[1]]))
        note = "dashed: the exact value" if unique else "dashed: one of many exact values"
        framed.append(np.array([exact]))
        if intervals and unique:
            low, high = intervals[term]
            band: Trace = {"fill": "toself", "fillcolor": "@dots", "opacity": 0.2, "line": {"width": 0}}
            traces.append(scatter(np.r_[x, x[::-1]], [low, low, high, high], hoverinfo="skip", **band))
            framed.append(np.array([low, high]))
            note = "dashed: exact, in its 95% interval"
        traces.append(floor_line(x, exact, "Exact") | {"showlegend": False})
    values = np.concatenate(framed)
    values = values[np.abs(values) < 1e300]
    all_failed = all(run.verdict.failed for run in race.runs)
    span = padded(values, 1.0 if all_failed else 0.06) if len(values) else (-1.0, 1.0)
    y = axis(plain(f"coefficient of {name}", 34) if race.problem.model.penalised[term] else "intercept", span)
    title = name if len(name) <= 20 else f"{name[:8]}…{name[-11:]}"  # the end may name a class
    ends = " ".join(f"{run.label} ends at {number(path[-1], 4)}." for run, path in zip(race.runs, paths, strict=True))
    return Panel(f"coefficient{term}", title, traces, _layout(figures.clock_axis(), y), note, facts=ends)


def _binned(chances: Array, target: Array) -> tuple[Array, Array]:
    """One class's residual says little, so rows with similar probabilities are averaged."""
    groups = np.array_split(np.argsort(chances, kind="stable"), min(int(len(target) ** 0.5), 20))
    means = np.array([(chances[group].mean(), target[group].mean()) for group in groups])
    return means[:, 0], means[:, 1] - means[:, 0]


def _residual_panel(figures: TableFigures, lines: Sequence[Line], name: str) -> Panel:
    problem, dataset = figures.problem, figures.race.dataset
    cost = problem.objective.cost
    rows = sample_rows(problem.rows, _BINNED_ROWS) if cost.log_odds else problem.shown_rows
    inputs, target = problem.objective.table[rows, :-1], dataset.target[problem.design.rows[rows]]
    by_input = len(dataset.names) == 1 and not problem.objective.cost.classifies

    def places(weights: Array) -> tuple[Array, Array]:
        z = problem.predict(weights, inputs)
        if cost.log_odds:
            chances = problem.chances(z)
            actual = [target == problem.classes.index(name) for name in chances]
            return _binned(np.concatenate(list(chances.values())), np.concatenate(actual))
        if cost.classifies:
            return np.linspace(0, 100, len(z)), np.sort(z * (2 * target - 1))
        return dataset.inputs[problem.design.rows[rows], 0] if by_input else z, target - z

    sound = [line for line in lines if not (line.verdict and line.verdict.failed)] or list(lines)
    with np.errstate(all="ignore"):
        traces = [_dots(figures, line, *places(line.weights), line is sound[0]) for line in lines]

    if cost.log_odds:
        title, note, labels = (
            "Residuals",
            "means of rows with similar probabilities",
            ("predicted probability", "actual − predicted"),
        )
    elif cost.classifies:
        title, note, labels = "Margins", "below 0 is a mistake", ("% of rows, worst first", "margin y·z")
    else:
        x = plain(dataset.names[0], 40) if by_input else f"predicted {plain(dataset.y, 30)}"
        title, note, labels = "Residuals", "click the legend to add a run", (x, "actual − predicted")
    if len(lines) == 1 and not problem.objective.cost.classifies:
        note = "a pattern shows what the model leaves out"
    if len(rows) < problem.rows:
        note = f"a sample of {len(rows):,} of {problem.rows:,} rows"
    y = axis(labels[1], zeroline=True, zerolinecolor="@muted")
    spans = ((trace["name"], trace["y"][np.isfinite(trace["y"])]) for trace in traces)
    facts = " ".join(f"{who}: from {number(y.min())} to {number(y.max())}." for who, y in spans if len(y))
    return Panel(name, title, traces[::-1], _layout(axis(labels[0]), y), note, facts=facts)


def _dots(figures: TableFigures, line: Line, x: Array, y: Array, shown: bool) -> Trace:
    """Several clouds would hide each other, so all but one wait for a click in the legend."""
    marker: Trace = {"color": "@dots", "opacity": 0.8}
    rank = 0
    if line.verdict:
        rank = 1 + [run.label for run in figures.runs].index(line.label)
        style = figures.styles[rank - 1]
        marker = {"color": style.colour, "symbol": f"{style.marker}-open", "line": {"width": 1.2}}
    return scatter(
        np.where(np.abs(x) < _DRAWABLE, x, np.nan),
        np.where(np.abs(y) < _DRAWABLE, y, np.nan),
        line.label,
        marker=marker | {"size": 6 if len(x) < 400 else 4},
        visible=True if shown else "legendonly",
        legendrank=rank,
        hovertemplate=f"<b>{line.label}</b><br>%{{y:.4g}} at %{{x:.4g}}<extra></extra>",
    )
