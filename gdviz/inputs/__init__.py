"""Bytes to table, table to dataset; text to formula."""
