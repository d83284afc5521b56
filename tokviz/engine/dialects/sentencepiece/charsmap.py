"""Applies a precompiled character map as SentencePiece does: the longest key at each position wins."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tokviz import limits
from tokviz.engine.dialects.sentencepiece.prefixes import PrefixMatcher
from tokviz.engine.stages.charsmap import Charsmap
from tokviz.engine.text.arrays import Ints, group_starts, ints, ranges
from tokviz.engine.unicode.points import code_points, from_code_points
from tokviz.errors import LimitError, TokvizError

_CORRUPT = "the character map is corrupt; download the model again"
#: The value of a match that is copied unchanged.
_KEEP = -1
#: A longer walk through the trie is taken for a cycle. The keys of the built-in maps have 12 bytes at most.
_MAX_KEY_BYTES = 256


class Mapped(NamedTuple):
    """A text after the character map. Character `i` comes from the old `first[i]` to `last[i]`, inclusive."""

    text: str
    first: Ints
    last: Ints


class LongestPrefixMap(Charsmap):
    """A character map that reads the text from left to right, and replaces the longest key at each place."""

    def __init__(self, base64_text: str) -> None:
        super().__init__(base64_text, "tokenizers-0.23")
        units = np.asarray(self._units).astype(np.int64)
        self._labels, self._has_leaf, self._values = units & 0x800000FF, units & 0x100 > 0, units & 0x7FFFFFFF
        self._offsets = (units >> 10) << ((units & 0x200) >> 6)

    def apply(self, text: str, protected: PrefixMatcher | None = None) -> Mapped | None:
        """Return the mapped text, or None if no key occurs. A match of `protected` is copied unchanged."""
        try:
            matches = self._longest_keys(text)
            if protected is not None and matches:
                matches |= {start: (end, _KEEP) for start, end in protected.matches(text)}
            return self._replace(text, matches) if matches else None
        except (IndexError, UnicodeDecodeError):
            raise TokvizError(_CORRUPT) from None

    def _longest_keys(self, text: str) -> dict[int, tuple[int, int]]:
        """Return the end and the value of the longest key that starts at each character, if there is one.

        The trie is walked from all characters at once, one byte in each round.
        """
        # 0xFF never occurs in UTF-8, so it stops every walk at the end of the text.
        data = np.frombuffer(text.encode() + b"\xff", np.uint8)
        starts_char = data & 0xC0 != 0x80
        char_bytes = np.flatnonzero(starts_char)
        places, chars = char_bytes[:-1], np.arange(len(text))
        nodes = np.full(len(text), self._offsets[0])
        found: dict[int, tuple[int, int]] = {}
        for _ in range(_MAX_KEY_BYTES):
            nodes ^= (byte := data[places])
            alive = np.flatnonzero(self._labels[nodes] == byte)
            if not len(alive):
                return found
            nodes, places, chars = nodes[alive], places[alive] + 1, chars[alive]
            leaves = np.flatnonzero(self._has_leaf[nodes] & starts_char[places])
            nodes ^= self._offsets[nodes]
            if len(leaves):
                ends, values = char_bytes.searchsorted(places[leaves]), self._values[nodes[leaves]]
                keys = zip(ends.tolist(), values.tolist(), strict=True)
                found.update(zip(chars[leaves].tolist(), keys, strict=True))
        raise TokvizError(_CORRUPT)

    def _replace(self, text: str, matches: dict[int, tuple[int, int]]) -> Mapped:
        """Replace the matches from left to right. A match that starts inside an earlier one is ignored."""
        replacement = cache(self._replacement)
        spans, texts, done = [], [], 0
        for start in sorted(matches):
            if start >= done:
                done, value = matches[start]
                if value != _KEEP:
                    spans.append((start, done))
                    texts.append(replacement(value))
        starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
        return _spliced(text, starts, ends, texts)


def _spliced(text: str, starts: Ints, ends: Ints, texts: list[str]) -> Mapped:
    """Replace each span. Replacing (1, 3) of `abcd` by `X` gives `aXd`, `[0, 1, 3]` and `[0, 2, 3]`."""
    lengths = ints(map(len, texts))
    if lengths.sum() > limits.max_pipeline_chars(len(text)):
        raise LimitError(f"the character map writes {lengths.sum():,} characters, past the limit on growth")
    copies, last = np.ones(len(text), np.int64), np.arange(len(text))
    copies[ranges(starts, ends - starts)] = 0
    copies[starts], last[starts] = lengths, ends - 1
    points = code_points(text).repeat(copies)
    points[ranges(group_starts(copies)[starts], lengths)] = code_points("".join(texts))
    return Mapped(from_code_points(points), np.arange(len(text)).repeat(copies), last.repeat(copies))
