"""Charts of a `Comparison`."""

import numpy as np
import plotly.graph_objects as go

from tokviz.analysis.compare.comparison import Comparison
from tokviz.views.core.figures import new_figure, plot_label
from tokviz.views.core.names import short_names

# The label and colour of each kind of row. The colours match view.css.
_KINDS = (("same", "#1a8556"), ("same pieces, other ids", "#4f62d6"), ("split differently", "#c2610c"))
_POINTS = 300


def tokens_by_kind(comparison: Comparison) -> go.Figure:
    """Return a bar for each side, with its tokens divided by the kind of row that they are in."""
    rows, figure = comparison.rows, new_figure(height=230)
    for kind, (label, colour) in enumerate(_KINDS):
        counts = [int(np.diff(bounds)[rows.kinds == kind].sum()) for bounds in (rows.a_bounds, rows.b_bounds)]
        labels = [f"{count:,}" if count else "" for count in counts]
        figure.add_bar(x=counts, y=["A", "B"], name=label, text=labels, marker_color=colour)
    figure.update_traces(orientation="h", textfont_color="white", textposition="inside", textangle=0)
    figure.update_traces(hovertemplate="%{x:,} tokens")
    figure.update_layout(barmode="stack", legend_traceorder="normal", xaxis_title="tokens")
    return figure.update_yaxes(autorange="reversed")


def tokens_along_text(comparison: Comparison) -> go.Figure:
    """Return a line for each side: the number of tokens up to each position of the text."""
    rows, figure = comparison.rows, new_figure(height=230)
    chosen = np.unique(np.linspace(0, len(rows), _POINTS).round().astype(int))
    positions = np.maximum.accumulate(np.r_[0, rows.ends])[chosen].tolist()
    sides = (("A", rows.a_bounds, "solid"), ("B", rows.b_bounds, "dash"))
    labels = short_names([comparison.a.tokenizer.name, comparison.b.tokenizer.name], 32)
    for (letter, bounds, dash), label in zip(sides, labels, strict=True):
        name = plot_label(f"{letter}: {label}")
        figure.add_scatter(x=positions, y=bounds[chosen].tolist(), name=name, mode="lines", line_dash=dash)
    return figure.update_layout(xaxis_title="characters read", yaxis_title="tokens", hovermode="x unified")
