"""The `gdviz` command."""

import argparse
import atexit
import gc
import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gdviz import limits
from gdviz.console import spell_out_on
from gdviz.errors import InputError
from gdviz.files import refuse_overwriting, write_file
from gdviz.text import printable

if TYPE_CHECKING:
    from gdviz.api.results import CompareResult
    from gdviz.settings.schema import Schema

_SUBJECTS = {
    "compare": ("FILE", "a CSV, text, workbook or Parquet file", "Compare methods of descent on a table."),
    "explore": ("FORMULA", "a function such as 'x^2 + 5'", "Descend a function of one or two variables."),
    "check": ("TABLE", "the table that your loop was run on", "Find the slip in your own descent, from its PATH."),
}
_COURSE = "Save lessons as one page that plays offline."
_BAR = 30  # characters


def _serve(arguments: Sequence[str]) -> int:
    from importlib import metadata

    parser = argparse.ArgumentParser(
        prog="gdviz",
        description="See and understand gradient descent. With no command, this opens the dashboard.",
        epilog="commands (each has its own --help):\n"
        + "\n".join(f"  gdviz {verb} {name:8} {about}" for verb, (name, _, about) in _SUBJECTS.items())
        + f"\n  gdviz course --html OUT {_COURSE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "file", nargs="?", metavar="FILE_OR_FOLDER", help="a table, a saved .gdviz file or a folder of lessons to open"
    )
    parser.add_argument("--share", action="store_true", help="show that file to every visitor, not only this machine's")
    parser.add_argument("--port", type=int, help="the port to listen on (default: the first free one from 8501)")
    parser.add_argument("--address", help="the address to listen on (default: 127.0.0.1, this machine only)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--version", action="version", version=metadata.version("gdviz"))
    options = parser.parse_args(arguments)
    if options.port is not None and not 0 < options.port < 65536:
        parser.error(f"the port must be from 1 to 65535, not {options.port}")
    if options.share and options.file is None:
        parser.error("--share needs a file or a folder to share")

    address = options.address or os.environ.get("STREAMLIT_SERVER_ADDRESS")
    if options.file is not None:
        from gdviz.ui.server.opened import open_for_visitors

        open_for_visitors(options.file, address, options.share)

    from gdviz.ui.server.app import serve

    serve(options.port, address, not options.no_browser, private_file=bool(options.file) and not options.share)
    return 0


def _parser(verb: str, schema: "type[Schema]") -> argparse.ArgumentParser:
    """Every setting becomes an option. The schema checks the values, as it does for the page and for Python."""
    from gdviz.settings.kinds import Choice, Flag, Several

    subject, about_subject, about = _SUBJECTS[verb]
    usage = f"%(prog)s {subject}{' PATH' * (verb == 'check')} [OPTION]...   (--help lists the options)"
    parser = argparse.ArgumentParser(f"gdviz {verb}", usage, about, allow_abbrev=False)
    parser.add_argument("subject", metavar=subject, help=about_subject)
    if verb == "check":
        parser.add_argument("path", metavar="PATH", help="a file with your weights, or your cost, after each update")
        parser.epilog = "The rate, method, scaling and start are inferred from the path unless you state them."
    printed = parser.add_mutually_exclusive_group()
    printed.add_argument("--json", action="store_true", help="Print the result as JSON.")
    if verb == "compare":
        printed.add_argument("--code", metavar="numpy|sklearn|torch", help="Print the first run as a script.")
        parser.add_argument("--cleaned", metavar="OUT", help="Save the rows that were used, as a CSV for that script.")
    parser.add_argument("--html", metavar="OUT", help="Save the result as one page that plays offline.")
    for name, spec in schema.specs().items():
        flag, kind = f"--{name.replace('_', '-')}", spec.kind
        if isinstance(kind, Flag):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=spec.help)
        elif name != "formula":
            item = kind.item if isinstance(kind, Several) else kind
            default = f" Default: {' '.join(spec.texts(spec.default))}." if spec.default not in (None, ()) else ""
            default = "" if verb == "check" else default
            parser.add_argument(
                flag,
                action="append" if kind.repeats else "store",
                metavar="|".join(item.options) if isinstance(item, Choice) else "VALUE",
                help=spec.help + " Repeat it for more." * kind.repeats + default,
            )
    return parser


def _joined(arguments: Sequence[str], schema: "type[Schema]") -> list[str]:
    """Let values such as `--start -1,2` and a formula such as `-x^2` begin with a minus sign."""
    from gdviz.settings.kinds import Flag

    named = [name for name, spec in schema.specs().items() if not isinstance(spec.kind, Flag)]
    valued = {f"--{name.replace('_', '-')}" for name in ("html", "code", "cleaned", *named)}
    options: list[str] = []
    subjects: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            subjects += words
        elif options and options[-1] in valued and not word.startswith("--"):
            options[-1] += f"={word}"
        else:
            (options if word.startswith("--") or word == "-h" else subjects).append(word)
    return [*options, "--", *subjects]


def _check_output(path: str, *sources: str, option: str = "html") -> None:
    """Catch the usual slips before a long run, not after it."""
    path = os.path.expanduser(path)
    example = "result.html" if option == "html" else "cleaned.csv"
    if os.path.isdir(path or "."):
        raise InputError(f"“{path}” is a folder. Give a file's name, such as {example}.", option)
    if not os.path.isdir(folder := os.path.dirname(path) or "."):
        raise InputError(f"“{path}” cannot be written: there is no folder “{folder}”.", option)
    for name, source in zip(("table", "path"), sources, strict=False):
        refuse_overwriting(path, source, name, option)


def _run(verb: str, arguments: Sequence[str]) -> int:
    from gdviz.settings import CompareSettings, ExploreSettings

    schema = ExploreSettings if verb == "explore" else CompareSettings
    options = vars(_parser(verb, schema).parse_args(_joined(arguments, schema)))
    subject, as_json, html = options.pop("subject"), options.pop("json"), options.pop("html")
    paths = [Path(options.pop("path"))] if verb == "check" else []
    library, cleaned = options.pop("code", None), options.pop("cleaned", None)
    if cleaned is not None:
        _check_output(cleaned, subject, option="cleaned")
    if html is not None:
        _check_output(html, subject, *map(str, paths))

    from gdviz import api
    from gdviz.engine import stand_in

    if as_json:  # its limits need the compiled loop in any case
        stand_in.relieve()
    result = getattr(api, verb)(subject, *paths, **options)
    if library is not None:  # only `compare` has the option
        text = _script(result, library, subject, cleaned)
    else:
        text = json.dumps(result.to_dict(), allow_nan=False, indent=1) if as_json else str(result)
    if cleaned is not None:
        result.to_csv(cleaned, "cleaned")
        _tell(f"Saved {cleaned}. It holds the chosen columns, in the rows that were used.")
    if html is not None:
        from gdviz.exports.check import CONTENTS
        from gdviz.exports.disclosure import contents

        result.to_html(html)
        _tell(f"Saved {html}. {CONTENTS if paths else contents(result.experiment)}")
    print(text, flush=True)
    return 0


def _script(result: "CompareResult", library: str, table: str, cleaned: str | None) -> str:
    """Standard output holds only the script, so whatever else there is to say goes to standard error."""
    from gdviz.exports.scripts import file_at, script
    from gdviz.exports.scripts.reading import CLEANED

    made = script(result.experiment, library, 0, file_at(table), cleaned or CLEANED)
    for notice in result.notices:
        _tell(f"Note: {notice}")
    if len(result.runs) > 1:
        _tell(
            f"This is {result.runs[0].label}, the first of {len(result.runs)} runs."
            " For another, give one --method, one --optimizer and one --rate."
        )
    if made.reads_cleaned and cleaned is None:
        _tell(f"The script reads a cleaned copy of the table. To save that, add --cleaned {CLEANED}.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as Python will read it
    return made.text.removesuffix("\n")


def _show_progress(label: str, fraction: float) -> None:
    """A terminal gets a bar that is drawn over itself. A log would fill up with those."""
    if sys.stderr.isatty():
        print(f"\r[{'#' * round(_BAR * fraction):{_BAR}}] {fraction:4.0%} {label}", end="", file=sys.stderr, flush=True)


def _course(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="gdviz course", description=_COURSE, allow_abbrev=False)
    about = "a saved .gdviz file, a folder of lessons or one lesson (default: the built-in lessons)"
    parser.add_argument("source", nargs="?", metavar="FILE_OR_FOLDER", help=about)
    parser.add_argument("--html", metavar="OUT", required=True, help="the file to write, such as course.html")
    options = parser.parse_args(arguments)

    from gdviz.lessons.course import LESSONS
    from gdviz.lessons.opening import read_course
    from gdviz.ui.offline.course import offline_course

    _check_output(options.html)
    if not options.html.lower().endswith((".html", ".htm")):  # so it is never one of the course's own files
        raise InputError(f"“{options.html}” must end in .html, or a browser will not open it.", "html")
    lessons = tuple(LESSONS.values()) if options.source is None else read_course(options.source)
    try:
        course = offline_course(lessons, _show_progress)
    finally:
        print("\n" * sys.stderr.isatty(), end="", file=sys.stderr)
    write_file(options.html, file := course.html.encode())
    _tell(f"Saved {options.html}, {len(file) / 1e6:.1f} MB. {course.contents}")
    return 0


def _tell(message: str) -> None:
    """A message may quote a user's text, whose control characters a terminal would obey."""
    print(printable(message), file=sys.stderr)


def _own_the_process() -> None:
    """For a command that does one job and exits."""
    # An exception would wait for threads that are compiling, and is swallowed, with a traceback, in LLVM's callbacks.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    # Most objects are those of the libraries, and live to the end, so collect seldom.
    gc.set_threshold(200_000)


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)  # the last collection would look through every library's objects, for nothing
        if arguments and arguments[0] in (*_SUBJECTS, "course"):
            _own_the_process()
    for stream in (sys.stdout, sys.stderr):
        spell_out_on(stream, ("strict", "surrogateescape", "backslashreplace", "replace"))
    try:
        if arguments and arguments[0] == "course":
            return _course(arguments[1:])
        return _run(arguments[0], arguments[1:]) if arguments and arguments[0] in _SUBJECTS else _serve(arguments)
    except InputError as error:
        hint = f" (--{error.setting.replace('_', '-')})" if error.setting and error.setting != "formula" else ""
        _tell(f"gdviz: {error}{hint}")
        return 2
    except MemoryError:
        _tell(f"gdviz: {limits.OUT_OF_MEMORY}")
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `gdviz ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail too
        return 0
