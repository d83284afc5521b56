"""Presents how BPE merged a word. `merging.js` draws the payload."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from tokviz.engine.explain import (
    BpeExplanation,
)
from tokviz.engine.explain.bpe import Candidate
from tokviz.views.elements.token_chip import Record
from tokviz.views.explain.model.base import MAX_SYMBOLS, Presenter, presenter
from tokviz.views.explain.model.merge_tree import merge_tree
from tokviz.views.explain.terminal import joined

_SHOWN_RIVALS = 3
# The time and space to list the rivals of every merge grow with the square of the word's length.
_MAX_RIVAL_SYMBOLS = 300


@presenter.register(BpeExplanation)
class BpePresenter(Presenter[BpeExplanation]):
    """Presents the merges of BPE.

    For paging, a unit is a token. Its width is the number of its starting symbols. A byte token counts twice.
    """

    part_width = 26

    def cumulative_widths(self) -> Sequence[int]:
        explanation = self.explanation
        byte_ids = set(explanation.model.vocabulary.byte_ids)
        widths = [0, *accumulate(1 + (id_ in byte_ids) for id_ in explanation.symbol_ids)]
        return [widths[bound] for bound in explanation.bounds]

    def part(self, units: range, chars: range) -> Record:
        if not self.explanation.ids or self.explanation.taken_whole:
            return {}
        return {"merging": _merging(self.explanation, units.start, units.stop)}

    def lines(self) -> Iterator[str]:
        if self.explanation.taken_whole:
            return
        yield f"start       {joined(self.explanation.symbols)}"
        for merge in self.explanation.decisions:
            rivals = merge.rivals if self._lists_rivals else []
            beaten = ", ".join(f"{_pair(rival)} ({rival.rank})" for rival in rivals[:_SHOWN_RIVALS])
            more = f" and {len(rivals) - _SHOWN_RIVALS} more" * (len(rivals) > _SHOWN_RIVALS)
            yield f"rank {merge.rank:<6} {_pair(merge):<14}{f' beats {beaten}{more}' * bool(rivals)}".rstrip()

    def fields(self) -> Record:
        merges = [
            {
                **_candidate(merge),
                "rivals": list(map(_candidate, merge.rivals)) if self._lists_rivals else None,
            }
            for merge in self.explanation.decisions
        ]
        return {"symbols": self.explanation.symbols, "decisions": merges}

    @property
    def _lists_rivals(self) -> bool:
        return len(self.explanation.symbol_ids) <= _MAX_RIVAL_SYMBOLS


def _pair(candidate: Candidate) -> str:
    return f"{joined([candidate.left])} + {joined([candidate.right])}"


def _candidate(candidate: Candidate) -> Record:
    return {name: getattr(candidate, name) for name in ("left", "right", "rank", "token", "id", "place")}


def _merging(explanation: BpeExplanation, first: int, stop: int) -> Record:
    """Return the merge tree of the tokens from `first` to `stop`, with the ranks of all candidate pairs."""
    size = explanation.bounds[stop] - explanation.bounds[first]
    if size > MAX_SYMBOLS:
        return {"tooMany": size}
    run = explanation.excerpt(first, stop)
    # The player shows the candidates at each step, so it needs the rank of every pair that is ever adjacent.
    node_at = dict(enumerate(range(size)))
    ranks: dict[str, int] = {}
    for step in range(len(run.merges) + 1):
        ranks |= {f"{node_at[c.place]} {node_at[c.joint]}": c.rank for c in run.candidates(step)}
        if step < len(run.merges):
            node_at[run.merges[step].place] = size + step
    return {**merge_tree(explanation.tokenizer, run), "ranks": ranks}
