"""Values such as -999 that may stand for a missing value."""

import re

import numpy as np

from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import Floats, fold, quote
from gdviz.text import count

_CODE = re.compile(r"-(?:1|200|100+|9+(?:\.9+)?|9+[78]|888+|777+|999\.25|32768)|99+(?:\.9+)?|99+[78]|888+|32767|65535")


def split_markers(missing: tuple[str, ...]) -> tuple[list[float], frozenset[str]]:
    """The user's markers of a missing value: as numbers where they are numbers, and all as folded words."""
    words = frozenset(fold(str(marker)) for marker in missing)
    plain = (word.replace("−", "-").replace(",", ".") for word in words)
    return [float(word) for word in plain if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", word)], words


def likely_codes(name: str, values: Floats, lowest: float, highest: float, missing: tuple[str, ...]) -> list[Notice]:
    """Point out an extreme value that is a usual code and lies well apart from the rest."""
    notices = []
    for code in (lowest, highest):
        text = f"{code:.15g}"
        if not _CODE.fullmatch(text):
            continue
        rest = values[values != code]
        if len(rest) < 3 or (low := float(rest.min())) == (high := float(rest.max())):
            continue
        times = len(values) - len(rest)
        if code == -1:
            apart = times > 1 and (low >= 1 or (low >= 0 and high > 10 and bool(np.any(rest % 1))))
        elif code < 0:
            apart = code == lowest and (low >= 0 or low - code > (high - low) / 2)
        else:
            apart = code == highest and code - high > max(code / 5, (high - low) / (2 if times > 1 else 1))
        if apart:
            notices.append(
                Notice(
                    f"{quote(name)} is {text} in {count(times, 'row')}, and otherwise from {low:.6g} to {high:.6g}. "
                    f"If {text} stands for a missing value, it distorts the fit: add it to missing.",
                    Remedy(f"Treat {text} as missing", {"missing": (*missing, text)}),
                    warning=True,
                )
            )
    return notices


def na_as_level(name: str, missing: tuple[str, ...]) -> Notice:
    text = f"In {quote(name)}, “NA” is read as a code like the others. If it marks a missing value, add it to missing."
    return Notice(text, Remedy("Treat NA as missing", {"missing": (*missing, "NA")}), warning=True)
