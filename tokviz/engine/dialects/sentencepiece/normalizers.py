"""The steps of SentencePiece's normalizer, in the order in which they run.

The real normalizer does all of them in one pass. It reads the text in *chunks*: a user-defined piece, a key
of the character map, or one character. Here the characters of one chunk share one source span.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from tokviz.engine.dialects.sentencepiece.charsmap import LongestPrefixMap, Mapped
from tokviz.engine.dialects.sentencepiece.prefixes import PrefixMatcher
from tokviz.engine.stages.normalizers import NORMALIZERS, CharNormalizer, Normalizer
from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints, ranges, strings
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.unicode import Rewrite, code_points
from tokviz.engine.unicode.points import from_code_points
from tokviz.errors import TokvizError
from tokviz.formats.json.schema import FieldError

SPACE_MARKER = "▁"

_load_map = lru_cache(maxsize=4)(LongestPrefixMap)


@NORMALIZERS.add
class CharacterMap(Normalizer):
    """Replaces characters by the table in the model's file, which is usually NFKC. The longest entry wins,
    and user-defined pieces are copied unchanged.
    """

    private = True

    #: The name that the file gives its table. It has no effect.
    name: str = ""
    precompiled_charsmap: str
    user_defined: list[str] = []  # noqa: RUF012

    @cached_property
    def table(self) -> LongestPrefixMap | None:
        return _load_map(self.precompiled_charsmap) if self.precompiled_charsmap else None

    @cached_property
    def _protected(self) -> PrefixMatcher:
        return PrefixMatcher(self.user_defined)

    def load_errors(self) -> Iterator[FieldError]:
        try:
            _ = self.table
        except TokvizError as error:
            yield self.load_error(str(error), "precompiled_charsmap")

    def apply(self, pieces: Pieces) -> Pieces:
        texts = pieces.group(pieces.added < 0)[0]
        mapped = {text: result for text in texts if (result := self._map(text))}
        if not mapped:
            return pieces
        starts = pieces.rewrite(lambda t: (m.text, m.first) if (m := mapped.get(t)) else (t, None))
        ends = pieces.rewrite(lambda t: (m.text, m.last) if (m := mapped.get(t)) else (t, None))
        return replace(starts, char_end=ends.char_end)

    def carry(self, boundary: Boundary) -> Boundary | None:
        return None if self.table or self._has_spaced_pieces else boundary

    def _map(self, text: str) -> Mapped | None:
        mapped = self.table.apply(text, self._protected) if self.table else None
        return self._with_spaced_chunks(text, mapped) if self._has_spaced_pieces else mapped

    @cached_property
    def _has_spaced_pieces(self) -> bool:
        return any("  " in piece for piece in self.user_defined)

    def _with_spaced_chunks(self, text: str, mapped: Mapped | None) -> Mapped:
        """Make each user-defined piece with repeated spaces one chunk, so that the spaces are not removed."""
        first, last, done = np.arange(len(text)), np.arange(len(text)), 0
        mapped = mapped or Mapped(text, first.copy(), last.copy())
        for start, end in self._protected.matches(text):
            if start >= done:
                done = end
                if "  " in text[start:end]:
                    first[start:end], last[start:end] = start, end - 1
        return Mapped(mapped.text, first[mapped.first], last[mapped.last])


@NORMALIZERS.add
class RemoveExtraWhitespaces(Normalizer):
    """Removes the spaces at the start and the end of the text, and keeps one space of each run."""

    private = True

    #: SentencePiece trims the end after it has escaped the spaces, so a ▁ there is removed too.
    escape_whitespaces: bool = True
    #: A text that becomes empty still gets the dummy suffix, unless the text had only spaces.
    treat_whitespace_as_suffix: bool = False

    def apply(self, pieces: Pieces) -> Pieces:
        lengths = ints(map(len, pieces.texts))
        owner, chars = group_index(lengths), ranges(pieces.char_offset, lengths)
        points, start = code_points("".join(pieces.texts)), pieces.char_start[chars]
        is_space = (points == ord(" ")) & (pieces.added < 0)[owner]
        kept = ~_is_repeated(is_space, start) & self._is_inner(
            pieces.texts.tolist(), owner, pieces.added >= 0
        )
        counts = np.bincount(owner[kept], minlength=len(pieces))
        text, offsets = from_code_points(points[kept]), group_starts(counts)
        texts = [text[a : a + n] for a, n in zip(offsets.tolist(), counts.tolist(), strict=True)]
        stays = counts > 0
        if self.treat_whitespace_as_suffix:
            stays |= ~_had_only_spaces(pieces, owner, chars, is_space)
        columns = {name: getattr(pieces, name)[stays] for name in ("source", "start", "end", "added")}
        return replace(
            pieces,
            unique_texts=strings(texts),
            text_index=np.flatnonzero(stays),
            char_offset=offsets[stays],
            char_start=start[kept],
            char_end=pieces.char_end[chars[kept]],
            **columns,
        )

    def carry(self, boundary: Boundary) -> Boundary | None:
        inner = boundary.stripped(" " + SPACE_MARKER)
        return None if inner is None or "  " in inner.text else inner

    def _is_inner(self, texts: list[str], owner: Ints, is_added: Bools) -> Bools:
        """Return whether each character lies between the leading and the trailing spaces of its text."""
        trailing = " " + SPACE_MARKER * self.escape_whitespaces
        lengths = ints(map(len, texts))
        first = lengths - ints(len(text.lstrip(" ")) for text in texts)
        stop = ints(len(text.rstrip(trailing)) for text in texts)
        place = ranges(np.zeros_like(lengths), lengths)
        inner: Bools = (place >= first[owner]) & (place < stop[owner]) | is_added[owner]
        return inner


def _is_repeated(is_space: Bools, chunk: Ints) -> Bools:
    """Return whether each character is a space that follows the spaces of an earlier chunk."""
    follows_space = np.concatenate([[False], is_space[:-1]])[: len(is_space)]
    run_start = np.maximum.accumulate(np.where(follows_space, 0, np.arange(len(is_space))))
    repeated: Bools = is_space & (chunk != chunk[run_start])
    return repeated


def _had_only_spaces(pieces: Pieces, owner: Ints, chars: Ints, is_space: Bools) -> Bools:
    """Return, for each piece, whether its source text was mapped to nothing but single spaces."""
    sizes = np.bincount(owner, pieces.char_end[chars] - pieces.char_start[chars], len(pieces))
    only_spaces: Bools = (sizes == pieces.end - pieces.start) & (
        np.bincount(owner, ~is_space, len(pieces)) == 0
    )
    return only_spaces


@NORMALIZERS.add
class AddDummyPrefix(Normalizer):
    """Puts one space before the text, so that the first word looks like the others. The space is added even
    if the text already starts with one.
    """

    private = True

    def normalize(self, text: str) -> Rewrite:
        return " " + text, np.concatenate([[0 if text else -1], np.arange(len(text))])

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = pieces.rewrite(self.normalize)
        dummies, char_end = pieces.char_offset[pieces.added < 0], pieces.char_end.copy()
        char_end[dummies] = pieces.char_start[dummies]  # the space comes from no character
        return replace(pieces, char_end=char_end)

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary


@NORMALIZERS.add
class AddDummySuffix(Normalizer):
    """Puts one space after the text, so that the last word looks like the others. This is the dummy prefix of
    a model with treat_whitespace_as_suffix.
    """

    private = True

    def normalize(self, text: str) -> Rewrite:
        return text + " ", np.append(np.arange(len(text)), len(text) - 1)

    def apply(self, pieces: Pieces) -> Pieces:
        pieces = pieces.rewrite(self.normalize)
        dummies = (pieces.char_offset + ints(map(len, pieces.texts)) - 1)[pieces.added < 0]
        char_start = pieces.char_start.copy()
        char_start[dummies] = pieces.char_end[dummies]  # the space comes from no character
        return replace(pieces, char_start=char_start)

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary


@NORMALIZERS.add
class EscapeWhitespaces(CharNormalizer):
    """Replaces each space by ▁ (U+2581), which is how the pieces store a space."""

    private = True

    def normalize(self, text: str) -> Rewrite:
        return text.replace(" ", SPACE_MARKER), None
