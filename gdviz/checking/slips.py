"""The known slips. Each is a function that gives the gradient which a loop with that slip uses at the weights w.

w has a row for each rate that is being tried, and the intercept comes first in it. To add a slip, add a function.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.engine.costs import probability
from gdviz.engine.plan import Objective


@dataclass(slots=True)
class Batch:
    """What one update has to work with."""

    objective: Objective
    x: Array  # (rows, weights), with a first column of ones. Shuffled runs have one such table each.
    y: Array
    rate: Array
    start: Array
    last: Array  # the gradient that the previous update used

    @property
    def rows(self) -> int:
        return int(self.x.shape[-2])

    def predict(self, w: Array) -> Array:
        return w @ self.x.T if self.x.ndim == 2 else np.einsum("lrj,lj->lr", self.x, w)

    def slope(self, z: Array, y: Array) -> Array:
        """For a squared cost, the residual."""
        return np.asarray(self.objective.cost.slope(z, y, self.objective.delta))

    def chain(self, slopes: Array) -> Array:
        """Each row's slope times its inputs, averaged over the rows unless the cost is a sum."""
        total = slopes @ self.x if self.x.ndim == 2 else np.einsum("lrj,lr->lj", self.x, slopes)
        return total if self.objective.cost.summed else total / self.rows

    def penalty(self, w: Array) -> Array:
        share = self.rows / len(self.objective.table) if self.objective.cost.summed else 1.0
        return self.objective.l2 * share * self.objective.model.penalised * w

    def gradient(self, w: Array) -> Array:
        g = self.chain(self.slope(self.predict(w), self.y))
        return g + self.penalty(w) if self.objective.l2 else g


Rule = Callable[[Batch, Array], Array]
Condition = Callable[[Objective, int], bool]  # of the objective and the batch size


@dataclass(frozen=True)
class Slip:
    gradient: Rule
    cause: str | None  # None for a loop that is right
    does: str  # follows "a loop that"
    mend: str
    applies: Condition
    rare: bool  # it is tried after the others
    scales: bool  # it only changes the size of the steps, as another rate would
    plain_to_see: bool  # it shows through the noise of a shuffle


SLIPS: list[Slip] = []


def slip(
    cause: str | None,
    does: str,
    mend: str = "",
    applies: Condition = lambda objective, size: True,
    *,
    rare: bool = False,
    scales: bool = False,
    plain_to_see: bool = False,
) -> Callable[[Rule], Slip]:
    """With a squared cost the function must be affine in w and `last`, since loop.py then takes many steps at once."""

    def listed(gradient: Rule) -> Slip:
        SLIPS.append(Slip(gradient, cause, does, mend, applies, rare, scales, plain_to_see or scales))
        return SLIPS[-1]

    return listed


def _several_rows(objective: Objective, size: int) -> bool:
    return size > 1


def _averages(objective: Objective, size: int) -> bool:
    return size > 1 and not objective.cost.summed


def _has_intercept(objective: Objective, size: int) -> bool:
    return objective.intercept


def _several_inputs(objective: Objective, size: int) -> bool:
    return objective.model.inputs > 1


def is_half_square(objective: Objective) -> bool:
    return objective.cost.squared and objective.cost.curvature == 1


def _logistic(objective: Objective, size: int) -> bool:
    return objective.cost.log_odds


def _penalised(objective: Objective, size: int) -> bool:
    return objective.l2 > 0


@slip(None, "")
def right(at: Batch, w: Array) -> Array:
    return at.gradient(w)


@slip(None, "the penalty's λ is divided by the number of rows", applies=_penalised)
def penalty_per_row(at: Batch, w: Array) -> Array:
    return at.gradient(w) - at.penalty(w) * (1 - 1 / at.rows)


@slip(None, "the penalty is λ‖w‖², with no ½", applies=_penalised)
def whole_penalty(at: Batch, w: Array) -> Array:
    return at.gradient(w) + at.penalty(w)


def _doubled(at: Batch, w: Array) -> Array:
    return 2 * at.gradient(w)


# One slip with two mends: only for a cost with a ½ in front is the 2 a convention.
slip(
    "factor-two",
    "uses twice the gradient",
    "That is another convention, not a bug: the gradient of (ŷ − y)² has a 2 in it, and that of ½(ŷ − y)² has none."
    " Twice the rate would give the same path. To match, halve your rate, or choose the cost mse.",
    lambda objective, size: is_half_square(objective),
    scales=True,
)(_doubled)
slip(
    "factor-two",
    "uses twice the gradient",
    "This cost's gradient has no further 2 in it, but twice the rate would give the same path, so the minimum is the"
    " same. To match, drop the 2, or halve your rate.",
    lambda objective, size: not is_half_square(objective),
    scales=True,
)(_doubled)


@slip(
    "factor-two",
    "uses half the gradient",
    "That is another convention, not a bug: a cost with a further ½ in front has the same minimum."
    " Half the rate would give the same path. To match, double your rate.",
    scales=True,
)
def halved(at: Batch, w: Array) -> Array:
    return at.gradient(w) / 2


@slip(
    "summed",
    "adds up the rows' gradients, where the cost takes their mean",
    "That multiplies each step by the number of rows in it. Divide the gradient by that number.",
    _averages,
    scales=True,
)
def summed(at: Batch, w: Array) -> Array:
    return at.gradient(w) * at.rows


@slip(
    "averaged",
    "divides the gradient by the number of rows once too often",
    "That shrinks each step by that number. Look for a 1/n beside a mean, or in the gradient of a cost that is a sum.",
    _several_rows,
    rare=True,
    scales=True,
)
def averaged_again(at: Batch, w: Array) -> Array:
    return at.gradient(w) / at.rows


@slip(
    "averaged",
    "divides each batch's sum by the rows of the whole table",
    "Divide by the rows in the batch. If you meant batch descent, move the update out of the loop over the rows.",
    lambda objective, size: size < len(objective.table),
    scales=True,
)
def averaged_over_the_table(at: Batch, w: Array) -> Array:
    return at.gradient(w) * at.rows / len(at.objective.table)


@slip(
    "sign",
    "steps with the wrong sign",
    "The gradient points uphill, so subtract it: w = w − rate × gradient, with the residual as ŷ − y."
    " If your residual is y − ŷ, add.",
    plain_to_see=True,
)
def uphill(at: Batch, w: Array) -> Array:
    return -at.gradient(w)


def _in_turn(at: Batch, w: Array, *turns: int | slice) -> Array:
    g = np.zeros_like(w)
    for turn in turns:
        g[:, turn] = at.gradient(w - at.rate * g)[:, turn]
    return g


_TOGETHER = "Compute every gradient from the same old weights, and only then update them all."


@slip("sequential", "updates the intercept before it computes the other gradients", _TOGETHER, _has_intercept)
def intercept_first(at: Batch, w: Array) -> Array:
    return _in_turn(at, w, 0, slice(1, None))


@slip("sequential", "computes the intercept's gradient after it has updated the rest", _TOGETHER, _has_intercept)
def intercept_last(at: Batch, w: Array) -> Array:
    return _in_turn(at, w, slice(1, None), 0)


@slip("sequential", "updates each weight before it computes the next one's gradient", _TOGETHER, _several_inputs)
def one_by_one(at: Batch, w: Array) -> Array:
    return _in_turn(at, w, *range(w.shape[1]))


@slip("sequential", "updates one weight after another, and the intercept last", _TOGETHER, _several_inputs, rare=True)
def one_by_one_intercept_last(at: Batch, w: Array) -> Array:
    return _in_turn(at, w, *range(1, w.shape[1]), 0)


@slip(
    "intercept",
    "never moves the intercept",
    "Update it like any weight. Its input is 1, so its gradient is the mean residual.",
    _has_intercept,
    plain_to_see=True,
)
def fixed_intercept(at: Batch, w: Array) -> Array:
    return at.gradient(w) * at.objective.model.penalised


_RESET = "Set the gradient to 0 before each update. In PyTorch, call zero_grad()."


@slip("never-reset", "adds each gradient to the previous one", _RESET)
def never_reset(at: Batch, w: Array) -> Array:
    return at.last + at.gradient(w)


@slip("never-reset", "starts each sum over the rows from the previous gradient", _RESET, _averages, rare=True)
def sum_never_reset(at: Batch, w: Array) -> Array:
    return at.last / at.rows + at.gradient(w)


_BROADCAST = "subtracts every target from every prediction"
_SHAPES = "Shapes (n, 1) and (n,) broadcast to (n, n). Give the predictions and the targets one shape, with ravel()."


@slip("broadcast", _BROADCAST, _SHAPES, _several_rows)
def against_every_target(at: Batch, w: Array) -> Array:
    return at.chain(at.slope(at.predict(w), at.y.mean(axis=-1, keepdims=True)))


@slip("broadcast", _BROADCAST, _SHAPES, _several_rows)
def against_every_prediction(at: Batch, w: Array) -> Array:
    at_zero = at.slope(at.predict(w), np.zeros(1)).mean(axis=1, keepdims=True)
    return at.chain(at_zero + at.slope(np.zeros(1), at.y) - at.slope(np.zeros(1), np.zeros(1)))


@slip(
    "missing-input",
    "gives every weight the intercept's gradient",
    "By the chain rule, a weight's gradient is the mean of residual × its own input.",
    _has_intercept,
    rare=True,
)
def without_the_input(at: Batch, w: Array) -> Array:
    return at.gradient(w)[:, :1] * np.ones_like(w)


@slip(
    "swapped",
    "gives the slope's gradient to the intercept, and the intercept's to the slope",
    "The slope's gradient is the one with x in it. Check the order in which they are returned.",
    lambda objective, size: objective.intercept and objective.model.inputs == 1,
    rare=True,
)
def swapped(at: Batch, w: Array) -> Array:
    return at.gradient(w)[:, ::-1]


@slip(
    "summed",
    "adds up the rows for the intercept's gradient, but takes their mean for the rest",
    "Divide the intercept's gradient by the number of rows too.",
    _averages,
    rare=True,
)
def intercept_summed(at: Batch, w: Array) -> Array:
    return at.gradient(w) * np.where(at.objective.model.penalised, 1, at.rows)


@slip(
    "last-row",
    "keeps only the last row's share of the gradient",
    "In the loop over the rows, add to the gradient with +=, and check that this line is inside the loop.",
    _several_rows,
    rare=True,
)
def last_row_only(at: Batch, w: Array) -> Array:
    return at.chain(at.slope(at.predict(w), at.y) * (np.arange(at.rows) == at.rows - 1))


@slip(
    "stale",
    "goes on using the predictions of the starting weights",
    "Compute the predictions and the gradient inside the loop, from the latest weights.",
    rare=True,
)
def stale(at: Batch, w: Array) -> Array:
    return at.gradient(np.broadcast_to(at.start, w.shape))


@slip("overwritten", "replaces the weights by the step", "Write w -= rate * gradient. Look for =- or =.", rare=True)
def overwritten(at: Batch, w: Array) -> Array:
    return at.gradient(w) + w / at.rate


@slip(
    "frozen",
    "never changes the weights",
    "Assign the update to them. Or, if the list of rows holds one array many times, append w.copy().",
    rare=True,
    scales=True,
)
def frozen(at: Batch, w: Array) -> Array:
    return np.zeros_like(w)


@slip("no-sigmoid", "leaves out the sigmoid", "The residual is sigmoid(z) − y, not z − y.", _logistic)
def without_the_sigmoid(at: Batch, w: Array) -> Array:
    return at.chain(at.predict(w) - at.y)


@slip(
    "sigmoid-slope",
    "multiplies each residual by p(1 − p)",
    "That descends the squared error of p. In the log cost's gradient this factor cancels, and p − y is left.",
    _logistic,
    rare=True,
)
def with_the_sigmoids_slope(at: Batch, w: Array) -> Array:
    p = np.asarray(probability(at.predict(w)))
    return at.chain((p - at.y) * p * (1 - p))


@slip(
    "penalised-intercept",
    "penalises the intercept too",
    "Some libraries do. To match, leave the intercept out of the penalty.",
    _penalised,
)
def intercept_penalised(at: Batch, w: Array) -> Array:
    return at.gradient(w) + at.objective.l2 * w * (1 - at.objective.model.penalised) * at.objective.intercept
