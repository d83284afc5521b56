"""The token view on its own: `show(tokens_view(tok, ids, page=view_state(key).get("page")), key=key)`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tokviz.views.paging import PART_TOKENS, chosen_pages
from tokviz.views.records import Record, encoding_records, id_records
from tokviz.views.view import View

if TYPE_CHECKING:
    from tokviz.engine.encoding import Encoding
    from tokviz.engine.tokenizer import Tokenizer


def tokens_view(
    tokenizer: Tokenizer, tokens: Encoding | Sequence[int], *, page: object = 0, pages: int = 1
) -> View:
    """An encoding, or bare ids, a page of tokens at a time. For a file or a notebook, ask for more `pages`.

    It emits "select", and "open_token" with an id; `tokviz.ui.view.show` opens that token's card.
    `tokviz.views.trace.TraceViews.tokens_view` also marks the text that no token covers.
    """
    total = max(1, -(-len(tokens) // PART_TOKENS))
    ids = np.asarray(tokens) if isinstance(tokens, Sequence) else tokens.columns.id
    payload = {
        "figures": token_figures(tokenizer, ids),
        "notes": [],
        "pages": total,
        "parts": [_part(tokenizer, tokens, number) for number in chosen_pages(total, page, pages)],
    }
    return View("tokens", payload, f"Tokens of {tokenizer.name}" if tokenizer.name else "Tokens")


def figure(value: int, noun: str) -> Record:
    return {"value": value, "label": noun if value == 1 else f"{noun}s"}


def token_figures(tokenizer: Tokenizer, ids: np.ndarray) -> list[Record]:
    unknown = 0 if tokenizer.unk_id is None else int(np.count_nonzero(ids == tokenizer.unk_id))
    return [
        figure(len(ids), "token"),
        {"value": unknown, "label": "unknown", "tone": "bad" if unknown else ""},
    ]


def _part(tokenizer: Tokenizer, tokens: Encoding | Sequence[int], page: int) -> Record:
    first, last = page * PART_TOKENS, min((page + 1) * PART_TOKENS, len(tokens))
    if isinstance(tokens, Sequence):
        records = id_records(tokenizer, tokens[first:last], first=first)
    else:
        # Each source gets a stretch of its own, so that hover does not link a text with its pair.
        columns = tokens.columns
        bases = np.arange(columns.source.max(initial=0) + 1) * (int(columns.source_end.max(initial=0)) + 1)
        records = encoding_records(tokenizer, tokens, range(first, last), bases=bases)
    return {"page": page, "label": f"Tokens {first + 1:,}–{last:,} of {len(tokens):,}", "tokens": records}
