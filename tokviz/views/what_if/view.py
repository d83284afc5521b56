"""The view of an edited tokenizer's tokens beside the original's, for one part of the text."""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.views.core.paging import PART_CHARS
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record
from tokviz.views.encode.tokens import TokenPager

_DECODED_CHARS = 300


def what_if_view(original: Encoding, edited: Encoding, edits: Sequence[str], *, page: object = 0) -> View:
    """Return a view of both encodings. `edits` are descriptions of the changes."""
    pager = TokenPager(original)
    [part] = pager.chosen(page, 1)
    sides = []
    for encoding in (original, edited):
        records, _ = (pager if encoding is original else TokenPager(encoding)).records(encoding.columns, part)
        sides.append(
            {"tokens": records, "count": len(encoding), "decoded": _decoded(encoding.tokenizer, records)}
        )
    payload = {
        "sides": sides,
        "edits": list(edits),
        "sameIds": bool(np.array_equal(original.columns.id, edited.columns.id)),
        "sameColumns": bool(np.array_equal(original.columns.numbers, edited.columns.numbers)),
        "part": None
        if len(pager.parts) == 1
        else f"Shown: characters {part.start:,}–{part.end:,}, as above.",
    }
    return View("what_if/view", payload, "What if")


def _decoded(tokenizer: Tokenizer, records: list[Record]) -> str:
    ids = [record["id"] for record in records for _ in range(min(record.get("count", 1), PART_CHARS))]
    try:
        text = tokenizer.decode(ids)
    except TokvizError as error:
        text = f"Decoding fails: {error}"
    return text[:_DECODED_CHARS] + ("…" if len(text) > _DECODED_CHARS else "")
