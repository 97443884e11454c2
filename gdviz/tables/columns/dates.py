"""Dates, with or without a time of day, as seconds since 1970."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.tables.cells import MONTHS, Floats, Integers, Mask, Text, captured, matches

DAY = 86400.0
LIKE_A_DATE = (
    r"\d[-/.年] ?\d+[-/.月]|^\d{4}[-/M]\d|^\d\d?[-/]\d{4}$|[a-zA-Zäéû]{3}.*\d\d"
    rf"|\d[- ]?(?i:{'|'.join(MONTHS)})|[qQW]\d|^\d{{8}}[T _-]\d"
)
# Dates that could as well be numbers: 20240120, 202401, 20240120093000, 20012024, 07.2022, 2022.07.
LIKE_A_NUMBER = re.compile(r"(?:19|20)\d\d(?:\.?\d\d|\d{4}(?:\d{4}|\d{6})?)|(?:\d\d?\.|\d{3,4})(?:19|20)\d\d")

SERIAL = r"(?P<serial>[2-5]\d{4}(?:[.,]\d+)?)"  # A spreadsheet's date that has lost its format: days since 1899-12-30.

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH_WORDS = (  # in English, German, French and Spanish
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär mrz märz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_MONTH_OF = {word: month for month, words in enumerate(_MONTH_WORDS, 1) for word in words.split()}
_NAME = rf"(?P<name>{'|'.join(_MONTH_OF)})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ZONE = r" ?(?:[a-z]{1,4})? ?(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?"
_TIME = (
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?[ \x{202f}]?"
    rf"(?P<half>[ap]m)?{_ZONE})?"
)
_COMPACT = rf"{_FULL_YEAR}(?P<month>[01]\d)(?P<day>\d\d)"
_COMPACT_TIME = rf"(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d(?:\.\d+)?)?{_ZONE}"
_EITHER_ORDER = (
    rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}{_TIME}",
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}{_TIME}",
    rf"(?P<day>\d\d?)(?P<month>\d\d){_FULL_YEAR}",
)
_FORMS = (
    r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?" + _TIME,
    *_EITHER_ORDER[:2],
    rf"{_DAY}[- /]?{_NAME}[a-z]*,?[- /]?{_YEAR}{_TIME}",
    rf"{_NAME}[a-z]*[- /]{_DAY}(?:,? |[-/,]){_YEAR}{_TIME}",
    rf"{_NAME}(?:[-/]|,? ?['’]?){_YEAR}",
    rf"(?P<year>\d{{4}})[- /]?{_NAME}(?:[- /](?P<day>\d\d?){_TIME})?",
    r"(?P<year>\d{4})(?:[-/.年]|[- ]?m)(?P<month>\d\d?)月?",
    rf"(?P<month>\d\d?)[-/.]{_FULL_YEAR}",
    r"(?P<year>\d{4})[- /:.]?q(?P<quarter>[1-4])",
    rf"q(?P<quarter>[1-4])[- /]?['’]?{_YEAR}",
    rf"(?P<quarter>[1-4])q[- ]?{_YEAR}",
    r"(?P<year>\d{4})-?w(?P<week>[0-4]\d|5[0-3])",
    _COMPACT + _TIME,
    f"{_COMPACT}[t _-]?{_COMPACT_TIME}",
    rf"{_FULL_YEAR}(?P<month>\d\d)",
    _EITHER_ORDER[2],
)


@dataclass(frozen=True)
class Dates:
    """Cells read both ways, NaN where they are no date. The two differ only for forms such as 01/02/2024."""

    day_first: Floats
    month_first: Floats

    @property
    def read(self) -> Mask:
        return ~(np.isnan(self.day_first) & np.isnan(self.month_first))

    @property
    def in_question(self) -> Mask:
        """The cells whose reading depends on the order."""
        return np.asarray(self.read & (self.day_first != self.month_first))

    def order_shown(self, among: Mask) -> str | None:
        """The order that some of these cells must have, if none must have the other."""
        days, months = (bool(np.isnan(other[among]).any()) for other in (self.month_first, self.day_first))
        return None if days == months else "day-first" if days else "month-first"

    def values(self, order: str | None) -> Floats:
        return self.month_first if order == "month-first" else self.day_first


def read_dates(cells: Text) -> Dates:
    cells = pc.utf8_lower(cells)
    day_first, month_first = np.full((2, len(cells)), np.nan)
    unread = np.arange(len(cells))
    for form in _FORMS:
        if not len(unread):
            break
        found: Text = pc.extract_regex(cells.take(unread), f"^{_WEEKDAY}{form}$")
        hit = np.asarray(found.is_valid())
        if not hit.any():
            continue
        found, rows, unread = found.drop_null(), unread[hit], unread[~hit]
        year, day, time = captured(found, "year"), captured(found, "day", 1), _time(found)
        year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
        if "<name>" in form:
            month = _month(found)
        else:
            month = 3 * captured(found, "quarter") - 2 if "<quarter>" in form else captured(found, "month", 1)
        start = _monday(year, captured(found, "week")) if "<week>" in form else _midnight(year, month, day)
        day_first[rows] = start + time
        month_first[rows] = _midnight(year, day, month) + time if form in _EITHER_ORDER else day_first[rows]
    if len(unread):
        serial = captured(pc.extract_regex(cells.take(unread), f"^{SERIAL}$"), "serial")
        day_first[unread] = month_first[unread] = (serial - 25569) * DAY
    return Dates(day_first, month_first)


def end_of(date: str, start: float) -> float:
    """When the day, week, month or quarter that `date` names is over, given when it starts."""
    cell = pa.array([date.lower()])
    found: Iterator[Text] = (pc.extract_regex(cell, f"^{_WEEKDAY}{form}$") for form in _FORMS)
    parts = next(filter(None, (each[0].as_py() for each in found)), {"day": date})  # else a spreadsheet's number
    if parts.get("day") or "week" in parts:
        return start + DAY * (7 if "week" in parts else 1)
    month = np.datetime64(int(start), "s").astype("datetime64[M]") + (3 if "quarter" in parts else 1)
    return float(month.astype("datetime64[s]").astype(np.int64))


def styles(cells: Text) -> Integers:
    """A number for each way of writing day, month and year: 04-01-21, 1/16/2021 and 01/04/2021 are three.

    A spreadsheet that mistakes the order rewrites only the dates that it can read, so each style may have its own.
    """
    found: Text = pc.extract_regex(cells, r"(?P<first>\d+)(?P<mark>[-/.]) ?(?P<second>\d+)[-/.] ?(?P<year>\d+)")
    first, mark, second, year = (part.fill_null("") for part in found.flatten())
    marks: Text = pc.dictionary_encode(mark)
    style: Integers = 10 * np.asarray(marks.indices, np.int64) + np.asarray(pc.binary_length(year))
    zero, later_zero = (np.asarray(pc.starts_with(part, "0")) for part in (first, second))
    short = np.asarray(pc.binary_length(first)) == 1
    if not (zero.any() and short.any()):
        return style
    padded = (zero | (later_zero & ~short)) & np.isin(style, np.intersect1d(style[zero], style[short]))
    return np.where(padded, -style, style)


def lacks_a_year(cells: Text) -> bool:
    """Whether cells in the file's order are days such as 22-Jan, or Jan-22 followed by Jan-23 and at last Feb-01."""
    cells = pc.utf8_lower(cells)
    if matches(cells, rf"^\d\d?[-/]{_NAME}$").mean() > 0.5:
        return True
    found: Text = pc.extract_regex(cells, rf"^{_NAME}[-/ ](?P<day>\d\d?)$")
    if 2 * len(found := found.drop_null()) <= len(cells) or (days := captured(found, "day")).max() > 31:
        return False
    daily = 0 < np.count_nonzero(np.diff(_month(found))) < len(found) / 2 and days.min() <= 7
    return bool(daily or matches(found.field("day"), r"^\d$").any())


def swapped(seconds: Floats) -> Floats:
    """The same moments with day and month exchanged, NaN where the day is no month."""
    days = (seconds // DAY).astype(np.int64).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(float), 12)
    return _midnight(1970 + year, (days - months).astype(float) + 1, month + 1) + seconds % DAY


def show_date(seconds: float) -> str:
    text = str(np.datetime64(round(min(max(seconds * 1000, -9e18), 9e18)), "ms"))
    return text.removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")


def _month(found: Text) -> Floats:
    places = np.asarray(pc.index_in(found.field("name"), pa.array([*_MONTH_OF])))
    return np.take(np.array([*_MONTH_OF.values()], float), places)


def _time(found: Text) -> Floats:
    hour, minute, second, zone = (captured(found, name, 0) for name in ("hour", "minute", "second", "zone"))
    for half, start in (("am", 0), ("pm", 12)) if "half" in found.type.names else ():
        hour = np.where(np.asarray(pc.equal(found.field("half"), pa.scalar(half))), hour % 12 + start, hour)
    offset = zone * 60 + np.copysign(captured(found, "zone_minute", 0), zone)
    return np.where((hour <= 24) & (minute < 60), (hour * 60 + minute - offset) * 60 + second, np.nan)


def _midnight(year: Floats, month: Floats, day: Floats | int) -> Floats:
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    start, end = ((months + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) for step in (0, 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(real, (start + day - 1) * DAY, np.nan)


def _monday(year: Floats, week: Floats) -> Floats:
    """The start of an ISO week. The first holds 4 January, and 1970 began on a Thursday."""
    fourth = _midnight(year, np.ones(len(year)), 4) / DAY
    return (fourth - (fourth + 3) % 7 + 7 * (week - 1)) * DAY
