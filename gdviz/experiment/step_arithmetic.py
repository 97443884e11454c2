"""A step written out: the optimizer's own equation with the engine's numbers in it, in enough digits to check."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from gdviz.experiment.step import Step

_HATS = {"v̂": "v / (1−β^t)", "ŝ": "s / (1−β₂^t)"}  # the shorthand in Adam's equation
_SYMBOL = re.compile("|".join([*_HATS, "β₂", "[αβρεgvswt]"]))
_AS_PYTHON = str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**"})
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
}
_DIGITS, _MOST_DIGITS = 4, 15


@dataclass(frozen=True)
class Line:
    """`target` ← `working` = `result`. The last target is w, the parameter itself."""

    target: str
    working: str
    result: str


@dataclass(frozen=True)
class Worked:
    gradient: str
    lines: list[Line]


def _places(value: float, digits: int) -> int:
    """The decimal places that show so many digits. Whole numbers of ordinary size keep all of theirs."""
    if not value or not math.isfinite(value):
        return 0
    places = digits - 1 - math.floor(math.log10(abs(value)))
    return max(places, 0) if abs(value) < 1e7 else places


def _written(value: float, places: int) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "overflow"
    value = round(value, places) + 0.0 if abs(value) < 1e300 else value
    text = f"{value:.{_MOST_DIGITS}g}"
    if abs(value) >= 1e7:
        text = min(text, re.sub(r"\.?0*e", "e", f"{value:.{_MOST_DIGITS - 1}e}"), key=len)
    return re.sub(r"e\+?(-?)0?", r"e\1", text).replace("-", "−")


def written(value: float, digits: int) -> str:
    return _written(value, _places(value, digits))


def _value(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return number
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_value(operand))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left), _value(right))
        case ast.Call(ast.Name("sqrt"), [inside]):
            return math.sqrt(_value(inside))
    return math.nan


def _by_hand(working: str) -> float:
    """What a reader with a calculator gets."""
    text = re.sub("√([0-9.e−]+)", r"√(\1)", working).replace("√", "sqrt").translate(_AS_PYTHON)
    try:
        return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ArithmeticError, ValueError, KeyError):
        return math.nan


def _filled(side: str, numbers: Mapping[str, str]) -> str:
    def number(symbol: re.Match[str]) -> str:
        text = numbers[symbol[0]]
        opens = not side[: symbol.start()].strip() or side[symbol.start() - 1] == "("
        needs_brackets = (text[0] == "−" and not opens) or (side[symbol.end() :][:1] == "²" and "−" in text)
        return f"({text})" if needs_brackets else text

    return _SYMBOL.sub(number, side).replace("·", " × ")


def _clauses(equation: str) -> list[tuple[str, str]]:
    """Each assignment's two sides, with any hatted symbol defined just before the last, which uses it."""
    *memories, last = ((target.strip(), side.strip()) for target, side in (c.split("←") for c in equation.split(";")))
    return [*memories, *((hat, meaning) for hat, meaning in _HATS.items() if hat in last[1]), last]


def _attempt(step: Step, j: int, extra: int) -> tuple[Worked, bool]:
    """Parameter j's lines with `extra` digits more than usual, and whether they check out."""
    plan, digits = step.method.plan, _DIGITS + 1 + extra
    before, after, move = (float(values[j]) for values in (step.before, step.after, step.move))
    most = _places(max(abs(before), abs(after)), _MOST_DIGITS)
    places = min(_places(move, _DIGITS), most) if after != before else _places(before, digits)
    results = {"v": float(step.outcome[1, j]), "s": float(step.outcome[2, j]), "w": after}
    constants = dict(zip(("β", "ρ", "β₂", "ε", "t"), (*plan.tuning, step.number), strict=True))
    exact = {name: written(value, _MOST_DIGITS) for name, value in (constants | results).items()}
    inputs = {"g": step.gradient[j], "v": step.memories[0, j], "s": step.memories[1, j]}
    numbers = exact | {name: written(float(value), digits) for name, value in inputs.items()}
    numbers["α"] = written(float(step.rates[j]), _MOST_DIGITS if step.rates[j] == step.rate else digits)
    numbers["w"] = _written(before, max(places + extra, _places(before, _DIGITS)))

    lines, checks = [], True
    for target, side in _clauses(plan.optimizer.equation):
        working = _filled(side, numbers)
        true = results[target] if target in results else _by_hand(_filled(side, exact))
        # Where terms cancel, a memory keeps only the digits that its rounded terms still give.
        choices = [places] if target == "w" else [_places(true, kept) for kept in range(digits, _DIGITS - 1, -1)]
        agreed = [choice for choice in choices if _written(_by_hand(working), choice) == _written(true, choice)]
        numbers[target] = _written(true, (agreed or choices)[0])
        lines.append(Line(target, working, numbers[target]))
        checks &= bool(agreed)
    return Worked(numbers["g"], lines), checks


def worked(step: Step, j: int) -> Worked:
    """Parameter j's update, in the fewest digits at which each line gives its result."""
    attempts = (_attempt(step, j, extra) for extra in range(_MOST_DIGITS - _DIGITS))
    return next((attempt for attempt, checks in attempts if checks), None) or _attempt(step, j, 0)[0]
