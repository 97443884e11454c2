"""A page's address with its settings."""

from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlencode, urlsplit

_THIS_MACHINE = ("localhost", "::1", "0.0.0.0")


def link(address: str, query: Mapping[str, Sequence[str]], show: Sequence[str] | None = None) -> str:
    """`show` names the only controls to leave on the page; None leaves them all."""
    values = {name: texts for name, texts in query.items() if name != "show"}
    if show is not None:
        values["show"] = [",".join(show) or "none"]
    text = urlencode(values, doseq=True, safe=",", errors="replace", quote_via=quote)
    # Mail and chat programs take a last full stop or comma for punctuation.
    if text.endswith((".", ",")):
        text = f"{text[:-1]}%{ord(text[-1]):X}"
    parts = urlsplit(address)
    # Under a path, the page finds its own files only if its address ends in a slash, which Streamlit leaves off.
    return parts._replace(path=f"{parts.path.rstrip('/')}/", query=text, fragment="").geturl()


def exercise_query(task: str, goal: str) -> dict[str, list[str]]:
    return {name: [text.strip()] for name, text in {"task": task, "goal": goal}.items() if text.strip()}


def is_local(address: str) -> bool:
    """Whether this address means another computer to anyone else who opens it."""
    host = urlsplit(address).hostname or "localhost"
    return host in _THIS_MACHINE or host.startswith("127.")
