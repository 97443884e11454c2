"""Derivatives, by the rules of a calculus book: a tree goes in and a tree comes out."""

from functools import cache

from gdviz.formulas.algebra import simplified
from gdviz.formulas.parser import Parser
from gdviz.formulas.tokens import Scanner
from gdviz.formulas.tree import Node, number

# The slope of each function with respect to each of its arguments, u and v.
SLOPES = {
    "negate": ("-1",),
    "reciprocal": ("-u^-2",),
    "power": ("v u^(v - 1)", "u^v ln(u)"),
    "sqrt": ("1/(2 sqrt(u))",),
    "cbrt": ("1/(3 cbrt(u)^2)",),
    "exp": ("exp(u)",),
    "ln": ("1/u",),
    "log": ("1/(u ln(v))", "-log(u, v)/(v ln(v))"),
    "abs": ("sign(u)",),
    "sign": ("0",),
    "relu": ("max(sign(u), 0)",),
    "max": ("(1 + sign(u - v))/2", "(1 - sign(u - v))/2"),
    "min": ("(1 - sign(u - v))/2", "(1 + sign(u - v))/2"),
    "sigmoid": ("sigmoid(u) (1 - sigmoid(u))",),
    "sin": ("cos(u)",),
    "cos": ("-sin(u)",),
    "tan": ("cos(u)^-2",),
    "asin": ("1/sqrt(1 - u^2)",),
    "acos": ("-1/sqrt(1 - u^2)",),
    "atan": ("1/(1 + u^2)",),
    "sinh": ("cosh(u)",),
    "cosh": ("sinh(u)",),
    "tanh": ("cosh(u)^-2",),
    "asinh": ("1/sqrt(u^2 + 1)",),
    "acosh": ("1/sqrt(u^2 - 1)",),
    "atanh": ("1/(1 - u^2)",),
}


def differentiate(tree: Node, variable: str) -> Node:
    """The partial derivative, with like terms collected. Raises OverflowError if a coefficient is too large."""
    return simplified(_derivative(tree, variable))


def _derivative(node: Node, variable: str) -> Node:
    if node.kind == "variable":
        return number(float(node.name == variable))
    terms = [
        Node("product", (_slope(node, place), _derivative(arg, variable)))  # The chain rule.
        for place, arg in enumerate(node.args)
        if variable in arg.variables
    ]
    return Node("sum", tuple(terms))


def _slope(node: Node, place: int) -> Node:
    """How fast a part changes with one of its arguments."""
    if node.kind == "sum":
        return number(1.0)
    if node.kind == "product":
        return Node("product", node.args[:place] + node.args[place + 1 :])
    if node.kind == "power" and place == 0 and node.args[0].variables & node.args[1].variables:
        return _substituted(_rule("v u^v/u"), node.args)  # So that x^x gives x^x, and not x·x^(x − 1).
    return _substituted(_rule(SLOPES[node.kind][place]), node.args)


@cache
def _rule(text: str) -> Node:
    return Parser(text, Scanner(text).tokens).parse()


def _substituted(rule: Node, args: tuple[Node, ...]) -> Node:
    if rule.kind == "variable":
        return args["uv".index(rule.name)]
    return Node(rule.kind, tuple(_substituted(arg, args) for arg in rule.args), value=rule.value)
