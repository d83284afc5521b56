from dataclasses import dataclass

import pytest

import tokviz
from tokviz.engine.explain import Explanation
from tokviz.views.explain.model.terminal import explanation_fields, explanation_lines
from tokviz.views.explain.model.view import explanation_view


@dataclass
class Choice:
    token: str


class NewExplanation(Explanation):
    summary = "A new model split it."

    @property
    def decisions(self):
        return [Choice(token) for token in self.tokens]


def test_an_explanation_without_a_presenter_shows_its_tokens_and_decisions():
    explanation = NewExplanation(tokviz.load("byte-bpe"), "abracadabra" * 10)
    parts = explanation_view(explanation, pages=99).payload["parts"]
    assert len(parts) > 1
    assert [token["id"] for part in parts for token in part["tokens"]] == explanation.ids
    assert explanation_lines(explanation)[1:] == ["A new model split it."]
    assert explanation_fields(explanation)["decisions"] == [{"token": token} for token in explanation.tokens]


@pytest.mark.parametrize(
    ("sample", "key"),
    [
        ("byte-bpe", "merging"),
        ("unigram", "lattice"),
        ("wordpiece", "rounds"),
        ("wordlevel-stories", "nearest"),
    ],
)
def test_a_subclass_gets_the_presenter_of_its_base_class(sample, key):
    explanation = tokviz.load(sample).explain("abracadabra")
    explanation.__class__ = type("Subclass", (type(explanation),), {})
    assert key in explanation_view(explanation).payload["parts"][0]
