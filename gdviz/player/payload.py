"""Everything that the player draws. It is all computed here; the browser only looks things up."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdviz import progress
from gdviz.engine.compiling import Array
from gdviz.experiment import dial
from gdviz.experiment.exercise import Exercise
from gdviz.experiment.race import Race
from gdviz.figures.figures import Figures
from gdviz.figures.panel import Mark, Panel, Track
from gdviz.figures.style import THEMES
from gdviz.notices import Remedy
from gdviz.player.packing import pack
from gdviz.problems.method import Run, headline_from, message_from
from gdviz.settings.kinds import Rate
from gdviz.text import number

Payload = dict[str, Any]
_SWEEP_FRAMES = 130
_ROW = 3  # the widths of the panels in one row add up to this


@dataclass(frozen=True, kw_only=True)
class Controls:
    """What the player may do, and how it opens. The defaults are those of a player with no Python behind it."""

    editable: bool = False  # there is a Python to send changes to
    dial: bool = True
    sweep: Payload | str | None = None  # from `sweep_payload`, or the URL to fetch that from
    presets: Sequence[str] = ()
    remedies: Sequence[Sequence[Remedy]] = ()  # for each run
    moves_start: bool = False  # by a click on the paths
    views: Collection[str] = ()  # the view's switches that it may offer
    paused: Sequence[int] | None = None  # where Python believes each run stands, if it wants to be told of a change
    panels: Sequence[str] = ()  # only these, in one row
    waits: bool = False  # it opens at the start of the runs, not at their end
    exercise: Exercise | None = None  # the sweep must have been made with it too
    subject: int | None = None  # while this stays the same, so do the playback's place and the hidden runs
    serial: str | None = None  # while this stays the same, nothing is drawn again


def _panel(panel: Panel) -> Payload:
    """Its keys let the player keep what has not changed: the drawing, and how far the user has zoomed."""
    figure = {"traces": panel.traces, "above": panel.above, "layout": panel.layout}
    keys = {"key": figure, "framing": panel.layout}
    named = {"id": panel.id, "title": panel.title, "note": panel.note, "click": panel.click, "width": panel.width}
    named |= {"description": panel.description, "diagram": panel.diagram}
    return figure | named | {name: hashlib.sha1(pack(part, rough=True)).hexdigest() for name, part in keys.items()}


def _compact(values: Array) -> NDArray[np.floating]:
    """In half the bytes, unless the digits that would be lost could show."""
    points = values.reshape(-1, values.shape[-1])
    for low, high in zip(np.fmin.reduce(points).tolist(), np.fmax.reduce(points).tolist(), strict=True):
        size = max(abs(low), abs(high))
        if size > 1e30 or 0 < size < 1e-25 or 0 < high - low < 1e-3 * size:
            return values.ravel()
    return values.astype(np.float32).ravel()


def _mark(mark: Mark, whole: bool) -> Payload:
    """A run of the sweep has only its numbers, and borrows its looks from the run on screen."""
    exact = whole and mark.kind != "shape"
    numbers = {"points": mark.points.ravel() if exact else _compact(mark.points), "hoversFrom": mark.hovers_from}
    numbers["frames"] = None if mark.frames is None else mark.frames.astype(np.float32)
    if not whole:
        return numbers
    shape = {"axes": mark.points.shape[-1], "size": mark.points.shape[1] if mark.kind == "shape" else 1}
    looks = {"trace": mark.trace, "hover": mark.hover, "calms": mark.calms, "dotted": mark.dotted}
    return numbers | shape | looks | {"panel": mark.panel, "kind": mark.kind}


def _track(track: Track, whole: bool = True) -> Payload:
    marks = [_mark(mark, whole) for mark in track.marks]
    return {"clock": track.clock, "updates": track.updates, "marks": marks, "film": track.film}


def charts(panels: Sequence[Panel], tracks: Sequence[Track] = ()) -> Payload:
    """Panels alone, with no dial and no playback. Any tracks are drawn finished."""
    return {"themes": THEMES, "panels": [_panel(panel) for panel in panels], "tracks": [_track(t) for t in tracks]}


def _standing(run: Run[Any], exercise: Exercise | None) -> Payload:
    standing = exercise and exercise.goal.standing(run)
    return {"standing": asdict(standing)} if standing else {}


def make_payload(race: Race[Any, Any], figures: Figures, controls: Controls) -> Payload:
    if exercise := controls.exercise:
        controls = replace(controls, presets=(), remedies=())  # they would solve it
    remedies = controls.remedies or [()] * len(race.runs)
    runs = [
        {
            "label": run.label,
            "colour": style.colour[1:],
            "marker": style.marker,
            "rate": run.rate if run.method.has_rate else None,
            "verdict": run.verdict.value,
            "headline": run.headline,
            "message": run.message,
            "remedies": [remedy.label for remedy in offered],
        }
        | _standing(run, exercise)
        for run, style, offered in zip(race.runs, figures.styles, remedies, strict=True)
    ]
    first, last = figures.clock_span
    epoch = figures.clock(race.runs[0], np.array([race.runs[0].plan.batches]))[0]
    panels = [panel if controls.moves_start else replace(panel, click="") for panel in figures.panels]
    if controls.panels:
        named = {panel.id: panel for panel in panels}
        chosen = [named[name] for name in controls.panels if name in named]  # a line has no diagram
        panels = [replace(panel, width=_ROW / len(chosen)) for panel in chosen] or panels
    return charts(panels, figures.tracks) | {
        "runs": runs,
        "clock": {
            "first": first,
            "last": max(float(track.clock[-1]) for track in figures.tracks) or last,
            "unit": figures.clock_unit,
            "epoch": float(epoch) if figures.clock_unit == "rows" else None,
            "open": 0 if controls.waits else None,
        },
        "dial": {
            "span": dial.span(race),
            "typed": Rate().write(race.settings.rate),
            "presets": list(controls.presets),
            # Of one method's several rates, the dial moves the last, and the others stay to be compared with.
            "fixed": list(race.rate_choices[:-1]) if race.by_rate else [],
            "method": race.methods[0].label,
        },
        "exercise": exercise and {"task": exercise.task, "goal": f"Goal: {exercise.goal.wording(race.problem.unit)}."},
        "editable": controls.editable,
        "hideDial": not controls.dial,
        "sweep": controls.sweep,
        "kept": len(figures.kept) if controls.editable else 0,
        "views": {name: on for name, on in figures.views.items() if name in controls.views},
        "reportPause": controls.paused,
        "subject": controls.subject,
        "serial": controls.serial,
    }


def _swept(figures: Figures, index: int, run: Run[Any], shapes: int, exercise: Exercise | None) -> Payload:
    progress.report("Running the dial's rates", index / len(figures.runs))
    return {
        "verdict": run.verdict.value,
        "headline": headline_from(run.verdict, run.brief_facts),
        "message": message_from(run.brief_facts),
        "track": _track(figures.track(index, run, _SWEEP_FRAMES, shapes), whole=False),
    } | _standing(run, exercise)


def _usable_limit(usable: float | None, limit: float | None) -> Payload | None:
    """A mark of its own only where it stands apart from the limit."""
    apart = usable and limit and usable < 0.97 * limit
    return {"rate": usable, "text": f"usable below {number(usable)}"} if usable and apart else None


def sweep_payload(sweep: dial.Sweep, figures: Figures, shapes: int = 1, exercise: Exercise | None = None) -> Payload:
    """What the dial shows at each of its rates. `shapes` is how many frames of a curve or boundary to keep.

    One is enough in the dashboard, where releasing the dial brings the whole run.
    """
    fixed = len(figures.runs) - len(sweep.runs)
    return {
        "rates": sweep.rates,
        "runs": [
            [_swept(figures, index, run, shapes, exercise) for run in runs]
            for index, runs in enumerate(sweep.runs, fixed)
        ],
        "limits": [limit and {"rate": limit, "text": f"limit {number(limit)}"} for limit in sweep.limits],
        "usableLimits": list(map(_usable_limit, sweep.usable_limits, sweep.limits)),
        "presets": {} if exercise else sweep.presets,
        "unavailable": {} if exercise else sweep.unavailable,
    }
