"""The tokens of a formula whose variables are a table's columns, such as log(price / `floor area`)."""

import re
from collections.abc import Callable, Sequence

from gdviz.errors import InputError
from gdviz.formulas.tokens import CONSTANTS, FUNCTIONS, NUMBER, Token, on_keyboard
from gdviz.formulas.tree import refusal

# Phones and word processors curl their quotes. Inside straight ones, the mark itself is written twice.
_QUOTED = r"""`(?:[^`]|``)*`|"(?:[^"]|"")*"|'(?:[^']|'')*'|[“„][^“”]*[”“]|‘[^’]*’"""
_FUNCTIONS = FUNCTIONS | {"log1p": "log1p"}
_CONSTANTS = CONSTANTS | {"pi": CONSTANTS["π"]}
_TOKEN = re.compile(
    rf"(?P<space>\s+)|(?P<number>{NUMBER})|(?P<raised>[²³])|(?P<sign>\*\*|[-+*/^()|,√∛])"
    r"|(?:(?:np|numpy|math)\.)?(?P<word>\w+)"
)


def unquoted(text: str) -> str:
    if not re.fullmatch(_QUOTED, text):
        return text
    return text[1:-1].replace(text[-1] * 2, text[-1])


def name_pattern(text: str, columns: Sequence[str]) -> re.Pattern[str]:
    """What matches a name in this text: anything in quotes, or else the longest column that is spelt out there.

    A name that could be a number, or has no letter or digit, needs its quotes. So does one that is called, as max(…).
    """
    lowered = text.lower()
    names = [name for name in columns if name.lower() in lowered and re.search(r"[^\W\d]", name)]
    bare = [
        re.escape(name) + r"(?!\s*\()" * (name.lower() in _FUNCTIONS)
        for name in sorted(names, key=len, reverse=True)
        if not re.fullmatch(NUMBER, name)
    ]
    return re.compile(rf"(?<!\w)(?:{'|'.join([_QUOTED, *bare])})(?![^\W²³])", re.IGNORECASE)


def column_tokens(text: str, columns: Sequence[str], find: Callable[[str], str]) -> list[Token]:
    """`find` gives a column's real name, or raises the error for one that the table lacks."""
    names, keyboard, place = name_pattern(text, columns), "".join(map(on_keyboard, text)), 0
    tokens: list[Token] = []
    while place < len(text):
        if found := names.match(text, place):
            new = [Token("variable", found.span(), find(unquoted(found[0])))]
        elif found := _TOKEN.match(keyboard, place):
            new = _tokens(found, find)
        else:
            raise refusal(text, (place, place + 1), "use columns, numbers, functions, brackets and + - * / ^.")
        if new and tokens and _ends_a_value(tokens[-1]) and new[0].kind in ("number", "variable", "function", "("):
            # Side by side, Price (2020) would be read as a product and not as a column that is absent.
            raise refusal(text, found.span(), "put a sign such as * before this, or `backticks` round a whole name.")
        tokens += new
        place = found.end()
    return [*tokens, Token("end", (len(text), len(text)))]


def _ends_a_value(token: Token) -> bool:
    return token.kind in ("number", "variable", ")")


def _tokens(found: re.Match[str], find: Callable[[str], str]) -> list[Token]:
    span, word = found.span(), found["word"]
    match found.lastgroup:
        case "space":
            return []
        case "number":
            return [Token("number", span, value=float(found[0]))]
        case "raised":
            return [Token("^", span), Token("number", span, value=2.0 if found[0] == "²" else 3.0)]
        case "sign":
            return [Token("^" if found[0] == "**" else found[0], span)]
    if word.lower() in _FUNCTIONS:
        return [Token("function", span, _FUNCTIONS[word.lower()])]
    if word in _CONSTANTS:
        return [Token("number", span, word.lower(), _CONSTANTS[word])]
    try:
        return [Token("variable", span, find(word))]
    except InputError:
        if found.string[span[1] :].startswith("("):
            raise refusal(found.string, span, "this is not a function such as log, sqrt, exp, abs or max.") from None
        raise
