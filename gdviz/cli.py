"""The `gdviz` command."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import TYPE_CHECKING

from gdviz.errors import InputError

if TYPE_CHECKING:
    from gdviz.settings.schema import Schema

_SUBJECTS = {
    "compare": ("FILE", "a CSV, text, workbook or Parquet file", "Compare methods of descent on a table."),
    "explore": ("FORMULA", "a function such as 'x^2 + 5'", "Descend a function of one or two variables."),
}


def _serve(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gdviz",
        description="See and understand gradient descent. With no command, this opens the dashboard.",
        epilog="commands (each has its own --help):\n"
        + "\n".join(f"  gdviz {verb} {name:8} {about}" for verb, (name, _, about) in _SUBJECTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 8501)")
    parser.add_argument("--address", help="the address to listen on (default: 127.0.0.1, this machine only)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--version", action="version", version=metadata.version("gdviz"))
    options = parser.parse_args(arguments)
    if options.port is not None and not 0 < options.port < 65536:
        parser.error(f"the port must be from 1 to 65535, not {options.port}")

    from gdviz.ui.server import serve

    serve(options.port, options.address, not options.no_browser)
    return 0


def _parser(verb: str, schema: "type[Schema]") -> argparse.ArgumentParser:
    """Every setting becomes an option. The schema checks the values, as it does for the page and for Python."""
    from gdviz.settings.kinds import Choice, Flag, Several

    subject, about_subject, about = _SUBJECTS[verb]
    parser = argparse.ArgumentParser(prog=f"gdviz {verb}", description=about, allow_abbrev=False)
    parser.add_argument("subject", metavar=subject, help=about_subject)
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    parser.add_argument("--html", metavar="OUT", help="Save the result as one page that plays offline.")
    for name, spec in schema.specs().items():
        flag, kind = f"--{name.replace('_', '-')}", spec.kind
        if isinstance(kind, Flag):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=spec.help)
        elif name != "formula":
            item = kind.item if isinstance(kind, Several) else kind
            default = f" Default: {' '.join(spec.texts(spec.default))}." if spec.default not in (None, ()) else ""
            parser.add_argument(
                flag,
                action="append" if kind.repeats else "store",
                metavar="|".join(item.options) if isinstance(item, Choice) else "VALUE",
                help=spec.help + " Repeat it for more." * kind.repeats + default,
            )
    return parser


def _joined(arguments: Sequence[str]) -> list[str]:
    """Let values such as `--start -1,2` and a formula such as `-x^2` begin with a minus sign."""
    switches, options, subjects = ("--json", "--help", "--sequential", "--guess", "--keep-rows", "--no-"), [], []
    words = iter(arguments)
    for word in words:
        if word == "--":
            subjects += words
        elif not word.startswith("--") and word != "-h":
            subjects.append(word)
        elif "=" in word or word.startswith(switches) or word in ("-h", "--shuffle", "--standardize"):
            options.append(word)
        else:
            value = next(words, None)
            options += [word] if value is None or value.startswith("--") else [f"{word}={value}"]
    return [*options, "--", *subjects]


def _run(verb: str, arguments: Sequence[str]) -> int:
    from gdviz import api
    from gdviz.settings import CompareSettings, ExploreSettings

    schema = CompareSettings if verb == "compare" else ExploreSettings
    options = vars(_parser(verb, schema).parse_args(_joined(arguments)))
    subject, as_json, html = options.pop("subject"), options.pop("json"), options.pop("html")
    try:
        result = api.compare(subject, **options) if verb == "compare" else api.explore(subject, **options)
        print(json.dumps(result.to_dict(), allow_nan=False, indent=1) if as_json else result)
    except InputError as error:
        hint = (
            f" (--{error.setting.replace('_', '-')})"
            if error.setting not in (None, "formula") and error.setting
            else ""
        )
        print(f"gdviz: {error}{hint}", file=sys.stderr)
        return 2
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # Windows pipes cannot hold every letter.
    try:
        return _run(arguments[0], arguments[1:]) if arguments and arguments[0] in _SUBJECTS else _serve(arguments)
    except KeyboardInterrupt:
        return 130
