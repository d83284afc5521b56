"""Makes the records of tokens that `token_chip.js` draws.

    id, stored       the id, and the token as it is written in the vocabulary
    text or bytes    the text that the token represents, or a list of bytes if they are not whole characters
    kind             absent, or special, added, unknown, padding or missing (the vocabulary has no such id)
    roles            what the model's config uses the token for, such as ["eos", "pad"]
    index, count     the index in the encoding, and the number of tokens in a folded run of padding
    start, end       the span in the source text, for linked hover
    offsets          the span that the encoding reports
    word, sequence   the word id and the sequence id; `type` is the type id
    source           the text that an unknown token replaced
    apart            true if the token must not be drawn joined to the token before it

Only the keys in the first two lines are always present. Text that has no token gets the record
`{kind, text, start, end}`, where the kind is "dropped" or "cut" (removed by truncation).
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer

Record = dict[str, Any]

_LONGEST_TEXT = 200
_KNOWN_TOKENS = 5_000
_KNOWN: WeakKeyDictionary[Tokenizer, dict[object, Record]] = WeakKeyDictionary()
_COLUMNS = (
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
    """Return the JSON record from which the browser draws one token. Non-None `fields` are added to it."""
    stored = tokenizer.id_to_token(token_id) if stored is None else stored
    record: Record = {"id": token_id, **{name: value for name, value in fields.items() if value is not None}}
    if stored is None:
        return {**record, "stored": "?", "text": "?", "kind": "missing"}
    record["stored"] = stored = stored[:_LONGEST_TEXT]
    if roles := tokenizer.info.roles_of(stored):
        record["roles"] = list(roles)
    if kind := record.get("kind") or _kind(tokenizer, token_id):
        return {**record, "text": stored, "kind": kind}
    return {**record, **spelled(tokenizer, stored)}


def spelled(tokenizer: Tokenizer, stored: str) -> Record:
    """Return `{"text": …}` for what a stored token represents, or `{"bytes": …}` if that is not UTF-8."""
    data = tokenizer.spelling.read(stored).data
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"bytes": list(data)}


def id_records(tokenizer: Tokenizer, ids: Iterable[int], *, first: int = 0) -> list[Record]:
    """Return the records of ids that have no source text. The first record has the index `first`."""
    records = [token_record(tokenizer, int(id_), index=index) for index, id_ in enumerate(ids, first)]
    if tokenizer.model.drops_spaces:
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
    """Return the records of the tokens at `indices` (ascending; all by default).

    A run of padding becomes one record. With `sources`, an unknown token shows the text that it replaced.
    `bases[n]` is added to the spans in source `n`.
    """
    columns = encoding if isinstance(encoding, TokenColumns) else encoding.columns
    chosen = np.arange(len(columns)) if indices is None else np.asarray(indices, dtype=np.int64)
    counts: Iterable[int] = repeat(1)
    if not (attention := columns.attention[chosen]).all():
        padding = attention == 0
        run_starts = np.flatnonzero(~(padding & np.append(False, padding[:-1])))
        counts, chosen = np.diff(run_starts, append=len(chosen)).tolist(), chosen[run_starts]
    shown = columns[chosen]
    rows = zip(chosen.tolist(), counts, *(getattr(shown, name).tolist() for name in _COLUMNS), strict=False)
    known, unk_id, offsets = _known_records(tokenizer), tokenizer.unk_id, np.asarray(bases).tolist()
    records = []
    for index, count, id_, stored, source, start, end, left, right, word, type_id, special, attends in rows:
        kind = "padding" if not attends else "special" if special else None
        # Unigram writes an unknown token as its source text, which would look like a known token.
        key = id_, None if id_ == unk_id and not kind else stored, kind
        if (record := known.get(key)) is None:
            record = token_record(tokenizer, id_, key[1], kind=kind)
            if len(stored) <= _LONGEST_TEXT:
                known[key] = record
        record = record.copy()
        record["index"] = index
        if count > 1:
            record["count"] = count
        if type_id:
            record["type"] = type_id
        if word >= 0:
            record["word"] = word
        if source >= 0:
            base = offsets[source] if offsets else 0
            record["start"], record["end"] = base + start, base + end
            record["offsets"], record["sequence"] = [left, right], source
            if id_ == unk_id and sources and not kind:
                record["source"] = sources[source][start : min(end, start + _LONGEST_TEXT)]
        records.append(record)
    return records


def _known_records(tokenizer: Tokenizer) -> dict[object, Record]:
    """Return the cache of the parts of token records that do not depend on the text."""
    known = _KNOWN.setdefault(tokenizer, {})
    if len(known) > _KNOWN_TOKENS:
        known.clear()
    return known


def _kind(tokenizer: Tokenizer, token_id: int) -> str | None:
    if token_id == tokenizer.unk_id:
        return "unknown"
    added = tokenizer.added.by_id.get(token_id)
    return None if added is None else "special" if added.special else "added"
