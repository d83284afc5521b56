"""Tables with a column for each token: the fields of an encoding, and labels aligned to tokens."""

from collections.abc import Sequence

from tokviz.analysis.labels import IGNORED, Label, first_word_ids
from tokviz.engine.encoding import Encoding
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records
from tokviz.views.learn.lessons import LABEL_CHARS, SHOWN_TOKENS, overflow_note


def template_view(encoding: Encoding) -> View:
    """Return a table of the fields that a model is given, under the parts of the template."""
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


def labels_view(encoding: Encoding, labels: Sequence[Label], aligned: Sequence[Label]) -> View:
    """Return a table of each word and its label, above its tokens and their labels."""
    ids = first_word_ids(encoding)[:SHOWN_TOKENS]
    rows = [
        _row("words", ["" if n is None else encoding.sources[n] for n in ids], spans=ids, plain=True),
        _row("their labels", ["" if n is None else labels[n] for n in ids], spans=ids, faint=("O",)),
        {"name": "tokens"},
        _row("word_ids", ids, plain=True, faint=("None",)),
        _row("labels", aligned[:SHOWN_TOKENS], faint=(str(IGNORED), "O")),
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
    """Return a row with a cell for each token. Adjacent tokens with equal `spans` share one cell."""
    cells: list[Record] = []
    for index, text in enumerate(str(value)[:LABEL_CHARS] for value in values):
        if spans and index and spans[index] == spans[index - 1]:
            cells[-1]["width"] += 1
        else:
            look = "empty" if not text else "faint" if text in faint else "plain" if plain else "marked"
            cells.append({"text": text, "width": 1, "look": look})
    return {"name": name, "cells": cells}


def _columns_view(encoding: Encoding, rows: Sequence[Record]) -> View:
    # The records are made one at a time so that padding is not folded into one token.
    shown = range(min(len(encoding), SHOWN_TOKENS))
    tokens = [encoding_records(encoding.tokenizer, encoding, [index])[0] for index in shown]
    return View("learn/token_table", {"tokens": tokens, "rows": rows, "note": overflow_note(encoding)})
