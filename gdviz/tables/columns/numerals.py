"""Numbers as people write them: decimal commas, thousands, currency, percent signs, units and scores."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.tables.cells import CURRENCY, MISSING, UNIT, Floats, Integers, Mask, Text, matches, may_contain, trim

_PARTS = (
    rf"^(?:'|=\")?(?P<sign>[-+(]?) ?(?P<before>{CURRENCY}?) ?(?P<inner>[-(]?) ?(?P<digits>[.,]?\d(?:[\d.,]|[ ']\d\d)*)"
    rf"(?:[eEdD](?P<power>[-+]?\d+))?'? ?(?P<after>{UNIT}??)(?P<close>[-)]?)$"
)
_POINT = r"^(?:\d+\.?\d*|\.\d+|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[, ']\d{3})+)(?:\.\d*)?)$"
_COMMA = r"^(?:\d+|\d*,\d+|[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d+)?)$"
_EITHER = r"^[1-9]\d{0,2}[.,]\d{3}$"
_MARKERS = pa.array(sorted({form for cell in MISSING for form in (cell, cell.upper())}))
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_SURE = re.compile(r"[-+]?(?:0?\.\d+|\d+\.(?:\d\d?|\d{4,})|\d{4,}\.\d+)")


@dataclass(frozen=True)
class Numerals:
    """Cells read as numbers. `unsure` marks those such as 1,234, whose value depends on the decimal mark."""

    with_point: Floats
    with_comma: Floats
    unsure: Mask
    units: list[str]
    unit_of: Integers

    def votes(self) -> tuple[int, int]:
        """How many cells can only have a decimal point, and how many only a decimal comma."""
        point, comma = ~np.isnan(self.with_point), ~np.isnan(self.with_comma)
        return int((point & ~comma).sum()), int((comma & ~point).sum())


def plain_numbers(text: Text, sample: list[str], point_is_sure: Callable[[], bool]) -> Floats | None:
    """The quick way, for a column of nothing but numbers as a program writes them, and missing values."""
    written = [cell for cell in map(str.strip, sample) if cell.lower() not in MISSING]
    if not written or not all(map(_PLAIN.fullmatch, written)):
        return None
    unsure = not any(map(_SURE.fullmatch, written)) and may_contain(text, r"\.\d{3}")  # 1.234 may be thousands.
    if unsure and not point_is_sure():
        return None
    values = _cast(text) if written == sample else None
    if values is None:
        text = trim(text)
        values = _cast(pc.if_else(pc.is_in(text, _MARKERS), pa.scalar(None, text.type), text))
    return None if unsure and values is not None and are_hundreds(values[values == np.floor(values)]) else values


def are_hundreds(whole: Floats) -> bool:
    """Whether the numbers without a mark stop short of 1000, as they would if the mark set off thousands."""
    sizes = np.abs(whole[np.isfinite(whole)])
    return bool(len(sizes) and 100 <= sizes.max() < 1000)


def _cast(text: Text) -> Floats | None:
    # A cast is slow to fail, since it words an error for each bad cell, so a long column goes piece by piece.
    values = np.empty(len(text))
    for start in range(0, len(text), 65536):
        try:
            values[start : start + 65536] = text.slice(start, 65536).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
    return values


def read_numerals(cells: Text) -> Numerals:
    """Read trimmed cells under both decimal marks. What is not a number is NaN."""
    if may_contain(cells, r"[\x80-\xff]"):
        # NFKC gives ordinary digits for full-width ones, and an ordinary space for every other kind.
        cells = pc.utf8_normalize(cells, "NFKC")  # type: ignore[attr-defined]
        cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−–]", "-"), "’", "'")
    found: Text = pc.extract_regex(cells, _PARTS)
    sign, before, inner, digits, power, after, close = (part.fill_null("") for part in found.flatten())
    signs = _join(sign, inner, close)
    negative = np.asarray(pc.is_in(signs, pa.array(["-", "()"])))
    signed = negative | np.asarray(pc.is_in(signs, pa.array(["", "+"])))

    bare = digits
    for space in " '":
        bare = pc.replace_substring(bare, space, "")
    exponent = _join(pa.scalar("e"), pc.if_else(pc.equal(power, pa.scalar("")), pa.scalar("0"), power))

    def read(pattern: str, decimal: str, thousands: str) -> Floats:
        plain = pc.replace_substring(pc.replace_substring(bare, thousands, ""), decimal, ".")
        valid = pa.array(matches(digits, pattern) & signed)
        values = np.asarray(pc.if_else(valid, _join(plain, exponent), pa.scalar("nan")).cast(pa.float64()))
        return np.where(negative, -values, values)

    with_point, with_comma = read(_POINT, ".", ","), read(_COMMA, ",", ".")
    unsure = matches(digits, _EITHER) & signed
    scientific = unsure & (np.asarray(pc.binary_length(power)) > 0)  # 1.234e5 has no thousands.
    if scientific.any():
        dotted = matches(digits, r"\.")
        with_comma[scientific & dotted] = with_point[scientific & ~dotted] = np.nan
    units: Text = pc.dictionary_encode(_join(before, after))
    return Numerals(
        with_point, with_comma, unsure & ~scientific, units.dictionary.to_pylist(), np.asarray(units.indices)
    )


def _join(*parts: Text) -> Text:
    join: Text = pc.binary_join_element_wise
    return join(*parts, pa.scalar(""))


def decimal_mark(cells: Iterable[str], between_commas: bool) -> str | None:
    """The decimal mark that these cells show, if they show one and not the other.

    Between commas, where decimal commas are rare, a number such as 289,400 speaks for the point.
    """
    marks, thousands = set(), False
    for cell in cells:
        if ("," in cell or "." in cell) and (match := re.fullmatch(r"\W{0,3}?([\d.,]+) ?[^\d.,]{0,4}", cell)):
            point, comma = re.match(_POINT, match[1]), re.match(_COMMA, match[1])
            if bool(point) != bool(comma):
                marks.add("point" if point else "comma")
            thousands |= between_commas and re.fullmatch(r"[1-9]\d\d?,\d{3}", match[1]) is not None
    if thousands and not marks:
        return "point"
    return marks.pop() if len(marks) == 1 else None
