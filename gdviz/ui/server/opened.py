"""The file that the `gdviz` command was given, which each new visitor starts on."""

from collections.abc import Mapping
from pathlib import Path

from gdviz.errors import InputError
from gdviz.lessons.course import Lesson, TableFile
from gdviz.lessons.opening import is_course, read_course
from gdviz.tables.cells import quote
from gdviz.tables.reader import load
from gdviz.ui.server.reach import is_from_this_machine, is_loopback

Opened = TableFile | tuple[Lesson, ...]
_given: list[tuple[Opened, bool]] = []


def open_for_visitors(path: str, address: str | None, shared: bool) -> None:
    """It is read once, now. Unless it is `shared`, only a browser on this machine is given it."""
    if address and not shared and not is_loopback(address):
        raise InputError(
            f"Everyone who can reach {quote(address)} would see {quote(path, 200)}, and could save a copy. If that is"
            " what you want, add --share. If not, leave the file out, and open it by Upload in your own browser."
        )
    opened = read_course(path) if is_course(path) else TableFile(Path(path).name, load(Path(path)))
    _given[:] = [(opened, shared)]


def opened_for(headers: Mapping[str, str]) -> Opened | None:
    return next((opened for opened, shared in _given if shared or is_from_this_machine(headers)), None)
