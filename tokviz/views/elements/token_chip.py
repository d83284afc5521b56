"""Tokens as the plain records that `static/chips.js` draws.

    id, stored       the id, and the token as the vocabulary spells it
    text or bytes    what it stands for; `bytes` (a list) where that is not whole characters
    kind             absent, or special, added, unknown, padding, missing (no such id)
    index            its place in the encoding; `count` says how many a folded run of padding holds
    start, end       the source span, for linked hover; `offsets` is what the encoding reports
    word, sequence, type, source (the text behind an unknown token), apart (never joins the token before)

Only the first two lines are always there. Text with no token is `{kind: dropped or cut, text, start, end}`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer

Record = dict[str, Any]

_LONGEST_TEXT = 200
_ROWS = (
    "id",
    "token",
    "source",
    "source_start",
    "source_end",
    "start",
    "end",
    "word",
    "type_id",
    "special",
    "attention",
)


def token_record(tokenizer: Tokenizer, token_id: int, stored: str | None = None, **fields: Any) -> Record:
    """The record of one id. `fields` are added to it, except those that are None."""
    stored = tokenizer.id_to_token(token_id) if stored is None else stored
    record: Record = {"id": token_id, **{name: value for name, value in fields.items() if value is not None}}
    if stored is None:
        return {**record, "stored": "?", "text": "?", "kind": "missing"}
    record["stored"] = stored = stored[:_LONGEST_TEXT]
    if kind := record.get("kind") or _kind(tokenizer, token_id):
        return {**record, "text": stored, "kind": kind}
    return {**record, **spelled(tokenizer, stored)}


def spelled(tokenizer: Tokenizer, stored: str) -> Record:
    """The `text` or `bytes` of a token, or of any other string in stored form."""
    data = tokenizer.spelling.read(stored).data
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"bytes": list(data)}


def id_records(tokenizer: Tokenizer, ids: Iterable[int], *, first: int = 0) -> list[Record]:
    """Records for bare ids, of which the first has the index `first`."""
    records = [token_record(tokenizer, int(id_), index=index) for index, id_ in enumerate(ids, first)]
    if tokenizer.model.type in ("WordPiece", "WordLevel"):
        for record in records:
            record["apart"] = not tokenizer.spelling.read(record["stored"]).continues
    return records


def encoding_records(
    tokenizer: Tokenizer,
    encoding: Encoding | TokenColumns,
    indices: Iterable[int] | None = None,
    *,
    sources: Sequence[str] = (),
    bases: Sequence[int] | Ints = (),
) -> list[Record]:
    """Records for the tokens at `indices` (ascending; all by default), with runs of padding folded.

    With `sources`, an unknown token shows its text. `bases[n]` is added to the spans in source `n`.
    """
    columns = encoding if isinstance(encoding, TokenColumns) else encoding.columns
    chosen = np.arange(len(columns)) if indices is None else np.asarray(indices, dtype=np.int64)
    padding = columns.attention[chosen] == 0
    heads = np.flatnonzero(~(padding & np.r_[False, padding[:-1]][: len(chosen)]))
    counts, chosen = np.diff(heads, append=len(chosen)), chosen[heads]
    rows = zip(
        chosen.tolist(), counts.tolist(), *(getattr(columns, n)[chosen].tolist() for n in _ROWS), strict=True
    )
    records = []
    for index, count, id_, stored, source, start, end, left, right, word, type_id, special, attention in rows:
        kind = "padding" if not attention else "special" if special else None
        # Unigram spells an unknown token as its source text, which would pass for a known one.
        record = token_record(
            tokenizer, id_, None if id_ == tokenizer.unk_id and not kind else stored, kind=kind
        )
        record["index"] = index
        if count > 1:
            record["count"] = count
        if type_id:
            record["type"] = type_id
        if word >= 0:
            record["word"] = word
        if source >= 0:
            base = int(bases[source]) if len(bases) else 0
            record.update(start=base + start, end=base + end, offsets=[left, right], sequence=source)
            if sources and record.get("kind") == "unknown":
                record["source"] = sources[source][start : min(end, start + _LONGEST_TEXT)]
        records.append(record)
    return records


def _kind(tokenizer: Tokenizer, token_id: int) -> str | None:
    if token_id == tokenizer.unk_id:
        return "unknown"
    added = tokenizer.added.by_id.get(token_id)
    return None if added is None else "special" if added.special else "added"
