"""Numbers and lists as people read them."""

import math
from collections.abc import Callable, Iterable


def number(value: float, digits: int = 3) -> str:
    """A number to about `digits` significant digits, with a real minus sign and no exponent at ordinary sizes."""
    if not math.isfinite(value):
        return "overflow"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        text = f"{value:,.0f}"
    else:
        text = f"{value + 0.0:.{digits}g}".replace("e+", "e").replace("e0", "e").replace("e-0", "e-")
    return text.replace("-", "−")


def number_within(value: float, error: float, least: int = 4) -> str:
    """With `least` digits, or as many more as it takes to be off by no more than `error`."""
    enough = (digits for digits in range(least, 17) if not abs(rounded(value, digits) - value) > error)
    return number(value, next(enough, 17))


def digits_apart(one: float, other: float, least: int = 3, write: Callable[[float, int], str] = number) -> int:
    """The fewest digits, from `least`, in which two numbers read differently. `least` if only rounding parts them."""
    return next((digits for digits in range(least, 16) if write(one, digits) != write(other, digits)), least)


def apart(one: float, other: float, least: int = 3) -> tuple[str, str]:
    """Two numbers, with enough digits to tell them apart."""
    digits = digits_apart(one, other, least)
    return number(one, digits), number(other, digits)


def rounded(value: float, digits: int = 2) -> float:
    """The nearest number with `digits` significant digits: short enough to type, and to keep in a link."""
    return float(f"{value:.{digits}g}")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def at_most(most: int, words: list[str], rest: str = "{} more") -> list[str]:
    """If there are too many words, the last of those that are left is `rest`, which counts the others."""
    return words if len(words) <= most else [*words[: most - 1], rest.format(len(words) - most + 1)]


def listed(words: Iterable[str], joint: str = "and") -> str:
    *most, last = words
    return f"{', '.join(most)} {joint} {last}" if most else last


def printable(text: str) -> str:
    """With a space for each control character, which a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
