import tokenizers
from playwright.sync_api import expect

import tokviz
from tests.support import ROOT, hub_file
from tokviz.views.compare.view import PAGE_ROWS

TEXT = "Héllo, 東京 🤗 مرحبا"


def press(app, name):
    app.page.get_by_role("button", name=name, exact=True).click()


def current(app):
    return app.page.locator(".line[aria-current=true] .source")


def with_a_cased_copy_as_b(app):
    cased = tokviz.load("wordpiece").edit("normalizer.lowercase", False)
    return app.open("compare").upload(cased.to_json().encode(), "b")


def test_bert_against_gpt2(app):
    files = {"a": hub_file("bert-base-uncased"), "b": hub_file("gpt2")}
    app.open("compare").hub("google-bert/bert-base-uncased").hub("openai-community/gpt2", "b").type(TEXT)
    expect(app.page.locator(".source")).to_have_text(["Héllo", ",", "東京", "🤗", "مرحبا"])
    for side, file in files.items():
        expected = tokenizers.Tokenizer.from_file(str(file)).encode(TEXT).ids
        assert app.token_ids(app.page.locator(f"[data-side={side}]")) == expected
    expect(app.page.locator(".stage.first")).to_have_attribute("data-stage", "normalizer")
    expect(app.page.locator("[data-row]").last).to_be_in_viewport(ratio=1)
    expect(app.main).not_to_contain_text("\ufffd")

    app.page.locator("[data-side=a] .token", has_text="京").hover()
    expect(app.page.locator("[data-side=b] .token.lit .label")).to_have_text(["E4 BA", "AC"])
    expect(app.page.locator(".source .lit")).to_have_text("京")


def test_next_and_previous_find_differences_across_parts(app):
    with_a_cased_copy_as_b(app).type("One " + "the " * 3 * PAGE_ROWS + "Two and Three")
    for name, word in [
        ("Next", "One"),
        ("Next", "Two"),
        ("Next", "Three"),
        ("Previous", "Two"),
        ("Previous", "One"),
    ]:
        press(app, f"{name} difference")
        expect(current(app)).to_have_text(word)
        expect(current(app)).to_be_in_viewport()
    expect(app.page.locator(".position")).to_have_text("1 of 3")
    press(app, "Differences only")
    expect(app.page.locator(".source")).to_have_text(["One", "Two", "Three"])
    expect(app.type("all lower case").main).to_contain_text("The same ids.")


def test_the_many_bytes_of_one_emoji_wrap_inside_their_column(app):
    app.open("compare").pick("sentencepiece-bpe", "b").type("👩‍👩‍👧 a👩‍👩‍👧b")
    expect(app.page.locator(".source")).to_have_count(2)
    overflowing = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1).length"
    assert app.page.locator("[data-side=b], [data-side=b] .token").evaluate_all(overflowing) == 0


def test_swap_changes_sides(app):
    app.open("compare").sidebar.get_by_role("button", name="Swap").click()
    expect(app.page.locator(".lines .name")).to_have_text(["byte-bpe", "wordpiece"])


def test_the_saved_file_works_offline_and_keeps_text_as_text(app, tmp_path):
    text = "the </script><img src=x> One"
    with_a_cased_copy_as_b(app).type(text)
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Save as HTML").click()
    download.value.save_as(tmp_path / "saved.html")
    app.page.goto((tmp_path / "saved.html").as_uri())
    library = tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / "wordpiece.json"))
    assert app.token_ids(app.page.locator("[data-side=a]")) == library.encode(text).ids
    press(app, "Differences only")
    expect(app.page.locator(".source")).to_have_text(["One"])
    press(app, "Next difference")
    expect(current(app)).to_have_text("One")
