"""Normalizers, which rewrite the text between added tokens."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import ClassVar, Literal

import numpy as np

from tokviz.engine.config.component import Component, Family
from tokviz.engine.stages.charsmap import Charsmap
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.text.aligned_edits import WHITESPACE, prepended, replaced, without
from tokviz.engine.text.arrays import group_starts
from tokviz.engine.text.boundary import Boundary, around
from tokviz.engine.text.byte_level import rewrite_as_bytes
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.unicode import Rewrite, Tables, char_class, code_points, lowercase, normal_form
from tokviz.engine.unicode.forms import is_stable
from tokviz.engine.unicode.graphemes import continues_cluster
from tokviz.engine.unicode.points import from_code_points
from tokviz.errors import TokvizError
from tokviz.formats.json.schema import FieldError


class Normalizer(Component):
    def apply(self, pieces: Pieces) -> Pieces:
        return self._transform(pieces, self.normalize)

    def normalize(self, text: str) -> Rewrite:
        """Return the new text, and the old position of each new character (None if unchanged)."""
        raise NotImplementedError

    def reaches_far(self, before: Pieces, after: Pieces) -> bool:
        return self.dialect.rewrites_after_inserted_text and (before.has_inserted or after.has_inserted)

    def _transform(
        self, pieces: Pieces, *rewriters: Callable[[str], Rewrite], only_changes: bool = False
    ) -> Pieces:
        for rewriter in rewriters:
            if self.dialect.rewrites_after_inserted_text:
                pieces = pieces.transform(rewriter, only_changes=only_changes)
            else:
                pieces = pieces.rewrite(rewriter)
        return pieces


class CharNormalizer(Normalizer):
    """The base class of the normalizers that rewrite each character on its own, whatever is next to it."""

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary.mapped(self.normalize)


NORMALIZERS = Family[Normalizer]("normalizer", ("1.0", "2.0"))

_OTHER_SPACES = re.compile(f"[{WHITESPACE.replace(' ', '')}]")
# The library's list leaves out U+2B820 to U+2B91F, and every block added since.
_IDEOGRAPH_BOUNDS = np.array(
    [
        *(0x3400, 0x4DC0, 0x4E00, 0xA000, 0xF900, 0xFB00, 0x20000, 0x2A6E0),
        *(0x2A700, 0x2B820, 0x2B920, 0x2CEB0, 0x2F800, 0x2FA20),
    ]
)


@NORMALIZERS.add
class BertNormalizer(Normalizer):
    """Removes control characters, puts spaces around Chinese characters, strips accents and lower-cases. Each
    of these has its own option.
    """

    known_by_shape = True
    required_2 = ("strip_accents",)

    clean_text: bool
    handle_chinese_chars: bool
    strip_accents: bool | None = None
    lowercase: bool

    @property
    def strips_accents(self) -> bool:
        return self.lowercase if self.strip_accents is None else self.strip_accents

    def apply(self, pieces: Pieces) -> Pieces:
        return self._transform(pieces, *self._steps())

    def carry(self, boundary: Boundary) -> Boundary | None:
        # Each step but NFD rewrites single characters. NFD also sorts neighbouring marks, so the characters
        # at the ends of both sides must be ones that it leaves alone.
        carried: Boundary | None = boundary
        for step in self._steps():
            if carried and step == self._decomposed:
                ends = carried.text[0] + carried.pair + carried.text[-1]
                carried = carried if is_stable(ends, "NFD", self.dialect.unicode) else None
            carried = carried and carried.mapped(step)
        return carried

    def _steps(self) -> list[Callable[[str], Rewrite]]:
        steps: list[Callable[[str], Rewrite]] = []
        if self.clean_text:
            steps.append(
                lambda text: without(text, char_class("bert_control", self.dialect.unicode).mask(text))
            )
            steps.append(lambda text: (_OTHER_SPACES.sub(" ", text), None))
        if self.handle_chinese_chars:
            steps.append(_space_ideographs)
        if self.strips_accents:
            steps.append(self._decomposed)
            steps.append(self._without_marks)
        if self.lowercase:
            steps.append(lambda text: lowercase(text, self.dialect.unicode))
        return steps

    def _decomposed(self, text: str) -> Rewrite:
        return normal_form(text, "NFD", self.dialect.unicode)

    def _without_marks(self, text: str) -> Rewrite:
        return (
            (text, None)
            if text.isascii()
            else without(text, char_class("nonspacing_mark", self.dialect.unicode).mask(text))
        )


def _space_ideographs(text: str) -> Rewrite:
    """Put a space before and after each Chinese character."""
    if text.isascii():
        return text, None
    points = code_points(text).astype(np.int64)
    is_ideograph = np.searchsorted(_IDEOGRAPH_BOUNDS, points, side="right") % 2 == 1
    if not is_ideograph.any():
        return text, None
    copies = 1 + 2 * is_ideograph.astype(np.int64)
    spaced, before = points.repeat(copies), group_starts(copies)[is_ideograph]
    spaced[before] = spaced[before + 2] = ord(" ")
    return from_code_points(spaced), np.arange(len(text)).repeat(copies)


@NORMALIZERS.add
class Strip(Normalizer):
    """Removes whitespace from the start or the end of the text."""

    known_by_shape = True

    strip_left: bool
    strip_right: bool

    def apply(self, pieces: Pieces) -> Pieces:
        return self._transform(pieces, self.normalize, only_changes=True)

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary.stripped(WHITESPACE)

    def normalize(self, text: str) -> Rewrite:
        rest = text.lstrip(WHITESPACE) if self.strip_left else text
        start = len(text) - len(rest)
        rest = rest.rstrip(WHITESPACE) if self.strip_right else rest
        return (text, None) if len(rest) == len(text) else (rest, np.arange(start, start + len(rest)))


@NORMALIZERS.add
class StripAccents(CharNormalizer):
    """Removes combining marks. An accent that is part of its letter stays, unless NFD or NFKD ran before."""

    def normalize(self, text: str) -> Rewrite:
        return without(text, char_class("combining_mark", self.dialect.unicode).mask(text))


@NORMALIZERS.add
class Lowercase(CharNormalizer):
    """Turns every letter into lower case."""

    def normalize(self, text: str) -> Rewrite:
        return lowercase(text, self.dialect.unicode)


class _NormalForm(Normalizer):
    type: ClassVar[Literal["NFC", "NFD", "NFKC", "NFKD"]]

    def normalize(self, text: str) -> Rewrite:
        return normal_form(text, self.type, self.dialect.unicode)

    def carry(self, boundary: Boundary) -> Boundary | None:
        text = boundary.text
        # A mark that follows can still be joined to the last character.
        return (
            boundary.trimmed(0, len(text) - 1) if is_stable(text, self.type, self.dialect.unicode) else None
        )


@NORMALIZERS.add
class NFC(_NormalForm):
    """Joins each letter and its accents into one character where Unicode has one: e and ´ become é."""


@NORMALIZERS.add
class NFD(_NormalForm):
    """Separates letters from their accents: é becomes e and a combining accent."""


@NORMALIZERS.add
class NFKC(_NormalForm):
    """Replaces styled characters by plain ones (ﬁ by fi, ２ by 2), and joins letters with their accents."""


@NORMALIZERS.add
class NFKD(_NormalForm):
    """Replaces styled characters by plain ones (ﬁ by fi, ２ by 2), and splits accents off letters."""


_NMT_REMOVED = np.array([*range(0x01, 0x09), 0x0B, *range(0x0E, 0x20), 0x7F, 0x8F, 0x9F])
_NMT_SPACES = re.compile("[\t\n\f\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]")


@NORMALIZERS.add
class Nmt(Normalizer):
    """Removes control characters, and turns line breaks and invisible characters into spaces."""

    def apply(self, pieces: Pieces) -> Pieces:
        return self._transform(pieces, self._without_controls, self._with_spaces)

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary.mapped(lambda text: self._with_spaces(self._without_controls(text)[0]))

    def _without_controls(self, text: str) -> Rewrite:
        return without(text, np.isin(code_points(text), _NMT_REMOVED))

    def _with_spaces(self, text: str) -> Rewrite:
        return _NMT_SPACES.sub(" ", text), None


@lru_cache(maxsize=4)
def _charsmap(encoded: str, unicode: Tables) -> Charsmap:
    """Return the parsed table of a Precompiled normalizer. Edited copies of a tokenizer share it."""
    return Charsmap(encoded, unicode)


@NORMALIZERS.add
class Precompiled(Normalizer):
    """Replaces characters by SentencePiece's stored table, which is usually NFKC with whitespace clean-up."""

    known_by_shape = True

    precompiled_charsmap: str

    @cached_property
    def _table(self) -> Charsmap:
        return _charsmap(self.precompiled_charsmap, self.dialect.unicode)

    def load_errors(self) -> Iterator[FieldError]:
        try:
            _ = self._table
        except TokvizError as error:
            yield self.load_error(str(error), "precompiled_charsmap")

    def apply(self, pieces: Pieces) -> Pieces:
        return self._transform(pieces, self._table.normalize, only_changes=True)

    def carry(self, boundary: Boundary) -> Boundary | None:
        # The table is looked up by grapheme. The outer two characters may belong to longer graphemes.
        text = boundary.text
        is_plain = all(char.isalnum() or char.isascii() for char in text)
        if not is_plain or continues_cluster(code_points(text), self.dialect.unicode).any():
            return None
        is_kept = all(self._table.normalize(char)[0] == char for char in set(text))
        return boundary.trimmed(1, len(text) - 1) if is_kept else None

    def reaches_far(self, before: Pieces, after: Pieces) -> bool:
        # If the first grapheme of a piece is removed, the library misplaces all the characters after it.
        heads = {text[:size] for text in before.texts.tolist() if text for size in range(1, 6)}
        return super().reaches_far(before, after) or not all(self._table.normalize(h)[0] for h in heads)


@NORMALIZERS.add
class Replace(PatternField, Normalizer):
    """Replaces every match of a pattern by a fixed text."""

    known_by_shape = True

    content: str

    def apply(self, pieces: Pieces) -> Pieces:
        if (old := self.literal) and len(old) == len(self.content) == 1:
            return pieces.rewrite(lambda text: (text.replace(old, self.content), None))

        def replace_matches(texts: list[str]) -> list[Rewrite]:
            counts, starts, ends = self.find(texts, in_empty=self.dialect.replaces_in_empty_text)
            pieces.check_size(len(starts) * len(self.content))
            bounds = zip(texts, group_starts(counts).tolist(), counts.cumsum().tolist(), strict=True)
            return [replaced(text, starts[a:b], ends[a:b], self.content) for text, a, b in bounds]

        return pieces.rewrite_all(replace_matches)

    def carry(self, boundary: Boundary) -> Boundary | None:
        text, place = boundary.text, len(boundary.before)
        # The matches between two places that separate the search do not depend on the text outside.
        places = [i for i in range(1, len(text)) if self._compiled.separates(text[i - 1 : i + 1])]
        if place not in places:
            return None

        def rewritten(start: int, end: int) -> str:
            _, starts, ends = self.find([text[start : end + 1]])
            inside = starts < end - start
            return replaced(text[start:end], starts[inside], ends[inside], self.content)[0]

        return around(rewritten(places[0], place), rewritten(place, places[-1]))


@NORMALIZERS.add
class Prepend(Normalizer):
    """Puts a fixed text, usually ▁, in front, so that the first word looks like the others."""

    known_by_shape = True

    prepend: str

    def apply(self, pieces: Pieces) -> Pieces:
        pieces.check_size(len(pieces) * len(self.prepend))
        if not self.prepend and not self.dialect.empty_prepend_loses_offset:
            return pieces
        return pieces.rewrite(lambda text: prepended(self.prepend, text))

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary


@NORMALIZERS.add
class ByteLevel(CharNormalizer):
    """Writes the text as UTF-8 bytes, with one visible character for each byte: a space becomes Ġ."""

    def normalize(self, text: str) -> Rewrite:
        return rewrite_as_bytes(text)
