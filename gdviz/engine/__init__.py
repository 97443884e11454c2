"""Gradient descent: arrays in, arrays out. Read it in this order.

loop.py        the whole idea, on one screen
plan.py        what the loop is given: an objective with a gradient, and a plan
models.py      predictions, and the chain rule
activations.py the curves inside a network
costs.py       each loss beside its slope
optimizers.py  each update rule beside its equation
batch_optimizers.py  Newton's method and line search
schedules.py   how the rate falls
shuffle.py     the order of the rows

descent.py and history.py run whole descents for the rest of gdviz. fast/ is the same loop again, compiled, and
stand_in.py makes small runs until that is loaded. uncompiled.py runs what cannot be compiled, such as a user's own
rule (own_rule.py).
"""
