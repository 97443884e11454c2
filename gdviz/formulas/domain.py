"""Where a formula is defined, where it may have no slope, and whether it is tame enough to accept."""

import math

from gdviz.formulas.tree import Node, difference, number, refusal

HIGHEST_POWER = 1000
TALLEST_TOWER = 2
LARGEST_DERIVATIVE = 2500  # Parts, before like terms are collected. Every step of a run computes them.

Values = dict[Node, float]

_NEEDS = {
    "ln": "above 0",
    "log": "above 0",
    "sqrt": "to be 0 or more",
    "asin": "between −1 and 1",
    "acos": "between −1 and 1",
    "atanh": "above −1 and below 1",
    "acosh": "to be 1 or more",
}


def fault(text: str, tree: Node, values: Values) -> tuple[Node, str] | None:
    """The innermost part that is undefined although its ingredients are finite, and the reason in words."""

    def typed(node: Node) -> str:
        return " ".join(text[node.span[0] : node.span[1]].split())

    for node in tree.walk():
        if not (node.args and math.isnan(values[node]) and all(math.isfinite(values[arg]) for arg in node.args)):
            continue
        whole, part, value = typed(node), typed(node.args[0]), values[node.args[0]]
        if node.kind == "log" and value > 0:
            return node, f"{whole} needs a base above 0 and other than 1"
        if node.kind in _NEEDS:
            return node, f"{whole} needs {part} {_NEEDS[node.kind]}"
        if node.kind == "power" and value < 0:
            return node, f"{whole} needs {part} to be 0 or more, as the power is neither a whole number nor an odd root"
        if node.kind in ("power", "reciprocal"):
            return node, f"{whole} divides by 0"
    return None


def _is_plain_power(node: Node, values: Values) -> bool:
    """Whether a power is smooth everywhere, as x³ and 2ˣ are."""
    base, exponent = (values[arg] for arg in node.args)
    return base > 0 or (exponent >= 0 and exponent.is_integer())


def restrictions(node: Node, values: Values) -> list[Node]:
    """The outermost parts that can be undefined. The formula is defined wherever all of them are."""
    if node.is_constant:
        return []
    if node.kind in (*_NEEDS, "reciprocal") or (node.kind == "power" and not _is_plain_power(node, values)):
        return [node]
    return [part for arg in node.args for part in restrictions(arg, values)]


def kinks(tree: Node, values: Values) -> list[Node]:
    """Expressions whose zeros are the only places where the formula can fail to have a slope."""
    found: list[Node] = []
    for node in tree.walk():
        match node.kind:
            case "abs" | "sign" | "relu" | "sqrt" | "cbrt" | "ln" | "log" | "reciprocal":
                found.append(node.args[0])
            case "power" if not _is_plain_power(node, values):
                found.append(node.args[0])
            case "min" | "max":
                found.append(difference(*node.args))
            case "tan":
                found.append(Node("cos", node.args))
            case "asin" | "acos" | "acosh" | "atanh":
                found.append(difference(Node("product", node.args * 2), number(1.0)))
    return [node for node in found if not node.is_constant]


def refuse_if_wild(text: str, tree: Node, values: Values) -> None:
    """Refuse a formula that is undefined everywhere, overflows nearly everywhere, or is too slow to descend."""
    if found := fault(text, tree, values):
        raise refusal(text, found[0].span, f"it has no value, because {found[1]}.")
    degree: dict[Node, float] = {}
    tower: dict[Node, int] = {}
    derivative: dict[Node, int] = {}
    for node in tree.walk():
        if node.is_constant:
            if not math.isfinite(values[node]):
                raise refusal(text, node.span, "this number is too large to compute with. Stay below 1e308.")
            degree[node], tower[node], derivative[node] = 0, 0, 0
            continue

        degree[node] = max([1, *(degree[arg] for arg in node.args)])
        if node.kind == "power" and node.args[1].is_constant:
            degree[node] *= max(1, abs(values[node.args[1]]))
        if degree[node] > HIGHEST_POWER:
            raise refusal(text, node.span, f"this power is too high. Keep powers within {HIGHEST_POWER:,} in all.")

        is_storey = node.kind in ("power", "exp") and not node.args[-1].is_constant
        tower[node] = 1 + tower[node.args[-1]] if is_storey else 0
        if tower[node] > TALLEST_TOWER:
            raise refusal(text, node.span, "this tower of powers grows too fast to draw. Use fewer levels.")

        # The product and chain rules copy the whole part once for each ingredient that varies.
        copy = 0 if node.kind in ("sum", "negate") else node.size
        derivative[node] = 1 + sum(derivative[arg] + copy for arg in node.args if not arg.is_constant)
        if derivative[node] > LARGEST_DERIVATIVE:
            raise refusal(text, node.span, "its derivative would be too long. Use fewer factors or fewer levels.")
