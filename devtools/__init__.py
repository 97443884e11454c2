"""What the tests and the benchmarks share: a running dashboard, and a browser to look at it with."""
