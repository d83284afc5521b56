"""Explains Unigram: the lattice, the best path through it, and the paths that lost."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter, itemgetter

from tokviz.engine.explain.base import Explanation, explains, listed
from tokviz.engine.models import Unigram, unigram
from tokviz.errors import counted


@dataclass(frozen=True)
class Edge:
    """One possible token, `word[start:end]`. `id` is None for a character that the vocabulary lacks."""

    start: int
    end: int
    token: str
    id: int | None
    score: float


@dataclass(frozen=True)
class Path:
    """One way to split a word. `probability` is its share of exp(score) among all the ways."""

    edges: tuple[Edge, ...]
    score: float
    probability: float

    @property
    def tokens(self) -> list[str]:
        return [edge.token for edge in self.edges]


#: The score of a path so far, its last edge, and the path before that.
_Partial = tuple[float, Edge | None, "_Partial | None"]


class Lattice:
    """All tokens that match in a span of a word, as `edges` that are sorted by their start."""

    def __init__(self, edges: Sequence[Edge], start: int, end: int) -> None:
        self.edges, self.start, self.end = edges, start, end

    @cached_property
    def _log_total(self) -> float:
        """The log of the sum of exp(score) over all paths, computed by the forward algorithm."""
        totals = {self.start: 0.0}
        for edge in self.edges:
            if edge.start in totals:
                low, high = sorted((totals.get(edge.end, -math.inf), totals[edge.start] + edge.score))
                totals[edge.end] = high + math.log1p(math.exp(low - high)) if math.isfinite(high) else high
        return totals[self.end]

    @cached_property
    def path_count(self) -> int:
        counts = {self.start: 1}
        for start, edges in groupby(self.edges, attrgetter("start")):
            ways = counts.pop(start, 0)
            for edge in edges:
                counts[edge.end] = counts.get(edge.end, 0) + ways
        return counts[self.end]

    def path(self, edges: Sequence[Edge]) -> Path:
        score = sum(edge.score for edge in edges)
        return Path(tuple(edges), score, math.exp(min(0.0, score - self._log_total)))

    def best_paths(self, count: int) -> list[Path]:
        """Return the `count` paths with the highest scores, the best first."""
        arriving: dict[int, list[_Partial]] = {self.start: [(0.0, None, None)]}

        def best_at(position: int) -> list[_Partial]:
            return sorted(arriving.pop(position, []), key=itemgetter(0), reverse=True)[:count]

        for start, edges in groupby(self.edges, attrgetter("start")):
            partials = best_at(start)
            for edge in edges:
                arriving.setdefault(edge.end, []).extend((p[0] + edge.score, edge, p) for p in partials)
        return [self.path(_unwound(partial)) for partial in best_at(self.end)]

    def runners_up(self, best: Sequence[Edge], count: int) -> list[Path]:
        """Return the `count` highest-scoring paths, leaving out `best`, the path that the model chose."""
        return [path for path in self.best_paths(count + 1) if path.edges != tuple(best)][:count]


def _unwound(partial: _Partial | None) -> list[Edge]:
    edges = []
    while partial is not None and partial[1] is not None:
        edges.append(partial[1])
        partial = partial[2]
    return edges[::-1]


@explains(Unigram)
class UnigramExplanation(Explanation):
    """The paths that Unigram considered for one word."""

    @property
    def model(self) -> Unigram:
        assert isinstance(self.tokenizer.model, Unigram)
        return self.tokenizer.model

    @cached_property
    def _run(self) -> tuple[list[int], list[unigram.Edge]]:
        log: list[unigram.Edge] = []
        return [0, *(end for _, end, _ in self.model.best_path(self.word, log))], log

    @property
    def cuts(self) -> list[int]:
        """The positions in the word where the tokens of the best path start and end."""
        return self._run[0]

    def between(self, start: int, end: int) -> Lattice:
        """Return the lattice from `start` to `end`, which must both be token boundaries of the best path."""
        log = self._run[1]
        first, stop = (bisect_left(log, position, key=itemgetter(0)) for position in (start, end))
        edges = [Edge(a, b, self.word[a:b], id, score) for a, b, id, score in log[first:stop] if b <= end]
        return Lattice(edges, start, end)

    def chosen(self, lattice: Lattice) -> tuple[Edge, ...]:
        """Return the edges of `lattice` that are on the model's best path."""
        cuts = self.cuts
        return tuple(
            edge
            for edge in lattice.edges
            if cuts[(at := bisect_left(cuts, edge.start))] == edge.start and cuts[at + 1] == edge.end
        )

    @cached_property
    def lattice(self) -> Lattice:
        return self.between(0, len(self.word))

    @cached_property
    def decisions(self) -> tuple[Edge, ...]:
        """The edges of the best path, before unknown characters are joined or turned into bytes."""
        return self.chosen(self.lattice)

    @property
    def best(self) -> Path:
        return self.lattice.path(self.decisions)

    def runners_up(self, count: int = 5) -> list[Path]:
        return self.lattice.runners_up(self.decisions, count)

    @property
    def summary(self) -> str:
        return f"The path with the highest total score gives {counted(len(self.ids), 'token')}."

    @cached_property
    def notes(self) -> list[str]:
        ids = self.model.vocabulary.ids
        missing = [text for text in self._parts() if text not in ids]
        if not missing:
            return []
        as_bytes = self.model.byte_fallback and self.model.unk_id not in self.ids
        fate = (
            "byte fallback then writes it as UTF-8 bytes" if as_bytes else "a run becomes one unknown token"
        )
        return [
            f"Not in the vocabulary: {listed(missing)}. Such a character scores "
            f"{unigram.UNKNOWN_PENALTY:g} below the lowest entry, and {fate}."
        ]

    def _parts(self) -> list[str]:
        return [self.word[a:b] for a, b in zip(self.cuts, self.cuts[1:], strict=False)]
