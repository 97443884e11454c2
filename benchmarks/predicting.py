"""Predict for a file, on simulated rows: `python -m benchmarks.predicting`. Times are this process's CPU seconds."""

import time

import numpy as np
import pandas as pd

from gdviz.experiment.compare import Comparison
from gdviz.experiment.predict_table import predict_table
from gdviz.exports.spreadsheet import to_csv
from gdviz.exports.tables import new_predictions
from gdviz.settings import CompareSettings
from gdviz.tables.reader import read_table

INPUTS = ("a", "b", "c", "d", "team")


def simulated(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(3), columns=list(INPUTS[:4]))
    names = [f"pupil {number}" for number in range(rows)]
    return frame.assign(name=names, team=random.choice(["red", "green", "blue"], rows))


def main() -> None:
    known = simulated(1000).assign(y=lambda frame: frame["a"] - 2 * frame["b"] + frame["c"] * frame["d"])
    race = Comparison(read_table(known), CompareSettings(x=INPUTS, y="y"))
    assert race.runs
    print("rows, megabytes, read, predict, save")
    for rows in (100, 100, 100_000, 1_000_000):  # the first also loads what is needed
        data, times = simulated(rows).to_csv(index=False).encode(), [time.process_time()]
        table = read_table(data, to_fit=False)
        times.append(time.process_time())
        found = predict_table(race, table)
        times.append(time.process_time())
        to_csv(new_predictions(found))
        times.append(time.process_time())
        print(f"{rows:,}, {len(data) / 1e6:.1f}, " + ", ".join(f"{seconds:.2f}" for seconds in np.diff(times)))


if __name__ == "__main__":
    main()
