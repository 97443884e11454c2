"""Timings of gdviz against the alternatives."""
