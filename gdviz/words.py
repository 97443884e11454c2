"""An author's words about a view. They are users' text: a page shows them as text, and never as markup."""

import html
import re
from dataclasses import astuple, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Words:
    title: str = ""
    text: str = ""
    question: str = ""
    answer: str = ""

    def __bool__(self) -> bool:
        return any(astuple(self))

    @classmethod
    def of(cls, slide: Any) -> Self:
        return cls(slide.title, slide.text, slide.question, slide.answer)

    def html(self) -> str:
        """As a conclusion, above the player. Empty if there are none."""
        title = f"<h2>{html.escape(self.title)}</h2>" * bool(self.title)
        body = "".join(f"<p>{marked_up(text)}</p>" for text in (self.text, self.question, self.answer) if text)
        return f'<section class="gd-conclusion">{title}{body}</section>' * bool(self)


NO_WORDS = Words()


def one_paragraph(text: str) -> str:
    return " ".join(text.split())


def marked_up(text: str) -> str:
    """HTML in which *starred* words are stressed, and a sum or a pair of numbers is never split over two lines.

    The stars of a product, as in a*b or 2 * 3, are left alone.
    """
    text = re.sub(r" ([=×+−]) ", "\u00a0\\1\u00a0", html.escape(text)).replace("new x", "new\u00a0x")
    text = re.sub(r"(\([\d.−]+,) ", "\\1\u00a0", text)
    return re.sub(r"(?<![A-Za-z0-9)*])\*(?=\S)([^*]+)(?<=\S)\*(?![A-Za-z0-9*])", r"<b>\1</b>", text)
