import csv
import json

import tokenizers
from playwright.sync_api import expect

from tests.browser.contrast import assert_readable
from tests.support import DATA, ROOT


def library(name="wordpiece"):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json"))


def chosen_step(app):
    return app.page.locator(".step[aria-selected=true]")


def download(app, label):
    with app.page.expect_download() as started:
        app.main.get_by_role("button", name=label).click()
    return started.value.path().read_text(encoding="utf-8-sig")


def test_an_uploaded_tokenizer_is_stepped_through(app):
    app.open().upload(DATA / "starter" / "wordpiece-opcodes.txt").type("push mov MOV")
    expect(app.page.locator("[data-token-id] > .label")).to_have_text(
        ["[CLS]", "push", "mov", "[UNK]", "[SEP]"]
    )
    app.page.locator(".step[data-stage=pre_tokenizer]").click()
    expect(app.page.locator("[aria-label=After] .piece")).to_have_text(["push", "mov", "MOV"])


def test_tokens_follow_typing_and_the_step_survives_edits_and_page_switches(app):
    app.open().page.locator(".step[data-stage=model]").click()
    app.editor.fill("")
    app.editor.press_sequentially("Typing quickly, 123", delay=15)
    expect(app.page.locator("[data-token-id] > .id")).to_have_text(
        list(map(str, library().encode("Typing quickly, 123").ids))
    )
    expect(chosen_step(app)).to_have_attribute("data-stage", "model")
    app.pick("byte-bpe").goto("Compare").goto("Pipeline")
    expect(chosen_step(app)).to_have_attribute("data-stage", "model")


def test_hover_and_stepping_send_nothing_to_the_server(app):
    sent = []
    app.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    app.open().page.locator(".step").first.wait_for()
    before = len(sent)
    app.page.locator(".step").first.click()
    for key in ("ArrowDown", "ArrowDown", "End"):
        app.page.keyboard.press(key)
    app.page.get_by_role("button", name="Back a step").click()
    app.page.get_by_role("button", name="Stored").click()
    app.page.locator("[data-token-id]").nth(1).hover()
    app.settle()
    expect(chosen_step(app)).to_have_attribute("data-stage", "post_processor")
    assert len(sent) == before > 0


def test_a_long_text_is_fetched_in_parts_and_the_view_follows_an_edit(app):
    text = " ".join(map(str, range(3_000)))
    expected = library().encode(text).ids
    first = app.open().type(text).token_ids()
    app.page.get_by_role("button", name="Next part").click()
    expect(app.page.locator(".pager")).not_to_contain_text("Characters 0–")
    shown = first + app.token_ids()
    assert len(first) < len(shown) < len(expected)
    assert shown == expected[: len(shown)]
    app.editor.press("Control+End")
    app.editor.press_sequentially(" end")
    expect(app.page.locator("[data-token-id] > .label").nth(-2)).to_have_text("end")
    assert app.token_ids()[-5:] == library().encode(f"{text} end").ids[-5:]


def test_ids_are_copied_and_pasted_ids_are_decoded(app):
    expected = library().encode("copy these").ids
    app.open().type("copy these").page.get_by_role("button", name="Copy ids").click()
    assert json.loads(app.page.evaluate("navigator.clipboard.readText()")) == expected
    pasted = library().encode("something else").ids
    app.section("Decode ids").page.get_by_role("textbox", name="Ids").fill(f"tensor([{[*pasted, 999_999]}])")
    expect(app.main.get_by_test_id("stCode")).to_have_text(library().decode(pasted))
    expect(app.main).to_contain_text("Skipped id 999999")


def test_all_ids_of_a_text_in_several_parts_are_copied(app):
    text = " ".join(map(str, range(3_000)))
    app.open().type(text).section("Table and export").page.get_by_role("button", name="Copy all ids").click()
    assert json.loads(app.page.evaluate("navigator.clipboard.readText()")) == library().encode(text).ids


def test_the_encoding_and_the_trace_are_downloaded(app):
    expected = library().encode("Héllo =1+1")
    app.open().type("Héllo =1+1").section("Table and export")
    assert json.loads(download(app, "JSON"))["word_ids"] == expected.word_ids
    assert [int(row["id"]) for row in csv.DictReader(download(app, "CSV").splitlines())] == expected.ids
    html = download(app, "Trace as HTML")
    app.page.goto("about:blank")
    app.page.set_content(html)
    assert app.token_ids(app.page) == expected.ids


def test_the_table_offers_only_the_csv_that_keeps_formulas_as_text(app):
    app.open().type("=1+1").section("Table and export").main.get_by_test_id("stDataFrame").hover()
    expect(app.main.get_by_role("button", name="Search")).to_be_visible()
    expect(app.main.get_by_role("button", name="CSV")).to_have_count(1)


def test_overflow_windows_are_listed(app):
    text = "one two three four five six seven eight nine ten"
    reference = library()
    reference.enable_truncation(8)
    app.open().type(text).sidebar.get_by_role("button", name="Truncation and padding").click()
    app.page.get_by_text("Custom").first.click()
    app.settle().page.keyboard.press("Escape")
    app.section("Table and export").toggle("Show overflow windows")
    assert json.loads(download(app, "JSON"))["ids"] == reference.encode(text).overflowing[0].ids


def test_a_doubled_bos_is_pointed_out(app):
    app.open().pick("sentencepiece-bpe").type("<s>Hello")
    expect(app.main).to_contain_text('"<s>" is doubled')
    app.toggle("Special tokens")
    expect(app.main).not_to_contain_text("is doubled")


def test_the_first_screen_is_readable_and_accessible(themed_app):
    app = themed_app.open()
    expect(app.page.locator(".step").last).to_be_in_viewport(ratio=1)
    for step in app.page.locator(".step").all():
        step.click()
        assert_readable(app.page.locator(".tokviz"))


def test_every_token_of_a_paragraph_is_drawn_after_an_edit_at_its_end(app):
    text = "A sentence of some plain words. " * 30
    app.open().type(text).editor.press_sequentially("end")
    expected = list(map(str, library().encode(f"{text}end").ids))
    expect(app.page.locator("[data-token-id] > .id")).to_have_text(expected)
    expect(app.page.locator("[data-token-id]").nth(-2)).to_be_in_viewport()
    expect(app.page.locator("[aria-label=After]")).to_contain_text("end")


def test_a_clicked_token_opens_its_card(app):
    token_id = library().token_to_id("two")
    app.open().type("one two").page.locator(f"[data-token-id='{token_id}']").click()
    app.settle().page.get_by_role("button", name="Open in Vocabulary").click()
    expect(app.page).to_have_title("Vocabulary · tokviz")
    expect(app.main.locator(f"[data-token-id='{token_id}']").first).to_be_visible()
