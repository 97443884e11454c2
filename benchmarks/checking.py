"""Check my descent, on simulated tables: `python -m benchmarks.checking`. Times are this process's CPU seconds."""

import time

import numpy as np
import pandas as pd

import gdviz
from gdviz.engine.compiling import Array

SIZES = ((200, 2, 100), (200, 2, 100_000), (100_000, 9, 100))  # rows, inputs and updates


def descend(x: Array, y: Array, updates: int, logistic: bool, intercept: bool) -> Array:
    ones, path = np.c_[np.ones(len(x)), x], [np.zeros(x.shape[1] + 1)]
    for _ in range(updates):
        z = ones @ path[-1]
        gradient = ones.T @ ((1 / (1 + np.exp(-z)) if logistic else z) - y) / len(y)
        gradient[0] *= intercept
        path.append(path[-1] - 0.01 * gradient)
    return np.array(path[1:])


def main() -> None:
    print("model, rows, inputs, updates; then seconds, cause and rows explained for a right, a wrong and an odd path")
    for rows, inputs, updates in (SIZES[0], *SIZES):  # the first also loads what is needed
        for logistic in (False, True):
            random = np.random.default_rng(rows)
            x = random.normal(1, 1, (rows, inputs))
            y = (x - 1).sum(axis=1) + random.normal(1, 1, rows)
            y = (y > 0) * 1.0 if logistic else y
            names = [f"x{j}" for j in range(inputs)]
            table = pd.DataFrame(x, columns=names).assign(y=y)
            right, wrong = (descend(x, y, updates, logistic, intercept) for intercept in (True, False))
            cells = []
            for path in (right, wrong, right * np.linspace(1, 3, inputs + 1) ** 2):
                start = time.process_time()
                found = gdviz.check(table, path, x=names, y="y").to_dict()
                cells.append(f"{time.process_time() - start:.2f} {found['cause']} {found['rows_explained']:,}")
            print(f"{'logistic' if logistic else 'linear'}, {rows:,}, {inputs}, {updates:,}; {'; '.join(cells)}")


if __name__ == "__main__":
    main()
