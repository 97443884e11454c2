"""The cost along the line of one step: the rates that a line search tried, or Newton's parabola."""

import numpy as np

from gdviz.engine.batch_optimizers import ENOUGH
from gdviz.experiment.step import Step
from gdviz.figures.panel import Panel, axis, layout, padded, scatter, with_inner_legend, within_reach
from gdviz.figures.style import Style

_TRIALS_SHOWN = 3  # each earlier one lies twice as far out, and would squeeze the last into a corner


@np.errstate(all="ignore")
def line_panel(step: Step, style: Style, what: str) -> Panel:
    (before, after), direction, tried = step.costs, step.outcome[0], step.trials[-_TRIALS_SHOWN:]
    taken, slope = float(step.rates[0]), float(step.gradient @ direction)
    rates = np.linspace(0, 1.1 * tried[0].rate if tried else max(2, 1.1 * taken), 81)
    costs = step.method.problem.cost(step.before - rates[:, None] * direction)
    if tried:
        title, name, guide = "The rates it tried", "must get below", before - ENOUGH * slope * rates
        note = f"the last {len(tried)} of {len(step.trials):,}" * (len(step.trials) > len(tried))
    else:
        title, name, guide = "Along the step", "the parabola that fits", before - slope * (rates - rates**2 / 2)
        note = "rate 1 goes to the parabola's level point"
    heights = np.r_[costs, guide]
    low, high = heights[np.isfinite(heights)].min(initial=before), heights[np.isfinite(heights)].max(initial=before)
    span = padded([low, min(high, before + 4 * (before - low)) if tried and low < before else high], 0.12)
    traces = [
        scatter(rates, within_reach(costs, span), line={"color": "@muted", "width": 3}, hoverinfo="x+y"),
        scatter(rates, within_reach(guide, span), name, line={"color": style.colour, "width": 1.8, "dash": "dash"}),
    ]
    if refused := [trial for trial in tried if not trial.passes]:
        # One that is off the top, or has no value, is an arrowhead at the edge.
        y = np.fmin([trial.cost for trial in refused], span[1] - 0.04 * (span[1] - span[0]))
        symbols = ["x" if trial.cost == shown else "triangle-up" for trial, shown in zip(refused, y, strict=True)]
        cross = {"symbol": symbols, "size": 11, "color": "@diverging"}
        hover = [f"rate {trial.rate:.5g}: {what} {trial.cost:.5g}" for trial in refused]
        traces.append(
            scatter([trial.rate for trial in refused], y, "refused", marker=cross, hovertext=hover, hoverinfo="text")
        )
    if taken:
        traces.append(
            scatter([taken], [after], "taken", marker={"symbol": style.marker, "size": 12, "color": style.colour})
        )
    frame = layout(axis("rate α", (0, float(rates[-1]))), axis(what, span, automargin=True))
    return Panel("line", title, traces, with_inner_legend(frame, "left"), note)
