"""llama.cpp's UGM, which is its version of SentencePiece's Unigram, with the steps that prepare the text."""

import math
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from tokviz.engine.dialects.sentencepiece.charsmap import LongestPrefixMap
from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.dialects.sentencepiece.normalizers import SPACE_MARKER, CharacterMap
from tokviz.engine.dialects.sentencepiece.unigram import PieceScores
from tokviz.engine.models import MODELS, Unigram
from tokviz.engine.models.unigram import Edge
from tokviz.engine.stages.normalizers import NORMALIZERS, Normalizer
from tokviz.engine.text.arrays import group_starts
from tokviz.engine.unicode import Rewrite, code_points
from tokviz.engine.unicode.points import from_code_points

#: This noncharacter represents the invalid bytes that llama.cpp leaves when it splits a character.
_INVALID_BYTES = "\uffff"


class _PrefixKeepingMap(LongestPrefixMap):
    """A character map that leaves a text unchanged as far as it matches the start of a user-defined token."""

    def __init__(self, base64_text: str, user_defined: tuple[str, ...]) -> None:
        self._has_keys = bool(base64_text)
        if self._has_keys:
            super().__init__(base64_text)
        tokens = [token.encode() for token in user_defined if token]
        self._prefixes = {token[:end] for token in tokens for end in range(1, len(token) + 1)}
        self._longest = max(map(len, tokens), default=0)

    def _longest_keys(self, text: str) -> dict[int, tuple[int, Any]]:
        keys: dict[int, tuple[int, Any]] = super()._longest_keys(text) if self._has_keys else {}
        firsts = "".join(re.escape(char) for char in set(text) if char.encode()[:1] in self._prefixes)
        for match in re.finditer(f"[{firsts}]", text) if firsts else ():
            keys[match.start()] = self._kept(text, match.start())
        return keys

    def _kept(self, text: str, start: int) -> tuple[int, str]:
        """Return where the match with a user-defined token's start ends, and the text to write for it.

        llama.cpp compares bytes, so it can stop inside a character. It then replaces each remaining byte by
        U+FFFD, and the first of those is lost in the invalid bytes.
        """
        data, size = text[start : start + self._longest].encode(), 1
        while size < len(data) and data[: size + 1] in self._prefixes:
            size += 1
        whole = data[:size].decode(errors="ignore")
        end, partial = start + len(whole), size - len(whole.encode())
        if not partial:
            return end, whole
        return end + 1, whole + _INVALID_BYTES + "\ufffd" * (len(text[end].encode()) - partial - 1)

    def _replacement(self, start: int | str) -> str:
        return start if isinstance(start, str) else super()._replacement(start)


_load_map = lru_cache(maxsize=4)(_PrefixKeepingMap)


@NORMALIZERS.add
class UgmCharacterMap(CharacterMap):
    """Replaces characters by the table in the file, which is usually NFKC. The longest entry wins. Text that
    starts like a user-defined token is not replaced, and a character that shares only its first bytes with
    such a token becomes invalid.
    """

    @cached_property
    def table(self) -> LongestPrefixMap:
        return _load_map(self.precompiled_charsmap, tuple(self.user_defined))

    def _map(self, text: str) -> Any:
        return self.table.apply(text)


@NORMALIZERS.add
class EscapeSpaces(Normalizer):
    """Writes spaces as ▁. With remove_extra_whitespaces, each word gets exactly one ▁ before it. Otherwise
    every space stays, and add_space_prefix adds one more before the first word.
    """

    private = True

    add_space_prefix: bool
    remove_extra_whitespaces: bool

    @property
    def space_marker(self) -> str:
        return SPACE_MARKER

    def normalize(self, text: str) -> Rewrite:
        points = code_points(text)
        is_space = points == ord(" ")
        starts = np.flatnonzero(~is_space & np.append(True, is_space[:-1]))
        copies = np.ones(len(text), np.int64)
        if self.remove_extra_whitespaces:
            copies[is_space] = 0
            copies[starts[starts > 0] - 1] = 1
            prefixed = starts[starts == 0]
        else:
            prefixed = starts[: int(self.add_space_prefix)]
        copies[prefixed] = 2
        escaped = np.where(is_space, ord(SPACE_MARKER), points).repeat(copies)
        escaped[group_starts(copies)[prefixed]] = ord(SPACE_MARKER)
        return from_code_points(escaped), np.arange(len(text)).repeat(copies)


@MODELS.add
class UGM(PieceModel, Unigram):
    """Considers every way to split the whole text into tokens, and takes the way with the highest total
    score. A user-defined token has the score 0, and unused tokens can be chosen.
    """

    options = ("vocab", "unk_id", "control_ids", "user_defined_ids", "unused_ids")

    @cached_property
    def reserved_ids(self) -> frozenset[int]:
        return frozenset(self.control_ids)

    @cached_property
    def matchable(self) -> dict[str, int]:
        return {token: id for token, id in self.vocabulary.ids.items() if id not in self.reserved_ids}

    @cached_property
    def scores(self) -> PieceScores:
        scores = PieceScores(self)
        scores.update(dict.fromkeys(self.user_defined_ids, 0.0))
        return scores

    def pieces(self, part: str) -> list[str]:
        return [part[start:end] for start, end, _ in self.best_path(part)]

    def best_path(self, word: str, lattice: list[Edge] | None = None) -> list[tuple[int, int, int]]:
        """Return the best path. Of two equally good ways, the one whose last token starts earlier wins."""
        best, came_from = [0.0] + [-math.inf] * len(word), [0] * (len(word) + 1)
        for edge in self._edges(word):
            start, end, _, score = edge
            if (total := best[start] + score) > best[end]:
                best[end], came_from[end] = total, start
            if lattice is not None:
                lattice.append(edge)
        bounds = [len(word)]
        while bounds[-1]:
            bounds.append(came_from[bounds[-1]])
        return [(a, b, self.matchable.get(word[a:b], self.unk_id or 0)) for a, b in pairwise(bounds[::-1])]

    def _edges(self, word: str) -> Iterator[Edge]:
        find, scores, ends = self.matchable.get, self.scores, self.vocabulary.ends
        for start in range(len(word)):
            for end in ends(word, start):
                if (id := find(word[start:end])) is not None:
                    yield start, end, id, scores[id]
                elif end == start + 1:
                    yield start, end, None, scores.unknown
