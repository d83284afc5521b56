"""Shows results as HTML, Plotly figures, terminal text and JSON. Each feature has its own folder."""
