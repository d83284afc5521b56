"""A model's tokens and their ids."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tokviz.engine.unicode import code_points
from tokviz.errors import quote
from tokviz.formats.json.schema import MAX_ID, FieldError, type_error

#: Up to this length, it is cheaper to try every end of a word than to look up which ends can match.
SHORT = 24
PAIR_FACTOR = 65_599
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))


class Vocabulary:
    """A model's tokens and ids, with indexes that make searching a word faster."""

    def __init__(self, ids: dict[str, int], listed: Sequence[str] | None = None) -> None:
        """Wrap a `{token: id}` dict. `listed` is Unigram's list, in which a token may occur twice."""
        self.ids, self._listed = ids, listed
        self.size = len(ids if listed is None else listed)

    @cached_property
    def tokens(self) -> dict[int, str]:
        """The token of each id. If two tokens share an id, the last is used; the library picks at random."""
        if self._listed is not None:
            return dict(enumerate(self._listed))
        return dict(zip(self.ids.values(), self.ids, strict=True))

    @cached_property
    def byte_ids(self) -> list[int | None]:
        """The id of each byte token from `<0x00>` to `<0xFF>`, or None. Only upper-case digits count."""
        return list(map(self.ids.get, BYTE_TOKENS))

    def ends(self, word: str, start: int, prefix: str = "") -> Sequence[int]:
        """Return each `end` for which `prefix + word[start:end]` may be a token, in increasing order."""
        if len(word) - start <= SHORT:
            return range(start + 1, len(word) + 1)
        near = range(start + 1, start + min(self._longest, SHORT) + 1)
        far = self._lengths_by_head.get((prefix + word[start : start + SHORT])[:SHORT])
        if far is None:
            return near
        ends = (start + length - len(prefix) for length in far)
        return [*near, *(end for end in ends if near.stop <= end <= len(word))]

    def starts(self, word: str, end: int) -> Sequence[int]:
        """Return each `start` for which `word[start:end]` may be a token, in increasing order."""
        near = range(max(end - min(self._longest, SHORT), 0), end)
        far = self._lengths_by_tail.get(word[near.start : end])
        return near if far is None else [*(end - length for length in reversed(far) if length <= end), *near]

    @cached_property
    def neighbours(self) -> bytes:
        """A hash table of the pairs of characters that occur next to each other in some token.

        A 0 at `(a * PAIR_FACTOR + b) % size` means that no token has the code point `b` right after `a`.
        """
        points = code_points("\0".join(self.ids))
        table = np.zeros(1 << len(points).bit_length(), np.uint8)  # a power of two, because the sums overflow
        table[(points[:-1] * PAIR_FACTOR + points[1:]) & (len(table) - 1)] = 1
        return table.tobytes()

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.ids), default=1) or 1

    @cached_property
    def _lengths_by_head(self) -> dict[str, list[int]]:
        return self._long_lengths(slice(SHORT))

    @cached_property
    def _lengths_by_tail(self) -> dict[str, list[int]]:
        return self._long_lengths(slice(-SHORT, None))

    def _long_lengths(self, part: slice) -> dict[str, list[int]]:
        """Return the lengths of the tokens longer than `SHORT`, keyed by the slice `part` of each token."""
        lengths: dict[str, set[int]] = {}
        for token in self.ids if self._longest > SHORT else ():
            if len(token) > SHORT:
                lengths.setdefault(token[part], set()).add(len(token))
        return {key: sorted(sizes) for key, sizes in lengths.items()}


def id_errors(vocab: object) -> Iterator[FieldError]:
    """Yield an error for each id in a `{token: id}` object that is not a whole number in the valid range."""
    if not isinstance(vocab, dict):
        yield type_error(("model", "vocab"), vocab, "an object of tokens and their ids")
        return
    ids = vocab.values()
    if set(map(type, ids)) <= {int} and min(ids, default=0) >= 0 and max(ids, default=0) <= MAX_ID:
        return
    for token, id in vocab.items():
        if type(id) is not int:
            yield type_error(("model", "vocab", token), id, "a whole number")
        elif not 0 <= id <= MAX_ID:
            yield FieldError(
                ("model", "vocab", token), "range", f"{quote(id)} should be from 0 to {MAX_ID:,}"
            )
