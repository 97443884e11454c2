"""A typed function: its landscape, its limits and its verdicts."""
