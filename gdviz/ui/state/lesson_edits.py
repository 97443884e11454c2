"""Each change that can be made to the visitor's own lessons. The place follows the slide that was changed."""

from collections.abc import Sequence
from dataclasses import replace

from gdviz.lessons.course import WORDS, Lesson, Opening, Slide
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.own_lessons import OwnLessons
from gdviz.words import Words


def take_in(place: Place, lessons: Sequence[Lesson]) -> None:
    own = place.own.adding(replace(lesson, title=lesson.title or lesson.name) for lesson in lessons)
    place.show_own(own, own.lessons[-len(lessons)].name, 0)


def copy_lesson(place: Place) -> None:
    take_in(place, [replace(place.lesson, number=1, first_lecture=False)])
    place.editing = True


def finish(place: Place) -> None:
    """The slide is then as a class will first see it, and what was deleted is gone for good."""
    place.editing, place.own = False, OwnLessons(place.own.lessons)
    place.go(place.lesson, place.index)


def retitle(place: Place, title: str) -> None:
    place.show_own(place.own.revising(replace(place.lesson, title=title)), place.lesson.name, place.index, True)


def _put(place: Place, lesson: Lesson, slides: Sequence[Slide], index: int, can_undo: bool = False) -> None:
    place.show_own(place.own.revising(replace(lesson, slides=tuple(slides)), can_undo), lesson.name, index)


def append_slide(place: Place, lesson: Lesson, slide: Slide) -> None:
    _put(place, lesson, [*lesson.slides, slide], len(lesson.slides))


def replace_slide(place: Place, slide: Slide, can_undo: bool = False) -> None:
    slides = list(place.lesson.slides)
    slides[place.index] = slide
    _put(place, place.lesson, slides, place.index, can_undo)


def move_slide(place: Place, way: int) -> None:
    slides, there = list(place.lesson.slides), max(place.index + way, 0)
    slides.insert(there, slides.pop(place.index))
    _put(place, place.lesson, slides, there)


def delete_slide(place: Place) -> None:
    slides = [slide for index, slide in enumerate(place.lesson.slides) if index != place.index]
    _put(place, place.lesson, slides, place.index, can_undo=True)


def remove_lesson(place: Place) -> None:
    _put(place, place.lesson, [], 0, can_undo=True)
    place.editing = False


def undo(place: Place) -> None:
    if (earlier := place.own.earlier) is not None:
        changed = next((lesson for lesson in earlier if lesson not in place.own.lessons), place.lesson)
        place.show_own(OwnLessons(earlier), changed.name, place.index if changed.name == place.lesson.name else 0)


def worded(slide: Slide, words: Words) -> Slide:
    """A run waits for a question, and stands finished where there is none."""
    opens = slide.opens
    if bool(words.question) != bool(slide.question) and opens is not Opening.STILL:
        opens = Opening.START if words.question else Opening.END
    return replace(slide, title=words.title, text=words.text, question=words.question, answer=words.answer, opens=opens)


def reword(place: Place, serial: int, name: str, text: str) -> None:
    """Typing can reach the server after the click that ended it, so it names its slide, wherever that is by now."""

    def changed(slide: Slide) -> Slide:
        if slide.serial != serial:
            return slide
        if name in WORDS:
            return worded(slide, replace(Words.of(slide), **{name: text}))
        slide = replace(slide, task=text) if name == "task" else replace(slide, goal=text)
        return replace(slide, opens=Opening.END) if slide.exercise else slide  # reading the exercise checks it

    own = OwnLessons(tuple(replace(lesson, slides=tuple(map(changed, lesson.slides))) for lesson in place.own.lessons))
    if place.is_own:
        place.show_own(own, place.lesson.name, place.index, keep_state=name in WORDS)
    else:
        place.own = own
