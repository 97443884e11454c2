"""Numbers with a note beside them: the ends of a rating scale (5 - Very), and flags or footnote marks (114 p)."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.tables.cells import LETTERS, Integers, Mask, Text, matches

_SCALE_WORDS = (
    r"(?i)\b(?:(?:dis)?agree|(?:dis|un)?satisf\w*|(?:un)?likely|neutral|very|extremely|strongly|somewhat|slightly"
    r"|not at|never|rarely|sometimes|often|always|poor|fair|good|excellent|low(?:est)?|high(?:est)?|best|worst|sehr"
    r"|très|muy)\b"
)
_WORDS = rf"[{LETTERS}]{{2}}\D*"
_RATING = rf"^(-?\d\d?)(?: [-–—] ?| ?[-–—] | ?[=:] ?|[.)] | ?\(){_WORDS}$|^{_WORDS} (?:\((-?\d\d?)\)|[-–=] (\d\d?))$"
_LOOSE_RATING = rf"^(\d|10)[- ]{_WORDS}$"  # Like a unit or an address, but for its words.
# The letters are those of Eurostat and other statistical offices: provisional, estimated, break in series and so on.
_FLAG = r"^(.*\d%?)(?: (?:[bcdefnprsu]|[bde][deprsu]{1,2}|[EPR])| ?(?:\*+|[†‡]|\([a-zA-Z]\)|\[\w{1,4}\]))$"
_LIKELY = re.compile(r"-?\d\d? ?[-–—=:.)(] ?[^\W\d]{2}.*|.{3,} \(\d\d?\)")


def is_annotated(cell: str) -> bool:
    """A quick look at one cell: whether it could be a rating with its label."""
    return _LIKELY.fullmatch(cell.strip()) is not None


def without_notes(cells: Text) -> tuple[Text, Mask]:
    """The cells with any such note taken off, and which had one."""
    noted = matches(cells, f"{_RATING}|{_LOOSE_RATING}|{_FLAG}")
    if not noted.any():
        return cells, noted
    some = cells.filter(noted)
    bare = pc.replace_substring_regex(pc.replace_substring_regex(some, _RATING, r"\1\2\3"), _FLAG, r"\1")
    bare = pc.if_else(
        pa.array(matches(bare, _SCALE_WORDS)), pc.replace_substring_regex(bare, _LOOSE_RATING, r"\1"), bare
    )
    stripped: Text = pc.replace_with_mask(cells, pa.array(noted), bare)
    return stripped, np.asarray(pc.not_equal(stripped, cells))


def are_notes(cells: Text, bare: Text, noted: Mask, weights: Integers) -> bool:
    """Whether what `without_notes` took off a column were notes, and not its unit or the names of its categories."""
    noted = noted & (weights > 0)
    if not noted.any():
        return False
    plain = weights[~noted & matches(cells, r"^[-+]?[\d.,' ]+%?$")].sum()
    if matches(cells.filter(noted), _FLAG).all():
        return bool(4 * plain >= weights[noted].sum() or not matches(cells.filter(noted), r"\d [cdfnrsuR]$").all())
    numbers = len(bare.filter(noted).unique())
    on_a_scale = numbers > 2 and matches(cells.filter(noted), _SCALE_WORDS).any()
    return bool(plain or on_a_scale) and 2 * numbers >= noted.sum()
