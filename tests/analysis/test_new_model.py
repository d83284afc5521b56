"""A model that the analyses have never heard of works in all of them, and nothing false is said about it."""

from typing import ClassVar

import pytest

import tokviz
from tokviz.analysis.reachability.search import reach
from tokviz.engine.models import Model, Vocabulary


class Characters(Model):
    """One token for each character. The vocabulary lists (token, score), as SentencePiece's does."""

    type: ClassVar[str] = "Characters"
    unknown_id: ClassVar[None] = None

    @property
    def vocabulary(self):
        return Vocabulary({token: id for id, (token, _) in enumerate(self.vocab)})

    def tokenize(self, word):
        return (
            [self.vocabulary.ids.get(char, 0) for char in word],
            [len(char.encode()) for char in word],
            list(word),
        )


@pytest.fixture
def tok():
    vocab = [["a", -1.0], ["b", -2.0], ["ab", -3.0]]
    base = tokviz.Tokenizer({"model": {"type": "Unigram", "vocab": vocab}})
    return base.with_parts(
        model=Characters.model_construct(vocab=vocab, dialect=base.dialect, keys=("model",))
    )


def test_the_vocabulary_has_its_scores(tok):
    assert [(row.token, row.score, row.rank) for row in tokviz.vocabulary(tok)] == [
        ("a", -1, None),
        ("b", -2, None),
        ("ab", -3, None),
    ]


def test_an_entry_that_is_not_chosen_is_explained_by_the_result(tok):
    assert tokviz.why_not_one_token(tok, "ab").checks[-1].message == 'Characters encodes "ab" as ["a", "b"].'


def test_no_proof_is_borrowed_from_another_model(tok):
    assert reach(tok, 0).verdict == "reached"
    assert reach(tok, 2).verdict == "none found"
