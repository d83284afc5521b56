"""Grapheme clusters (UAX #29), with the tables of the library's Precompiled normalizer."""

import functools

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import AnyInts, Bools
from tokviz.engine.unicode.points import CODE_SPACE
from tokviz.engine.unicode.tables import Tables, membership, stored

_NAMES = (
    *("attaches", "prepend", "control", "extend", "pictograph", "consonant", "linker", "in_conjunct"),
    *("hangul_l", "before_hangul_v", "before_hangul_t", "after_hangul_l", "after_hangul_v"),
)
_BIT = {name: 1 << number for number, name in enumerate(_NAMES)}
_ZERO_WIDTH_JOINER = 0x200D


def continues_cluster(points: AnyInts, unicode: Tables) -> Bools:
    """Return whether each character after the first is in the same cluster as the previous character.

    For example, [a, e, U+0301] gives [False, True]. The two halves of a flag emoji are not joined. This makes
    no difference, because a flag is too long for Precompiled to look up as one cluster.
    """
    flags = _flags(unicode).take(points)
    present = int(np.bitwise_or.reduce(flags))
    left, right = flags[:-1], flags[1:]
    joined = _has(right, "attaches") | _has(left, "prepend")
    if present & (_BIT["before_hangul_v"] | _BIT["before_hangul_t"]):
        joined |= _within_syllable(left, right)
    if present & _BIT["linker"]:
        base = _last(~_has(left, "in_conjunct"))
        linked = _last(_has(left, "linker")) > base
        joined |= linked & _has(left[base], "consonant") & _has(right, "consonant")
    if present & _BIT["pictograph"] and len(points) > 2:
        after_pictograph = _has(flags[_last(~_has(flags[:-2], "extend"))], "pictograph")
        joined[1:] |= after_pictograph & (points[1:-1] == _ZERO_WIDTH_JOINER) & _has(flags[2:], "pictograph")
    joined &= ~_has(left | right, "control")
    joined |= (points[:-1] == ord("\r")) & (points[1:] == ord("\n"))
    return joined


def _within_syllable(left: AnyInts, right: AnyInts) -> Bools:
    """Return whether each pair of characters, given by their flags, is in one Hangul syllable."""
    vowel_or_trail = _has(right, "after_hangul_v")
    vowel = vowel_or_trail & _has(right, "after_hangul_l")
    return (
        (_has(left, "hangul_l") & _has(right, "after_hangul_l"))
        | (_has(left, "before_hangul_v") & vowel)
        | (_has(left, "before_hangul_t") & vowel_or_trail & ~vowel)
    )


def _has(flags: AnyInts, name: str) -> Bools:
    return (flags & _BIT[name]).astype(bool)


def _last(mask: Bools) -> NDArray[np.int64]:
    """Return the index of the last true value up to each position, or 0: [F, T, F, T] gives [0, 1, 1, 3]."""
    return np.maximum.accumulate(np.arange(len(mask)) * mask)


@functools.cache
def _flags(unicode: Tables) -> NDArray[np.uint16]:
    table = np.zeros(CODE_SPACE, np.uint16)
    for name, bit in _BIT.items():
        table[membership(stored("graphemes", unicode)[name])] |= bit
    return table
