"""Every use of a part of Streamlit that is not public. tests/ui/test_private.py has a test of each."""

from functools import cache
from typing import Any
from weakref import WeakSet

from streamlit import config, net_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.typing import UploadedFile

_sessions: "WeakSet[Any]" = WeakSet()


def forbid_address_lookups() -> None:
    """Stop Streamlit asking an outside service for this machine's address.

    It does so when a page from another site tries to connect, and no setting turns that off.
    """
    net_util.get_external_ip = cache(lambda: None)
    net_util.get_internal_ip = lambda: None


def set_option(name: str, value: object) -> None:
    """Change an option of the server's, which `st.set_option` refuses to do, once the rest have been read."""
    config.set_option(name, value)


def remaining_sessions() -> set[str]:
    """Drop the sessions whose time is up, which Streamlit does only when someone else leaves, and name the rest."""
    sessions: Any = runtime.get_instance()._session_mgr
    with sessions._storage_lock:
        sessions._session_storage._cache.expire()
    remaining = {info.session for info in sessions.list_sessions()}
    # Its loop still refers to the last session that it served, and so to that visitor's table.
    for session in set(_sessions) - remaining:
        session.shutdown()
        session._session_state = SessionState()
    _sessions.clear()
    _sessions.update(remaining)
    return {session.id for session in remaining}


def take_upload(file: object) -> tuple[str, bytes] | None:
    """An uploader's file, by name and content. Streamlit is left no copy, which it would copy again on every run."""
    if not isinstance(file, UploadedFile):
        return None
    if run := get_script_run_ctx():
        run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)  # type: ignore[attr-defined]
    return file.name, file.getvalue()
