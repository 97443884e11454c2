"""Compiled code is kept on disk. A cache that is unwritable, full or damaged costs a compilation, and nothing else."""

import hashlib
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from gdviz.engine.compiling import Function
from gdviz.engine.fast.inlining import OPTIONS, declare_rules

# Numba's own cache would not notice a changed rule in another file. This is taken on import: a file that is edited
# later must not lend its name to the rules already loaded.
_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_FINGERPRINT = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


class _Checked(caching.CompileResultCacheImpl):
    """Damaged machine code would crash the process. zlib's checksum turns that into an exception."""

    def reduce(self, result: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(result)), 1)

    def rebuild(self, context: Any, payload: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class _Forgiving(caching.FunctionCache):
    _impl_class = _Checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it needs for compiling, which takes five times as long as loading."""
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # saving reads the index again, which may be damaged as well as unwritable
            super().save_overload(signature, result)


def compiled(function: Function, *variant: object, **options: Any) -> Function:
    """Compile `function` on its first call, and keep it on disk under its variant and the engine's fingerprint."""
    declare_rules()
    function.__qualname__ = "_".join(map(str, [function.__name__, *variant, _FINGERPRINT]))
    dispatcher: Any = numba.njit(nogil=True, **OPTIONS | options)(function)
    with suppress(RuntimeError, OSError):  # no folder can be written
        dispatcher._cache = _Forgiving(function)
    return cast(Function, dispatcher)


def at_hand(dispatcher: Any) -> bool:
    """Whether a compiled function is in memory or on disk."""
    cache = dispatcher._cache
    return bool(dispatcher.signatures) or (
        isinstance(cache, _Forgiving) and Path(cache._cache_file._index_path).exists()
    )
