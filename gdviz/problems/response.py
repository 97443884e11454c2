"""How an optimizer's steps answer a gradient, whatever the problem."""

from gdviz.engine.plan import Plan


def response(plan: Plan) -> tuple[float, float, float]:
    """A rule that does not adapt is linear: one gradient of 1 moves it by a, then by b, and then by b·d, b·d², ..."""
    a, b, third = plan.optimizer.directions(plan.tuning, 1.0, 0.0, 0.0)
    return a, b, third / b if b else 0.0


def gain(plan: Plan) -> float:
    """How many times longer than a plain step this rule's step grows on a steady slope."""
    a, b, d = response(plan)
    return a + b / (1 - d)


def first_step(plan: Plan) -> float:
    """The length of the first step at rate 1, down a slope of 1."""
    return plan.optimizer.directions(plan.tuning, 1.0)[0]
