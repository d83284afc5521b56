"""Adding tokens in What if, and labelling pre-split words."""

import tokenizers
from playwright.sync_api import expect

from tests.support.cli import reference

TEXT = "two gizmos and a gizmo"


def test_new_tokens_are_counted_and_survive_a_reload(app):
    library = reference("byte-bpe")
    before = len(library.encode(TEXT))
    library.add_tokens([tokenizers.AddedToken(word, single_word=True) for word in ("gizmo", "čaj")])
    ids = library.encode(TEXT).ids
    app.open().pick("byte-bpe").type(TEXT).section("What if").main.get_by_text("Add tokens").click()
    app.toggle("single_word").main.get_by_role("textbox", name="New tokens").fill("gizmo\nčaj")
    app.main.get_by_role("button", name="Add", exact=True).click()
    expect(app.main.locator(".savings")).to_contain_text("reads")
    for step in (app.settle, app.reload):
        each = step()
        cells = each.main.locator(".savings tbody tr").first.locator("td")
        expect(cells).to_contain_text([str(ids[-1]), "1", str(before - len(ids)), "single_word"])
        assert each.token_ids(each.main.locator("[data-side=Edited]")) == ids


def test_labels_are_spread_over_pre_split_words(app):
    app.open().pick("byte-bpe").type("Ada wrote")
    expect(app.page.get_by_role("tab", name="Labels")).to_have_count(0)
    app.toggle("Pre-split words").section("Labels")
    expect(app.main).to_contain_text("without their spaces")
    app.main.get_by_role("textbox", name="Labels").fill("B-PER O")
    word_ids = reference("byte-bpe").encode(["Ada", "wrote"], is_pretokenized=True).word_ids
    expected = ["B-PER", *["-100"] * (word_ids.count(0) - 1), "O", *["-100"] * (word_ids.count(1) - 1)]
    expect(app.main.locator("[data-row=labels] td")).to_have_text(expected)
