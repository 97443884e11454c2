"""Results in, Plotly figures out. Figures are plain dicts: building Plotly's objects takes longer than the descent."""
