"""Presents how Unigram chose a path through a word. `lattice.js` draws the payload."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property

from tokviz.engine.explain import (
    UnigramExplanation,
)
from tokviz.engine.explain.unigram import Path
from tokviz.views.elements.token_chip import Record, spelled
from tokviz.views.explain.model.base import MAX_SYMBOLS, Presenter, presenter
from tokviz.views.explain.terminal import SHOWN_LINES, joined

# A word can have thousands of edges. Those on the paths that are shown are always included.
_MAX_EDGES = 200
_RUNNERS_UP = 5


@presenter.register(UnigramExplanation)
class UnigramPresenter(Presenter[UnigramExplanation]):
    """Presents the lattice of Unigram.

    For paging, a unit is a token of the best path. Its width is the number of its characters.
    """

    part_width = 16

    @cached_property
    def starts(self) -> Sequence[int]:
        return self.explanation.cuts[:-1]

    def cumulative_widths(self) -> Sequence[int]:
        return self.explanation.cuts

    def part(self, units: range, chars: range) -> Record:
        return (
            {"lattice": _lattice(self.explanation, chars.start, chars.stop)} if self.explanation.ids else {}
        )

    def lines(self) -> Iterator[str]:
        yield "   score  probability  path"
        for path in self._paths():
            yield f"{path.score:8.2f}  {path.probability:11.4g}  {joined(path.tokens)}"
        edges, limit = self.explanation.lattice.edges, 2 * SHOWN_LINES
        shown = ", ".join(f"{joined([edge.token])} {edge.score:.1f}" for edge in edges[:limit])
        yield f"Lattice: {shown}" + " …" * (len(edges) > limit)

    def fields(self) -> Record:
        paths = [{"tokens": p.tokens, "score": p.score, "probability": p.probability} for p in self._paths()]
        return super().fields() | {
            "lattice": list(map(asdict, self.explanation.lattice.edges)),
            "paths": paths,
        }

    def _paths(self) -> list[Path]:
        return [self.explanation.best, *self.explanation.runners_up()]


def _lattice(explanation: UnigramExplanation, start: int, end: int) -> Record:
    """Return the edges and the best paths between two positions of the word."""
    if end - start > MAX_SYMBOLS:
        return {"tooMany": end - start}
    lattice, tokenizer = explanation.between(start, end), explanation.tokenizer
    best = explanation.chosen(lattice)
    paths = [lattice.path(best), *lattice.runners_up(best, _RUNNERS_UP)]
    used = dict.fromkeys(edge for path in paths for edge in path.edges)
    edges = list(used | dict.fromkeys(lattice.edges[:_MAX_EDGES]))
    numbers = {edge: number for number, edge in enumerate(edges)}

    def path_record(path: Path) -> Record:
        steps = [numbers[edge] for edge in path.edges]
        return {"edges": steps, "score": _finite(path.score), "probability": path.probability}

    return {
        "chars": list(explanation.word[start:end]),
        "edges": [
            {"stored": edge.token, **spelled(tokenizer, edge.token), "id": edge.id}
            | {"start": edge.start - start, "end": edge.end - start, "score": _finite(edge.score)}
            for edge in edges
        ],
        "hidden": len(lattice.edges) - len(edges),
        "paths": list(map(path_record, paths)),
        "pathCount": float(lattice.path_count),
    }


def _finite(score: float) -> float | None:
    """Return `score`, or None if it is infinite or NaN, which JSON cannot represent."""
    return score if math.isfinite(score) else None
