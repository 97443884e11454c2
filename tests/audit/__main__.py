"""Audit many problems: `python -m tests.audit tables 1400 [FIRST_SEED]`, or the same with `functions` or `checks`."""

import importlib
import sys

from tests.audit.tally import Tally

kind, count, first = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 0
tally = Tally()
for seed in range(first, first + count):
    importlib.import_module(f"tests.audit.{kind}").audit(seed, tally)
print(tally.report())
sys.exit(bool(tally.untrue))
