"""What each slide says really happens: numbers are worked out from the run, and looked for in the slide's words."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import gdviz
from gdviz.experiment.basins import basins
from gdviz.lessons.course import LESSONS
from gdviz.problems.table.facts import DeadUnits, Overfit, VanishingGradient
from gdviz.problems.table.layers import gradient_sizes
from gdviz.tables.samples import sample_path

CHECKS = {}


def checks(lesson, number):
    return lambda check: CHECKS.setdefault((lesson, number), check)


class Slide:
    def __init__(self, slide):
        self.slide = slide

    def race(self, **changes):
        settings = self.slide.settings.changed(**changes)
        if self.slide.sample:
            return gdviz.compare(sample_path(self.slide.sample), **settings.chosen())
        return gdviz.explore(**settings.chosen() | {"formula": settings.formula})

    def runs(self, **changes):
        """With the live controls moved as the slide suggests, which must be possible on the slide."""
        for name, value in changes.items():
            assert name in self.slide.live
            assert value in self.slide.choices.get(name, [value])
        return self.race(**changes).runs

    def run(self, **changes):
        (run,) = self.runs(**changes)
        return run

    def solved(self, **changes):
        """`choices` for the dial or the start are only those that an offline course prepares."""
        assert set(changes) <= set(self.slide.live)
        standings = map(self.slide.exercise.goal.standing, self.race(**changes).experiment.runs)
        return all(standing.met for standing in standings if standing)

    def solved_by(self, name, *values):
        return [value for value in values or self.slide.choices[name] if self.solved(**{name: value})]

    def says(self, *phrases):
        words = f"{self.slide.text} {self.slide.question} {self.slide.answer}".replace("−", "-").replace("*", "")
        for phrase in phrases:
            assert phrase in words


def path(run):
    return run.history.weights


def xs(run):
    return path(run)[:, 0]


def costs(run):
    return run.problem.cost(path(run))


def first(run, condition):
    assert condition.any()
    return run.history.updates[condition.argmax()]


def arrival(run):
    """The step at which every variable is first within 0.1 of 0."""
    return first(run, np.abs(path(run)).max(axis=1) < 0.1)


def near_lowest(run):
    return first(run, costs(run) < 1.1 * run.problem.lowest)


def cloud(run):
    """The typical distance from the optimum, in the second half of the run."""
    late = path(run)[run.history.updates > run.updates / 2]
    return np.sqrt(((late - run.problem.optimum.weights) ** 2).sum(axis=1).mean())


def crossings(values):
    return int((values[1:] * values[:-1] < 0).sum())


def misses(run, weights):
    table = pd.read_csv(sample_path("study"))
    intercept, slope = run.problem.design.own_units(weights)
    return (intercept + slope * table.hours - table.grade).to_numpy()


@checks("downhill", 1)
def from_the_left(s):
    run = s.run()
    x = xs(run)
    s.says(f"x - {run.rate} × slope", f"from {x[0]:g} to {x[1]:g}", f"At {x[2]:g}.", f"is {2 * x[1]:g}")
    s.says(f"{x[2] - x[1]:g} to the right")
    assert (run.verdict, x[-1]) == ("converged", approx(0, abs=0.001))


@checks("downhill", 2)
def from_the_right(s):
    x = xs(s.run())
    s.says(f"x = {x[0]:g}", f"slope is +{2 * x[0]:g}", f"subtracts {x[0] - x[1]:g} and lands on {x[1]:g}")
    assert (np.diff(x) < 0).all()


@checks("downhill", 3)
def from_the_bottom(s):
    run = s.run()
    s.says(f"after {run.updates} steps")
    assert (xs(run) == 0).all()
    for start in (-7.4, -1, 0.3, 7.4):
        assert xs(s.run(start=start))[-1] == approx(0, abs=0.001)


@checks("guessing", 1)
def one_number(s):
    descent, guess = s.runs()
    s.says(f"{guess.updates} guesses", f"{descent.updates} steps", f"best guess is {abs(xs(guess)[-1]):.1f} away")
    assert abs(xs(descent)[-1]) < 0.00001
    ends = {abs(xs(s.runs(seed=seed)[1])[-1]) for seed in s.slide.choices["seed"]}
    assert len(ends) == 4
    assert min(ends) > 0.001


@checks("guessing", 2)
def two_numbers(s):
    descent, guess = s.runs()
    across, up = descent.problem.width / 0.2
    s.says(f"1 guess in {across:g}", f"{across:g} × {up:g} = {across * up:,g}", f"in {arrival(descent)} steps")
    assert np.abs(guess.weights).max() > 0.1


@checks("cost", 1)
def squared_misses(s):
    run = s.run()
    flat, best = misses(run, path(run)[0]), misses(run, run.problem.optimum.weights)
    assert path(run)[0, 1] == 0
    assert (flat.sum(), best.sum()) == approx((0, 0), abs=0.01)
    assert costs(run)[0] == approx((flat**2).mean() / 2)
    s.says(f"one of {len(flat)}", f"flat line costs {costs(run)[0]:.0f}", f"best line {(best**2).mean() / 2:.0f}")


@checks("cost", 2)
def lines_are_points(s):
    race = s.race()
    hours, (height, rise) = pd.read_csv(sample_path("study")).hours, race.optimum.weights
    middle, spread, slope = hours.mean(), hours.std(ddof=0), race.optimum.coefficients["hours"]
    assert (height, rise) == approx((race.optimum.intercept + slope * middle, slope * spread))
    s.says(f"({height:.0f}, {rise:.0f})", f"{height:.0f} at {middle:.1f} hours", f"{rise:.0f} in {spread:.1f} hours")
    assert s.slide.axes == (f"height at {middle:.1f} hours", f"rise in {spread:.1f} hours")
    ring = [race.optimum.weights + 12 * np.array([np.cos(turn), np.sin(turn)]) for turn in range(5)]
    assert [costs(s.run(start=tuple(point)))[0] for point in ring] == approx([race.optimum.cost + 72] * 5)


@checks("cost", 3)
def fitting(s):
    run = s.run()
    s.says(f"from {costs(run)[0]:.0f} to {run.cost:.1f}")
    assert run.verdict == "converged"
    assert (np.diff(path(run), axis=0) > 0).all()
    # The rings are circles round the optimum, so a step at right angles to them points straight at it.
    steps, radii = np.diff(path(run), axis=0), run.problem.optimum.weights - path(run)[:-1]
    assert steps / radii == approx(run.rate)


@checks("rate", 1)
def too_small(s):
    run = s.run()
    x = xs(run)
    s.says(f"use {run.rate}", f"in {run.updates} steps", f"To {x[-1]:.1f}", f"only {1 - x[1] / x[0]:.0%}")
    assert (run.verdict, 1 - x[-1] / x[0]) == ("slow", approx(0.55, abs=0.02))
    assert arrival(s.race(steps=250).runs[0]) == approx(200, abs=5)


@checks("rate", 2)
def about_right(s):
    run = s.run()
    x, steps = xs(run), -np.diff(xs(run))
    s.says(f"rate {run.rate}", f"in {arrival(run)} steps")
    s.says("Slopes of {:g}, {:g} and {:g}".format(*2 * x), "steps of {:g}, {:g} and {:g}".format(*steps))
    assert (np.diff(steps) < 0).all()


@checks("rate", 3)
def overshooting(s):
    run = s.run()
    x = xs(run)
    s.says(f"why not {run.rate}", f"from {x[0]:g} to {x[1]:g}", "80% as far")
    assert (run.verdict, x[1:] / x[:-1]) == ("converged", approx(-0.8))
    assert np.abs(x) == approx(xs(s.run(rate=0.1)))
    assert xs(s.run(rate=0.5))[1] == 0


@checks("rate", 4)
def too_large(s):
    run = s.run()
    s.says(f"rate {run.rate}", "{:g}, {:g}, {:g}, and so on".format(*xs(run)), f"is rate {run.rate_limit:.2g},")
    assert run.verdict == "diverging"
    assert xs(s.run(rate=1)).tolist() == [2, -2] * 20 + [2]


@checks("batches", 1)
def three_paths(s):
    batch, mini, sgd = s.runs()
    s.says(f"all {batch.plan.batch_size} rows", f"from {mini.plan.batch_size} at random")
    assert [run.verdict for run in (batch, mini, sgd)] == ["converged", "noisy", "noisy"]
    assert (np.diff(costs(batch)) < 0).all()
    small, usual, large = (cloud(s.runs(batch_size=size)[1]) for size in s.slide.choices["batch_size"])
    assert cloud(sgd) > small > usual > large


@checks("batches", 2)
def by_updates(s):
    s.says("20 to 30 updates")
    assert s.slide.view.axis == "updates"
    assert all(20 <= near_lowest(run) <= 30 for run in s.runs())


@checks("batches", 3)
def by_rows(s):
    batch, mini, sgd = runs = s.runs()
    one, two, three = (f"(cost {costs(run)[run.plan.batches]:.0f})" for run in runs)
    s.says(f"{batch.plan.batches} update {one}", f"batch {mini.plan.batches} {two}", f"SGD {sgd.plan.batches} {three}")
    s.says(f"cost of {costs(batch)[0]:.0f}", f"lowest is {batch.problem.lowest:.1f}")
    assert batch.gap < mini.gap < sgd.gap


@checks("scaling", 1)
def valley(s):
    run = s.run()
    s.says(f"rate is {run.rate}", f"After {run.updates} steps")
    left = np.linalg.norm(path(run) - run.problem.optimum.weights, axis=1)
    assert (run.verdict, left[-1] / left[0]) == ("slow", approx(0.5, abs=0.05))
    assert crossings(np.diff(path(run)[:21, 1])) == 19
    assert run.coefficients["hours"] > 1.3 * run.problem.optimum.weights[1]


@checks("scaling", 2)
def no_rate_helps(s):
    run = s.run()
    s.says(f"to {run.rate}", f"no rate above {run.rate_limit:.3f}")
    assert run.verdict == "diverging"
    (trials,) = s.race().sweep(np.geomspace(1e-4, 1, 60))
    assert "converged" not in {trial.verdict.value for trial in trials}


@checks("scaling", 3)
def bowl(s):
    run, raw = s.run(), s.race(standardize=False, rate=0.06, epochs=1000).runs[0]
    s.says(f"rate is {run.rate}")
    quick, slow = (first(one, costs(one) < 1.001 * one.problem.lowest) for one in (run, raw))
    assert quick < 10
    assert 200 < slow < 1000
    assert path(s.run(rate=1))[1] == approx(run.problem.optimum.weights)
    assert (run.intercept, run.coefficients) == (approx(raw.intercept, 1e-4), approx(raw.coefficients, 1e-4))
    assert s.run(standardize=False).verdict == "diverging"


@checks("minima", 1)
def two_dips(s):
    right, left = s.run(), s.run(start=-0.2)
    s.says(f"x = {right.weights[0]:.2f}", f"at {left.weights[0]:.2f}")
    assert (right.verdict, left.verdict) == ("local-minimum", "converged")


@checks("minima", 2)
def pits(s):
    run = s.run()
    assert run.verdict == "local-minimum"
    assert run.problem.landscape.minima[0] == approx([0, 0], abs=1e-6)
    s.says("one start in eight")
    assert (basins(run.problem, run.plan, run.rate)[1] == 0).mean() == approx(1 / 8, abs=0.02)


@checks("minima", 3)
def saddle(s):
    run = s.run()
    assert (run.verdict, run.weights) == ("saddle", approx([0, 0], abs=1e-4))
    for side in (-1, 1):
        assert s.run(start=(0.02 * side, 1.2)).weights == approx([side, 0], abs=1e-4)


@checks("together", 1)
def the_slip(s):
    slip, right = s.runs()
    s.says("From ({:g}, {:g})".format(*path(right)[0]), "to ({:g}, {:g})".format(*path(right)[1]))
    wrong_slope, slope = ((path(run)[0, 1] - path(run)[1, 1]) / run.rate for run in (slip, right))
    s.says("At ({:g}, {:g})".format(*path(slip)[1]), f"{wrong_slope:g} instead of {slope:g}", f"rate {slip.rate}")


@checks("together", 2)
def the_slip_hides(s):
    def apart(one, other):
        return np.abs(path(one)[:20] - path(other)[:20]).max()

    slip, right = s.runs()
    s.says("on ({:g}, {:g})".format(*path(right)[1]), "gives ({:g}, {:g})".format(*path(slip)[1]))
    assert slip.verdict == right.verdict == "converged"
    assert apart(slip, right) < 0.1
    assert apart(*s.runs(rate=0.4)) > 1


@checks("stopping", 1)
def close_enough(s):
    run = s.run()
    s.says(f"shorter than {run.plan.step_tolerance}", f"after step {run.updates}, at x = {run.weights[0]:.3f}")
    assert xs(run)[1] == approx(0.8 * xs(run)[0])
    lengths = [s.run(step_tolerance=size).updates for size in s.slide.choices["step_tolerance"]]
    assert np.diff(lengths) == approx([10, 10], abs=1)


@checks("stopping", 2)
def plateau(s):
    stopped, patient = s.run(), s.run(step_tolerance=0)
    assert (stopped.updates, stopped.weights[0]) == (1, approx(xs(stopped)[0], abs=0.002))
    s.says(f"{patient.updates} steps to spend")
    assert first(patient, costs(patient) < 0.9) > 100
    assert patient.verdict == "converged"


@checks("stopping", 3)
def flat_curve(s):
    run = s.run()
    assert (run.verdict, (costs(run)[16:] / costs(run)[15:-1]).min() > 0.99) == ("slow", True)
    early, later, last = (s.run(epochs=epochs).coefficients["hours"] for epochs in (50, 500, 5000))
    s.says(f"{early:.1f} after 50 epochs", f"{later:.1f} after 500", f"settles at {last:.2f}")


@checks("noise", 1)
def order_matters(s):
    table = pd.read_csv(sample_path("penguins")).dropna(subset="body_mass_g")
    assert table.species[table.species != table.species.shift()].tolist() == ["Adelie", "Gentoo", "Chinstrap"]
    best, last = s.race().optimum, table[table.species == "Chinstrap"]
    expected = best.intercept + best.coefficients["flipper_length_mm"] * last.flipper_length_mm
    assert (last.body_mass_g - expected).mean() < -150
    in_order, shuffled = s.run(), s.run(shuffle=True)
    s.says(f"by about {round(best.weights[0] - in_order.weights[0], -1):.0f} grams")
    assert s.race(epochs=5).runs[0].weights == approx(in_order.weights)
    assert shuffled.gap < 0.15 * in_order.gap


@checks("noise", 2)
def endless_noise(s):
    run, longer, gentler = s.run(), s.run(epochs=500), s.run(rate=0.01)
    s.says(f"After {run.plan.epochs} epochs at rate {run.rate}")
    assert run.verdict == longer.verdict == "noisy"
    assert cloud(longer) == approx(cloud(run), rel=0.4)
    assert cloud(gentler) < cloud(run) / 3
    assert 7 < near_lowest(gentler) / near_lowest(run) < 14


@checks("noise", 3)
def decay(s):
    run, constant = s.run(), s.run(schedule="constant")
    s.says(f"start at {run.rate}", f"to {run.rate * run.plan.decay_to:g}")
    assert [kept.schedule for kept in s.slide.kept] == ["constant"]
    assert (run.verdict, constant.verdict) == ("converged", "noisy")
    assert run.cost < 1.001 * run.problem.lowest
    assert near_lowest(run) == approx(near_lowest(constant), abs=2)


@checks("optimizers", 1)
def momentum(s):
    plain, heavy = s.runs()
    s.says(f"β = {heavy.plan.tuning.beta}", f"rate {heavy.rate}", f"still {np.linalg.norm(plain.weights):.1f} away")
    assert (plain.verdict, heavy.verdict) == ("slow", "converged")
    assert crossings(path(plain)[:21, 1]) == 20
    assert np.diff(xs(heavy)).max() > 2 * np.diff(xs(plain)).max()
    assert np.abs(path(heavy)[20:30, 1]).max() < np.abs(path(plain)[20:30, 1]).max()
    assert np.abs(xs(s.runs(beta=0.99)[1])[-20:]).max() > 5


@checks("optimizers", 2)
def adagrad(s):
    plain, own = s.runs()
    s.says("{:g} along x and {:g} along y".format(*(path(plain)[0] - path(plain)[1]) / plain.rate))
    s.says(f"rate {own.rate:g} and")
    assert path(own)[1] - path(own)[0] == approx([own.rate, -own.rate])
    assert (own.verdict, crossings(path(own)[:, 1])) == ("converged", 0)


@checks("optimizers", 3)
def rmsprop(s):
    remembers, forgets = s.runs()
    s.says(f"rate, {forgets.rate}.", f"after {remembers.updates}")
    assert (np.diff(xs(remembers), 2) < 0).all()
    assert xs(remembers)[-1] / xs(remembers)[0] > 0.5
    assert forgets.weights == approx([0, 0], abs=0.01)
    assert s.runs(rate=2)[0].weights == approx([0, 0], abs=0.01)


@checks("optimizers", 4)
def adam(s):
    run, limit = s.run(), s.race(optimizer="plain", rate=0.01).runs[0].rate_limit
    s.says(f"above {limit:.2f}", f"rate {run.rate}, which is {run.rate / limit:.0f} times")
    assert np.abs(np.diff(path(run)[:4], axis=0)) == approx(0.5, abs=0.03)
    assert xs(run).max() > 0.5
    assert [s.run(rate=rate).verdict for rate in (0.01, 0.5, 2)] == ["slow", "converged", "converged"]


@checks("networks", 1)
def classifier(s):
    run = s.run()
    s.says(f"calls {run.metrics['accuracy']:.0%}", f"about {-run.intercept / run.coefficients['hours']:.0f} hours")
    assert (run.verdict, len(run.weights), run.problem.objective.cost.name) == ("converged", 2, "log")


@checks("networks", 2)
def straight_boundary(s):
    run, longer = s.run(), s.run(epochs=3000)
    s.says(f"{round(200 * run.metrics['accuracy'])} of the {run.problem.rows}")
    assert run.verdict == "converged"
    assert longer.metrics["accuracy"] == run.metrics["accuracy"]


@checks("networks", 3)
def network(s):
    run = s.run()
    s.says(f"With {run.problem.model.hidden[0]} of them there are {len(run.weights)} numbers", "at least 98%")
    assert run.metrics["accuracy"] >= 0.98
    assert s.run(hidden=0).metrics["accuracy"] < 0.9


def scores(run):
    return f"{run.metrics['r2']:.2f}", f"{run.test_metrics['r2']:.2f}"


@checks("overfitting", 1)
def held_out_rows(s):
    run = s.run()
    turn, held = run.fact(Overfit), run.problem.test_surface.rows
    s.says(f"{len(run.weights)} weights", f"only {run.problem.rows} simulated", f"other {held} ", "about 100 epochs")
    assert (run.verdict, turn.update, turn.now > 3 * turn.then) == ("overfitting", approx(100, rel=0.25), True)


@checks("overfitting", 2)
def stopping_early(s):
    (trained, held), (trained_long, held_long) = scores(s.run()), scores(s.run(epochs=3000))
    s.says(f"drops from {trained_long} to {trained}", f"rises from {held_long} to {held}")


@checks("overfitting", 3)
def penalty_against_wiggles(s):
    flat = s.run(l2=0.1)
    s.says(f"held-out R² of {scores(s.run())[1]}")
    assert np.abs(flat.weights * flat.problem.model.penalised).max() < 0.05
    assert flat.metrics["r2"] < 0.01
    assert "overfitting" not in (s.run().verdict, flat.verdict)


def first_layer_gradient(run):
    return gradient_sizes(run.problem.objective, path(run)[0], run.problem.objective.table)[0]


@checks("depth", 1)
def layers_on_layers(s):
    assert s.run().metrics["accuracy"] == 1
    assert s.run(hidden=8).metrics["accuracy"] < 0.9


@checks("depth", 2)
def vanishing(s):
    run = s.run()
    faded, moved = run.fact(VanishingGradient), run.problem.model.layers(run.weights - path(run)[0])
    assert 2000 < faded.last / faded.first < 20_000
    assert np.abs(moved[0]).max() < 0.01
    assert run.metrics["accuracy"] == 0.5
    assert s.run(hidden=5).metrics["accuracy"] > 0.99


@checks("depth", 3)
def steeper_units(s):
    tanh, sigmoid = s.run(), s.run(activation="sigmoid")
    assert first_layer_gradient(tanh) > 100 * first_layer_gradient(sigmoid)
    assert path(tanh)[0].tolist() == path(sigmoid)[0].tolist()
    assert tanh.metrics["accuracy"] == s.run(activation="relu").metrics["accuracy"] == 1


@checks("depth", 4)
def dead_relus(s):
    dead = s.run().fact(DeadUnits)
    assert (dead.at_start, dead.units, dead.whole_layer) == (1, 12, 2)
    assert s.run(rate=0.01).metrics["accuracy"] == 1


@checks("penalties", 1)
def circle(s):
    free, run = s.race(l2=0).optimum.weights, s.run()
    s.says(f"weight of {free[1]:.1f}, and sleep {free[2]:.1f}")
    s.says(f"hours to {run.weights[1]:.1f} and sleep to {run.weights[2]:.1f}")
    assert run.verdict == "converged"
    assert all(s.run(l2=l2).weights[2] > 0.1 for l2 in s.slide.choices["l2"])


@checks("penalties", 2)
def diamond(s):
    run = s.run()
    s.says(f"from step {np.flatnonzero(path(run)[:, 2])[-1] + 1} on", f"hours keeps {run.weights[1]:.1f}")
    assert (run.verdict, run.weights[2]) == ("converged", 0)
    assert s.run(l1=1).weights[2] > 0.9


@checks("penalties", 3)
def selection(s):
    free, run, bill = s.run(l1=0), s.run(), s.race(l1=0, x="bill_length_mm").optimum
    s.says(f"R² is {free.metrics['r2']:.2f}", f"only to {run.metrics['r2']:.2f}", f"R² of {bill.metrics['r2']:.2f}")
    assert [name for name, value in run.coefficients.items() if value] == ["flipper_length_mm"]
    assert all(free.coefficients.values())
    assert s.race(l1=0, x=["bill_length_mm", "flipper_length_mm"]).optimum.metrics["r2"] < run.metrics["r2"] + 0.02


@checks("downhill", 4)
def backwards(s):
    s.says(f"= {0.8**3:.3f}", f"is {2 / 0.8**3:.1f}")
    assert s.solved_by("start") == [(3.9,)]


@checks("guessing", 3)
def three_tries(s):
    assert s.solved_by("rate", 0.36, 0.37, 0.5, 0.63, 0.64) == [0.37, 0.5, 0.63]
    assert 3 * np.pi * 0.1**2 / 10**2 == approx(1 / 1000, rel=0.1)
    s.says("from 0.37 to 0.63", "once in 1,000")


@checks("cost", 4)
def by_hand(s):
    best, run = s.race().optimum, s.run()
    assert path(run)[-1] == approx(path(run)[0])
    assert [s.solved(start=best.weights + np.array([0, away])) for away in (2.2, 2.3)] == [True, False]
    s.says("within 2.2", f"less than {best.cost:.1f}")


@checks("rate", 5)
def one_step(s):
    assert s.solved_by("rate", "1/6", 0.1667, "1/4", 0.15) == ["1/6", 0.1667]


@checks("batches", 4)
def four_epochs(s):
    assert s.solved_by("batch_size") == [6, 12]
    single = s.run(batch_size=1)
    s.says(f"only {s.run().updates} updates", f"give {single.updates}", f"cost of {single.cost:.1f}")


@checks("scaling", 4)
def two_steps(s):
    assert s.solved(standardize=True, rate=1)
    assert not s.solved_by("rate", 0.01, 0.03, 0.06, 1)


@checks("minima", 4)
def over_the_hump(s):
    assert xs(s.run(rate=0.1))[1] == approx(2 - 0.1 * 21)
    assert s.solved_by("rate", 0.05, 0.1) == [0.1]
    s.says(f"above {2 / (12 * 1.3008**2 - 6):.2f}")


@checks("together", 3)
def known_answer(s):
    careless, _ = s.runs(rate="1/3")
    assert path(careless)[1] == approx([0, 4 / 3])
    assert s.solved(rate="1/3")


@checks("stopping", 4)
def across_the_plain(s):
    s.says(f"start is {4.4 * np.exp(-(2.2**2)):.3f}", "below rate 0.29")
    assert s.run(rate=0.285).updates == 1
    assert s.solved_by("rate", 0.285, 0.29, 0.5) == [0.29, 0.5]


@checks("noise", 4)
def quick_but_quiet(s):
    assert s.solved_by("rate", 0.005, 0.02, 0.1) == [0.02]
    assert [s.run(rate=rate).verdict for rate in (0.005, 0.1)] == ["slow", "noisy"]


@checks("optimizers", 5)
def heavy_ball(s):
    assert s.solved(beta=0.7, rate=0.02)
    assert not any(s.solved(beta=beta, rate=rate) for beta in (0, 0.9) for rate in np.geomspace(0.002, 0.038, 12))


@checks("networks", 4)
def in_a_hurry(s):
    assert s.solved_by("rate", 0.01, 0.1, 10) == [0.1]
    assert s.run(rate=0.01).metrics["accuracy"] == approx(s.race(hidden=0).optimum.metrics["accuracy"], abs=0.02)


@checks("overfitting", 4)
def when_to_stop(s):
    assert s.solved_by("epochs") == [100, 300]
    assert s.run(epochs=3000).verdict == "overfitting"


@checks("penalties", 4)
def choose_the_penalty(s):
    free, run = s.run(), s.run(l1=1)
    s.says(f"from {free.test_metrics['mse'] / 2:.0f} to {run.test_metrics['mse'] / 2:.0f}", f"Only {run.problem.rows}")
    assert s.solved_by("l1") == [1]
    assert (len(run.coefficients), free.verdict, run.verdict) == (6, "overfitting", "converged")
    assert 0 in run.coefficients.values()


@checks("depth", 5)
def wake_it(s):
    assert s.solved_by("rate", 0.001, 0.03, 0.5) == [0.03]
    assert s.run(rate=0.5).metrics["accuracy"] == 0.5


@pytest.mark.parametrize(
    ("name", "number"), [(name, index + 1) for name, lesson in LESSONS.items() for index in range(len(lesson.slides))]
)
def test_what_the_slide_says_is_true(name, number):
    assert (name, number) in CHECKS, "Write a check of this slide's claims."
    CHECKS[name, number](Slide(LESSONS[name].slides[number - 1]))
