"""Learning rates from theory alone: the exact limit, a rate that is provably stable, and a rate that should work."""

import numpy as np

from gdviz.analysis.fit import Fit
from gdviz.engine.compiling import Array
from gdviz.engine.models import Network
from gdviz.engine.plan import Plan
from gdviz.engine.schedules import SCHEDULES


def _rows_added(fit: Fit, plan: Plan) -> int:
    """A summed cost's gradient is this many times an averaged one's."""
    return plan.batch_size if fit.objective.cost.summed else 1


def _response(plan: Plan) -> tuple[float, float, float, float]:
    """A rule that does not adapt is linear: direction = a·g + b·v and then v = c·g + d·v. Read off a, b, c and d."""
    a, c, _ = plan.optimizer.update(1.0, 0.0, 0.0, 1.0, plan.tuning)
    b, d, _ = plan.optimizer.update(0.0, 1.0, 0.0, 1.0, plan.tuning)
    return a, b, c, d if b else 0.0


def gain(plan: Plan) -> float:
    """How many times longer than a plain step this rule's step grows on a steady slope."""
    a, b, c, d = _response(plan)
    return a + b * c / (1 - d)


def shrinkage(plan: Plan, pull: Array) -> Array:
    """The share of the distance to the optimum that one update leaves, where rate × curvature is `pull`."""
    a, b, c, d = _response(plan)
    middle, product = (1 - pull * a + d) / 2, (1 - pull * a) * d + pull * b * c
    split = np.sqrt((middle**2 - product).astype(complex))
    return np.asarray(np.maximum(np.abs(middle + split), np.abs(middle - split)))


def batch_limit(fit: Fit, plan: Plan, gram: Array | None = None) -> float:
    """Where full-batch descent with a rule that does not adapt turns unstable on the cost's steepest curvature."""
    assert plan.optimizer.stability
    return plan.optimizer.stability(plan.tuning) / (fit.steepest(gram) * _rows_added(fit, plan))


def _row_curvature(fit: Fit) -> float:
    return (fit.objective.cost.bend or 1.0) * fit.longest_row[1] + fit.objective.l2 / fit.surface.scale


def stable_below(fit: Fit, plan: Plan) -> float:
    """On a squared cost, a rate below which no update can push two runs apart. 0 where theory gives none."""
    if not plan.stochastic:
        return batch_limit(fit, plan)
    return 2 / (_row_curvature(fit) * _rows_added(fit, plan)) if gain(plan) == 1 else 0.0


def _ceiling(fit: Fit, plan: Plan, steepest: float, row_curvature: float) -> float:
    """About half the limit. A batch's curvature lies between the whole table's and that of its worst row."""
    assert plan.optimizer.stability
    half = plan.optimizer.stability(plan.tuning) / 2
    if not plan.stochastic:
        return 1.8 * half / steepest
    size = min(plan.batch_size, 2 * plan.last_batch)
    share = (fit.rows - size) / (size * (fit.rows - 1))
    return 1 / ((1 - share) * steepest / half + share * gain(plan) * row_curvature)


def _decay(plan: Plan) -> tuple[float, float]:
    """The share of the rate in force on average, and near the end."""
    shares = np.broadcast_to(SCHEDULES[plan.schedule](np.linspace(0, 0.95, 20), plan.decay_to), 20)
    return float(shares.mean()), float(shares[-1])


def _on_the_bowl(fit: Fit, plan: Plan, offset: Array, ceiling: float) -> tuple[float, float]:
    """Treat the cost as the bowl round its optimum, and predict the final gap at each rate in closed form.

    The gap is what is left of the start, which a higher rate shrinks, plus sampling noise, which it swells.
    Returns the lowest rate that is nearly the best, and the highest whose noise is harmless.
    """
    assert fit.optimum
    curvatures, directions = fit.optimum.modes
    mean_share, last_share = _decay(plan)
    rates = ceiling * np.logspace(-9, 0, 181)
    pull = rates[:, None] * curvatures
    left = np.minimum(shrinkage(plan, pull * mean_share), 1.0) ** (1.8 * plan.updates)
    remains = left @ (0.5 * curvatures * (offset @ directions) ** 2)

    noise = np.zeros(len(rates))
    if plan.stochastic:
        pull = pull * last_share * gain(plan)
        per_epoch = pull * plan.batches
        # Within an epoch the rows' errors cancel, so reshuffling is much quieter than independent draws.
        spread = pull / (2 * plan.batch_size) * per_epoch / (per_epoch + 3)
        if not fit.objective.cost.summed:  # a short last batch gives its rows more weight than the rest
            jolt = (1 - plan.last_batch / plan.batch_size) ** 2 / plan.last_batch
            spread += jolt * pull**2 / -np.expm1(-2 * per_epoch - 1e-300)
        noise = 0.5 * fit.optimum.noise * spread.sum(axis=1)

    quiet = max(1, int((noise <= 0.1 * fit.usable_gap / fit.surface.scale).sum()))
    total = (remains + noise)[:quiet]
    enough = max(1.05 * total.min(), 1e-4 * fit.floor / fit.surface.scale)
    # A start that is already at the optimum would be content with a rate of nothing.
    least = min(1 / (plan.updates * gain(plan) * curvatures[-1]), rates[quiet - 1])
    return max(float(rates[np.argmax(total <= enough)]), float(least)), float(rates[quiet - 1])


def _for_network(fit: Fit, plan: Plan) -> float:
    assert isinstance(fit.model, Network)
    reach = plan.optimizer.reach(plan.updates, plan.tuning) * _decay(plan)[0]
    inputs = float(np.linalg.eigvalsh(fit.gram)[-1])
    if not plan.optimizer.stability:
        return min(30 / reach, 0.6 / plan.optimizer.reach(4, plan.tuning)) / np.sqrt(inputs)
    bend = fit.objective.cost.bend or 2.0
    units = fit.model.hidden * (0.4 * inputs if fit.model.relu else 0.4)
    steepest = bend * (1 + units + 2 * inputs) + fit.objective.l2 / fit.surface.scale
    worst = steepest + bend * 2 * fit.longest_row[1]
    ceiling = _ceiling(fit, plan, steepest, 2 * worst) * (1 if plan.stochastic else 0.7)
    return min(ceiling, 600 / (bend * reach)) / _rows_added(fit, plan)


def derived_rate(fit: Fit, plan: Plan) -> float:
    """A rate that should get this plan close to the answer without failing, worked out with no trial run."""
    if not fit.linear:
        return _for_network(fit, plan)
    cost, start = fit.objective.cost, np.array(plan.start)
    reach = plan.optimizer.reach(plan.updates, plan.tuning) * _decay(plan)[0]
    if fit.optimum is None:
        if not plan.optimizer.stability:
            return 30 / reach / float(np.sqrt(fit.gram.diagonal().max()))
        return _ceiling(fit, plan, fit.steepest(), _row_curvature(fit)) / 2

    offset = start - fit.optimum.weights
    if not plan.optimizer.stability:  # each weight moves by about the rate, whatever its gradient
        unsure = np.sqrt((fit.optimum.noise / fit.rows + fit.floor) / fit.optimum.modes[0][-1])
        return 3 * max(float(np.abs(offset).max()), float(unsure)) / reach
    if cost.squared or cost.name == "log":
        ceiling = _ceiling(fit, plan, fit.steepest(), _row_curvature(fit))
        return _on_the_bowl(fit, plan, offset, ceiling)[0] / _rows_added(fit, plan)

    # A bounded slope gives a steady walk to the bowl, and only then a slide down it.
    steepest, lengths = float(fit.optimum.modes[0][-1]), float(np.linalg.eigvalsh(fit.gram)[-1])
    ceiling = _ceiling(fit, plan, steepest, steepest / lengths * fit.longest_row[1]) / 2
    slope = fit.objective.delta if cost.name == "huber" else 1.0
    slide, quiet = _on_the_bowl(fit, plan, offset, ceiling)
    walk = float(np.linalg.norm(offset)) / (slope * reach)
    chatter = 0.2 * fit.usable_gap / (gain(plan) * slope**2 * lengths + fit.objective.l2 * fit.usable_gap)
    return min(1.5 * walk + min(slide, 4 * walk), max(quiet, chatter)) or slide
