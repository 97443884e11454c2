"""What ties a session to its tab in the browser: the address, Back and Forward, and picking up where it left off.

player/static/tab.js is the other side. It reports whenever the page has been reloaded, has reconnected, or has moved
through its history, with the token under which the server last kept the tab's work.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, urlencode

import streamlit as st

from gdviz.ui.server.opened import opened_for
from gdviz.ui.server.store import STORE
from gdviz.ui.state.authoring import first_session
from gdviz.ui.state.session import Session

_GONE = (
    "so this tab's own tables, edits, kept runs, words and lessons are gone. Only the settings in its address remain."
)


class BrowserTab:
    def __init__(self) -> None:
        self.token = STORE.new_token()
        self.loss = ""  # what to tell a visitor whose work could not be brought back
        self._heard: object = None  # names the last report
        self._written: dict[str, list[str]] | None = None  # None while the address is one that the browser came with
        query = {name: st.query_params.get_all(name) for name in st.query_params}
        st.session_state["session"] = first_session(query, opened_for(st.context.headers))

    @property
    def session(self) -> Session:
        session: Session = st.session_state["session"]
        return session

    def hear(self, report: Mapping[str, Any] | None) -> None:
        """The browser repeats its last report on every run, and only a new one is acted on."""
        if not report or report.get("id") == self._heard:
            return
        if (token := str(report.get("token"))) != self.token:
            self._resume(token, duplicate=bool(report.get("duplicate")), had_work=bool(report.get("hadWork")))
        query, table = parse_qs(str(report.get("link")).lstrip("?"), keep_blank_values=True), report.get("table")
        if query != self.session.address() or table not in (None, self._table()):
            self.session.open_link(query, table if isinstance(table, str) else None)
        self._heard, self._written = report.get("id"), None

    def _resume(self, token: str, duplicate: bool, had_work: bool) -> None:
        """A duplicated tab starts from a copy of the other's work, and goes its own way under its own token."""
        if saved := STORE.get(token):
            st.session_state["session"] = saved.copy()
            if not duplicate:
                STORE.discard(self.token)
                self.token = token
        elif had_work and STORE.issued(token):
            self.loss = f"This tab was closed for too long, or gdviz needed the memory while it was away, {_GONE}"
        elif had_work:
            self.loss = f"gdviz has been restarted, {_GONE}"

    def _table(self) -> str | None:
        source = self.session.compare.source
        return source.key if source else None

    def save(self) -> None:
        session = self.session
        sizes: dict[object, int] = {file: len(file.data or b"") for file in session.compare.files()}
        sizes |= {table: len(table.data) for table in session.lessons.own.tables()}
        sizes[self.token] = len(session.compare.pasted)
        if session.has_work:
            self.loss = ""  # the visitor has started again
        STORE.save(self.token, session.copy(), sizes, session.has_work, owner=self)

    def write_link(self) -> None:
        """A change adds a step to the history. Spelling out the link that a page opened on is left to tab.js.

        Nothing is written without a change, since Back reruns the page before it is reported.
        """
        query = self.session.address()
        if self._written not in (None, query):
            st.query_params.from_dict(query)
        self._written = query

    def news(self) -> dict[str, Any]:
        """What tab.js needs to know after each run."""
        session = self.session
        about = {"token": self.token, "hadWork": session.exceeds_link, "heard": self._heard}
        return about | {"link": urlencode(session.address(), doseq=True), "table": self._table()}


def current_tab() -> BrowserTab:
    if "tab" not in st.session_state:
        st.session_state["tab"] = BrowserTab()
    tab: BrowserTab = st.session_state["tab"]
    return tab
