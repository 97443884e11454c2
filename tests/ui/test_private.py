"""Each use of a private part of Streamlit, against the real thing. Run these first when it is upgraded."""

import asyncio
import weakref
from unittest.mock import Mock

import pytest
import streamlit as st
from streamlit import net_util
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_session_storage import MemorySessionStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.session_manager import SessionInfo
from streamlit.testing.v1 import AppTest
from streamlit.web.server.server_util import is_url_from_allowed_origins

from gdviz.ui.server import private


def test_a_foreign_page_is_refused_without_looking_up_our_address(monkeypatch):
    lookup = Mock(return_value=None)
    monkeypatch.setattr(net_util, "get_external_ip", lookup)
    monkeypatch.setattr(net_util, "get_internal_ip", lookup)
    assert not is_url_from_allowed_origins("http://another-site.invalid")
    assert lookup.called, "Streamlit no longer looks addresses up here: see whether it does so elsewhere."

    lookup.reset_mock()
    private.forbid_address_lookups()
    assert not is_url_from_allowed_origins("http://another-site.invalid")
    lookup.assert_not_called()


class Session:
    id = "visitor"


def new_runtime(monkeypatch, storage):
    monkeypatch.setattr(Runtime, "_instance", None)
    monkeypatch.setattr(private, "_sessions", weakref.WeakSet())
    files = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")
    return Runtime(RuntimeConfig("page.py", *files, session_storage=storage))


@pytest.mark.parametrize(("seconds", "remaining"), [(0, set()), (10**6, {"visitor"})])
def test_a_session_is_freed_once_its_time_is_up_though_nobody_else_leaves(monkeypatch, seconds, remaining):
    new_runtime(monkeypatch, storage := MemorySessionStorage(ttl_seconds=seconds))
    storage.save(SessionInfo(None, session := Session()))
    held = weakref.ref(session)
    del session
    assert held(), "Streamlit now frees it by itself."
    assert private.remaining_sessions() == remaining
    assert bool(held()) == bool(remaining)


def test_a_session_that_has_gone_gives_up_its_table_though_something_still_refers_to_it(monkeypatch):
    async def visit():
        sessions = new_runtime(monkeypatch, MemorySessionStorage(ttl_seconds=0))._session_mgr
        name = sessions.connect_session(Mock(), ScriptData("page.py"), {})
        session = sessions.get_session_info(name).session
        session.session_state["table"] = "grades"
        assert private.remaining_sessions() == {name}
        sessions.disconnect_session(name)
        assert "table" in session.session_state
        assert private.remaining_sessions() == set()
        assert "table" not in session.session_state

    asyncio.run(visit())


def test_streamlit_is_left_no_copy_of_an_upload_that_is_taken():
    def page():
        import streamlit as st
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        from gdviz.ui.server.private import take_upload

        def copies():
            run = get_script_run_ctx()
            return len(run.uploaded_file_mgr.get_files(run.session_id, [file.file_id]))

        if file := st.file_uploader("Table"):
            st.session_state.seen = copies(), take_upload(file), copies()

    shown = AppTest.from_function(page, default_timeout=60).run()
    shown.file_uploader[0].set_value(("marks.csv", b"x,y", "text/csv")).run()
    assert shown.session_state.seen == (1, ("marks.csv", b"x,y"), 0)


def test_an_option_of_the_servers_can_be_changed_after_it_is_read():
    before = st.get_option("server.maxUploadSize")
    try:
        private.set_option("server.maxUploadSize", 7)
        assert st.get_option("server.maxUploadSize") == 7
    finally:
        private.set_option("server.maxUploadSize", before)
