"""Explains WordLevel: the one lookup, and the most similar entries if it fails."""

from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.explain.base import Explanation, explains
from tokviz.engine.explain.wordpiece import Attempt
from tokviz.engine.models import Vocabulary, WordLevel

_COMPARED_CHARS = 200


@dataclass(frozen=True)
class Neighbour:
    """A vocabulary entry that differs from a word by `distance` inserted, deleted or replaced characters."""

    token: str
    id: int
    distance: int


def nearest_entries(vocabulary: Vocabulary, word: str, count: int = 6) -> list[Neighbour]:
    """Return the entries most like `word`, ignoring case. Entries with nothing in common are left out."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import extract

    if len(word) > _COMPARED_CHARS:
        return []
    similarity, tokens = Levenshtein.normalized_similarity, list(vocabulary.ids)
    matches = extract(word, tokens, scorer=similarity, processor=str.lower, limit=count)
    found = [(-score, Levenshtein.distance(word, token), token) for token, score, _ in matches if score]
    return [Neighbour(token, vocabulary.ids[token], distance) for _, distance, token in sorted(found)]


@explains(WordLevel)
class WordLevelExplanation(Explanation):
    """The lookup that WordLevel made for one word."""

    @property
    def found(self) -> bool:
        return self.word in self.tokenizer.model.vocabulary.ids

    @property
    def decisions(self) -> tuple[Attempt, ...]:
        if not self.ids:
            return ()
        return (Attempt(0, len(self.word), self.word, self.ids[0] if self.found else None),)

    @cached_property
    def nearest(self) -> list[Neighbour]:
        """The vocabulary entries that are most like the word, if the word was not found."""
        return [] if self.found else nearest_entries(self.tokenizer.model.vocabulary, self.word)

    @property
    def summary(self) -> str:
        if self.found:
            return "The word is in the vocabulary, so one lookup gives its id."
        return "The word is not in the vocabulary. WordLevel never splits a word, so it becomes unknown."
