"""What a whole column of dates or durations means, where one cell alone could mean two things."""

import re
from dataclasses import replace

import numpy as np

from gdviz.notices import Notice
from gdviz.tables.cells import NO_NUMBER, Floats, is_nearer, matches, name_words, quote
from gdviz.tables.columns.column import Column, Conventions, Tally
from gdviz.tables.columns.dates import (
    LIKE_A_DATE,
    LIKE_A_NUMBER,
    SERIAL,
    Dates,
    lacks_a_year,
    read_dates,
    show_date,
    styles,
    swapped,
)
from gdviz.tables.columns.durations import LIKE_A_DURATION, read_durations
from gdviz.tables.columns.numerals import read_numerals

_SHORT = r"[0-3]\d[0-3]\d{3}"  # 240120
_VAGUE = re.compile(f"{SERIAL}|{_SHORT}")  # These need the very word “date”.
_TWO_PARTS = re.compile(r"[\w.]+[-/ ][\w.]+")
_DATE_NAME = re.compile(
    r"dat(?:e|um)\b|yy|monat|дата|日|年月|날짜|\b(?:dates?|data|day|dt|dob|time|timestamp|month|period|periode|week|when"
    r"|created|birthday|born|tag|fecha|mes|mois|jour|dato|ym|ymd)\b"
)


def may_be_dates(name: str, sample: list[str]) -> bool:
    """Whether a column starts with numbers such as 20240120 or 45311, under a date's name."""
    first = next((cell for cell in map(str.strip, sample) if cell.lower() not in NO_NUMBER), "")
    if _VAGUE.fullmatch(first) and not LIKE_A_NUMBER.fullmatch(first):
        return re.search(r"\b(date|datum|fecha|дата)\b(?<!to date)", name_words(name)) is not None
    return bool(LIKE_A_NUMBER.fullmatch(first) and _DATE_NAME.search(name_words(name)))


def as_dates(tally: Tally, conventions: Conventions, dated: bool) -> Column | None:
    """`dated` lets numbers be dates, if nearly all of them can be."""
    if not dated and tally.share(LIKE_A_DATE) < 0.3:
        return None
    name, cells, weights = quote(tally.name), tally.cells, tally.weights
    dates = read_dates(cells)
    if _TWO_PARTS.fullmatch(cells[int(np.argmax(weights > 0))].as_py()) and lacks_a_year(cells.filter(weights > 0)):
        text = (
            f"The dates in {name}, such as {tally.example(weights > 0)[0]}, do not show their year. Write it in full."
        )
        return Column("date", dates.day_first, problem=(text, None))
    # 0 or 99999999 may stand for no date, but 2020.35 shows that 2020.10 is no month.
    if dated and weights[misfits := ~dates.read & matches(cells, r"^[0-8][\d.]{5}")].sum() > 0.05 * weights.sum():
        if not matches(cells.filter(weights > 0), f"^{_SHORT}$").all():
            return None
        text = f"In {name}, {tally.example(misfits)[0]} looks like a date with a short year. Write the year in full"
        return Column("date", dates.day_first, problem=(f"{text}, or rename the column if it holds amounts.", None))
    if not tally.mostly(dates.read) or (not dated and matches(cells.filter(dates.read), r"^\d+[.,]?\d*$").all()):
        return None
    return _undo_swaps(tally, dates, _settle_order(tally, dates, conventions.dates))


def _settle_order(tally: Tally, dates: Dates, chosen: str | None) -> Column:
    """Each style of date has the order that it shows, else the user's. Where there is one style, the user's wins."""
    in_question = dates.in_question & (tally.weights > 0)
    if not in_question.any():
        return Column("date", dates.day_first, dates=chosen)
    name, style = quote(tally.name), styles(tally.cells)
    groups = [in_question & (style == one) for one in np.unique(style[in_question])]
    values, examples = dates.day_first.copy(), {}
    for group in groups:
        shown, example = dates.order_shown(group), tally.example(group)[0]
        if re.search(r"\d\. ?\d+\. ?\d\d", example) and not tally.share(r"^\d\d?[-/]\d"):
            order: str | None = shown or "day-first"
        else:
            order = (shown or chosen) if len(groups) > 1 else (chosen or shown)
        if order is None:
            others = " Dates in another style there may have another order." * (len(groups) > 1)
            text = f"The dates in {name}, such as {example}, do not show whether the day or the month comes first."
            return Column("date", values, problem=(f"{text}{others} Set dates to day-first or month-first.", "dates"))
        values[group], examples[order] = dates.values(order)[group], example
    if len(examples) == 1:
        return Column("date", values, dates=next(iter(examples)))
    text = f"In {name}, dates like {examples['day-first']} are read day first, and those like {examples['month-first']}"
    return Column("date", values, notices=(Notice(f"{text} month first."),))


def _undo_swaps(tally: Tally, dates: Dates, column: Column) -> Column:
    """A spreadsheet that expects the other order makes 2021-04-01 of 1/4/2021, and leaves 1/16/2021 as text."""
    left = dates.in_question & (tally.weights > 0)
    if np.count_nonzero(left) < 2 or not np.isnan(dates.day_first + dates.month_first)[left].all():
        return column
    made = dates.read & (tally.weights > 0) & matches(tally.cells, r"^\d{4}-")
    values = column.values.copy()
    values[made] = swapped(values[made])
    if made.sum() < 3 or np.isnan(values[made]).any():
        return column
    if made.sum() < 8 and not np.ptp(values[made | left]) < np.ptp(column.values[made | left]):
        return column  # So few days could all be early in their months by chance.
    cell, place = tally.example(made & (values != column.values))
    text = (
        f"In {quote(tally.name)}, a spreadsheet seems to have exchanged day and month wherever it could, and left "
        f"dates such as {tally.example(left)[0]} as text. That is undone: {cell} is read as {show_date(values[place])}."
    )
    return replace(column, values=values, notices=(*column.notices, Notice(text, warning=True)))


def as_durations(tally: Tally) -> Column | None:
    if tally.share(LIKE_A_DURATION) < 0.3:
        return None
    durations = read_durations(tally.cells)
    read = durations.read & (tally.weights > 0)
    if not tally.mostly(read) or (durations.units == 1 and durations.worded[read].all()):  # "5 min" is a number.
        return None
    name, clock = quote(tally.name), durations.clock(tally.weights)
    values, unit = durations.values(clock), clock.name
    pairs = read & ~np.isnan(durations.pairs)
    if pairs[read].all():
        unit = ""  # Nothing says whether 5:30 is minutes or hours.
    forms, telling = (pairs, read & ~pairs), values % 1 > 0
    shown = (tally.example(form & telling if (form & telling).any() else form) for form in forms if form.any())
    examples = " and ".join(f"{cell} is {values[place]:.6g}" for cell, place in shown)
    notices = [Notice(f"{name} is read in {unit or 'the unit of its first field'}: {examples}.")]
    if _passes_midnight(values[read]) and unit in ("", "hours"):
        text = f"In {name}, times after midnight count as the earliest. If 0:30 is late at night, write it as 24:30."
        notices.append(Notice(text, warning=True))

    plain = ~read & (tally.weights > 0) & matches(tally.cells, r"^\d+(?:[.,]\d+)?$")
    if plain.any():  # 58.3 beside 1:02.5 is seconds, but 8 beside 7:30 is hours.
        numerals = read_numerals(tally.cells.filter(plain))
        numbers = np.fmin(numerals.with_point, numerals.with_comma)
        values[plain] = numbers / 60 if is_nearer(numbers / 60, numbers, values[read]) else numbers
        cell, place = tally.example(plain)
        text = f"{name} also has plain numbers: {cell} is read as {values[place]:.6g}."
        notices += [Notice(text, warning=True)] * bool(numbers.any())
    return Column("number", values, notices=tuple(notices), unit=unit, clock=clock)


def _passes_midnight(hours: Floats) -> bool:
    late, early = (hours >= 18) & (hours <= 24), hours < 6
    return bool(late.any() and early.any() and (late | early).all())
