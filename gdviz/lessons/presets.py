"""The sample tables and ready-made functions, with the settings that each opens on."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from gdviz.settings import CompareSettings, ExploreSettings

SettingsType = TypeVar("SettingsType", CompareSettings, ExploreSettings)


@dataclass(frozen=True)
class Preset(Generic[SettingsType]):
    title: str
    settings: SettingsType
    credit: str = ""


_DATA = tomllib.loads(Path(__file__).with_name("presets.toml").read_text(encoding="utf-8"))
SAMPLES = {
    name: Preset(item["title"], CompareSettings(**item["settings"]), item.get("credit", ""))
    for name, item in _DATA["samples"].items()
}
FUNCTIONS = {
    name: Preset(item["title"], ExploreSettings(**item["settings"])) for name, item in _DATA["functions"].items()
}
FIRST_SAMPLE, FIRST_FUNCTION = next(iter(SAMPLES)), next(iter(FUNCTIONS))
