"""Establishing the facts about a run on a function, in the order to say them."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gdviz.engine.compiling import Array
from gdviz.problems import findings, looking
from gdviz.problems.facts import Arrival, Fact
from gdviz.problems.function import facts as say
from gdviz.problems.function.descents import every_step
from gdviz.problems.function.judge import recent
from gdviz.problems.function.probe import Flags, falls_all_the_way
from gdviz.problems.function.search import Ending
from gdviz.problems.function.site import NEAR, Site
from gdviz.problems.method import Run
from gdviz.problems.verdict import Verdict
from gdviz.text import number, rounded


@np.errstate(all="ignore")
def facts(site: Site, run: Run[Any], seconds: float) -> list[Fact]:
    if not run.method.has_rate:
        return [
            say.BestGuess(site.locate_end(run.weights), run.cost, run.plan.epochs),
            *_lower_ground(site, run.weights),
        ]
    tell = {
        Verdict.CONVERGED: _converged,
        Verdict.LOCAL_MINIMUM: _in_a_pit,
        Verdict.SADDLE: _on_level_ground,
        Verdict.SLOW: _slow,
        Verdict.OSCILLATING: _oscillating,
        Verdict.DIVERGING: _diverging,
        Verdict.NO_MINIMUM: _no_minimum,
    }[run.verdict]
    return [*tell(site, run, seconds), *looking.facts(run), *findings.early_stop(run)]


def _converged(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    yield say.AtLowest(site.locate_end(run.weights), run.cost, site.in_view(run.weights), site.landscape.is_complete)
    if (path := every_step(run, seconds)) is not None:
        arrival = list(_arrival(site, run, path))
        yield from _overshooting(site, path[: arrival[0].update + 1] if arrival else path)
        yield from arrival


def _arrival(site: Site, run: Run[Any], path: Array) -> Iterator[Arrival]:
    """0.1% of a lowest value near 0 is next to nothing, so a converged run may be held to a plain distance instead."""
    lowest, converged = site.landscape.lowest_value, run.verdict is Verdict.CONVERGED
    if converged and (bottom := site.minimum_reached(recent(run.history), path[0])) is not None:
        lowest = float(site.height(bottom))
    elif not len(site.landscape.minima) or site.has_lower_ground(site.landscape.minima[0]):
        return
    above = site.height(path) - lowest
    tolerance, words = 1e-3 * abs(lowest), "0.1%"
    if converged and (above[-1] > tolerance or tolerance < 1e-12 * site.relief):
        tolerance = _one_digit(1e-4 * site.relief, math.ceil)
        words = number(tolerance)
    if above[-1] <= tolerance:
        yield Arrival(_since(above <= tolerance), tolerance, f"within {words} of the lowest value", "step", converged)


def _in_a_pit(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    yield say.InPit(site.locate_end(run.weights), run.cost)
    yield from _lower_ground(site, run.weights)


def _on_level_ground(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    yield from _thrown(site, run)
    yield say.OnLevelGround(site.locate_end(run.weights), run.cost)


def _slow(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    yield from findings.blame_on_decay(run, seconds)
    yield from _thrown(site, run)
    yield say.Position(site.locate_end(run.weights), run.cost)
    path = every_step(run, seconds)
    causes = (_valley(site, run.weights), _plateau(site, run), iter(()) if path is None else _overshooting(site, path))
    yield from next(filter(None, map(list, causes)), [])
    yield from () if path is None else _arrival(site, run, path)
    yield from findings.forecast(run, seconds, guess=_steps_to_go(site, run) if seconds else None)


def _oscillating(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    kink = _kink_crossed(site, run)
    yield from findings.too_high(run) if kink is None else [say.Kink(site.locate(kink))]
    yield from run.judgement.facts


def _diverging(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    yield from findings.too_high(run)
    if left := list(_left_domain(site, run)):
        yield from left
        return
    if (path := every_step(run, seconds)) is not None and len(path) > 1:
        values, steps = site.height(path), np.diff(path, axis=0)
        lengths = np.linalg.norm(steps, axis=1)
        wider = findings.turns(steps) & (lengths[1:] > lengths[:-1])
        rose = (values[1:] > values[:-1]) | (values[1:] == np.inf)
        if _since(wider) + 2 <= len(wider):
            yield say.Widening(_since(wider) + 1)
        elif _since(rose) + min(3, len(rose)) <= len(rose):
            yield say.Rising(_since(rose) + 1)
    if run.history.blew_up_at is None and math.isfinite(run.cost):
        yield say.Position(site.locate_end(run.weights), run.cost)
    yield from findings.overflow(run)
    yield from run.judgement.facts


def _no_minimum(site: Site, run: Run[Any], seconds: float) -> Iterator[Fact]:
    points = run.history.weights
    is_sound = np.isfinite(site.height(points)) & np.isfinite(site.formula.gradient_at(points)).all(axis=1)
    last = points[is_sound][-1]
    if (bottom := site.bottom_below(points[0])) is not None:
        yield say.LeftMinimum(site.locate(bottom))
    match site.way_down(last, points[0]):
        case Ending.ENDLESS, _:
            yield say.EndlessSlope(site.locate(last))
        case Ending.EDGE, edge:
            yield say.SlopeToEdge(site.locate(edge))
        case Ending.POLE, pole:
            yield say.Bottomless(site.locate(pole))
    if left := list(_left_domain(site, run)):
        yield from left
    elif math.isfinite(run.cost):
        yield say.Position(site.locate_end(run.weights), run.cost)


def _one_digit(value: float, towards: Callable[[float], int]) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return rounded(unit * towards(value / unit))


def _since(holds: Flags) -> int:
    """The first place from which all hold. Past the end if the last does not."""
    return int(np.flatnonzero(~holds).max(initial=-1)) + 1


def _left_domain(site: Site, run: Run[Any]) -> Iterator[Fact]:
    if math.isnan(run.cost) and (reason := site.formula.domain_fault(run.weights)):
        yield say.LeftDomain(run.updates, site.locate_end(run.weights), reason)


def _lower_ground(site: Site, point: Array) -> Iterator[Fact]:
    landscape = site.landscape
    if len(poles := landscape.bottomless):
        yield say.Bottomless(site.locate(poles[site.distance(poles, point).argmin()]))
    elif landscape.lowest_value < site.height(point):
        lowest = 0.0 if abs(landscape.lowest_value) < 1e-12 * site.relief else landscape.lowest_value
        yield say.LowerGround(site.locate(landscape.lowest_point), lowest, float(site.height(point)) - lowest)


def _overshooting(site: Site, path: Array) -> Iterator[Fact]:
    steps = np.diff(path, axis=0)
    passes = (steps * site.formula.gradient_at(path[1:])).sum(axis=1) > 0
    if len(steps) >= 3 and passes.all() and (np.diff(np.linalg.norm(steps, axis=1)) < 0).all():
        yield say.Overshooting(len(steps))


def _thrown(site: Site, run: Run[Any]) -> Iterator[Fact]:
    """Worth saying only of a run that is still higher than it began."""
    points, updates = run.history.weights, run.history.updates
    values = site.height(points)
    if values[-1] > values[0] and (bottom := site.bottom_below(points[0])) is not None:
        is_long = np.linalg.norm(np.diff(points, axis=0), axis=1) > np.linalg.norm(points[0] - bottom)
        throws = is_long & (np.diff(updates) == 1) & (values[1:] > np.maximum(values[0], values[:-1]))
        for at in np.flatnonzero(throws)[:1] + 1:
            yield say.Thrown(int(updates[at]), site.locate(points[at]))


def _valley(site: Site, point: Array) -> Iterator[Fact]:
    if len(point) == 1 or not np.isfinite(hessian := site.curvature(point)).all():
        return
    (along, *_, across), directions = np.linalg.eigh(hessian)
    slope = site.formula.gradient_at(point)
    # A cone also curves only across, but is wide. And up on a wall, the run is not yet in the valley.
    is_narrow = np.linalg.norm(slope) < 0.05 * across * site.width.min()
    is_on_floor = abs(slope @ directions[:, -1]) < 0.01 * across * site.width.min()
    if is_narrow and is_on_floor and across > 10.1 * abs(along):
        yield say.Valley(_one_digit(min(across / abs(along) * (1 + 1e-6), 1e4), math.floor))


def _plateau(site: Site, run: Run[Any]) -> Iterator[Fact]:
    end, bottom = run.weights, site.bottom_below(run.history.weights[0])
    if bottom is None:
        return
    line = bottom + np.linspace(0.02, 1, 50)[:, None] * (end - bottom)
    slopes = np.nan_to_num(np.linalg.norm(site.formula.gradient_at(line), axis=1))
    is_steep_below = slopes.max() > max(10 * slopes[-1], 0.1 * site.relief / site.width.max())
    if is_steep_below and falls_all_the_way(site.formula, end, bottom):
        yield say.Plateau(float(slopes[-1]), float(slopes.max()), site.locate(line[slopes.argmax()]))


def _kink_crossed(site: Site, run: Run[Any]) -> Array | None:
    """The minimum below the start, if it is a kink and the run's last steps are long enough to bounce over it."""
    points = run.history.weights[-8:]
    bottom = site.kink_below(run.history.weights[0])
    if bottom is None:
        return None
    sides = np.sign(points - bottom)
    reach = np.linalg.norm(np.diff(points, axis=0), axis=1).max()
    is_close = np.linalg.norm(points - bottom, axis=1).min() <= reach
    return bottom if is_close and np.ptp(sides, axis=0).any() else None


def _steps_to_go(site: Site, run: Run[Any]) -> int | None:
    """A first guess for the forecast to try: as if the distance left shrank at the pace of the run's second half."""
    history, bottom = run.history, site.bottom_below(run.history.weights[0])
    if bottom is None:
        return None
    middle = int(np.searchsorted(history.updates, run.updates // 2))
    before, now = site.distance(history.weights[[middle, -1]], bottom)
    more = (run.updates - history.updates[middle]) * np.log(now / NEAR) / np.log(before / now)
    return math.ceil(more) + len(recent(history)) if before > now and 0 < more < 1e9 else None
