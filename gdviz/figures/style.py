"""Colours, dashes and markers. A figure names its colours ("@ink"), and whoever shows it picks the theme."""

import html
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from gdviz.engine.optimizers import OPTIMIZERS
from gdviz.experiment.race import Race
from gdviz.settings import METHODS

# (light, dark). The runs' hues follow Okabe and Ito's set for colour-blind viewers, adjusted for contrast.
_COLOURS = {
    "paper": ("#ffffff", "#161614"),
    "veil": ("rgba(255,255,255,0.62)", "rgba(22,22,20,0.55)"),
    "ink": ("#1d2330", "#f0f2f6"),
    "muted": ("#5c6678", "#a3adbd"),
    "grid": ("#e6e9ef", "#2c2e32"),
    "dots": ("#8a94a6", "#7b8698"),
    "accent": ("#00639b", "#56b4e9"),
    "ground0": ("#fffbd1", "#10142e"),
    "ground1": ("#d6f0b2", "#152552"),
    "ground2": ("#8fd8bd", "#14426c"),
    "ground3": ("#4db6cc", "#11627a"),
    "ground4": ("#2b84c2", "#1a8580"),
    "contour": ("rgba(255,255,255,0.55)", "rgba(255,255,255,0.16)"),
    "ring": ("#a3afc2", "#5a6270"),
    "positive": ("#1270b8", "#4fb0f5"),
    "negative": ("#e07b12", "#ffa23e"),
    "blank": ("#fcfcfd", "#1c1d20"),
    "gradient": ("#7050c8", "#b7a3f7"),
    "star": ("#ffd23f", "#ffd23f"),
    "run0": ("#0b479e", "#7cc7ff"),
    "run1": ("#e06a00", "#ffab2e"),
    "run2": ("#b81d7a", "#ff8ad0"),
    "run3": ("#00714f", "#4fe3b0"),
    "run4": ("#7d4fe0", "#c3b0ff"),
    "run5": ("#2b2b2b", "#f4f4e8"),
    "run6": ("#c4321f", "#ff7b66"),
    "run7": ("#a85400", "#ffcf87"),
    # Classes are paler than runs, whose lines lie over them.
    "class0": ("#2a9d8f", "#44aa99"),
    "class1": ("#b39a1f", "#ddcc77"),
    "class2": ("#8a6fd1", "#a99be8"),
    "class3": ("#cc6677", "#e08a99"),
    "class4": ("#4d9fd1", "#88ccee"),
    "class5": ("#117733", "#4fae6a"),
    "class6": ("#882255", "#c4629a"),
    "class7": ("#8c6d46", "#b8956a"),
    "class8": ("#332288", "#7a6fe0"),
    "class9": ("#6b7280", "#aab0ba"),
    "converged": ("#1a8a4f", "#3ecf83"),
    "noisy": ("#7fb23a", "#a5cf5f"),
    "slow": ("#8fa3bf", "#6f84a3"),
    "local-minimum": ("#c9a21a", "#e0c04a"),
    "saddle": ("#c9a21a", "#e0c04a"),
    "no-minimum": ("#8b78c9", "#a594e0"),
    "overfitting": ("#a3409b", "#d98ad2"),
    "oscillating": ("#e8832a", "#f59b4a"),
    "diverging": ("#d2302c", "#ff5f57"),
}
THEMES = {theme: {name: pair[i] for name, pair in _COLOURS.items()} for i, theme in enumerate(("light", "dark"))}
# From low ground to high. Its lightness runs one way, so it reads the same to every eye and in grey.
GROUND = [[step / 4, f"@ground{step}"] for step in range(5)]
# The optimizers that are most often compared get the three colours that differ most.
_OPTIMIZER_ORDER = ("plain", "momentum", "adam")
_DASHES = ("solid", "9px,3px", "3px,2px", "dashdot", "longdash", "longdashdot")
_MARKERS = ("circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon")
_FOILS = {"sequential": 6, "guess": 7}


@dataclass(frozen=True)
class Style:
    colour: str
    dash: str
    marker: str


def _places(race: Race[Any, Any]) -> dict[str, int]:
    """Each optimizer's place among the looks. Those that have none of their own take the ones left over."""
    names = dict.fromkeys(method.plan.optimizer.name for method in race.methods)
    usual = list(dict.fromkeys([*_OPTIMIZER_ORDER, *OPTIMIZERS]))[: len(_MARKERS)]
    spare = cycle([place for place, name in enumerate(usual) if name not in names] or range(len(usual)))
    return {name: usual.index(name) if name in usual else next(spare) for name in names}


def style_of(race: Race[Any, Any], index: int) -> Style:
    """A method keeps its look everywhere. Where optimizers or rates are what is compared, the colour is theirs."""
    if race.by_rate:
        return Style(f"@run{index}", _DASHES[index], _MARKERS[index])
    method, methods = race.methods[index], race.methods
    optimizer = _places(race)[method.plan.optimizer.name]
    place = list(METHODS).index(method.name) if method.name in METHODS else optimizer
    if method.name in _FOILS:
        return Style(f"@run{_FOILS[method.name]}", _DASHES[_FOILS[method.name] - 5], _MARKERS[_FOILS[method.name] - 5])
    if len({other.plan.optimizer for other in methods}) == 1:
        return Style(f"@run{place}", _DASHES[place], _MARKERS[place])
    shape = place if len({other.name for other in methods}) > 1 else optimizer
    return Style(f"@run{optimizer}", _DASHES[shape], _MARKERS[shape])


def class_look(k: int, open_: str = "") -> dict[str, Any]:
    """The marker of one of several classes. Its shape tells it apart too, for those who cannot go by colour."""
    shapes = ("circle", "triangle-up", "square", "diamond", "cross", "triangle-down", "x", "star", "pentagon", "bowtie")
    return {"color": f"@class{k}", "symbol": shapes[k] + open_}


def plain(text: str, most: int = 60) -> str:
    """The user's text, safe inside a Plotly title or hover template."""
    text = " ".join(text.split())
    short = text if len(text) <= most else f"{text[: most - 1]}…"
    return html.escape(short, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def themed(value: Any, theme: str = "light", colour: bool = False) -> Any:
    """A figure with its colour names replaced by a theme's colours."""
    if isinstance(value, dict):
        return {key: themed(item, theme, "color" in key) for key, item in value.items()}
    if isinstance(value, list):
        return [themed(item, theme, colour) for item in value]
    return THEMES[theme][value[1:]] if colour and isinstance(value, str) and value.startswith("@") else value
