"""The lessons that one visitor has written or opened."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import count

from gdviz import limits
from gdviz.errors import InputError
from gdviz.lessons.course import LESSONS, SERIALS, Lesson, TableFile


@dataclass(frozen=True, eq=False)
class OwnLessons:
    lessons: tuple[Lesson, ...] = ()
    earlier: tuple[Lesson, ...] | None = None  # as they were, if the last change took something away

    def find(self, name: str | None) -> Lesson | None:
        return next((lesson for lesson in self.lessons if lesson.name == name), None)

    def tables(self) -> list[TableFile]:
        slides = (slide for lesson in (*self.lessons, *(self.earlier or ())) for slide in lesson.slides)
        return list(dict.fromkeys(slide.table for slide in slides if slide.table))

    def adding(self, new: Iterable[Lesson]) -> "OwnLessons":
        """Each goes last, under a name that no other has. Nothing is ever replaced."""
        lessons = list(self.lessons)
        for lesson in new:
            taken = {*LESSONS, *(own.name for own in lessons)}
            names = (lesson.name + f"-{copy}" * (copy > 1) for copy in count(1))
            number = max(lesson.number, lessons[-1].number + 1 if lessons else 0)
            slides = tuple(replace(slide, serial=next(SERIALS)) for slide in lesson.slides)
            name = next(name for name in names if name not in taken)
            lessons.append(replace(lesson, name=name, number=number, slides=slides))
        return _checked(OwnLessons(tuple(lessons)))

    def revising(self, lesson: Lesson, can_undo: bool = False) -> "OwnLessons":
        """With this in place of the lesson of its name. A lesson goes with its last slide."""
        lessons = (lesson if own.name == lesson.name else own for own in self.lessons)
        return _checked(OwnLessons(tuple(own for own in lessons if own.slides), self.lessons if can_undo else None))


def _checked(own: OwnLessons) -> OwnLessons:
    if len(own.lessons) > limits.LESSONS:
        raise InputError(f"A tab holds at most {limits.LESSONS} lessons of your own.")
    if any(len(lesson.slides) > limits.SLIDES for lesson in own.lessons):
        raise InputError(f"A lesson has at most {limits.SLIDES} slides. Start a new lesson.")
    if sum(len(table.data) for table in OwnLessons(own.lessons).tables()) > limits.FILE_BYTES:
        raise InputError(
            f"The tables of your lessons may come to {limits.FILE_BYTES // 2**20} MB in all."
            f"{limits.share_note('FILE_BYTES')}"
        )
    return own
