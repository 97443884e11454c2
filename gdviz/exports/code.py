"""The command and the Python call that give the same numbers as a set of settings."""

import shlex

from gdviz.settings import CompareSettings, ExploreSettings

_WIDTH = 50


def _parts(settings: CompareSettings | ExploreSettings, file: str) -> tuple[str, str, dict[str, object]]:
    """The verb, what it works on, and the settings that are not at their defaults, the columns first."""
    chosen = settings.chosen()
    if isinstance(settings, ExploreSettings):
        chosen.pop("formula", None)
        return "explore", settings.formula, chosen
    columns = {name: chosen[name] for name in ("x", "y") if name in chosen}
    return "compare", f"./{file}" if file.startswith(("-", "~", "=")) else file, columns | chosen


def command(settings: CompareSettings | ExploreSettings, file: str = "") -> str:
    """Quoted for a POSIX shell. `file` is the table's path; a formula needs none."""
    verb, subject, chosen = _parts(settings, file)
    options = [option for name, value in chosen.items() for option in settings.specs()[name].options(value)]
    words = [*options, "--", shlex.quote(subject)] if subject.startswith("-") else [shlex.quote(subject), *options]
    lines = [f"gdviz {verb}"]
    for word in words:
        if len(lines[-1]) + len(word) > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {word}"
    return " \\\n".join(lines)


def python_call(settings: CompareSettings | ExploreSettings, file: str = "") -> str:
    verb, subject, chosen = _parts(settings, file)
    arguments = [repr(subject)]
    arguments += [f"{name}={list(value) if isinstance(value, tuple) else value!r}" for name, value in chosen.items()]
    if len(call := f"result = gdviz.{verb}({', '.join(arguments)})") <= _WIDTH:
        return f"import gdviz\n\n{call}\nprint(result)"
    lines = ["   "]
    for argument in arguments:
        if len(lines[-1]) + len(argument) > _WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {argument},"
    return "\n".join(["import gdviz", "", f"result = gdviz.{verb}(", *lines, ")", "print(result)"])
