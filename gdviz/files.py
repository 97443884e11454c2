"""Writing a file where the user has asked for one."""

import os
from pathlib import Path

from gdviz.errors import InputError


def refuse_overwriting(path: str | os.PathLike[str], source: str, name: str, setting: str | None = None) -> None:
    """What is saved must never replace a file that it was made from."""
    try:
        same = os.path.samefile(os.path.expanduser(path), os.path.expanduser(source))
    except (OSError, ValueError, TypeError):  # one of them is not there
        return
    if same:
        raise InputError(f"“{path}” is the {name} itself. Save under another name.", setting)


def write_file(path: str | os.PathLike[str], data: bytes, table: str | None = None) -> None:
    """`table` is the path of the table that `data` was made from."""
    if table:
        refuse_overwriting(path, table, "table")
    try:
        Path(path).expanduser().write_bytes(data)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"“{path}” cannot be written: {getattr(error, 'strerror', None) or error}.") from None
