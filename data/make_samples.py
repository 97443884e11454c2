"""Make the simulated sample tables: `python data/make_samples.py` rewrites them beside this file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import RandomState  # Unlike Generator, it gives the same numbers in every NumPy version.


def study(random: RandomState, rows: int = 60) -> pd.DataFrame:
    """Grades that rise in a straight line with hours studied, and a little with sleep."""
    hours = random.uniform(0.5, 10, rows).round(1)
    sleep = random.normal(7, 1, rows).clip(4, 10).round(1)
    grade = 41 + 5.1 * hours + 1.5 * (sleep - 7) + random.normal(0, 6, rows)
    return pd.DataFrame({"hours": hours, "sleep": sleep, "grade": grade.clip(0, 100).round().astype(int)})


def outlier(random: RandomState) -> pd.DataFrame:
    """The same kind of class, with the decimal point left out of one student's hours."""
    table = study(random)[["hours", "grade"]]
    mistyped = (table["hours"] - 4.5).abs().idxmin()
    return table.assign(hours=table["hours"].mask(table.index == mistyped, (10 * table["hours"]).round()))


def houses(random: RandomState, rows: int = 200) -> pd.DataFrame:
    """Two correlated inputs on very different scales: square feet and rooms."""
    area = random.lognormal(np.log(1800), 0.32, rows).round().astype(int)
    rooms = (1 + area / 480 + random.normal(0, 0.9, rows)).round().clip(2, 10).astype(int)
    price = 60_000 + 150 * area + 12_000 * rooms + random.normal(0, 35_000, rows)
    return pd.DataFrame({"area": area, "rooms": rooms, "price": price.round(-2).astype(int)})


def curve(random: RandomState, rows: int = 120) -> pd.DataFrame:
    """A wave on a gentle slope, which no straight line follows."""
    x = random.uniform(-3, 3, rows).round(2)
    y = 2 * np.sin(1.5 * x) + 0.3 * x + random.normal(0, 0.3, rows)
    return pd.DataFrame({"x": x, "y": y.round(2)})


def moons(random: RandomState, rows: int = 200) -> pd.DataFrame:
    """Two interlocking half circles, which no straight boundary separates."""
    upper = random.permutation(rows) < rows // 2
    angle = random.uniform(0, np.pi, rows)
    x1 = np.where(upper, np.cos(angle), 1 - np.cos(angle)) + random.normal(0, 0.15, rows)
    x2 = np.where(upper, np.sin(angle), 0.5 - np.sin(angle)) + random.normal(0, 0.15, rows)
    return pd.DataFrame({"x1": x1.round(3), "x2": x2.round(3), "moon": np.where(upper, "upper", "lower")})


def exam(random: RandomState, rows: int = 120) -> pd.DataFrame:
    """Passes drawn from a logistic model, so that the classes overlap and the log cost has a minimum."""
    hours = random.uniform(0.5, 10, rows).round(1)
    sleep = random.normal(7, 1.2, rows).clip(4, 10).round(1)
    log_odds = 0.9 * (hours - 5) + 0.8 * (sleep - 7)
    passed = random.uniform(size=rows) < 1 / (1 + np.exp(-log_odds))
    return pd.DataFrame({"hours": hours, "sleep": sleep, "passed": np.where(passed, "yes", "no")})


def spiral(random: RandomState, rows: int = 200) -> pd.DataFrame:
    """Two arms that each wind one and a half times round the centre."""
    first = random.permutation(rows) < rows // 2
    radius = random.uniform(0.1, 1, rows) ** 0.75
    angle = 3.6 * np.pi * radius + np.pi * first
    x1, x2 = 5 * radius * np.array([np.cos(angle), np.sin(angle)]) + random.normal(0, 0.12, (2, rows))
    return pd.DataFrame({"x1": x1.round(2), "x2": x2.round(2), "arm": np.where(first, "A", "B")})


def circle(random: RandomState, rows: int = 200) -> pd.DataFrame:
    """A disc inside a ring."""
    inner = random.permutation(rows) < rows // 2
    radius = np.where(inner, 2 * np.sqrt(random.uniform(size=rows)), random.uniform(3.2, 4.6, rows))
    angle = random.uniform(0, 2 * np.pi, rows)
    x1, x2 = radius * np.array([np.cos(angle), np.sin(angle)]) + random.normal(0, 0.2, (2, rows))
    return pd.DataFrame({"x1": x1.round(2), "x2": x2.round(2), "place": np.where(inner, "inner", "outer")})


def xor(random: RandomState, rows: int = 200) -> pd.DataFrame:
    """Four squares, of which opposite ones share a class. Neither input alone says anything."""
    x1, x2 = random.uniform(0.3, 5, (2, rows)) * random.choice([-1, 1], (2, rows))
    return pd.DataFrame({"x1": x1.round(2), "x2": x2.round(2), "signs": np.where(x1 * x2 > 0, "same", "opposite")})


RECIPES: dict[str, tuple[Callable[[RandomState], pd.DataFrame], int]] = {
    "study": (study, 61),
    "outlier": (outlier, 2),
    "houses": (houses, 3),
    "curve": (curve, 4),
    "moons": (moons, 5),
    "exam": (exam, 6),
    "spiral": (spiral, 7),
    "circle": (circle, 8),
    "xor": (xor, 9),
}


def write_all(folder: Path) -> None:
    """Write each simulated table into `folder`, from its own seed."""
    for name, (make, seed) in RECIPES.items():
        make(RandomState(seed)).to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    write_all(Path(__file__).parent)
