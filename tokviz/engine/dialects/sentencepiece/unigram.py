"""SentencePiece's Unigram, which adds up scores in 32-bit floats over the whole text.

Rounding then depends on the total so far, so two nearly equal paths through one word can win in different
places of a text. Each part is first solved alone, and solved again in its place only if the result was close.
"""

import math
from array import array
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.models import MODELS, Subwords, Unigram
from tokviz.engine.models.unigram import UNKNOWN_PENALTY, Edge, Scores

#: SentencePiece starts counting from 0 again when a total passes this size.
_RESET_TOTAL = 100_000.0
#: Twice the relative error of one addition of 32-bit floats, for two paths that are each computed twice.
_ROUNDING = 2.0**-21
_NEAR_TIE = 1e-4


class _Path(NamedTuple):
    """The highest-scoring way to split one part of a text, and how close the next best way came.

    A part is a span that no vocabulary piece can cross. `bounds` has the positions between the chosen pieces.
    """

    bounds: list[int]
    #: The total score at the end of the part.
    total: float
    #: The smallest lead that a piece of the path had over another way to reach its end.
    margin: float
    #: The largest size of a total anywhere in the part.
    peak: float


class _Solved(tuple):  # type: ignore[type-arg]
    """The cached tokens (`Subwords`) of one part of a text, computed as if the part started the text.

    The extra fields say whether float rounding could give other tokens when the part occurs later in a text.
    """

    scores: list[float]
    peak: float
    #: The same path wins wherever the total so far is smaller than this.
    safe_below: float


class PieceScores(Scores):
    """The score that the Viterbi search uses for each id, as a 32-bit float."""

    def __init__(self, model: PieceModel) -> None:
        super().__init__(model.vocab)
        self._abnormal = model.reserved_ids.union(model.user_defined_ids, model.unused_ids)
        # A user-defined piece gets a bonus instead of its own score, so that it nearly always wins.
        self.update(
            {id: _float32(0.1 * (len(model.vocab[id][0].encode()) - 1)) for id in model.user_defined_ids}
        )

    def __missing__(self, id: int) -> float:
        score = self[id] = _float32(self._vocab[id][1])
        return score

    @cached_property
    def unknown(self) -> float:
        normal = (entry[1] for id, entry in enumerate(self._vocab) if id not in self._abnormal)
        return _float32(_float32(min(normal, default=3.4028234e38)) - UNKNOWN_PENALTY)


def _float32(value: float) -> float:
    return array("f", [value])[0]


@MODELS.add
class SentencePieceUnigram(PieceModel, Unigram):
    """Considers every way to split the whole text into pieces, and takes the way with the highest total
    score. The scores are added as 32-bit floats, whose rounding decides a near tie.
    """

    @cached_property
    def scores(self) -> PieceScores:
        return PieceScores(self)

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self.matchable), default=1)

    def best_path(self, word: str, lattice: list[Edge] | None = None) -> list[tuple[int, int, int]]:
        path, offset, total = [], 0, 0.0
        for part in self.split_into_parts([word])[0]:
            edges: list[Edge] = []
            bounds, total, _, _ = self._viterbi(part, total, edges)
            path += [
                (offset + a, offset + b, self.matchable.get(part[a:b], self.unk_id or 0))
                for a, b in pairwise(bounds)
            ]
            if lattice is not None:
                lattice += sorted((offset + a, offset + b, id, score) for a, b, id, score in edges)
            offset += len(part)
        return path

    def _viterbi(self, part: str, total: float, lattice: list[Edge] | None = None) -> _Path:
        """Return the best path through a part, when the text before it has the score `total`.

        If two ways to reach a position have equal scores, the one whose last piece starts earlier wins.
        """
        find, scores, ends, size = self.matchable.get, self.scores, self.vocabulary.ends, len(part)
        best, second, came_from = [total] + [-math.inf] * size, [-math.inf] * (size + 1), [-1] * (size + 1)
        peak = 0.0
        cell = array("f", [0])  # storing a number in `cell` rounds it to 32 bits
        for start in range(size):
            if (magnitude := abs(base := best[start])) > peak:
                peak = magnitude
            if magnitude > _RESET_TOTAL:
                reached = slice(start, start + self._longest + 1)
                best[reached], base = array("f", [score - base for score in best[reached]]), 0.0
            for end in ends(part, start):
                id = find(part[start:end])
                if id is None and end > start + 1:
                    continue
                score = scores.unknown if id is None else scores[id]
                cell[0] = base + score
                if (reach := cell[0]) > best[end] or came_from[end] < 0:
                    second[end], best[end], came_from[end] = best[end], reach, start
                elif reach > second[end]:
                    second[end] = reach
                if lattice is not None:
                    lattice.append((start, end, id, score))
        bounds = [size]
        while bounds[-1]:
            bounds.append(came_from[bounds[-1]])
        margin = min(best[end] - second[end] for end in bounds[:-1])
        return _Path(bounds[::-1], best[size], margin, max(peak, abs(best[size])))

    def close_parts(self, text: str) -> list[str]:
        """Return the parts of a text in which the best path leads by no more than a rounding error."""
        parts = dict.fromkeys(self.split_into_parts([text])[0])
        return [part for part in parts if self._viterbi(part, 0.0).margin < _NEAR_TIE]

    def pieces(self, part: str) -> list[str]:
        return [part[a:b] for a, b in pairwise(self._viterbi(part, 0.0).bounds)]

    def _tokenize_part(self, part: str) -> Subwords:
        path = self._viterbi(part, 0.0)
        texts = [part[a:b] for a, b in pairwise(path.bounds)]
        solved, scores = _Solved(self.subwords(texts)), self.scores
        solved.scores = [
            scores.unknown if id is None else scores[id] for id in map(self.matchable.get, texts)
        ]
        solved.safe_below = min(path.margin / (_ROUNDING * len(part)), _RESET_TOTAL - 1) - path.peak * 1.01
        return solved

    def _join(self, parts: list[str], results: list[Subwords]) -> Subwords:
        total = array("f", [0])
        solved: _Solved
        for index, solved in enumerate(results):  # type: ignore[assignment]
            if abs(total[0]) < solved.safe_below:
                for score in solved.scores:
                    total[0] += score
            else:
                part = parts[index]
                bounds, total[0], _, _ = self._viterbi(part, total[0])
                results[index] = self.subwords([part[a:b] for a, b in pairwise(bounds)])
        return super()._join(parts, results)
