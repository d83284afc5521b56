"""Finds the word that the model was given, starting from a piece of a trace or from a text."""

import numpy as np

from tokviz.engine.models import Model
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.text.byte_level import from_alphabet
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.trace import Piece, StepOutput
from tokviz.errors import TokvizError, quote
from tokviz.formats.encode_input import checked_strings


def find_word(parts: PipelineParts, piece: Piece | str) -> str | Piece:
    """Return the word to explain for a piece of a trace or a text, as the model's `tokenize` takes it.

    For a token that the model never saw, such as an added token, return the token's `Piece`.
    """
    if isinstance(piece, str):
        checked_strings(piece)
        if piece in parts.added.ids:
            return Piece(piece, (0, len(piece)), 0, parts.added.ids[piece])
        return piece if _is_byte_level_form(piece) else parts.model.input_form(piece)
    if not isinstance(piece, Piece):
        raise TokvizError(f"{quote(piece)} cannot be explained. Give a piece of a trace, or one word's text.")
    if piece.sequence is None and piece.id is None:
        raise TokvizError(f"{quote(piece.text)} is a decoder's piece. Give one of `trace.words`.")
    if piece.sequence is not None and piece.origin is not None:
        tokens, index = piece.origin
        assert tokens.words is not None and isinstance(tokens.state, TokenColumns)
        piece = tokens.words[word_index(parts.model, tokens.words, tokens.state, index)]
    return parts.model.input_form(piece.text) if piece.id is None else piece


def word_index(model: Model, words: StepOutput, tokens: TokenColumns, index: int) -> int:
    """Return the index in `words` of the word that the token at `index` came from."""
    source, start, end = (int(row[index]) for row in (tokens.source, tokens.source_start, tokens.source_end))
    containing = np.flatnonzero((words.sequences == source) & (words.starts <= start) & (words.ends >= end))
    first = int(np.searchsorted(words.sequences, source))
    if len(containing) < 2:
        return int(containing[0]) if len(containing) else first
    # A normalizer can make several words of one character, and pre-split input does not number those words.
    numbered = first + int(tokens.word[index])
    likely = sorted(containing.tolist(), key=lambda number: number != numbered)
    return int(next((n for n in likely if tokens.id[index] in _ids_of(model, words[n])), likely[0]))


def _ids_of(model: Model, word: Piece) -> list[int]:
    if word.id is not None:
        return [word.id]
    return list(model.tokenize(model.input_form(word.text))[0]) if word.text else []


def _is_byte_level_form(text: str) -> bool:
    """Return whether a text is already in byte-level characters: `Ġcaf` and `Ã©` are, but `é` is not."""
    data = from_alphabet(text)
    return data is not None and data.decode(errors="ignore").encode() == data
