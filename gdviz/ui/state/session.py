"""One visitor: which page is open, each page's state, and the link that restores it all."""

from urllib.parse import parse_qs

import streamlit as st

from gdviz.notices import Notice
from gdviz.ui.state.lesson_place import Place
from gdviz.ui.state.page_state import Query
from gdviz.ui.state.states import AnyState, FunctionState, TableState

PAGES = {"compare": "Compare", "functions": "Functions", "lessons": "Lessons"}


class Session:
    def __init__(self, query: Query) -> None:
        self.page = "compare"
        self.compare, self.functions = TableState("compare"), FunctionState("functions")
        self.lessons = Place()
        self.shown_controls: tuple[str, ...] | None = None  # the only controls that a link leaves, if it hides any
        self._written: Query | None = None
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

    def open_link(self, query: Query) -> None:
        implied = "lessons" if "lesson" in query else "functions" if "formula" in query else "compare"
        page = query.get("page", [implied])[-1]
        self.page, self._written = page if page in PAGES else "compare", None
        self._linked.open_link(query)
        if page not in PAGES:
            self.state.notices.append(Notice(f"In the link, there is no page “{page[:60]}”.", warning=True))
        names = [name.strip() for text in query.get("show", ()) for name in text.split(",")]
        self.shown_controls = tuple(dict.fromkeys(names)) if "show" in query else None

    def query(self) -> dict[str, list[str]]:
        page = {} if self.page == "compare" else {"page": [self.page]}
        show = {} if self.shown_controls is None else {"show": [",".join(self.shown_controls) or "none"]}
        return page | self._linked.query() | show

    def shows(self, control: str) -> bool:
        return self.shown_controls is None or control in self.shown_controls

    def write_link(self) -> None:
        """Only on a change: Back reruns the page before `went_back` is called, and a write then would undo it."""
        if (query := self.query()) not in (self._written, _page_query()):
            st.query_params.from_dict(query)
        self._written = query


def _page_query() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = Session(_page_query())
    session: Session = st.session_state["session"]
    return session


def went_back(search: str) -> None:
    """The browser's Back or Forward has put an earlier link in the address bar."""
    current().open_link(parse_qs(search.lstrip("?"), keep_blank_values=True))
