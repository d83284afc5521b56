"""Explains WordPiece: every lookup of the longest-match search."""

from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.explain.base import Explanation, explains
from tokviz.engine.models import WordPiece
from tokviz.engine.models.wordpiece import Lookup
from tokviz.errors import counted, quote


@dataclass(frozen=True)
class Attempt:
    """One search for `word[start:end]` in the vocabulary, written as `token`, such as `##ing`.

    `id` is None if the vocabulary lacks the token.
    """

    start: int
    end: int
    token: str
    id: int | None


@explains(WordPiece)
class WordPieceExplanation(Explanation):
    """The lookups that WordPiece made for one word."""

    @property
    def model(self) -> WordPiece:
        assert isinstance(self.tokenizer.model, WordPiece)
        return self.tokenizer.model

    @cached_property
    def lookups(self) -> list[Lookup]:
        log: list[Lookup] = []
        if self.word:
            self.model.tokenize(self.word, log)
        return log

    @cached_property
    def decisions(self) -> tuple[Attempt, ...]:
        """Every lookup, in order. In a long word, prefixes that are too long to match are not tried."""
        return tuple(Attempt(*lookup) for lookup in self.lookups)

    @cached_property
    def stuck_at(self) -> int | None:
        """The position in the word at which no token matched, or None. The whole word is then unknown."""
        if self.model.is_too_long(self.word) or not self.word:
            return None
        matched = next((end for _, end, _, id in reversed(self.lookups) if id is not None), 0)
        return matched if matched < len(self.word) else None

    @property
    def summary(self) -> str:
        if self.model.is_too_long(self.word):
            return (
                f"The word has {counted(len(self.word), 'character')}, and max_input_chars_per_word is "
                f"{self.model.max_input_chars_per_word:,}: it becomes unknown without a lookup."
            )
        if self.stuck_at is not None:
            prefix = self.model.continuing_subword_prefix if self.stuck_at else ""
            lost = ", and the earlier matches are thrown away" if self.stuck_at else ""
            shortest = quote(prefix + self.word[self.stuck_at])
            return f"Not even {shortest} is in the vocabulary, so the whole word becomes unknown{lost}."
        if len(self.ids) == 1:
            return "The whole word is in the vocabulary, so the first lookup finds it."
        return f"Taking the longest match each time gives {counted(len(self.ids), 'token')}."
