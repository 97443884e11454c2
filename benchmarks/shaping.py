"""Time each way of shaping a table, up to its exact fit: `python -m benchmarks.shaping`. Times are of the CPU."""

import time
from typing import Any

import numpy as np
import pandas as pd

from gdviz.experiment.compare import Comparison
from gdviz.settings import CompareSettings
from gdviz.tables.reader import read_table

SIZES = (200, 1_000_000)
WAYS: dict[str, dict[str, Any]] = {
    "none": {},
    "formulas": {"x": ["log(area)", "area*age", "hour"], "y": "log(price)"},
    "`where`, keeping half": {"where": "age < 75 and region != west"},
    "`category` of 24 codes": {"category": "hour"},
    "`interactions`, degree 2": {"interactions": True, "degree": 2},
    "no intercept": {"intercept": False},
}


def flats(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.lognormal(4, 0.4, rows), "age": rng.uniform(0, 100, rows)})
    frame = frame.assign(hour=rng.integers(0, 24, rows), region=rng.choice(["north", "east", "west"], rows))
    return frame.assign(price=500 * frame["area"] * rng.lognormal(0, 0.2, rows))


def main() -> None:
    tables = [read_table(flats(rows)) for rows in SIZES]
    print(f"| shaping | {' | '.join(f'{rows:,} rows' for rows in SIZES)} |\n| --- | --- | --- |")
    for name, changes in WAYS.items():
        settings, cells = CompareSettings(x=("area", "age", "hour"), y="price").changed(**changes), []
        for table in tables:
            times = []
            for _ in range(3):
                began = time.process_time()
                Comparison(table, settings)
                times.append(time.process_time() - began)
            cells.append(f"{1000 * min(times):,.0f} ms")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
