"""The lessons. Each is one file in this folder, named for its number and its name in links, such as 04-rate.toml.

A lesson's `sample`, `settings`, `view` and `frame` hold for all its slides, unless a slide overrules them.
"""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from gdviz.errors import InputError
from gdviz.lessons.presets import SAMPLES
from gdviz.settings import CompareSettings, ExploreSettings, View

_SHARED: dict[str, Any] = {"sample": None, "settings": {}, "view": {}, "frame": ()}


class Opening(StrEnum):
    """Where the player stands while the class thinks about the question."""

    START = "start"  # the run plays when the answer is revealed
    STILL = "still"  # at the start, where it stays: the slide is not about the run
    END = "end"


@dataclass(frozen=True)
class Slide:
    title: str
    text: str  # here and in the answer, *stars* mark words to stress
    question: str
    answer: str
    sample: str | None  # None on a slide about a function
    settings: CompareSettings | ExploreSettings
    view: View
    kept: tuple[CompareSettings | ExploreSettings, ...]  # runs drawn faintly, to compare with
    panels: tuple[str, ...]  # the panels to draw, in order; empty for all
    frame: tuple[float, ...] | None  # left, right, bottom, top: holds a table's contours still, as a window does
    live: tuple[str, ...]  # the settings that stay open to change
    choices: Mapping[str, tuple[Any, ...]]  # the values on offer, for a live setting that is a row of buttons
    opens: Opening

    def value(self, name: str) -> Any:
        return getattr(self.view if name in View.specs() else self.settings, name)


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    title: str
    minutes: int
    first_lecture: bool
    slides: tuple[Slide, ...]


def _slide(own: dict[str, Any], shared: dict[str, Any]) -> Slide:
    """What is read is taken out of `own`, so that whatever is left is a mistake."""
    sample = own.pop("sample", shared["sample"])
    if sample is not None and sample not in SAMPLES:
        raise InputError(f"There is no sample “{sample}”.")
    blank = CompareSettings() if sample else ExploreSettings()
    settings = blank.changed(**shared["settings"] | own.pop("settings", {}))
    specs, live = settings.specs() | View.specs(), tuple(own.pop("live"))
    if unknown := set(live) - specs.keys():
        raise InputError(f"There is no setting “{min(unknown)}” to keep live.")
    title, text, question, answer = (" ".join(own.pop(key).split()) for key in ("title", "text", "question", "answer"))
    slide = Slide(
        title,
        text,
        question,
        answer,
        sample,
        settings,
        view=View().changed(**shared["view"] | own.pop("view", {})),
        kept=tuple(settings.changed(**changes) for changes in own.pop("kept", ())),
        panels=tuple(own.pop("panels", ())),
        frame=tuple(own.pop("frame", shared["frame"])) or None,
        live=live,
        choices={name: tuple(map(specs[name].parse, values)) for name, values in own.pop("choices", {}).items()},
        opens=Opening(own.pop("opens", Opening.START)),
    )
    if own:
        raise InputError(f"A slide has no key “{min(own)}”.")
    return slide


def read_lesson(path: Path) -> Lesson:
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        number, name = path.stem.split("-", 1)
        shared = {key: data.pop(key, default) for key, default in _SHARED.items()}
        slides = tuple(_slide(own, shared) for own in data.pop("slides"))
        lesson = Lesson(
            int(number), name, data.pop("title"), data.pop("minutes"), data.pop("first_lecture", False), slides
        )
        if data:
            raise InputError(f"A lesson has no key “{min(data)}”.")
    except KeyError as error:
        raise InputError(f"{path.name}: “{error.args[0]}” is missing.") from None
    except (InputError, ValueError) as error:
        raise InputError(f"{path.name}: {error}") from None
    return lesson


LESSONS = {lesson.name: lesson for lesson in map(read_lesson, sorted(Path(__file__).parent.glob("[0-9]*-*.toml")))}
FIRST_LECTURE = tuple(lesson for lesson in LESSONS.values() if lesson.first_lecture)
