"""Presents the vocabulary lookups of WordPiece. `attempts.js` draws the payload."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from tokviz.engine.explain import (
    WordPieceExplanation,
)
from tokviz.engine.models.wordpiece import Lookup
from tokviz.views.elements.token_chip import Record, spelled
from tokviz.views.explain.model.base import SHOWN_CHARS, Presenter, presenter
from tokviz.views.explain.terminal import joined

_SHOWN_ATTEMPTS = 12


@presenter.register(WordPieceExplanation)
class WordPiecePresenter(Presenter[WordPieceExplanation]):
    """Presents the lookups of WordPiece.

    For paging, a unit is a round: all the lookups that start at one position of the word.
    """

    @cached_property
    def _rounds(self) -> list[list[Lookup]]:
        return [list(group) for _, group in groupby(self.explanation.lookups, itemgetter(0))]

    @cached_property
    def starts(self) -> Sequence[int]:
        return [lookups[0][0] for lookups in self._rounds]

    def part(self, units: range, chars: range) -> Record:
        return {"rounds": [_round_record(self.explanation, self._rounds[n]) for n in units]} if units else {}

    def lines(self) -> Iterator[str]:
        for _, _, token, id_ in self.explanation.lookups:
            yield f"✗ {joined([token])}" if id_ is None else f"✓ {joined([token])}  id {id_}"


def _round_record(explanation: WordPieceExplanation, lookups: list[Lookup]) -> Record:
    """Return the record of one round. A long round keeps only its first and last few lookups."""
    start, word = lookups[0][0], explanation.word
    kept = lookups if len(lookups) <= _SHOWN_ATTEMPTS else lookups[:2] + lookups[3 - _SHOWN_ATTEMPTS :]
    attempts, previous = [], len(word) + 1
    for _, end, token, id_ in kept:
        text = token[:SHOWN_CHARS] + ("…" if len(token) > SHOWN_CHARS else "")
        attempt = {"stored": text, **spelled(explanation.tokenizer, text), "id": id_, "end": end}
        attempts.append({**attempt, "skipped": previous - end - 1})
        previous = end
    return {"start": start, "rest": word[start : start + 24], "left": len(word) - start, "attempts": attempts}
