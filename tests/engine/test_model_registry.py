"""A new model needs one registered class, and nothing else in the package."""

import pytest

import tokviz
from tokviz.engine.models import MODELS, Model


class FirstLetter(Model):
    """Keeps only the first letter of each word."""

    @property
    def unknown_id(self):
        return None

    def tokenize(self, word):
        return (self.vocabulary.ids.get(word[0], 0),), (len(word.encode()),), (word[0],)


@pytest.fixture
def tok():
    MODELS.add(FirstLetter)
    model = {"type": "FirstLetter", "vocab": {"a": 0, "b": 1, "ab": 2}}
    yield tokviz.Tokenizer({"pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model})
    MODELS.classes.remove(FirstLetter)


def test_a_registered_model_works_in_every_analysis_and_view(tok):
    trace = tok.trace("ab ba")
    assert trace.encoding.ids == [0, 1]
    assert tok.explain(trace.words[0]).summary == "The FirstLetter model gives 1 token."
    results = [
        trace,
        tok.explain("ab"),
        tokviz.why_not_one_token(tok, "ab"),
        tokviz.compare(tok, "wordpiece", "ab"),
        tokviz.diagnose(tok, "ab", [2]),
        tokviz.vocabulary(tok),
        tokviz.vocabulary(tok).card(2),
    ]
    assert all("tokviz" in result._repr_html_() for result in results)
