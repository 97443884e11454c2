"""A formula as a tree, and how a tree is written onto a tape."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from gdviz.engine.fast.tape import Code, Op, Tape, play
from gdviz.errors import InputError

Span = tuple[int, int]

LONGEST_MULTIPLIED_POWER = 8  # Up to here, multiplying is faster than a general power and about as exact.


@dataclass(frozen=True, eq=False)
class Node:
    """One part of a formula, with the `span` of the typed text that it came from.

    `kind` is "number", "variable", "sum", "product", "power", "negate", "reciprocal" or a function's name.
    a − b is a sum with a negated term, and a / b is a product with a reciprocal factor.
    """

    kind: str
    args: tuple["Node", ...] = ()
    span: Span = (0, 0)
    value: float = 0.0
    name: str = ""  # Of a variable, or of the numbers e and π.

    @cached_property
    def depth(self) -> int:
        return 1 + max((arg.depth for arg in self.args), default=0)

    @cached_property
    def size(self) -> int:
        return 1 + sum(arg.size for arg in self.args)

    @cached_property
    def variables(self) -> frozenset[str]:
        return frozenset([self.name] if self.kind == "variable" else []).union(*(arg.variables for arg in self.args))

    @property
    def is_constant(self) -> bool:
        return not self.variables

    @cached_property
    def ratio(self) -> Fraction | None:
        """The exact value of a part made of plain numbers by + − × ÷ alone."""
        parts = [arg.ratio for arg in self.args if arg.ratio is not None]
        if len(parts) < len(self.args):
            return None
        match self.kind:
            case "number" if not self.name and math.isfinite(self.value):
                simple = Fraction(self.value).limit_denominator(1000)  # As ⅓ is.
                return simple if float(simple) == self.value else Fraction(repr(self.value))
            case "sum":
                return Fraction(sum(parts))
            case "product":
                return Fraction(math.prod(parts))
            case "negate":
                return -parts[0]
            case "reciprocal" if parts[0]:
                return 1 / parts[0]
        return None

    def walk(self) -> Iterator["Node"]:
        """Every part, the inner ones before those that hold them."""
        for arg in self.args:
            yield from arg.walk()
        yield self


def number(value: float) -> Node:
    return Node("number", value=value)


def difference(a: Node, b: Node) -> Node:
    return Node("sum", (a, Node("negate", (b,))))


def refusal(text: str, span: Span, problem: str) -> InputError:
    """The error for a problem at `span` of the typed text, which it quotes."""
    quoted = text[span[0] : span[1]]
    if len(quoted) > 30:
        quoted = quoted[:29] + "…"
    before = text[: span[0]].strip()
    context = f", after “{'…' * (len(before) > 20)}{before[-20:]}”" if before else ""
    place = f"“{quoted}” at character {span[0] + 1} of the formula{context}"
    place = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in place)
    return InputError(f"Check {place}: {problem}", setting="formula")


class TapeWriter:
    """Writes trees as instructions, in the order typed, with no algebra. A repeated part is computed once."""

    def __init__(self, variables: Sequence[str], constants: dict[float, int]) -> None:
        self.variables = variables
        self.constants = constants  # Each number's place; shared by all the tapes of a formula.
        self.instructions: dict[tuple[int, int, int], int] = {}
        self.registers: dict[Node, int] = {}

    def code(self, tree: Node) -> Code:
        result = self.write(tree)
        return np.array(list(self.instructions)[: result + 1], dtype=np.int64)

    def write(self, node: Node) -> int:
        if node not in self.registers:
            self.registers[node] = self._write_new(node)
        return self.registers[node]

    def _emit(self, op: Op, a: int, b: int = 0) -> int:
        return self.instructions.setdefault((op, a, b), len(self.instructions))

    def _constant(self, value: float) -> int:
        return self._emit(Op.CONSTANT, self.constants.setdefault(value, len(self.constants)))

    def _write_new(self, node: Node) -> int:
        args = node.args
        match node.kind:
            case "number":
                return self._constant(node.value)
            case "variable":
                return self._emit(Op.VARIABLE, self.variables.index(node.name))
            case "sum":
                return self._chain(args, Op.ADD, "negate", Op.SUBTRACT)
            case "product":
                return self._chain(args, Op.MULTIPLY, "reciprocal", Op.DIVIDE)
            case "guard":
                return self._chain(args, Op.GUARD, "", Op.GUARD)
            case "reciprocal":
                return self._emit(Op.DIVIDE, self._constant(1.0), self.write(args[0]))
            case "power" if args[1].kind == "number" and args[1].value in range(1, LONGEST_MULTIPLIED_POWER + 1):
                return self._whole_power(self.write(args[0]), int(args[1].value))
            case "power" if (ratio := args[1].ratio) and ratio.denominator > 1 and ratio.denominator % 2:
                return self._odd_root(self.write(args[0]), self.write(args[1]), keeps_sign=ratio.numerator % 2 == 1)
            case "log":
                return self._emit(Op.DIVIDE, *(self._emit(Op.LN, self.write(arg)) for arg in args))
            case "relu":
                return self._emit(Op.MAX, self.write(args[0]), self._constant(0.0))
            case "sigmoid":
                decay = self._emit(Op.EXP, self._emit(Op.NEGATE, self.write(args[0])))
                return self._emit(Op.DIVIDE, self._constant(1.0), self._emit(Op.ADD, self._constant(1.0), decay))
        return self._emit(Op[node.kind.upper()], *[self.write(arg) for arg in args])

    def _chain(self, args: tuple[Node, ...], op: Op, inverse_kind: str, inverse: Op) -> int:
        result = self.write(args[0])
        for arg in args[1:]:
            if arg.kind == inverse_kind:
                result = self._emit(inverse, result, self.write(arg.args[0]))
            else:
                result = self._emit(op, result, self.write(arg))
        return result

    def _odd_root(self, base: int, exponent: int, keeps_sign: bool) -> int:
        """x^(p/q) with q odd, which is real for negative x too: (−8)^(1/3) is −2, and (−8)^(2/3) is 4."""
        size = self._emit(Op.POWER, self._emit(Op.ABS, base), exponent)
        return self._emit(Op.MULTIPLY, self._emit(Op.SIGN, base), size) if keeps_sign else size

    def _whole_power(self, base: int, exponent: int) -> int:
        if exponent == 1:
            return base
        half = self._whole_power(base, exponent // 2)
        square = self._emit(Op.MULTIPLY, half, half)
        return self._emit(Op.MULTIPLY, square, base) if exponent % 2 else square


def write_tapes(trees: Sequence[Node], variables: Sequence[str]) -> list[Tape]:
    """One tape for each tree, all with the same array of constants."""
    constants: dict[float, int] = {}
    codes = [TapeWriter(variables, constants).code(tree) for tree in trees]
    shared = np.array(list(constants), dtype=np.float64)
    return [Tape(code, shared) for code in codes]


def values_of_parts(tree: Node, variables: Sequence[str], point: Sequence[float] | None = None) -> dict[Node, float]:
    """The value of every part of the tree at `point`. Without a point, only the constant parts have one."""
    writer = TapeWriter(variables, {})
    places = {node: writer.write(node) for node in tree.walk()}
    code = np.array(list(writer.instructions), dtype=np.int64)
    lane = np.array([math.nan] * len(variables) if point is None else point, dtype=np.float64).reshape(-1, 1)
    registers = np.empty((len(code), 1))
    # Played as plain Python, so that a refusal never waits for the compiler.
    with np.errstate(all="ignore"):
        play(code, np.array(list(writer.constants), dtype=np.float64), lane, registers)
    return {node: float(registers[place, 0]) for node, place in places.items()}
