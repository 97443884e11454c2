"""Find and launch a Chromium. `python -m devtools.chromium` installs one if there is none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, BrowserContext, Playwright, ViewportSize, sync_playwright

from devtools import debian

SETTING = "GDVIZ_CHROMIUM"
_ADVICE = f"Install Chromium or Chrome, or set {SETTING} to the path of its program."
_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
# No name resolves but this machine's, so neither a page nor the browser itself reaches the network.
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


def _candidates(playwright: Playwright) -> Iterator[str]:
    yield from _COMMANDS
    for folder in (Path("/Applications"), Path.home() / "Applications"):
        yield from (str(folder / f"{app}.app/Contents/MacOS/{app}") for app in _MAC_APPS)
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        if variable in os.environ:
            yield from (str(Path(os.environ[variable], program)) for program in _WINDOWS_PROGRAMS)
    yield playwright.chromium.executable_path


def _starts(program: str) -> bool:
    """On Linux a program can be there and not run: Ubuntu's stand-in for a snap, or one that lacks its libraries."""
    return sys.platform != "linux" or subprocess.run([program, "--version"], capture_output=True).returncode == 0


def find(playwright: Playwright) -> str | None:
    """The browser named by the setting, or else the first on PATH, in the usual places or among Playwright's."""
    if chosen := os.environ.get(SETTING):
        program = shutil.which(chosen)
        if program is None:
            raise FileNotFoundError(f"{SETTING} is {chosen!r}, which is not a program. {_ADVICE}")
        return program
    programs = map(shutil.which, _candidates(playwright))
    return next((program for program in programs if program and _starts(program)), None)


def _options(playwright: Playwright) -> dict[str, Any]:
    program = find(playwright)
    if program is None:
        raise FileNotFoundError(f"No browser was found. `python3 run.py setup` fetches one. Or: {_ADVICE}")
    return {"executable_path": program, "args": [_LOOPBACK_ONLY, "--disable-quic"]}


@contextmanager
def launched() -> Iterator[Browser]:
    """A headless browser that can reach this machine only."""
    with sync_playwright() as playwright, playwright.chromium.launch(**_options(playwright)) as browser:
        yield browser


@contextmanager
def launched_with_cache(profile: Path, viewport: ViewportSize) -> Iterator[BrowserContext]:
    """The same, keeping scripts and their compiled code from page to page, which saves a third of each visit."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(profile, viewport=viewport, **_options(playwright)) as context,
    ):
        yield context


def ensure() -> str:
    """Find a browser. If there is none, install Debian's or, failing that, Playwright's."""
    with sync_playwright() as playwright:
        if find(playwright) is None:
            debian.install("chromium", "fonts-dejavu-core")
        if find(playwright) is None:
            print("The browser tests need Chromium. Downloading Playwright's.", flush=True)
            libraries = ["--with-deps"] if debian.can_install() else []
            subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium", *libraries])
        if (program := find(playwright)) is None:
            raise FileNotFoundError(f"No browser was found, and none could be installed. {_ADVICE}")
        return program


if __name__ == "__main__":
    try:
        print(f"Browser tests use {ensure()}")
    except FileNotFoundError as error:
        sys.exit(str(error))
