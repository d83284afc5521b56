"""The Compare page's section on why two tokenizers differ."""

from playwright.sync_api import expect

import tokviz


def test_one_changed_option_is_named_proven_and_shown_on_a_short_text(app):
    edited = tokviz.load("wordpiece").edit("normalizer.handle_chinese_chars", False)
    app.open("compare").upload(edited.to_json().encode(), "b", name="edited.json").section("Why they differ")
    app.type("plain words")
    expect(app.main).to_contain_text("No difference on this text")
    expect(app.main.locator(".settings")).to_contain_text("normalizer.handle_chinese_chars")
    app.main.get_by_role("button", name="Find a short text").click()
    expect(app.main).to_contain_text("The ids differ because of the normalizer")
    expect(app.main).to_contain_text("the same as B")
    app.main.get_by_role("button", name="Show it side by side").click()
    expect(app.editor).not_to_have_value("plain words")


def test_finding_none_is_not_called_equality(app):
    app.open("compare").pick("wordpiece", "b").section("Why they differ")
    app.main.get_by_role("button", name="Find a short text").click()
    expect(app.main).to_contain_text("That does not prove that they always agree")
