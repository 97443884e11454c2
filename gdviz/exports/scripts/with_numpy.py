"""Training in plain NumPy: the gradient and the update rule, written out."""

from typing import NamedTuple

from gdviz.engine.batch_optimizers import ENOUGH
from gdviz.exports.scripts.training import Inexpressible, Training, entry
from gdviz.exports.scripts.writing import Lines, block, function, literal, paragraphs


class _Cost(NamedTuple):
    loss: str  # of each row, from its prediction z
    slope: str  # ∂loss/∂z


class _Rule(NamedTuple):
    lines: Lines  # from the gradient g to the new w, at the rate {rate}
    pace: str = ""  # what an L1 penalty's step is multiplied by


_HALF_SQUARE = _Cost("(z - y) ** 2 / 2", "z - y")
_COSTS = {
    "half-mse": _HALF_SQUARE,
    "half-sse": _HALF_SQUARE,
    "mse": _Cost("(z - y) ** 2", "2 * (z - y)"),
    "mae": _Cost("abs(z - y)", "np.sign(z - y)"),
    "huber": _Cost(
        "np.where(abs(z - y) < delta, (z - y) ** 2 / 2, delta * (abs(z - y) - delta / 2))",
        "np.clip(z - y, -delta, delta)",
    ),
    "log": _Cost("np.logaddexp(0, z) - y * z", "sigmoid(z) - y"),
    "hinge": _Cost("np.maximum(0, 1 - (2 * y - 1) * z)", "np.where((2 * y - 1) * z <= 1, 1 - 2 * y, 0)"),
    "softmax": _Cost("np.logaddexp.reduce(z, axis=1) - (y * z).sum(axis=1)", "softmax(z) - y"),
}
_CURVATURES = {
    "half-mse": "X.T @ X",
    "half-sse": "X.T @ X",
    "mse": "2 * X.T @ X",
    "log": "X.T * (sigmoid(X @ w) * sigmoid(-X @ w)) @ X",
}
_ACTIVATIONS = {  # each with its slope, written in its output
    "tanh": ("np.tanh({})", "(1 - a**2)"),
    "relu": ("np.maximum({}, 0)", "(a > 0)"),
    "sigmoid": ("sigmoid({})", "a * (1 - a)"),
}
_ADAPTED = "w = w - {rate} * g / (np.sqrt(s) + epsilon)"
_RULES = {
    "plain": _Rule(["w = w - {rate} * g"]),
    "momentum": _Rule(["v = beta * v + g", "w = w - {rate} * v"], " * (1 - beta**t) / (1 - beta)"),
    "nesterov": _Rule(["v = beta * v + g", "w = w - {rate} * (g + beta * v)"], " * (1 - beta ** (t + 1)) / (1 - beta)"),
    "adagrad": _Rule(["s = s + g**2", _ADAPTED], " / (np.sqrt(s) + epsilon)"),
    "rmsprop": _Rule(["s = rho * s + (1 - rho) * g**2", _ADAPTED], " / (np.sqrt(s) + epsilon)"),
    "adam": _Rule(
        [
            "v = beta * v + (1 - beta) * g",
            "s = beta2 * s + (1 - beta2) * g**2",
            "v_hat, s_hat = v / (1 - beta**t), s / (1 - beta2**t)",
            "w = w - {rate} * v_hat / (np.sqrt(s_hat) + epsilon)",
        ],
        " / (np.sqrt(s_hat) + epsilon)",
    ),
    "newton": _Rule(["w = w - {rate} * solve(hessian(w), g)"]),
    "backtracking": _Rule(["w = w - line_search(w, g, {rate}) * g"]),
}
_SIGMOID = function("sigmoid(z)", "return np.exp(-np.logaddexp(0, -z))  # 1 / (1 + exp(-z)), with no overflow")
_SOFTMAX = function("softmax(z)", "return np.exp(z - np.logaddexp.reduce(z, axis=1, keepdims=True))")
_SOLVE = function(
    "solve(H, g)",
    '"""The d for which H @ d = g, or the nearest to it if H is singular."""',
    *block("if not (np.isfinite(H).all() and np.isfinite(g).all()):", "return 0 * g"),
    "units = np.sqrt(np.where(H.diagonal() < 1e-300, 1, H.diagonal()))  # so that no input drowns another",
    "d = np.linalg.lstsq(H / units / units[:, None], g / units, 1e-13)[0] / units",
    *block(
        "if abs((H @ d - g) / units).max() > 0.01 * abs(g / units).max():  # no solution: use the weights' own units",
        "d = np.linalg.lstsq(H, g, 1e-13)[0]",
    ),
    "return d",
)
_LINE_SEARCH = function(
    "line_search(w, g, rate)",
    '"""Halve the rate until the cost falls enough (Armijo\'s condition), or the fall is lost in rounding."""',
    "now = cost(w)",
    *block(
        f"while not cost(w - rate * g) < now - {ENOUGH} * rate * np.sum(g**2):",
        *block("if not now - rate * np.sum(g**2) < now:", "return 0.0"),
        "rate /= 2",
    ),
    "return rate",
)


def write(training: Training) -> tuple[Lines, Lines]:
    """The imports that it adds, and the training."""
    plan, objective, network = training.plan, training.objective, training.network
    name, cost = plan.optimizer.name, entry(_COSTS, training.cost, "cost")
    needs_cost = name == "backtracking" or (plan.cost_tolerance and training.can_tell_when_to_stop)
    needs_sigmoid = training.cost == "log" or (network and network.activation.name == "sigmoid")
    numbers = {knob: getattr(plan.tuning, knob) for knob in plan.optimizer.settings}
    numbers |= {"delta": objective.delta} if objective.cost.uses_delta else {}
    numbers |= {penalty: size for penalty, size in (("l2", objective.l2), ("l1", objective.l1)) if size}
    settings = training.settings(f"rate = {literal(training.run.rate)}")
    return [], paragraphs(
        ["# The run's settings.", *settings, *(f"{key} = {literal(value)}" for key, value in numbers.items())],
        _network_weights(training) if network else _linear_weights(training),
        _SIGMOID if needs_sigmoid else [],
        _SOFTMAX if training.problem.several else [],
        _network(training) if network else [],
        _cost(training, cost) if needs_cost else [],
        _gradient(training, cost),
        _hessian(training) if name == "newton" else [],
        _SOLVE if name == "newton" else [],
        _LINE_SEARCH if name == "backtracking" else [],
        function("decay(t)", *training.schedule()) if training.decays else [],
        _descent(training),
        _ending(training),
    )


def _penalised(training: Training) -> bool:
    return bool(training.objective.l2 or training.objective.l1)


def _linear_weights(training: Training) -> Lines:
    several, intercept = training.problem.several, training.objective.intercept
    lines = ["X = np.column_stack([np.ones(len(X)), X])  # a column of ones makes w[0] the intercept"] * intercept
    lines += ["y = np.eye(len(classes))[y]  # a column of 0 and 1 for each class"] * several
    if training.starts_at_zero:
        lines.append("w = np.zeros((X.shape[1], len(classes)))" if several else "w = np.zeros(X.shape[1])")
    else:
        taken = ("start.T" if several else "start[0]") + "[1:]" * (not intercept)
        lines += [*training.start(), f"w = {taken}"]
    if _penalised(training):
        lines += ["penalised = np.ones_like(w)", *["penalised[0] = 0  # the intercept is spared"] * intercept]
    return lines


def _network_weights(training: Training) -> Lines:
    lines = [*training.start(), "w = np.concatenate([layer.ravel() for layer in start])  # all the weights, in one row"]
    if _penalised(training) or not training.objective.intercept:
        mask = "np.concatenate([np.indices(layer.shape)[1].ravel() > 0 for layer in start])"
        lines.append(f"penalised = {mask}  # all but the biases")
    return lines


def _activation(training: Training) -> tuple[str, str]:
    assert training.network
    return entry(_ACTIVATIONS, training.network.activation.name, "activation")


def _network(training: Training) -> Lines:
    layers = function(
        "layers(w)",
        "parts = np.split(w, np.cumsum([layer.size for layer in start]))",
        "return [part.reshape(layer.shape) for part, layer in zip(parts, start)]",
    )
    forward = function(
        "forward(w, X)",
        '"""What goes into each layer, and the prediction that comes out of the last."""',
        "*hidden, last = layers(w)",
        "seen = [X]",
        *block(
            "for layer in hidden:",
            f"seen.append({_activation(training)[0].format('layer[:, 0] + seen[-1] @ layer[:, 1:].T')})",
        ),
        "return seen, last[0, 0] + seen[-1] @ last[0, 1:]",
    )
    return paragraphs(layers, forward)


def _cost(training: Training, cost: _Cost) -> Lines:
    objective = training.objective
    total = f"loss.{'sum' if objective.cost.summed else 'mean'}()"
    total += " + l2 / 2 * np.sum(penalised * w**2)" * bool(objective.l2)
    total += " + l1 * np.sum(penalised * abs(w))" * bool(objective.l1)
    predicted = "_, z = forward(w, X)" if training.network else "z = X @ w"
    return function("cost(w)", predicted, f"loss = {cost.loss}", f"return {total}")


def _share(training: Training, rows: str) -> str:
    """A summed cost holds a penalty once, so a batch carries only its share."""
    shared = training.objective.cost.summed and training.plan.stochastic
    return f" * len({rows}) / {training.plan.rows}" * shared


def _gradient(training: Training, cost: _Cost) -> Lines:
    objective = training.objective
    rest = " / len(y)" * (not objective.cost.summed)
    rest += f" + l2 * penalised * w{_share(training, 'y')}" * bool(objective.l2)
    about = f'"""Which way is uphill for the {objective.cost.name} cost, judging by these rows."""'
    slope = f"slope = {cost.slope}  # of each row's loss, with respect to its z"
    if not training.network:
        return function("gradient(w, X, y)", about, "z = X @ w", slope, f"return X.T @ slope{rest}")
    return function(
        "gradient(w, X, y)",
        about,
        "seen, z = forward(w, X)",
        slope,
        "slope, parts = slope[:, None], []",
        *block(
            "for layer, a in zip(layers(w)[::-1], seen[::-1]):  # backpropagation",
            "parts.insert(0, np.column_stack([slope.sum(axis=0), slope.T @ a]).ravel())",
            f"slope = slope @ layer[:, 1:] * {_activation(training)[1]}",
        ),
        f"return np.concatenate(parts){' * penalised' * (not objective.intercept)}{rest}",
    )


def _hessian(training: Training) -> Lines:
    objective = training.objective
    if training.cost not in _CURVATURES:
        raise Inexpressible(f"the optimizer newton is written out for squared and two-class costs, not {training.cost}")
    total = _CURVATURES[training.cost]
    total += " / len(y)" * (not objective.cost.summed) + " + l2 * np.diag(penalised)" * bool(objective.l2)
    return function("hessian(w)", '"""The cost\'s second derivatives."""', f"return {total}")


def _descent(training: Training) -> Lines:
    plan, l1 = training.plan, training.objective.l1
    rule, rate = entry(_RULES, plan.optimizer.name, "optimizer"), "rate_now" if training.decays else "rate"
    counts = training.decays or plan.optimizer.name == "adam" or bool(l1 and "beta" in rule.pace)
    update = [
        *["rate_now = rate * decay(t)"] * training.decays,
        *["t += 1"] * counts,
        "g = gradient(w, X[rows], y[rows])" if plan.stochastic else "g = gradient(w, X, y)",
        *(line.format(rate=rate) for line in rule.lines),
    ]
    if l1:
        update += [
            f"pull = {rate} * l1 * penalised{_share(training, 'y[rows]')}{rule.pace}",
            "w = w - np.clip(w, -pull, pull)  # the L1 penalty's own step: towards 0, and never past it",
        ]
    return [
        "# Descend.",
        *[f"rng = np.random.default_rng({plan.seed})"] * plan.shuffled,
        *(f"{memory} = np.zeros_like(w)" for memory in plan.optimizer.memories),
        *["t = 0  # the updates made so far"] * counts,
        *training.loop(update, "rng.permutation(len(y))", "w", "cost(w)"),
    ]


def _ending(training: Training) -> Lines:
    if training.network:
        return ["output = sigmoid(forward(w, X)[1])" if training.cost == "log" else "output = forward(w, X)[1]"]
    if training.objective.intercept:
        return ["b, w = w[0], w[1:]"]
    return [f"b = {'np.zeros(len(classes))' if training.problem.several else '0.0'}  # no intercept"]
