"""Methods and optimizers, side by side on one table."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, Self

import numpy as np

from gdviz import limits, progress
from gdviz.engine.activations import ACTIVATIONS
from gdviz.engine.compiling import Array
from gdviz.engine.costs import COSTS, SOFTMAX, Cost, Solver
from gdviz.engine.models import Linear, Network, Softmax
from gdviz.engine.optimizers import Optimizer
from gdviz.engine.plan import Objective
from gdviz.errors import InputError
from gdviz.experiment.race import Race, make_plan, optimizers_for
from gdviz.lazy import lazy
from gdviz.notices import Notice, Remedy
from gdviz.problems.method import Method
from gdviz.problems.table.answer import Line
from gdviz.problems.table.causes import even_batch_size
from gdviz.problems.table.facts import FarRow
from gdviz.problems.table.far_rows import far_rows
from gdviz.problems.table.problem import TableProblem
from gdviz.problems.table.softmax import SoftmaxProblem
from gdviz.settings import METHODS, CompareSettings
from gdviz.tables.choose import guess_columns
from gdviz.tables.dataset import Dataset, make_dataset
from gdviz.tables.design import make_design
from gdviz.tables.structure.account import skipping
from gdviz.tables.table import ReadOptions, Table
from gdviz.text import count, listed

_DATASET = ("x", "y", "missing", "positive", "category", "where", "intercept")
_DESIGN = (*_DATASET, "degree", "interactions", "holdout", "standardize")
_FIT = (*_DESIGN, "cost", "huber_delta", "hidden", "activation", "l2", "l1")


def read_options(settings: CompareSettings) -> ReadOptions:
    return ReadOptions(**{item.name: getattr(settings, item.name) for item in fields(ReadOptions)})


def _classifies(settings: CompareSettings) -> bool:
    return settings.cost is not None and COSTS[settings.cost].classifies


def dataset_for(table: Table, settings: CompareSettings) -> Dataset:
    progress.report("Reading the chosen columns")
    chosen = settings.x, settings.y or "", settings.missing, settings.positive, _classifies(settings)
    return make_dataset(table, *chosen, category=settings.category, where=settings.where, intercept=settings.intercept)


def _cost_for(dataset: Dataset, name: str | None) -> Cost:
    cost = COSTS[name or ("log" if dataset.classes else "half-mse")]
    if cost.classifies and not dataset.classes:
        raise InputError(
            f"The {cost.name} cost needs a target with two classes, or whole numbers for up to {limits.CLASSES}, and"
            f" “{dataset.y}” is a number with other values. Choose another cost or another target.",
            "cost",
        )
    if len(dataset.classes or ()) <= 2:
        return cost
    if cost.name != SOFTMAX.name:
        raise InputError(
            f"“{dataset.y}” has more than two classes, which only the log cost can fit. Choose that, or set positive"
            " to the one to tell from the rest.",
            "cost",
        )
    return SOFTMAX


def _softmax(inputs: int, dataset: Dataset, settings: CompareSettings) -> Softmax:
    model = Softmax(inputs, len(dataset.classes or ()))
    if settings.hidden:
        raise InputError(
            f"A network tells two classes apart, and “{dataset.y}” has {model.classes}. Set hidden to 0 for softmax,"
            " or set positive to the one to tell from the rest.",
            "hidden",
        )
    if model.parameters > limits.SOFTMAX_WEIGHTS:
        raise InputError(
            f"{model.classes} classes and {inputs} inputs make {model.parameters:,} weights, and the limit for softmax"
            f" is {limits.SOFTMAX_WEIGHTS}. Use at most {limits.SOFTMAX_WEIGHTS // model.classes - 1} inputs.",
            "x",
        )
    return model


def _make_fit(dataset: Dataset, settings: CompareSettings) -> TableProblem:
    progress.report("Preparing the table")
    cost = _cost_for(dataset, settings.cost)
    if settings.l1 and cost.solver is Solver.SCIPY:
        raise InputError(f"The {cost.name} cost has no exact solver under an L1 penalty. Set l1 to 0.", "l1")
    scale_target = bool(settings.hidden) and not cost.classifies
    design = make_design(
        dataset,
        settings.degree,
        settings.standardize,
        scale_target,
        settings.holdout,
        settings.seed,
        settings.interactions,
    )
    inputs = len(design.names)
    model = Network(inputs, settings.layers, ACTIVATIONS[settings.activation]) if settings.hidden else Linear(inputs)
    if cost is SOFTMAX:
        model = _softmax(inputs, dataset, settings)
    objective = Objective(model, design.table, cost, settings.l2, settings.huber_delta, settings.l1, settings.intercept)
    return (SoftmaxProblem if cost is SOFTMAX else TableProblem)(design, objective)


def _unfit_for_newton(problem: TableProblem) -> str:
    if not problem.linear:
        return "seeks any level point, and on a network most of those are saddles"
    if not (cost := problem.objective.cost).curvature:
        return f"divides by the curvature, and the {cost.name} cost has none: it is straight between its kinks"
    return ""


def _start(problem: TableProblem, settings: CompareSettings) -> Array:
    model = problem.model
    if isinstance(settings.start, tuple):
        start, free = np.zeros(model.parameters), problem.objective.free
        if len(settings.start) == len(free) and not np.array(settings.start)[~free].any():
            return np.array(settings.start)
        if len(settings.start) != free.sum():
            raise InputError(
                f"start has {count(len(settings.start), 'number')}, and this model needs {free.sum():,}:"
                f" {'the intercept, and then each weight' if settings.intercept else 'each weight, and no intercept'}"
                f"{', for each class in turn' * problem.several}.",
                "start",
            )
        start[free] = settings.start
        return start
    if isinstance(model, Network):
        start = model.random_weights(settings.seed)
    elif settings.start is None:
        start = np.zeros(model.parameters)
    else:
        size = float(np.abs(problem.optimum.weights).max()) if problem.optimum else 1.0
        start = np.random.default_rng(settings.seed).normal(0.0, size or 1.0, model.parameters)
    return np.where(problem.objective.free, start, 0.0)


class Comparison(Race[CompareSettings, Line]):
    table: Table
    dataset: Dataset
    problem: TableProblem

    def __init__(self, table: Table, settings: CompareSettings, earlier: "Comparison | None" = None) -> None:
        """`earlier` lends its dataset, its optimum and its limits, as far as they still hold."""
        x, y = guess_columns(table, settings.x, settings.y)
        self.table, self.settings = table, settings.changed(x=x, y=y)
        settings = self.settings

        def same(*names: str) -> bool:
            if earlier is None or earlier.table is not table:
                return False
            return all(getattr(settings, name) == getattr(earlier.settings, name) for name in names)

        alike = earlier is not None and same(*_DATASET) and _classifies(earlier.settings) == _classifies(settings)
        self.dataset = earlier.dataset if earlier and alike else dataset_for(table, settings)
        self._check_visits()
        reuse = earlier is not None and same(*_FIT) and (same("seed") or not settings.holdout)
        self.problem = earlier.problem if earlier and reuse else _make_fit(self.dataset, settings)

        rows = self.problem.rows
        self.batch_size = min(settings.batch_size or even_batch_size(rows, min(32, max(2, rows // 4))), rows)
        start, sizes = _start(self.problem, settings), {"batch": rows, "minibatch": self.batch_size, "sgd": 1}
        optimizers = optimizers_for(settings, len(start))
        only_batch = self._keep_to_batch(optimizers)
        self._line_up(
            (
                Method(
                    self.problem,
                    make_plan(
                        self.problem, settings, optimizer, start, rows, sizes[name], settings.epochs, settings.shuffle
                    ),
                    name,
                    self._label(name, optimizer),
                )
                for name in self.settings.method
                for optimizer in optimizers
            ),
            earlier,
        )
        for method in self.methods:
            if settings.l1 and not method.plan.optimizer.pace:
                raise InputError(
                    f"{method.plan.optimizer.label} has no proximal step, which an L1 penalty needs."
                    " Choose another optimizer, or set l1 to 0.",
                    "l1",
                )
        self.notices = (*self.dataset.notices, *self.problem.notices, *only_batch, *self._remarks())

    def _check_visits(self) -> None:
        rows, epochs = round(len(self.dataset.target) * (1 - self.settings.holdout)), self.settings.epochs
        if rows * epochs > limits.ROW_VISITS:
            raise InputError(
                f"{epochs:,} epochs of {rows:,} rows are more than the limit of {limits.ROW_VISITS:,} row visits in"
                f" one run. Use at most {limits.ROW_VISITS // rows:,} epochs.",
                "epochs",
            )

    def _keep_to_batch(self, optimizers: list[Optimizer]) -> list[Notice]:
        """Newton's method and line search need every row. The default methods give way, but chosen ones do not."""
        for optimizer in optimizers:
            if optimizer.textbook_rate and (unfit := _unfit_for_newton(self.problem)):
                raise InputError(f"{optimizer.label} {unfit}. Choose backtracking, or another optimizer.", "optimizer")
        label = next((optimizer.label for optimizer in optimizers if optimizer.batch_only), None)
        if label is None or self.settings.method == ("batch",):
            return []
        if "method" in self.settings.chosen():
            others = listed((METHODS[name] for name in self.settings.method if name != "batch"), "or")
            raise InputError(
                f"{label} needs all the rows for each step, so it cannot run as {others}. Set method to batch.",
                "method",
            )
        self.settings = self.settings.changed(method="batch")
        return [Notice(f"{label} needs all the rows for each step, so only Batch is run.")]

    def _label(self, method: str, optimizer: Optimizer) -> str:
        if self.settings.optimizer == ("plain",):
            return METHODS[method]
        if len(self.settings.method) == 1 and len(self.settings.optimizer) > 1:
            return optimizer.label
        return f"{METHODS[method]}, {optimizer.label}"

    def _remarks(self) -> list[Notice]:
        if (self.settings.batch_size or 0) > self.problem.rows and "minibatch" in self.settings.method:
            text = f"The batch size is larger than the {self.problem.rows:,} rows, so mini-batch is the same as batch."
            return [Notice(text, warning=True)]
        return []

    def changed(self, **changes: Any) -> Self:
        settings = self.settings.changed(**changes)
        table = (
            self.table if settings.skip_rows == self.settings.skip_rows else skipping(self.table, settings.skip_rows)
        )
        return type(self)(table, settings, self)

    def reshapings(self, index: int) -> Iterator[Remedy]:
        if not (far := self.runs[index].fact(FarRow)):
            return
        for lines in far_rows(self.problem.design):
            named = [str(line) for line in lines]
            which = (
                f"line{'s' * (len(lines) > 1)} {listed(named)}"
                if len(lines) <= 3
                else f"the {len(lines)} farthest rows"
            )
            yield Remedy(f"Leave out {which}", {"skip_rows": (*self.settings.skip_rows, *named)})
        for remedy in (notice.remedy for notice in self.dataset.notices if notice.remedy):
            if isinstance(x := remedy.changes.get("x"), tuple) and far.name not in x:
                yield Remedy(remedy.label, {"x": x, "start": None})

    @lazy
    def optimum(self) -> Line | None:
        """None for a network, for separable classes, and where rounding hides it."""
        problem = self.problem
        return Line(problem, problem.optimum.weights) if problem.optimum and not problem.blurred else None

    def describe_run(self, index: int) -> dict[str, Any]:
        return {"batch_size": self.methods[index].plan.batch_size} | super().describe_run(index)

    def describe(self) -> dict[str, Any]:
        optimum, intervals = self.optimum, None
        if optimum and optimum.intervals:
            first, *others = optimum.intervals if self.problem.one_line else [None, *optimum.intervals]
            intervals = {"intercept": first, "coefficients": dict(zip(optimum.coefficients, others, strict=True))}
        return {
            "rows_used": len(self.dataset.target),
            "rows_dropped": self.dataset.rows_dropped,
            "rows_filtered": self.dataset.rows_filtered,
            "rows_held_out": len(self.dataset.target) - self.problem.rows,
            "notices": [notice.text for notice in self.notices],
            "x": self.dataset.x,
            "y": self.dataset.y,
            "classes": self.dataset.classes,
            "cost_name": self.problem.objective.cost.name,
            "optimum": {**optimum.to_dict(), "intervals": intervals} if optimum else None,
        }
