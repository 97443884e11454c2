"""Lessons, and reading one. Each is a file named for its number and its name in links, such as 04-rate.toml.

A lesson's `sample` or `table`, `settings`, `view`, `frame` and `axes` hold for each slide that lacks its own.
"""

import math
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import Any

from gdviz import limits
from gdviz.errors import InputError
from gdviz.experiment.exercise import Exercise
from gdviz.lessons.presets import SAMPLES
from gdviz.settings import CompareSettings, ExploreSettings, View
from gdviz.settings.schema import Spec
from gdviz.words import one_paragraph

FORMAT = 2  # the newest that can be read, and the one that is written. A lesson that names none is of format 1.
LESSON_FILE = re.compile(r"([0-9]{1,6})-(.+)\.toml")
WORDS = ("title", "text", "question", "answer")
SERIALS = count()
_KINDS = {str: "text in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table of keys"}
_REQUIRED: Any = object()


class Opening(StrEnum):
    """Where the player stands while the class thinks about the question."""

    START = "start"  # the run plays when the answer is revealed
    STILL = "still"  # at the start, where it stays: the slide is not about the run
    END = "end"


@dataclass(frozen=True)
class TableFile:
    """An author's own table, in any form that gdviz reads."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Slide:
    title: str
    text: str  # here and in the answer, *stars* mark words to stress
    question: str
    answer: str
    sample: str | None  # None on a slide about a function, or about the author's own table
    settings: CompareSettings | ExploreSettings
    view: View
    kept: tuple[CompareSettings | ExploreSettings, ...]  # runs drawn faintly, to compare with
    panels: tuple[str, ...]  # the panels to draw, in order; empty for all
    frame: tuple[float, ...] | None  # left, right, bottom, top: holds a table's contours still, as a window does
    live: tuple[str, ...]  # the settings that stay open to change
    choices: Mapping[str, tuple[Any, ...]]  # the values on offer, for a live setting that is a row of buttons
    opens: Opening
    table: TableFile | None = None
    task: str = ""  # what the student is asked to do, on a slide that is an exercise
    goal: str = ""  # when that is done, such as "arrive within 10"
    axes: tuple[str, ...] = ()  # the class's own words for the two axes of a table's contours
    serial: int = field(default_factory=SERIALS.__next__, compare=False)  # stays with it through edits; never saved

    @property
    def exercise(self) -> Exercise | None:
        return Exercise.read(self.task, self.goal)

    @property
    def on_table(self) -> bool:
        return isinstance(self.settings, CompareSettings)

    def value(self, name: str) -> Any:
        return getattr(self.view if name in View.specs() else self.settings, name)

    def caveat(self, names: Iterable[str]) -> str:
        """What to say beside the slide's words while these settings are no longer its own."""
        specs = self.settings.specs() | View.specs()
        said = (f"{specs[name].label} {in_words(specs[name], self.value(name))}" for name in names)
        return f"These words are for the original: {'; '.join(said)}."


def in_words(spec: Spec, value: Any) -> str:
    """A setting's value, as a class reads it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return "automatic" if value in (None, ()) else re.sub(r"(?<![a-z])-", "−", ", ".join(spec.texts(value)))


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    title: str
    minutes: float
    first_lecture: bool
    slides: tuple[Slide, ...]


def _take(keys: dict[str, Any], key: str, kind: type, default: Any = _REQUIRED) -> Any:
    """What is read is taken out of `keys`, so that whatever is left is a mistake."""
    if key not in keys and default is _REQUIRED:
        raise InputError(f"“{key}” is missing.")
    if key in keys and not isinstance(keys[key], kind):
        raise InputError(f"“{key}” must be {_KINDS[kind]}.")
    return keys.pop(key, default)


def _take_list(keys: dict[str, Any], key: str, kind: type, default: Any = _REQUIRED) -> tuple[Any, ...]:
    items = tuple(_take(keys, key, list, default))
    if not all(isinstance(item, kind) for item in items):
        raise InputError(f"Each item of “{key}” must be {_KINDS[kind]}.")
    return items


def _shared(keys: dict[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that a lesson may give for all its slides, on top of those `above`."""
    if "sample" in keys and "table" in keys:
        raise InputError("Give “sample” or “table”, not both.")
    subject = {} if keys.keys() & {"sample", "table"} else above
    found = {key: _take(keys, key, str, subject.get(key)) for key in ("sample", "table")}
    found |= {key: above.get(key, {}) | _take(keys, key, dict, {}) for key in ("settings", "view")}
    if len(axes := _take_list(keys, "axes", str, above.get("axes", ()))) not in (0, 2):
        raise InputError("“axes” must be two names: across, and up.")
    return found | {"frame": _take(keys, "frame", list, above.get("frame", [])), "axes": axes}


def _frame(edges: list[Any]) -> tuple[float, ...] | None:
    if edges and not (len(edges) == 4 and all(isinstance(edge, int | float) and math.isfinite(edge) for edge in edges)):
        raise InputError("“frame” must be four numbers: left, right, bottom and top.")
    return tuple(edges) or None


def _kept(settings: CompareSettings | ExploreSettings, changes: dict[str, Any]) -> CompareSettings | ExploreSettings:
    """An empty list puts a setting back to its default."""
    return settings.changed(**{name: None if value == [] else value for name, value in changes.items()})


def _slide(own: dict[str, Any], of_lesson: Mapping[str, Any], fetch: Callable[[str], TableFile]) -> Slide:
    shared = _shared(own, of_lesson)
    sample, table = shared["sample"], None if shared["table"] is None else fetch(shared["table"])
    if sample is not None and sample not in SAMPLES:
        raise InputError(f"There is no sample “{sample}”.")
    blank = CompareSettings() if sample or table else ExploreSettings()
    settings = blank.changed(**shared["settings"])
    specs, live = settings.specs() | View.specs(), _take_list(own, "live", str)
    choices = _take(own, "choices", dict, {})
    if unknown := {*live, *choices} - specs.keys():
        raise InputError(f"There is no setting “{min(unknown)}” to keep live.")
    task, goal = (_take(own, key, str, "") for key in ("task", "goal"))
    if is_exercise := Exercise.read(task, goal):
        own.setdefault("question", "")  # the task stands in for it
    title, text, question, answer = (one_paragraph(_take(own, key, str)) for key in WORDS)
    slide = Slide(
        title,
        text,
        question,
        answer,
        sample,
        settings,
        view=View().changed(**shared["view"]),
        kept=tuple(_kept(settings, changes) for changes in _take_list(own, "kept", dict, ())),
        panels=_take_list(own, "panels", str, ()),
        frame=_frame(shared["frame"]),
        live=tuple(dict.fromkeys(live)),
        choices={name: tuple(map(specs[name].parse, _take(choices, name, list))) for name in list(choices)},
        opens=Opening(_take(own, "opens", str, Opening.END if is_exercise else Opening.START)),
        table=table,
        task=task,
        goal=goal,
        axes=shared["axes"],
    )
    if own:
        raise InputError(f"A slide has no key “{min(own)}”.")
    return slide


def parse_lesson(file_name: str, source: bytes, fetch: Callable[[str], TableFile]) -> Lesson:
    """`fetch` gives the table at a path that the lesson names."""
    named = LESSON_FILE.fullmatch(file_name)
    number, name = (int(named[1]), named[2]) if named else (1, Path(file_name).stem)
    try:
        if len(source) > limits.LESSON_BYTES:
            raise InputError(f"A lesson is at most {limits.LESSON_BYTES // 2**20} MB of text.")
        keys = tomllib.loads(source.decode("utf-8-sig"))
        if (version := _take(keys, "format", int, 1)) > FORMAT:
            raise InputError(
                f"It is in format {version}, from a newer gdviz, and this one reads up to {FORMAT}. Upgrade gdviz."
            )
        shared, slides = _shared(keys, {}), _take_list(keys, "slides", dict)
        if not 0 < len(slides) <= limits.SLIDES:
            raise InputError(f"A lesson has from 1 to {limits.SLIDES} slides, not {len(slides):,}.")
        title, minutes = _take(keys, "title", str), keys.pop("minutes", 0)
        if not isinstance(minutes, int | float):
            raise InputError("“minutes” must be a number.")
        first = _take(keys, "first_lecture", bool, False)
        if keys:
            raise InputError(f"A lesson has no key “{min(keys)}”.")
        return Lesson(number, name, title, minutes, first, tuple(_slide(own, shared, fetch) for own in slides))
    except UnicodeError:
        raise InputError(f"{file_name}: It is not UTF-8 text. Save it with that encoding.") from None
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{file_name}: {error}") from None


def _no_table(path: str) -> TableFile:
    raise InputError(f"It needs the table “{path}”. Open the folder or the saved file that holds both.")


def read_lesson(path: Path) -> Lesson:
    """A lesson on samples and functions alone. `opening.read_course` opens those that have tables of their own."""
    return parse_lesson(path.name, path.read_bytes(), _no_table)


LESSONS = {lesson.name: lesson for lesson in map(read_lesson, sorted(Path(__file__).parent.glob("[0-9]*-*.toml")))}
FIRST_LECTURE = tuple(lesson for lesson in LESSONS.values() if lesson.first_lecture)
