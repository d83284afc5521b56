"""Unigram: the best-scoring path through all the ways to cut a word."""

import math
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import Any, ClassVar

from tokviz.engine.models.base import SAME_SPAN, Model, Subwords
from tokviz.engine.models.vocabulary import SHORT, Vocabulary
from tokviz.errors import quote
from tokviz.formats.schema import Count, Fault, type_fault

UNKNOWN_PENALTY = 10.0
#: A token that fits the word: its start, end, id (None for a character that has no token) and score.
Edge = tuple[int, int, int | None, float]


class Scores(dict[int, float]):
    """Scores by id, exactly as the library reads them, worked out when first needed."""

    def __init__(self, vocab: list[Any]) -> None:
        self._vocab = vocab

    def __missing__(self, id: int) -> float:
        score = self[id] = _as_the_library_reads(self._vocab[id][1])
        return score

    @cached_property
    def unknown(self) -> float:
        lowest = min(map(itemgetter(1), self._vocab), default=None)
        return math.inf if lowest is None else _as_the_library_reads(lowest) - UNKNOWN_PENALTY


def _as_the_library_reads(score: float) -> float:
    """Its JSON parser rounds twice, digits first and scale second. The last bit can decide a near tie."""
    mantissa, _, exponent = repr(score).partition("e")
    whole, _, fraction = mantissa.partition(".")
    scale = int(exponent or 0) - len(fraction)
    if abs(scale) > 308 or len(whole) > 20:
        return float(score)
    digits = float(whole + fraction)
    return digits / float(10**-scale) if scale < 0 else digits * float(10**scale)


class Unigram(Model):
    """Considers every way to cut the word into vocabulary entries, and takes the one whose scores add up
    highest.
    """

    defaults_2: ClassVar = {"byte_fallback": False}

    unk_id: Count | None = None
    byte_fallback: bool = False

    @property
    def unknown_id(self) -> int | None:
        return self.unk_id

    @cached_property
    def vocabulary(self) -> Vocabulary:
        tokens = list(map(itemgetter(0), self.vocab))
        return Vocabulary(dict(zip(tokens, range(len(tokens)), strict=True)), tokens)

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.vocab)

    def share_tables(self, previous: Model) -> None:
        super().share_tables(previous)
        if isinstance(previous, Unigram) and previous.vocab is self.vocab:
            self.__dict__["scores"] = previous.scores

    def table_faults(self) -> Iterator[Fault]:
        if not isinstance(self.vocab, list):
            yield type_fault((*self.keys, "vocab"), self.vocab, "a list of [token, score] pairs")
            return
        if "vocabulary" not in self.__dict__ and not _are_entries(self.vocab):
            for id, entry in enumerate(self.vocab):
                if not _are_entries([entry]):
                    yield type_fault((*self.keys, "vocab", id), entry, "a [token, score] pair")
        if self.unk_id is not None and self.unk_id >= len(self.vocab):
            yield self.fault(
                f"{self.unk_id} is not an id: the vocabulary has {len(self.vocab):,} entries", "unk_id"
            )

    def best_path(self, word: str, lattice: list[Edge] | None = None) -> list[tuple[int, int, int]]:
        """Viterbi: the (start, end, id) of each token. Of equal scores, the earliest start wins."""
        vocabulary, scores, size = self.vocabulary, self.scores, len(word)
        find = vocabulary.ids.get
        best, came_from, ids = [0.0] * (size + 1), [-1] * (size + 1), [0] * (size + 1)
        for start in range(size):
            so_far = best[start]
            for end in range(start + 1, size + 1) if size <= SHORT else vocabulary.ends(word, start):
                id = find(word[start:end])
                if id is not None:
                    total = scores[id] + so_far
                    if total > best[end] or came_from[end] < 0:
                        best[end], came_from[end], ids[end] = total, start, id
                    if lattice is not None:
                        lattice.append((start, end, id, scores[id]))
            if find(word[start]) is None:
                total, end = scores.unknown + so_far, start + 1
                if total > best[end] or came_from[end] < 0:
                    best[end], came_from[end], ids[end] = total, start, self._needed_unk_id(word[start])
                if lattice is not None:
                    lattice.append((start, end, None, scores.unknown))
        path, end = [], size
        while end:
            path.append((came_from[end], end, ids[end]))
            end = came_from[end]
        return path[::-1]

    def tokenize(self, word: str) -> Subwords:
        find = self.vocabulary.ids.get
        ids: list[int] = []
        sizes: list[int] = []
        tokens: list[str] = []
        for text in self.parts(word):
            id, data = find(text), text.encode()
            if id is None and self.byte_fallback:
                byte_ids = [id for byte in data if (id := self.vocabulary.byte_ids[byte]) is not None]
                if len(byte_ids) == len(data):
                    ids += byte_ids
                    sizes += [len(data), *[SAME_SPAN] * (len(data) - 1)]
                    tokens += [f"<0x{byte:02X}>" for byte in data]
                    continue
                id = None
            # An unknown shows the text that it stands for, as in the library.
            ids.append(self._needed_unk_id(text) if id is None else id)
            sizes.append(len(data))
            tokens.append(text)
        return tuple(ids), tuple(sizes), tuple(tokens)

    def parts(self, word: str) -> list[str]:
        """The best path's texts, with each run of unknowns as one."""
        bounds, after_unknown, unk_id = [0], False, self.unk_id
        for _, end, id in self.best_path(word):
            if after_unknown and id == unk_id:
                bounds.pop()
            bounds.append(end)
            after_unknown = id == unk_id
        return [word[bounds[i - 1] : bounds[i]] for i in range(1, len(bounds))]

    def _needed_unk_id(self, text: str) -> int:
        if self.unk_id is None:
            raise self.failure(
                f"{quote(text, width=30)} needs an unknown token, but this is null; set it", "unk_id"
            )
        return self.unk_id


def _are_entries(vocab: list[Any]) -> bool:
    return (
        set(map(type, vocab)) <= {list}
        and set(map(len, vocab)) <= {2}
        and set(map(type, map(itemgetter(0), vocab))) <= {str}
        and set(map(type, map(itemgetter(1), vocab))) <= {float, int}
    )
