import pytest
import tokenizers
from playwright.sync_api import expect

from tests.support import ROOT, hub_file
from tests.support.share import code_of, noise
from tokviz import limits
from tokviz.formats.share import unpack

TEXT = "Héllo <b>東京</b> 🤗 مرحبا"


def panel(app):
    return app.page.get_by_test_id("stPopoverBody")


def share(app):
    """Make a share link, and return it without the server's address."""
    app.page.get_by_role("button", name="Share").click()
    panel(app).get_by_role("button", name="Copy link").click()
    expect(panel(app)).to_contain_text("Copied")
    link = app.page.evaluate("navigator.clipboard.readText()")
    expect(panel(app).get_by_role("textbox", name="Link")).to_have_value(link)
    assert len(link) <= limits.MAX_LINK_CHARS
    return link.removeprefix(f"{app.url}/")


def content(link):
    return unpack(link.partition("?share=")[2])


def test_a_link_restores_tokenizer_text_options_edits_and_step(app, visit):
    app.open().pick("byte-bpe").type(TEXT).toggle("Text pair").toggle("Special tokens")
    app.section("What if").toggle("Added tokens").section("Steps")
    app.page.locator(".steps [role=tab], .steps [role=option]").filter(has_text="BPE").click()
    link = share(app)
    assert "share" not in app.page.url
    other = visit().open(link)
    assert other.chosen() == "byte-bpe"
    expect(other.editor).to_have_value(TEXT)
    expect(other.page.locator(".steps [aria-selected=true]")).to_contain_text("BPE")
    assert other.token_ids() == app.token_ids()
    assert share(other) == link
    assert content(link).edits == {"added_tokens": []}
    assert (content(link).options.paired, content(link).options.special_tokens) == (True, False)


def test_a_link_keeps_added_tokens_and_their_flags(app, visit):
    app.open().pick("byte-bpe").type("a gizmo").section("What if").main.get_by_text("Add tokens").click()
    app.toggle("lstrip").main.get_by_role("textbox", name="New tokens").fill("gizmo")
    app.main.get_by_role("button", name="Add", exact=True).click()
    expect(app.main.locator(".savings")).to_contain_text("gizmo")
    other = visit().open(share(app.settle()))
    expect(other.main.locator(".savings")).to_contain_text("lstrip")
    assert other.token_ids(other.main.locator("[data-side=Edited]"))[1:] == [5000]


def test_a_link_opens_the_explanation_of_the_clicked_word(app, visit):
    app.open().type("unbelievable snowboards")
    app.page.locator(".tokens [data-token-id]", has_text="unbeliev").click()
    expect(app.page.locator(".subject")).to_have_text("unbelievable")
    app.page.locator(".tokens [data-token-id]", has_text="board").click()
    other = visit().open(share(app.settle()))
    expect(other.page.locator(".subject")).to_have_text("snowboards")


def test_a_comparison_travels_with_its_hub_model(app, visit):
    library = tokenizers.Tokenizer.from_file(str(hub_file("gpt2")))
    link = share(app.open().goto("Compare").pick("unigram").hub("openai-community/gpt2", "b").type(TEXT))
    assert link.startswith("compare?")
    other = visit().open(link)
    assert (other.chosen(), other.chosen("b")) == ("unigram", "openai-community/gpt2")
    assert other.token_ids(other.page.locator("[data-side=b]")) == library.encode(TEXT).ids


def test_a_lesson_travels_with_its_text_and_step_but_no_other_text(app, visit):
    app.open().type("private").goto("Learn").type("private too").section("Train BPE").type("aaabdaaabac")
    app.page.get_by_role("button", name="Forward").click()
    link = share(app)
    assert "private" not in content(link).model_dump_json()
    other = visit().open(link.removeprefix("learn"))  # the link names its page, whatever the path is
    expect(other.editor).to_have_value("aaabdaaabac")
    expect(other.page.locator(".player .caption")).to_have_text("Merge 2 of 3")


def test_the_players_position_travels(app, visit):
    app.open("learn").section("BPE")
    for _ in range(2):
        app.page.get_by_role("button", name="Forward").click()
    caption = app.page.locator(".player .caption").inner_text()
    assert caption.startswith("Merge 3 of")
    expect(visit().open(share(app)).page.locator(".player .caption")).to_have_text(caption)


def test_a_search_of_the_vocabulary_travels(app, visit):
    link = code_of({"page": "vocabulary", "search": {"text": "board"}, "token_id": 134})
    link = share(app.open(f"vocabulary?share={link}"))
    assert (content(link).records["vocabulary"]["query"]["text"], content(link).token_id) == ("board", 134)


@pytest.mark.parametrize("page", ["mismatch", "check"])
def test_other_pages_have_links_too(app, visit, page):
    link = share(app.open(page).pick("unigram"))
    other = visit().open(link)
    assert other.chosen() == "unigram"
    assert content(link).page == page
    assert share(other) == link


def test_both_ends_are_told_what_could_not_travel(app, visit):
    app.open().upload(ROOT / "sample_configs" / "unigram.json", name="![x](mine).json").type(noise(20_000))
    link = share(app)
    expect(panel(app)).to_contain_text('The file "![x](mine).json" cannot travel in a link')
    expect(panel(app)).to_contain_text("The text is too long for a link")
    other = visit().open(link)
    expect(other.main).to_contain_text('made with the file "![x](mine).json"')
    expect(other.main).to_contain_text("A text was too long for the link")


def test_a_damaged_link_leaves_a_working_page(app):
    app.open(f"?share={code_of({'page': 'pipeline', 'text': TEXT})[:-9]}")
    expect(app.page.get_by_role("alert")).to_contain_text("cut short")
    assert app.type("hello").token_ids()
