"""The browser's side of the player, and the one HTML file that holds it."""

import base64
import gzip
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from html import escape
from importlib import resources
from pathlib import Path

from gdviz.figures.style import THEMES

_STATIC = Path(__file__).parent.parent / "player" / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w-]+\.js)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
_SHEETS = ("player.css", "dial.css", "page-results.css", "page-check.css", "report.css")
WAITING = '<p id="waiting">The player needs JavaScript, and a browser from 2023 or later.</p>'

# Images are allowed only from memory, which Plotly needs in order to save a panel.
# The script starts as soon as it is read, so the first payload is drawn while any others are still arriving.
_DOCUMENT = """<!doctype html>
<html lang="en" class="gd-report {kind}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {scripts}; \
style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<script type="text/plain" id="plotly">{plotly}</script>
<script type="text/plain" id="payload">{payload}</script>
<script type="module" async>{script}</script>
{later}</body>
</html>
"""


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


def script(entry: str) -> str:
    """This file and the player, as one module that imports nothing."""
    return _modules(entry, set()).replace("</script", r"<\/script")


def _style(sheets: Sequence[str]) -> str:
    colours = [f"--{name}-{part}:{theme[part]};" for name, theme in THEMES.items() for part in ("paper", "ink")]
    return f":root{{{''.join(colours)}}}\n" + "".join(map(_read, (*_SHEETS, *sheets)))


def squeezed(data: bytes) -> str:
    """Gzip and then base64, which no HTML parser can misread. `embedded.js` undoes it."""
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def fingerprint(source: bytes) -> str:
    """How a Content-Security-Policy names a script that may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"


@cache
def plotly() -> tuple[str, str]:
    """Plotly's own bundle, squeezed, and its fingerprint."""
    source = (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return squeezed(source), fingerprint(source)


def footer(text: str) -> str:
    return f"<footer>{escape(f'Made with gdviz. This page works offline and sends nothing. {text}'.strip())}</footer>"


def document(title: str, kind: str, body: str, entry: str, payloads: Sequence[str], sheets: Sequence[str] = ()) -> str:
    """The whole file. `body` is HTML, `entry` names the script that brings it to life, and `payloads` are squeezed."""
    source, (library, library_fingerprint) = script(entry), plotly()
    first, *later = payloads
    page = _DOCUMENT.format(
        kind=kind,
        scripts=f"{fingerprint(source.encode())} {library_fingerprint}",
        title=escape(title),
        style=_style(sheets),
        body=body,
        plotly=library,
        payload=first,
        script=source,
        later="".join(f'<script type="text/plain" id="payload{i}">{own}</script>\n' for i, own in enumerate(later, 1)),
    )
    return page.encode(errors="replace").decode()  # a command line can carry bytes that are not text
