"""Helpers that all Plotly figures share."""

import html

import plotly.graph_objects as go


def plot_label(text: str) -> str:
    """Escape `text` for a tick, legend, title or hover label.

    Plotly reads labels as HTML, so an unescaped `<s>` would be blank. Pass the result as data (`x`, `text` or
    `name`), not as part of a template.
    """
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return html.escape(shown, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def new_figure(*, height: int = 260) -> go.Figure:
    """Return an empty figure with small margins and the legend on top. Unset colours follow the theme."""
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None}
    margin = {"l": 8, "r": 8, "t": 30, "b": 8}
    axis = {"automargin": True, "fixedrange": True}
    return go.Figure(
        layout={"height": height, "legend": legend, "margin": margin, "xaxis": axis, "yaxis": axis}
    )
