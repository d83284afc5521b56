"""BPE without a list of merges, as tiktoken, SentencePiece and llama.cpp run it.

Each token has a rank. Two neighbouring symbols can merge if their concatenation is a token, and the pair has
that token's rank. So `a bc` and `ab c` have the same rank, and the leftmost pair wins a tie.
"""

from collections.abc import Iterator
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import accumulate, pairwise
from operator import add
from typing import Any

import numpy as np

from tokviz.engine.models.base import Model, Subwords
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.merges import MergeEvent, MergeTable
from tokviz.engine.models.vocabulary import Vocabulary
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.unicode import code_points
from tokviz.formats.json.schema import Count, FieldError

_NO_RANK = 2**62
_LONG_WORD = 48


class PriorityTable(MergeTable):
    """A merge table for a vocabulary in which the tokens have ranks and no merges are listed.

    Merging needs only `priorities`. The lists of all possible pairs are slow to build, so they are built when
    an analysis first asks for them. Their rows are in the order of the ranks, but a row's index is no rank.
    """

    def __init__(self, priorities: dict[str, int], vocabulary: Vocabulary) -> None:
        self.priorities, self.vocabulary = priorities, vocabulary

    def rank(self, left_id: int, right_id: int) -> int | None:
        tokens = self.vocabulary.tokens
        return self.priorities.get(tokens[left_id] + tokens[right_id])

    def merged(self, left_id: int, right_id: int) -> int:
        tokens = self.vocabulary.tokens
        return self.vocabulary.ids[tokens[left_id] + tokens[right_id]]

    def row_rank(self, row: int) -> int:
        return self.priorities[self.lefts[row] + self.rights[row]]

    def can_make(self, id: int) -> bool:
        token = self.vocabulary.tokens.get(id, "")
        return token in self.priorities and bool(self.pairs_of(token))

    def usual_merge(self, id: int) -> tuple[str, str, int] | None:
        """Return (left, right, rank) of a merge that gives this token, or None if there is no such merge.

        The preferred merge is the last one that BPE makes when it encodes the token's own text.
        """
        if not self.can_make(id):
            return None
        token = self.vocabulary.tokens[id]
        log: list[MergeEvent] = []
        if self.merge_texts(list(token), log) == [token]:
            return token[: log[-1][2]], token[log[-1][2] :], self.priorities[token]
        return (*self.pairs_of(token)[0], self.priorities[token])

    def pairs_of(self, token: str) -> list[tuple[str, str]]:
        """Return each way to write the token as two symbols: `abc` can be `a bc` or `ab c`."""
        known = self._symbols
        return [
            (token[:i], token[i:]) for i in range(1, len(token)) if token[:i] in known and token[i:] in known
        ]

    @cached_property
    def _symbols(self) -> set[str]:
        """The tokens that can be a side of a merge: single characters, and the results of merges."""
        return {token for token in self.vocabulary.ids if len(token) == 1 or token in self.priorities}

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        ordered = sorted(self.priorities, key=self.priorities.__getitem__)
        return [pair for token in ordered for pair in self.pairs_of(token)]

    @cached_property
    def lefts(self) -> list[str]:  # type: ignore[override]
        return [left for left, _ in self._pairs]

    @cached_property
    def rights(self) -> list[str]:  # type: ignore[override]
        return [right for _, right in self._pairs]

    @cached_property
    def results(self) -> list[int]:  # type: ignore[override]
        return list(map(self.vocabulary.ids.__getitem__, map(add, self.lefts, self.rights)))

    @cached_property
    def ranks(self) -> dict[int, int]:  # type: ignore[override]
        ids = self.vocabulary.ids
        return {ids[left] << 32 | ids[right]: self.priorities[left + right] for left, right in self._pairs}

    def merge_texts(self, symbols: list[str], log: list[MergeEvent] | None = None) -> list[str]:
        """Merge the symbols until no neighbouring pair makes a token. This method changes `symbols`."""
        if log is not None or len(symbols) > _LONG_WORD:
            return self._merge_by_heap(symbols, log)
        rank_of = self.priorities.get
        ranks = [rank_of(pair, _NO_RANK) for pair in map(add, symbols, symbols[1:])]
        while ranks and (rank := min(ranks)) != _NO_RANK:
            i = ranks.index(rank)
            token = symbols[i] = symbols[i] + symbols.pop(i + 1)
            del ranks[i]
            if i:
                ranks[i - 1] = rank_of(symbols[i - 1] + token, _NO_RANK)
            if i < len(ranks):
                ranks[i] = rank_of(token + symbols[i + 1], _NO_RANK)
        return symbols

    def _merge_by_heap(self, symbols: list[str], log: list[MergeEvent] | None) -> list[str]:
        rank_of, count = self.priorities.get, len(symbols)
        # A heap entry is (rank, place, token). A symbol that was merged into its left neighbour becomes "".
        pairs = enumerate(map(add, symbols, symbols[1:]))
        heap = [(rank, i, pair) for i, pair in pairs if (rank := rank_of(pair)) is not None]
        heapify(heap)
        before, after = list(range(-1, count)), list(range(1, count + 1))
        while heap:
            due, left, token = heappop(heap)
            right = after[left]
            if right == count or not symbols[left] or len(symbols[left]) + len(symbols[right]) != len(token):
                continue
            if log is not None:
                log.append((due, left, right))
            symbols[left], symbols[right] = token, ""
            following = after[left] = after[right]
            before[following] = left
            if following < count and (rank := rank_of(pair := token + symbols[following])) is not None:
                heappush(heap, (rank, left, pair))
            if left and (rank := rank_of(pair := symbols[before[left]] + token)) is not None:
                heappush(heap, (rank, before[left], pair))
        return list(filter(None, symbols))

    @cached_property
    def _merges_bytes(self) -> bool:
        return True  # a character outside the vocabulary can still be a part of a token

    @cached_property
    def _junctions(self) -> tuple[Ints, Ints]:
        points = code_points("\0".join(self.priorities)).astype(np.int64)
        chars = ints(ord(token) for token in self.vocabulary.ids if len(token) == 1)
        pairs = points[:-1] << 21 | points[1:]
        return np.unique(np.append(chars, 1 << 60)), np.unique(np.append(pairs, 1 << 60))


class PriorityBPE(BPE):
    """The base class of the BPE models that rank a pair by the token that it makes.

    A subclass sets `private`, registers itself, and defines `token_priorities`.
    """

    #: If this is a number, merges make only that many tokens: those with the lowest ranks.
    merges: Count | None = None

    def token_priorities(self) -> dict[str, int]:
        """Return the rank of each token that a merge may make. Single characters may be included."""
        raise NotImplementedError

    def kept_priorities(self) -> dict[str, int]:
        """Return `token_priorities`. If `merges` is a number n, keep only the n lowest-ranked merges."""
        priorities = self.token_priorities()
        if self.merges is not None:
            results = sorted((token for token in priorities if len(token) > 1), key=priorities.__getitem__)
            priorities = {token: priorities[token] for token in results[: self.merges]}
        return priorities

    @cached_property
    def table(self) -> PriorityTable:
        return PriorityTable(self.kept_priorities(), self.vocabulary)

    @property
    def merge_count(self) -> int:
        return sum(len(token) > 1 for token in self.table.priorities)

    def first_merges(self, count: int) -> Any:
        return count

    @cached_property
    def token_ranks(self) -> tuple[Ints, Ints]:
        priorities = self.table.priorities
        return ints(map(self.vocabulary.ids.__getitem__, priorities)), ints(priorities.values())

    def share_tables(self, previous: Model) -> None:
        Model.share_tables(self, previous)

    def table_errors(self) -> Iterator[FieldError]:
        return Model.table_errors(self)

    def merge(self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None = None) -> Subwords:
        symbols = list(map(self.table.vocabulary.tokens.__getitem__, ids))
        size_before = dict(
            zip(accumulate(map(len, symbols), initial=0), accumulate(sizes, initial=0), strict=True)
        )
        tokens = self.table.merge_texts(symbols, log)
        bounds = map(size_before.__getitem__, accumulate(map(len, tokens), initial=0))
        return (
            tuple(map(self.vocabulary.ids.__getitem__, tokens)),
            tuple(end - start for start, end in pairwise(bounds)),
            tuple(tokens),
        )
