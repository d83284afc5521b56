"""BPE's merge table, and the loops that merge symbols.

Both loops do the same thing: find the neighbouring pair with the lowest rank, replace it by its merged token,
and repeat until no pair has a rank. With the merges `l o` and `lo w`, the symbols `l o w` become `lo w`, and
then `low`.
"""

from collections.abc import Iterator
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import chain, compress, pairwise, repeat
from operator import add
from typing import Any

import numpy as np

from tokviz.engine.models.vocabulary import BYTE_TOKENS, Vocabulary
from tokviz.engine.text.arrays import Bools, Ints, ints
from tokviz.engine.unicode import code_points
from tokviz.errors import quote
from tokviz.formats.json.frozen import FrozenList
from tokviz.formats.json.schema import FieldError, Format, type_error

#: One merge that happened: its rank, and the indexes of the starting symbols at which its two sides begin.
MergeEvent = tuple[int, int, int]

_KEYS = ("model", "merges")
_NO_RANK = 2**29


class MergeTable:
    """BPE's merges by rank: the tokens `lefts[rank]` and `rights[rank]` give the id `results[rank]`."""

    def __init__(self, merges: list[Any], vocabulary: Vocabulary, prefix: str, format: Format) -> None:
        """Build the table. Invalid merges raise ValueError or KeyError, and `merge_errors` describes them."""
        self.vocabulary = vocabulary
        self.lefts, self.rights = merge_sides(merges, format)
        find = vocabulary.ids.__getitem__
        tails = [_tail(right, prefix, format) for right in self.rights] if prefix else self.rights
        self.results: list[int] = list(map(find, map(add, self.lefts, tails)))
        left_ids, right_ids = (ints(map(find, side)).astype(np.uint64) for side in (self.lefts, self.rights))
        pairs = (left_ids << np.uint64(32) | right_ids).tolist()
        #: The rank of each pair, by `left id << 32 | right id`. A repeated merge has its later rank.
        self.ranks: dict[int, int] = dict(zip(pairs, range(len(pairs)), strict=True))

    def rank(self, left_id: int, right_id: int) -> int | None:
        return self.ranks.get(left_id << 32 | right_id)

    def merged(self, left_id: int, right_id: int) -> int:
        """Return the id that a pair merges into. The pair must have a rank."""
        return self.results[self.ranks[left_id << 32 | right_id]]

    def row_rank(self, row: int) -> int:
        """Return the rank of the merge at index `row` of `lefts`. Only in a subclass can the two differ."""
        return row

    def can_make(self, id: int) -> bool:
        """Return whether some merge gives this token."""
        return id in self.results

    def usual_merge(self, id: int) -> tuple[str, str, int] | None:
        """Return (left, right, rank) of the first merge that gives this token, or None."""
        if not self.can_make(id):
            return None
        rank = self.results.index(id)
        return self.lefts[rank], self.rights[rank], rank

    def merge_by_scanning(
        self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None
    ) -> tuple[list[int], list[int]]:
        """Apply BPE's merges to the symbols, and return the ids and the byte sizes of the tokens.

        Each round scans all pairs for the lowest rank. This is the fastest way for a short word.
        """
        rank_of, results = self.ranks.get, self.results
        ranks = [rank_of(left << 32 | right, _NO_RANK) for left, right in pairwise(ids)]
        places = list(range(len(ids))) if log is not None else []
        while ranks and (rank := min(ranks)) != _NO_RANK:
            i = ranks.index(rank)
            id = ids[i] = results[rank]
            sizes[i] += sizes.pop(i + 1)
            del ids[i + 1], ranks[i]
            if i:
                ranks[i - 1] = rank_of(ids[i - 1] << 32 | id, _NO_RANK)
            if i < len(ranks):
                ranks[i] = rank_of(id << 32 | ids[i + 1], _NO_RANK)
            if log is not None:
                log.append((rank, places[i], places.pop(i + 1)))
        return ids, sizes

    def merge_by_heap(
        self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None
    ) -> tuple[list[int], list[int]]:
        """Make the same merges as `merge_by_scanning`, but with a heap, which is faster for long words."""
        rank_of, count = self.ranks.get, len(ids)
        # Heap entries are `rank << 32 | place`. A symbol that was merged into its left neighbour gets size 0.
        pairs = enumerate(pairwise(ids))
        heap = [rank << 32 | i for i, (a, b) in pairs if (rank := rank_of(a << 32 | b)) is not None]
        heapify(heap)
        before, after = list(range(-1, count)), list(range(1, count + 1))
        while heap:
            due, left = divmod(heappop(heap), 1 << 32)
            right = after[left]
            if right == count or not sizes[left] or rank_of(ids[left] << 32 | ids[right]) != due:
                continue
            if log is not None:
                log.append((due, left, right))
            id = ids[left] = self.results[due]
            sizes[left], sizes[right] = sizes[left] + sizes[right], 0
            following = after[left] = after[right]
            before[following] = left
            if following < count and (rank := rank_of(id << 32 | ids[following])) is not None:
                heappush(heap, rank << 32 | left)
            if left and (rank := rank_of(ids[before[left]] << 32 | id)) is not None:
                heappush(heap, rank << 32 | before[left])
        return list(compress(ids, sizes)), list(filter(None, sizes))

    def independent_parts(self, word: str, *, all_bytes: bool) -> list[str]:
        """Split a word at each place that no merge can cross.

        Such a place lies between two known characters that no merge joins. With `all_bytes`, byte fallback
        covers every character, so all characters count as known unless byte tokens take part in merges.
        """
        if self._junctions is None:
            return [word]
        known_chars, junctions = self._junctions
        points = code_points(word).astype(np.int64)
        known = _among(points, known_chars) | (all_bytes and not self._merges_bytes)
        cuts = np.flatnonzero(known[:-1] & known[1:] & ~_among(points[:-1] << 21 | points[1:], junctions)) + 1
        return [word[a:b] for a, b in pairwise([0, *cuts.tolist(), len(word)])]

    @cached_property
    def _merges_bytes(self) -> bool:
        return not set(BYTE_TOKENS).isdisjoint(self.lefts + self.rights)

    @cached_property
    def _junctions(self) -> tuple[Ints, Ints] | None:
        """The code points that are tokens, and the pairs of code points that meet in some merge."""
        if len(self.vocabulary.tokens) < self.vocabulary.size or "" in self.vocabulary.ids:
            return None  # a shared id or an empty token lets a merge join text other than its own
        lasts = code_points("".join([left[-1] for left in self.lefts])).astype(np.int64)
        heads = code_points("".join([right[0] for right in self.rights])).astype(np.int64)
        chars = ints(ord(token) for token in self.vocabulary.ids if len(token) == 1)
        return np.unique(np.append(chars, 1 << 60)), np.unique(np.append(lasts << 21 | heads, 1 << 60))


def _among(values: Ints, ordered: Ints) -> Bools:
    """Return whether each value occurs in `ordered`, a sorted array that ends above all the values."""
    return np.asarray(ordered[np.searchsorted(ordered, values)] == values)


def merge_sides(merges: list[Any], format: Format) -> tuple[list[str], list[str]]:
    """Return the left and the right token of every merge. Raise ValueError if a merge is malformed."""
    kinds = set(map(type, merges))
    if kinds == {str} and format == "1.0":
        joined = " ".join(merges)
        if "#version" in joined:
            merges = [merge for merge in merges if not merge.startswith("#version")]
            joined = " ".join(merges)
        if set(map(str.count, merges, repeat(" "))) <= {1}:
            sides = joined.split(" ") if merges else []
            return sides[::2], sides[1::2]
    elif kinds <= {list, FrozenList} and set(map(len, merges)) <= {2}:
        sides = list(chain.from_iterable(merges))
        if set(map(type, sides)) <= {str}:
            return sides[::2], sides[1::2]
    raise ValueError


def _tail(right: str, prefix: str, format: Format) -> str:
    """Return a merge's right token without the prefix.

    tokenizers 0.23 removes as many bytes as the prefix has, without checking what they are.
    """
    data, size = right.encode(), len(prefix.encode())
    if len(data) < size or (format == "2.0" and not right.startswith(prefix)):
        raise ValueError
    return data[size:].decode()


def merge_errors(merges: object, vocab: dict[str, int], prefix: str, format: Format) -> Iterator[FieldError]:
    """Yield an error for each merge that is malformed, or that needs a token outside the vocabulary."""
    if not isinstance(merges, list):
        yield type_error(_KEYS, merges, "a list of merges")
        return
    as_text = format == "1.0" and bool(merges) and isinstance(merges[0], str)
    for index, merge in enumerate(merges):
        keys = (*_KEYS, index)
        if as_text and isinstance(merge, str) and merge.startswith("#version"):
            continue
        sides = merge.split(" ") if as_text and isinstance(merge, str) else None if as_text else merge
        if not isinstance(sides, list) or [type(side) for side in sides] != [str, str]:
            yield type_error(
                keys, merge, "two tokens with one space between" if as_text else "a pair of tokens"
            )
            continue
        try:
            needed = [*sides, sides[0] + _tail(sides[1], prefix, format)]
        except ValueError:
            yield FieldError(
                keys, "invalid", f"{quote(merge)}: its second token lacks the prefix {quote(prefix)}"
            )
            continue
        if absent := [token for token in needed if token not in vocab]:
            yield FieldError(
                keys, "invalid", f"{quote(merge)} needs {quote(absent[0])}, which is not in the vocabulary"
            )
