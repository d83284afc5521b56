"""tiktoken's steps: find the words with a pattern, take their bytes, merge by rank, and join the bytes."""

from functools import cached_property
from itertools import groupby
from typing import ClassVar

import numpy as np

from tokviz.engine.models.base import MODELS, Subwords
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.priority_bpe import PriorityBPE
from tokviz.engine.patterns import Pattern
from tokviz.engine.stages.decoders import DECODERS, ByteLevel2, Verbatim
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS, ByteLevel, PreTokenizer
from tokviz.engine.text.boundary import CUT, Boundary
from tokviz.engine.text.byte_level import token_bytes
from tokviz.engine.text.pieces import Splits
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import Count, Format


@PRE_TOKENIZERS.add
class FindMatches(PatternField, PreTokenizer):
    """Makes each match of the encoding's pattern a word. Text that the pattern does not match is dropped."""

    private = True

    @cached_property
    def _compiled(self) -> Pattern:
        if self.literal is not None:
            return Pattern(self.literal, syntax="literal", dialect=self.dialect)
        return Pattern(self.expression or "", syntax="fancy_regex", dialect=self.dialect)

    def find_words(self, texts: list[str]) -> Splits:
        words = self.find(texts)
        if np.any(words.starts == words.ends):
            problem = "the pattern matches an empty string in this text, which makes tiktoken fail"
            raise self.encode_error(f"{problem}; make every option match at least one character", "pattern")
        return words

    def carry_pair(self, pair: str) -> Boundary | None:
        return CUT if self._compiled.separates(pair) else None


@PRE_TOKENIZERS.add
class Utf8Bytes(ByteLevel):
    """Turns each word into its UTF-8 bytes. tokviz shows each byte as one visible character: a space is Ġ."""

    private = True

    add_prefix_space: bool = False
    trim_offsets: bool = False
    use_regex: bool = False


@MODELS.add
class RankBPE(PriorityBPE):
    """Takes a word whole if it has a rank. Otherwise starts from single bytes, and repeatedly merges the
    neighbouring pair whose joined bytes have the lowest rank. There is no list of merges.
    """

    private = True
    whole_word_rule = "tiktoken looks up whole words first"

    ignore_merges: bool | None = True
    #: A token's id is its rank plus this number. tekken.json puts its special tokens first.
    first_id: Count = 0

    def token_priorities(self) -> dict[str, int]:
        ids = self.vocabulary.ids
        return {token: id - self.first_id for token, id in ids.items()} if self.first_id else ids

    def tokenize(self, word: str) -> Subwords:
        ids = self.vocabulary.ids
        if self.ignore_merges and word in ids:
            return (ids[word],), (len(word.encode()),), (word,)
        tokens = self.table.merge_texts(list(word))
        try:
            sizes = map(len, tokens if word.isascii() else map(str.encode, tokens))
            return tuple(map(ids.__getitem__, tokens)), tuple(sizes), tuple(tokens)
        except KeyError as error:
            raise self._missing_byte(error.args[0]) from None

    def _cover_unknowns(
        self, forms: list[str], found: list[int | None], sizes: list[int], log: list[CharEvent]
    ) -> tuple[list[int], list[int]]:
        if None in found:
            raise self._missing_byte(forms[found.index(None)])
        log += [(place, form, "token") for place, form in enumerate(forms)]
        return [id for id in found if id is not None], sizes

    def _missing_byte(self, char: str) -> TokvizError:
        byte = f"the byte 0x{token_bytes(char).hex().upper()} ({quote(char)})"
        return self.encode_error(f"{byte} has no rank, and tiktoken has no unknown token; add it", "vocab")


@DECODERS.add
class JoinBytes(ByteLevel2):
    """Joins the bytes of the tokens and reads them as UTF-8. Invalid bytes become U+FFFD."""

    private = True
    formats: ClassVar[tuple[Format, ...]] = ("1.0",)

    def decode(self, tokens: list[str]) -> list[str]:
        # A special token ends a run of bytes even if it is skipped, as in mistral-common.
        runs = groupby(tokens, lambda token: isinstance(token, Verbatim))
        return ["".join(t for is_text, run in runs for t in (run if is_text else self._read(list(run))))]

    def _read(self, tokens: list[str]) -> list[str]:
        return super().decode(tokens)
