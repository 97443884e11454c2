"""From the bytes of each kind of file, or a DataFrame, to rows of cells."""
