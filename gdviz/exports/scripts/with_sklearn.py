"""Training in scikit-learn. Its SGD estimators take one row at a time; its MLP estimators take batches."""

import numpy as np

from gdviz.exports.scripts.training import Inexpressible, Training, entry
from gdviz.exports.scripts.writing import Lines, block, comment, literal, paragraphs

_SGD_LOSSES = {
    "half-mse": ['loss="squared_error",'],
    "half-sse": ['loss="squared_error",'],
    "mse": ['loss="squared_error",'],
    "mae": ['loss="epsilon_insensitive",', "epsilon=0.0,  # which makes it the absolute error"],
    "huber": ['loss="huber",', "epsilon={delta},"],
    "log": ['loss="log_loss",'],
    "hinge": ['loss="hinge",'],
}
_MLP_COSTS = dict.fromkeys(("half-mse", "half-sse", "mse"), "MLPRegressor")
_MLP_COSTS |= dict.fromkeys(("log", "softmax"), "MLPClassifier")
_MLP_OPTIMIZERS = {  # its Adam adds ε at another place
    "plain": ["momentum=0.0,"],
    "momentum": ["momentum={beta},", "nesterovs_momentum=False,"],
    "nesterov": ["momentum={beta},", "nesterovs_momentum=True,"],
}
_ACTIVATIONS = {"tanh": "tanh", "relu": "relu", "sigmoid": "logistic"}
_CLIPPED = 1e12  # SGDRegressor cuts a row's slope down to this
_HALF = "scikit-learn's squared error is half the run's mse, so twice the rate takes the same steps."


def write(training: Training) -> tuple[Lines, Lines]:
    """The imports that it adds, and the training."""
    plan = training.plan
    if training.objective.l1:
        raise Inexpressible("none of its descents takes the same proximal step for the penalty l1")
    if training.decays:
        raise Inexpressible(f"it has no exact match for the schedule {plan.schedule}")
    if training.run.blew_up:
        raise Inexpressible("the run blows up, and scikit-learn would clip its steps or stop with an error")
    by_row = plan.batch_size == 1 and plan.optimizer.name == "plain" and training.problem.one_line
    return _sgd(training) if by_row else _mlp(training)


def _length(training: Training) -> Lines:
    stop = "  # where the original run met its tolerance" * training.run.stopped_early
    seed = [f"random_state={training.plan.seed},"] * training.plan.shuffled
    return [f"max_iter={training.epochs_run},{stop}", f"shuffle={training.plan.shuffled},", *seed]


def _sgd(training: Training) -> tuple[Lines, Lines]:
    objective, rate = training.objective, training.run.rate
    loss = [line.format(delta=literal(objective.delta)) for line in entry(_SGD_LOSSES, training.cost, "cost")]
    if rate * objective.l2 / training.problem.surface.scale > 1:
        raise Inexpressible("rate × l2 is above 1, where it would cut the penalty's step short")
    if objective.cost.squared and _largest_residual(training) > _CLIPPED:
        raise Inexpressible("it clips residuals at 1e12, and this run's may be larger")
    estimator, halved = "SGDClassifier" if objective.cost.classifies else "SGDRegressor", training.cost == "mse"
    alpha = literal(objective.l2) + " / 2" * halved + " / len(y)" * objective.cost.summed
    arguments = [
        *loss,
        *(['penalty="l2",', f"alpha={alpha},"] if objective.l2 else ["penalty=None,"]),
        *["fit_intercept=False,"] * (not objective.intercept),
        'learning_rate="constant",  # by default the rate would decay',
        f"eta0={'2 * ' * halved}{literal(rate)},",
        *_length(training),
        "tol=None,  # run every epoch",
    ]
    fit = ["model.fit(X, y)"]
    if not training.starts_at_zero:
        first = ", intercept_init=start[:, 0]" * objective.intercept
        fit = [*training.start(), f"model.fit(X, y, coef_init=start[:, 1:]{first})"]
    return [f"from sklearn.linear_model import {estimator}"], [
        *comment("Descend, one row at a time." + f" {_HALF}" * halved),
        *block(f"model = {estimator}(", *arguments),
        ")",
        *fit,
        "b, w = model.intercept_[0], model.coef_.ravel()",
    ]


def _largest_residual(training: Training) -> float:
    """A bound, over the weights that the run kept."""
    sizes = np.abs(training.objective.table).max(axis=0)
    return float((np.abs(training.run.history.weights) @ np.append(1, sizes[:-1])).max() + sizes[-1])


def _mlp(training: Training) -> tuple[Lines, Lines]:
    plan, objective, network = training.plan, training.objective, training.network
    optimizer = entry(_MLP_OPTIMIZERS, plan.optimizer.name, "optimizer")
    only_sgd = "only plain SGD on a linear model"
    if training.cost in _SGD_LOSSES and training.cost not in _MLP_COSTS:
        raise Inexpressible(f"it has {only_sgd} for the cost {training.cost}")
    estimator = entry(_MLP_COSTS, training.cost, "cost")
    if not objective.intercept:
        raise Inexpressible(f"it has {only_sgd} for a fit with no intercept")
    if plan.last_batch != plan.batch_size and (objective.l2 or objective.cost.summed):
        what = "the cost half-sse" if objective.cost.summed else "the penalty l2"
        raise Inexpressible(f"it weighs a short last batch differently under {what}")
    halved, summed = training.cost == "mse", objective.cost.summed
    alpha = literal(objective.l2) + " / 2" * halved + " * batch_size" + " / len(y)" * summed
    arguments = [
        f"hidden_layer_sizes={training.problem.model.hidden},",
        *([f'activation="{entry(_ACTIVATIONS, network.activation.name, "activation")}",'] if network else []),
        'solver="sgd",',
        "batch_size=batch_size,",
        f"learning_rate_init={'2 * ' * halved}{literal(training.run.rate)}{' * batch_size' * summed},",
        *(line.format(beta=literal(plan.tuning.beta)) for line in optimizer),
        f"alpha={alpha},  # it divides the penalty by the batch size" if objective.l2 else "alpha=0.0,  # no penalty",
        *_length(training),
        "n_iter_no_change=np.inf,  # run every epoch",
        "warm_start=True,  # begin at the weights set below",
    ]
    about = "Descend." if network else "Descend. With no hidden layer, an MLP is a linear model that can take batches."
    about += f" {_HALF}" * halved + " It averages over a batch where the run adds up, so the rate grows." * summed
    imports = ["from sklearn.exceptions import ConvergenceWarning", f"from sklearn.neural_network import {estimator}"]
    return ["import warnings", *imports], paragraphs(
        [
            *comment(about),
            f"batch_size = {plan.batch_size if plan.stochastic else 'len(y)'}",
            *block(f"model = {estimator}(", *arguments),
            ")",
        ],
        _mlp_fit(training),
    )


def _mlp_fit(training: Training) -> Lines:
    classifies = training.objective.cost.classifies
    if training.starts_at_zero:
        start = block("for weights in model.coefs_ + model.intercepts_:", "weights[:] = 0")
    else:
        layers = "start" if training.network else "[start]"
        start = [
            *training.start(),
            f"model.intercepts_ = [matrix[:, 0].copy() for matrix in {layers}]",
            f"model.coefs_ = [matrix[:, 1:].T.copy() for matrix in {layers}]",
        ]
    if training.network:
        ending = "output = model.predict_proba(X)[:, 1]" if classifies else "output = model.predict(X)"
    elif training.problem.several:
        ending = "b, w = model.intercepts_[0], model.coefs_[0]"
    else:
        ending = "b, w = model.intercepts_[0][0], model.coefs_[0][:, 0]"
    return [
        "# A first step makes the weights, so that the run's own start can replace them.",
        "model.partial_fit(X, y, classes=np.unique(y))" if classifies else "model.partial_fit(X, y)",
        *start,
        *block(
            'with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # max_iter is meant',
            "model.fit(X, y)",
        ),
        ending,
    ]
