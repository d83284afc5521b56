"""The view of `tok.explain(...)`: `show(explanation_view(tok.explain("Ġtokens")), key=...)`.

A long word is drawn a part at a time, cut between its tokens. `static/explanation.js` draws the payload.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, groupby
from operator import itemgetter

from tokviz.engine.explain import (
    BpeExplanation,
    Explanation,
    UnigramExplanation,
    Untouched,
    WordLevelExplanation,
    WordPieceExplanation,
)
from tokviz.engine.explain.bpe import MergeRun
from tokviz.engine.explain.unigram import Path
from tokviz.engine.models.wordpiece import Lookup
from tokviz.engine.tokenizer import Tokenizer
from tokviz.views.core.paging import NOTEBOOK_PAGES, chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, spelled, token_record

# What fits across a page: starting symbols, characters of a lattice, and matches of WordPiece.
_PART_SYMBOLS, _PART_CHARS, _PART_MATCHES = 26, 16, 6
# A word that is only this much longer is squeezed in whole.
_SQUEEZED = 8
# One token can be made of thousands of symbols, or fit a lattice in thousands of places.
_MOST_SYMBOLS, _MOST_EDGES = 300, 200
_SHOWN_CHARS, _SHOWN_TOKENS, _SHOWN_ATTEMPTS, _RUNNERS_UP = 60, 16, 12, 5


def explanation_view(explanation: Explanation, *, page: object = 0, pages: int = 1) -> View:
    """`pages` parts from `page` on. In the app, pass the view's state: `page=view_state(key).get("page")`."""
    return ExplanationViews(explanation).view(page=page, pages=pages)


def notebook_view(explanation: Explanation) -> View:
    return explanation_view(explanation, pages=4 * NOTEBOOK_PAGES)


def merge_tree(tokenizer: Tokenizer, run: MergeRun) -> Record:
    """What `static/merge_tree.js` draws: token records, first the `leaves` and then one for each merge.

    A merge has its `rank` and the numbers of its two `children`.
    """
    nodes = [_symbol(tokenizer, id_) for id_ in run.ids]
    standing = dict(enumerate(range(len(nodes))))
    for merge in run.merges:
        children = [standing[merge.place], standing.pop(merge.joint)]
        standing[merge.place] = len(nodes)
        nodes.append({**_symbol(tokenizer, merge.id), "rank": merge.rank, "children": children})
    return {"nodes": nodes, "leaves": len(run.ids)}


class ExplanationViews:
    """Views of one explanation. What concerns the whole word is worked out once, for all of its parts."""

    def __init__(self, explanation: Explanation) -> None:
        self.explanation, self._tokenizer = explanation, explanation.tokenizer

    def view(self, *, page: object = 0, pages: int = 1) -> View:
        return View("explain/model/view", self.payload(page=page, pages=pages), "How a word was cut")

    def payload(self, *, page: object = 0, pages: int = 1) -> Record:
        explanation = self.explanation
        total = len(self._breaks) - 1
        return {
            "model": None if isinstance(explanation, Untouched) else self._tokenizer.model.type,
            "byteLevel": self._tokenizer.byte_level,
            "summary": explanation.summary,
            "notes": explanation.notes,
            "pages": max(total, 1),
            "parts": [self._part(number) for number in chosen_pages(max(total, 1), page, pages)],
        }

    def page_at(self, position: int) -> int:
        """The part that holds a character of the word."""
        unit = bisect_right(self._starts, position) - 1
        return max(0, min(bisect_right(self._breaks, unit), len(self._breaks) - 1) - 1)

    @cached_property
    def _rounds(self) -> list[list[Lookup]]:
        assert isinstance(self.explanation, WordPieceExplanation)
        return [list(group) for _, group in groupby(self.explanation.lookups, itemgetter(0))]

    @cached_property
    def _starts(self) -> Sequence[int]:
        """Where each unit begins in the word. A part is a run of units: tokens, edges or matches."""
        if isinstance(self.explanation, UnigramExplanation):
            return self.explanation.cuts[:-1]
        if isinstance(self.explanation, WordPieceExplanation):
            return [lookups[0][0] for lookups in self._rounds]
        return [start for start, _ in self.explanation.spans]

    @cached_property
    def _breaks(self) -> list[int]:
        """The unit at which each part begins, and the end of the last."""
        explanation = self.explanation
        if isinstance(explanation, BpeExplanation):
            wide = set(explanation.model.vocabulary.byte_ids)
            widths = [0, *accumulate(1 + (id_ in wide) for id_ in explanation.symbol_ids)]
            return self._packed([widths[bound] for bound in explanation.bounds], _PART_SYMBOLS)
        if isinstance(explanation, UnigramExplanation):
            return self._packed(explanation.cuts, _PART_CHARS)
        return self._packed(range(len(self._starts) + 1), _PART_MATCHES)

    def _packed(self, bounds: Sequence[int], room: int) -> list[int]:
        """Fill each part, but end it before a space if there is one."""
        spelling, word, last = self._tokenizer.spelling, self.explanation.word, len(bounds) - 1
        spaces = {" ", spelling.space_marker, "Ġ" if spelling.byte_level else " "}
        room += _SQUEEZED * (bounds[-1] <= room + _SQUEEZED)
        breaks = [0]
        while (first := breaks[-1]) < last:
            stop = max(first + 1, bisect_right(bounds, bounds[first] + room) - 1)
            if stop < last:
                stop = next((n for n in range(stop, first, -1) if word[self._starts[n]] in spaces), stop)
            breaks.append(stop)
        return breaks

    def _part(self, page: int) -> Record:
        explanation = self.explanation
        first, stop = self._breaks[page : page + 2] if len(self._breaks) > 1 else (0, 0)
        start = self._starts[first] if first else 0
        end = self._starts[stop] if stop < len(self._starts) else len(explanation.word)
        record = {
            "page": page,
            "start": start,
            "label": f"Characters {start:,}–{end:,} of {len(explanation.word):,}",
        }
        record |= self._text(start, end) | self._tokens(start, end)
        if isinstance(explanation, BpeExplanation) and explanation.ids and not explanation.taken_whole:
            record["merging"] = _merging(explanation, first, stop)
        elif isinstance(explanation, UnigramExplanation) and explanation.ids:
            record["lattice"] = _lattice(explanation, start, end)
        elif isinstance(explanation, WordPieceExplanation) and stop:
            record["rounds"] = [_round(explanation, lookups) for lookups in self._rounds[first:stop]]
        elif isinstance(explanation, WordLevelExplanation) and not explanation.found:
            record["nearest"] = [
                {**token_record(self._tokenizer, entry.id), "distance": entry.distance}
                for entry in explanation.nearest
            ]
        return record

    def _text(self, start: int, end: int) -> Record:
        word, end = self.explanation.word, min(end, start + _SHOWN_CHARS)
        before, after = "…" * (start > 0), "…" * (end < len(word))
        reading = self._tokenizer.spelling.read(word[start:end]).data.decode(errors="ignore")
        return {"word": before + word[start:end] + after, "reading": before + reading + after}

    def _tokens(self, start: int, end: int) -> Record:
        explanation, tokenizer = self.explanation, self._tokenizer
        first = bisect_right(explanation.spans, start, key=itemgetter(1))
        stop = bisect_right(explanation.spans, end - 1, key=itemgetter(0))
        if len(self._breaks) <= 2:
            first, stop = 0, len(explanation.ids)
        ids, untouched = explanation.ids[first:stop], isinstance(explanation, Untouched)
        records = [
            token_record(tokenizer, id_, explanation.word if untouched else None, index=index)
            for index, id_ in enumerate(ids[: 4 * _SHOWN_TOKENS], first)
        ]
        return {"tokens": records, "more": len(ids) - len(records)}


def _symbol(tokenizer: Tokenizer, id_: int) -> Record:
    return token_record(tokenizer, id_, tokenizer.model.vocabulary.tokens[id_])


def _merging(explanation: BpeExplanation, first: int, stop: int) -> Record:
    size = explanation.bounds[stop] - explanation.bounds[first]
    if size > _MOST_SYMBOLS:
        return {"tooMany": size}
    run = explanation.excerpt(first, stop)
    # The rank of every pair of nodes that are ever neighbours, from which the player shows the candidates.
    standing = dict(enumerate(range(size)))
    ranks: dict[str, int] = {}
    for step in range(len(run.merges) + 1):
        ranks |= {f"{standing[c.place]} {standing[c.joint]}": c.rank for c in run.candidates(step)}
        if step < len(run.merges):
            standing[run.merges[step].place] = size + step
    return {**merge_tree(explanation.tokenizer, run), "ranks": ranks}


def _round(explanation: WordPieceExplanation, lookups: list[Lookup]) -> Record:
    """The lookups from one position. Of a long run of misses, the first and the last few are kept."""
    start, word = lookups[0][0], explanation.word
    kept = lookups if len(lookups) <= _SHOWN_ATTEMPTS else lookups[:2] + lookups[3 - _SHOWN_ATTEMPTS :]
    attempts, previous = [], len(word) + 1
    for _, end, token, id_ in kept:
        text = token[:_SHOWN_CHARS] + ("…" if len(token) > _SHOWN_CHARS else "")
        attempt = {"stored": text, **spelled(explanation.tokenizer, text), "id": id_, "end": end}
        attempts.append({**attempt, "skipped": previous - end - 1})
        previous = end
    return {"start": start, "rest": word[start : start + 24], "left": len(word) - start, "attempts": attempts}


def _lattice(explanation: UnigramExplanation, start: int, end: int) -> Record:
    if end - start > _MOST_SYMBOLS:
        return {"tooMany": end - start}
    lattice, tokenizer = explanation.between(start, end), explanation.tokenizer
    best = explanation.chosen(lattice)
    paths = [lattice.path(best), *lattice.runners_up(best, _RUNNERS_UP)]
    used = dict.fromkeys(edge for path in paths for edge in path.edges)
    edges = list(used | dict.fromkeys(lattice.edges[:_MOST_EDGES]))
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
    return score if math.isfinite(score) else None
