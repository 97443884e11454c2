"""The browser's side of the player, as text to put inside one HTML file."""

import base64
import gzip
import hashlib
import re
from functools import cache
from importlib import resources
from pathlib import Path

from gdviz.figures.style import THEMES

_STATIC = Path(__file__).parent.parent / "player" / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def _modules(name: str, seen: set[str]) -> str:
    """A module after all that it imports. They share one scope, so their top-level names must differ."""
    if name in seen:
        return ""
    seen.add(name)
    source = _read(name)
    return "".join(_modules(other, seen) for other in _IMPORT.findall(source)) + _EXPORT.sub(
        "", _IMPORT.sub("", source)
    )


def script() -> str:
    """`report.js` and the player, as one module that imports nothing."""
    return _modules("report.js", set()).replace("</script", r"<\/script")


def style() -> str:
    colours = [f"--{name}-{part}:{theme[part]};" for name, theme in THEMES.items() for part in ("paper", "ink")]
    return f":root{{{''.join(colours)}}}\n" + "".join(
        map(_read, ("player.css", "dial.css", "page-results.css", "page-check.css", "report.css"))
    )


def squeezed(data: bytes) -> str:
    """Gzip and then base64, which no HTML parser can misread. `report.js` undoes it."""
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def fingerprint(source: bytes) -> str:
    """How a Content-Security-Policy names a script that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"


@cache
def plotly() -> tuple[str, str]:
    """Plotly's own bundle, squeezed, and its fingerprint."""
    source = (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return squeezed(source), fingerprint(source)
