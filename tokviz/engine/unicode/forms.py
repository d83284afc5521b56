"""Converts text to lower case, NFC, NFD, NFKC or NFKD with the library's tables, and tracks positions.

Each array of code points has a parallel array, `consumed`. It gives the number of original characters that
each code point replaces. Decomposing "é" gives e and U+0301 with [1, 0]. Composing those two gives "é" with
[2].
"""

import functools
from dataclasses import dataclass

import numpy as np

from tokviz.engine.text.arrays import AnyInts, Bools, ranges
from tokviz.engine.unicode.points import CODE_SPACE, Rewrite, align, code_points, from_code_points
from tokviz.engine.unicode.tables import Tables, stored

# Hangul syllables are composed by formula, from a leading consonant, a vowel and an optional trailing one.
SYLLABLES = range(0xAC00, 0xD7A4)
LEADS = range(0x1100, 0x1113)
VOWELS = range(0x1161, 0x1176)
TRAILS = range(0x11A8, 0x11C3)
PER_VOWEL = len(TRAILS) + 1

JOINED = -1  # in `consumed`: this character was composed with an earlier character


def lowercase(text: str, unicode: Tables) -> Rewrite:
    """Convert each character to lower case separately, as the library does. A final Σ becomes σ, not ς."""
    if text.isascii():
        return text.lower(), None
    points, mapping = code_points(text), _lowercase_mapping(unicode)
    lowered, consumed = mapping.apply(points, mapping.changes(points))
    return from_code_points(lowered), align(consumed)


def normal_form(text: str, form: str, unicode: Tables) -> Rewrite:
    """Return `text` in NFC, NFD, NFKC or NFKD, with the original position of each character."""
    if text.isascii():
        return text, None
    points: AnyInts = code_points(text)
    tables = _form_tables(form, unicode)
    unstable = tables.unstable.take(points)
    if not unstable.any():
        return text, None
    composing = form.endswith("C")
    if composing:
        unstable[:-1] |= unstable[1:].copy()  # a mark may compose with the previous character
    points, consumed = tables.mapping.apply(points, unstable & tables.mapping.changes(points))
    classes = tables.classes.take(points)
    _sort_marks(points, consumed, classes)
    if composing:
        points, consumed = _compose(points, consumed, classes, unicode)
    return from_code_points(points), align(consumed)


def is_stable(text: str, form: str, unicode: Tables) -> bool:
    """Return whether a form changes no character of `text`, and joins none to the character before it."""
    return text.isascii() or not _form_tables(form, unicode).unstable.take(code_points(text)).any()


class _Mapping:
    """A table that replaces single characters with one or more characters.

    `keys[i]` is replaced with the next `lengths[i]` code points of `values`.
    """

    def __init__(self, keys: AnyInts, lengths: AnyInts, values: AnyInts) -> None:
        self.keys = keys
        self.lengths = lengths
        self.values = values
        self.starts = lengths.cumsum() - lengths
        self.rows = np.zeros(CODE_SPACE, np.uint16)  # counted from 1, so that 0 is "unchanged"
        self.rows[keys] = np.arange(1, len(keys) + 1)

    def changes(self, points: AnyInts) -> Bools:
        """Return a mask of the code points that have a replacement."""
        return self.rows.take(points).astype(bool)

    def apply(self, points: AnyInts, chosen: Bools) -> tuple[AnyInts, AnyInts]:
        """Replace the chosen code points. Return the new code points and their `consumed` array.

        If ﬁ maps to f and i, then [a, ﬁ, b] gives [a, f, i, b] and [1, 1, 0, 1].
        """
        places = chosen.nonzero()[0]
        rows = self.rows[points[places]] - 1
        lengths = self.lengths[rows]
        if (lengths == 1).all():
            result = points.copy()
            result[places] = self.values[self.starts[rows]]
            return result, np.ones(len(result), np.int32)
        repeats = np.ones(len(points), np.int64)
        repeats[places] = lengths
        result = points.repeat(repeats)
        places += (lengths - 1).cumsum() - (lengths - 1)
        targets = ranges(places, lengths)
        result[targets] = self.values[ranges(self.starts[rows], lengths)]
        consumed = np.ones(len(result), np.int32)
        consumed[targets] = 0
        consumed[places] = 1
        return result, consumed


@dataclass(frozen=True)
class _FormTables:
    mapping: _Mapping
    classes: AnyInts
    """The rank of each code point's combining class: 0 for a starter."""
    unstable: Bools
    """The code points that the form may change, move, or join to an earlier one."""


def _sort_marks(points: AnyInts, consumed: AnyInts, classes: AnyInts) -> None:
    """Sort each run of combining marks by class, in place: classes [0, 5, 2, 0] become [0, 2, 5, 0]."""
    if not ((classes[:-1] > classes[1:]) & (classes[1:] > 0)).any():
        return
    marks = classes.nonzero()[0]
    run = marks - np.arange(len(marks))
    order = marks[np.argsort(run * 256 + classes[marks], kind="stable")]
    for column in (points, consumed, classes):
        column[marks] = column[order]


def _compose(
    points: AnyInts, consumed: AnyInts, classes: AnyInts, unicode: Tables
) -> tuple[AnyInts, AnyInts]:
    """Compose each character with the last starter before it, where Unicode allows that.

    A starter is a character of combining class 0. For example, [e, U+0301, x] with `consumed` [1, 1, 1] gives
    [é, x] and [2, 1].
    """
    places = _joining(unicode).take(points).nonzero()[0]
    starters = (classes == 0).nonzero()[0]
    ranks = starters.searchsorted(places)
    places, bases = places[ranks > 0], starters[ranks[ranks > 0] - 1]
    pairs = _compositions(unicode)
    point, weight, rank = points.data, consumed.data, classes.data  # memoryviews index faster than arrays
    last = last_base = last_before = -1
    for place, base in zip(places.tolist(), bases.tolist(), strict=True):
        before = last_before if place - 1 == last else place - 1
        if weight[base] == JOINED:
            base = last_base  # the starter was itself joined to an earlier one
        if before != base and rank[before] >= rank[place]:
            continue
        composite = pairs.get((point[base], point[place])) or _syllable(point[base], point[place])
        if composite:
            point[base] = composite
            weight[base] += weight[place]
            weight[place] = JOINED
            last, last_base, last_before = place, base, before
    kept = consumed != JOINED
    return points[kept], consumed[kept]


def _syllable(first: int, second: int) -> int | None:
    """Return the Hangul syllable that two code points compose, or None."""
    if second in VOWELS and first in LEADS:
        return SYLLABLES[((first - LEADS[0]) * len(VOWELS) + second - VOWELS[0]) * PER_VOWEL]
    if second in TRAILS and first in SYLLABLES and (first - SYLLABLES[0]) % PER_VOWEL == 0:
        return first + 1 + second - TRAILS[0]
    return None


def _columns(mapping: dict[str, str]) -> tuple[AnyInts, AnyInts, AnyInts]:
    """Return the keys, lengths and values of a stored mapping, as `_Mapping` takes them."""
    lengths = code_points(mapping["lengths"]).astype(np.int64) - ord("0")
    return code_points(mapping["keys"]), lengths, code_points(mapping["values"])


def _syllable_columns() -> tuple[AnyInts, AnyInts, AnyInts]:
    """Return the keys, lengths and values that decompose all Hangul syllables."""
    rest, trail = np.divmod(np.arange(len(SYLLABLES)), PER_VOWEL)
    lead, vowel = np.divmod(rest, len(VOWELS))
    parts = np.stack([lead + LEADS[0], vowel + VOWELS[0], np.where(trail, trail - 1 + TRAILS[0], 0)], axis=1)
    return np.arange(SYLLABLES.start, SYLLABLES.stop), 2 + (trail > 0), parts[parts > 0]


@functools.cache
def _lowercase_mapping(unicode: Tables) -> _Mapping:
    return _Mapping(*_columns(stored("lowercase", unicode)))


@functools.cache
def _compositions(unicode: Tables) -> dict[tuple[int, int], int]:
    triples = code_points(stored("normalization", unicode)["compositions"]).reshape(-1, 3).tolist()
    return {(first, second): composite for first, second, composite in triples}


@functools.cache
def _joining(unicode: Tables) -> Bools:
    """Return a mask of the code points that are the second part of some composition."""
    table = np.zeros(CODE_SPACE, bool)
    table[[*(second for _, second in _compositions(unicode)), *VOWELS, *TRAILS]] = True
    return table


@functools.cache
def _form_tables(form: str, unicode: Tables) -> _FormTables:
    data = stored("normalization", unicode)
    columns = zip(_columns(data[form[:-1] + "D"]), _syllable_columns(), strict=True)
    mapping = _Mapping(*(np.concatenate(parts) for parts in columns))
    classes = np.zeros(CODE_SPACE, np.uint8)
    for rank, marks in enumerate(data["combining_classes"], 1):
        classes[code_points(marks)] = rank
    unstable = classes > 0
    if form.endswith("D"):
        unstable[mapping.keys] = True
    else:
        unstable |= _joining(unicode)
        unstable[mapping.keys] |= unstable[mapping.values[mapping.starts]]
        unstable[code_points(data[f"never_in_{form}"])] = True
    return _FormTables(mapping, classes, unstable)
