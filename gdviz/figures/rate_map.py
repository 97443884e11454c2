"""The final gap against the rate, and a heat map of rate by batch size."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.experiment.rate_map import Sweep
from gdviz.figures.function_figures import FunctionFigures
from gdviz.figures.panel import Panel, Trace, axis, layout, scatter
from gdviz.figures.style import Style
from gdviz.figures.table_figures import TableFigures
from gdviz.problems.method import Run
from gdviz.problems.verdict import Judgement, Verdict
from gdviz.text import number

_FAILING = {Verdict.DIVERGING: "x-thin", Verdict.OSCILLATING: "line-ne"}
_FAILED_CELL = "rgba(225,70,60,0.33)"
_LANE = 0.055  # of the picture's height, for each run's failing rates


def _measure(figures: TableFigures | FunctionFigures) -> tuple[str, float]:
    """What a run's gap means here, and the least that is worth telling from 0."""
    if isinstance(figures, FunctionFigures):
        return "final height above the lowest", 1e-9 * figures.problem.relief
    problem = figures.problem
    return (
        ("final cost above the optimum", 1e-3 * problem.tolerance) if problem.optimum else ("final cost", problem.floor)
    )


def _levels(judgements: Sequence[Judgement], floor: float) -> Array:
    """log₁₀ of each gap, and NaN for a failure. A run that fell without end is at the floor."""
    gaps = np.array([np.nan if judgement.verdict.failed else judgement.gap for judgement in judgements])
    return np.asarray(np.log10(np.clip(np.where(np.isinf(gaps), 0.0, gaps), max(floor, 1e-290), 1e290)))


def _span(levels: Array) -> tuple[float, float]:
    known = levels[np.isfinite(levels)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    return min(low, (low + high - 1) / 2), max(high, (low + high + 1) / 2)


def _hover(title: str, rate: float, judgement: Judgement, what: str) -> str:
    gap = f"<br>{what} {number(judgement.gap)}" if np.isfinite(judgement.gap) else ""
    return f"<b>{title}, rate {rate:g}</b><br>{judgement.verdict.value}{gap}"


def _failure_marker(verdict: Verdict, colour: str, size: float) -> dict[str, Any]:
    return {"symbol": _FAILING[verdict], "size": size, "color": colour, "line": {"color": colour, "width": 1.4}}


def _in_use(x: Sequence[float], y: Sequence[float]) -> Trace:
    marker = {"symbol": "circle-open", "size": 15, "color": "@ink", "line": {"width": 2.5}}
    return scatter(x, y, "in use", marker=marker, hoverinfo="skip")


def _frame(rates: Sequence[float], y: dict[str, Any], grid: bool) -> dict[str, Any]:
    form = "none" if min(rates) > 1e-5 and max(rates) < 1e6 else "e"
    x = axis("learning rate", (min(rates) / 1.15, max(rates) * 1.15), log=True, showgrid=grid, exponentformat=form)
    return layout(x, y, showlegend=True)


def _limit(run: Run[Any], rates: Sequence[float], sweep: Sweep) -> tuple[str, float | None]:
    """The run's name in the legend, and where to mark it. With no limit measured, that is the map's first failure."""
    if run.rate_limit is not None:
        return f"{run.method.label}: limit {number(run.rate_limit)}", run.rate_limit
    first = next((rate for rate, judgement in zip(rates, sweep, strict=True) if judgement.verdict.failed), None)
    return run.method.label if first is None else f"{run.method.label}: fails at {number(first)}", first


def _curve(
    run: Run[Any], style: Style, name: str, rates: Sequence[float], sweep: Sweep, y: Array, what: str
) -> list[Trace]:
    """`y` has the failing rates in the run's own lane."""
    failed = np.array([judgement.verdict.failed for judgement in sweep])
    hovers = [_hover(run.method.label, rate, judgement, what) for rate, judgement in zip(rates, sweep, strict=True)]
    line = {"color": style.colour, "width": 2.2, "dash": "dash" if not run.method.has_rate else "solid"}
    about: Trace = {
        "hovertext": hovers,
        "hoverinfo": "text",
        "customdata": [[rate, run.label] for rate in rates],
        "legendgroup": name,
    }
    marker = {"color": style.colour, "symbol": style.marker, "size": 5}
    traces = [
        scatter(rates, np.where(failed, np.nan, y), name, line=line, marker=marker, mode="lines+markers", **about)
    ]
    for verdict in _FAILING:
        chosen = np.array([judgement.verdict is verdict for judgement in sweep])
        marker = _failure_marker(verdict, style.colour, 7)
        traces.append(scatter(rates, np.where(chosen, y, np.nan), marker=marker) | about)
    return traces


def gap_panel(figures: TableFigures | FunctionFigures, rates: Sequence[float], sweeps: Sequence[Sweep]) -> Panel:
    """Failing rates have no useful gap, so each run's sit in a lane of its own along the top."""
    (what, floor), runs = _measure(figures), figures.runs
    levels = np.array([_levels(sweep, floor) for sweep in sweeps])
    now = _levels([run.judgement for run in runs], floor)
    low, high = _span(np.r_[levels.ravel(), now])
    curves = len(figures.race.distinct_methods)
    lane = (high - low) * min(_LANE, 0.4 / curves)
    lanes = high + lane * (curves + 0.7 - np.arange(len(runs)) % curves)
    bottom, edge, top = (float(10**level) for level in (low - lane, high + lane, lanes[0] + 0.7 * lane))

    traces = []
    # One method at several rates has one curve. It is the last run's, which a click moves, as the dial does.
    for run, style, sweep, level, own in list(zip(runs, figures.styles, sweeps, levels, lanes, strict=True))[-curves:]:
        name, limit = _limit(run, rates, sweep)
        traces += _curve(run, style, name, rates, sweep, 10 ** np.where(np.isnan(level), own, level), what)
        if limit:
            line = {"color": style.colour, "width": 1.5, "dash": "dash"}
            traces.append(scatter([limit] * 2, [bottom, top], line=line, hoverinfo="skip"))
    rated = [index for index, run in enumerate(runs) if run.method.has_rate]
    used = [runs[index].rate for index in rated]
    above = [_in_use(used, (10 ** np.where(np.isnan(now), lanes, now))[rated].tolist())]

    ticks = np.arange(np.ceil(low), high + 1e-9, 1 + int(high - low) // 7) if high - low > 2 else None
    if ticks is None:
        ticks = np.log10([float(f"{value:.2g}") for value in np.logspace(low, high, 5)])
    y = axis(what, (bottom, top), log=True, tickvals=[*(10**ticks).tolist(), float(10 ** lanes.mean())])
    y |= {"automargin": True, "ticktext": [*(number(10**tick, 2) for tick in ticks), "fails"]}
    frame = _frame([*rates, *used, *(run.rate_limit for run in runs if run.rate_limit)], y, True)
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": edge, "y1": top, "layer": "below"}
    frame["shapes"] = [band | {"fillcolor": _FAILED_CELL, "opacity": 0.45, "line": {"width": 0}}]
    note = "click to use a rate; dashes are limits"
    return Panel("gaps", "How each rate ends", traces, frame, note, above, "point", 1.5, _in_words(runs))


def _in_words(runs: Sequence[Run[Any]]) -> str:
    return " ".join(
        f"{run.method.label} at rate {number(run.rate)}: {run.headline}." for run in runs if run.method.has_rate
    )


def heat_panel(
    figures: TableFigures, optimizer: str, rates: Sequence[float], sizes: Sequence[int], sweeps: Sequence[Sweep]
) -> Panel:
    what, floor = _measure(figures)
    levels = np.array([_levels(sweep, floor) for sweep in sweeps])
    low, high = _span(levels)
    failing = high + 0.12 * (high - low)
    split = 1.01 / 1.12
    scale = [[0, "@accent"], [split, "@grid"], [split, _FAILED_CELL], [1, _FAILED_CELL]]
    ticks = np.arange(np.ceil(low), high - 0.03 * (high - low), 1 + int(high - low) // 6).tolist()
    labels = [*(number(10**tick) for tick in ticks), "fails"]
    bar = {"tickvals": [*ticks, (high + failing) / 2], "ticktext": labels, "thickness": 11, "outlinewidth": 0}
    logs = np.log(rates)
    padded = np.r_[2 * logs[0] - logs[1], logs, 2 * logs[-1] - logs[-2]]
    edges = np.exp((padded[1:] + padded[:-1]) / 2)
    heat = {
        "type": "heatmap",
        "x": edges,
        "y": np.arange(len(sizes) + 1) - 0.5,
        "z": np.where(np.isnan(levels), failing, levels),
        "zmin": low,
        "zmax": failing,
        "colorscale": scale,
        "colorbar": bar | {"xpad": 4, "ypad": 0, "title": {"text": what, "side": "right"}},
        "ygap": 1,
        "customdata": [[[rate, size] for rate in rates] for size in sizes],
        "hovertext": [
            [
                _hover(f"Batch size {size:,}", rate, judgement, what)
                for rate, judgement in zip(rates, sweep, strict=True)
            ]
            for size, sweep in zip(sizes, sweeps, strict=True)
        ],
        "hoverinfo": "text",
    }

    above, at = [], np.array(rates)
    for verdict in _FAILING:
        rows, columns = np.nonzero([[judgement.verdict is verdict for judgement in sweep] for sweep in sweeps])
        marker = _failure_marker(verdict, "@ink", 5.5)
        above.append(scatter(at[columns], rows, verdict.value, marker=marker, hoverinfo="skip"))
    rows = np.flatnonzero(np.isfinite(levels).any(axis=1))
    best = {"symbol": "star", "size": 11, "color": "@star", "line": {"color": "#1d2330", "width": 1}}
    columns = np.nan_to_num(levels[rows], nan=np.inf).argmin(axis=1)
    above.append(scatter(at[columns], rows, "best for its size", marker=best, hoverinfo="skip"))
    runs = [run for run in figures.runs if run.plan.optimizer.name == optimizer]
    places = np.interp(np.log([run.plan.batch_size for run in runs]), np.log(sizes), np.arange(len(sizes)))
    above.append(_in_use([run.rate for run in runs], places.tolist()))

    names = [f"{size:,}" for size in sizes]
    y = axis("batch size", (-0.5, len(sizes) - 0.5), showgrid=False, tickvals=list(range(len(sizes))), automargin=True)
    y["ticktext"] = ["1 (SGD)", *names[1:-1], f"all {names[-1]}"][-len(sizes) :]
    title = "Rate by batch size" + f", for {OPTIMIZERS[optimizer].label}" * (len(figures.race.settings.optimizer) > 1)
    frame = _frame(rates, y, False)
    frame["xaxis"]["range"] = np.log10(edges[[0, -1]]).tolist()
    return Panel(
        "heat", title, [heat], frame, "click a cell to give it to mini-batch", above, "point", 1.5, _in_words(runs)
    )
