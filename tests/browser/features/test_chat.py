"""The Chat page, and the other places that show a chat."""

import json
import re

from playwright.sync_api import expect

import tokviz

POINTED = re.compile("pointed")
#: JSON that a round trip through a parser would change.
ODD = '[ {"role":"user", "n":1.0, "id":12345678901234567890, "content":"caf\\u00e9"},\n'
ODD += '  {"content":"Yes","role":"assistant"} ]'


def box(app, name):
    return app.main.get_by_role("textbox", name=name, exact=True)


def press(app, name):
    app.main.get_by_role("button", name=name, exact=True).click()
    return app.settle()


def test_tokens_messages_and_template_lines_light_each_other(app):
    app.open("chat").main.get_by_text("Template", exact=True).click()
    tokens = app.settle().main.locator("[data-token-id]")
    tokens.filter(has_text="piece").hover()
    expect(app.main.locator(".code-line.pointed")).to_contain_text("content | trim")
    expect(app.main.locator(".message-card.pointed")).to_contain_text("messages[1]")
    tokens.filter(has_text="You").hover()
    line = app.main.locator(".code-line").filter(has_text="You are a helpful")
    expect(line).to_have_class(POINTED)
    line.hover(force=True)
    expect(tokens.filter(has_text="ful")).to_have_class(POINTED)
    box(app, "Jinja").fill("{{ messages[0].content }}\n{% if %}")
    expect(app.main.locator(".code-line.failed")).to_have_text("{% if %}")


def test_cards_change_only_the_edited_value_and_the_prompt_goes_to_the_pipeline(app):
    press(app.open("chat"), "JSON")
    box(app, "Messages").fill(ODD[:-1])
    expect(app.main.get_by_role("alert")).to_contain_text("not valid JSON at line 2")
    expect(box(press(app, "Cards"), "Messages")).to_have_value(ODD[:-1])
    box(app, "Messages").fill(ODD)
    box(press(app, "Cards"), "messages[1].content").fill('"No"')
    edited = ODD.replace('"Yes"', '"\\"No\\""')
    expect(box(press(app, "JSON"), "Messages")).to_have_value(edited)
    chat = tokviz.chat("gguf", json.loads(edited), template="chatml")
    assert app.token_ids() == chat.ids
    expect(press(app, "Open in Pipeline").editor).to_have_value(chat.text)
    assert app.token_ids(app.main.locator(".tokens")) == chat.ids


def test_a_panel_opens_in_sight_and_a_dataset_is_audited_with_the_template_on_screen(app):
    app.open("chat").main.get_by_text("Check your labels").click()
    expect(app.main.get_by_text("eos-not-trained")).to_be_in_viewport()
    expect(app.main).to_contain_text("Your ids equal ours, but your labels differ.")
    app.main.get_by_role("button", name="Check a whole dataset").click()
    row = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}
    app.page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(
        {"name": "train.jsonl", "mimeType": "text/plain", "buffer": json.dumps(row).encode()}
    )
    expect(app.main.get_by_role("combobox", name="These are conversations")).to_have_value(
        re.compile("on the Chat page")
    )
    assert app.chosen() == "gguf"
    expect(app.main.get_by_text("Rows to look at with gguf")).to_be_in_viewport()
    expect(app.main.get_by_placeholder("Column: automatic")).to_be_visible()


def test_the_tokens_stay_in_sight_beside_the_template(app):
    app.open("chat")
    for title in ("Template", "Variables"):
        app.main.get_by_text(title, exact=True).click()
        app.settle()
    app.main.get_by_role("combobox", name="enable_thinking").scroll_into_view_if_needed()
    assert app.main.evaluate("main => main.scrollTop") > 0
    expect(app.main.locator(".chat-figures")).to_be_in_viewport(ratio=1)
