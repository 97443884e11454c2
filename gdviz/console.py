"""Printing where the encoding lacks some letters, as in a pipe or a redirect on Windows. Nothing is lost, or raised."""

import codecs
import io

_SIGNS = {"−": "-", "–": "-", "×": "*", "·": "*", "‖": "||", "√": "sqrt ", "∛": "cbrt ", "∞": "inf", "←": "<-"}
_SIGNS |= {"“": '"', "”": '"', "’": "'", "…": "...", "\u00a0": " "}
# Within a word, such as a column's Greek name, these are letters like any other.
_SYMBOLS = {"α": "alpha", "β": "beta", "δ": "delta", "ε": "epsilon", "λ": "lambda", "π": "pi", "ρ": "rho"}
_SYMBOLS |= {"Σ": "sum", "ŷ": "y_hat", "½": "(1/2)"}
_RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True))
_LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True))
_HANDLER = "gdviz.spell_out"


def _spell_out(error: UnicodeError) -> tuple[str | bytes, int]:
    """ASCII for the first letter that cannot be encoded, and where to go on from."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text, at = error.object, error.start
    before, letter, after = text[max(at - 1, 0) : at], text[at], text[at + 1 : at + 2]
    if letter in _SIGNS:
        return _SIGNS[letter], at + 1
    if letter in _SYMBOLS and not (before.isalpha() or before.isdecimal() or after.isalpha()):
        return _SYMBOLS[letter], at + 1
    for mark, small in (("^", _RAISED), ("_", _LOWERED)):
        if letter in small and before not in small:  # or x¹⁰ would read as x¹^0
            end = len(text) - len(text[at:].lstrip("".join(small)))
            return mark + "".join(small[each] for each in text[at:end]), end
    if "\udc80" <= letter <= "\udcff":  # a byte of a file's name that Python could not decode
        return letter.encode("ascii", "surrogateescape"), at + 1
    return letter.encode("ascii", "backslashreplace").decode(), at + 1


codecs.register_error(_HANDLER, _spell_out)


def spell_out_on(stream: object, instead_of: tuple[str, ...] = ("strict", "surrogateescape")) -> None:
    """Let a narrow stream write − as -, x⁴ as x^4 and Ж as \\u0416. By default, only one that would raise."""
    if not isinstance(stream, io.TextIOWrapper) or stream.closed or stream.errors not in instead_of:
        return
    if not codecs.lookup(stream.encoding).name.startswith("utf"):
        stream.reconfigure(errors=_HANDLER)
