"""Charts of corpus statistics. A tokenizer has the same colour in both charts."""

from collections.abc import Callable, Sequence

import numpy as np
import plotly.graph_objects as go

from tokviz.analysis.stats import Figures, Stats
from tokviz.views.core.figures import new_figure, plot_label
from tokviz.views.core.names import short_names
from tokviz.views.stats.view import percent

METRICS: dict[str, Callable[[Figures], float]] = {
    "Tokens": lambda figures: figures.tokens,
    "Bytes per token": lambda figures: figures.bytes_per_token,
    "Tokens per word": lambda figures: figures.tokens_per_word,
}
_NOTABLE_UNKNOWN_RATE = 0.05
_BINS = 40
_GREY = "#8a91a3"


def cost_figure(stats: Stats, metric: str) -> go.Figure:
    """Return a group of bars for each corpus. A bar with many unknown tokens is hatched."""
    figure, places = new_figure(height=250), list(range(len(stats.corpora)))
    for index, name in enumerate(_names(stats.totals)):
        rows = stats.rows[index :: len(stats.totals)]
        figure.add_bar(
            x=places,
            y=list(map(METRICS[metric], rows)),
            name=name,
            hovertext=list(map(_hover, rows)),
            hoverinfo="text",
            marker_pattern={
                "shape": ["/" * _has_many_unknowns(row) for row in rows],
                "solidity": 0.35,
                "size": 6,
            },
            offsetgroup=str(index),
        )
    if any(map(_has_many_unknowns, stats.rows)):
        _explain_hatching(figure)
    ticks = list(map(plot_label, short_names(stats.corpora, 24)))
    figure.update_xaxes(
        tickvals=places, ticktext=ticks, ticklabeloverflow="allow", range=[-0.5, len(places) - 0.5]
    )
    return figure.update_layout(yaxis_title=metric.lower(), barmode="group", showlegend=True)


def _explain_hatching(figure: go.Figure) -> None:
    """Add a legend entry that says what a hatched bar means."""
    marker = {"color": _GREY, "pattern": {"shape": "/", "solidity": 0.35, "size": 4}}
    name = f"over {_NOTABLE_UNKNOWN_RATE:.0%} unknown tokens: the text is lost, not cheap"
    figure.add_bar(x=[0], y=[0], name=name, marker=marker, offsetgroup="0", hoverinfo="skip")


def _has_many_unknowns(figures: Figures) -> bool:
    return figures.unknown_rate > _NOTABLE_UNKNOWN_RATE


def _hover(row: Figures) -> str:
    return (
        f"{plot_label(row.tokenizer)} on {plot_label(row.corpus)}<br>{row.tokens:,} tokens, "
        f"{percent(row.unknown_rate)} unknown<br>{row.bytes_per_token:.2f} bytes per token"
    )


def length_figure(columns: Sequence[Figures], max_length: int | None) -> go.Figure:
    """Return a histogram of the texts' lengths in tokens. The last bar includes all longer texts."""
    figure = new_figure(height=300)
    longest = max(figures.percentile(100) for figures in columns)
    axis_end = min(longest, 2 * max(figures.percentile(99) for figures in columns)) + 1
    width = -(-axis_end // _BINS)
    bins = -(-axis_end // width)
    spans = [f"{i * width:,}" + f"–{(i + 1) * width - 1:,}" * (width > 1) for i in range(bins)]
    if longest >= bins * width:
        spans[-1] = f"{(bins - 1) * width:,} or more"
    for figures, name in zip(columns, _names(columns), strict=True):
        places = np.minimum(np.array(list(figures.lengths)) // width, bins - 1)
        texts = np.bincount(places, list(figures.lengths.values()), bins).astype(int).tolist()
        figure.add_bar(
            x=[(i + 0.5) * width - 0.5 for i in range(bins)],
            y=texts,
            name=name,
            hovertext=[f"{n:,} with {span} tokens" for n, span in zip(texts, spans, strict=True)],
            hoverinfo="text+name",
        )
    if max_length is not None and max_length <= bins * width:
        label = {"annotation_text": f"max_length {max_length:,}", "annotation_position": "top right"}
        figure.add_vline(max_length, line={"dash": "dash", "color": _GREY}, **label)
    if columns[0].texts < 10:
        figure.update_yaxes(dtick=1)
    return figure.update_layout(xaxis_title="tokens in one text", yaxis_title="texts", bargap=0.1)


def _names(columns: Sequence[Figures]) -> list[str]:
    return list(map(plot_label, short_names([figures.tokenizer for figures in columns], 32)))
