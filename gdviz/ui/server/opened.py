"""The file that the `gdviz` command was given, which each new visitor starts on."""

import ipaddress
import re
from pathlib import Path

from gdviz.errors import InputError
from gdviz.lessons.course import Lesson, TableFile
from gdviz.lessons.opening import is_course, read_course
from gdviz.tables.cells import quote
from gdviz.tables.reader import load

Opened = TableFile | tuple[Lesson, ...]
_given: list[tuple[Opened, bool]] = []


def _is_this_machine(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def open_for_visitors(path: str, address: str | None, shared: bool) -> None:
    """It is read once, now. Unless it is `shared`, only a browser on this machine is given it."""
    if address and not shared and not _is_this_machine(address):
        raise InputError(
            f"Everyone who can reach {quote(address)} would see {quote(path, 200)}, and could save a copy. If that is"
            " what you want, add --share. If not, leave the file out, and open it by Upload in your own browser."
        )
    opened = read_course(path) if is_course(path) else TableFile(Path(path).name, load(Path(path)))
    _given[:] = [(opened, shared)]


def opened_for(host: str) -> Opened | None:
    """`host` is the Host header. A proxy or a tunnel brings visitors from elsewhere, under another name."""
    here = _is_this_machine(re.sub(r":\d+$", "", host))
    return next((opened for opened, shared in _given if shared or here), None)
