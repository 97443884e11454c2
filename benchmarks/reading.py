"""Time the table reader against pandas.read_csv. Run `python -m benchmarks.reading`; add `--large` for memory."""

import argparse
import io
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gdviz.tables.dataset import make_dataset
from gdviz.tables.reader import read_table

NAMES = ("a", "b", "c", "d", "y")


def numbers(rows: int) -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (rows, len(NAMES))).round(2), columns=list(NAMES))


def as_csv(frame: pd.DataFrame, separator: str = ",") -> bytes:
    body = io.BytesIO()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), body, options)
    return f"{separator.join(frame.columns)}\n".encode() + body.getvalue()


def labelled(rows: int) -> bytes:
    frame = numbers(rows)
    frame.insert(0, "name", "P" + frame.index.astype(str))
    return as_csv(frame.assign(d=np.where(frame["d"] < 50, "left", "right")))


def untidy(rows: int) -> bytes:
    """A title, semicolons, decimal commas, currency, gaps and a row of totals."""
    frame = numbers(rows)
    text = frame.assign(y=(frame["y"] * 100 + frame["a"]).round(2).astype(str) + " €", b=frame["b"].astype(str))
    text.loc[::50, "b"] = "n/a"
    return b"Report\n\n" + as_csv(text, ";").replace(b".", b",") + b"Total;1;2;3;4\n"


def best(job: Callable[[], object]) -> float:
    """The shortest of the runs that fit in a second, and of at least three, in milliseconds."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def report(label: str, data: bytes, baseline: Callable[[], object] | None = None) -> None:
    theirs = best(baseline or (lambda: pd.read_csv(io.BytesIO(data))))
    table = best(lambda: read_table(data))
    dataset = best(lambda: make_dataset(read_table(data), NAMES[:-1], "y"))
    print(f"{label:32}{theirs:10.2f}{table:10.2f} ({table / theirs:4.2f}x){dataset:10.2f} ({dataset / theirs:4.2f}x)")


def compare() -> None:
    print(f"{'milliseconds':32}{'pandas':>10}{'table':>10}{'and dataset':>22}")
    for rows in (40, 1_000, 10_000, 100_000, 1_000_000):
        report(f"{rows:,} rows of numbers", as_csv(numbers(rows)))
    report("1,000,000 with names", labelled(1_000_000))
    data = untidy(1_000_000)
    report("1,000,000 untidy", data, lambda: pd.read_csv(io.BytesIO(data), sep=";", skiprows=2, dtype=str))
    frame = numbers(100_000)
    table, dataset = best(lambda: read_table(frame)), best(lambda: make_dataset(read_table(frame), ("a",), "y"))
    print(f"{'DataFrame, 100,000, one input':42}{table:10.2f}{dataset:18.2f}")


def measure_memory(path: str) -> None:
    start = time.perf_counter()
    dataset = make_dataset(table := read_table(path), NAMES[:-1], "y")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{len(dataset.target):,} of {table.rows:,} rows: {time.perf_counter() - start:.1f} s, {peak / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="peak memory for ten million rows")
    parser.add_argument("--file", help="peak memory for this file, with columns a, b, c, d and y")
    arguments = parser.parse_args()
    if arguments.file:
        measure_memory(arguments.file)
    elif arguments.large:
        header, body = as_csv(numbers(100_000)).split(b"\n", 1)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "large.csv")
            with path.open("wb") as file:
                file.writelines([header + b"\n", *[body] * 100])
            subprocess.run([sys.executable, __file__, "--file", str(path)], check=True)
    else:
        compare()


if __name__ == "__main__":
    main()
