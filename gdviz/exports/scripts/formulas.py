"""A derived column's formula in NumPy."""

from collections.abc import Callable

from gdviz.exports.scripts.writing import literal
from gdviz.formulas.tree import Node

_FUNCTIONS = {name: name for name in ("exp", "sqrt", "abs", "sin", "cos", "tan", "tanh")}
_FUNCTIONS |= {"ln": "log", "min": "minimum", "max": "maximum"}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly each binds


class Untranslatable(Exception):
    """NumPy has no one function that means the same. The cleaned table holds such a column, worked out."""


def in_numpy(tree: Node, column: Callable[[str], str], alone: bool) -> str:
    """`column` gives the code for a column. `alone` brackets the result, if it needs that to stand as one thing."""

    def written(node: Node, at_least: int = _SUM) -> str:
        code, binding = bare(node)
        return code if binding >= at_least else f"({code})"

    def chain(node: Node, sign: str, inverse_kind: str, inverse: str, binding: int) -> tuple[str, int]:
        code = written(node.args[0], binding)
        for arg in node.args[1:]:
            between, part = (inverse, arg.args[0]) if arg.kind == inverse_kind else (sign, arg)
            code += f" {between} {written(part, binding + 1)}"
        return code, binding

    def bare(node: Node) -> tuple[str, int]:
        match node.kind, node.args:
            case "number", _:
                return literal(node.value).removesuffix(".0"), _ATOM if node.value >= 0 else _SUM
            case "variable", _:
                return column(node.name), _ATOM
            case "sum", _:
                return chain(node, "+", "negate", "-", _SUM)
            case "product", _:
                return chain(node, "*", "reciprocal", "/", _PRODUCT)
            case "negate", [inner]:
                return f"-{written(inner, _POWER)}", _PRODUCT
            case "reciprocal", [inner]:
                return f"1 / {written(inner, _POWER)}", _PRODUCT
            case "power", [base, power] if not _is_odd_root(power):
                return f"{written(base, _ATOM)} ** {written(power, _ATOM)}", _POWER
            case "log", [inner, base]:
                return f"np.log({written(inner)}) / np.log({written(base)})", _PRODUCT
            case name, args if name in _FUNCTIONS:
                return f"np.{_FUNCTIONS[name]}({', '.join(map(written, args))})", _ATOM
        raise Untranslatable

    return written(tree, _ATOM if alone else _SUM)


def _is_odd_root(power: Node) -> bool:
    """Such a root of a negative number is real here, and NaN in NumPy."""
    return bool(power.ratio and power.ratio.denominator > 1 and power.ratio.denominator % 2)
