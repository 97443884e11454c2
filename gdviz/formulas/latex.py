"""A tree as LaTeX, in the order typed, so that the user sees how the formula was read."""

from itertools import groupby

from gdviz.formulas.tokens import GREEK
from gdviz.formulas.tree import Node

_LETTERS = {letter: rf"\{name}" for name, letter in GREEK.items()}
_COMMANDS = {name: rf"\{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "ln", "min", "max")} | {
    "asin": r"\arcsin",
    "acos": r"\arccos",
    "atan": r"\arctan",
}


def variable_latex(name: str) -> str:
    letters, _, subscript = name.partition("_")
    written = _LETTERS.get(letters, letters if len(letters) == 1 else rf"\mathit{{{letters}}}")
    return f"{written}_{{{subscript}}}" if subscript else written


def latex(node: Node) -> str:
    args = node.args
    match node.kind:
        case "number" | "variable" if node.name:
            return variable_latex(node.name)
        case "number" if node.ratio and node.ratio.denominator == 3:  # Typed as ⅓ or ⅔.
            return rf"\frac{{{node.ratio.numerator}}}{{3}}"
        case "number":
            digits, _, exponent = f"{node.value:.12g}".partition("e")
            return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits
        case "sum":
            return latex(args[0]) + "".join(_later_term(term) for term in args[1:])
        case "negate":
            return "-" + _operand(args[0])
        case "product" if args[0].kind == "negate":
            return "-" + _product((*args[0].args, *args[1:]))
        case "product":
            return _product(args)
        case "reciprocal":
            return _product((node,))
        case "power":
            base = latex(args[0])
            is_bare = args[0].kind in ("variable", "number", "abs") and not any(c in base for c in (r"\cdot", r"\frac"))
            return f"{base if is_bare else _bracket(base)}^{{{latex(args[1])}}}"
        case "exp":
            return f"e^{{{latex(args[0])}}}"
        case "sqrt":
            return rf"\sqrt{{{latex(args[0])}}}"
        case "cbrt":
            return rf"\sqrt[3]{{{latex(args[0])}}}"
        case "abs":
            return rf"\left|{latex(args[0])}\right|"
        case "log":
            return rf"\log_{{{latex(args[1])}}}{_bracket(latex(args[0]))}"
    return _COMMANDS.get(node.kind, rf"\operatorname{{{node.kind}}}") + _bracket(", ".join(map(latex, args)))


def _bracket(written: str) -> str:
    return rf"\left({written}\right)"


def _operand(node: Node) -> str:
    written = latex(node)
    return _bracket(written) if node.kind == "sum" or written.startswith("-") else written


def _later_term(term: Node) -> str:
    return f" - {_operand(term.args[0])}" if term.kind == "negate" else f" + {_operand(term)}"


def _product(factors: tuple[Node, ...]) -> str:
    """A fraction ends with its last divisor, so 1/2 x² is a half, and then x²."""
    written: list[str] = []
    above: list[Node] = []
    for divides, run in groupby(factors, key=lambda factor: factor.kind == "reciprocal"):
        if divides:
            written.append(rf"\frac{{{_one_level(above)}}}{{{_one_level([factor.args[0] for factor in run])}}}")
            above = []
        else:
            above = list(run)
    return _side_by_side([*written, *map(_operand, above)])


def _one_level(factors: list[Node]) -> str:
    """A numerator or a denominator, where a lone sum needs no brackets."""
    return latex(factors[0]) if len(factors) == 1 else _side_by_side([*map(_operand, factors)] or ["1"])


def _side_by_side(factors: list[str]) -> str:
    return factors[0] + "".join(
        (r" \cdot " if factor[0].isdigit() or factor.startswith(r"\frac") else " ") + factor for factor in factors[1:]
    )
