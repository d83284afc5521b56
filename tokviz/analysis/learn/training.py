"""Trains a byte-level BPE one merge at a time, and records enough to replay each round.

The merges and ids equal those of `tokenizers`' `BpeTrainer` with `min_frequency=2` and the byte alphabet.
"""

import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tokviz import limits
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.text.byte_level import ALPHABET
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError
from tokviz.formats.json.schema import Json

Pair = tuple[int, int]

_ALPHABET = sorted(ALPHABET)
_ALPHABET_IDS = {char: id_ for id_, char in enumerate(_ALPHABET)}
_NONE = -1
_LEADERS = 6


@dataclass(frozen=True)
class Round:
    """The state of training before one merge: the number of tokens, and the most frequent pairs.

    `leaders` has those pairs with their counts. The first pair is the one that is merged.
    """

    tokens: int
    leaders: tuple[tuple[Pair, int], ...]


@dataclass(frozen=True)
class Training:
    """A finished training run. `rounds` has one entry for each merge, and one more for the final state."""

    vocabulary: Sequence[str]
    rounds: Sequence[Round]
    #: The words of the text in order, written in byte-level characters.
    words: Sequence[str]
    _starts: Mapping[str, int]
    _joined: Sequence[int]

    @property
    def merges(self) -> list[tuple[str, str]]:
        winners = (round_.leaders[0][0] for round_ in self.rounds[:-1])
        return [(self.vocabulary[left], self.vocabulary[right]) for left, right in winners]

    def joins(self, word: str) -> list[int]:
        """Return, for each character of a word, the rank of the merge that joined it to the previous one.

        The rank is -1 if no merge did. If merge 0 is h + e, then "the" -> [-1, -1, 0].
        """
        start = self._starts[word]
        return list(self._joined[start : start + len(word)])

    def tokenizer(self) -> Tokenizer:
        return _tokenizer(self.vocabulary, self.merges)


def train(text: str, merges: int, *, progress: Callable[[int], None] = lambda done: None) -> Training:
    """Train a BPE with up to `merges` merges. Training stops early when no pair occurs twice."""
    _check(text, merges)
    words = split_into_words(_tokenizer(_ALPHABET, []).parts, [text]).texts.tolist() if text else []
    corpus, vocabulary, rounds = _Corpus(Counter(words)), list(_ALPHABET), []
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
    """The training text's distinct words, stored as linked lists of symbols to make merging fast.

    All words share the same arrays. With the words {"ab": 3, "c": 1}, `_ids` is [-1, a, b, -1, c, -1] and
    `_weights` is [0, 3, 3, 3, 1, 1]. `_before` and `_after` have the positions of a symbol's neighbours.
    """

    def __init__(self, words: Mapping[str, int]) -> None:
        self.starts: dict[str, int] = {}
        self.tokens = sum(len(word) * count for word, count in words.items())
        # An empty position on each side of a word keeps pairs from crossing the word's ends.
        self._ids, self._weights = array("i", [_NONE]), array("i", [0])
        for word, count in words.items():
            self.starts[word] = len(self._ids)
            self._ids.extend([*map(_ALPHABET_IDS.__getitem__, word), _NONE])
            self._weights.extend([count] * (len(word) + 1))
        size = len(self._ids)
        self._before, self._after = array("i", range(-1, size - 1)), array("i", range(1, size + 1))
        self.joined = array("i", [_NONE]) * size
        self._counts: dict[Pair, int] = defaultdict(int)
        #: Every position at which each pair has occurred. `merge` skips those that are out of date.
        self._positions: dict[Pair, array[int]] = defaultdict(partial(array, "i"))
        self._heap: list[tuple[int, Pair]] = []
        self._unqueued: set[Pair] = set()
        for position in range(size - 1):
            self._add(position)

    def leaders(self, most: int) -> tuple[tuple[Pair, int], ...]:
        """Return the most frequent pairs with their counts. In a tie, the pair with lower ids is first."""
        found: list[tuple[Pair, int]] = []
        while self._unqueued:
            self._queue(self._unqueued.pop())
        while self._heap and len(found) < most:
            # The count of a queued pair can only fall, so it is enough to correct the top of the heap.
            negated, pair = heapq.heappop(self._heap)
            if -negated == self._counts[pair]:
                found.append((pair, -negated))
            else:
                self._queue(pair)
        self._unqueued.update(pair for pair, _ in found)
        return tuple(found)

    def merge(self, left: int, right: int, *, new: int, rank: int) -> None:
        """Replace every occurrence of the pair (left, right) with the id `new`."""
        ids, before, after = self._ids, self._before, self._after
        for position in sorted(self._positions.pop((left, right))):  # from the left, as `aaa` becomes `aa a`
            second = after[position]
            if ids[position] != left or ids[second] != right:
                continue
            for lost in (before[position], position, second):
                self._remove(lost)
            ids[position], ids[second], self.joined[second] = new, _NONE, rank
            after[position], before[after[second]] = after[second], position
            self._add(before[position])
            self._add(position)
            self.tokens -= self._weights[position]

    def _queue(self, pair: Pair) -> None:
        if count := self._counts[pair]:
            heapq.heappush(self._heap, (-count, pair))

    def _add(self, position: int) -> None:
        """Count the pair that starts at `position`."""
        if _NONE not in (pair := (self._ids[position], self._ids[self._after[position]])):
            self._counts[pair] += self._weights[position]
            self._positions[pair].append(position)
            self._unqueued.add(pair)

    def _remove(self, position: int) -> None:
        """Stop counting the pair that starts at `position`."""
        if _NONE not in (pair := (self._ids[position], self._ids[self._after[position]])):
            self._counts[pair] -= self._weights[position]
