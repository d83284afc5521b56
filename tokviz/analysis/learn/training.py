"""Trains a byte-level BPE, a merge at a time, and remembers enough to replay each round.

The merges and ids are those of the library's `BpeTrainer` with `min_frequency=2` and the byte alphabet.
"""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tokviz import limits
from tokviz.engine.pipeline import cut_into_words
from tokviz.engine.text.byte_level import ALPHABET
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError
from tokviz.formats.json.schema import Json

Pair = tuple[int, int]

_LETTERS = sorted(ALPHABET)
_LETTER_IDS = {letter: id_ for id_, letter in enumerate(_LETTERS)}
_NONE = -1
_LEADERS = 6


@dataclass(frozen=True)
class Round:
    """The text before one merge: its length in `tokens`, and its commonest pairs of ids, the winner first."""

    tokens: int
    leaders: tuple[tuple[Pair, int], ...]


@dataclass(frozen=True)
class Training:
    """`rounds` has one entry for each merge, and a last one for the text as it ends up."""

    vocabulary: Sequence[str]
    rounds: Sequence[Round]
    #: The text's words in order, in byte-level letters.
    words: Sequence[str]
    _starts: Mapping[str, int]
    _joined: Sequence[int]

    @property
    def merges(self) -> list[tuple[str, str]]:
        winners = (round_.leaders[0][0] for round_ in self.rounds[:-1])
        return [(self.vocabulary[left], self.vocabulary[right]) for left, right in winners]

    def joins(self, word: str) -> list[int]:
        """For each letter of a word, the rank of the merge that joined it to the one before, or -1."""
        start = self._starts[word]
        return list(self._joined[start : start + len(word)])

    def tokenizer(self) -> Tokenizer:
        return _tokenizer(self.vocabulary, self.merges)


def train(text: str, merges: int, *, progress: Callable[[int], None] = lambda done: None) -> Training:
    """Make up to `merges` merges: fewer, if no pair is left that occurs twice."""
    _check(text, merges)
    words = cut_into_words(_tokenizer(_LETTERS, []).parts, [text]).texts.tolist() if text else []
    corpus, vocabulary, rounds = _Corpus(Counter(words)), list(_LETTERS), []
    for rank in range(merges + 1):
        leaders = corpus.leaders(_LEADERS)
        rounds.append(Round(corpus.tokens, leaders))
        if rank == merges or not leaders or leaders[0][1] < 2:
            break
        left, right = leaders[0][0]
        corpus.merge(left, right, new=len(vocabulary), rank=rank)
        vocabulary.append(vocabulary[left] + vocabulary[right])
        progress(rank + 1)
    return Training(vocabulary, rounds, words, corpus.starts, corpus.joined)


def _check(text: str, merges: int) -> None:
    if (size := len(text.encode())) > limits.MAX_TRAINING_BYTES:
        raise LimitError(
            f"The text has {size:,} bytes, and the limit for training is {limits.MAX_TRAINING_BYTES:,}. "
            "Use a part of it."
        )
    if not 0 <= merges <= limits.MAX_TRAINING_MERGES:
        raise LimitError(f"Cannot make {merges:,} merges. Ask for 0 to {limits.MAX_TRAINING_MERGES:,}.")


def _tokenizer(vocabulary: Sequence[str], merges: Sequence[tuple[str, str]]) -> Tokenizer:
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    vocab = {token: id_ for id_, token in enumerate(vocabulary)}
    config: Json = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": None,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocab, "merges": list(map(list, merges))},
    }
    return Tokenizer(config, name="trained BPE")


class _Corpus:
    """Each distinct word once, as a linked list of symbols, so that a merge touches only its own places."""

    def __init__(self, words: Mapping[str, int]) -> None:
        self.starts: dict[str, int] = {}
        self.tokens = sum(len(word) * count for word, count in words.items())
        # An empty place on each side of a word keeps pairs from crossing its ends.
        self._ids, self._weights = array("i", [_NONE]), array("i", [0])
        for word, count in words.items():
            self.starts[word] = len(self._ids)
            self._ids.extend([*map(_LETTER_IDS.__getitem__, word), _NONE])
            self._weights.extend([count] * (len(word) + 1))
        size = len(self._ids)
        self._before, self._after = array("i", range(-1, size - 1)), array("i", range(1, size + 1))
        self.joined = array("i", [_NONE]) * size
        self._counts: dict[Pair, int] = defaultdict(int)
        #: Where each pair has ever stood. A place is checked when it is used.
        self._places: dict[Pair, array[int]] = defaultdict(partial(array, "i"))
        self._heap: list[tuple[int, Pair]] = []
        self._fresh: set[Pair] = set()
        for place in range(size - 1):
            self._add(place)

    def leaders(self, most: int) -> tuple[tuple[Pair, int], ...]:
        """The commonest pairs and their counts. Of equals, the one with the lowest ids comes first."""
        found: list[tuple[Pair, int]] = []
        while self._fresh:
            self._queue(self._fresh.pop())
        while self._heap and len(found) < most:
            # Once a pair is queued its count can only fall, so it is enough to correct it at the top.
            negated, pair = heapq.heappop(self._heap)
            if -negated == self._counts[pair]:
                found.append((pair, -negated))
            else:
                self._queue(pair)
        self._fresh.update(pair for pair, _ in found)
        return tuple(found)

    def merge(self, left: int, right: int, *, new: int, rank: int) -> None:
        ids, before, after = self._ids, self._before, self._after
        for place in sorted(self._places.pop((left, right))):  # from the left, as `aaa` becomes `aa a`
            joint = after[place]
            if ids[place] != left or ids[joint] != right:
                continue
            for lost in (before[place], place, joint):
                self._remove(lost)
            ids[place], ids[joint], self.joined[joint] = new, _NONE, rank
            after[place], before[after[joint]] = after[joint], place
            self._add(before[place])
            self._add(place)
            self.tokens -= self._weights[place]

    def _queue(self, pair: Pair) -> None:
        if count := self._counts[pair]:
            heapq.heappush(self._heap, (-count, pair))

    def _add(self, place: int) -> None:
        if _NONE not in (pair := (self._ids[place], self._ids[self._after[place]])):
            self._counts[pair] += self._weights[place]
            self._places[pair].append(place)
            self._fresh.add(pair)

    def _remove(self, place: int) -> None:
        if _NONE not in (pair := (self._ids[place], self._ids[self._after[place]])):
            self._counts[pair] -= self._weights[place]
