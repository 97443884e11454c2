"""Which minimum a run reaches from each start in the window."""

from dataclasses import replace

import numpy as np

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.descent import effort, iterates
from gdviz.engine.plan import Plan
from gdviz.problems.function.problem import FunctionProblem

_MOST_STEPS = 50_000_000  # over all the starts; long runs get a coarser map
_MOST_SECONDS = 12.0  # and so do those of the plain loop


def basins(problem: FunctionProblem, plan: Plan, rate: float) -> tuple[list[Array], Indices]:
    """The grid's axes, and for each start ([x] or [y, x]) the index of the minimum it ends at, or −1 for none."""
    variables = len(problem.low)
    most = min(_MOST_STEPS / plan.epochs, _MOST_SECONDS / effort(problem.objective, plan))
    cells = min((300, 56)[variables - 1], max(int(most ** (1 / variables)), 2))
    axes = [low + (np.arange(cells) + 0.5) / cells * (high - low) for low, high in problem.window]
    starts = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, variables)
    minima, found = problem.landscape.minima, np.full(len(starts), -1)
    for i, start in enumerate(starts.tolist() if len(minima) else []):
        progress.report("Descending from every start", i / len(starts))
        (end,) = next(iterates(problem.objective, replace(plan, start=tuple(start)), [rate], np.array([plan.updates])))
        away = problem.distance(minima, end)
        if away.min() < 0.04:
            found[i] = away.argmin()
    return axes, found.reshape((cells,) * variables)
