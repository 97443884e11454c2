"""The headers of several lines that survey tools write."""

import re
from collections import Counter
from collections.abc import Sequence

from gdviz.tables.cells import fold, tidy

_ANY_ANSWER = ("response", "open-ended response")
_RESPONDENT = re.compile(r"(?i)respondent[ _]?id")


def survey_header(rows: Sequence[Sequence[str]]) -> tuple[int, int, list[str]] | None:
    """The row of names, the first row below the whole header, and the names. None for any other file."""
    for place in range(1, min(len(rows), 6)):
        above, row = rows[place - 1], rows[place]
        if len(above) != len(row) or len(row) < 2:
            continue
        if row[0].startswith(('{"ImportId"', "{'ImportId'")):  # Qualtrics: tags, then questions, then these.
            header = place - 2 if place > 1 and len(rows[place - 2]) == len(row) else place - 1
            return header, place + 1, [tidy(cell) for cell in rows[header]]
        if _is_answer_line(above, row) and not any(sum(map(bool, title)) > 1 for title in rows[: place - 1]):
            return place - 1, place + 1, _answer_names([tidy(cell) for cell in above], [tidy(cell) for cell in row])
    return None


def _is_answer_line(questions: Sequence[str], row: Sequence[str]) -> bool:
    """SurveyMonkey's second line says what kind of answer, or which part of a question, each column holds."""
    if row[0]:
        return all(not cell or fold(cell) in _ANY_ANSWER for cell in row)
    return bool(questions[0]) and bool(_RESPONDENT.fullmatch(questions[0]) or {*map(fold, row)} & {*_ANY_ANSWER})


def _answer_names(questions: list[str], parts: list[str]) -> list[str]:
    """A question names its column, unless it has several parts: then each part does, with the question if need be."""
    names, question, repeats = [], "", Counter(parts)
    for own, following, part in zip(questions, [*questions[1:], "the end"], parts, strict=True):
        question = own or question
        if not part or fold(part) in _ANY_ANSWER or (own and following):
            names.append(own)
        else:
            names.append(part if repeats[part] == 1 else f"{question} {part}")
    return names
