"""See and understand gradient descent."""

from typing import TYPE_CHECKING, Any

from gdviz.errors import InputError

if TYPE_CHECKING:
    from gdviz.api import check, compare, explore, load

__all__ = ["InputError", "check", "compare", "explore", "load"]


def __getattr__(name: str) -> Any:
    """Load the engine on first use, so that the server can listen while it loads."""
    if name not in __all__:
        raise AttributeError(f"module 'gdviz' has no attribute {name!r}")
    from gdviz import api

    return getattr(api, name)
