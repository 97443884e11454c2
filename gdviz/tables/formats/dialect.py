"""Which character separates the cells of a text."""

import re

from gdviz.tables.choices import SEPARATORS

DECLARED = re.compile(rb'(?i)"?sep=([,;\t| ])"?[,;\t]*\n')
_QUOTED = re.compile(r'"(?<![^,;\t| \n]")(?:[^"]++|"")*+"')
_NUMBER = re.compile(r"\d(?<!\w\d)")
_WORDS = re.compile(r"[^,;\t| 1]+")


def find_separator(head: bytes, first_line: int) -> str:
    """The separator, from a few lines of numbers in the middle of the head and the line of words above them."""
    if declared := DECLARED.match(head):
        return declared[1].decode()
    lines = _QUOTED.sub("0", head.decode().split("\n", first_line - 1)[-1]).split("\n")
    numbered = [at for at, line in enumerate(lines) if _NUMBER.search(line) and not line.startswith("# ")]
    middle = (numbered or list(range(len(lines))))[max(0, len(numbered) // 2 - 1) :][:3]
    heading = next(([line] for line in reversed(lines[: middle[0]]) if line.strip() and not _NUMBER.search(line)), [])
    # The sniffer is shown only the arrangement of the candidates: units and symbols lead it astray.
    sample = [_outline(line) for line in (*heading, *(lines[at] for at in middle))]
    marks = [mark for mark in SEPARATORS.values() if 2 * sum(mark in line for line in sample) > len(sample)]
    marks = [mark for mark in marks if len({line.count(mark) for line in sample}) == 1] or marks
    if len(marks) < 2:
        return marks[0] if marks else ","

    import clevercsv  # slow to import

    dialect = clevercsv.Detector().detect("\n".join(sample), marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


def _outline(line: str) -> str:
    """A line with each number as 1, and each word as a. Spaces go, where other separators are plain to see."""
    line = line[:400].strip(" ")
    if re.search(r"\d  +\d", line):  # Aligned columns, among which a tab is one more space.
        line = line.replace("\t", " ")
    line = _WORDS.sub("a", re.sub(r"[^,;\t| ]*\d[^,;\t| ]*", "1", line))
    return re.sub(" +", "" if re.search(r"[;\t|]|[^1],|,[^1]", line) else " ", line)
