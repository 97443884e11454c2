"""Property tests draw the same examples on every run and every machine."""

from hypothesis import settings

# No deadline: an example that happens to compile a kernel takes seconds.
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
