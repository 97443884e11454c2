"""A step written out: the optimizer's own lines with the engine's numbers in it, in enough digits to check."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from gdviz.engine.optimizers import KNOBS, Optimizer, Tuning
from gdviz.experiment.step import Step

_SYMBOL = re.compile(r"\{(.+?)\}")
_ANY_RULE = {"w": "{w} − {α}·{direction}"}
_AS_PYTHON = str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**", "√": "sqrt"})
_FUNCTIONS: dict[str, Callable[..., float]] = {"sqrt": math.sqrt, "abs": abs, "sign": np.sign, "max": max, "min": min}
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
        case ast.Call(ast.Name(name), arguments):
            return float(_FUNCTIONS[name](*map(_value, arguments)))
    return math.nan


def _by_hand(working: str) -> float:
    """What a reader with a calculator gets."""
    text = re.sub("√([0-9.e−]+)", r"√(\1)", re.sub(r"\|(.+?)\|", r"abs(\1)", working)).translate(_AS_PYTHON)
    try:
        return _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ArithmeticError, ValueError, KeyError, TypeError):
        return math.nan


def _filled(side: str, numbers: Mapping[str, str]) -> str:
    def number(symbol: re.Match[str]) -> str:
        text = numbers[symbol[1]]
        opens = not side[: symbol.start()].strip() or side[symbol.start() - 1] in "(|"
        needs_brackets = (text[0] == "−" and not opens) or (side[symbol.end() :][:1] in ("²", "^") and "−" in text)
        return f"({text})" if needs_brackets else text

    return _SYMBOL.sub(number, side).replace("·", " × ")


def _settings(tuning: Tuning) -> dict[str, float]:
    return {knob.symbol: getattr(tuning, name) for name, knob in KNOBS.items()}


def _in_full(values: Mapping[str, float]) -> dict[str, str]:
    return {symbol: written(float(value), _MOST_DIGITS) for symbol, value in values.items()}


@cache
def lines_are_true(optimizer: Optimizer) -> bool:
    """Whether its lines, worked on a calculator, give what its rule gives, at several arbitrary places."""
    random = np.random.default_rng(0)
    for g in random.normal(size=8):
        tuning = Tuning(*(random.uniform(0.5, 0.9) * default for default in Tuning(epsilon=0.1)))
        memories = dict(zip(optimizer.memories, random.uniform(0.1, 1, len(optimizer.memories)), strict=True))
        direction, *remembered = optimizer.update(g, 3.0, tuning, *memories.values())
        values = {"w": 2.0, "α": 0.5, "g": g, "t": 3, **_settings(tuning), **memories}
        for target, side in optimizer.lines.items():
            known = values.keys() >= set(_SYMBOL.findall(side))
            values[target] = _by_hand(_filled(side, _in_full(values))) if known else math.nan
        if not np.allclose([values[name] for name in ("w", *memories)], [2.0 - 0.5 * direction, *remembered]):
            return False
    return True


def _lines(optimizer: Optimizer, l1: bool) -> Mapping[str, str]:
    """Under an L1 penalty the rule leads to u, and the weight then moves a distance d from there towards 0."""
    lines = dict(optimizer.lines if lines_are_true(optimizer) else _ANY_RULE)
    if l1 and optimizer.pace:
        lines |= {"u": lines.pop("w"), "d": "{α}·{λ}" + optimizer.pace.line, "w": "sign({u})·max(|{u}| − {d}, 0)"}
    return lines


def _attempt(step: Step, j: int, extra: int) -> tuple[Worked, bool]:
    """Parameter j's lines with `extra` digits more than usual, and whether they check out."""
    plan, digits = step.method.plan, _DIGITS + 1 + extra
    before, after, move = (float(values[j]) for values in (step.before, step.after, step.move))
    most = _places(max(abs(before), abs(after)), _MOST_DIGITS)
    places = min(_places(move, _DIGITS), most) if after != before else _places(before, digits)
    direction, *remembered = (float(values[j]) for values in step.outcome)
    results = dict(zip(step.memories, remembered, strict=True)) | {"w": after}
    inputs = {"g": step.gradient[j], "direction": direction} | {name: old[j] for name, old in step.memories.items()}
    exact = _in_full(
        {**_settings(plan.tuning), "t": step.number, "w": before, "α": step.rates[j], "λ": step.l1[j], **inputs}
    )
    numbers = exact | {name: written(float(value), digits) for name, value in inputs.items()}
    numbers["α"] = written(float(step.rates[j]), _MOST_DIGITS if step.rates[j] == step.rate else digits)
    numbers["λ"] = written(float(step.l1[j]), digits)
    numbers["w"] = _written(before, max(places + extra, _places(before, _DIGITS)))

    lines, checks = [], True
    for target, side in _lines(plan.optimizer, step.l1[j] > 0).items():
        working = _filled(side, numbers)
        true = results[target] if target in results else _by_hand(_filled(side, exact))
        exact[target] = written(true, _MOST_DIGITS)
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
