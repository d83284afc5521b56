"""What all Plotly figures share. Plotly reads labels as HTML, so `<s>` would come out blank."""

import html

import plotly.graph_objects as go


def plot_label(text: str) -> str:
    """`text` for a tick, legend, title or hover label. Pass it as data: `x`, `text`, `name`."""
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return html.escape(shown, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def new_figure(*, height: int = 260) -> go.Figure:
    """An empty figure with tight margins and its legend on top. Colours left unset follow the app's theme."""
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "title": None}
    margin = {"l": 8, "r": 8, "t": 30, "b": 8}
    axis = {"automargin": True, "fixedrange": True}
    return go.Figure(
        layout={"height": height, "legend": legend, "margin": margin, "xaxis": axis, "yaxis": axis}
    )
