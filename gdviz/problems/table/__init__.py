"""A model and a cost on a table: its optimum, its limits and its verdicts."""
