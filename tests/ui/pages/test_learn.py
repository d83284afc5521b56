import pytest

from tests.support.apptest import open_page, shown_text, view_payloads, workspace_of
from tests.support.builders import trained_by_the_library
from tests.support.cli import reference
from tests.support.lessons import LESSONS
from tests.support.tiers import marked
from tokviz.analysis.learn.labels import read_labelled
from tokviz.formats.sources.samples import samples
from tokviz.ui.pages.learn import inputs
from tokviz.ui.widgets.editor import OWN

TEXT = "Unsinkable boats leave"


def walk(at, titles=LESSONS):
    for title in titles:
        workspace_of(at).sections = {"learn": title}
        assert not at.run().exception, (title, at.exception)
        assert not [html for html in at.get("html") if 'role="alert"' in html.proto.body], shown_text(at)
        assert 'class="tv-lesson"' in "".join(html.proto.body for html in at.get("html")), title


def first_view(title, **texts):
    at = open_page("learn", a="wordpiece")
    workspace_of(at).texts = {f"learn-{key}": text for key, text in texts.items()}
    walk(at, [title])
    return view_payloads(at)[0]


def ids(records):
    return [record["id"] for record in records]


@pytest.mark.parametrize(
    ("title", "sample"), [("BPE", "byte-bpe"), ("WordPiece", "wordpiece"), ("Unigram", "unigram")]
)
def test_a_lesson_on_a_model_shows_the_librarys_tokens(title, sample):
    view = first_view(title, **{title.lower(): TEXT})
    assert ids(view["tokens"]) == reference(sample).encode(TEXT, add_special_tokens=False).ids


def test_the_lesson_on_subwords_counts_the_words_and_the_librarys_tokens():
    expected = reference("wordpiece").encode(TEXT, add_special_tokens=False).ids
    _, words, subwords = first_view("Why subwords", subwords=TEXT)["rows"]
    assert (words["count"], subwords["count"], ids(subwords["tokens"])) == (3, len(expected), expected)


def test_the_lesson_on_special_tokens_shows_the_librarys_pair():
    view = first_view("Special tokens", **{"template": TEXT, "template-pair": "Yes."})
    assert ids(view["tokens"]) == reference("wordpiece").encode(TEXT, "Yes.").ids


def test_the_lesson_on_labels_gives_each_label_to_the_first_token_of_its_word():
    expected = reference("wordpiece").encode(["in", "Paris"], is_pretokenized=True)
    view = first_view("Word labels", labels="in Paris/B-LOC")
    assert (ids(view["tokens"]), expected.word_ids) == (expected.ids, [None, 0, 1, 1, None])
    assert [cell["text"] for cell in view["rows"][-1]["cells"]] == ["-100", "O", "B-LOC", "-100", "-100"]


def test_the_lesson_on_training_learns_the_librarys_tokens():
    text = "low lower lowest slow slower"
    learned = {token["stored"] for token in first_view("Train BPE", training=text)["vocabulary"]}
    assert learned == set(trained_by_the_library(text, 500).get_vocab())


@pytest.mark.parametrize(
    "sample", ["byte-bpe", *marked("slow", "sentencepiece-bpe", "unigram", "wordlevel-stories", "bpe-broken")]
)
def test_every_lesson_works_whatever_is_in_the_sidebar(sample):
    walk(open_page("learn", a=sample))


@pytest.mark.slow
@pytest.mark.parametrize("text", ["", " ", "\u200b", "[CLS]<|endoftext|></s>", "x" * 10_000], ids=range(5))
def test_every_lesson_takes_odd_text(text):
    at = open_page("learn")
    walk(at)
    editors = [name.removeprefix(OWN) for name in at.session_state["tokviz.ui.session.draft.Drafts"]]
    assert sum(name.startswith("learn-") for name in editors) == 11
    workspace_of(at).texts = dict.fromkeys(editors, text)
    walk(at)


def test_two_lessons_can_have_the_same_text_and_tokenizer():
    at = open_page("learn")
    workspace_of(at).texts = {"learn-subwords": "same", "learn-wordpiece": "same"}
    walk(at, ["Why subwords", "WordPiece", "Why subwords"])


@pytest.mark.parametrize(
    ("text", "words", "labels"),
    [
        ("and/or 1/2/NUM //SYM Ada/B-PER", "and/or 1/2 / Ada", "O NUM SYM B-PER"),
        ("in Paris/B-LOC.", "in Paris .", "O B-LOC O"),
        ("Ada/B-PER's (Rome/B-LOC,Oslo/B-LOC)!", "Ada 's ( Rome , Oslo )!", "B-PER O O B-LOC O B-LOC O"),
        ("TCP/IP and I/O by AC/DC/B-ORG", "TCP/IP and I/O by AC/DC", "O O O O B-ORG"),
        ("TCP/IP", "TCP/IP", "O"),
        ("I/O saw/O Paris/CITY .", "I saw Paris .", "O O CITY O"),
        ("the U.S./B-LOC Up/B-creative-work", "the U.S. Up", "O B-LOC B-creative-work"),
    ],
)
def test_a_slash_starts_a_label_only_before_a_tag(text, words, labels):
    assert read_labelled(text) == (words.split(), labels.split())


@pytest.mark.slow
def test_the_code_on_the_page_runs_with_transformers():
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(samples()[0].path))
    assert tokenizer.tokenize("in Paris") == ["in", "par", "##is"]
    names = {"tokenizer": tokenizer, "words": ["in", "Paris"], "word_labels": [0, 5]}
    exec(inputs._CODE, names)
    assert names["labels"] == [-100, 0, 5, -100, -100]


@pytest.mark.parametrize(
    ("sample", "lesson", "described"),
    [
        ("tekken", "BPE", "Byte BPE as in mistral-common"),
        ("spm-model", "Unigram", "Unigram as in sentencepiece"),
    ],
)
def test_another_runtimes_model_has_its_usual_name_and_suits_that_lesson(sample, lesson, described):
    shown = shown_text(open_page("learn", a=sample, sections={"learn": lesson}))
    assert described in shown and f"This is {sample}, from the sidebar" in shown
