"""Piece normalizers, which mark spaces and the start of each piece.

Only format 2.0 has this stage. Format 1.0 does the same work in its pre-tokenizers.
"""

import re
from typing import Literal

import numpy as np

from tokviz.engine.config.component import Component, Family
from tokviz.engine.text.aligned_edits import WHITESPACE, prepended
from tokviz.engine.text.arrays import Bools, ints
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.unicode import Rewrite
from tokviz.formats.json.schema import Char

PrependScheme = Literal["always", "first", "never"]
_WORD = re.compile(f"[^{WHITESPACE}]+")


def with_prefix(pieces: Pieces, prefix: str, where: Bools | None = None) -> Pieces:
    """Put `prefix` before the pieces that do not start with it."""
    return pieces.rewrite(
        lambda text: (text, None) if text.startswith(prefix) else prepended(prefix, text), where
    )


def with_marked_spaces(pieces: Pieces, marker: str, scheme: PrependScheme, is_first: Bools) -> Pieces:
    """Replace each space by `marker`, and put a marker before all pieces, the first piece or none.

    `scheme` chooses which: "always", "first" or "never".
    """
    pieces = pieces.rewrite(lambda text: (text.replace(" ", marker), None))
    return (
        pieces if scheme == "never" else with_prefix(pieces, marker, is_first if scheme == "first" else None)
    )


class PieceNormalizer(Component):
    formats = ("2.0",)

    def apply(self, pieces: Pieces) -> Pieces:
        raise NotImplementedError


PIECE_NORMALIZERS = Family[PieceNormalizer]("piece_normalizer")


@PIECE_NORMALIZERS.add
class PrefixSpace(PieceNormalizer):
    """Puts a space in front, so that the first word gets the same tokens as it would later in the text."""

    def apply(self, pieces: Pieces) -> Pieces:
        return with_prefix(pieces, " ")

    def carry(self, boundary: Boundary) -> Boundary | None:
        return boundary


@PIECE_NORMALIZERS.add
class Metaspace(PieceNormalizer):
    """Turns spaces into a visible marker, usually ▁, and may put one in front of the text."""

    replacement: Char
    prepend: PrependScheme
    whitespace_match: Literal["only_space", "any_unicode"]

    def apply(self, pieces: Pieces) -> Pieces:
        is_first = np.diff(pieces.source, prepend=-1) != 0
        if self.whitespace_match == "only_space":
            return with_marked_spaces(pieces, self.replacement, self.prepend, is_first)
        pieces = pieces.rewrite(self._join_words)
        if self.prepend == "never":
            return pieces
        return with_prefix(pieces, self.replacement, is_first if self.prepend == "first" else None)

    def carry(self, boundary: Boundary) -> Boundary | None:
        if self.whitespace_match == "only_space":
            return boundary.mapped(lambda text: (text.replace(" ", self.replacement), None))
        if (inner := boundary.stripped(WHITESPACE)) is None:
            return None
        # A marker has the position of the word after it.
        before = self._join_words(inner.before)[0]
        return Boundary(before, self._join_words(inner.text)[0][len(before) :])

    def _join_words(self, text: str) -> Rewrite:
        """Drop all whitespace, and mark every word but the first."""
        parts: list[str] = []
        index: list[int] = []
        for word in _WORD.finditer(text):
            if parts and not word[0].startswith(self.replacement):
                parts.append(self.replacement)
                index.append(word.start())
            parts.append(word[0])
            index.extend(range(*word.span()))
        return "".join(parts), ints(index)
