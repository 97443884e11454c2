"""A learning rate for a function, from its slopes and curvatures."""

import math

import numpy as np

from gdviz.engine.plan import Plan
from gdviz.problems.function.site import Site
from gdviz.problems.response import first_step, gain


@np.errstate(all="ignore")
def derived_rate(site: Site, plan: Plan) -> float:
    start = np.array(plan.start)
    bottom = site.bottom_below(start)
    goal = start if bottom is None else bottom
    way = float(np.abs(goal - start).max())
    way = way if way > 1e-9 * site.width.min() else float(site.width.min()) / 4
    reach = plan.optimizer.reach(plan.epochs, plan.tuning)
    if not plan.optimizer.stability:
        return min(5 * way / reach, way / first_step(plan))
    # The path is unknown, so take the slopes and curvatures on the straight line to the bottom.
    line = start + np.linspace(0, 0.97, 12)[:, None] * (goal - start)
    slope = float(np.nan_to_num(np.linalg.norm(site.formula.gradient_at(line), axis=1), posinf=0).max())
    curvature = site.steepest_curvature(line)
    walk = float(np.linalg.norm(goal - start) or way) / (slope * reach) if slope else 0.1
    if bottom is None:
        return min(1.5 * walk, 1 / curvature if curvature else np.inf)
    if curvature * way <= 1e-3 * slope or site.kink_below(start) is not None:
        return 0.95 * walk  # it would bounce for ever, so let it stop just short, even when rounded up
    # In one variable half the limit lands at once, which shows nothing. A valley needs all the rate it can take.
    share = 0.15 if len(start) == 1 and gain(plan) == 1 else 0.4
    return share * plan.optimizer.stability(plan.tuning) / curvature / math.sqrt(gain(plan))
