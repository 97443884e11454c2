"""Lengths of time and times of day: 5:30, 1:06:06, 8:50 pm, 28 mins 38 secs, 1h30, PT1H5M."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from gdviz.tables.cells import Floats, Integers, Mask, Text, captured, is_nearer

SECONDS = {"days": 86400.0, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}
LIKE_A_DURATION = r"(?i)^-?\d+:\d\d|\d ?(?:d|days?|h|hrs?|hours?|std|m|mins?|minutes?|s|secs?|seconds?)(?:\b|\d)"

_AMOUNT = r"\d{1,15}(?:[.,]\d+)?"
_CLOCK = (
    r"^(?P<minus>-)?(?:(?P<days>\d{1,9}) ?(?:d|days?),? )?(?P<first>\d{1,15}):(?P<second>[0-5]\d(?:[.,]\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:[.,]\d+)?))?[ \x{202f}]?(?:(?P<half>[ap])\.?m\.?|(?P<unit>h|hrs?|min)|uhr)?$"
)
_NAMES = {"days": "d|days?", "hours": "h|hrs?|hours?|std", "minutes": "m|mins?|minutes?", "seconds": "s|secs?|seconds?"}
_WORDED = "^p?{}$".format(
    "".join(rf"(?:t?(?P<{unit}>{_AMOUNT}) ?(?:{names})\.?,? ?(?:and )?)?" for unit, names in _NAMES.items())
)


@dataclass(frozen=True)
class Clock:
    """How a column's durations become numbers, in seconds: its unit, and what the 5 of 5:30 counts."""

    unit: float
    first_field: float

    @property
    def name(self) -> str:
        return next(name for name, seconds in SECONDS.items() if seconds == self.unit)


@dataclass(frozen=True)
class Durations:
    """`seconds` holds the cells that say their unit. `pairs` holds those such as 5:30, as 5.5. Others are NaN."""

    seconds: Floats
    pairs: Floats
    worded: Mask
    units: int  # How many different units the worded cells name.

    @property
    def read(self) -> Mask:
        return ~(np.isnan(self.seconds) & np.isnan(self.pairs))

    def values(self, clock: Clock) -> Floats:
        return np.where(np.isnan(self.pairs), self.seconds / clock.unit, self.pairs * (clock.first_field / clock.unit))

    def clock(self, weights: Integers) -> Clock:
        """The unit of the first field where all cells have one form, and otherwise a unit that suits their size."""
        whole, pairs = (np.abs(part[~np.isnan(part) & (weights > 0)]) for part in (self.seconds, self.pairs))
        if not len(whole):
            return Clock(60, 60)
        typical = float(np.median(whole))
        if (self.worded & (weights > 0)).any():
            unit = next((seconds for seconds in SECONDS.values() if typical >= 2 * seconds), 1.0)
            return Clock(unit, 3600 if len(pairs) and is_nearer(3600 * pairs, 60 * pairs, whole) else 60)
        # 45:24 beside 1:10:42 is minutes and seconds, but 8:50 beside 9:05:30 is hours and minutes.
        if len(pairs) and not typical / 2 <= 3600 * np.median(pairs) <= 2 * typical:
            return Clock(60, 60)
        return Clock(3600, 3600)


def read_durations(cells: Text) -> Durations:
    cells = pc.replace_substring_regex(pc.utf8_lower(cells), r"^(\d+) ?h ?(\d\d)$", r"\1h\2m")
    words: Text = pc.extract_regex(cells, _WORDED)
    amounts = np.array([captured(words, unit) for unit in SECONDS])
    worded = ~np.isnan(amounts).all(axis=0)
    seconds = np.where(worded, np.array(list(SECONDS.values())) @ np.nan_to_num(amounts), np.nan)

    found: Text = pc.extract_regex(cells, _CLOCK)
    days, first, second, third = (captured(found, name) for name in ("days", "first", "second", "third"))
    minus, half, unit = (np.asarray(found.field(name).fill_null(""), "U1") for name in ("minus", "half", "unit"))
    first = np.where(half == "", first, first % 12 + 12 * (half == "p"))
    value = np.where(minus == "", 1, -1) * (first + second / 60 + np.nan_to_num(third) / 3600)
    in_hours = ~np.isnan(third) | ~np.isnan(days) | (half != "") | (unit == "h")
    seconds = np.where(in_hours, 3600 * value + 86400 * np.nan_to_num(days), np.where(unit == "m", 60 * value, seconds))
    pairs = np.where(in_hours | (unit == "m"), np.nan, value)
    return Durations(seconds, pairs, worded, int((~np.isnan(amounts)).any(axis=1).sum()))
