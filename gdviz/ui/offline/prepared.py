"""A slide, run in advance at each value on offer. The Lessons page's own state makes the runs, so the two agree."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from gdviz.engine.descent import LANES
from gdviz.errors import InputError
from gdviz.experiment.compare import Comparison
from gdviz.exports.bundle import squeezed
from gdviz.exports.disclosure import shareable_notices, values_held
from gdviz.exports.offline import has_dial, offline_sweep
from gdviz.figures.table_figures import TableFigures
from gdviz.lessons.course import Slide
from gdviz.player.packing import pack
from gdviz.player.payload import Payload, make_payload
from gdviz.progress import Job
from gdviz.ui.offline.offers import mixtures, offered
from gdviz.ui.state.slide import SlideState, slide_state

_SHAPE_BYTES = 500_000  # for the fitted curves on one slide's dials
_PICTURE_SECONDS, _DIAL_SECONDS = 0.04, 0.15  # to draw and pack one variant, without and with a dial


@dataclass(frozen=True)
class Variant:
    """The slide at one mixture of its controls' values."""

    picks: dict[str, str]  # the button that is down, for each control
    payload: str  # squeezed
    place: list[float]  # of its start on the large panel
    held: str  # what it shows of the author's own table


@dataclass(frozen=True)
class Prepared:
    controls: dict[str, tuple[str, list[str]]]  # each one's label, and the words on its buttons
    variants: list[Variant]  # the first is the slide as it was written


def _run(state: SlideState, values: Mapping[str, Any]) -> None:
    state.go_back()
    state.change(**{name: value for name, value in values.items() if value != state.slide.value(name)})
    state.accept(*state.compute())
    if state.notices and any(state.value(name) != value for name, value in values.items()):
        raise InputError(state.notices[0].text)


def _payload(state: SlideState, values: Mapping[str, Any], with_dial: bool, budget: int) -> Payload:
    _run(state, values)
    slide, shown = state.slide, state.shown
    assert shown
    race, figures = shown.race, shown.figures
    rates = [rate for rate in (slide.settings.rate, *slide.choices.get("rate", ())) if isinstance(rate, float)]
    sweep = offline_sweep(race, figures, budget, slide.exercise, rates) if with_dial and has_dial(race) else None
    controls = state.controls(shown, slide.live, follow_pause=False)
    controls = replace(controls, editable=False, dial=bool(sweep), sweep=sweep, views=(), subject=None, serial=None)
    return make_payload(race, figures, controls) | {
        "caveats": [slide.caveat(state.moved), slide.caveat(dict.fromkeys([*state.moved, "rate"]))],
        "warnings": [notice.text for notice in shareable_notices(race) if notice.warning],
    }


def _share_backdrops(payload: Payload, known: dict[bytes, int]) -> None:
    """Contours are most of a payload, and few controls move them. A trace that the slide's first variant has already
    is replaced by its place among that one's traces. `known` is empty for the first, which fills it."""
    if not known:
        traces = (trace for panel in payload["panels"] for trace in panel["traces"])
        known.update({pack(trace): index for index, trace in enumerate(traces)})
        return
    for panel in payload["panels"]:
        panel["traces"] = [known.get(pack(trace), trace) for trace in panel["traces"]]


def _variant(state: SlideState, picks: dict[str, str], payload: Payload) -> Variant:
    assert state.shown
    race, figures = state.shown.race, state.shown.figures
    place = figures.plane.place(figures.start) if isinstance(figures, TableFigures) else figures.start
    held = values_held(race) if isinstance(race, Comparison) and state.slide.table else ""
    return Variant(picks, squeezed(pack(payload)), place.tolist(), held)


def _plan(slide: Slide) -> tuple[SlideState, bool, dict[str, dict[Any, str]], list[dict[str, Any]]]:
    """The slide as it opens, whether it has a dial, what each other control offers, and the mixtures to run."""
    state = Job().run(lambda: slide_state(slide))
    Job().run(lambda: _run(state, {}))
    assert state.shown
    with_dial = "rate" in slide.live and has_dial(state.shown.race)
    offers = {name: offered(state, name) for name in slide.live if not (name == "rate" and with_dial)}
    return state, with_dial, offers, mixtures(offers, {name: slide.value(name) for name in offers})


def effort(slide: Slide) -> float:
    """Roughly the seconds that preparing it takes, if its other mixtures are much like its own."""
    state, with_dial, _, wanted = _plan(slide)
    assert state.shown
    runs = sum(method.effort(LANES if with_dial else 1) for method in state.shown.race.methods)
    return len(wanted) * (runs + (_DIAL_SECONDS if with_dial else _PICTURE_SECONDS))


def prepare(slide: Slide, report: Callable[[float], None]) -> Prepared:
    """`report` hears how much is done. Each run has a job of its own, so that its progress is not taken for ours."""
    report(0)
    state, with_dial, offers, wanted = _plan(slide)
    variants: list[Variant] = []
    known: dict[bytes, int] = {}
    for index, values in enumerate(wanted):
        report(index / len(wanted))
        try:
            payload = Job().run(partial(_payload, state, values, with_dial, _SHAPE_BYTES // len(wanted)))
        except InputError:
            if not variants:
                raise
            continue  # any other value that does not suit the slide is just not offered
        _share_backdrops(payload, known)
        variants.append(_variant(state, {name: offers[name][value] for name, value in values.items()}, payload))
    controls = {}
    for name, buttons in offers.items():
        if len(made := {variant.picks[name] for variant in variants}) > 1:
            controls[name] = state.spec(name).label, [words for words in buttons.values() if words in made]
    return Prepared(controls, variants)
