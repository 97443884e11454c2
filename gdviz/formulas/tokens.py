"""Typed text to tokens: numbers, variables, functions and signs, each with its place in the text."""

import difflib
import math
import re
import unicodedata
from typing import NamedTuple

from gdviz.formulas.tree import Span, refusal

_TRIGONOMETRY = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
_OTHERS = ["sec", "csc", "cot", "exp", "ln", "log", "log2", "log10", "sqrt", "cbrt", "abs", "sign", "min", "max"]

# Each spelling, and the function that it means.
FUNCTIONS = (
    {name: name for name in [*_TRIGONOMETRY, *_OTHERS, "pow", "sigmoid", "relu"]}
    | {prefix + name: "a" + name for name in _TRIGONOMETRY for prefix in ("a", "arc")}
    | {"sgn": "sign", "fabs": "abs", "minimum": "min", "maximum": "max", "power": "pow", "cosec": "csc"}
)
GREEK = {
    "alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η", "theta": "θ", "lambda": "λ",
    "mu": "μ", "pi": "π", "rho": "ρ", "sigma": "σ", "tau": "τ", "phi": "φ", "psi": "ψ", "omega": "ω",
}  # fmt: skip
CONSTANTS = {"e": math.e, "E": math.e, "π": math.pi}
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"

_LOOKALIKES = str.maketrans("−–—‐‑×·⋅∙•∗÷∕⁄ˆ\u200b\ufeff₀₁₂₃₄₅₆₇₈₉", "-----******///^  0123456789")
_RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ˣʸ", "0123456789+-()xy", strict=True))
_LETTER = "[A-Za-zΑ-Ωα-ω]"
_SUBSCRIPT = r"_?[0-9]+|_\{[0-9]+\}|_[A-Za-z](?![A-Za-z])"
_NAME = re.compile(rf"(?P<letters>{_LETTER}+)(?P<subscript>{_SUBSCRIPT})?")
_HEAD = re.compile(rf"\s*(?P<name>{_LETTER}\w*)\s*(?:\((?P<variables>[^()]*)\)\s*)?:?")
_TOKEN = re.compile(
    r"(?P<space>\s+)"
    rf"|(?P<number>{NUMBER})"
    r"|(?P<fraction>[½⅓⅔¼¾])"
    rf"|(?P<word>(?:(?:np|numpy|math)\.)?{_NAME.pattern})"
    rf"|(?P<raised>[{''.join(_RAISED)}]+)"
    r"|(?P<sign>\*\*|[-+*/^()\[\]{}|,√∛])"
)


class Token(NamedTuple):
    kind: str  # "number", "variable", "function", "end", or the sign itself.
    span: Span
    name: str = ""
    value: float = 0.0


class Scanner:
    """Reads `text` into `tokens`, and notes its `variables` in order, each with the spelling first typed.

    θ1, theta_1 and θ₁ are one variable, which the tokens call θ_1.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.plain = "".join(map(on_keyboard, text))  # Character for character, so places in the two agree.
        self.variables: dict[str, str] = {}
        self.declared = False
        self.result = ""
        self.tokens = self._scan(self.plain, self._read_head())
        self.tokens.append(Token("end", (len(text), len(text))))
        self._note_variables()

    def _read_head(self) -> int:
        """Read `f(x, y) =` or `y =` if it is there, and return the place where the formula itself starts."""
        equals = self.plain.find("=")
        if equals < 0:
            return 0
        head = _HEAD.fullmatch(self.plain, 0, equals)
        if head is None:
            raise refusal(self.text, (equals, equals + 1), "type a function, as in f(x) = x^2, not an equation.")
        if head["variables"] is None:
            name = _NAME.fullmatch(head["name"])
            self.result = _variable(name["letters"], name["subscript"]) if name else ""
            return equals + 1
        start = head.start("variables")
        for item in head["variables"].split(","):
            name = _NAME.fullmatch(item.strip())
            first = start + len(item) - len(item.lstrip())
            span = (first, first + max(1, len(item.strip())))
            if name is None or name["letters"].lower() in FUNCTIONS:
                raise refusal(self.text, span, "list the variables here, as in f(x, y) = x^2 + y^2.")
            variable = _variable(name["letters"], name["subscript"])
            if variable in self.variables:
                raise refusal(self.text, span, "this variable is listed twice.")
            self._add_variable(variable, span)
            start += len(item) + 1
        self.declared = True
        return equals + 1

    def _scan(self, plain: str, place: int) -> list[Token]:
        tokens: list[Token] = []
        while place < len(plain):
            found = _TOKEN.match(plain, place)
            if found is None:
                raise refusal(self.text, (place, place + 1), "use only numbers, letters, brackets and + - * / ^.")
            span, place = found.span(), found.end()
            match found.lastgroup:
                case "number":
                    tokens.append(Token("number", span, value=float(found[0])))
                case "fraction":
                    tokens.append(Token("number", span, value=unicodedata.numeric(found[0])))
                case "word":
                    pieces = self._split_word(found)
                    tokens += pieces
                    place = pieces[-1].span[1]
                case "raised":
                    lowered = " " * span[0] + "".join(_RAISED[letter] for letter in found[0])
                    tokens += [Token("^", span), Token("(", span), *self._scan(lowered, span[0]), Token(")", span)]
                case "sign":
                    tokens.append(Token("^" if found[0] == "**" else found[0], span))
        return tokens

    def _split_word(self, word: re.Match[str]) -> list[Token]:
        """Cut a run of letters such as `xsinx` into names, taking the longest known name each time."""
        plain, (place, end) = word.string, word.span("letters")
        declared = {variable.partition("_")[0] for variable in self.variables}
        pieces: list[Token] = []
        while place < end:
            stop = end
            while stop > place + 1 and not (_is_known(plain[place:stop]) or plain[place:stop] in declared):
                stop -= 1
            subscript = word["subscript"] if stop == end else None
            pieces.append(self._name(plain[place:stop], subscript, place))
            place = stop
        called = plain[word.end() :].startswith("(")
        if self._is_unknown(pieces, called):
            close = difflib.get_close_matches(word["letters"].lower(), FUNCTIONS, n=1)
            advice = f"Did you mean {close[0]}?" if close else "Use x and y, and functions such as sin, exp, ln or abs."
            raise refusal(self.text, word.span(), f"this name is not known. {advice}")
        return pieces

    def _name(self, letters: str, subscript: str | None, place: int) -> Token:
        variable = _variable(letters, subscript)
        short, long = (place, place + len(letters)), (place, place + len(letters) + len(subscript or ""))
        if variable.lower() in ("log_2", "log_10"):
            return Token("function", long, variable.lower().replace("_", ""))
        if letters.lower() in FUNCTIONS:
            if letters.lower() == "log" and subscript and self.text[short[1]] in "₀₁₂₃₄₅₆₇₈₉":
                raise refusal(self.text, long, "write other bases as in log(x, 3).")
            return Token("function", short, FUNCTIONS[letters.lower()])
        if variable in CONSTANTS and variable not in self.variables:
            return Token("number", short, variable.lower(), CONSTANTS[variable])
        return Token("variable", long, variable)

    def _is_unknown(self, pieces: list[Token], called: bool) -> bool:
        """Whether a word is a name that we lack, such as `sinc(x)` or `foo`, and not a product such as `xy(x + 1)`."""
        familiar = self.variables or "xy"
        strange = [p for p in pieces if p.kind == "variable" and p.name not in familiar and p.span[1] - p.span[0] < 3]
        if len(pieces) == 1:
            return called and bool(strange) and pieces[0].name in ("f", "g", "h")
        if called and pieces[-1].kind != "function":
            return bool(strange) or any(piece.kind == "function" for piece in pieces)
        return len(strange) > (1 if len(pieces) > 2 else 2)

    def _note_variables(self) -> None:
        for token in self.tokens:
            if token.kind != "variable" or token.name in self.variables:
                continue
            if self.declared:
                raise refusal(self.text, token.span, "this is not among the variables listed before the = sign.")
            if token.name == self.result:
                raise refusal(self.text, token.span, "it is on both sides of the = sign. Start with f(x, y) = instead.")
            self._add_variable(token.name, token.span)
        if not self.declared:
            self.variables = dict(sorted(self.variables.items()))

    def _add_variable(self, variable: str, span: Span) -> None:
        if len(self.variables) == 2:
            others = " and ".join(self.variables.values())
            raise refusal(self.text, span, f"this is a third variable, after {others}. Use one or two.")
        typed = self.text[span[0] : span[1]]
        self.variables[variable] = typed if len(variable) > 1 or len(typed) > 1 else variable


def on_keyboard(character: str) -> str:
    """The keyboard's version of a pasted character, such as - for − and x for 𝑥."""
    character = character.translate(_LOOKALIKES)
    usual = unicodedata.normalize("NFKC", character)
    is_shifted = unicodedata.decomposition(character).startswith(("<super>", "<sub>"))
    return usual if len(usual) == 1 and not is_shifted else character


def _is_known(letters: str) -> bool:
    return letters.lower() in FUNCTIONS or letters.lower() in GREEK


def _variable(letters: str, subscript: str | None) -> str:
    letters = GREEK.get(letters.lower(), letters)
    return f"{letters}_{subscript.strip('_{}')}" if subscript else letters
