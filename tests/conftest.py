"""Tests do the same on every run and every machine."""

from hypothesis import settings

from gdviz.engine import stand_in

stand_in.relieve()  # or which loop a test ran would depend on the tests before it

# No deadline: an example that happens to compile a kernel takes seconds.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
