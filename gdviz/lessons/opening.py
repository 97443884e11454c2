"""Opening a saved file, a folder of lessons or one lesson.

All three are data from anywhere. Nothing is unpacked to disk, no path leads outside, and the bytes read are bounded.
"""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO

from gdviz import limits
from gdviz.errors import InputError
from gdviz.lessons.course import LESSON_FILE, Lesson, TableFile, parse_lesson
from gdviz.tables.cells import quote

SUFFIXES = (".gdviz", ".toml")
Opener = Callable[[str], tuple[IO[bytes], int]]  # a file and its size, from its path within the course
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)


def is_course(path: str) -> bool:
    """Whether this names lessons, as against a table."""
    return path.lower().endswith(SUFFIXES) or os.path.isdir(os.path.expanduser(path))


def read_course(source: str | os.PathLike[str]) -> tuple[Lesson, ...]:
    """The lessons at a path, in order."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A saved file is opened by its path, not from {type(source).__name__}.")
    path, shown = Path(os.path.expanduser(source)), quote(os.fspath(source), 200)
    try:
        if path.is_dir():
            return _lessons(_lesson_files(os.listdir(path), shown), _in_folder(path))
        if path.suffix.lower() == ".toml" and path.exists():
            return _lessons([path.resolve().name], _in_folder(path.resolve().parent))
        with path.open("rb") as file:
            return _from_zip(file, shown)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"There is no file or folder {shown}.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{shown} cannot be opened: {getattr(error, 'strerror', None) or error}.") from None


def read_upload(name: str, data: bytes) -> tuple[Lesson, ...]:
    """The lessons in a saved file, or a lone lesson, that comes with no folder round it."""
    if not name.lower().endswith(".toml"):
        return _from_zip(io.BytesIO(data), quote(name, 80))
    return _lessons([name], lambda path: (io.BytesIO({name: data}[path]), len(data)))


def _in_folder(folder: Path) -> Opener:
    def opened(name: str) -> tuple[IO[bytes], int]:
        path = Path(os.path.realpath(folder / name))
        if not path.is_relative_to(os.path.realpath(folder)):
            raise InputError(f"{quote(name, 80)} leads outside the folder. Put the file itself inside it.")
        if not path.is_file():
            raise KeyError(name)
        return path.open("rb"), path.stat().st_size

    return opened


def _from_zip(file: IO[bytes], shown: str) -> tuple[Lesson, ...]:
    try:
        with zipfile.ZipFile(file) as archive:
            # Zipping a folder puts everything under the folder's name.
            paths = [path for path in map(PurePosixPath, archive.namelist()) if LESSON_FILE.fullmatch(path.name)]
            top = min((path.parent for path in paths), key=lambda path: len(path.parts), default=PurePosixPath())

            def opened(name: str) -> tuple[IO[bytes], int]:
                about = archive.getinfo(str(top / name))
                if about.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError(f"{shown} is packed in an unusual way. Zip it again with the usual settings.")
                return archive.open(about), about.file_size

            return _lessons(_lesson_files({path.name for path in paths if path.parent == top}, shown), opened)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{shown} is not a saved gdviz file, or it is damaged or cut short.") from None


def _lesson_files(names: Iterable[str], shown: str) -> list[str]:
    found = sorted((int(named[1]), name) for name in names if (named := LESSON_FILE.fullmatch(name)))
    if not found:
        raise InputError(f"{shown} holds no lesson. A lesson is a file with a name such as 01-first.toml.")
    if len(found) > limits.LESSONS:
        raise InputError(f"{shown} holds {len(found):,} lessons, and the limit is {limits.LESSONS}.")
    return [name for _, name in found]


def _lessons(names: list[str], opened: Opener) -> tuple[Lesson, ...]:
    room = limits.FILE_BYTES

    def read(name: str) -> bytes:
        nonlocal room
        try:
            file, size = opened(name)
        except KeyError:
            raise InputError(f"{quote(name, 80)} is not there. A lesson's tables go with it, in one folder.") from None
        with file:
            if (room := room - size) < 0:
                raise InputError(
                    f"Unpacked, it is larger than {limits.FILE_BYTES // 2**20} MB, which is the limit."
                    f"{limits.share_note('FILE_BYTES')}"
                )
            return file.read(size)

    @cache
    def fetch(name: str) -> TableFile:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or "\\" in name or ":" in name:
            raise InputError(f"The table {quote(name, 80)} must be inside the lesson's folder, as tables/marks.csv is.")
        return TableFile(path.name, read(name))

    lessons = tuple(parse_lesson(name, read(name), fetch) for name in names)
    if len({lesson.name for lesson in lessons}) < len(lessons):
        raise InputError("Two lessons have the same name after their numbers, so a link could not tell them apart.")
    return lessons
