"""Python source as lists of lines."""

import textwrap
from collections.abc import Iterable, Sequence

import numpy as np

from gdviz.engine.compiling import Array

Lines = list[str]
_WIDTH = 100


def literal(value: str | float) -> str:
    """`repr` escapes whatever could end a string or hide in one. Double quotes are only a matter of style."""
    if not isinstance(value, str):
        return repr(float(value))
    written = repr(value)
    return written if '"' in value else f'"{written[1:-1]}"'


def comment(text: str) -> Lines:
    """For our own words only."""
    return textwrap.wrap(text, _WIDTH, initial_indent="# ", subsequent_indent="# ")


def indented(lines: Iterable[str]) -> Lines:
    return [line and f"    {line}" for line in lines]


def block(head: str, *body: str) -> Lines:
    return [head, *indented(body)]


def function(head: str, *body: str) -> Lines:
    """With the second blank line that sets a function apart."""
    return ["", *block(f"def {head}:", *body), ""]


def paragraphs(*parts: Sequence[str]) -> Lines:
    """A blank line between each part and the next, and never more than two."""
    lines: Lines = []
    for line in [line for part in parts if part for line in ("", *part)][1:]:
        if line or lines[-2:] != ["", ""]:
            lines.append(line)
    return lines


def bracketed(opening: str, items: Iterable[str], closing: str) -> Lines:
    """On one line if they fit, and otherwise one to a line."""
    items = list(items)
    line = f"{opening}{', '.join(items)}{closing}"
    return [line] if len(line) <= _WIDTH else [*block(opening, *(f"{item}," for item in items)), closing]


def array(name: str, values: Array) -> Lines:
    """Every digit is kept."""
    items = (str(row) for row in np.asarray(values, float).tolist())
    return bracketed(f"{name} = np.array([", items, "])")
