"""Which rows are the header, which are observations, and which are skipped."""
