import pytest

from tests.support.apptest import open_page, shown_text
from tests.support.lessons import LESSONS
from tokviz.analysis.learn.labels import read_labelled
from tokviz.formats.sources.samples import samples
from tokviz.ui.pages.learn import inputs


def walk(at, titles=LESSONS):
    for title in titles:
        at.session_state["sections"] = {"learn": title}
        assert not at.run().exception, (title, at.exception)
        assert not [html for html in at.get("html") if 'role="alert"' in html.proto.body], shown_text(at)


@pytest.mark.parametrize(
    "sample", ["byte-bpe", "sentencepiece-bpe", "unigram", "wordlevel-stories", "bpe-broken"]
)
def test_every_lesson_works_whatever_is_in_the_sidebar(sample):
    walk(open_page("learn", a=sample))


@pytest.mark.parametrize("text", ["", " ", "\u200b", "[CLS]<|endoftext|></s>", "x" * 10_000], ids=range(5))
def test_every_lesson_takes_odd_text(text):
    at = open_page("learn")
    walk(at)
    at.session_state["texts"] = dict.fromkeys(at.session_state["texts"], text)
    walk(at)


def test_two_lessons_can_have_the_same_text_and_tokenizer():
    at = open_page("learn")
    at.session_state["texts"] = {"learn-subwords": "same", "learn-wordpiece": "same"}
    walk(at, ["Why subwords", "WordPiece", "Why subwords"])


def test_a_slash_starts_a_label_only_before_a_capital():
    assert read_labelled("and/or 1/2/NUM //SYM Ada/B-PER") == (
        ["and/or", "1/2", "/", "Ada"],
        ["O", "NUM", "SYM", "B-PER"],
    )


def test_the_code_on_the_page_runs_with_transformers():
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(samples()[0].path))
    assert tokenizer.tokenize("in Paris") == ["in", "par", "##is"]
    names = {"tokenizer": tokenizer, "words": ["in", "Paris"], "word_labels": [0, 5]}
    exec(inputs._CODE, names)
    assert names["labels"] == [-100, 0, 5, -100, -100]
