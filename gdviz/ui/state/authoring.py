"""Between the pages and the visitor's own lessons: a view becomes a slide, and a slide or a saved file a view."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from gdviz.experiment.compare import dataset_for
from gdviz.lessons.course import Lesson, Slide, TableFile
from gdviz.lessons.own_tables import on_snapshot, snapshot
from gdviz.lessons.saving import lone_view, slide_of
from gdviz.notices import Notice
from gdviz.settings import CompareSettings
from gdviz.tables.samples import sample_path
from gdviz.ui.state.kept import KeptRun
from gdviz.ui.state.lesson_edits import append_slide, replace_slide, take_in, worded
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.page_state import Query
from gdviz.ui.state.session import Session
from gdviz.ui.state.source import OWN, File, Source
from gdviz.ui.state.states import AnyState, FunctionState, TableState
from gdviz.words import Words

NEW_LESSON = "My lesson"


def words_holder(state: AnyState) -> Source | FunctionState:
    """Words about a table stay with that table."""
    holder = state.source if isinstance(state, TableState) else state
    assert holder
    return holder


def bare_view(state: AnyState) -> Slide:
    """The page's settings, kept runs and words, without its table."""
    kept = [run.settings for run in state.kept.on(state.ground(state.settings))]  # type: ignore[arg-type]
    return worded(slide_of(state.settings, state.view, kept), words_holder(state).words)


def present_view(state: AnyState) -> Slide:
    """As a slide, which later changes to the page do not reach. It shares the file of a table that has no edits."""
    if isinstance(state, FunctionState):
        return bare_view(state)
    table, slide, source, settings = state.table(), bare_view(state), state.source, state.settings
    assert source
    if source.edits and table.unedited:
        lines = dataset_for(table, settings).unedited_lines
        file = snapshot(table, source.name, table.columns, settings.missing, lines)
        return on_snapshot(slide, table, file, table.columns)
    if source.data is None:
        return replace(slide, sample=source.name)
    return replace(slide, table=TableFile(source.name, source.data))


def add_slide(session: Session, live: Sequence[str], lesson_name: str | None) -> None:
    """The words move from the page to the slide, which goes last in that lesson, or first in a new one."""
    state, place = session.state, session.lessons
    slide = replace(present_view(state), live=tuple(live))
    if lesson := place.own.find(lesson_name):
        append_slide(place, lesson, slide)
    else:
        take_in(place, [Lesson(1, "mine", NEW_LESSON, 0, False, (slide,))])
    holder = words_holder(state)
    holder.words, holder.words_for = Words(), None


def take_view(place: Place, state: AnyState) -> None:
    """Give the slide the view of this state. Its panels, axes and choices stay only if it is of the same thing."""
    old, new = place.slide, present_view(state)
    if _subject(old) != _subject(new) and state is not place.state:
        old = replace(old, sample=new.sample, table=new.table, panels=(), frame=None, axes=(), choices={})
    new = replace(old, settings=new.settings, view=new.view, kept=new.kept)
    choices = {name: values for name, values in new.choices.items() if new.value(name) in values}
    replace_slide(place, replace(new, choices=choices), can_undo=True)


def _subject(slide: Slide) -> tuple[object, ...]:
    return slide.sample, slide.table, *(getattr(slide.settings, name, None) for name in ("x", "y", "formula"))


def _source_for(state: TableState, slide: Slide) -> Source:
    """One that the visitor has already, unless they have edited it: the numbers must be the slide's."""
    if not slide.table and (sample := state.shelf.find(slide.sample or "")) and not sample.edits:
        return sample
    table = slide.table or TableFile((path := sample_path(slide.sample or "")).name, path.read_bytes())
    same = (own for own in state.shelf.own if (own.name, own.data) == (table.name, table.data) and not own.edits)
    return next(same, None) or Source(File(table.name, table.data, packed=True))


def show_in_full(session: Session, slide: Slide) -> AnyState:
    """Put a slide on Compare or Functions, with every control."""
    state: AnyState
    session.show_whole("compare" if slide.on_table else "functions")
    session.set_exercise({})
    if isinstance(slide.settings, CompareSettings):
        state = session.compare
        session.compare.take(_source_for(session.compare, slide), slide.settings)
    else:
        state = session.functions
        session.functions.change()
        session.functions.settings = slide.settings
    state.view = slide.view
    for settings in slide.kept:
        state.kept = state.kept.adding(KeptRun(settings, state.ground(settings)))  # type: ignore[arg-type]
    return state


def open_lessons(session: Session, lessons: Sequence[Lesson]) -> None:
    """One saved view opens where it was saved from. Lessons join any that the visitor has."""
    if (slide := lone_view(lessons)) is None:
        take_in(session.lessons, lessons)
        session.show_whole("lessons")
        return
    state = show_in_full(session, slide)
    holder, words = words_holder(state), Words.of(slide)
    if holder.words and holder.words != words:
        before = " ".join(filter(None, asdict(holder.words).values()))
        state.notices.append(Notice(f"The file's words take the place of yours, which were: {before}", warning=True))
    holder.words, holder.words_for = words, slide.settings


def first_session(query: Query, opened: TableFile | Sequence[Lesson] | None) -> Session:
    """A new visitor starts on the file that gdviz was started with, unless their link leads elsewhere."""
    if opened is None:
        return Session(query)
    session = Session({})
    if not isinstance(opened, TableFile):
        open_lessons(session, opened)
    elif not query or query.get("sample") == [OWN]:
        session.open_link(query)
        session.compare.offer(opened.name, opened.data)
        return session
    else:
        session.compare.take(Source(File(opened.name, opened.data)), CompareSettings())
    if query:
        session.open_link(query, next((own.key for own in session.compare.shelf.own), None))
    return session
