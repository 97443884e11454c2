"""Dates and times of day, as seconds since 1970."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gdviz.tables.cells import MONTHS, Floats, Text

DAY = 86400.0

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAME = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = (
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))?[ \x{202f}]?"
    r"(?P<half>[ap]m)? ?(?:[a-z]{1,4})? ?(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
_EITHER_ORDER = rf"(?P<day>\d\d?)[-/](?P<month>\d\d?)[-/]{_YEAR}"
_FORMS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    _EITHER_ORDER,
    rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}",
    rf"{_DAY}[- /]?{_NAME},?[- /]?{_YEAR}",
    rf"{_NAME} {_DAY},? {_YEAR}",
    rf"{_NAME}[- ](?P<year>\d{{4}})",
    r"(?P<year>\d{4})[-/m](?P<month>\d\d)",
    r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
)


def read_dates(cells: Text) -> tuple[Floats, Floats]:
    """Trimmed cells read day first, and month first. The two differ only for forms such as 01/02/2024."""
    cells = pc.utf8_lower(cells)
    day_first, month_first = np.full((2, len(cells)), np.nan)
    unread = np.arange(len(cells))
    for form in _FORMS:
        found: Text = pc.extract_regex(cells.take(unread), f"^{_WEEKDAY}{form}{_TIME}$")
        hit = np.asarray(found.is_valid())
        if not hit.any():
            continue
        found, rows, unread = found.drop_null(), unread[hit], unread[~hit]
        year, day, time = _field(found, "year"), _field(found, "day", 1), _time(found)
        year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
        if _NAME in form:
            month = np.asarray(pc.index_in(found.field("month"), pa.array(MONTHS))) + 1.0
        else:
            month = _field(found, "month")
        day_first[rows] = _midnight(year, month, day) + time
        month_first[rows] = _midnight(year, day, month) + time if form == _EITHER_ORDER else day_first[rows]
    return day_first, month_first


def show_date(seconds: float) -> str:
    text = str(np.datetime64(round(seconds * 1000), "ms"))
    return text.removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")


def _field(found: Text, name: str, default: int = 0) -> Floats:
    if found.type.get_field_index(name) < 0:
        return np.full(len(found), float(default))
    text = found.field(name)
    return np.asarray(pc.if_else(pc.equal(text, pa.scalar("")), pa.scalar(str(default)), text).cast(pa.float64()))


def _time(found: Text) -> Floats:
    hour, minute, zone = _field(found, "hour"), _field(found, "minute"), _field(found, "zone")
    for half, start in (("am", 0), ("pm", 12)):
        hour = np.where(np.asarray(pc.equal(found.field("half"), pa.scalar(half))), hour % 12 + start, hour)
    offset = zone * 60 + np.copysign(_field(found, "zone_minute"), zone)
    return np.where((hour <= 24) & (minute < 60), (hour * 60 + minute - offset) * 60 + _field(found, "second"), np.nan)


def _midnight(year: Floats, month: Floats, day: Floats) -> Floats:
    months = ((year - 1970) * 12 + month - 1).astype(np.int64)
    start, end = ((months + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) for step in (0, 1))
    real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= end - start)
    return np.where(real, (start + day - 1) * DAY, np.nan)
