"""What to descend, and how."""

from dataclasses import dataclass, field

from gdviz.engine.compiling import Array
from gdviz.engine.costs import COSTS, Cost
from gdviz.engine.models import Model
from gdviz.engine.optimizers import OPTIMIZERS, Optimizer, Tuning


@dataclass(frozen=True, eq=False)
class Objective:
    """The thing to make small: a model's cost on a table whose rows hold the inputs and then the target."""

    model: Model
    table: Array
    cost: Cost = COSTS["half-mse"]
    l2: float = 0.0
    delta: float = 1.0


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
