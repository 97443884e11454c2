"""One visitor: which page is open, each page's state, and the link that describes what is on screen."""

from copy import copy

from gdviz.errors import InputError
from gdviz.experiment.exercise import Exercise
from gdviz.exports.links import exercise_query
from gdviz.notices import Notice
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.page_state import Query
from gdviz.ui.state.source import OWN
from gdviz.ui.state.states import AnyState, FunctionState, TableState

PAGES = {"compare": "Compare", "functions": "Functions", "lessons": "Lessons"}


class Session:
    def __init__(self, query: Query) -> None:
        self.page = "compare"
        self.compare, self.functions = TableState("compare"), FunctionState("functions")
        self.lessons = Place()
        self.shown_controls: tuple[str, ...] | None = None  # the only controls that a link leaves, if it hides any
        self._exercise: dict[str, list[str]] = {}  # the link's task and goal, as it gave them
        self._openings = self._queries()
        self.open_link(query)

    @property
    def state(self) -> AnyState:
        if self.page == "lessons":
            return self.lessons.state
        return self.functions if self.page == "functions" else self.compare

    @property
    def _linked(self) -> AnyState | Place:
        """What the link describes."""
        return self.lessons if self.page == "lessons" else self.state

    @property
    def has_work(self) -> bool:
        """Whether there is more to lose than settings."""
        edited = any(source.edits for source in self.compare.shelf.sources)
        kept = self.compare.kept.runs or self.functions.kept.runs
        written = self.lessons.own.lessons or self.functions.words or any(s.words for s in self.compare.shelf.sources)
        return bool(self.compare.files() or self.compare.pasted or edited or kept or written)

    @property
    def exceeds_link(self) -> bool:
        """Whether anything would be lost if only the link were left."""
        queries = self._queries()
        return self.has_work or any(page != self.page and queries[page] != self._openings[page] for page in queries)

    def _queries(self) -> dict[str, Query]:
        return {"compare": self.compare.query(), "functions": self.functions.query()}

    def copy(self) -> "Session":
        """All that the visitor has chosen, loaded, typed and kept, and nothing that can be computed from it."""
        twin = copy(self)
        twin.compare, twin.functions, twin.lessons = self.compare.copy(), self.functions.copy(), self.lessons.copy()
        return twin

    def open_link(self, query: Query, table: str | None = None) -> None:
        """`table` is the key of the visitor's own table that the link was for, where the browser's history has it."""
        implied = "lessons" if "lesson" in query else "functions" if "formula" in query else "compare"
        page = query.get("page", [implied])[-1]
        self.page = page if page in PAGES else "compare"
        if self.page == "compare":
            self.compare.open_link(query, table)
        else:
            self._linked.open_link(query)
        if page not in PAGES:
            self.state.notices.append(Notice(f"In the link, there is no page “{page[:60]}”.", warning=True))
        names = [name.strip() for text in query.get("show", ()) for name in text.split(",")]
        self.shown_controls = tuple(dict.fromkeys(names)) if "show" in query else None
        self.set_exercise({} if self.page == "lessons" else query)

    def set_exercise(self, query: Query) -> None:
        """A link with a goal leaves only the dial, unless it names its controls."""
        task, goal = (query.get(key, [""])[-1] for key in ("task", "goal"))
        self.compare.exercise, self.functions.exercise, self._exercise = None, None, {}
        try:
            exercise = Exercise.read(task, goal)
        except InputError as error:
            self.state.notices.append(Notice(f"The link's exercise is left out. {error}", warning=True))
            return
        if exercise:
            self.state.exercise, self._exercise = exercise, exercise_query(task, goal)
            self.shown_controls = self.shown_controls or ("rate",)

    def query(self) -> dict[str, list[str]]:
        page = {} if self.page == "compare" else {"page": [self.page]}
        show = {} if self.shown_controls is None else {"show": [",".join(self.shown_controls) or "none"]}
        return page | self._linked.query() | self._exercise | show

    def address(self) -> dict[str, list[str]]:
        """The link that the browser shows, and keeps in its history. A filter may quote the visitor's own cells."""
        query = self.query()
        if query.get("sample") != [OWN]:
            return query
        return {name: texts for name, texts in query.items() if name != "where"} | self.compare.filters_by_number()

    def show_whole(self, page: str) -> None:
        """Go to a page, with every control and without any exercise that a link set."""
        self.page, self.shown_controls = page, None
        self.set_exercise({})

    def start_lessons(self) -> None:
        self.page = "lessons"
        self.lessons.open_link({})

    def shows(self, control: str) -> bool:
        return self.shown_controls is None or control in self.shown_controls
