"""String edits that also return the old position of each new character."""

from functools import lru_cache

import numpy as np

from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.unicode import Rewrite, code_points
from tokviz.engine.unicode.points import from_code_points

#: Unicode's White_Space. Python's own `strip` and `isspace` also take U+001C to U+001F.
WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def without(text: str, unwanted: Bools) -> Rewrite:
    """Remove the marked characters: `"a b"` without its space gives `"ab"`, from positions `[0, 2]`."""
    if not unwanted.any():
        return text, None
    index = np.flatnonzero(~unwanted)
    return from_code_points(code_points(text)[index]), index


def prepended(prefix: str, text: str) -> Rewrite:
    """Put a prefix before a text. The prefix gets the position of the text's first character."""
    if not text:
        return text, None
    make = _prefixed_index if len(prefix) + len(text) < 100 else _prefixed_index.__wrapped__
    return prefix + text, make(len(prefix), len(text))


@lru_cache(maxsize=256)
def _prefixed_index(prefix_length: int, text_length: int) -> Ints:
    index = np.arange(-prefix_length, text_length)
    # The library detaches the first character from the source when the prefix is empty.
    index[: prefix_length or 1] = 0 if prefix_length else -1
    return index


def replaced(text: str, starts: Ints, ends: Ints, content: str) -> Rewrite:
    """Replace each span by `content`, which gets the position of the span's last character.

    Replacing the span (1, 3) of `"abcd"` by `"X"` gives `"aXd"`, from positions `[0, 2, 3]`.
    """
    if not len(starts):
        return text, None
    gaps = zip([0, *ends.tolist()], [*starts.tolist(), len(text)], strict=True)
    slots = len(text) + 2
    closed = np.bincount(ends, minlength=slots)
    inside = (np.bincount(starts, minlength=slots) - closed).cumsum()
    copies = closed[:-1] * len(content)
    copies[1:] += 1 - inside[:-2]
    return content.join([text[a:b] for a, b in gaps]), np.arange(-1, len(text)).repeat(copies)


def utf8_sizes(text: str) -> Ints:
    """Return the number of UTF-8 bytes in each character: `"aé東"` gives `[1, 2, 3]`."""
    points = code_points(text)
    return np.ones(len(points), np.int64) + (points > 0x7F) + (points > 0x7FF) + (points > 0xFFFF)
