"""Nothing that the visitor entered changes unless the visitor asks, and a replacement can be undone."""

import json
import re

from playwright.sync_api import expect

from tests.support.share import code_of
from tokviz.analysis.example_texts import EXAMPLES


def ids_editor(app):
    return app.page.get_by_role("textbox", name="Ids from elsewhere")


def undo(app):
    app.main.get_by_role("button", name="Undo").click()
    return app.settle()


def test_an_example_replaces_the_visitors_text_with_a_message_and_undo(app):
    examples = app.open().main.get_by_role("combobox", name="Examples")
    first, second = list(EXAMPLES)[:2]
    examples.select_option(first)
    expect(app.settle().main.get_by_role("button", name="Undo")).to_have_count(0)
    app.editor.fill("my own text")
    examples.select_option(first)
    expect(app.main).to_contain_text('Your text "my own text" was replaced.')
    examples.select_option(second)
    expect(undo(app.settle()).editor).to_have_value("my own text")


def test_ids_that_equal_the_example_are_the_visitors_once_pasted(app):
    example = ids_editor(app.open("mismatch")).input_value()
    assert json.loads(example)
    ids_editor(app).fill(example)
    app.settle().pick("unigram").type("another text")
    expect(ids_editor(app)).to_have_value(example)


def test_typing_a_text_ends_the_example_and_spares_ids_that_are_pasted_at_once(app):
    app.open("mismatch").editor.fill("Hello world")
    ids_editor(app).fill("[18435, 995]")
    app.settle().type("Hello world!")
    expect(ids_editor(app)).to_have_value("[18435, 995]")
    app.main.get_by_role("button", name="Worked examples").click()
    app.page.get_by_role("menuitem").first.click()
    expect(app.editor).not_to_have_value("Hello world!")
    undo(app.settle())
    expect(app.editor).to_have_value("Hello world!")
    expect(ids_editor(app)).to_have_value("[18435, 995]")


def test_acting_while_controls_load_over_a_slow_connection_changes_nothing(app):
    link = {"a": {"kind": "sample", "name": "byte-bpe"}, "edits": {"model.merges": 100}}
    link |= {"page": "pipeline", "options": {"paired": True}, "views": {"pipeline": {"panel": "what-if"}}}
    delayed, app.waits_for_scripts = [], False
    scripts = re.compile(r"/static/js/(Checkbox|Slider)\b")
    app.page.route(scripts, lambda route: delayed.append(route))
    network = app.context.new_cdp_session(app.page)
    speed = {"latency": 100, "downloadThroughput": 4e6, "uploadThroughput": 1e6}
    network.send("Network.emulateNetworkConditions", {"offline": False, **speed})
    app.open(f"?share={code_of(link)}").source_form("Paste")  # a run of the whole page
    app.settle().page.keyboard.press("Escape")
    app.settle().type("typed while loading")
    assert len(delayed) == 2
    for route in delayed:
        route.continue_()
    app.waits_for_scripts = True
    expect(app.main.get_by_role("slider")).to_be_attached()
    app.toggle("Pre-split words").type("typed after loading")
    expect(app.page.get_by_label("Special tokens", exact=True)).to_be_checked()
    expect(app.page.get_by_label("Text pair", exact=True)).to_be_checked()
    expect(app.main.get_by_test_id("stSliderThumbValue")).to_have_text("100")


def test_using_a_control_while_an_upload_is_counted_loses_nothing(app):
    app.open("compare").pick("unigram").section("Corpus").main.get_by_role(
        "button", name="Upload your text"
    ).click()
    files = [
        {"name": "same.txt", "mimeType": "text/plain", "buffer": f"{word} number\n".encode() * 20_000}
        for word in ("one", "two")
    ]
    app.page.locator("input[type=file]").set_input_files(files)
    # A job that ends within a second shows no progress.
    expect(app.main).to_contain_text(re.compile("Counting tokens|What each file costs"))
    app.pick("wordpiece", "b")
    expect(app.main).to_contain_text("What each file costs")
    expect(app.main).to_contain_text("same (2).txt")
    assert (app.chosen("a"), app.chosen("b")) == ("unigram", "wordpiece")
