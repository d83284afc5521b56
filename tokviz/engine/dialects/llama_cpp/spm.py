"""llama.cpp's SPM, which is its version of SentencePiece's BPE."""

from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

import numpy as np

from tokviz.engine.dialects.sentencepiece.bpe import ScoreBPE
from tokviz.engine.models import MODELS, SAME_SPAN, Subwords
from tokviz.engine.models.unigram import entry_errors
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.text.arrays import AnyInts
from tokviz.errors import quote
from tokviz.formats.json.schema import FieldError

#: It takes longer to split a shorter word into parts than to merge it whole.
_LONG_WORD = 48


@MODELS.add
class SPM(ScoreBPE):
    """Starts from single characters, and repeatedly merges the two neighbours that make the token with the
    highest score. A merge can make a token of any type. A character that has no token becomes byte tokens.
    """

    options = ("vocab", "merges")

    byte_fallback: bool = True

    def load_errors(self) -> Iterator[FieldError]:
        for name in ScoreBPE.options:
            if name not in self.options and name in self.model_fields_set:
                yield self.load_error("llama.cpp has no such option; remove it", name)

    def table_errors(self) -> Iterator[FieldError]:
        return entry_errors(self)

    @cached_property
    def reserved_ids(self) -> frozenset[int]:
        return frozenset()

    def score_order(self) -> AnyInts:
        scores = np.fromiter(map(itemgetter(1), self.vocab), np.float64)
        return np.unique(-scores, return_inverse=True)[1]

    def tokenize(self, word: str) -> Subwords:
        is_short = len(word) < _LONG_WORD
        return self.subwords(self.pieces(word)) if is_short else super().tokenize(word)

    def _rows(self, text: str, id: int | None) -> list[tuple[int | None, int, str]]:
        if id is not None:
            return super()._rows(text, id)
        data, ids = text.encode(), self.vocabulary.byte_ids
        if absent := [BYTE_TOKENS[byte] for byte in data if ids[byte] is None]:
            problem = (
                f"llama.cpp aborts on {quote(text)}, which has no token and needs the byte token {absent[0]}"
            )
            raise self.encode_error(f"{problem}; add one of the two", "vocab")
        sizes = [len(data), *[SAME_SPAN] * (len(data) - 1)]
        return [(ids[byte], size, BYTE_TOKENS[byte]) for byte, size in zip(data, sizes, strict=True)]
