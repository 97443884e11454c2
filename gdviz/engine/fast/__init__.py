"""The same descent, compiled by Numba. It gives the plain loop's results, but for rounding."""
