"""The few values that a slide's control offers where there is no Python to try any other."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gdviz.errors import InputError
from gdviz.lessons.course import in_words
from gdviz.settings.kinds import Choice, Flag, Layers, Real, Several, Whole
from gdviz.settings.schema import Spec
from gdviz.text import rounded
from gdviz.ui.state.slide import SlideState

_MOST_MIXTURES = 24
_LONGEST_POINT = 3  # numbers that fit on a button
_ALONG_A_CURVE = (-0.8, -0.4, -0.1, 0.4, 0.8)  # starts, in half-widths from the middle of the picture
_ON_A_MAP = ((-0.7, 0.6), (0.7, 0.6), (-0.6, -0.7), (0.4, -0.5))
_WHERE_IT_IS_OFF = {"batch_size": (2, 8, 32), "hidden": (2, 8), "holdout": (0.2, 0.5), "degree": (2, 3, 6)}


def _starts(state: SlideState) -> list[tuple[float, ...]]:
    assert state.shown
    figures = state.shown.figures
    if not any(panel.click == "place" for panel in figures.panels):
        return []
    shares = [(share, 0) for share in _ALONG_A_CURVE] if len(figures.start) == 1 else _ON_A_MAP
    centre, half = figures.frame.centre, figures.frame.half
    unit = 10 ** np.floor(np.log10(half / 3))  # so that the numbers are short enough for a button
    return [figures.start_at(*(np.round((centre + half * share) / unit) * unit)) for share in np.array(shares)]


def _suggested(state: SlideState, name: str) -> Iterable[Any]:
    """For a control whose author has named no choices. Some of these may be out of the setting's range."""
    assert state.shown
    kind, own = state.spec(name).kind, state.slide.value(name)
    match kind:
        case _ if name == "start":
            return _starts(state)
        case _ if name == "rate":
            return [rounded(state.shown.race.runs[0].rate * factor) for factor in (0.1, 0.3, 3, 10)]
        case _ if name == "seed":
            return range(4)
        case Flag():
            return False, True
        case Choice(options=options) | Several(item=Choice(options=options)):
            return options
        case Whole() | Layers() if isinstance(own, int) and own > 1:
            return max(own // 4, 1), own // 2, own * 2
        case Real() if own:
            return 0, rounded(own / 3), rounded(own * 3), *[rounded((1 + own) / 2)] * (kind.high <= 1)
        case Whole() | Layers() | Real():
            return _WHERE_IT_IS_OFF.get(name, (0.01, 0.1, 1) if isinstance(kind, Real) else (2, 4, 8))
    return ()


def _button(spec: Spec, value: Any, index: int) -> str:
    words = in_words(spec, value)
    if spec.name != "start" or not isinstance(value, tuple) or len(value) == 1:
        return words
    return f"({words.replace(',', ', ')})" if len(value) <= _LONGEST_POINT else f"No. {index + 1}"


def offered(state: SlideState, name: str) -> dict[Any, str]:
    """Each value, and the words on its button. The slide's own is always one, and `state` must be showing that."""
    spec, values = state.spec(name), []
    for value in state.slide.choices.get(name) or _suggested(state, name):
        with suppress(InputError):
            values.append(spec.parse(value))
    values = list(dict.fromkeys([*values, state.slide.value(name)]))
    if name not in state.slide.choices and not isinstance(spec.kind, Choice | Several):
        with suppress(TypeError):  # words and numbers together have no order
            values = sorted(values)
    return {value: _button(spec, value, index) for index, value in enumerate(values)}


def mixtures(offers: Mapping[str, Collection[Any]], own: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The slide's `own` values, then every other mixture. If those are too many, one control moves at a time."""
    if math.prod(map(len, offers.values())) <= _MOST_MIXTURES:
        found = [dict(zip(offers, values, strict=True)) for values in itertools.product(*offers.values())]
    else:
        found = [{**own, name: value} for name, values in offers.items() for value in values]
    return [dict(own), *(mixture for mixture in found if mixture != own)]
