"""Converts an encoding to a table, a CSV file and a JSON file."""

import json
from typing import Any

import pandas as pd

from tokviz.engine.encoding import Encoding
from tokviz.views.core.marks import visible
from tokviz.views.core.spreadsheet import to_csv
from tokviz.views.encode.json import encoding_fields

_SOURCE_CHARS = 100


def encoding_table(encoding: Encoding, rows: slice) -> pd.DataFrame:
    """Return the given rows as a table for the screen, with marks for invisible characters."""
    table = _columns(encoding, rows)
    for name in ("token", "source text"):
        table[name] = [visible(text[:_SOURCE_CHARS]) for text in table[name]]
    return pd.DataFrame(table).astype({"word_id": "Int64", "sequence_id": "Int64"})


def encoding_csv(encoding: Encoding) -> bytes:
    table = _columns(encoding, slice(None))
    return to_csv(list(table), zip(*table.values(), strict=True))


def encoding_json(encoding: Encoding) -> str:
    """Return the encoding as the text of a JSON file."""
    return json.dumps(encoding_fields(encoding), ensure_ascii=False)


def _columns(encoding: Encoding, rows: slice) -> dict[str, list[Any]]:
    columns = encoding.columns[rows]
    spans = zip(columns.source.tolist(), columns.start.tolist(), columns.end.tolist(), strict=True)
    return {
        "index": list(range(len(encoding))[rows]),
        "id": columns.id.tolist(),
        "token": columns.token.tolist(),
        "source text": [encoding.sources[n][start:end] if n >= 0 else "" for n, start, end in spans],
        "start": columns.start.tolist(),
        "end": columns.end.tolist(),
        "word_id": encoding.word_ids[rows],
        "type_id": columns.type_id.tolist(),
        "sequence_id": encoding.sequence_ids[rows],
        "attention_mask": columns.attention.tolist(),
        "special_tokens_mask": columns.special.tolist(),
    }
