"""Training in PyTorch, with its own losses and optimizers."""

from itertools import pairwise
from typing import NamedTuple

from gdviz.exports.scripts.training import Inexpressible, Training, entry
from gdviz.exports.scripts.writing import Lines, block, bracketed, comment, function, literal, paragraphs


class _Loss(NamedTuple):
    code: str
    doubled: bool = False  # it is twice the run's cost


_LOSSES = {
    "half-mse": _Loss("nn.MSELoss()", doubled=True),
    "half-sse": _Loss('nn.MSELoss(reduction="sum")', doubled=True),
    "mse": _Loss("nn.MSELoss()"),
    "mae": _Loss("nn.L1Loss()"),
    "huber": _Loss("nn.HuberLoss(delta={delta})"),
    "log": _Loss("nn.BCEWithLogitsLoss()"),
    "hinge": _Loss("lambda z, y: (1 - (2 * y - 1) * z).clamp(min=0).mean()  # the hinge loss"),
    "softmax": _Loss("nn.CrossEntropyLoss()"),
}
_OPTIMIZERS = {
    "plain": "SGD(model.parameters(), lr=rate)",
    "momentum": "SGD(model.parameters(), lr=rate, momentum={beta})",
    "nesterov": "SGD(model.parameters(), lr=rate, momentum={beta}, nesterov={rolls})",
    "adagrad": "Adagrad(model.parameters(), lr=rate, eps={epsilon})",
    "rmsprop": "RMSprop(model.parameters(), lr=rate, alpha={rho}, eps={epsilon})",
    "adam": "Adam(model.parameters(), lr=rate, betas=({beta}, {beta2}), eps={epsilon})",
}
_ACTIVATIONS = {"tanh": "nn.Tanh()", "relu": "nn.ReLU()", "sigmoid": "nn.Sigmoid()"}


def write(training: Training) -> tuple[Lines, Lines]:
    """The imports that it adds, and the training."""
    plan, objective = training.plan, training.objective
    if objective.l1:
        raise Inexpressible("torch.optim has no proximal step, which the penalty l1 needs to bring weights to 0")
    loss, optimizer = entry(_LOSSES, training.cost, "cost"), entry(_OPTIMIZERS, plan.optimizer.name, "optimizer")
    knobs = {name: literal(value) for name, value in plan.tuning._asdict().items()}
    rate, why = f"rate = {literal(training.run.rate)}", []
    if loss.doubled:
        twice = f"MSELoss is twice the run's {training.cost} cost, and so is its gradient."
        if plan.optimizer.linear:
            rate, why = f"{rate} / 2", comment(f"{twice} So halve the rate.")
        else:
            knobs["epsilon"] = f"2 * {knobs['epsilon']}"
            why = comment(f"{twice} {plan.optimizer.label} divides that out, so the rate stays and only eps doubles.")
    setup = [
        f"criterion = {loss.code.format(delta=literal(objective.delta))}",
        f"optimizer = torch.optim.{optimizer.format(rolls=plan.tuning.beta > 0, **knobs)}",
        *["scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, decay)"] * training.decays,
    ]
    return ["import torch", "from torch import nn"], paragraphs(
        why + training.settings(rate) + [f"l2 = {literal(objective.l2)}"] * bool(objective.l2),
        _model(training),
        function("decay(t)", *training.schedule()) if training.decays else [],
        setup,
        _descent(training, loss),
        _ending(training),
    )


def _model(training: Training) -> Lines:
    problem, network, intercept = training.problem, training.network, training.objective.intercept
    sizes = problem.model.inputs, *problem.model.hidden, len(problem.classes) if problem.several else 1
    linear = [f"nn.Linear({below}, {units}{', bias=False' * (not intercept)})" for below, units in pairwise(sizes)]
    lines = [f"X, y = torch.tensor(X), torch.tensor(y){'[:, None]' * (not problem.several)}"]

    def copied(layer: str, matrix: str) -> Lines:
        bias = [f"{layer}.bias.data = torch.tensor({matrix}[:, 0])"] * intercept
        return [*bias, f"{layer}.weight.data = torch.tensor({matrix}[:, 1:])"]

    if network:
        activation = entry(_ACTIVATIONS, network.activation.name, "activation")
        modules = [module for layer in linear for module in (layer, activation)][:-1]
        return [
            *lines,
            *bracketed("model = nn.Sequential(", modules, ").double()"),
            *training.start(),
            *block("for layer, matrix in zip(model[::2], start):", *copied("layer", "matrix")),
        ]
    lines.append(f"model = {linear[0]}.double()")
    if training.starts_at_zero:
        return lines + block("for parameter in model.parameters():", "nn.init.zeros_(parameter)")
    return lines + training.start() + copied("model", "start")


def _descent(training: Training, loss: _Loss) -> Lines:
    plan, objective = training.plan, training.objective
    penalty: Lines = []
    on_batch = "criterion(model(X[rows]), y[rows])" if plan.stochastic else "criterion(model(X), y)"
    on_all = "criterion(model(X), y)"
    if objective.l2:
        squares = "sum(layer.weight.square().sum() for layer in model[::2])"
        size = f"l2{' / 2' * (not loss.doubled)} * {squares if training.network else 'model.weight.square().sum()'}"
        penalty = function("penalty()", '"""Unlike weight_decay, this spares the biases."""', f"return {size}")
        on_batch += " + penalty()" + " * len(y[rows]) / len(y)" * (objective.cost.summed and plan.stochastic)
        on_all += " + penalty()"
    update = ["optimizer.zero_grad()", f"loss = {on_batch}", "loss.backward()", "optimizer.step()"]
    update += ["scheduler.step()"] * training.decays
    weights = "nn.utils.parameters_to_vector(model.parameters()).detach().numpy()"
    cost = f"({on_all}).item()" if objective.l2 else f"{on_all}.item()"
    watched = training.can_tell_when_to_stop
    return paragraphs(
        penalty,
        function("weights()", f"return {weights}") if plan.step_tolerance and watched else [],
        function("cost()", f"return {cost}{' / 2' * loss.doubled}") if plan.cost_tolerance and watched else [],
        [
            "# Descend.",
            *[f"torch.manual_seed({plan.seed})"] * plan.shuffled,
            *training.loop(update, "torch.randperm(len(y))", "weights()", "cost()"),
        ],
    )


def _ending(training: Training) -> Lines:
    intercept = training.objective.intercept
    if training.network:
        return [f"output = model(X){'.sigmoid()' * training.objective.cost.log_odds}.detach().numpy()[:, 0]"]
    if training.problem.several:
        bias = "model.bias.detach().numpy()" if intercept else "np.zeros(len(classes))"
        return [f"b, w = {bias}, model.weight.detach().numpy().T"]
    return [f"b, w = {'model.bias.item()' if intercept else '0.0'}, model.weight.detach().numpy()[0]"]
