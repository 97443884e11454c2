"""Time gdviz against its alternatives: `python -m benchmarks`, or only `engine` or `page`."""

import argparse
from itertools import chain

from benchmarks import engine, page
from benchmarks.timing import print_rows

PARTS = {"engine": engine.measure, "page": page.measure}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("part", nargs="?", choices=PARTS)
chosen = [part] if (part := parser.parse_args().part) else list(PARTS)
print_rows(chain.from_iterable(PARTS[name]() for name in chosen))
if "page" in chosen:
    page.print_frame_rates()
