"""How a setting is declared, checked, and written as text. Widgets, links, the command and Python all go by this."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from functools import cache
from typing import Any, Self

from gdviz.errors import InputError
from gdviz.notices import Notice
from gdviz.settings.kinds import Flag, Kind, Several


def _shown(value: Any) -> str:
    try:
        text = str(value)
    except ValueError:  # Python refuses to write an integer of thousands of digits
        return "a huge number"
    return text if len(text) <= 60 else f"{text[:60]}…"


@dataclass(frozen=True)
class Spec:
    name: str
    default: Any
    kind: Kind
    label: str
    help: str

    def parse(self, value: Any) -> Any:
        if value is None:
            return self.default
        try:
            return self.kind.parse(value)
        except (ValueError, TypeError, IndexError, OverflowError):
            raise InputError(f"{self.name} must be {self.kind.wanted}, not “{_shown(value)}”.", self.name) from None

    def texts(self, value: Any) -> list[str]:
        return (
            [self.kind.item.write(item) for item in value]
            if isinstance(self.kind, Several)
            else [self.kind.write(value)]
        )

    def options(self, value: Any) -> list[str]:
        """How the command line gives this value, quoted for a POSIX shell."""
        flag = self.name.replace("_", "-")
        if isinstance(self.kind, Flag):
            return [f"--{flag}" if value else f"--no-{flag}"]
        return [f"--{flag}={shlex.quote(text)}" for text in self.texts(value)]


def checked(name: str, kind: Kind, value: Any, default: Any = None) -> Any:
    """An argument that is no setting, read and refused like one."""
    return Spec(name, default, kind, "", "").parse(value)


def setting(default: Any, kind: Kind, label: str, help: str) -> Any:
    return field(default=default, metadata={"kind": kind, "label": label, "help": help})


@cache
def _specs(schema: Any) -> dict[str, Spec]:
    return {item.name: Spec(item.name, item.default, **item.metadata) for item in fields(schema)}


@dataclass(frozen=True, kw_only=True)
class Schema:
    """A set of settings. Whatever it is given, it holds only values that have been checked."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            if (value := getattr(self, name)) is not spec.default:
                object.__setattr__(self, name, spec.parse(value))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return _specs(cls)  # type: ignore[arg-type]

    def changed(self, /, **changes: Any) -> Self:
        for name in changes.keys() - self.specs().keys():
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, self.specs(), 1))
            raise InputError(f"There is no setting “{name}”.{guess} The settings are {', '.join(self.specs())}.")
        return replace(self, **changes)

    def chosen(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {name: getattr(self, name) for name, spec in self.specs().items() if getattr(self, name) != spec.default}

    def to_query(self) -> dict[str, list[str]]:
        return {name: self.specs()[name].texts(value) for name, value in self.chosen().items()}

    def with_query(self, query: Mapping[str, Sequence[str]]) -> tuple[Self, list[Notice]]:
        """Apply a link's values. A bad one is passed over, with a notice."""
        values, notices = {}, []
        for name, spec in self.specs().items():
            if texts := query.get(name):
                try:
                    values[name] = spec.parse(texts if spec.kind.repeats else texts[-1])
                except InputError as error:
                    notices.append(Notice(f"In the link, {error} Its default is used instead.", warning=True))
        return replace(self, **values), notices
