"""Writing a file where the user has asked for one."""

import os
from pathlib import Path

from gdviz.errors import InputError


def write_file(path: str | os.PathLike[str], data: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(data)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"“{path}” cannot be written: {getattr(error, 'strerror', None) or error}.") from None
