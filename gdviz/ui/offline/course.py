"""The file itself: each slide's words as HTML, and its prepared runs. `course.js` shows one slide at a time."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from gdviz import progress
from gdviz.errors import InputError
from gdviz.exports import bundle
from gdviz.lessons.course import Lesson, Slide
from gdviz.lessons.presets import SAMPLES
from gdviz.text import count
from gdviz.ui.offline.prepared import Prepared, prepare
from gdviz.words import marked_up

_KEYS = "Keys: PgDn or N for the answer and then the next slide, PgUp or P to go back, A answer, Space play, F present."

# The parts are named as Streamlit names them on the Lessons page, so that one style sheet serves both.
_BODY = """<div data-testid="stLayoutWrapper"><div class="st-key-lesson-words">
<nav><select id="contents" aria-label="Go to a slide">{contents}</select>
<button id="previous">Previous</button><button id="reveal">Reveal</button><button id="next">Next</button></nav>
<div id="slide"></div>
<div class="gd-live"><div id="choices"></div>
<div class="st-key-lesson-caveat"><p id="caveat"></p><button id="original"></button></div></div>
</div></div>
<main id="player" class="st-key-player">{waiting}</main>
<div id="notices"></div>
<p class="gd-notice" id="keys">{keys}</p>
{footer}
{slides}"""
_SLIDE = """<template data-slide="{facts}">
<div class="gd-slide-title"><small>{where}</small><h2>{title}</h2></div>
<div class="gd-slide gd-opens-{opens}{kind}"><div><p>{text}</p><p class="gd-question">{question}</p></div>\
<div class="gd-answer" aria-live="polite"><p>{answer}</p></div></div>
</template>
"""


@dataclass(frozen=True)
class OfflineCourse:
    html: str
    contents: str  # what it gives away of the author's tables


def _contents(slides: Sequence[Slide], held: Sequence[str]) -> str:
    if not (held := [text for text in dict.fromkeys(held) if text]):
        return "It holds the slides and their runs, and no table but gdviz's own samples."
    own = [slide for slide in slides if slide.table]
    filtered = any(getattr(slide.settings, "where", ()) or "where" in slide.live for slide in own)
    named = "file" if any("sheet" in slide.live for slide in own) else "file or sheet"
    return (
        f"It holds the slides, their runs, and {'; '.join(held)}.{' It may hold the filters as typed.' * filtered}"
        f" It holds no other column of the author's, and not the name of a table's {named}."
    )


def _slide(lesson: Lesson, index: int, prepared: Prepared, payloads: dict[str, int]) -> str:
    """Its payloads are added to those of the file, unless another slide has the very same."""
    slide = lesson.slides[index]
    facts = {
        "name": f"{lesson.name}-{index + 1}",
        "opens": slide.opens,
        "asks": bool(slide.question or slide.answer),
        "credit": SAMPLES[slide.sample].credit if slide.sample else "",
        "controls": prepared.controls,
        "variants": [
            {"picks": own.picks, "place": own.place, "payload": payloads.setdefault(own.payload, len(payloads))}
            for own in prepared.variants
        ],
    }
    return _SLIDE.format(
        facts=escape(json.dumps(facts)),
        where=escape(f"{lesson.number}. {lesson.title} · {index + 1} of {len(lesson.slides)}" if lesson.title else ""),
        title=escape(slide.title),
        opens=slide.opens,
        kind=" gd-with-exercise" * bool(slide.exercise),
        **{part: marked_up(getattr(slide, part)) for part in ("text", "question", "answer")},
    )


def _listed(lesson: Lesson) -> str:
    names = (f"{lesson.number}.{index} {slide.title}" for index, slide in enumerate(lesson.slides, 1))
    options = "".join(f"<option>{escape(name)}</option>" for name in names)
    return f'<optgroup label="{escape(lesson.title)}">{options}</optgroup>'


def offline_course(lessons: Sequence[Lesson], report: Callable[[str, float], None] = progress.report) -> OfflineCourse:
    """`report` hears which slide is being run, and how much of the whole is done."""
    stops = [(lesson, index) for lesson in lessons for index in range(len(lesson.slides))]
    payloads: dict[str, int] = {}
    slides, held = [], []
    for done, (lesson, index) in enumerate(stops):

        def report_share(share: float, done: int = done) -> None:
            report(f"Running slide {done + 1} of {len(stops)}", (done + share) / len(stops))

        try:
            prepared = prepare(lesson.slides[index], report_share)
        except InputError as error:
            raise InputError(f"Slide {index + 1} of lesson {lesson.number} cannot be run. {error}") from None
        slides.append(_slide(lesson, index, prepared, payloads))
        held += [variant.held for variant in prepared.variants]
    report(f"Running slide {len(stops)} of {len(stops)}", 1.0)
    contents = _contents([lesson.slides[index] for lesson, index in stops], held)
    body = _BODY.format(
        contents="".join(map(_listed, lessons)),
        waiting=bundle.WAITING,
        keys=_KEYS,
        footer=bundle.footer(contents),
        slides="".join(slides),
    )
    title = (len(lessons) == 1 and lessons[0].title) or f"Gradient descent, in {count(len(lessons), 'lesson')}"
    sheets = "page-lessons.css", "course.css"
    return OfflineCourse(bundle.document(title, "gd-course", body, "course.js", list(payloads), sheets), contents)
