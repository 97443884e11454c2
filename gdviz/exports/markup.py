"""Small pieces of HTML. A plain string is always escaped on its way in; only `Markup` passes as it is."""

import html
from collections.abc import Iterable, Sequence


class Markup(str):
    """HTML that is already safe."""

    __slots__ = ()


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else html.escape(part) for part in parts))


def tag(name: str, /, *children: str, kind: str = "", **attributes: str) -> Markup:
    """`kind` is the element's class. An empty attribute is left out."""
    pairs = "".join(f' {key}="{html.escape(value)}"' for key, value in ({"class": kind} | attributes).items() if value)
    return Markup(f"<{name}{pairs}>{joined(children)}</{name}>")


def row(head: str, cells: Iterable[str], kind: str = "") -> Markup:
    return tag("tr", tag("th", head, scope="row"), *(tag("td", cell) for cell in cells), kind=kind)


def table(heads: Sequence[str], rows: Iterable[Markup], kind: str) -> Markup:
    """It scrolls within its own box when it is long or wide."""
    head = tag("thead", tag("tr", *(tag("th", text, scope="col") for text in heads)))
    return tag("div", tag("table", head, tag("tbody", *rows), kind=kind), kind="gd-scroll")


def remark(text: str) -> Markup:
    return tag("p", text, kind="gd-remark") if text else Markup()


def section(title: str, *children: str) -> Markup:
    return tag("section", tag("h4", title), *children)
