"""Each model's picture, the ladder, the answer to "why not one token?", and the what-if panel."""

import json

import pytest
import tokenizers
from playwright.sync_api import expect

import tokviz
from tests.browser.contrast import assert_readable
from tests.support import ROOT
from tokviz.views.core.view import View
from tokviz.views.trace.view import export_page


def library(name):
    return tokenizers.Tokenizer.from_file(str(ROOT / f"sample_configs/{name}.json"))


@pytest.fixture
def offline(visit, tmp_path):
    """Opens a result, or a whole page, from a file: nothing can reach Python."""

    def open_file(result, **options):
        empty = View("explain/model/view", {}).to_page().partition("<main>")[0]
        html = result if isinstance(result, str) else empty + result._repr_html_()
        (tmp_path / "view.html").write_text(html, encoding="utf-8")
        page = visit("file://", **options).page
        page.goto((tmp_path / "view.html").as_uri())
        return page

    return open_file


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_bpe_player_steps_and_plays_to_the_librarys_tokens(offline):
    word, judge = "Ġunbelievable", library("byte-bpe")
    merges, tokens = (
        json.loads(judge.to_str())["model"]["merges"],
        [t.value for t in judge.model.tokenize(word)],
    )
    page = offline(tokviz.load("byte-bpe").explain(word))
    row = page.locator(".symbol-row > .symbol")
    expect(row).to_have_text(list(word))
    expect(page.locator(".winning")).to_contain_text(f"l + e has rank {merges.index(['l', 'e'])}")
    expect(page.locator(".rival").first).to_have_text(f"u + n {merges.index(['u', 'n'])}")
    expect(page.locator(".trunk > .branch > .symbol")).to_have_text(tokens)
    press(page, "Forward")
    expect(row.last).to_have_text("le")
    page.keyboard.press("ArrowLeft")
    expect(row).to_have_count(len(word))
    page.locator(".trunk > .branch > .symbol").last.click()
    expect(page.locator(".winning")).to_contain_text("ab + le")
    page.clock.install()
    press(page, "Play")
    page.clock.run_for(20_000)
    expect(row).to_have_text(tokens)
    expect(page.locator(".winning")).to_contain_text("Done.")


def test_wordpiece_shows_failed_prefixes_and_the_dead_end(offline):
    page = offline(tokviz.load("wordpiece").explain("the🤗"))
    expect(page.locator(".attempt.missed .symbol")).to_have_text(["the🤗", "##🤗"])
    expect(page.locator(".attempt.found .symbol")).to_have_text(["the"])
    expect(page.locator(".dead-end")).to_be_visible()
    press(page, "To the start")
    expect(page.locator(".attempt").filter(visible=True)).to_have_count(1)


def test_the_lattice_marks_the_path_that_is_pointed_at(offline):
    word = "▁unbelievable"
    page = offline(tokviz.load("unigram").explain(word))
    marked = page.locator(".edge.on-path > bdi")
    expect(marked).to_have_text([token.value for token in library("unigram").model.tokenize(word)])
    second = page.locator("button.path").nth(1)
    second.hover()
    assert sorted(marked.all_inner_texts()) == sorted(second.locator(".symbol").all_inner_texts())
    expect(second.locator(".share")).to_contain_text("%")


def test_wordlevel_offers_near_entries(offline):
    expect(
        offline(tokviz.load("wordlevel-stories").explain("Bibel")).locator(".nearest .symbol").first
    ).to_have_text("Bible")


def test_the_ladder_lines_bytes_up_with_letters_and_tokens(offline):
    page = offline(tokviz.ladder(tokviz.load("byte-bpe"), " 東"))
    expect(page.locator(".rung.byte")).to_have_text(["20", "E6", "9D", "B1"])
    expect(page.locator(".rung-id")).to_have_text(list(map(str, library("byte-bpe").encode(" 東").ids)))
    page.locator(".rung.byte").first.hover()
    expect(page.locator(".rung.byte-letter.lit")).to_have_text(["Ġ"])
    expect(page.locator(".rung.point.lit")).to_contain_text("space")


def test_markup_in_a_word_stays_text(offline):
    tok, text = tokviz.load("unigram"), "</script><img/src=x>"
    for result in (tok.explain(text), tokviz.why_not_one_token(tok, text)):
        page = offline(result)
        expect(page.locator(".subject")).to_have_text(text)
        expect(page.locator("img")).to_have_count(0)


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_text_passes_wcag_aa_contrast(offline, theme):
    results = [tokviz.load(name).explain("unbelievable🤗") for name in ("byte-bpe", "wordpiece", "unigram")]
    tok = tokviz.load("wordpiece")
    results += [tokviz.ladder(tok, "Hé 🤗"), tokviz.why_not_one_token(tok, "New York")]
    head = View("explain/model/view", {}).to_page().partition("<main>")[0]
    views = offline(head + "".join(result._repr_html_() for result in results), theme=theme).locator(
        ".tokviz"
    )
    expect(views).to_have_count(len(results))
    for view in views.all():
        assert_readable(view)


def test_an_exported_trace_explains_the_word_that_is_clicked(offline):
    page = offline(export_page(tokviz.load("wordpiece").trace("unbelievable tokenizers")))
    page.locator("[data-token-id]").nth(-2).click()
    expect(page.locator(".subject")).to_have_text("tokenizers")
    page.get_by_role("tab", name="Steps").click()
    expect(page.locator(".subject")).to_be_hidden()


def test_the_panels_follow_the_clicked_token(app):
    app.open().pick("byte-bpe").type("unbelievable tokenizers").section("Explain")
    subject = app.main.locator(".subject")
    expect(subject).to_have_text("unbelievable")
    app.main.locator("[data-token-id]").last.click()
    expect(subject).to_have_text("Ġtokenizers")
    app.section("Why not one token?")
    expect(app.main.locator(".gate.blocks")).to_contain_text('no entry "Ġtokenizers"')
    field = app.main.get_by_role("textbox", name="Text to ask about")
    field.fill("e to")
    field.press("Enter")
    expect(app.main.locator(".gate.blocks").first).to_contain_text(
        'ByteLevel splits it between "e" and " to"'
    )
    app.section("Ladder")
    expect(app.main.locator(".ladder")).to_contain_text("Ġ")


def test_a_huge_word_is_shown_in_parts(app):
    app.open().type("unbelievable" * 900).section("Explain")
    for name in ("byte-bpe", "unigram"):
        app.pick(name)
        view = app.main.locator(".explanation")
        expect(view.locator(".pager")).to_contain_text("Characters 0–")
        view.get_by_role("button", name="Next part").click()
        expect(view.locator(".pager")).not_to_contain_text("Characters 0–")
        assert view.locator("*").count() < 1_000


def test_what_if_edits_download_and_travel_to_other_pages(app):
    text = "Hello unbelievable"
    app.open().pick("wordpiece").type(text).section("What if").toggle("lowercase").toggle(
        "TemplateProcessing"
    )
    judge = library("wordpiece")
    judge.normalizer.lowercase = False
    expected = judge.encode(text, add_special_tokens=False).ids
    assert (
        app.token_ids(app.main.locator("[data-side=Edited]"))
        == expected
        != library("wordpiece").encode(text).ids
    )
    with app.page.expect_download() as download:
        app.main.get_by_role("button", name="Download").click()
    assert tokenizers.Tokenizer.from_file(str(download.value.path())).encode(text).ids == expected
    press(app.page, "Use on every page")
    assert app.settle().goto("Compare").chosen() == "wordpiece, edited"


def test_what_if_slides_merges_and_refuses_faulty_json(app):
    app.open().pick("byte-bpe").type("the").section("What if")
    edited = app.main.locator("[data-side=Edited] .label")
    app.main.get_by_role("slider", name="Merges kept").press("Home")
    expect(edited).to_have_text(["t", "h", "e"])
    app.main.get_by_text("Edit its JSON").click()
    field = app.main.get_by_role("textbox", name="JSON")
    field.fill('{"type": "Digit"}')
    press(app.page, "Apply")
    expect(app.main.get_by_role("alert")).to_contain_text('did you mean "Digits"?')
    expect(field).to_have_value('{"type": "Digit"}')
    field.fill('{"type": "CharDelimiterSplit", "delimiter": "h"}')
    press(app.page, "Apply")
    expect(edited).to_have_text(["t", "e"])
    app.toggle("Pre-tokenizer: ByteLevel").toggle("Pre-tokenizer: ByteLevel")
    expect(edited).to_have_text(["t", "e"])
    press(app.page, "Reset")
    expect(edited).to_have_text(library("byte-bpe").encode("the").tokens)


def test_a_click_on_a_special_token_explains_that_token(app):
    app.open().pick("wordpiece").main.locator(".tokens .token", has_text="[CLS]").click()
    expect(app.main).to_contain_text('"[CLS]" comes from no text.')
    expect(app.main.locator(".headline")).to_have_count(0)
