"""The plane of weights that a model's contours are drawn over, and the part of it to show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.experiment.compare import Comparison
from gdviz.figures.contours import Frame
from gdviz.figures.panel import padded
from gdviz.figures.penalty import outline
from gdviz.problems.table.problem import TableProblem

MAIN = "main"


@dataclass(frozen=True, eq=False)
class Plane:
    """The weights `origin + x·axes[0] + y·axes[1]`. It passes through `anchor`: the optimum, or else a run's end."""

    origin: Array
    axes: Array
    anchor: Array
    labels: tuple[str, str]
    note: str

    def place(self, weights: Array) -> Array:
        with np.errstate(all="ignore"):
            return (weights - self.origin) @ self.axes.T

    def weights(self, places: Array) -> Array:
        return self.origin + places @ self.axes


@dataclass(frozen=True, eq=False)
class Section(Plane):
    """For a model with one weight. Its second axis is the cost, and so a path runs along the cost's own curve."""

    cost: Callable[[Array], Array]

    def place(self, weights: Array) -> Array:
        places = super().place(weights)
        places[..., 1] = self.cost(np.atleast_2d(weights)).reshape(places.shape[:-1])
        return places

    def heights(self, x: Array) -> Array:
        return self.cost(self.origin + np.ravel(x)[:, None] * self.axes[0])


def weight_names(problem: TableProblem) -> list[str]:
    """A linear model's weights, as the `plane` setting names them."""
    return problem.named(["intercept", *problem.design.names])


def _label(problem: TableProblem, j: int) -> str:
    scaled = " (standardized)" if problem.design.standardized else ""
    names = weight_names(problem)
    if not problem.model.penalised[j]:
        return f"{names[j]}{scaled}"
    return f"slope{scaled}" if len(names) == 2 else f"weight of {names[j]}{scaled}"


def _gram(problem: TableProblem) -> Array:
    """How far each pair of a linear model's weights moves the predictions together."""
    return np.asarray(np.kron(np.eye(problem.model.parameters // len(problem.gram)), problem.gram))


def _guides(race: Comparison) -> list[Array]:
    """Paths that show where the journey goes, even when every run on screen has flown off."""
    sound = [run.history.weights for run in race.runs if not run.verdict.failed]
    if sound and not race.problem.separable:
        return sound
    return [method.run(method.auto_rate).history.weights for method in race.methods]


def choose_plane(race: Comparison, choice: tuple[str, ...]) -> tuple[Plane, Array]:
    """The plane, and the places in it that the frame must hold."""
    problem, start = race.problem, np.array(race.methods[0].plan.start)
    free = np.flatnonzero(problem.objective.free)
    main = len(free) > 2 and (not problem.linear or choice == (MAIN,) or (problem.several and not choice))
    guides = _guides(race) if main or problem.goal is None else []
    if problem.goal:
        anchor = problem.goal.weights
    else:
        ends = np.array([path[-1] for path in guides])
        anchor = ends[problem.cost(ends).argmin()]
    through = "the optimum" if problem.goal else "the best end"
    plane: Plane
    if len(free) == 1:
        axes = np.outer([1.0, 0.0], problem.objective.free)
        plane = Section(np.zeros(len(start)), axes, anchor, (_label(problem, free[0]), "cost"), "", problem.cost)
    elif main:
        # Evenly along each path, so that a long hover at the end does not outvote the journey.
        spread = np.vstack([path[np.unique(np.geomspace(1, len(path), 30).astype(int)) - 1] for path in guides])
        axes = np.linalg.svd(np.vstack([spread - anchor, np.zeros((2, len(start)))]), full_matrices=False)[2][:2]
        axes = axes * np.where(axes @ (start - anchor) > 0, -1.0, 1.0)[:, None]
        labels = ("first main direction", "second main direction")
        plane = Plane(anchor, axes, anchor, labels, f"slice through {through}")
    else:
        names = weight_names(problem)
        pair = [names.index(name) for name in choice if name in names and names.index(name) in free]
        if len(pair) != 2:
            journey = np.abs(start - anchor) * np.sqrt(_gram(problem).diagonal())
            if problem.goal and problem.goal.separation:  # such a weight's place in the optimum is arbitrary
                journey[problem.goal.separation.direction != 0] = -1.0
            slopes = np.flatnonzero(problem.model.penalised)
            if (problem.objective.l1 or problem.objective.l2) and len(slopes) > 1:  # where the penalty has a shape
                journey[problem.model.penalised == 0] = -2.0
                if len(dropped := slopes[anchor[slopes] == 0]) < len(slopes):
                    journey[dropped[:1]] = np.inf
            pair = sorted(free[np.argsort(-journey[free], kind="stable")[:2]].tolist())
        axes = np.eye(len(start))[pair]
        note = f"slice through {through}" if len(free) > 2 else ""
        plane = Plane(
            anchor - anchor @ axes.T @ axes, axes, anchor, (_label(problem, pair[0]), _label(problem, pair[1])), note
        )
    return plane, plane.place(np.vstack([start, anchor, *(guides if problem.goal is None else [])]))


def _frame_on_a_curve(race: Comparison, section: Section, x: Array, zoom: bool) -> Frame:
    """`x` holds the start, the goal and any guides. A step at the limit lands as far beyond the goal as it began."""
    problem, goal = race.problem, x[1]
    if zoom:
        x = section.place(_calm_ends(race, section))[:, 0]
    stiffness = problem.surface.scale * float(section.axes[0] @ problem.gram @ section.axes[0])
    half = 1.3 * max(
        np.abs(x - goal).max(), 1e-7 * abs(goal), (1 if zoom else 10) * np.sqrt(2 * problem.tolerance / stiffness)
    )
    low, high = padded(section.heights(goal + half * np.linspace(-1, 1, 41)), 0.06)
    return Frame((float(goal - half), low), (float(goal + half), high), False)


def _calm_ends(race: Comparison, plane: Plane) -> Array:
    """The anchor, and the last stretch of each run that has arrived."""
    calm = [run for run in race.runs if run.verdict in ("noisy", "converged")]
    return np.vstack([plane.anchor, *(run.history.weights[run.history.updates >= 0.7 * run.updates] for run in calm)])


def choose_frame(race: Comparison, plane: Plane, places: Array, zoom: bool) -> Frame:
    """It holds the start and the optimum, with room to overshoot. Only zooming makes it depend on the runs."""
    if isinstance(plane, Section):
        return _frame_on_a_curve(race, plane, places[:, 0], zoom)
    problem, goal = race.problem, places[1]
    if problem.goal and not problem.goal.separation:
        hessian = plane.axes @ problem.goal.hessian @ plane.axes.T
    else:
        hessian = plane.axes @ _gram(problem) @ plane.axes.T if problem.linear else np.eye(2)
    flattest, steepest = np.linalg.eigvalsh(hessian)
    equal = bool(steepest < 1000 * flattest)
    stiffness = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))
    least = np.maximum(1e-7 * np.abs(goal), np.sqrt(2 * problem.tolerance / problem.surface.scale) / stiffness)

    if zoom:
        reach = np.abs(plane.place(_calm_ends(race, plane)) - goal).max(axis=0)
        centre, half = goal, 1.3 * np.maximum(reach, least)
    elif problem.goal:
        offset = places[0] - goal
        # One step at the limit throws a weight about as far as the start's contour reaches along its axis.
        across = np.sqrt(offset @ hessian @ offset) / stiffness
        if equal:  # a round bowl sends the paths straight in, so there they can fill the picture
            across = np.full(2, (0.4 if steepest < 8 * flattest else 0.8) * np.linalg.norm(offset))
        centre, half = goal + 0.28 * offset, np.maximum(0.84 * np.maximum(np.abs(offset), across), 10 * least)
        if len(shape := 1.15 * outline(problem, plane.axes)):
            low, high = np.minimum(centre - half, shape.min(axis=0)), np.maximum(centre + half, shape.max(axis=0))
            centre, half = (low + high) / 2, (high - low) / 2
    else:
        low, high = places.min(axis=0), places.max(axis=0)
        centre, half = (low + high) / 2, np.maximum(0.65 * (high - low), 0.1 / stiffness)
    if equal:
        half = np.maximum(half, 0.45 * half.max())
    (left, bottom), (right, top) = (centre - half).tolist(), (centre + half).tolist()
    return Frame((left, bottom), (right, top), equal)
