"""Writing a saved file: a zip of lessons and their tables. One view by itself is a lesson with no title."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from pathlib import PurePath
from typing import Any

import tomli_w

from gdviz import limits
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.lessons.course import FORMAT, WORDS, Lesson, Opening, Slide, TableFile
from gdviz.lessons.own_tables import Held, on_snapshot, select, snapshot
from gdviz.settings import CompareSettings, ExploreSettings, View
from gdviz.settings.schema import Schema

ONLY_DATA = "A saved file holds only data, so it cannot hold a Python function or an update rule of your own."
_ALWAYS = (*WORDS, "live")
_NO_TABLE = "It holds no table of your own."


def slide_of(settings: CompareSettings | ExploreSettings, view: View, kept: Iterable[Any] = ()) -> Slide:
    """A view with no words, and no table yet."""
    return Slide("", "", "", "", None, settings, view, tuple(kept), (), None, (), {}, Opening.END)


def with_table(slide: Slide, race: Comparison, name: str, all_columns: bool) -> tuple[Slide, Held]:
    """The slide on a snapshot of the race's table, edits and all."""
    held = select(race.table, name, [slide], all_columns)
    file = snapshot(race.table, name, held.columns, race.settings.missing, race.dataset.unedited_lines)
    return on_snapshot(slide, race.table, file, held.columns), held


def alone(slide: Slide) -> list[Lesson]:
    return [Lesson(1, "view", "", 0, False, (slide,))]


def lone_view(lessons: Sequence[Lesson]) -> Slide | None:
    """The view, if these are what `alone` makes."""
    return lessons[0].slides[0] if len(lessons) == len(lessons[0].slides) == 1 and not lessons[0].title else None


def contents(holdings: Sequence[Held]) -> str:
    return " ".join(dict.fromkeys(map(str, holdings))) or _NO_TABLE


def _plain(value: Any) -> Any:
    """As TOML has it. A dataclass's fields are left out where they are at their defaults."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Schema):
        return _plain(value.chosen())
    if is_dataclass(value):
        own = {item: getattr(value, item.name) for item in fields(value) if item.compare}
        return _plain({item.name: v for item, v in own.items() if item.default is MISSING or v != item.default})
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if callable(value):
        raise InputError(ONLY_DATA)
    return value


def _slide_keys(slide: Slide, paths: Mapping[TableFile, str]) -> dict[str, Any]:
    """TOML has no null, so a kept run's `[]` stands for a setting that is automatic in it and not in its slide."""
    keys = _plain(slide) | {"table": slide.table and paths[slide.table]}
    keys["kept"] = [
        {
            name: [] if value is None else _plain(value)
            for name in run.specs()
            if (value := getattr(run, name)) != getattr(slide.settings, name)
        }
        for run in slide.kept
    ]
    return {key: value for key, value in keys.items() if key in _ALWAYS or value not in (None, "", [], {})}


def _paths(lessons: Sequence[Lesson]) -> dict[TableFile, str]:
    """Names that any system can unpack, and that differ."""
    paths: dict[TableFile, str] = {}
    for table in dict.fromkeys(slide.table for lesson in lessons for slide in lesson.slides if slide.table):
        path = f"tables/{_safe(table.name)}"
        taken = path.lower() in map(str.lower, paths.values())
        paths[table] = f"tables/{len(paths) + 1}/{PurePath(path).name}" if taken else path
    return paths


def _safe(name: str) -> str:
    return re.sub(r"[^\w .-]", "_", name)[-100:].strip(" .") or "table"


def saved_file(lessons: Sequence[Lesson]) -> bytes:
    """What could not be opened again is refused now."""
    paths = _paths(lessons)
    members = {path: table.data for table, path in paths.items()}
    for lesson in lessons:
        head = {"title": lesson.title, "minutes": lesson.minutes or None, "first_lecture": lesson.first_lecture or None}
        slides = [_slide_keys(slide, paths) for slide in lesson.slides]
        text = tomli_w.dumps(_plain({"format": FORMAT} | head) | {"slides": slides}).encode(errors="replace")
        if len(text) > limits.LESSON_BYTES:
            raise InputError(f"A lesson is at most {limits.LESSON_BYTES // 2**20} MB of text. Shorten its words.")
        members[f"{lesson.number:02}-{_safe(lesson.name)}.toml"] = text
    if sum(map(len, members.values())) > limits.FILE_BYTES:
        raise InputError(
            f"A saved file holds at most {limits.FILE_BYTES // 2**20} MB. Use fewer columns or tables."
            f"{limits.share_note('FILE_BYTES')}"
        )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, data in sorted(members.items()):
            about = zipfile.ZipInfo(path)  # with no date, so that the same work gives the same bytes
            about.external_attr = 0o644 << 16
            archive.writestr(about, data, zipfile.ZIP_STORED if path.endswith(".parquet") else zipfile.ZIP_DEFLATED)
    return file.getvalue()
