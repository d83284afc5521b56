"""Decoding in the app: the stream player, the decoder steps, round trips, and the diagnosis of a text."""

from playwright.sync_api import expect

from tests.support.cli import reference


def test_ids_are_played_as_a_stream_and_stepped_through_the_decoders(app):
    ids = reference("sentencepiece-bpe").encode("a 東 cat", add_special_tokens=False).ids
    app.open().pick("sentencepiece-bpe").section("Decode ids")
    app.page.get_by_role("textbox", name="Ids").fill(str(ids))
    streamed, alone = (app.page.get_by_role("group", name=name) for name in ("The stream", "Each id alone"))
    expect(streamed).to_have_text("a·東·cat")
    expect(alone).not_to_contain_text("東")
    assert app.token_ids(app.page.locator(".stream-table")) == ids
    expect(app.page.locator(".stream-table")).to_contain_text("The Strip decoder")
    expect(app.main.get_by_role("columnheader", name="Bytes held back")).to_be_visible()
    for name in ("To the start", "Forward"):
        app.page.get_by_role("button", name=name).click()
    expect(streamed).to_have_text("a")
    app.page.get_by_role("button", name="Decoder steps").click()
    app.page.locator(".decode .step", has_text="ByteFallback").click()
    expect(app.page.locator(".decode .step-rows")).to_contain_text("<0xE6>")


def test_the_last_step_names_what_changes_the_text(app):
    app.open().type("a Cat").page.locator(".step").last.click()
    app.page.get_by_role("button", name="Why does the text change?").click()
    expect(app.page.locator(".step-causes")).to_have_text(
        "C → cThe BertNormalizer normalizer changes it, because of lowercase."
    )


def test_the_word_lossy_leads_to_its_causes_from_any_panel(app):
    app.open().type("a Cat").section("Ladder")
    app.main.get_by_role("button", name="round trip: lossy").press("Enter")
    expect(app.page.locator(".step-causes")).to_contain_text("because of lowercase")
    expect(app.page.locator(".step-causes")).to_be_in_viewport()


def test_decoded_ids_go_on_to_the_diagnosis(app):
    ids = str(reference("wordpiece").encode("a cat").ids)
    app.open().type("a cat").section("Decode ids")
    expect(app.main.get_by_role("columnheader", name="Bytes held back")).to_have_count(0)
    app.main.get_by_role("button", name="Compare with another program's text").click()
    app.page.get_by_role("textbox", name="Text from elsewhere").fill("[CLS] a cat [SEP]")
    expect(app.page.get_by_role("textbox", name="Ids")).to_have_value(ids)
    expect(app.page.locator(".decoded-summary")).to_contain_text("special-tokens-kept")


def test_a_decoded_text_is_diagnosed(app):
    app.open("mismatch").section("Decoded text")
    expect(app.page.locator(".decoded-summary")).to_contain_text("token-by-token")
    app.page.get_by_role("textbox", name="Ids").fill(str(reference("wordpiece").encode("a cat").ids))
    expect(app.main).to_contain_text("Paste the text")
    app.page.get_by_role("textbox", name="Text from elsewhere").fill("[CLS] a cat [SEP]")
    expect(app.page.locator(".decoded-summary")).to_contain_text("special-tokens-kept")


def test_a_long_token_stays_on_one_line_in_a_half_width_window(app):
    app.open().pick("gguf").section("Decode ids").page.set_viewport_size({"width": 640, "height": 720})
    labels = app.settle().main.locator(".stream-table .token > .label")
    expect(labels.first).to_have_text("<|begin_of_text|>")
    assert labels.first.bounding_box()["height"] == labels.nth(1).bounding_box()["height"]
