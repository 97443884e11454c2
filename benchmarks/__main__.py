"""Time gdviz against its alternatives, all in one run: `python -m benchmarks`."""

from itertools import chain

from benchmarks import engine, page
from benchmarks.timing import print_rows

print_rows(chain(engine.measure(), page.measure()))
page.print_frame_rates()
