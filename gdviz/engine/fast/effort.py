"""How long the compiled loop takes. It is counted, never timed, so that what depends on it is repeatable."""

from gdviz.engine.fast.driver import lanes_for
from gdviz.engine.models import Typed
from gdviz.engine.plan import Objective, Plan


def effort(objective: Objective, plan: Plan, rates: int = 1) -> float:
    """Roughly the seconds that so many runs take."""
    model = objective.model
    lanes = 1 if plan.may_stop else lanes_for(model, rates)
    curved = model.hidden + objective.cost.log_odds
    if isinstance(model, Typed):
        curved = sum(len(tape.code) for tape in (model.value, *model.gradient)) // 8
    share = 1.0 if lanes == 1 else 0.15
    in_lanes = lanes > 1 and not isinstance(model, Typed)
    per_row = (3 + model.parameters) * share + (1.5 if in_lanes else 5) * curved
    per_update = model.parameters * (1 if plan.optimizer.stability else 6) * share
    nanoseconds = plan.epochs * plan.rows * per_row + plan.updates * per_update
    return 1e-9 * nanoseconds * -(-rates // lanes) * lanes * (2 if plan.may_stop else 1)
