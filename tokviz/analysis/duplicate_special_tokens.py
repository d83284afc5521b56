"""Detects a special token that is both in the text and added by the post-processor, such as a second BOS."""

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote
from tokviz.formats.encode_input import Text

_END_CHARS = 200
_END_WORDS = 4


def duplicates_at_ends(tokenizer: Tokenizer, text: Text, pair: Text | None = None) -> str | None:
    """Return a warning if encoding would repeat a special token, such as BOS, or else None.

    Only the start and the end of the text are encoded, so this is quick for a text of any length.
    """
    return duplicate_notice(tokenizer.encode(_ends(text), None if pair is None else _ends(pair)))


def _ends(text: Text) -> Text:
    """Return the text without its middle, or the whole text if it is short."""
    if isinstance(text, str):
        return text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]} {text[-_END_CHARS:]}"
    words = text if len(text) <= 2 * _END_WORDS else [*text[:_END_WORDS], *text[-_END_WORDS:]]
    return [str(_ends(word)) for word in words]


def duplicate_notice(encoding: Encoding) -> str | None:
    """Return a warning if the post-processor adds a token next to the same token from the text."""
    columns = encoding.columns
    inserted, from_text = (columns.special == 1) & (columns.attention == 1), columns.source >= 0
    neighbours = (inserted[:-1] & from_text[1:]) | (from_text[:-1] & inserted[1:])
    positions = np.flatnonzero(neighbours & (columns.id[:-1] == columns.id[1:]))
    tokens = [
        quote(token) for token in dict.fromkeys(columns.token[positions + from_text[positions]].tolist())
    ]
    if not tokens:
        return None
    verb, it = ("is", "it") if len(tokens) == 1 else ("are", "them")
    return (
        f"{' and '.join(tokens)} {verb} doubled: the text has {it} already, and the post-processor adds {it} "
        f"again. Leave {it} out of the text, or switch special tokens off (add_special_tokens=False)."
    )
