"""What to descend, and how."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.engine.compiling import Array, Indices
from gdviz.engine.costs import COSTS, Cost
from gdviz.engine.models import Model
from gdviz.engine.optimizers import OPTIMIZERS, Ground, Optimizer, Tuning, shrink
from gdviz.engine.schedules import SCHEDULES
from gdviz.engine.shuffle import row_order

_ROWS_AT_ONCE = 4096  # so that a network's units take little memory


@dataclass(frozen=True, eq=False)
class Objective:
    """The thing to make small: a model's cost on a table whose rows hold the inputs and then the target."""

    model: Model
    table: Array
    cost: Cost = COSTS["half-mse"]
    l2: float = 0.0
    delta: float = 1.0
    l1: float = 0.0  # it has no gradient at 0, so it takes a step of its own
    intercept: bool = True  # without one, its place among the weights stays, with no gradient to move it from 0

    @property
    def free(self) -> NDArray[np.bool_]:
        """Which weights descent may move."""
        return (self.model.penalised > 0) | self.intercept

    @np.errstate(all="ignore")
    def gradient(self, weights: Array, rows: Indices | None = None) -> Array:
        """The cost's gradient as these rows see it. By default, all of them."""
        batch = self.table if rows is None else self.table[rows]
        blocks = (batch[some] for some in progress.blocks(len(batch), _ROWS_AT_ONCE))
        total = sum(self.model.gradient_sum(weights, block[:, :-1], block[:, -1], self.slope) for block in blocks)
        total = total if self.intercept else np.where(self.free, total, 0.0)
        pull = self.l2 * self.model.penalised * weights if self.l2 else 0.0
        if self.cost.summed:  # it holds the penalty once, so each batch carries only its share of it
            return np.asarray(total + pull * len(batch) / len(self.table))
        return np.asarray(total / len(batch) + pull)

    def l1_pull(self, rows: Indices | None = None) -> Array:
        """The L1 penalty's λ for each weight, or these rows' share of it in a summed cost."""
        share = len(rows) / len(self.table) if self.cost.summed and rows is not None else 1.0
        return self.l1 * share * self.model.penalised

    def least_gradient(self, weights: Array) -> Array:
        """The whole cost's gradient, which vanishes at a minimum. At a corner of L1, the least of its slopes."""
        gradient, pull = self.gradient(weights), self.l1_pull()
        return np.where(weights == 0, shrink(gradient, pull), gradient + pull * np.sign(weights))

    def slope(self, z: Array, y: Array) -> Array:
        return np.asarray(self.cost.slope(z, y, self.delta))


@dataclass(frozen=True)
class Plan:
    """Everything about a run except its rate."""

    start: tuple[float, ...]
    rows: int
    batch_size: int
    epochs: int
    optimizer: Optimizer = OPTIMIZERS["plain"]
    tuning: Tuning = field(default_factory=Tuning)
    schedule: str = "constant"
    decay_to: float = 0.01
    shuffle: bool = True
    seed: int = 0
    step_tolerance: float = 0.0
    cost_tolerance: float = 0.0
    ground: Ground | None = None  # for an optimizer that looks at more than the slope

    @property
    def batches(self) -> int:
        """Updates in each epoch. A short last batch is kept."""
        return -(-self.rows // self.batch_size)

    @property
    def updates(self) -> int:
        return self.batches * self.epochs

    @property
    def last_batch(self) -> int:
        return self.rows - (self.batches - 1) * self.batch_size

    @property
    def stochastic(self) -> bool:
        return self.batches > 1

    @property
    def shuffled(self) -> bool:
        """A batch of all the rows is the same in any order."""
        return self.shuffle and self.stochastic

    @property
    def may_stop(self) -> bool:
        return bool(self.step_tolerance or self.cost_tolerance)

    def decay(self, updates: int) -> float:
        """The share of the rate that is in force after so many updates."""
        return float(SCHEDULES[self.schedule](updates / self.updates, self.decay_to))

    def order(self, epoch: int) -> Indices:
        """The order in which the rows are met in this epoch, counted from 0."""
        return row_order(self.rows, self.seed, epoch) if self.shuffled else np.arange(self.rows)
