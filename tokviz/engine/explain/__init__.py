"""How the model cut one word. Every decision is read from the log of the model's own run."""

from typing import TYPE_CHECKING

import numpy as np

from tokviz.engine.explain.base import Explanation, Untouched
from tokviz.engine.explain.bpe import BpeExplanation
from tokviz.engine.explain.unigram import UnigramExplanation
from tokviz.engine.explain.wordlevel import WordLevelExplanation
from tokviz.engine.explain.wordpiece import WordPieceExplanation
from tokviz.engine.pipeline import Input
from tokviz.engine.text.byte_level import from_alphabet, to_alphabet
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.trace import Piece, StepOutput
from tokviz.errors import TokvizError, quote

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

__all__ = [
    "BpeExplanation",
    "Explanation",
    "UnigramExplanation",
    "Untouched",
    "WordLevelExplanation",
    "WordPieceExplanation",
    "explain",
    "explain_word",
    "model_form",
    "word_index",
]

_KINDS: dict[str, type[Explanation]] = {
    "BPE": BpeExplanation,
    "WordPiece": WordPieceExplanation,
    "Unigram": UnigramExplanation,
    "WordLevel": WordLevelExplanation,
}


def explain(tokenizer: "Tokenizer", piece: Piece | str) -> Explanation:
    if isinstance(piece, str):
        return _explain_text(tokenizer, piece)
    if not isinstance(piece, Piece):
        raise TokvizError(f"{quote(piece)} cannot be explained. Give a piece of a trace, or one word's text.")
    if piece.sequence is None:
        if piece.id is None:
            raise TokvizError(f"{quote(piece.text)} is a decoder's piece. Give one of `trace.words`.")
        return Untouched(tokenizer, piece.text, piece.id, inserted=True)
    if piece.origin is not None:
        tokens, index = piece.origin
        assert tokens.words is not None and isinstance(tokens.state, TokenColumns)
        piece = tokens.words[word_index(tokenizer, tokens.words, tokens.state, index)]
    if piece.id is not None:
        return Untouched(tokenizer, piece.text, piece.id, inserted=False)
    return explain_word(tokenizer, model_form(tokenizer, piece.text))


def explain_word(tokenizer: "Tokenizer", word: str) -> Explanation:
    """`word` goes to the model exactly as it is."""
    return _KINDS[tokenizer.model.type](tokenizer, word)


def model_form(tokenizer: "Tokenizer", text: str) -> str:
    """A word of a trace as the model reads it: in format 2.0, the model itself spells it in bytes."""
    return to_alphabet(text.encode()) if tokenizer.model.reads_bytes else text


def word_index(tokenizer: "Tokenizer", words: StepOutput, tokens: TokenColumns, index: int) -> int:
    """Which of the `words` a token was cut from."""
    source, start, end = (int(row[index]) for row in (tokens.source, tokens.source_start, tokens.source_end))
    holding = np.flatnonzero((words.sequences == source) & (words.starts <= start) & (words.ends >= end))
    first = int(np.searchsorted(words.sequences, source))
    numbered = first + int(tokens.word[index])
    if len(holding) < 2:
        return int(holding[0]) if len(holding) else first
    # A normalizer can make several words of one character, and pre-split input does not number them.
    likely = sorted(holding.tolist(), key=lambda number: number != numbered)
    return int(next((n for n in likely if tokens.id[index] in explain(tokenizer, words[n]).ids), likely[0]))


def _explain_text(tokenizer: "Tokenizer", text: str) -> Explanation:
    Input.of(text, None)  # refuses half of a surrogate pair
    if text in tokenizer.added.ids:
        return Untouched(tokenizer, text, tokenizer.added.ids[text], inserted=False)
    return explain_word(tokenizer, text if _spells_text(text) else model_form(tokenizer, text))


def _spells_text(letters: str) -> bool:
    """`Ġcaf` and `Ã©` are byte-level spellings already; ` caf` and `é` are not."""
    data = from_alphabet(letters)
    return data is not None and data.decode(errors="ignore").encode() == data
