"""The token view and the stepper, in an exported file: the same code as in the app, with no server."""

import functools

import pytest
import tokenizers
from playwright.sync_api import expect

import tokviz
from tests.browser.contrast import assert_readable
from tests.support import tokenizer_file
from tokviz.views.trace.view import EXPORTED_PAGES, export_page

TOKENS = ".tokens .strip .token"
CUT = {"max_length": 6, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
PAD = {
    "strategy": {"Fixed": 128},
    "direction": "Right",
    "pad_to_multiple_of": None,
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "[PAD]",
}


@functools.cache
def load(name):
    return tokviz.load(tokenizer_file(name))


@functools.cache
def library(name):
    return tokenizers.Tokenizer.from_file(str(tokenizer_file(name)))


@pytest.fixture
def open_html(visit, tmp_path):
    def open_html(html, **options):
        (tmp_path / "view.html").write_text(html, encoding="utf-8")
        page = visit("http://127.0.0.1:0", **options).page
        page.goto((tmp_path / "view.html").as_uri())
        return page

    return open_html


@pytest.fixture
def draw(open_html):
    def draw(tokenizer, *texts, **options):
        tokenizer = load(tokenizer) if isinstance(tokenizer, str) else tokenizer
        return open_html(export_page(tokenizer.trace(*texts)), **options)

    return draw


def ids(page):
    return page.locator("[data-token-id]").evaluate_all("all => all.map(t => Number(t.dataset.tokenId))")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def lefts(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(n => n.getBoundingClientRect().left)")


def styles(page, selector, name):
    return page.locator(selector).evaluate_all("(all, name) => all.map(n => getComputedStyle(n)[name])", name)


def choose_step(page, stage):
    page.locator(f".step[data-stage={stage}]").last.click()


@pytest.mark.parametrize("name", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram"])
def test_every_step_draws_and_the_ids_are_the_librarys(draw, name):
    text = "Héllo, 東京 🤗 مرحبا [MASK]<s>\n\tx\u0301"
    page = draw(name, text, "a pair")
    for step in page.locator(".step").all():
        step.click()
        assert page.locator(".step-summary b").inner_text() == step.locator(".name").inner_text()
        assert "\ufffd" not in page.locator(".tokviz").inner_text()
        assert ids(page) == library(name).encode(text, "a pair").ids


def test_a_character_split_into_bytes_is_shown_once_above_them(draw):
    page = draw("gpt2", "東京🤗")
    assert texts(page, ".whole") == ["東", "京", "🤗"]
    assert " ".join(texts(page, f"{TOKENS} .label")) == "東京🤗".encode().hex(" ").upper()
    whole, chip = page.locator(".whole").first.bounding_box(), page.locator(TOKENS).first.bounding_box()
    assert whole["y"] + whole["height"] <= chip["y"]


@pytest.mark.parametrize("text", ["مرحبا بالعالم", "שלום עולם"])
def test_right_to_left_tokens_run_from_the_right(draw, text):
    page = draw("gpt2", text)
    assert ids(page) == library("gpt2").encode(text).ids
    assert lefts(page, TOKENS) == sorted(lefts(page, TOKENS), reverse=True)


def test_a_number_in_right_to_left_text_keeps_its_order(draw):
    page = draw("wordpiece", "שלום 3.1 עולם")
    first, three, point, one, last = lefts(page, "[data-word-id]")
    assert last < three < point < one < first


@pytest.mark.parametrize("text", ["مرحبا", "कि", "👩‍👧"])
def test_characters_that_shape_each_other_stay_in_one_piece_of_text(draw, text):
    assert texts(draw("gpt2", text), ".whole") == [text]


def test_a_bidi_control_cannot_reorder_its_neighbours(draw):
    page = draw("gpt2", "one \u202etwo three")
    choose_step(page, "input")
    assert "\u202e" not in page.locator(".tokviz").text_content()
    for selector in (TOKENS, ".char"):
        assert lefts(page, selector) == sorted(lefts(page, selector))


def test_invisible_characters_have_marks_and_names(draw):
    page = draw("gpt2", "\ufeffa b\u00a0c\u200bd\x1b\x01\r\n")
    marks = page.locator(".tokens .strip .mark").evaluate_all("all => all.map(m => [m.textContent, m.title])")
    assert dict(marks) == {
        "BOM": "byte order mark (U+FEFF)",
        "·": "space (U+0020)",
        "NBSP": "no-break space (U+00A0)",
        "ZWSP": "zero width space (U+200B)",
        "ESC": "escape (U+001B)",
        "U+0001": "control character (U+0001)",
        "CR": "carriage return (U+000D)",
        "↵": "line feed (U+000A)",
    }


@pytest.mark.parametrize("name", ["gpt2", "wordpiece", "sentencepiece-bpe"])
def test_the_stored_form_is_one_toggle_away(draw, name):
    page = draw(name, "the tokenizers 東")
    labels = "[data-token-id] > .label"
    assert not any(mark in "".join(texts(page, labels)) for mark in ("Ġ", "▁", "##", "<0x"))
    page.get_by_role("button", name="Stored").click()
    assert texts(page, labels) == library(name).encode("the tokenizers 東").tokens


def every_kind():
    tokenizer = load("wordpiece")
    added = {**tokenizer.config["added_tokens"][0], "id": 5000, "content": "<new>", "special": False}
    tokenizer = tokenizer.edit("added_tokens", [*tokenizer.config["added_tokens"], added])
    tokenizer = tokenizer.edit("truncation", {**CUT, "max_length": 12}).edit("padding", PAD)
    return tokenizer, "a b c d e f g\u200b h <new> 🤗 and the rest"


def test_kinds_of_token_differ_in_shape_and_not_only_in_colour(draw):
    page = draw(*every_kind())
    labels = [f"{TOKENS}.{kind} > .label" for kind in ("plain", "special", "added", "unknown", "padding")]
    shapes = [
        tuple(styles(page, label, name)[0] for name in ("borderStyle", "borderRadius")) for label in labels
    ]
    assert len(set(shapes)) == len(labels)
    assert texts(page, f"{TOKENS}.padding > .label") == ["[PAD] × 116"]
    assert texts(page, f"{TOKENS}.cut > .label") == ["·and·the·rest"]
    assert "ZWSP·" in texts(page, f"{TOKENS}.dropped > .label")


def test_an_unknown_is_known_by_its_id_even_if_written_as_its_text(draw):
    assert "☃" in library("t5-small").encode("a ☃").tokens
    page = draw("t5-small", "a ☃")
    expect(page.locator(f"{TOKENS}.unknown")).to_have_attribute("data-token-id", "2")
    assert texts(page, ".whole") == ["☃"]


def test_subwords_share_a_hue_and_a_labelled_bracket(draw):
    page = draw("bert-base-uncased", "tokenizers rock")
    assert library("bert-base-uncased").encode("tokenizers rock").word_ids == [None, 0, 0, 0, 1, None]
    *subwords, other = styles(page, f"{TOKENS}.plain > .label", "backgroundColor")
    assert len(set(subwords)) == 1
    assert other not in subwords
    assert texts(page, "[data-word-id]") == ["w0", "w1"]
    page.locator("[data-word-id='0']").hover()
    assert texts(page, f"{TOKENS}.lit > .label") == ["token", "izer", "s"]


def test_without_a_pre_tokenizer_the_view_says_why_every_word_id_is_0(draw):
    page = draw(load("sentencepiece-bpe").edit("pre_tokenizer", None), "one long word")
    expect(page.locator(".note")).to_contain_text("no pre-tokenizer")
    first, second, *_ = styles(page, f"{TOKENS}.plain > .label", "backgroundColor")
    assert first != second


def test_hover_and_focus_light_the_same_span_in_every_panel(draw):
    page = draw("bert-base-uncased", "🤗 Héllo world")
    hello = page.locator("[data-token-id='7592']")
    for point in (hello.locator(".id").hover, hello.focus):
        page.mouse.move(0, 0)
        point()
        assert "".join(texts(page, "[aria-label=Before] .lit")) == "Héllo"
        assert "".join(texts(page, "[aria-label=After] .lit")) == "hello"
    page.locator("[aria-label=Before] .char", has_text="w").hover()
    assert texts(page, f"{TOKENS}.lit > .label") == ["world"]


def test_a_step_marks_what_it_changed_and_idle_steps_are_dimmed(draw):
    page = draw("bert-base-uncased", "Héllo 東")
    assert (texts(page, "del"), texts(page, "ins")) == (["H", "é"], ["h", "e", "·", "·"])
    assert texts(page, ".step.idle .name") == ["Added tokens"]
    page.locator("summary").click()
    expect(page.locator("pre")).to_contain_text('"lowercase": true')


def test_the_last_step_marks_what_the_round_trip_lost(draw):
    page = draw("bert-base-uncased", "Hello 🤗")
    choose_step(page, "decoder")
    assert texts(page, "[aria-label=Decoded]") == ["hello"]
    assert texts(page, "[aria-label=Original] del") == ["H", "·", "🤗"]
    page = draw("gpt2", "Hello 🤗")
    choose_step(page, "decoder")
    expect(page.locator(".step-verdict")).to_contain_text("exactly")


def test_the_keyboard_reaches_tokens_and_steps(draw):
    page = draw("bert-base-uncased", "Hello world")
    for key in ["Tab"] * 9 + ["ArrowDown"] * 2:
        page.keyboard.press(key)
    expect(page.locator(".step[aria-selected=true]")).to_have_attribute("data-stage", "model")
    for key in ["Shift+Tab"] * 4 + ["ArrowRight"] * 2 + ["Enter"]:
        page.keyboard.press(key)
    assert texts(page, f"{TOKENS}.selected > .label") == ["world"]
    expect(page.locator(".detail")).to_contain_text("id 2088")


def test_only_one_part_of_a_long_text_is_in_the_dom(draw):
    text = " ".join(map(str, range(40_000)))
    page = draw("gpt2", text)
    first = ids(page)
    page.get_by_role("button", name="Next part").click()
    shown = first + ids(page)
    assert len(first) <= 500
    assert shown == library("gpt2").encode(text[:10_000]).ids[: len(shown)]
    expect(page.locator(".note")).to_contain_text(f"Only the first {EXPORTED_PAGES} of")


def test_markup_in_text_tokens_and_names_stays_text(draw):
    markup = "</script><!--<img src=x onerror=alert(1)>"
    config = load("wordpiece").config
    added = [*config["added_tokens"], {**config["added_tokens"][0], "id": 5000, "content": markup}]
    page = draw(tokviz.Tokenizer({**config, "added_tokens": added}, name=markup), markup)
    for step in page.locator(".step").all():
        step.click()
        assert page.locator("img").count() == 0
    assert texts(page, "[data-token-id='5000'] > .label") == [markup.replace(" ", "·")]
    assert markup in page.locator("h1").inner_text()


def test_notebook_outputs_on_one_page_are_independent(open_html):
    results = [load("wordpiece").trace("one"), load("byte-bpe").trace("two"), load("unigram").encode("three")]
    page = open_html("<meta charset=utf-8>" + "".join(result._repr_html_() for result in results))
    views = page.locator(".tokviz")
    assert [ids(view) for view in views.all()] == [
        library(name).encode(text).ids
        for name, text in (("wordpiece", "one"), ("byte-bpe", "two"), ("unigram", "three"))
    ]
    views.first.locator(f"{TOKENS}.plain").first.hover()
    assert [view.locator(".lit").count() > 0 for view in views.all()] == [True, False, False]


def test_no_part_is_wider_than_a_narrow_window(draw):
    page = draw("gpt2", "a" * 300 + " مرحبا 👩‍👩‍👧", size=(640, 720))
    assert page.evaluate("document.documentElement.scrollWidth") <= 640


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_passes_wcag_aa_contrast(draw, theme):
    page = draw(*every_kind(), theme=theme)
    page.locator(f"{TOKENS}.plain").first.click()
    for step in page.locator(".step").all():
        step.click()
        page.locator(f"{TOKENS}.dropped").first.hover()
        assert_readable(page.locator(".tokviz"))
