"""Classifies tokens by their characters: the script, and whether they are digits, spaces or punctuation."""

import functools
from dataclasses import dataclass

import numpy as np
import regex

from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points

# Han and the kana come last, so a token whose lowest script index is Han's or above uses only these three.
_UNICODE_SCRIPTS = (
    *("Latin", "Cyrillic", "Greek", "Arabic", "Hebrew", "Armenian", "Georgian", "Hangul", "Thai", "Lao"),
    *("Khmer", "Myanmar", "Tibetan", "Mongolian", "Ethiopic", "Devanagari", "Bengali", "Gurmukhi"),
    *("Gujarati", "Oriya", "Tamil", "Telugu", "Kannada", "Malayalam", "Sinhala", "Thaana", "Syriac", "Nko"),
    *("Tifinagh", "Coptic", "Gothic", "Runic", "Glagolitic", "Cherokee", "Canadian Aboriginal", "Ol Chiki"),
    *("Meetei Mayek", "Javanese", "Balinese", "Adlam", "Yi", "Braille", "Bopomofo", "Han", "Hiragana"),
    "Katakana",
)
#: Common is Unicode's name for what all scripts share, such as digits. None is for tokens that are not text.
SCRIPTS = ("Common", "Other", *_UNICODE_SCRIPTS, "Han and kana", "Mixed", "Emoji", "None")

_SPACE, _DIGIT, _PUNCTUATION, _EMOJI, _PARTIAL_BYTE, _REST = (1 << bit for bit in range(6))
_CLASSES = {
    _SPACE: r"\p{White_Space}",
    _DIGIT: r"\p{N}",
    _PUNCTUATION: r"[\p{P}\p{S}]",
    _EMOJI: r"(?![©®™])[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]",
    _PARTIAL_BYTE: r"[\udc80-\udcff]",
}


@dataclass(frozen=True)
class Traits:
    """Arrays with one value per token: its script, its size, and flags such as "only digits".

    A token of digits or of punctuation may also contain spaces.
    """

    script: Ints
    size_bytes: Ints
    partial: Bools
    whitespace: Bools
    digits: Bools
    punctuation: Bools


def traits(texts: PackedStrings) -> Traits:
    """Classify the tokens. Bytes of incomplete characters must be `surrogateescape` surrogates."""
    used = np.zeros(CODE_SPACE, bool)
    used[texts.points] = True
    points = np.flatnonzero(used)
    classes, scripts = _classify(points)
    found = texts.reduce(np.bitwise_or, classes[texts.points])
    sizes = np.ones(CODE_SPACE, np.uint8)
    sizes[0x80:], sizes[0x800:], sizes[0x10000:], sizes[0xDC80:0xDD00] = 2, 3, 4, 1
    return Traits(
        script=_token_scripts(texts, scripts, found),
        size_bytes=texts.reduce(np.add, sizes[texts.points].astype(np.int64)),
        partial=found & _PARTIAL_BYTE > 0,
        whitespace=found == _SPACE,
        digits=found | _SPACE == _DIGIT | _SPACE,
        punctuation=found | _SPACE == _PUNCTUATION | _SPACE,
    )


@functools.cache
def _runs(expression: str) -> "regex.Pattern[str]":

    return regex.compile(f"(?:{expression})+")


def _classify(points: Ints) -> tuple[Ints, Ints]:
    """Return two tables, indexed by code point, that give the class and the script of each of `points`."""
    chars = from_code_points(points)
    classes, scripts = np.full(CODE_SPACE, _REST, np.uint8), np.ones(CODE_SPACE, np.uint8)
    assignments = [(classes, flag, expression) for flag, expression in _CLASSES.items()]
    assignments += [(scripts, SCRIPTS.index(name), rf"\p{{Script={name}}}") for name in _UNICODE_SCRIPTS]
    assignments.append(
        (scripts, 0, r"[\p{Script=Common}\p{Script=Inherited}\p{Cs}\p{Extended_Pictographic}]")
    )
    for table, value, expression in assignments:
        for run in _runs(expression).finditer(chars):
            table[points[run.start() : run.end()]] = value
    return classes, scripts  # type: ignore[return-value]


def _token_scripts(texts: PackedStrings, scripts: Ints, found: Ints) -> Ints:
    """Return each token's index in SCRIPTS. `found` has the class flags of each token's characters.

    Common characters (index 0) are ignored: "a1" is Latin, "aя" is Mixed and "1" is Common.
    """
    each = scripts[texts.points]
    highest = texts.reduce(np.maximum, each)
    lowest = texts.reduce(np.minimum, np.where(each == 0, 255, each))
    conditions = {
        "Emoji": (highest == 0) & (found & _EMOJI > 0),
        "None": (highest == 0) & (found & _PARTIAL_BYTE > 0),
        "Han and kana": (lowest < highest) & (lowest >= SCRIPTS.index("Han")),
        "Mixed": lowest < highest,
    }
    return np.select(
        list(conditions.values()), list(map(SCRIPTS.index, conditions)), highest.astype(np.int64)
    )
