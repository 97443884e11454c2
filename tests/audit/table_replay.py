"""A run on a table, made again in plain NumPy from the table as given. Only the order of rows comes from gdviz."""

from functools import cached_property

import numpy as np
from scipy.optimize import linprog
from scipy.special import logsumexp, softmax

from gdviz.engine.descent import iterates
from gdviz.engine.shuffle import row_order
from tests.audit.rules import descend

LOSSES = {
    "half-mse": (lambda z, y: (z - y) ** 2 / 2, lambda z, y: z - y),
    "half-sse": (lambda z, y: (z - y) ** 2 / 2, lambda z, y: z - y),
    "mse": (lambda z, y: (z - y) ** 2, lambda z, y: 2 * (z - y)),
    "mae": (lambda z, y: np.abs(z - y), lambda z, y: np.sign(z - y)),
    "huber": (
        lambda z, y: np.where(np.abs(z - y) < 1, (z - y) ** 2 / 2, np.abs(z - y) - 0.5),
        lambda z, y: np.clip(z - y, -1, 1),
    ),
    "log": (lambda z, y: np.logaddexp(0, z * (1 - 2 * y)), lambda z, y: 1 / (1 + np.exp(-z)) - y),
    "hinge": (lambda z, y: np.maximum(0, 1 - (2 * y - 1) * z), lambda z, y: (1 - 2 * y) * ((2 * y - 1) * z <= 1)),
}
CURVES = {
    "tanh": (np.tanh, lambda a: 1 - a**2),
    "relu": (lambda total: np.maximum(total, 0), lambda a: a > 0),
    "sigmoid": (lambda total: 1 / (1 + np.exp(-total)), lambda a: a - a**2),
}


def _places(inputs, hidden):
    """Where each layer's weights are, from the first layer to the output, with a row for each unit."""
    sizes, places, taken = [inputs, *hidden, 1], [], 0
    while len(sizes) > 1:
        units = sizes.pop()
        places.insert(0, taken + np.arange(units * (1 + sizes[-1])).reshape(units, -1))
        taken += places[0].size
    return places


def _can_all_be_positive(margins):
    return linprog(np.zeros(margins.shape[1]), -margins, -np.ones(len(margins)), bounds=(None, None)).success


class Replay:
    def __init__(self, frame, result, index):
        self.result, self.index, self.settings = result, index, result.settings
        self.run = result.experiment.runs[index]
        settings, held = self.settings, result.experiment.problem.design.held_out
        self.held = np.zeros(len(frame), bool) if held is None else held
        self.names = list(settings.x)
        self.raw, y = frame[self.names].to_numpy(float), frame.y.to_numpy(float)
        train = self.raw[~self.held]
        self.mean, self.deviation = train.mean(axis=0), np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1)
        sizes = np.where(train.any(axis=0), np.sqrt((train**2).mean(axis=0)), 1)
        centre, spread = (self.mean, self.deviation) if settings.intercept else (0 * self.mean, sizes)
        self.standardized = np.c_[np.full(len(train), float(settings.intercept)), (train - centre) / spread]
        self.centre, self.spread = (centre, spread) if settings.standardize else (0 * centre, 1.0)
        self.classifies = settings.cost in ("log", "hinge")
        if settings.hidden and not self.classifies:
            y = (y - y[~self.held].mean()) / y[~self.held].std()
        x = np.c_[np.full(len(y), float(settings.intercept)), (self.raw - self.centre) / self.spread]
        self.x, self.y, self.test_x, self.test_y = x[~self.held], y[~self.held], x[self.held], y[self.held]
        self.scale = len(self.y) if settings.cost == "half-sse" else 1
        self.loss, self.slope = LOSSES[settings.cost]
        self.penalised = np.ones(len(self.run.weights))
        self.places = _places(len(self.names), settings.layers)
        for layer in self.places:
            self.penalised[layer[:, 0]] = 0

    def outputs(self, w, x):
        """What each layer is fed, with a leading 1."""
        fed = [x]
        for layer in self.places[:-1]:
            fed.append(np.c_[x[:, 0], CURVES[self.settings.activation][0](fed[-1] @ w[layer].T)])
        return fed

    def predict(self, w, x):
        return self.outputs(w, x)[-1] @ w[self.places[-1][0]]

    def loss_gradient(self, w, rows):
        x, y, total = self.x[rows], self.y[rows], np.zeros(len(w))
        blame = self.slope(self.predict(w, x), y)[:, None]
        for layer, fed in zip(self.places[::-1], self.outputs(w, x)[::-1], strict=True):
            total[layer] = blame.T @ fed
            if fed is not x:
                blame = (blame @ w[layer] * CURVES[self.settings.activation][1](fed))[:, 1:]
        return total

    def gradient(self, w, rows=slice(None)):
        total, y, pull = self.loss_gradient(w, rows), self.y[rows], self.settings.l2 * self.penalised * w
        return total + pull * len(y) / len(self.y) if self.scale > 1 else total / len(y) + pull

    def cost(self, w):
        """Of one set of weights or, for a linear model, of many."""
        z = self.predict(w, self.x) if w.ndim == 1 else w @ self.x.T
        return self.scale * self.loss(z, self.y).mean(axis=-1) + self.penalty(w)

    def penalty(self, w):
        return (self.settings.l2 / 2 * w**2 + self.settings.l1 * np.abs(w)) @ self.penalised

    def steepness(self, w):
        """The length of the gradient, with the gentlest slope that an L1 penalty has at each corner."""
        g, pull = self.gradient(w), self.settings.l1 * self.penalised
        return np.linalg.norm(g + np.where(w == 0, np.clip(-g, -pull, pull), pull * np.sign(w)))

    def held_out_cost(self, w):
        return self.scale * self.loss(self.predict(w, self.test_x), self.test_y).mean()

    def score(self, w, x, y):
        z = self.predict(w, x)
        return np.mean((z > 0) == y) if self.classifies else 1 - np.mean((z - y) ** 2) / y.var()

    def own_units(self, w):
        return np.r_[w[0] - w[1:] @ (self.centre / self.spread), w[1:] / self.spread]

    def coefficient(self, w, name):
        """The intercept is the equation's, which may be written about a point such as the year 2007."""
        own = self.own_units(w)
        return own[0] + own[1:] @ self.run.problem.notation.points if name is None else own[1 + self.names.index(name)]

    def separable(self):
        margins = self.standardized * (2 * self.y - 1)[:, None]
        return _can_all_be_positive(margins)

    def descend(self, start):
        plan, rows = self.run.plan, len(self.y)
        orders = [row_order(rows, plan.seed, e) if plan.shuffled else np.arange(rows) for e in range(plan.epochs)]
        batches = [order[at : at + plan.batch_size] for order in orders for at in range(0, rows, plan.batch_size)]
        pull = self.settings.l1 * self.penalised
        return descend(
            lambda w, k: self.gradient(w, batches[k]),
            start,
            len(batches),
            self.run.rate,
            plan.optimizer.name,
            plan.schedule,
            plan.decay_to,
            cost=self.cost,
            l1=(lambda k: pull * (len(batches[k]) / rows if self.scale > 1 else 1)) if pull.any() else None,
        )

    @cached_property
    def _own_path(self):
        return self.descend(self.run.plan.start)

    @cached_property
    def chaotic(self):
        """At a kink or a wild rate, the least difference in rounding grows, and no two programs follow one path."""
        history = self.run.history
        if len(self._own_path) <= history.updates[-1]:
            return True
        apart = np.abs(self._own_path[history.updates] - history.weights).max(axis=1)
        sizes = np.abs(history.weights).max(axis=1)
        return not (apart <= np.minimum(1e-9 * np.maximum.accumulate(sizes), 1e-6 * sizes)).all()

    @cached_property
    def path(self):
        """Every iterate. For a chaotic run they are the engine's, and only what is measured on them is independent."""
        if not self.chaotic:
            return self._own_path
        run = self.run
        return next(iterates(run.problem.objective, run.plan, [run.rate], np.arange(run.plan.updates + 1)))

    @cached_property
    def optimum(self):
        """Least squares is solved here. The other solvers have their own tests against SciPy."""
        if self.settings.cost in ("half-mse", "half-sse", "mse") and not (self.settings.l2 or self.settings.l1):
            scaled = np.c_[self.x[:, 0], (self.raw[~self.held] - self.mean) / self.deviation]
            if np.linalg.matrix_rank(scaled) == scaled.shape[1]:
                w = np.linalg.lstsq(scaled, self.y)[0]
                slopes = w[1:] / self.deviation
                return np.r_[w[0] + slopes @ (self.centre - self.mean), slopes * self.spread]
        return self.result.experiment.problem.optimum.weights

    @cached_property
    def lowest(self):
        return self.cost(self.optimum)

    def changed(self, **changes):
        """This run alone through gdviz, at the same rate, as a user would try something out."""
        alone = {"method": self.run.method.name, "rate": self.run.rate, "batch_size": self.run.plan.batch_size}
        return self.result.experiment.changed(**alone | changes).run(0)


class SoftmaxReplay(Replay):
    """The classes are the codes 0, 1, 2 and so on, and the weights are listed class by class."""

    def __init__(self, frame, result, index):
        super().__init__(frame, result, index)
        self.classes = frame.y.nunique()
        self.penalised[:: self.x.shape[1]] = 0
        self.loss = lambda z, y: logsumexp(z, axis=-1) - (z * np.eye(self.classes)[y.astype(int)]).sum(axis=-1)

    def predict(self, w, x):
        return x @ np.swapaxes(w.reshape(*w.shape[:-1], self.classes, -1), -1, -2)

    def gradient(self, w, rows=slice(None)):
        x, y = self.x[rows], self.y[rows].astype(int)
        slopes = softmax(self.predict(w, x), axis=1) - np.eye(self.classes)[y]
        return (slopes.T @ x).ravel() / len(y) + self.settings.l2 * self.penalised * w

    def cost(self, w):
        return self.loss(self.predict(w, self.x), self.y).mean(axis=-1) + self.penalty(w)

    def score(self, w, x, y):
        return np.mean(self.predict(w, x).argmax(axis=1) == y)

    def coefficient(self, w, name):
        """With no penalty, only its distance from the mean of the classes means anything."""
        column, label = name.removesuffix(")").split(" (")
        slopes = np.array([self.own_units(own)[1 + self.names.index(column)] for own in w.reshape(self.classes, -1)])
        return slopes[int(label)] - (0 if self.settings.l1 or self.settings.l2 else slopes.mean())

    def separable(self):
        codes = np.eye(self.classes)
        rows = zip(self.standardized, self.y.astype(int), strict=True)
        margins = [np.kron(codes[y] - codes[k], x) for x, y in rows for k in range(self.classes) if k != y]
        return _can_all_be_positive(np.array(margins))
