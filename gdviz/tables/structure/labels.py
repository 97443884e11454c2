"""The words that label a row as a summary of others."""

import re

from gdviz.tables.cells import fold, shape, tidy
from gdviz.tables.structure.layout import Pattern, Row

_WORDS = {
    "possible": r"(?:points?|marks?|score) (?:possible|available)|possible(?: points| marks)?|out of|full marks"
    r"|max(?:imum|\.)? (?:points|marks?|scores?|grade|possible)|weight(?:ing)?s?|units",
    "total": r"(?:sub-?|sub )?totals?|totale[sn]?|totaal|totalt|sum|summe|somme|suma|soma|gesamt|insgesamt|gesamtsumme"
    r"|razem|celkem|spolu|ukupno|yhteensä|toplam|összesen|i alt|jumlah|σύνολο|итого|всего|разом|合计|合計"
    r"|总计|総計|합계|all|overall",
    "mean": r"averages?|avg|mean|durchschnitt|mittelwert|moyenne|promedio|m[eé]dia|gemiddelde"
    r"|medel(?:värde)?|gennemsnit|gjennomsnitt|keskiarvo|średnia|průměr|átlag|ortalama|среднее|平均值?|평균",
    "median": "median|50%",
    "min": "min|minimum|lowest",
    "max": "max|maximum|highest",
    "spread": r"std|sd|sem|st(?:andar)?d?\.? ?dev(?:iation|p)?|variance|standard error",
    "count": "count|n",
    "other": "mode|range|25%|75%",
}
_SCOPE = r"(?:(?:class|course|grand|overall|group|column|section|cohort) )?"
_OF = r"(?: (?:scores?|grades?|marks?|points|of .*|for .*|all .*|\(.*\)))?"
_LABEL = re.compile("|".join(f"(?P<{key}>{_SCOPE}(?:{words}){_OF})" for key, words in _WORDS.items()))
_GROUP_LABEL = re.compile(r"(?P<total>.+ (?:sub)?total|(?:sub)?total\b.+)|(?P<mean>.+ (?:average|avg)|average .+)")
# Also the names of people, places and things.
_EVERYDAY = re.compile(r"max|min|mean|sum|suma|soma|somme|all|n|sd|sem|count|mode|range|m[eé]dia|weight|\d\d%")
_MARKS = re.compile(r"\b(?:max|maximum|highest|points?|pts|marks|scores?|key|barème)\b|punkt|\bpunt[oi]|poss?ib")

ANYWHERE = r"(?i)total|average|sum|gesamt|mean|avg"  # What is looked for away from the ends of a table.
RATINGS = frozenset({"good", "poor", "high", "low", "excellent", "bad", "fair"})


def statistic_of(label: str) -> str:
    """What a label says that its row holds, such as "total" or "mean". Empty for any other text."""
    key = _key(label)
    match = _LABEL.fullmatch(key) or _GROUP_LABEL.fullmatch(key)
    return str(match.lastgroup) if match else ""


def is_clear(label: str) -> bool:
    """Whether a label can hardly be anything else, as "Class average" cannot, but "Max" and "Total Fitness" can."""
    key = _key(label)
    return bool(_LABEL.fullmatch(key)) and not _EVERYDAY.fullmatch(key)


def speaks_of_marks(label: str) -> bool:
    """Whether a label has a word that a row of full marks might have. It is evidence only beside such numbers."""
    return _MARKS.search(_key(label)) is not None


def find_label(row: Row, pattern: Pattern) -> tuple[int, str] | None:
    """The column and text of a summary's label, if one of the row's first two cells of words is one."""
    places = [at for at, cell in enumerate(row[:100]) if shape(cell) == "text" or (at == 0 and 0 not in pattern.values)]
    return next(((at, tidy(row[at])) for at in places[:2] if statistic_of(row[at])), None)


def _key(label: str) -> str:
    return fold(label).strip(" :.*=_-")
