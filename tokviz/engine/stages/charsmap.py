"""Applies SentencePiece's precompiled character map, as the library's Precompiled normalizer does."""

import base64
import functools
from operator import add

import numpy as np

from tokviz import limits
from tokviz.engine.text.arrays import AnyInts, ranges
from tokviz.engine.unicode.graphemes import continues_cluster
from tokviz.engine.unicode.points import Rewrite, align, code_points, from_code_points
from tokviz.engine.unicode.tables import Tables
from tokviz.errors import LimitError, TokvizError, quote

_ADVICE = "copy the charsmap again from the original tokenizer.json"
_MAX_CLUSTER_BYTES = 5  # the library looks up a longer grapheme cluster one character at a time
_SHORT_TEXT = 64  # up to this length, testing each pair of characters is faster than using arrays


class Charsmap:
    """A table of replacements, stored as a double-array trie over UTF-8 bytes.

    Each leaf of the trie points into a block of replacement strings, which end with a NUL byte.
    """

    def __init__(self, base64_text: str, unicode: Tables) -> None:
        blob = _decode_base64(base64_text)
        end = 4 + int.from_bytes(blob[:4], "little") // 4 * 4
        if len(blob) < end:
            raise TokvizError(
                f"{quote(base64_text)} is not a whole charsmap: it has {len(blob):,} bytes, "
                f"but needs at least {end:,}; {_ADVICE}"
            )
        self._unicode = unicode
        self._units = np.frombuffer(blob[4:end], "<u4").astype(np.uint32, copy=False).data
        self._replacements = blob[end:]
        try:
            self._replacements.decode()
        except UnicodeDecodeError:
            raise TokvizError(f"the charsmap's replacements are not UTF-8; {_ADVICE}") from None
        self._lookup = functools.lru_cache(maxsize=20_000)(self._search)
        self._may_start_key = functools.lru_cache(maxsize=20_000)(self._is_in_trie)

    def normalize(self, text: str) -> Rewrite:
        mapped = [ord(char) for char in set(text) if self._lookup(char) is not None]
        if not mapped and not self._may_match_cluster(text):
            return text, None
        points = code_points(text)
        sizes = np.isin(points, mapped).astype(np.int8)  # the length of the match that starts at each place
        for start, size in _short_clusters(points, self._unicode):
            if self._lookup(text[start : start + size]) is not None:
                sizes[start : start + size] = 0
                sizes[start] = size
        starts = sizes.nonzero()[0]
        if not len(starts):
            return text, None
        ends = starts + sizes[starts]
        found = [self._lookup(text[a:b]) or "" for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        return _splice(points, starts, ends, found)

    def _may_match_cluster(self, text: str) -> bool:
        """Return False if it is certain that no key of several characters matches in the text."""
        if text.isascii():
            return "\r\n" in text
        return len(text) > _SHORT_TEXT or any(map(self._may_start_key, map(add, text, text[1:])))

    def _is_in_trie(self, chunk: str) -> bool:
        """Return whether `chunk` starts with a key or a key starts with `chunk`."""
        try:
            return self._walk(chunk) is not None
        except IndexError:
            return True  # `_search` reports the corrupt trie, if the library would look there

    def _walk(self, chunk: str) -> tuple[int, bool] | None:
        """Follow the bytes of `chunk` until a key ends. Return the last node, and whether a key ends there.

        Return None if the bytes leave the trie.
        """
        node = _offset(self._units[0])
        for byte in chunk.encode("utf-8", "surrogatepass").partition(b"\0")[0]:
            node ^= byte
            unit = self._units[node]
            if unit & 0x800000FF != byte:
                return None
            node ^= _offset(unit)
            if unit & 0x100:
                return node, True
        return node, False

    def _search(self, chunk: str) -> str | None:
        """Return the replacement of the shortest key that `chunk` starts with, or None.

        SentencePiece itself takes the longest key.
        """
        try:
            node, is_key = self._walk(chunk) or (0, False)
            return self._replacement(self._units[node] & 0x7FFFFFFF) if is_key else None
        except (IndexError, UnicodeDecodeError):
            raise TokvizError(
                f"the charsmap is corrupt where it looks up {quote(chunk)}; {_ADVICE}"
            ) from None

    def _replacement(self, start: int) -> str:
        if start > len(self._replacements):
            raise IndexError(start)
        end = self._replacements.find(0, start)
        replacement = self._replacements[start : end if end >= 0 else None].decode()
        if len(replacement) > limits.MAX_CHARSMAP_REPLACEMENT_CHARS:
            raise LimitError(
                f"the charsmap replaces one character by {len(replacement):,}, "
                f"and the limit is {limits.MAX_CHARSMAP_REPLACEMENT_CHARS:,}; {_ADVICE}"
            )
        return replacement


def _decode_base64(text: str) -> bytes:
    """Decode base64 as strictly as the library does. Missing padding is the only accepted error."""
    digits = text.rstrip("=")
    padded = digits + "=" * (-len(digits) % 4)
    try:
        blob = base64.b64decode(padded, validate=True)
    except ValueError:
        blob = None
    if blob is None or len(text) > len(padded) or base64.b64encode(blob).decode() != padded:
        raise TokvizError(f"{quote(text)} is not base64; {_ADVICE}")
    return blob


def _offset(unit: int) -> int:
    """Return the distance from a trie node to its children."""
    return (unit >> 10) << ((unit & 0x200) >> 6)


def _short_clusters(points: AnyInts, unicode: Tables) -> list[tuple[int, int]]:
    """Return the start and length of each multi-character grapheme that is looked up as a whole."""
    joins = continues_cluster(points, unicode).nonzero()[0]
    if not len(joins):
        return []
    first = np.diff(joins, prepend=-2) > 1
    starts = joins[first]
    sizes = np.diff(first.nonzero()[0], append=len(joins)) + 1
    widths = np.searchsorted([0, 0x80, 0x800, 0x10000], points[ranges(starts, sizes)], side="right")
    short = np.add.reduceat(widths, sizes.cumsum() - sizes) <= _MAX_CLUSTER_BYTES
    return list(zip(starts[short].tolist(), sizes[short].tolist(), strict=True))


def _splice(points: AnyInts, starts: AnyInts, ends: AnyInts, replacements: list[str]) -> Rewrite:
    """Replace each span of `points`, and align the result with the old text as the library does."""
    old, new = ends - starts, np.fromiter(map(len, replacements), np.int64, len(replacements))
    growth = new - old
    if growth.sum() > limits.max_pipeline_chars(len(points)):
        raise LimitError(f"the charsmap makes the text {growth.sum():,} characters longer; {_ADVICE}")
    repeats = np.ones(len(points), np.int64)
    repeats[ranges(starts, old)] = 0
    repeats[starts] = new
    result = points.repeat(repeats)
    places = starts + growth.cumsum() - growth
    result[ranges(places, new)] = code_points("".join(replacements))
    consumed = np.ones(len(result), np.int64)
    consumed[ranges(places + old, np.maximum(growth, 0))] = 0
    # Removed characters count towards the last character written. At the start of the text there is no such
    # character, so the library forgets them, and all later positions are too small.
    last = places + new - 1
    charged = (growth < 0) & (last >= 0)
    np.subtract.at(consumed, last[charged], growth[charged])
    return from_code_points(result), align(consumed)
