"""Numbers as people type them into the page."""

import re
from typing import Any

from gdviz.settings.kinds import Kind, Rate, Real

# 1,500 is left out: it may be a thousand times larger than it looks.
_WITH_A_COMMA = re.compile(r"\s*(?![1-9]\d{0,2},\d{3}\s*$)(\d+),(\d+(?:e[-+]?\d+)?)\s*", re.IGNORECASE)


def with_decimal_point(value: Any, kind: Kind, runs: int) -> Any:
    """1,5 is one and a half, except as the rate of two runs, for which it is one rate each."""
    if isinstance(kind, Rate) and isinstance(value, list):
        return [with_decimal_point(own, kind, 1) for own in value]
    if not (isinstance(kind, Rate | Real) and isinstance(value, str) and (found := _WITH_A_COMMA.fullmatch(value))):
        return value
    one_each = isinstance(kind, Rate) and runs == 2 and float(found[1]) > 0 and float(found[2]) > 0
    return value if one_each else f"{found[1]}.{found[2]}"
