"""The parts of a script that scale `X` before training, and that undo it afterwards, from the weights `b` and `w`."""

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.exports.scripts.training import Training
from gdviz.exports.scripts.writing import Lines, array, block, bracketed, literal, paragraphs
from gdviz.tables.design import Design


def _curved(design: Design) -> bool:
    return bool(design.powers.max() > 1)


def _centred(design: Design) -> bool:
    return design.standardized and design.dataset.intercept


def imports(training: Training) -> Lines:
    design = training.problem.design
    return ["from collections import defaultdict"] * (training.problem.linear and _curved(design) and _centred(design))


def _ordinary(design: Design, scaled: Array, spread: Array) -> bool:
    """Whether the usual formulas give these columns' scaling: not if one is constant, or too large to square."""
    sizes = scaled.std(axis=0) if design.dataset.intercept else np.sqrt((scaled**2).mean(axis=0))
    return bool(np.allclose(sizes, 1) and (np.abs(np.log10(spread)) < 100).all())


def _standardized(design: Design, prefix: str, centre: Array, spread: Array) -> Lines:
    mean_name, spread_name = f"{prefix}mean", f"{prefix}spread"
    ordinary = _ordinary(design, design.table[:, :-1], design.spread[:-1])
    given = ["# Given as numbers, since a column is constant or of an extreme size.", *array(spread_name, spread)]
    if not design.dataset.intercept:
        found = [f"{spread_name} = np.sqrt((X**2).mean(axis=0))"]
        return [*(found if ordinary else given), f"X = X / {spread_name}"]
    found = [f"{mean_name}, {spread_name} = X.mean(axis=0), X.std(axis=0)"]
    return [*(found if ordinary else given + array(mean_name, centre)), f"X = (X - {mean_name}) / {spread_name}"]


def scale(design: Design) -> Lines:
    inputs, terms, target = [], [], []
    if design.standardized:
        how = "." if design.dataset.intercept else ". They are not centred, which would bring back an intercept."
        inputs = [f"# Put the inputs on one scale{how}", *_standardized(design, "", design.origin, design.unit)]
    if _curved(design):
        listed = (f"{literal(name)}: {term}" for name, term in zip(design.names, design.terms, strict=True))
        terms = [
            "# Each term of the model is a product of these columns of X.",
            *bracketed("terms = {", listed, "}"),
            "names = list(terms)",
            "X = np.column_stack([X[:, term].prod(axis=1) for term in terms.values()])",
        ]
        if design.standardized:
            products = design.powers > 1
            centre, spread = np.where(products, design.centre[:-1], 0), np.where(products, design.spread[:-1], 1)
            terms += _standardized(design, "term_", centre, spread)
    if design.scales_target:
        found = "y.mean(), y.std()" if design.dataset.intercept else "0.0, np.sqrt((y**2).mean())"
        if not _ordinary(design, design.table[:, -1:], design.spread[-1:]):
            found = f"{literal(design.centre[-1])}, {literal(design.spread[-1])}"
        target = ["# A network learns a scaled target.", f"y_mean, y_spread = {found}", "y = (y - y_mean) / y_spread"]
    return paragraphs(inputs, terms, target)


def _unscaled(design: Design, several: bool) -> Lines:
    def undo(prefix: str) -> Lines:
        divided = f"w = w / {prefix}spread{'[:, None]' * several}"
        return [divided, f"b = b - {prefix}mean @ w"] if design.dataset.intercept else [divided]

    if not design.standardized:
        return []
    lines = ["# Undo the scaling, to get the coefficients in the data's own units."]
    if not _curved(design):
        return lines + undo("")
    if not _centred(design):
        each = "w = np.array([c / spread[list(term)].prod() for term, c in zip(terms.values(), w)])"
        return [*lines, *undo("term_"), each]
    by_one_factor = block(
        "for j in term:",
        "parts, earlier = defaultdict(float), parts",
        *block(
            "for factors, c in earlier.items():",
            "parts[(*factors, j)] += c / spread[j]",
            "parts[factors] -= c * mean[j] / spread[j]",
        ),
    )
    return [
        *lines,
        *undo("term_"),
        "# Each term is a product of brackets, (x - mean) / spread. Multiply them out, and collect like terms.",
        "total = defaultdict(float)",
        *block(
            "for term, weight in zip(terms.values(), w):",
            "parts = {(): weight}",
            *by_one_factor,
            *block("for factors, c in parts.items():", "total[factors] += c"),
        ),
        "b, w = b + total[()], np.array([total[term] for term in terms.values()])",
    ]


def answer(training: Training) -> Lines:
    """`intercept` and `coefficients`, as the run has them. A network's training leaves its `output`."""
    problem, objective = training.problem, training.objective
    design = problem.design
    if not problem.linear:
        if objective.cost.log_odds:
            predictions = "output  # the probability that y is 1"
        else:
            predictions = "y_mean + y_spread * output  # in the target's units" if design.scales_target else "output"
        return [
            "intercept, coefficients = None, {}  # a network has weights, but no equation",
            f"predictions = {predictions}",
            'print("first predictions:", predictions[:5])',
        ]
    if not problem.several:
        named = [
            "intercept, coefficients = float(b), dict(zip(names, w.tolist()))",
            'print("intercept:", intercept)',
            'print("coefficients:", coefficients)',
        ]
        return paragraphs(_unscaled(design, several=False), named)
    shiftless = ["# Adding the same to every class changes no probability, so take that part out.", "b = b - b.mean()"]
    shiftless += ["w = w - w.mean(axis=1, keepdims=True)"] * (not (objective.l1 or objective.l2))
    named = [
        "intercept, coefficients = None, {}  # each class has an intercept of its own",
        *block(
            f"for k, label in enumerate([{', '.join(map(literal, problem.classes))}]):",
            *block(
                'for name, value in zip(["intercept", *names], [b[k], *w[:, k]]):',
                'coefficients[f"{name} ({label})"] = float(value)',
            ),
        ),
        'print("coefficients:", coefficients)',
    ]
    return paragraphs(shiftless, _unscaled(design, several=True), named)
