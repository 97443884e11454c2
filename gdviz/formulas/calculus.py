"""Derivatives, from SymPy: a tree goes in and a tree comes out.

SymPy applies the sum, product, power and chain rules and collects terms. It sees each function only as a name with
a rule for its slope, and each awkward constant only as a symbol. Its own functions reason about complex numbers and
compute constants exactly, which can take any length of time.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import sympy

from gdviz.formulas.tree import Node, number

Expression = Any  # SymPy has no type annotations.

HALF = sympy.Rational(1, 2)
LONGEST_FRACTION = 10**6


def call(name: str, *args: Expression) -> Expression:
    return _function(name)(*args)


def _power_slopes(base: Expression, exponent: Expression) -> tuple[Expression, Expression]:
    whole = call("power", base, exponent)
    return whole if base == exponent else exponent * call("power", base, exponent - 1), whole * call("ln", base)


def _raise(base: Expression, exponent: Expression) -> Expression:
    """base^exponent. A base that SymPy would multiply out or take roots of is held together."""
    if base.is_Number or base.is_Mul:
        coefficient = base.as_coeff_Mul()[0]
        is_small = exponent in (-2, 2, 3, 4) and max(abs(coefficient.p), coefficient.q) <= 1000
        is_safe = base != 0 and (exponent == -1 or is_small)
    else:
        is_safe = not base.is_Pow or exponent == int(exponent)
    return (base if is_safe else call("held", base)) ** exponent


# The slope of each function with respect to each of its arguments.
SLOPES: dict[str, Callable[..., tuple[Expression, ...]]] = {
    "held": lambda u: (sympy.S.One,),
    "power": _power_slopes,
    "exp": lambda u: (call("exp", u),),
    "ln": lambda u: (1 / u,),
    "log": lambda u, b: (1 / (u * call("ln", b)), -call("log", u, b) / (b * call("ln", b))),
    "cbrt": lambda u: (1 / (3 * call("cbrt", u) ** 2),),
    "abs": lambda u: (call("sign", u),),
    "sign": lambda u: (sympy.S.Zero,),
    "relu": lambda u: (call("max", call("sign", u), sympy.S.Zero),),
    "max": lambda a, b: (HALF + HALF * call("sign", a - b), HALF - HALF * call("sign", a - b)),
    "min": lambda a, b: (HALF - HALF * call("sign", a - b), HALF + HALF * call("sign", a - b)),
    "sigmoid": lambda u: (call("sigmoid", u) * (1 - call("sigmoid", u)),),
    "sin": lambda u: (call("cos", u),),
    "cos": lambda u: (-call("sin", u),),
    "tan": lambda u: (1 / call("cos", u) ** 2,),
    "asin": lambda u: (_raise(1 - _raise(u, 2), -HALF),),
    "acos": lambda u: (-_raise(1 - _raise(u, 2), -HALF),),
    "atan": lambda u: (1 / (1 + _raise(u, 2)),),
    "sinh": lambda u: (call("cosh", u),),
    "cosh": lambda u: (call("sinh", u),),
    "tanh": lambda u: (1 / call("cosh", u) ** 2,),
    "asinh": lambda u: (_raise(_raise(u, 2) + 1, -HALF),),
    "acosh": lambda u: (_raise(_raise(u, 2) - 1, -HALF),),
    "atanh": lambda u: (1 / (1 - _raise(u, 2)),),
}


@cache
def _function(name: str) -> Expression:
    def fdiff(self: Expression, argindex: int = 1) -> Expression:
        return SLOPES[name](*self.args)[argindex - 1]

    # The prefix stops SymPy from taking it for its own function of that name.
    return type("real_" + name, (sympy.Function,), {"fdiff": fdiff, "is_commutative": True, "is_number": False})


def differentiate(tree: Node, variables: Sequence[str], values: dict[Node, float]) -> list[Node]:
    """The partial derivatives of `tree`, whose constant parts have the given `values`.

    Raises OverflowError if a coefficient is too large for a float.
    """
    translator = _Translator(variables, values)
    expression = translator.to_sympy(tree)
    return [translator.to_tree(expression.diff(sympy.Symbol(variable))) for variable in variables]


class _Translator:
    def __init__(self, variables: Sequence[str], values: dict[Node, float]) -> None:
        self.values = values
        self.constants: dict[float, Expression] = {}
        self.trees: dict[Expression, Node] = {sympy.Symbol(name): Node("variable", name=name) for name in variables}

    def to_sympy(self, node: Node) -> Expression:
        if node.is_constant:
            return self._constant(node)
        args = [self.to_sympy(arg) for arg in node.args]
        match node.kind:
            case "variable":
                return sympy.Symbol(node.name)
            case "sum":
                return sympy.Add(*args)
            case "product":
                return sympy.Mul(*args)
            case "negate":
                return -args[0]
            case "reciprocal":
                return _raise(args[0], -1)
            case "sqrt":
                return _raise(args[0], HALF)
            case "power" if node.args[1].is_constant and args[1].is_Rational:
                return _raise(*args)
        return call(node.kind, *args)

    def _constant(self, node: Node) -> Expression:
        value = self.values[node]
        fraction = Fraction(value).limit_denominator(LONGEST_FRACTION)
        if float(fraction) == value and abs(fraction.numerator) <= LONGEST_FRACTION**2:
            return sympy.Rational(fraction.numerator, fraction.denominator)
        if value not in self.constants:
            self.constants[value] = sympy.Symbol(f"#{len(self.constants)}")  # "#" sorts before every variable.
            self.trees[self.constants[value]] = node
        return self.constants[value]

    def to_tree(self, expression: Expression) -> Node:
        if expression not in self.trees:
            self.trees[expression] = self._new_tree(expression)
        return self.trees[expression]

    def _new_tree(self, expression: Expression) -> Node:
        if expression is sympy.nan or expression is sympy.zoo:  # From the likes of ln(x - x), which has no domain.
            return Node("reciprocal", (number(0.0),))
        if expression.is_Add:
            return Node("sum", tuple(self.to_tree(term) for term in _in_reading_order(expression)))
        if expression.is_Mul or expression.is_Rational:
            return self._product(expression)
        if expression.is_Pow:
            base, exponent = expression.args
            if exponent < 0:
                return Node("reciprocal", (self.to_tree(base**-exponent),))
            if exponent == HALF:
                return Node("sqrt", (self.to_tree(base),))
            return Node("power", (self.to_tree(base), self.to_tree(exponent)))
        name, args = type(expression).__name__.removeprefix("real_"), tuple(map(self.to_tree, expression.args))
        return args[0] if name == "held" else Node(name, args)

    def _product(self, expression: Expression) -> Node:
        coefficient, rest = expression.as_coeff_mul()
        if not coefficient.is_Rational or sympy.zoo in rest:
            return self.to_tree(sympy.nan)
        above, below = abs(int(coefficient.p)), int(coefficient.q)
        if below > 4 and (LONGEST_FRACTION % below == 0 or below > LONGEST_FRACTION):
            top, bottom = above / below, 1.0  # 4.2 reads better than 21/5.
        else:
            top, bottom = float(above), float(below)
        factors = [self.to_tree(factor) for factor in rest]
        if bottom != 1:
            factors.insert(0, Node("reciprocal", (number(bottom),)))
        factors.sort(key=_place_in_product)
        if top != 1 or not factors:
            factors.insert(0, number(top))
        product = Node("product", tuple(factors)) if len(factors) > 1 else factors[0]
        return Node("negate", (product,)) if coefficient < 0 else product


def _place_in_product(factor: Node) -> int:
    if factor.kind == "reciprocal":
        return 4
    base = factor.args[0] if factor.kind == "power" else factor
    return 0 if factor.is_constant else {"variable": 1, "sum": 2}.get(base.kind, 3)


def _in_reading_order(total: Expression) -> list[Expression]:
    """A sum's terms with the highest powers first and the number last, but 1 − x² before −x² + 1."""

    def degree(term: Expression) -> float:
        powers = [factor.as_base_exp() for factor in sympy.Mul.make_args(term) if not factor.is_Number]
        return sum(float(exponent) if base.is_Symbol else 0.5 for base, exponent in powers)

    terms = sorted(total.args, key=lambda term: (term.is_Number, -degree(term)))
    if len(terms) == 2 and terms[0].as_coeff_Mul()[0].is_negative and terms[1].as_coeff_Mul()[0].is_positive:
        terms.reverse()
    return terms
