"""What a single cell looks like, and helpers for whole columns of text."""

import re
import unicodedata
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Text: TypeAlias = Any  # An Arrow array of strings, chunked or not, without nulls.
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "\\n", "(blank)"}
    | {"?", "-", "--", "---", "–", "—", "−", ".", "..", "...", "…", ":", "inf", "+inf", "-inf", "∞", "-∞"}
    | {"infinity", "+infinity", "-infinity", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
    | {"#spill!", "#calc!", "#error!", "#nv", "#wert!", "#zahl!", "#bezug!", "#valeur!", "#¡div/0!", "#n/d"}
)
# These stand in for a number, but among words they are categories like any other.
NO_NUMBER = MISSING | {"none", "nil", "missing", "unknown", "absent", "abs", "excused", "ex", "nd", "n.d.", "tbd", "*"}
NO_NUMBER |= {": c", ": z", ": u", ": d"}  # Eurostat's, with the reason

PADDING = ' \t\r\n"\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff'
CURRENCY = r"(?:[A-Za-z]{0,2}[$€£¥₹₩₽₺₪₫₱₦฿¢]|(?i:usd|eur|gbp|chf|cad|aud|inr|jpy|cny|sek|nok|dkk|rs\.?|kr\.?))"
UNIT = r"(?:(?:/|out of|of) ?\d+(?:[.,]\d+)?|[^\d\s.,:+()-][^\d,()]{0,15}[23]?)"
# For Arrow's patterns, in which the classes of all letters and all digits take a millisecond to compile.
LETTERS, DIGITS = r"A-Za-z\x{c0}-\x{1fff}\x{3040}-\x{d7a3}", r"0-9\x{ff10}-\x{ff19}"
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_MONTH = rf"(?i:{'|'.join(MONTHS)})[a-zA-Z]*\.?"
_AMOUNT = rf"(?:=\")?[-+−–(']?\s?(?:{CURRENCY}\s?)?[-−(]?[.,]?\d(?:[\d.,'’]|\s\d{{3}})*(?:[eEdD][-+]?\d+)?"
_DURATION = (
    r"-?(?:\d+ days?,? )?\d+:\d\d[\d:.,]*(?: ?[AaPp][Mm])?|(?:PT)?(?:\d+ ?[dhmsHMS][a-z]{0,6},? ?){2,4}|\d+h\d\d"
)
_SHAPE = re.compile(
    rf"(?P<date>(?:\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d\d(?:\d\d)?)(?:[ T,].*)?|\d{{4}}[-/M]\d\d"
    r"|(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d|\d{8}T\d{4}.*|\d{4}[- ]?[QW]\d\d?|(?:Q[1-4][- /]|[1-4]Q)(?:19|20)?\d\d"
    rf"|\d{{4}}[- ]{_MONTH}|\d{{4}}年\d.*"
    rf"|(?:[A-Za-z]+,? )?(?:\d\d?(?:st|nd|rd|th|\.)?[- /]?{_MONTH}|{_MONTH}(?: \d\d?(?:st|nd|rd|th)?)?),?[- /]?\d\d.*)"
    rf"|(?P<number>{_AMOUNT}\s?(?:%|{CURRENCY})?[-)']?)|(?P<measure>{_AMOUNT}\s?{UNIT}|{_DURATION})"
)


def shape(cell: str) -> str:
    """One of "number", "measure" (with a unit, or a duration), "date" and "text", or "" for a missing value."""
    if cell.replace(".", "", 1).isdigit():
        return "number"
    cell = cell.strip(PADDING)
    if cell.lower() in NO_NUMBER:
        return ""
    match = _SHAPE.fullmatch(cell)
    return str(match.lastgroup) if match else "text"


def tidy(name: str) -> str:
    """A name without its padding, and with single ordinary spaces inside."""
    name = " ".join(name.strip(PADDING).split())
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] == "'" else name


def fold(name: str) -> str:
    """The form in which two names or labels count as the same."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def name_words(name: str) -> str:
    """A column's name as lower-case words: "StudentID" and "student_id" are "student id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def level_key(label: str) -> str:
    """The form in which two categories count as the same: "Yes." is "yes"."""
    return fold(label).removesuffix(".")


def stored(value: object) -> str:
    """The text of a typed cell. A float keeps its exact value, and never looks like thousands (1.234)."""
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        text = f"{'-' * (value.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
        return text.rstrip("0").rstrip(".")
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = str(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def trim(text: Text) -> Text:
    return pc.utf8_trim(text, PADDING)


def matches(text: Text, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text, pattern))


def captured(found: Text, group: str, default: float = np.nan) -> Floats:
    """The numbers in one group of a regular expression's matches. `default` stands in where there is none."""
    if group not in found.type.names:
        return np.full(len(found), float(default))
    text = pc.replace_substring(found.field(group).fill_null(""), ",", ".")
    return np.asarray(pc.if_else(pc.equal(text, pa.scalar("")), pa.scalar(str(default)), text).cast(pa.float64()))


def is_nearer(one: Floats, other: Floats, rest: Floats) -> bool:
    """Whether one reading of some cells is nearer in size to the rest of their column than another is."""
    sizes = (np.abs(part[np.isfinite(part) & (part != 0)]) for part in (one, other, rest))
    first, second, usual = (np.log(np.median(part)) if len(part) else 0.0 for part in sizes)
    return bool(abs(first - usual) < abs(second - usual))


def may_contain(text: Text, pattern: str) -> bool:
    """A quick search of all the cells' bytes run together. False is certain; True may straddle two cells."""
    for chunk in getattr(text, "chunks", [text]):
        data = chunk.buffers()[2]
        if data is not None and data.size:
            ends = pa.py_buffer(np.array([0, data.size], np.int32).tobytes())
            if matches(pa.Array.from_buffers(pa.binary(), 1, [None, ends, data]), pattern)[0]:
                return True
    return False


def distinct(text: Text) -> tuple[Text, Integers]:
    """The different cells, trimmed, and the position of each row's cell among them."""
    encoded: Any = pc.dictionary_encode(text)
    if hasattr(encoded, "chunks"):
        encoded = encoded.combine_chunks()
    return trim(encoded.dictionary), np.asarray(encoded.indices)


def quote(text: str, length: int = 40) -> str:
    """A cell or name as messages show it."""
    text = " ".join(text.split()) if '"' in tidy(text) else tidy(text)  # as in name != "Li, Ana"
    return f"“{text if len(text) <= length else text[: length - 1] + '…'}”"


def listing(names: tuple[str, ...] | list[str], most: int = 40) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(quote(name, 80) for name in names[:most]) + more
