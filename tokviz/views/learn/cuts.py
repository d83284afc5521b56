"""Draws one text split in three ways: into characters, words and subwords."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from tokviz.analysis.learn.units import Segmentation
from tokviz.engine.encoding import Encoding
from tokviz.views.core.figures import new_figure
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record
from tokviz.views.learn.lessons import LABEL_CHARS, first_records

_SHOWN_CHARS = 160


def cuts_view(encoding: Encoding, cuts: Sequence[Segmentation]) -> View:
    """Return a view of the start of the text in each segmentation, with the counts for the whole text."""
    text, rows = encoding.sources[0], []
    for split in cuts:
        shown = np.flatnonzero(split.starts[: 4 * _SHOWN_CHARS] < _SHOWN_CHARS).tolist()
        tokens = (
            first_records(encoding, len(shown))
            if split is cuts[-1]
            else [_unit_record(text, split, n) for n in shown]
        )
        rows.append(
            {"name": split.name, "count": len(split), "unknown": int(split.unknown.sum()), "tokens": tokens}
        )
    note = f"The first {_SHOWN_CHARS} characters are drawn. The counts are for the whole text."
    return View("learn/cuts", {"rows": rows, "note": note if len(text) > _SHOWN_CHARS else None})


def _unit_record(text: str, split: Segmentation, number: int) -> Record:
    start, end = int(split.starts[number]), int(split.ends[number])
    label = text[start : min(end, start + LABEL_CHARS)]
    kind = "unknown" if split.unknown[number] else None
    return {"stored": label, "text": label, "start": start, "end": end, "kind": kind}


def cuts_chart(cuts: Sequence[Segmentation]) -> go.Figure:
    """Return a bar for each segmentation, divided into known and unknown tokens."""
    figure, names = new_figure(height=175), [split.name for split in cuts]
    unknown = [int(split.unknown.sum()) for split in cuts]
    known = [len(split) - lost for split, lost in zip(cuts, unknown, strict=True)]
    for name, counts, colour, pattern in (
        ("known", known, "#4f62d6", ""),
        ("unknown", unknown, "#cf3545", "/"),
    ):
        hatching = {"shape": pattern, "fillmode": "overlay", "fgcolor": "#7d1420", "fgopacity": 0.6}
        labels = [f"{count:,}" if count else "" for count in counts]
        figure.add_bar(x=counts, y=names, name=f"{name} tokens", text=labels)
        figure.data[-1].update(marker={"color": colour, "pattern": hatching})
    figure.update_traces(orientation="h", textposition="inside", textangle=0, hovertemplate="%{x:,}")
    figure.update_traces(textfont={"color": "white", "size": 16})
    figure.update_layout(barmode="stack", legend={"traceorder": "normal", "font_size": 14})
    return figure.update_yaxes(autorange="reversed", tickfont_size=15)
