"""Tokens to a tree, by the rules of handwritten algebra. Nothing typed is ever run as code.

sum     = product {(+ | -) product}
product = signed {(* | /) signed | power}      factors side by side multiply, so 1/2x is (1/2)·x
signed  = {+ | -} power
power   = atom [^ signed]                      so e^-x^2 is e^(-(x^2)); but e^2x is e^(2x)
atom    = number | variable | (sum) | bars round a sum | √ signed | function [^ signed] arguments
"""

from gdviz.errors import InputError
from gdviz.formulas.tokens import FUNCTIONS, Token
from gdviz.formulas.tree import Node, number, refusal

DEEPEST = 30

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ROOTS = {"√": "sqrt", "∛": "cbrt"}
_RECIPROCALS = {"sec": "cos", "csc": "sin"}
_TOO_DEEP = "the formula is nested too deeply here. Write it with fewer levels."


class Parser:
    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = tokens
        self.place = 0
        self.nesting = 0
        self.inside_bars = False

    def parse(self) -> Node:
        tree = self._sum()
        if self._next.kind != "end":
            raise self._unexpected()
        return tree

    @property
    def _next(self) -> Token:
        return self.tokens[self.place]

    def _take(self) -> Token:
        self.place += 1
        return self.tokens[self.place - 1]

    def _node(self, kind: str, first: Token, *args: Node) -> Node:
        """A part that runs from the token `first` to the last one taken."""
        node = Node(kind, args, (first.span[0], self.tokens[self.place - 1].span[1]))
        if node.depth > DEEPEST:
            raise refusal(self.text, node.span, _TOO_DEEP)
        return node

    def _sum(self) -> Node:
        first, terms = self._next, [self._product()]
        while self._next.kind in ("+", "-"):
            sign, term = self._take(), self._product()
            terms.append(term if sign.kind == "+" else self._node("negate", sign, term))
        return self._node("sum", first, *terms) if len(terms) > 1 else terms[0]

    def _product(self) -> Node:
        first, factors = self._next, [self._signed()]
        while True:
            if self._next.kind in ("*", "/"):
                sign, factor = self._take(), self._signed()
                factors.append(factor if sign.kind == "*" else self._node("reciprocal", first, factor))
            elif self._factor_follows():
                factors.append(self._signed())
            else:
                return self._node("product", first, *factors) if len(factors) > 1 else factors[0]

    def _factor_follows(self) -> bool:
        token = self._next
        if token.kind == "number" and not token.name and self.tokens[self.place - 1].kind in ("number", "variable"):
            raise refusal(self.text, token.span, "put a sign such as * or ^ before this number.")
        if token.kind == "|":
            return not self.inside_bars
        return token.kind in ("number", "variable", "function", *_CLOSERS, *_ROOTS)

    def _signed(self) -> Node:
        self.nesting += 1
        if self.nesting > DEEPEST:
            raise refusal(self.text, (self.tokens[self.place - 1].span[0], len(self.text)), _TOO_DEEP)
        if self._next.kind in ("+", "-"):
            sign, node = self._take(), self._signed()
            node = node if sign.kind == "+" else self._node("negate", sign, node)
        else:
            node = self._power()
        self.nesting -= 1
        return node

    def _power(self) -> Node:
        first, base = self._next, self._atom()
        if self._next.kind != "^":
            return base
        self._take()
        if not _is_e(base):
            return self._node("power", first, base, self._signed())
        opening, factors = self._next, [self._signed()]
        # Nobody means e²·x by e^2x. After a space or a bracket, as in e^2 x, the exponent has ended.
        last = self.tokens[self.place - 1]
        if (
            last.kind == "number"
            and factors[0].is_constant
            and self._next.kind == "variable"
            and self._next.span[0] == last.span[1]
        ):
            factors.append(self._signed())
        return self._node("exp", first, self._node("product", opening, *factors) if len(factors) > 1 else factors[0])

    def _atom(self) -> Node:
        token = self._next
        if token.kind in ("number", "variable"):
            return Node(self._take().kind, span=token.span, value=token.value, name=token.name)
        if token.kind in _CLOSERS:
            return self._enclosed()[0]
        if token.kind == "|":
            return self._node("abs", token, *self._enclosed())
        if token.kind in _ROOTS:
            return self._call(_ROOTS[token.kind], self._take(), [self._signed_atom()])
        if token.kind == "function":
            return self._function()
        if token.kind == "end":
            raise refusal(self.text, self.tokens[self.place - 1].span, "the formula stops here. Add what comes next.")
        raise refusal(self.text, token.span, "a number, a variable or a bracket is missing before this.")

    def _signed_atom(self) -> Node:
        """What a root sign covers: √(x)^2 squares the root, as sqrt(x)^2 does."""
        return self._enclosed()[0] if self._next.kind in _CLOSERS else self._signed()

    def _enclosed(self, commas: bool = False) -> list[Node]:
        opener = self._take()
        closer = _CLOSERS.get(opener.kind, "|")
        outside, self.inside_bars = self.inside_bars, closer == "|"
        items = [self._sum()]
        while commas and self._next.kind == ",":
            self._take()
            items.append(self._sum())
        if self._next.kind == "end":
            raise refusal(self.text, opener.span, f"this is never closed. Add a {closer} after it.")
        if self._next.kind != closer:
            raise self._unexpected()
        self._take()
        self.inside_bars = outside
        return items

    def _function(self) -> Node:
        token, exponent = self._take(), None
        name = token.name
        if self._next.kind == "^":
            self._take()
            exponent = self._signed()
            if exponent.kind == "negate" and exponent.args[0].value == 1 and "arc" + name in FUNCTIONS:
                name, exponent = "a" + name, None
        args = self._enclosed(commas=True) if self._next.kind in _CLOSERS else [self._bare_argument()]
        call = self._call(name, token, args)
        return call if exponent is None else self._node("power", token, call, exponent)

    def _bare_argument(self) -> Node:
        """sin 2x is sin(2x), but sin x cos x is a product of two functions."""
        first, factors = self._next, [self._signed()]
        while self._factor_follows() and self._next.kind in ("number", "variable"):
            factors.append(self._signed())
        return self._node("product", first, *factors) if len(factors) > 1 else factors[0]

    def _call(self, name: str, first: Token, args: list[Node]) -> Node:
        match name, args:
            case "min" | "max", [result, _, *_]:
                for arg in args[1:]:
                    result = self._node(name, first, result, arg)
                return result
            case "pow", [_, _]:
                return self._node("power", first, *args)
            case "min" | "max" | "pow", _:
                raise refusal(self.text, first.span, f"this takes two values, as in {name}(x, 2).")
            case "log", [_, _]:
                return self._node("log", first, *args)
            case "log", [arg]:
                return self._node("ln", first, arg)
            case "log1p", [arg]:
                return self._node("ln", first, Node("sum", (arg, number(1.0)), arg.span))
            case "log2" | "log10", [arg]:
                return self._node("log", first, arg, number(float(name[3:])))
            case "sec" | "csc", [arg]:
                return self._node("reciprocal", first, self._node(_RECIPROCALS[name], first, arg))
            case "cot", [arg]:
                return self._node("product", first, self._node("cos", first, arg), self._call("csc", first, args))
            case "sqrt", [Node(kind="power", args=(base, Node(kind="number", value=2)))]:
                return self._node("abs", first, base)  # The same function, with a slope of 0 at the corner, not 0/0.
            case _, [arg]:
                return self._node(name, first, arg)
        raise refusal(self.text, first.span, f"this takes one value, but has {len(args)}.")

    def _unexpected(self) -> InputError:
        if self._next.kind == ",":
            return refusal(self.text, self._next.span, "a comma does not belong here. Write decimals as in 2.5.")
        return refusal(self.text, self._next.span, "nothing before this matches it. Check the brackets.")


def _is_e(node: Node) -> bool:
    return node.kind == "number" and node.name == "e"
