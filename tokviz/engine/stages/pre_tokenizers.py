"""Pre-tokenizers, which split the text into words. No token crosses a word's edge."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from tokviz.engine.config.component import Component, Family
from tokviz.engine.patterns import Pattern
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.stages.piece_normalizers import PrependScheme, with_marked_spaces, with_prefix
from tokviz.engine.text.arrays import Bools, group_index, ints, ranges
from tokviz.engine.text.boundary import CUT, Boundary
from tokviz.engine.text.byte_level import GPT2_PATTERN, rewrite_as_bytes
from tokviz.engine.text.pieces import Pieces, Splits
from tokviz.engine.text.split_behavior import Behavior, char_matches, runs, split
from tokviz.engine.unicode import char_class, code_points, script_codes
from tokviz.formats.json.schema import Char, Count, FieldError


class PreTokenizer(Component):
    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.split(self.find_words)

    def find_words(self, texts: list[str]) -> Splits:
        """Return the spans of the words in each text."""
        raise NotImplementedError

    def carry(self, boundary: Boundary) -> Boundary | None:
        return CUT if boundary is CUT else self.carry_pair(boundary.pair)

    def carry_pair(self, pair: str) -> Boundary | None:
        """Do what `carry` does, for a boundary between two characters of one piece."""
        return None


class CharPreTokenizer(PreTokenizer):
    """The base class of the pre-tokenizers for which two neighbours alone decide if they are in one word."""

    def carry_pair(self, pair: str) -> Boundary | None:
        return _carry_by_splitting(self, pair)


def _carry_by_splitting(step: PreTokenizer, pair: str) -> Boundary:
    _, starts, ends = step.find_words([pair])
    return Boundary(*pair) if (ends - starts == 2).any() else CUT


def carry_through_matches(pattern: Pattern, pair: str, *, searched: str = "") -> Boundary | None:
    """Carry a boundary through a step that ends a word at the end of each match, and keeps unmatched text.

    `searched` is the pair as the pattern sees it, if that differs.
    """
    searched = searched or pair
    if not pattern.separates(searched):
        return None
    # If a match can start at the first character, then that match or an earlier one ends after it.
    if 0 in pattern.find([searched])[1].tolist():
        return CUT
    return None if any(map(pattern.can_contain, searched)) else Boundary(*pair)


PRE_TOKENIZERS = Family[PreTokenizer]("pre_tokenizer", ("1.0", "2.0"))


def _is_char(texts: list[str], char: str) -> Bools:
    mask: Bools = code_points("".join(texts)) == ord(char)
    return mask


@PRE_TOKENIZERS.add
class WhitespaceSplit(CharPreTokenizer):
    """Splits at whitespace, and drops the whitespace."""

    def find_words(self, texts: list[str]) -> Splits:
        return runs(
            texts, 1 - char_class("whitespace", self.dialect.unicode).mask("".join(texts)).astype(np.int64)
        )


@PRE_TOKENIZERS.add
class Whitespace(CharPreTokenizer):
    """Splits the text into runs of letters and digits and runs of other signs, and drops whitespace."""

    def find_words(self, texts: list[str]) -> Splits:
        text = "".join(texts)
        others = np.where(char_class("whitespace", self.dialect.unicode).mask(text), 0, 2)
        return runs(texts, np.where(char_class("word", self.dialect.unicode).mask(text), 1, others))


@PRE_TOKENIZERS.add
class BertPreTokenizer(CharPreTokenizer):
    """Splits at whitespace, and makes each punctuation mark a word of its own."""

    def find_words(self, texts: list[str]) -> Splits:
        text = "".join(texts)
        is_mark = char_class("punctuation", self.dialect.unicode).mask(text)
        return runs(
            texts,
            np.where(char_class("whitespace", self.dialect.unicode).mask(text), 0, 1 + is_mark),
            is_mark,
        )


@PRE_TOKENIZERS.add
class Punctuation(CharPreTokenizer):
    """Splits at each punctuation mark."""

    defaults_2: ClassVar = {"behavior": "Isolated"}

    behavior: Behavior = "Isolated"

    def find_words(self, texts: list[str]) -> Splits:
        # tokenizers 1.0 has a newer table for these two behaviours only.
        name = "punctuation" if self.behavior in ("Isolated", "Removed") else "merged_punctuation"
        marks = char_class(name, self.dialect.unicode).mask("".join(texts))
        return split(texts, char_matches(texts, marks), self.behavior)


@PRE_TOKENIZERS.add
class Digits(CharPreTokenizer):
    """Separates numbers from other text, either as whole numbers or digit by digit."""

    defaults_2: ClassVar = {"individual_digits": False}

    individual_digits: bool

    def find_words(self, texts: list[str]) -> Splits:
        digits = char_class("numeric", self.dialect.unicode).mask("".join(texts))
        return runs(texts, 1 + digits.astype(np.int64), digits if self.individual_digits else None)


@PRE_TOKENIZERS.add
class CharDelimiterSplit(CharPreTokenizer):
    """Splits at one chosen character, and drops that character."""

    delimiter: Char

    def find_words(self, texts: list[str]) -> Splits:
        return runs(texts, 1 - _is_char(texts, self.delimiter).astype(np.int64))


@PRE_TOKENIZERS.add
class FixedLength(PreTokenizer):
    """Splits the text into pieces with a fixed number of characters."""

    required_2 = ("length",)

    length: Count = 5

    def find_words(self, texts: list[str]) -> Splits:
        if self.length == 0 and self.dialect.fails_on_zero_length and texts:
            raise self.encode_error("the library fails on a length of 0; use 1 or more", "length")
        lengths = ints(map(len, texts))
        size = min(self.length, 2**40) or 2**40
        counts = -(-lengths // size)
        starts = ranges(np.zeros_like(counts), counts) * size
        return Splits(counts, starts, np.minimum(starts + size, lengths.repeat(counts)))


@PRE_TOKENIZERS.add
class UnicodeScripts(PreTokenizer):
    """Splits where the script changes, such as from Latin to Han. Spaces stay with the text before them."""

    def find_words(self, texts: list[str]) -> Splits:
        # Text before the first character that has a script is dropped, as in the library.
        lengths, scripts = ints(map(len, texts)), script_codes("".join(texts), self.dialect.unicode)
        known = np.flatnonzero(scripts)
        opens = np.zeros(len(scripts), bool)
        new_text = np.diff(group_index(lengths)[known], prepend=-1) != 0
        opens[known] = new_text | (np.diff(scripts[known].astype(np.int64), prepend=0) != 0)
        counts, starts, _ = char_matches(texts, opens)
        ends = np.roll(starts, -1)
        ends[counts.cumsum()[counts > 0] - 1] = lengths[counts > 0]
        return Splits(counts, starts, ends)


@PRE_TOKENIZERS.add
class Split(PatternField, PreTokenizer):
    """Splits at the matches of a pattern. The behaviour says whether a match is dropped, becomes its own
    word, or joins a neighbour.
    """

    defaults_2: ClassVar = {"behavior": "Isolated", "invert": False}

    behavior: Behavior
    invert: bool

    def load_errors(self) -> Iterator[FieldError]:
        if self.format == "2.0" and self.literal == "":
            yield self.load_error(
                '"" is refused in format 2.0; give some text to split at', "pattern", "String"
            )
        yield from super().load_errors()

    def find_words(self, texts: list[str]) -> Splits:
        return split(texts, self.find(texts), self.behavior, invert=self.invert)

    def carry_pair(self, pair: str) -> Boundary | None:
        if self.literal and len(self.literal) == 1:
            return _carry_by_splitting(self, pair)
        carried = carry_through_matches(self._compiled, pair)
        if carried is CUT:
            return CUT if self.behavior in ("Isolated", "Removed") else None
        return CUT if carried and self.behavior == "Removed" and self.invert else carried


class ByteLevelOptions(Component):
    """The fields that the library reads for all three ByteLevel components, even where it ignores them."""

    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool = True


@PRE_TOKENIZERS.add
class ByteLevel(ByteLevelOptions, PreTokenizer):
    """Splits the text into words by GPT-2's pattern (if `use_regex` is on). Then it writes each word as UTF-8
    bytes, with one visible character for each byte: a space becomes Ġ.
    """

    formats = ("1.0",)

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = with_prefix(pieces, " ") if self.add_prefix_space else pieces
        return (pieces.split(self.find_words) if self.use_regex else pieces).transform(rewrite_as_bytes)

    def find_words(self, texts: list[str]) -> Splits:
        # The pattern matches every character, so the matches are the pieces.
        return Splits(*self._pattern.find(texts))

    @cached_property
    def _pattern(self) -> Pattern:
        return Pattern(GPT2_PATTERN, syntax="oniguruma", dialect=self.dialect)

    def carry_pair(self, pair: str) -> Boundary | None:
        if self.use_regex:
            return CUT if self._pattern.separates(pair) else None
        return Boundary(*pair).mapped(rewrite_as_bytes)

    def reaches_far(self, before: Pieces, after: Pieces) -> bool:
        return before.has_inserted


class MetaspaceOptions(Component):
    replacement: Char
    prepend_scheme: PrependScheme = "always"
    split: bool | None = None
    add_prefix_space: bool | None = None
    str_rep: str | None = None

    def load_errors(self) -> Iterator[FieldError]:
        if self.format == "1.0" and self.add_prefix_space is False and self.prepend_scheme != "never":
            problem = f'false contradicts the prepend_scheme "{self.prepend_scheme}"; set that to "never"'
            yield self.load_error(problem, "add_prefix_space")


@PRE_TOKENIZERS.add
class Metaspace(MetaspaceOptions, PreTokenizer):
    """Turns spaces into a visible marker, usually ▁, and may put one in front. If `split` is on, each marker
    starts a new word.
    """

    formats = ("1.0",)

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = with_marked_spaces(pieces, self.replacement, self.prepend_scheme, pieces.start == 0)
        return pieces if self.split is False else pieces.split(self.find_words)

    def find_words(self, texts: list[str]) -> Splits:
        return split(texts, char_matches(texts, _is_char(texts, self.replacement)), "MergedWithNext")

    def carry_pair(self, pair: str) -> Boundary | None:
        pair = pair.replace(" ", self.replacement)
        return CUT if self.split is not False and pair[1] == self.replacement else Boundary(*pair)
