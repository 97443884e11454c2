"""A penalty's own shape, over the contours: L1's diamond or L2's circle, and the contour that touches it."""

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.figures.panel import Trace, scatter
from gdviz.problems.table.problem import TableProblem


def outline(problem: TableProblem, axes: Array) -> Array:
    """The places whose penalty is the optimum's. Empty, unless each axis is one weight, and the penalty feels both."""
    objective, optimum = problem.objective, problem.optimum
    both = np.count_nonzero(axes) == 2 and (axes @ problem.model.penalised == 1).all()
    if not (optimum and both and (objective.l1 or objective.l2) and (goal := axes @ optimum.weights).any()):
        return np.zeros((0, 2))
    angles = np.linspace(0, 2 * np.pi, 73)  # with the four corners
    ways = np.column_stack([np.cos(angles), np.sin(angles)])
    slopes, level = (
        objective.l1 * np.abs(ways).sum(axis=1),
        objective.l1 * np.abs(goal).sum() + objective.l2 / 2 * goal @ goal,
    )
    # The root r of slope·r + (λ₂/2)·r² = level.
    return np.asarray(ways * (2 * level / (slopes + np.sqrt(slopes**2 + 2 * objective.l2 * level)))[:, None])


def penalty_traces(problem: TableProblem, axes: Array, x: Array, y: Array, unpenalised: Array) -> list[Trace]:
    """`unpenalised[y, x]` is the cost without the penalty. Within the outline, the optimum has the least of it."""
    from contourpy import contour_generator

    if not (problem.optimum and len(shape := outline(problem, axes))):
        return []
    objective, weights = problem.objective, problem.optimum.weights[None]
    name = "same penalty" if objective.l1 and objective.l2 else f"same {'L1' if objective.l1 else 'L2'} penalty"
    ink = {"color": "@ink", "width": 2}
    traces = [scatter(shape[:, 0], shape[:, 1], name, line=ink, hoverinfo="name")]
    level = float((problem.cost(weights) - problem.surface.penalty(weights))[0])
    if (line := contour_generator(x, y, unpenalised, line_type="ChunkCombinedNan").lines(level)[0][0]) is not None:
        traces.append(
            scatter(
                np.asarray(line)[:, 0],
                np.asarray(line)[:, 1],
                "same fit to the data",
                line=ink | {"dash": "dot"},
                hoverinfo="name",
            )
        )
    return traces
