"""What a whole column of numbers means: which mark is the decimal one, and what unit they share."""

import re
from dataclasses import replace

import numpy as np

from gdviz.notices import Notice, Remedy
from gdviz.tables.cells import CURRENCY, DIGITS, LETTERS, Mask, is_nearer, matches, quote, tidy
from gdviz.tables.columns.annotated import are_notes, without_notes
from gdviz.tables.columns.column import Column, Conventions, Tally
from gdviz.tables.columns.numerals import Numerals, are_hundreds, read_numerals

_LIKE_A_NUMBER = rf"^[^{LETTERS}]*{CURRENCY}?[^{LETTERS}]*[{DIGITS}]|[(=-] ?\d\d?\)?$"
_CONTINENTAL_MONEY = re.compile(r"(?i)[€₺₫]|r\$|(?<![a-z])(?:euros?|eur|kr|kč|zł|tl|dkk|nok|sek)\b")


def as_numbers(tally: Tally, conventions: Conventions) -> Column | None:
    if tally.share(_LIKE_A_NUMBER) < 0.2:
        return None
    numerals, noted = _numerals(tally)
    column = _settle_decimal(tally, numerals, conventions)
    read = ~np.isnan(column.values) & (tally.weights > 0)
    if not tally.mostly(read):
        return None
    if (noted & read).any():
        cell, place = tally.example(noted & read)
        text = f"{quote(tally.name)} is read without its labels or flags: {cell} is {column.values[place]:.15g}."
        column = replace(column, notices=(*column.notices, Notice(text)))
    return _settle_unit(tally, numerals, column, read)


def _numerals(tally: Tally) -> tuple[Numerals, Mask]:
    """The cells as numbers, and which of them had a label or a flag taken off."""
    numerals = read_numerals(tally.cells)
    unread = np.isnan(numerals.with_point) & np.isnan(numerals.with_comma) & (tally.weights > 0)
    if unread.any() or not all(re.fullmatch(f"{CURRENCY}?|%", unit) for unit in numerals.units):
        bare, noted = without_notes(tally.cells)
        if are_notes(tally.cells, bare, noted, tally.weights):
            return read_numerals(bare), noted
    return numerals, np.zeros(len(unread), bool)


def _settle_decimal(tally: Tally, numerals: Numerals, conventions: Conventions) -> Column:
    """Choose the decimal mark: the user's, else the one that the column shows, else the one that the table shows."""
    column = Column("number", numerals.with_point, decimal=conventions.decimal)
    points, commas = numerals.votes()
    if column.decimal is None and (points or commas):
        text = f"{quote(tally.name)} mixes decimal points and decimal commas; both are read."
        notices = (Notice(text, warning=True),) if points and commas else ()
        column = replace(column, decimal="point" if points >= commas else "comma", notices=notices)
    elif column.decimal is None and numerals.unsure.any():
        column = _thousands_or_decimals(tally, numerals, conventions)
    values, others = numerals.with_point, numerals.with_comma
    if column.decimal == "comma":
        values, others = others, values
    if conventions.decimal is None or conventions.separator is None:
        values = np.where(np.isnan(values), others, values)
    return replace(column, values=values)


def _thousands_or_decimals(tally: Tally, numerals: Numerals, conventions: Conventions) -> Column:
    """For a column in which every mark has three digits after it, as in 1,234."""
    (cell, first), name = tally.example(numerals.unsure), quote(tally.name)
    point, comma = numerals.with_point[first], numerals.with_comma[first]
    dotted, mark = "," not in cell, conventions.decimal_elsewhere()
    unmarked = numerals.with_point[~numerals.unsure & (tally.weights > 0)]
    warning = mark is None or (dotted and conventions.separator != "semicolon")
    if are_hundreds(unmarked) and is_nearer(np.array([max(point, comma)]), np.array([min(point, comma)]), unmarked):
        mark = "comma" if dotted else "point"  # 850, 990, 1.050
    elif mark is None and not dotted and re.search("[$£¥₹]", cell):
        mark, warning = "point", False
    elif mark == "point" and dotted and "€" not in cell:
        return Column("number", numerals.with_point, decimal=mark)
    # Three decimals are rare in a price, and so are numbers that all end in a needless 0.
    rounded = conventions.separator == "semicolon" and matches(tally.cells.filter(numerals.unsure), "0$").all()
    if mark is None and (not dotted or rounded or _CONTINENTAL_MONEY.search(f"{cell} {tally.name}")):
        text = (
            f"In {name}, {cell} could be {point:.15g} or {comma:.15g}, and nothing in the table says which. "
            f"Set decimal to point for {point:.15g}, or to comma for {comma:.15g}."
        )
        return Column("number", numerals.with_point, problem=(text, "decimal"))
    other, value, instead = ("point", comma, point) if mark == "comma" else ("comma", point, comma)
    text = f"In {name}, {cell} is read as {value:.15g}; with a decimal {other} it would be {instead:.15g}."
    notice = Notice(text, Remedy(f"Use a decimal {other}", {"decimal": other}), warning)
    return Column("number", numerals.with_point, notices=(notice,), decimal=mark)


def _settle_unit(tally: Tally, numerals: Numerals, column: Column, read: Mask) -> Column | None:
    """None where the units turn out to be the letters of categories."""
    name, weights = quote(tally.name), tally.weights
    spellings = [re.sub(r"\s|(?<=\w\w)s?\.?$", "", unit).casefold() for unit in numerals.units]
    units, unit_of = np.unique(spellings, return_inverse=True)
    unit_of = unit_of[numerals.unit_of]
    shares = np.bincount(unit_of, weights * read, len(units)) / weights[read].sum()
    bare = (units == "")[unit_of]
    if not (read & ~bare).any():
        return column
    usual = int(np.argmax(shares * (units != "")))
    marked = read & (unit_of == usual)
    cell, place = tally.example(marked)
    unit = tidy(numerals.units[numerals.unit_of[place]])
    other = read & ~bare & ~marked
    if unit == "%" and not other.any() and (mended := _with_fractions(tally, column, marked, read & bare)):
        return mended
    if shares[usual] < 0.5 and weights[read & bare].sum() > weights[read & ~bare].sum():
        if other.any() or not re.fullmatch(f"{CURRENCY}|%", unit):  # A stray "5k" or "3+" is not 5 or 3.
            return replace(column, values=np.where(bare, column.values, np.nan))
    elif weights[other].sum() > 0.1 * weights[read].sum():
        if np.count_nonzero(weights) <= min(20, weights.sum() / 2):  # Classes such as 10A and 10B.
            return None
        text = f"{name} mixes units, as in {cell} and {tally.example(other)[0]}. Put them in one unit."
        return replace(column, problem=(text, None))
    text = f"{name} is read without its {quote(unit)}: {cell} is {column.values[place]:.15g}."
    mixed = bool((read & bare & (column.values != 0)).any()) and not re.fullmatch(CURRENCY, unit)
    notice = Notice(text + " Numbers written without it are taken to be in the same unit." * mixed, warning=mixed)
    return replace(column, values=np.where(other, np.nan, column.values), notices=(*column.notices, notice), unit=unit)


def _with_fractions(tally: Tally, column: Column, percent: Mask, bare: Mask) -> Column | None:
    """42% beside 0.46, on the scale that most rows have. None if the plain numbers are percentages too."""
    plain = column.values[bare]
    if not plain.any() or np.median(np.abs(plain)) > 1 or not is_nearer(100 * plain, plain, column.values[percent]):
        return None
    if tally.weights[percent].sum() > tally.weights[bare].sum():
        values, unit, changed = np.where(bare, 100 * column.values, column.values), "%", bare & (column.values != 0)
    else:
        values, unit, changed = np.where(percent, column.values / 100, column.values), "", percent
    cell, place = tally.example(changed)
    text = f"{quote(tally.name)} mixes percentages and fractions: {cell} is read as {values[place]:.6g}{unit}."
    return replace(column, values=values, notices=(*column.notices, Notice(text, warning=True)), unit=unit)
