import json

import pytest
import tokenizers
from playwright.sync_api import expect

from tests.browser.contrast import assert_readable
from tests.support import ROOT
from tests.support.builders import trained_by_the_library
from tests.support.lessons import LESSONS


def library(sample):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{sample}.json"))


def lesson(app, title):
    if not app.page.url.endswith("/learn"):
        app.open("learn")
    app.page.get_by_role("tab", name=title, exact=True).click()
    return app.settle()


def press(app, name):
    app.page.get_by_role("button", name=name, exact=True).click()


def row(app, name):
    return app.page.locator(f'[data-row="{name}"] td')


def test_every_lesson_opens_with_a_readable_example_and_takes_any_text(themed_app):
    for title in LESSONS:
        views = lesson(themed_app, title).page.locator(".tokviz")
        expect(views.first).to_be_in_viewport(ratio=1)
        for view in views.all():
            assert_readable(view)
        label = "User" if title == "What a chat model really reads" else "Text"
        themed_app.page.get_by_role("textbox", name=label, exact=True).fill("<img src=x> 東京 🤗 مرحبا")
        themed_app.settle()
        expect(themed_app.main).not_to_contain_text("\ufffd")
        expect(themed_app.page.get_by_role("alert")).to_have_count(0)


def test_why_subwords_counts_three_segmentations(app):
    text = "the unbelievable cat"
    subwords = len(library("wordpiece").encode(text, add_special_tokens=False))
    expect(lesson(app, "Why subwords").type(text).page.locator(".cut-name")).to_have_text(
        ["Characters20 tokens", "Words3 tokens1 unknown", f"Subwords{subwords} tokens"]
    )
    expect(app.page.locator(".barlayer text")).to_have_text(["20", "2", str(subwords), "1"])


def test_bytes_show_their_byte_level_characters_and_ids(app):
    lesson(app, "Bytes and Ġ").type(" é")
    expect(app.page.locator(".byte-letter")).to_have_text(["Ġ", "Ã", "©"])
    expect(app.page.locator(".rung-id")).to_have_text(list(map(str, library("byte-bpe").encode(" é").ids)))
    expect(app.page.locator(".byte-cell.used")).to_have_text(["Ġ20", "©A9", "ÃC3"])


@pytest.mark.parametrize(
    ("title", "sample"), [("BPE", "byte-bpe"), ("WordPiece", "wordpiece"), ("Unigram", "unigram")]
)
def test_a_model_lesson_explains_the_clicked_word(app, title, sample):
    text = "lowest unbelievable"
    expected = library(sample).encode(text, add_special_tokens=False)
    picker = lesson(app, title).type(text).page.locator(".word-picker")
    assert app.token_ids(picker) == expected.ids
    picker.locator(".token").first.click()
    first_word = [token for token, word in zip(expected.tokens, expected.word_ids, strict=True) if word == 0]
    expect(app.page.locator(f".explanation[data-model={title}] .result .label")).to_have_text(first_word)


def test_a_lesson_takes_the_sidebars_tokenizer_if_it_suits(app):
    picker = lesson(app, "BPE").pick("sentencepiece-bpe").type("lowest").page.locator(".word-picker")
    assert (
        app.token_ids(picker) == library("sentencepiece-bpe").encode("lowest", add_special_tokens=False).ids
    )
    expect(app.pick("bpe-broken").main).to_contain_text("This is the sample byte-bpe")


def test_training_steps_through_the_librarys_merges_in_the_browser(app):
    text = "low low lower lowest newest newest 東京 東京"
    lesson(app, "Train BPE").type(text)
    press(app, "Stored")
    merges = json.loads(trained_by_the_library(text, 500).to_str())["model"]["merges"]
    for step, pair in enumerate(merges):
        tokens = trained_by_the_library(text, step).encode(text).tokens
        expect(app.page.locator(".trained-text .symbol")).to_have_text(tokens)
        expect(app.page.locator(".pairs .winner .symbol")).to_have_text(pair)
        expect(app.page.locator(".length")).to_have_text(
            f"{len(tokens)} tokens with a vocabulary of {256 + step}"
        )
        press(app, "Forward")
    expect(app.page.locator(".winning")).to_have_text("Done. No pair is left that occurs twice.")


def test_the_trained_tokenizer_downloads_and_opens_in_the_pipeline(app):
    text = "low low lower lowest newest newest"
    expected = trained_by_the_library(text, 500).encode(text).ids
    with lesson(app, "Train BPE").type(text).page.expect_download() as download:
        app.page.get_by_role("button", name="tokenizer.json").click()
    assert tokenizers.Tokenizer.from_file(str(download.value.path())).encode(text).ids == expected
    press(app, "Open in Pipeline")
    expect(app.page).to_have_title("Pipeline · tokviz")
    assert app.settle().chosen() == "trained BPE"
    assert app.token_ids(app.page.locator(".tokens")) == expected


def test_a_10_000_character_word_trains_into_a_bounded_view(app):
    lesson(app, "Train BPE").type("abc" * 3_334)
    expect(app.page.locator(".length")).to_contain_text("10,002 tokens")
    assert app.page.locator(".symbol").count() < 1_000


def test_the_template_lesson_shows_the_librarys_fields(app):
    lesson(app, "Special tokens").type("[CLS] Hello there").toggle("Pad to a multiple of 4")
    tokenizer = library("wordpiece")
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("[PAD]"), pad_to_multiple_of=4)
    expected = tokenizer.encode("[CLS] Hello there", "A friend.")
    assert 0 in expected.attention_mask
    for name in ("tokens", "ids", "type_ids", "special_tokens_mask", "attention_mask"):
        expect(row(app, name)).to_have_text(list(map(str, getattr(expected, name))))
    expect(row(app, "comes from")).to_have_text(
        ["template", "text", "template", "pair", "template", "padding"]
    )


def test_labels_follow_word_ids_by_either_rule(app):
    lesson(app, "Word labels").type("in Paris/B-LOC \u200b/B-PER")
    expected = library("wordpiece").encode(["in", "Paris", "\u200b"], is_pretokenized=True)
    assert expected.word_ids == [None, 0, 1, 1, None]
    expect(row(app, "word_ids")).to_have_text(list(map(str, expected.word_ids)))
    expect(row(app, "labels")).to_have_text(["-100", "O", "B-LOC", "-100", "-100"])
    expect(app.main).to_contain_text("gives no token, so its label is lost")
    app.page.get_by_text("Every subword", exact=True).click()
    expect(row(app, "labels")).to_have_text(["-100", "O", "B-LOC", "I-LOC", "-100"])


def test_the_lesson_on_programs_shows_each_reading_of_the_sample_folder(app):
    view = lesson(app, "One model, several programs").type("Hello there").page.locator(".tokviz").first
    for program in ("tokenizers", "transformers"):
        expect(view).to_contain_text(program)
    assert_readable(view)
    expect(app.page.get_by_role("alert")).to_have_count(0)
