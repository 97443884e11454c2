"""Lessons and presets, as data."""
