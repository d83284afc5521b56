"""Charts of a vocabulary. The `customdata` of a bar identifies its tokens, so that a click can filter."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from tokviz.analysis.vocabulary.overlap import ScriptOverlap
from tokviz.analysis.vocabulary.query import Span
from tokviz.analysis.vocabulary.statistics import LONG, UNUSED, VocabularyStatistics
from tokviz.views.core.figures import new_figure
from tokviz.views.vocabulary.table import length_span, span_label

_MOST_SCRIPTS = 7
_BAR_PIXELS = 18
_FAINT = 0.35
_HATCHED = {"color": "#8a92a3", "pattern": {"shape": "/"}}
# Plotly dims the bars that were not clicked, and they would stay dim after the filter is removed.
_UNDIMMED = {"unselected": {"marker": {"opacity": 1}}}


def scripts_figure(statistics: VocabularyStatistics, chosen: str | None) -> go.Figure:
    shown = {n: c for i, (n, c) in enumerate(statistics.scripts.items()) if i < _MOST_SCRIPTS or n == chosen}
    rest = len(statistics.scripts) - len(shown)
    return _bars(f"Scripts{f' (and {rest} rarer)' if rest else ''}", shown, chosen)


def kinds_figure(statistics: VocabularyStatistics, chosen: str | None) -> go.Figure:
    return _bars("Kinds", statistics.kinds, chosen)


def lengths_figure(statistics: VocabularyStatistics, chosen: Span | None) -> go.Figure:
    lengths, counts = list(statistics.lengths), list(statistics.lengths.values())
    figure = _figure("Length in characters", 125)
    opacity = [1 if chosen in (None, length_span(length)) else _FAINT for length in lengths]
    figure.add_bar(x=lengths, y=counts, width=0.8, marker={"opacity": opacity}, hoverinfo="skip")
    labels = [f"Length {span_label(length_span(n))}: {count:,}" for n, count in statistics.lengths.items()]
    figure.add_trace(_click_targets(lengths, [max(counts, default=0)] * len(lengths), lengths, labels, "v"))
    ticks = [n for n in (1, 5, 10, 15, LONG) if n <= max(lengths, default=0)]
    figure.update_xaxes(tickvals=ticks, ticktext=[span_label(length_span(n)) for n in ticks])
    figure.update_yaxes(tickvals=[max(counts, default=0)], tickformat=",d", showgrid=False)
    return figure


def id_map_figure(statistics: VocabularyStatistics, chosen: Span | None) -> go.Figure:
    """Return a chart of where each category of token lies in the range of ids. Darker means more tokens.

    The `customdata` of a bar is [lane, first id, last id].
    """
    figure = _figure("Where they are among the ids", 54 + 15 * len(statistics.lanes))
    for number, lane in enumerate(statistics.lanes):
        bins = [
            (statistics.edges[n], statistics.edges[n + 1], count)
            for n, count in enumerate(lane.counts)
            if count
        ]
        most, noun = max(lane.counts), "" if lane.name == UNUSED else f"{lane.name}: "
        opacity = [
            (0.3 + 0.7 * count / most) * (1 if chosen in (None, (start, end - 1)) else _FAINT)
            for start, end, count in bins
        ]
        figure.add_bar(
            orientation="h",
            y=[lane.name] * len(bins),
            base=[start for start, _, _ in bins],
            x=[end - start for start, end, _ in bins],
            customdata=[[number, start, end - 1] for start, end, _ in bins],
            hovertext=[
                f"{noun}{count:,} {'' if noun else 'unused '}in ids {span_label((start, end - 1))}"
                for start, end, count in bins
            ],
            hoverinfo="text",
            marker={"opacity": opacity, "line": {"width": 0}, **({} if noun else _HATCHED)},
        )
    figure.update_xaxes(range=[0, statistics.edges[-1]], tickformat=",d")
    figure.update_yaxes(autorange="reversed", dtick=1)
    return figure.update_layout(bargap=0.15, margin={"b": 26})


def overlap_figure(by_script: Sequence[ScriptOverlap], *, most: int = 14) -> go.Figure:
    """Return a chart of the shares of each script's tokens that are only in A, shared, and only in B.

    The `customdata` of a bar is [script, group].
    """
    rows = by_script[:most]
    figure = new_figure(height=110 + 24 * len(rows))
    totals = [row.only_a + row.shared + row.only_b for row in rows]
    for group, name in (("only_a", "Only in A"), ("only_b", "Only in B"), ("shared", "Shared")):
        counts = [getattr(row, group) for row in rows]
        shares = [count / total for count, total in zip(counts, totals, strict=True)]
        figure.add_bar(
            name=name,
            orientation="h",
            y=[row.script for row in rows],
            x=shares,
            base=[_bar_start(row, group) / total for row, total in zip(rows, totals, strict=True)],
            text=[
                f"{n:,}" if share > 0.032 * len(f"{n:,}") else ""
                for n, share in zip(counts, shares, strict=True)
            ],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            customdata=[[row.script, group] for row in rows],
            hovertext=[f"{row.script}, {name}: {n:,}" for row, n in zip(rows, counts, strict=True)],
            hoverinfo="text",
            legendrank=("only_a", "shared", "only_b").index(group),
            **_UNDIMMED,
        )
    figure.update_xaxes(tickformat=".0%", range=[0, 1])
    figure.update_yaxes(autorange="reversed", dtick=1)
    legend = {"itemclick": False, "itemdoubleclick": False, "font": {"size": 11}, "traceorder": "normal"}
    # A count that does not fit its bar is hidden, not shrunk. The hover label still has it.
    text = {"minsize": 10, "mode": "hide"}
    return figure.update_layout(barmode="overlay", bargap=0.2, legend=legend, uniformtext=text)


def _bar_start(row: ScriptOverlap, group: str) -> int:
    return {"only_a": 0, "shared": row.only_a, "only_b": row.only_a + row.shared}[group]


def _figure(title: str, height: int) -> go.Figure:
    return new_figure(height=height).update_layout(
        title={"text": title, "font": {"size": 13}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 4}},
        margin={"t": 22, "b": 0},
        showlegend=False,
        barmode="overlay",
        hovermode="closest",
    )


def _bars(title: str, counts: Mapping[str, int], chosen: str | None) -> go.Figure:
    names, values = list(counts), list(counts.values())
    figure = _figure(title, 26 + _BAR_PIXELS * len(names))
    figure.add_bar(
        orientation="h",
        y=names,
        x=values,
        text=[f"{value:,}" for value in values],
        textposition="outside",
        constraintext="none",
        textfont={"size": 12},
        marker={"opacity": [1 if chosen in (None, name) else _FAINT for name in names]},
        hoverinfo="skip",
    )
    axis_end = 1.35 * max(values, default=1)
    labels = [f"{name}: {value:,}" for name, value in counts.items()]
    figure.add_trace(_click_targets([axis_end] * len(names), names, names, labels, "h"))
    figure.update_xaxes(visible=False, range=[0, axis_end])
    return figure.update_yaxes(autorange="reversed", dtick=1)


def _click_targets(
    x: Sequence[object], y: Sequence[object], values: Sequence[object], labels: list[str], orientation: str
) -> go.Bar:
    """Return invisible bars of full length, which make a very short bar as easy to click as a long one."""
    return go.Bar(
        x=x,
        y=y,
        orientation=orientation,
        customdata=[[value] for value in values],
        hovertext=labels,
        hoverinfo="text",
        marker={"color": "rgba(0,0,0,0)", "line": {"width": 0}},
    )
