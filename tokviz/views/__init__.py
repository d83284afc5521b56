"""Records drawn as HTML, Plotly figures and terminal text."""
