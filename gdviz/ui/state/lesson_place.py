"""Where one visitor stands in the lessons, and how Next and Previous move from there. Nothing here draws."""

from copy import copy

from gdviz.lessons.course import FIRST_LECTURE, LESSONS, Lesson, Slide
from gdviz.notices import Notice
from gdviz.ui.state.own_lessons import OwnLessons
from gdviz.ui.state.page_state import Query
from gdviz.ui.state.slide import SlideState, TableSlideState, slide_state

Stop = tuple[Lesson, int]  # a lesson, and the index of one of its slides
_FIRST = next(iter(LESSONS.values()))
_NAMED = LESSONS | {str(lesson.number): lesson for lesson in LESSONS.values()}
_LECTURE = "first-lecture"


class Place:
    def __init__(self) -> None:
        self.lesson, self.index = _FIRST, 0
        self.lecture_only = False
        self.own = OwnLessons()
        self.editing = False  # the visitor's own lessons are shown in the editor
        self._state: SlideState | None = None

    @property
    def slide(self) -> Slide:
        return self.lesson.slides[self.index]

    @property
    def state(self) -> SlideState:
        if self._state is None:
            self._state = slide_state(self.slide)
        return self._state

    @property
    def is_own(self) -> bool:
        return self.lesson.name not in LESSONS

    @property
    def route(self) -> tuple[Lesson, ...]:
        """Next never leads from the visitor's lessons into the built-in ones, or back."""
        return self.own.lessons if self.is_own else self.built_in

    @property
    def built_in(self) -> tuple[Lesson, ...]:
        return FIRST_LECTURE if self.lecture_only else tuple(LESSONS.values())

    def copy(self) -> "Place":
        twin = copy(self)
        twin._state = self._state and self._state.copy()
        return twin

    def go(self, lesson: Lesson, index: int = 0) -> None:
        if isinstance(self._state, TableSlideState):
            self._state.let_go()
        self.lesson, self.index, self._state = lesson, index, None

    def show_own(self, own: OwnLessons, name: str, index: int, keep_state: bool = False) -> None:
        """The visitor's lessons have changed. Go to that slide, or the nearest that is left.

        With `keep_state`, only words have changed, so the run and its controls stay as they are.
        """
        self.own = own
        lesson = own.find(name) or (*LESSONS.values(), *own.lessons)[-1 if own.lessons else 0]
        self.lecture_only = False
        if keep_state:
            self.lesson = lesson
            self.state.slide = self.slide
        else:
            self.go(lesson, min(index, len(lesson.slides) - 1) if lesson.name == name else 0)

    def choose_route(self, lecture_only: bool) -> None:
        self.lecture_only = lecture_only
        if self.lesson not in self.built_in:
            self.go(self.built_in[0])

    @property
    def stops(self) -> list[Stop]:
        """The slides that Next visits, and this one."""
        skips = self.lecture_only and not self.is_own  # the lecture's minutes leave no time for exercises
        return [
            (lesson, index)
            for lesson in self.route
            for index, slide in enumerate(lesson.slides)
            if slide is self.slide or not (skips and slide.goal)
        ]

    def neighbour(self, way: int) -> Stop | None:
        """The slide after this one on the route (1), or the one before (−1)."""
        stops = self.stops
        there = stops.index((self.lesson, self.index)) + way
        return stops[there] if 0 <= there < len(stops) else None

    def toggle_answer(self) -> None:
        self.state.revealed = not self.state.revealed

    def forward(self) -> None:
        """The answer comes before the next slide, so that a clicker's one button gives the whole lecture."""
        if not self.state.revealed:
            self.state.revealed = True
        elif stop := self.neighbour(1):
            self.go(*stop)

    def back(self) -> None:
        """To the slide before, as the class last saw it: with its answer."""
        if stop := self.neighbour(-1):
            self.go(*stop)
            self.state.revealed = True

    def query(self) -> dict[str, list[str]]:
        route = {"route": [_LECTURE]} if self.lecture_only and not self.is_own else {}
        return route | {"lesson": [self.lesson.name], "slide": [str(self.index + 1)]} | self.state.changes()

    def open_link(self, query: Query) -> None:
        defaults = {"lesson": _FIRST.name, "slide": "1", "route": "all"}
        name, slide, route = (query.get(key, [default])[-1] for key, default in defaults.items())
        named = {key: own for own in self.own.lessons for key in (own.name, str(own.number))} | _NAMED
        lesson = named.get(name, _FIRST)
        indices = {str(index + 1): index for index in range(len(lesson.slides))}
        self.lecture_only = route == _LECTURE and lesson.first_lecture
        self.go(lesson, indices.get(slide, 0) if name in named else 0)
        faults = []
        if name not in named:
            faults.append(f"there is no lesson “{name[:60]}”, so the first is shown")
        elif slide not in indices:
            faults.append(f"there is no slide “{slide[:60]}” in this lesson, so its first is shown")
        else:
            self.state.restore(query)
        if route != "all" and not self.lecture_only:
            faults.append(f"there is no route “{route[:60]}” through this lesson, so Next visits every lesson")
        self.state.notices += [Notice(f"In the link, {fault}.", warning=True) for fault in faults]
