"""The kinds of value that a setting can hold. Each reads a Python value or its text, and writes the text back."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real as RealNumber
from typing import Any

from gdviz import limits
from gdviz.text import listed

AUTOMATIC_RATES = ("auto", "best", "bold")


class Kind:
    """`parse` raises ValueError or TypeError on a value that is not `wanted`."""

    repeats = False  # given once for each item, as in `--x a --x b`

    @property
    def wanted(self) -> str:
        return "text"

    def parse(self, value: Any) -> Any:
        if not isinstance(value, str | RealNumber):
            raise TypeError
        return str(value)

    def write(self, value: Any) -> str:
        return str(value)


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, str | RealNumber):
        raise TypeError
    if isinstance(value, str) and "/" in value:
        top, bottom = map(float, value.replace("−", "-").split("/"))
        value = top / bottom if bottom else math.nan
    number = float(value.replace("−", "-") if isinstance(value, str) else value)
    if not math.isfinite(number):
        raise ValueError
    return number


def _short(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(number).removesuffix(".0")


def _short_or_fraction(number: float) -> str:
    """1/6 is written as it was typed, and not with seventeen digits."""
    fraction = Fraction(number).limit_denominator(10_000)
    is_shorter = float(fraction) == number and len(str(fraction)) < len(_short(number)) - 6
    return str(fraction) if is_shorter else _short(number)


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in value.strip("()[] ").split(",")]
    return list(value) if isinstance(value, Iterable) and not isinstance(value, bytes) else [value]


@dataclass(frozen=True)
class Whole(Kind):
    low: int
    high: int

    @property
    def wanted(self) -> str:
        return f"a whole number from {self.low:,} to {self.high:,}"

    def parse(self, value: Any) -> int:
        number = _number(value)
        if number != int(number) or not self.low <= number <= self.high:
            raise ValueError
        return int(number)


@dataclass(frozen=True)
class Real(Kind):
    low: float
    high: float

    @property
    def wanted(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def parse(self, value: Any) -> float:
        if not self.low <= (number := _number(value)) <= self.high:
            raise ValueError
        return number

    def write(self, value: Any) -> str:
        return _short(value)


ONE_RATE = Real(limits.LOWEST_RATE, limits.HIGHEST_RATE)


class Flag(Kind):
    @property
    def wanted(self) -> str:
        return "true or false"

    def parse(self, value: Any) -> bool:
        words = ("false", "true", "0", "1", "no", "yes", "off", "on")
        return bool(words.index(str(value).strip().lower()) % 2)

    def write(self, value: Any) -> str:
        return "true" if value else "false"


@dataclass(frozen=True)
class Choice(Kind):
    options: Sequence[str]

    @property
    def wanted(self) -> str:
        return listed(self.options, "or")

    def parse(self, value: Any) -> str:
        plain = [option.replace("-", "") for option in self.options]
        return self.options[plain.index(str(value).strip().lower().replace("-", "").replace("_", ""))]


class ChoiceOrCode(Choice):
    """Python may give a function instead. Text, which is all that a page, a link or a file holds, never becomes one."""

    def parse(self, value: Any) -> Any:
        return value if callable(value) else super().parse(value)

    def write(self, value: Any) -> str:
        return getattr(value, "__name__", "your own") if callable(value) else str(value)


@dataclass(frozen=True, eq=False)
class Suggested(Kind):
    """Any text. The page offers the usual values, each with what it stands for."""

    usual: Mapping[str, str]


class Lines(Kind):
    @property
    def wanted(self) -> str:
        return "a line such as 5, or a range such as 54-56"

    def parse(self, value: Any) -> str:
        found = re.fullmatch(r"([0-9]{1,12})(?: ?[-–] ?([0-9]{1,12}))?", str(value).strip())
        if not found or (first := int(found[1])) > (last := int(found[2] or found[1])):
            raise ValueError
        return f"{first}-{last}" if first < last else str(first)


@dataclass(frozen=True)
class Several(Kind):
    item: Kind
    at_least: int = 0
    repeats = True

    @property
    def wanted(self) -> str:
        if isinstance(self.item, Lines):
            return f"{self.item.wanted}, or a list of these"
        return f"one or more of {self.item.wanted}" if isinstance(self.item, Choice) else "text, or a list of texts"

    def parse(self, value: Any) -> tuple[Any, ...]:
        items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
        if isinstance(self.item, Lines):  # 5,7 is two lines, but 1,234 could be one
            items = [part for item in items for part in re.split(r",(?!\d{3}\b)", str(item))]
        parsed = tuple(dict.fromkeys(map(self.item.parse, items)))
        if len(parsed) < self.at_least:
            raise ValueError
        return parsed


@dataclass(frozen=True)
class Numbers(Kind):
    words: Sequence[str] = ()  # what may stand in place of the numbers

    @property
    def wanted(self) -> str:
        return listed(["numbers of size at most 1e40, separated by commas", *self.words], "or")

    def parse(self, value: Any) -> tuple[float, ...] | str:
        if isinstance(value, str) and value.strip().lower() in self.words:
            return value.strip().lower()
        numbers = tuple(map(_number, _items(value)))
        if max(map(abs, numbers)) > 1e40:
            raise ValueError
        return numbers

    def write(self, value: Any) -> str:
        return value if isinstance(value, str) else ",".join(map(_short, value))


class Layers(Kind):
    """The units of a network's one hidden layer, or of each of several. 0 stands for no layer at all."""

    @property
    def wanted(self) -> str:
        return (
            f"a whole number from 0 to {limits.LAYER_UNITS}, or one from 1 to {limits.LAYER_UNITS} for each of up"
            f" to {limits.HIDDEN_LAYERS} layers, such as 16,16"
        )

    def parse(self, value: Any) -> int | tuple[int, ...]:
        layers = tuple(map(Whole(0, limits.LAYER_UNITS).parse, _items(value)))
        if len(layers) < 2:
            return max(layers, default=0)
        if 0 in layers or len(layers) > limits.HIDDEN_LAYERS:
            raise ValueError
        return layers

    def write(self, value: Any) -> str:
        return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)


class Rate(Kind):
    """One rate for all the runs, or one for each. A lone method is run at each of several."""

    @property
    def wanted(self) -> str:
        return "a number above 0 (such as 0.1 or 1/6), auto, best or bold, or one for each run, separated by commas"

    def parse(self, value: Any) -> Any:
        rates = tuple(map(self._one, _items(value)))
        return rates if len(rates) > 1 else rates[0]

    def _one(self, value: Any) -> float | str:
        if isinstance(value, str) and value.lower() in AUTOMATIC_RATES:
            return value.lower()
        return ONE_RATE.parse(value)

    def write(self, value: Any) -> str:
        rates = value if isinstance(value, tuple) else (value,)
        return ",".join(rate if isinstance(rate, str) else _short_or_fraction(rate) for rate in rates)
