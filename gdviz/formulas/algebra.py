"""Tidying a tree as one would by hand: multiply out the numbers, add up the powers, and collect like terms.

A tree is read as a sum of terms, each an exact coefficient times powers of *bases*. A base is whatever is not taken
apart: a variable, π, a function of something, or a sum in brackets. The result equals the tree wherever the tree is
defined, and may be defined more widely, as x/x gives 1.
"""

from collections.abc import Iterable
from fractions import Fraction

from gdviz.formulas.tree import Node

Powers = tuple[tuple[Node, Fraction], ...]  # Each base with its exponent, in the order in which they are written.
Terms = dict[Powers, Fraction]  # The coefficient of each product of powers.

ONE, HALF = Fraction(1), Fraction(1, 2)
LONGEST_NUMBER = 10**6  # 2³ is worked out, and 2³⁰ is left as it is.


def simplified(tree: Node) -> Node:
    algebra = _Algebra()
    return algebra.written(algebra.terms(tree))


def _collected(terms: Iterable[tuple[Powers, Fraction]]) -> Terms:
    total: Terms = {}
    for powers, coefficient in terms:
        total[powers] = total.get(powers, 0) + coefficient
    return {powers: coefficient for powers, coefficient in total.items() if coefficient}


class _Algebra:
    def __init__(self) -> None:
        self._nodes: dict[tuple[str, tuple[Node, ...], float, str], Node] = {}
        self._order: dict[Node, int] = {}
        self._terms: dict[Node, Terms] = {}

    def _node(self, kind: str, *args: Node, value: float = 0.0, name: str = "") -> Node:
        """Equal parts are one object, which is how like terms are recognised."""
        node = self._nodes.setdefault((kind, args, value, name), Node(kind, args, value=value, name=name))
        self._order.setdefault(node, len(self._order))
        return node

    def terms(self, node: Node) -> Terms:
        if node not in self._terms:
            self._terms[node] = self._read(node)
        return self._terms[node]

    def _read(self, node: Node) -> Terms:
        if node.ratio is not None:
            return _collected([((), node.ratio)])
        parts = [self.terms(arg) for arg in node.args]
        match node.kind:
            case "sum":
                return self._sum(parts)
            case "product":
                return self._product(parts)
            case "negate":
                return {powers: -coefficient for powers, coefficient in parts[0].items()}
            case "reciprocal":
                return self._power(parts[0], -ONE)
            case "sqrt":
                return self._power(parts[0], HALF)
            case "power" if set(parts[1]) <= {()}:
                return self._power(parts[0], parts[1].get((), Fraction(0)))
        return {((self._node(node.kind, *map(self.written, parts), value=node.value, name=node.name), ONE),): ONE}

    def _sum(self, parts: list[Terms]) -> Terms:
        """Brackets are opened only if that lets terms be collected: 2(x + 1) + x is 3x + 2, but 2(x + 1) + y stays."""
        closed = _collected(term for part in parts for term in part.items())
        opened = [term for powers, coefficient in closed.items() for term in self._opened(powers, coefficient).items()]
        return _collected(opened) if len(_collected(opened)) < len(opened) else closed

    def _opened(self, powers: Powers, coefficient: Fraction) -> Terms:
        match powers:
            case [(Node(kind="sum") as bracket, 1)]:
                return {inner: coefficient * factor for inner, factor in self.terms(bracket).items()}
        return {powers: coefficient}

    def _as_one_term(self, terms: Terms) -> tuple[Powers, Fraction]:
        if len(terms) > 1:
            return ((self.written(terms), ONE),), ONE
        return next(iter(terms.items()), ((), Fraction(0)))

    def _product(self, parts: list[Terms]) -> Terms:
        coefficient, exponents = ONE, dict[Node, Fraction]()
        for powers, factor in map(self._as_one_term, parts):
            coefficient *= factor
            for base, exponent in powers:
                exponents[base] = exponents.get(base, 0) + exponent
        powers = tuple((base, exponents[base]) for base in sorted(exponents, key=self._place) if exponents[base])
        return self._opened(powers, coefficient) if abs(coefficient) == 1 else _collected([(powers, coefficient)])

    def _place(self, base: Node) -> tuple[int, str, int]:
        """Constants come first in a product, then variables, brackets and functions."""
        return 0 if base.is_constant else {"variable": 1, "sum": 2}.get(base.kind, 3), base.name, self._order[base]

    def _power(self, terms: Terms, exponent: Fraction) -> Terms:
        if exponent in (0, 1):
            return terms if exponent else {(): ONE}
        powers, coefficient = self._as_one_term(terms)
        size = max(abs(coefficient.numerator), coefficient.denominator)
        is_short = exponent == -1 or size <= LONGEST_NUMBER ** float(1 / max(abs(exponent), ONE))
        # Only a whole power may be taken factor by factor: √(x²) is not x.
        if coefficient and exponent.denominator == 1 and is_short:
            raised = tuple((base, inner * exponent) for base, inner in powers)
            return {raised: coefficient**exponent.numerator}
        return {((self.written(terms), exponent),): ONE}

    def written(self, terms: Terms) -> Node:
        parts = [self._written_term(*term) for term in terms.items()] or [self._node("number")]
        return self._node("sum", *parts) if len(parts) > 1 else parts[0]

    def _written_term(self, powers: Powers, coefficient: Fraction) -> Node:
        top, bottom = abs(coefficient.numerator), coefficient.denominator
        # 4.2 reads better than 21/5.
        is_decimal = bottom > 4 and (LONGEST_NUMBER % bottom == 0 or bottom > LONGEST_NUMBER)
        numerator, denominator = (top / bottom, 1.0) if is_decimal else (float(top), float(bottom))
        above = [self._written_power(base, exponent) for base, exponent in powers if exponent > 0]
        below = [self._written_power(base, -exponent) for base, exponent in powers if exponent < 0]
        if numerator != 1 or not above:
            above.insert(0, self._node("number", value=numerator))
        if denominator != 1:
            below.insert(0, self._node("number", value=denominator))
        factors = [*above, *(self._node("reciprocal", factor) for factor in below)]
        product = self._node("product", *factors) if len(factors) > 1 else factors[0]
        return self._node("negate", product) if coefficient < 0 else product

    def _written_power(self, base: Node, exponent: Fraction) -> Node:
        if exponent == HALF:
            return self._node("sqrt", base)
        return base if exponent == 1 else self._node("power", base, self._written_term((), exponent))
