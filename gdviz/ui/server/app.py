"""The dashboard's server: what `streamlit run app.py` and the `gdviz` command both start."""

import asyncio
import os
import re
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware

from gdviz import limits
from gdviz.ui.server.housekeeping import tidy_up
from gdviz.ui.server.private import forbid_address_lookups
from gdviz.ui.server.reach import HostGuard, serves_others
from gdviz.ui.server.routes import OwnRoutes, base_path
from gdviz.ui.server.share import chosen_share, give_shares

_PAGE = Path(__file__).parent.with_name("page.py")

# `streamlit run` reads these from .streamlit/config.toml, which gives the reasons. A test holds the two equal.
DEFAULTS: dict[str, str | int | bool] = {
    "server.address": "127.0.0.1",
    "server.headless": True,
    "server.showEmailPrompt": False,
    "server.maxUploadSize": limits.FILE_BYTES // 2**20,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "logger.hideWelcomeMessage": True,
    "client.toolbarMode": "minimal",
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "global.minCachedMessageSize": 2**40,
    "theme.light.primaryColor": "#00639B",
    "theme.dark.primaryColor": "#56B4E9",
}


@cache
def _page_code() -> CodeType:
    return compile(_PAGE.read_bytes(), _PAGE, "exec")


def _show_page() -> None:
    """Run the page script afresh. Given its path, Streamlit would put gdviz/ui first on `sys.path`."""
    # The minimal toolbar shows its menu, and so the choice of theme, only if the menu has an item of ours.
    st.set_page_config(menu_items={"About": "**gdviz**: see and understand gradient descent."})
    exec(_page_code(), {"__name__": "__main__", "__file__": str(_PAGE), "__package__": "gdviz.ui"})


def _show_failure(error: Exception) -> bool:
    """Replace Streamlit's message, which speaks of its cloud service. The traceback still goes to the terminal."""
    if isinstance(error, MemoryError):
        st.error(limits.OUT_OF_MEMORY)
        return True
    st.error(
        "gdviz hit a bug and could not finish this page. Change a setting or reload to carry on. "
        "The details are in the terminal that started it."
    )
    return True


def _url() -> str:
    address = st.get_option("server.address") or ""
    host = "localhost" if address in {"", "0.0.0.0", "::"} else f"[{address}]" if ":" in address else address
    return f"http://{host}:{st.get_option('server.port')}{base_path()}"


def app_arguments(on_start: Callable[[str], None] | None = None) -> dict[str, Any]:
    """The arguments of `st.App`. `on_start` is given the dashboard's URL once the port is open."""
    share = chosen_share()

    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        forbid_address_lookups()
        MultiPartParser.spool_max_size = sys.maxsize  # or an upload of over 1 MB passes through a temporary file
        print(f"gdviz is running at {_url()} (Ctrl+C stops it)", flush=True)
        give_shares(share)
        if on_start is not None:
            on_start(_url())

        from gdviz.ui.server import warmup  # Imported late, so that the browser opens while the engine loads.

        warmup.start()
        tidying = asyncio.create_task(tidy_up())
        try:
            yield
        finally:
            tidying.cancel()

    middleware = [Middleware(HostGuard), Middleware(OwnRoutes)]
    return {"script_path": _show_page, "middleware": middleware, "lifespan": lifespan, "on_script_error": _show_failure}


def make_app(on_start: Callable[[str], None] | None = None) -> st.App:
    """The dashboard, as an ASGI application."""
    return st.App(**app_arguments(on_start))


def _variable(option: str) -> str:
    """The environment variable for one of Streamlit's options."""
    return "STREAMLIT_" + re.sub(r"\.|(?<=[a-z])(?=[A-Z])", "_", option).upper()


def serve(
    port: int | None = None, address: str | None = None, open_browser: bool = True, private_file: bool = False
) -> None:
    """Run the dashboard until interrupted: on loopback and the first free port from 8501, unless told otherwise."""
    import_path = list(sys.path)

    def on_start(url: str) -> None:
        sys.path[:] = import_path  # `App.run` adds the launcher's folder, which may be one inside this package.
        if private_file and serves_others():  # which may come from a file of Streamlit's, so is known only now
            print(
                "Others can reach this server, so the file is shown to nobody. Add --share, or use Upload.", flush=True
            )
        if open_browser:
            # A thread, since `webbrowser` waits for a text-mode browser to exit.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    # Whatever is passed to Streamlit wins over the environment, which a default must not.
    config = {option: value for option, value in DEFAULTS.items() if not os.environ.get(_variable(option))}
    if port is not None:
        config["server.port"] = port
    if address:
        config["server.address"] = address
    with suppress(KeyboardInterrupt):
        make_app(on_start).run(config=config)
