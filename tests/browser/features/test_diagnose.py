import json

import tokenizers
from playwright.sync_api import expect

from tests.browser.contrast import assert_readable
from tests.support import ROOT


def ids_of(name, text):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json")).encode(text).ids


def paste(app, ids):
    app.page.get_by_role("textbox", name="Ids from elsewhere").fill(str(ids))
    return app.settle()


def click(app, name):
    app.page.get_by_role("button", name=name).first.click()
    return app.settle()


def test_the_page_opens_on_a_worked_example_and_offers_more(themed_app):
    app = themed_app.open("mismatch")
    expect(app.main.locator(".hypothesis.best")).to_be_in_viewport()
    assert_readable(app.page.locator(".tokviz"))
    click(app, "Worked examples").page.get_by_role("menuitem", name="A chat prompt has BOS twice").click()
    expect(app.page.get_by_text("A chat prompt has BOS twice")).to_be_hidden()
    expect(app.main.locator(".diagnose-verdict")).to_contain_text("double-bos")
    expect(app.main).to_contain_text('"<s>" is doubled')
    expect(app.goto("Compare").main).to_contain_text('"<s>" is doubled')


def test_pasted_ids_are_aligned_explained_and_replayed(app):
    text = "The Ferry 東京"
    theirs = ids_of("byte-bpe", text.lower())
    paste(app.open("mismatch").pick("byte-bpe").type(text), f"tensor([{theirs}])")
    expect(app.main.locator(".diagnose-verdict")).to_contain_text("Cause: lowercase")
    assert app.token_ids(app.main.locator(".diagnose-side.ours")) == ids_of("byte-bpe", text)
    assert app.token_ids(app.main.locator(".diagnose-side.theirs")) == theirs
    expect(app.main.locator(".chars")).to_have_text(["東", "京"])

    click(app, "Open the replay in the stepper")
    expect(app.main.locator(".step[data-stage=normalizer]")).to_contain_text("Lowercase")
    assert app.token_ids() == theirs
    click(app, "Continue on the Pipeline page")
    expect(app.page).to_have_title("Pipeline · tokviz")
    expect(app.main.locator("[data-token-id] > .id")).to_have_text(list(map(str, theirs)))
    click(app.goto("Mismatch"), "Back to the case")
    expect(app.main.locator(".diagnose-verdict")).to_contain_text("Cause: lowercase")


def test_bad_and_unexplained_ids_get_a_message(app):
    paste(app.open("mismatch").type("the boat"), "tensor([1, 2, ..., 9])")
    expect(app.main).to_contain_text("was shortened")
    paste(app, ids_of("unigram", "the boat"))
    expect(app.main).to_contain_text('another vocabulary: "unigram" gives exactly these.')


def test_the_real_library_confirms_the_ids(app):
    app.open("mismatch").section("Second opinion")
    expect(app.main).to_contain_text(f"confirmed by tokenizers {tokenizers.__version__}")


def test_the_ids_that_were_read_are_shown_and_one_of_several_lists_can_be_chosen(app):
    ids = ids_of("wordpiece", "hello")
    paste(app.open("mismatch").type("hello"), f'{{"count": 3, "tokens": {ids}}}')
    expect(app.main).to_contain_text(f"Read 3 ids from tokens: {ids}")
    paste(app, f"prompt_token_ids={ids}, token_ids=[7]")
    expect(app.main.locator(".diagnose-verdict")).to_have_count(0)
    app.main.get_by_role("combobox", name="Which one do you mean?").click()
    app.page.get_by_role("option", name="from token_ids").click()
    assert app.settle().token_ids(app.main.locator(".diagnose-side.theirs")) == [7]


def test_a_tie_is_settled_on_the_page_and_the_case_stays(themed_app):
    app = themed_app.open("mismatch").pick("byte-bpe").type("The boat")
    paste(app, ids := ids_of("byte-bpe", " The boat"))
    expect(app.main.locator(".diagnose-verdict")).to_contain_text("tied with leading-space-merged")
    assert_readable(app.page.locator(".tokviz"))
    text = json.loads(app.main.locator(".separating-text").inner_text())
    app.page.get_by_role("textbox", name="Ids for the separating text").fill(
        str(ids_of("byte-bpe", " " + text))
    )
    expect(app.main.locator(".diagnose-verdict")).to_contain_text("Cause: leading-space-merged")
    assert app.settle().token_ids(app.main.locator(".diagnose-side.theirs")) == ids
