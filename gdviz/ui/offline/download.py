"""The offline course for a visitor of the dashboard, where a whole class may ask for it at once."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from gdviz import limits, progress
from gdviz.errors import InputError
from gdviz.lessons.course import LESSONS, Lesson
from gdviz.ui.offline.course import offline_course
from gdviz.ui.offline.prepared import effort
from gdviz.ui.server.shared import SHARED


def _made(lessons: Sequence[Lesson]) -> tuple[bytes, str]:
    course = offline_course(lessons)
    return course.html.encode(), course.contents


def _built_in(names: tuple[str, ...]) -> tuple[bytes, str]:
    file, contents = SHARED.get(("course", names)), SHARED.get(("contents", names))
    if not (file and contents):
        file, text = _made([LESSONS[name] for name in names])
        SHARED.put(("course", names), file)
        SHARED.put(("contents", names), contents := text.encode())
    return file, contents.decode()


@cache
def _turn(_names: tuple[str, ...]) -> threading.Lock:
    return threading.Lock()


def _check_work(lessons: Sequence[Lesson]) -> None:
    slides, seconds = [slide for lesson in lessons for slide in lesson.slides], 0.0
    for done, slide in enumerate(slides, 1):
        progress.report("Looking through the slides", done / len(slides))
        with suppress(InputError):  # making the file names the slide that cannot be run
            seconds += effort(slide)
        advice = "Send fewer lessons at a time, or leave fewer controls on the slides."
        limits.check_work("JOB_SECONDS", seconds, f"This course, up to slide {done} of {len(slides)},", advice)


def course_file(lessons: Sequence[Lesson]) -> tuple[bytes, str]:
    """The file, and what it holds. Built-in lessons are made once for everyone, and so take nobody's share."""
    if any(LESSONS.get(lesson.name) is not lesson for lesson in lessons):
        if math.isfinite(limits.JOB_SECONDS):
            _check_work(lessons)
        return _made(lessons)
    turn = _turn(names := tuple(lesson.name for lesson in lessons))
    while not turn.acquire(timeout=0.1):
        progress.report("Another visitor is making the same file")
    try:
        return _built_in(names)
    finally:
        turn.release()
