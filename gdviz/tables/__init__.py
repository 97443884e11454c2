"""Bytes to a table, and a table to a dataset."""
