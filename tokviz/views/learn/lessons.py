"""The small views that the Learn page adds to those of a trace and an explanation."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from tokviz.analysis.learn.labels import IGNORED
from tokviz.analysis.learn.units import Segmentation
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.byte_level import ALPHABET
from tokviz.views.core.figures import new_figure
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records

SHOWN_TOKENS = 120
_SHOWN_CHARS = 160
_LABEL_CHARS = 40


def cuts_view(encoding: Encoding, cuts: Sequence[Segmentation]) -> View:
    """The start of a text as characters, words and subwords, with the counts for all of it."""
    text, rows = encoding.sources[0], []
    for cut in cuts:
        shown = np.flatnonzero(cut.starts[: 4 * _SHOWN_CHARS] < _SHOWN_CHARS).tolist()
        tokens = _records(encoding, len(shown)) if cut is cuts[-1] else [_unit(text, cut, n) for n in shown]
        rows.append(
            {"name": cut.name, "count": len(cut), "unknown": int(cut.unknown.sum()), "tokens": tokens}
        )
    note = f"The first {_SHOWN_CHARS} characters are drawn. The counts are for the whole text."
    return View("learn/cuts", {"rows": rows, "note": note if len(text) > _SHOWN_CHARS else None})


def _unit(text: str, cut: Segmentation, number: int) -> Record:
    start, end = int(cut.starts[number]), int(cut.ends[number])
    label = text[start : min(end, start + _LABEL_CHARS)]
    kind = "unknown" if cut.unknown[number] else None
    return {"stored": label, "text": label, "start": start, "end": end, "kind": kind}


def cuts_chart(cuts: Sequence[Segmentation]) -> go.Figure:
    figure, names = new_figure(height=175), [cut.name for cut in cuts]
    unknown = [int(cut.unknown.sum()) for cut in cuts]
    known = [len(cut) - lost for cut, lost in zip(cuts, unknown, strict=True)]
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


def alphabet_view(text: str) -> View:
    """The letter of each of the 256 bytes, with those of `text` marked."""
    return View("learn/alphabet", {"letters": ALPHABET, "used": sorted(set(text.encode()))})


def words_view(encoding: Encoding, chosen: tuple[int, int] | None) -> View:
    """The tokens, for the reader to pick a word from. `chosen` is the span that is being explained."""
    return View("learn/words", {"tokens": _records(encoding), "chosen": chosen, "note": _cut_short(encoding)})


def template_view(encoding: Encoding) -> View:
    """What a model is given, field by field, under the parts of the template."""
    columns = encoding.columns[:SHOWN_TOKENS]
    parts = [
        "padding" if not attention else "template" if source < 0 else ("text", "pair")[source]
        for source, attention in zip(columns.source.tolist(), columns.attention.tolist(), strict=True)
    ]
    fields = {"type_ids": columns.type_id, "special_tokens_mask": columns.special}
    fields["attention_mask"] = columns.attention
    rows = [
        _row("comes from", parts, spans=parts, faint=("template", "padding")),
        {"name": "tokens"},
        _row("ids", columns.id.tolist(), plain=True),
        *(_row(name, values.astype(int).tolist(), faint=("0",)) for name, values in fields.items()),
    ]
    return _columns_view(encoding, rows)


def labels_view(encoding: Encoding, labels: Sequence[str], aligned: Sequence[str]) -> View:
    """Each word and its label, over its tokens and theirs."""
    ids = [None if word < 0 else word for word in encoding.columns.word[:SHOWN_TOKENS].tolist()]
    rows = [
        _row("words", ["" if n is None else encoding.sources[n] for n in ids], spans=ids, plain=True),
        _row("their labels", ["" if n is None else labels[n] for n in ids], spans=ids, faint=("O",)),
        {"name": "tokens"},
        _row("word_ids", ids, plain=True, faint=("None",)),
        _row("labels", aligned[:SHOWN_TOKENS], faint=(IGNORED, "O")),
    ]
    return _columns_view(encoding, rows)


def _row(
    name: str,
    values: Sequence[object],
    *,
    spans: Sequence[object] = (),
    faint: Sequence[str] = (),
    plain: bool = False,
) -> Record:
    """A cell for each token. Neighbours that are equal in `spans` share one."""
    cells: list[Record] = []
    for index, text in enumerate(str(value)[:_LABEL_CHARS] for value in values):
        if spans and index and spans[index] == spans[index - 1]:
            cells[-1]["width"] += 1
        else:
            look = "empty" if not text else "faint" if text in faint else "plain" if plain else "marked"
            cells.append({"text": text, "width": 1, "look": look})
    return {"name": name, "cells": cells}


def _columns_view(encoding: Encoding, rows: Sequence[Record]) -> View:
    # One at a time, so that padding is not folded: here each token has a column.
    shown = range(min(len(encoding), SHOWN_TOKENS))
    tokens = [encoding_records(encoding.tokenizer, encoding, [index])[0] for index in shown]
    return View("learn/token_table", {"tokens": tokens, "rows": rows, "note": _cut_short(encoding)})


def _records(encoding: Encoding, most: int = SHOWN_TOKENS) -> list[Record]:
    shown = range(min(len(encoding), most))
    return encoding_records(encoding.tokenizer, encoding, shown, sources=encoding.sources)


def _cut_short(encoding: Encoding) -> str | None:
    if len(encoding) <= SHOWN_TOKENS:
        return None
    return (
        f"These are the first {SHOWN_TOKENS} of {len(encoding):,} tokens. The Pipeline page shows them all."
    )
