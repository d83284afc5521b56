"""Presents the lookup of WordLevel, with the nearest vocabulary entries for an unknown word."""

from collections.abc import Iterator
from dataclasses import asdict

from tokviz.engine.explain import (
    WordLevelExplanation,
)
from tokviz.views.elements.token_chip import Record, token_record
from tokviz.views.explain.model.base import Presenter, presenter
from tokviz.views.explain.terminal import joined


@presenter.register(WordLevelExplanation)
class WordLevelPresenter(Presenter[WordLevelExplanation]):
    def part(self, units: range, chars: range) -> Record:
        if self.explanation.found:
            return {}
        tokenizer, nearest = self.explanation.tokenizer, self.explanation.nearest
        return {"nearest": [token_record(tokenizer, n.id) | {"distance": n.distance} for n in nearest]}

    def lines(self) -> Iterator[str]:
        if nearest := self.explanation.nearest:
            yield "Nearest entries: " + ", ".join(f"{joined([n.token])} (id {n.id})" for n in nearest)

    def fields(self) -> Record:
        return super().fields() | {"nearest": list(map(asdict, self.explanation.nearest))}
