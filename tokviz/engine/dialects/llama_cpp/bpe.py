"""llama.cpp's BPE, which merges texts and looks up the vocabulary only at the end.

So a symbol need not be a token. Such a symbol gets a temporary id, from `_FIRST_TEMPORARY_ID` on, while the
merges run. Afterwards it becomes byte tokens or is dropped.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain, count

import numpy as np

from tokviz.engine.models import BPE, MODELS, Model, Subwords, Vocabulary
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.merges import MergeTable, merge_sides
from tokviz.engine.text.arrays import Bools, Ints, ints
from tokviz.engine.unicode.points import CODE_SPACE, code_points
from tokviz.formats.json.schema import FieldError

_FIRST_TEMPORARY_ID = 2**31


class _Texts(dict[int, str]):
    """A map from id to token. `texts[id]` also works for a temporary id, but `get` and iteration do not."""

    def __init__(self, tokens: dict[int, str]) -> None:
        super().__init__(tokens)
        self.temporary: dict[int, str] = {}

    def __missing__(self, id: int) -> str:
        is_char = 0 <= id - _FIRST_TEMPORARY_ID < CODE_SPACE
        return chr(id - _FIRST_TEMPORARY_ID) if is_char else self.temporary[id]


class _Vocabulary(Vocabulary):
    def __init__(self, ids: dict[str, int]) -> None:
        super().__init__(ids)
        self._temporary_ids: dict[str, int] = {}
        self._numbers = count(_FIRST_TEMPORARY_ID + CODE_SPACE)

    @cached_property
    def tokens(self) -> _Texts:
        return _Texts(dict(zip(self.ids.values(), self.ids, strict=True)))

    def temporary_id(self, text: str) -> int:
        if len(text) == 1:
            return _FIRST_TEMPORARY_ID + ord(text)
        id = self._temporary_ids.setdefault(text, next(self._numbers))
        self.tokens.temporary[id] = text
        return id


class _Table(MergeTable):
    """llama.cpp's merge table. A repeated merge keeps its first rank, and its sides need not be tokens."""

    def __init__(self, merges: list[str], vocabulary: _Vocabulary) -> None:
        self.leaves_vocabulary = False
        try:
            super().__init__(merges, vocabulary, "", "1.0")
        except KeyError:
            lefts, rights = merge_sides(merges, "1.0")
            absent = set(chain(lefts, rights, map(str.__add__, lefts, rights))) - vocabulary.ids.keys()
            temporary = {text: vocabulary.temporary_id(text) for text in sorted(absent)}
            super().__init__(merges, Vocabulary(vocabulary.ids | temporary), "", "1.0")
            self.leaves_vocabulary = True
        if len(self.ranks) < len(self.results):
            ids, pairs = self.vocabulary.ids, list(enumerate(zip(self.lefts, self.rights, strict=True)))
            self.ranks = {ids[left] << 32 | ids[right]: rank for rank, (left, right) in reversed(pairs)}
        self.vocabulary = vocabulary

    def independent_parts(self, word: str, *, all_bytes: bool) -> list[str]:
        return [word] if self.leaves_vocabulary else super().independent_parts(word, all_bytes=all_bytes)


@MODELS.add
class GgufBPE(BPE):
    """Starts from single characters, and repeatedly merges the neighbouring pair that comes first in the list
    of merges. A symbol that is not in the vocabulary at the end becomes byte tokens or is dropped.
    """

    private = True

    #: A word of only line breaks is one token if the vocabulary has it. This is llama.cpp's rule for Gemma 4.
    whole_line_breaks: bool = False

    @classmethod
    def option_names(cls) -> list[str]:
        return ["vocab", "merges", "byte_fallback", "ignore_merges", "whole_line_breaks"]

    def load_errors(self) -> Iterator[FieldError]:
        for name in BPE.option_names():
            if name not in self.option_names() and getattr(self, name):
                yield self.load_error("llama.cpp has no such option; remove it", name)

    @cached_property
    def vocabulary(self) -> _Vocabulary:
        return _Vocabulary(self.vocab)

    @cached_property
    def table(self) -> _Table:
        if not isinstance(self.merges, list):
            raise ValueError
        return _Table(self.merges, self.vocabulary)

    @cached_property
    def token_ranks(self) -> tuple[Ints, Ints]:
        ranks = np.sort(ints(self.table.ranks.values()))
        ids = ints(self.table.results)[ranks]
        return ids[ids < _FIRST_TEMPORARY_ID], ranks[ids < _FIRST_TEMPORARY_ID]

    def share_tables(self, previous: Model) -> None:
        if isinstance(previous, GgufBPE):
            super().share_tables(previous)

    def whole_word_id(self, word: str) -> int | None:
        is_whole = self.ignore_merges or (self.whole_line_breaks and not word.strip("\n"))
        return self.vocabulary.ids.get(word) if is_whole else None

    def tokenize(self, word: str) -> Subwords:
        if (id := self.whole_word_id(word)) is not None:
            return (id,), (len(word.encode()),), (word,)
        return self._looked_up(super().tokenize(word))

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        """Tokenize the words. With byte fallback a word is a whole line, so equal parts are merged once."""
        if not self.byte_fallback or len(words) < 2:
            return super()._tokenize_new(words)
        merge_part = cache(lambda part: self.merge(*self.symbols(part)))

        def tokenize_line(line: str) -> Subwords:
            parts = map(merge_part, self.table.independent_parts(line, all_bytes=True))
            ids, sizes, tokens = (tuple(chain.from_iterable(column)) for column in zip(*parts, strict=True))
            return self._looked_up((ids, sizes, tokens))

        return {w: tokenize_line(w) if self.whole_word_id(w) is None else self.tokenize(w) for w in words}

    def separates(self, pair: str) -> bool:
        return "\n" not in pair and super().separates(pair)

    def word_starts(self, text: str) -> Bools | None:
        if not self.byte_fallback:
            return None
        is_space = code_points(text) == ord("▁")
        starts = np.zeros(len(text), bool)
        starts[1:] = is_space[1:] & ~is_space[:-1]
        return starts

    def _cover_unknowns(
        self, forms: list[str], found: list[int | None], sizes: list[int], log: list[CharEvent]
    ) -> tuple[list[int], list[int]]:
        ids = []
        for place, (char, id) in enumerate(zip(forms, found, strict=True)):
            ids.append(self.vocabulary.temporary_id(char) if id is None else id)
            outcome = "token" if id is not None else "dropped" if None in self.byte_ids(char) else "bytes"
            log.append((place, char, outcome))
        return ids, sizes

    def byte_ids(self, text: str) -> list[int | None]:
        """Return the token of each byte of a symbol that is not in the vocabulary, or None to drop it."""
        if self.byte_fallback:
            return [self.vocabulary.byte_ids[byte] for byte in text.encode()]
        return [self.vocabulary.ids.get(chr(byte)) if byte < 128 else None for byte in text.encode()]

    def _looked_up(self, merged: Subwords) -> Subwords:
        """Replace each symbol that is not a token by its bytes. A dropped byte joins a neighbour's span."""
        if max(merged[0]) < _FIRST_TEMPORARY_ID:
            return merged
        ids: list[int] = []
        starts, position = [], 0
        for id, size, text in zip(*merged, strict=True):
            for offset, found in enumerate([id] if id < _FIRST_TEMPORARY_ID else self.byte_ids(text)):
                if found is not None:
                    ids.append(found)
                    starts.append(position + offset)
            position += size
        sizes = np.diff([0, *starts[1:], position]).tolist() if ids else []
        return tuple(ids), tuple(sizes), tuple(map(self.vocabulary.tokens.__getitem__, ids))
