"""Time each feature from Python, on a small and a large simulated table: `python -m benchmarks.features`.

Times are of the processor, over all threads. Each is the better of two calls, so compiling is left out.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gdviz
from benchmarks.shaping import flats
from gdviz.engine import stand_in

SIZES = (200, 100_000)
FITS: dict[str, dict[str, Any]] = {
    "three runs and their verdicts": {},
    "formulas, a filter and a category": {"x": ["log(area)", "age", "hour"], "where": "age < 75", "category": "hour"},
    "the rate `bold`": {"rate": "bold"},
    "three rates": {"method": "sgd", "rate": [0.0001, 0.001, 0.01]},
    "held-out rows": {"holdout": 0.25},
    "L1": {"l1": 100},
    "softmax, 3 classes": {"y": "band"},
    "a network of 8,8 units": {"hidden": [8, 8]},
    "Newton's method": {"optimizer": "newton"},
    "backtracking": {"optimizer": "backtracking"},
    "your own rule, batch": {"optimizer": lambda g: np.sign(g), "method": "batch"},
}
USES: dict[str, Callable[[Any, Path], object]] = {
    "`print`": lambda result, _: str(result),
    "`to_dict`, with limits and remedies": lambda result, _: result.to_dict(),
    "`to_code`": lambda result, _: result.to_code("numpy"),
    "`to_html`": lambda result, _: result.to_html(),
    "`save`": lambda result, folder: result.save(folder / "flats.gdviz"),
    "`load`, with its runs": lambda _, folder: gdviz.load(folder / "flats.gdviz").runs,
}


def _fitted(table: pd.DataFrame, **changes: Any) -> Any:
    result = gdviz.compare(table, **({"x": ["area", "age", "hour"], "y": "price"} | changes))
    assert all(run.verdict for run in result.runs)
    return result


def _seconds(job: Callable[..., object], *arguments: object, **settings: object) -> float:
    began = time.process_time()
    job(*arguments, **settings)
    return time.process_time() - began


def _say(name: str, times: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{1000 * seconds:,.0f} ms' for seconds in times)} |", flush=True)


def main() -> None:
    stand_in.relieve()  # benchmarks.starting times a new process
    tables = [flats(rows) for rows in SIZES]
    for table in tables:
        table["band"] = pd.qcut(table["price"], 3, labels=["low", "middle", "high"]).astype(str)
    print(f"| work | {' | '.join(f'{rows:,} rows' for rows in SIZES)} |\n| --- | --- | --- |")
    for name, changes in FITS.items():
        _say(name, [min(_seconds(_fitted, table, **changes) for _ in range(2)) for table in tables])
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(tempfile.mkdtemp(dir=root)) for _ in tables]
        for name, use in USES.items():
            pairs = zip(tables, folders, strict=True)
            _say(name, [min(_seconds(use, _fitted(table), folder) for _ in range(2)) for table, folder in pairs])


if __name__ == "__main__":
    main()
