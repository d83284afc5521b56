"""Tokenizers get into the app as people have them, and stay there."""

import pytest
from playwright.sync_api import expect

from tests.browser.harness import serve
from tests.support import DATA, ROOT, hub_file

OPCODES = DATA / "starter" / "wordpiece-opcodes.txt"
STORIES = DATA / "starter" / "wordlevel-stories.txt"


def test_an_upload_opens_with_a_notice_and_only_for_its_visitor(app, visit):
    app.open("compare").upload(OPCODES).type("push mov MOV")
    expect(app.picker()).to_contain_text("WordPiece · 978 tokens")
    expect(app.picker().get_by_role("status")).to_contain_text("kipped")
    expect(app.main.locator("[data-side=a] .label")).to_have_text(["[CLS]", "push", "mov", "[UNK]", "[SEP]"])
    other = visit().open()
    other.picker().get_by_role("combobox").click()
    expect(other.page.get_by_role("option", name="unigram")).to_be_visible()
    expect(other.page.get_by_role("option", name=OPCODES.name)).to_have_count(0)


def test_pasted_text_opens_and_choices_survive_page_switches(app):
    app.open("compare").paste(STORIES.read_text(encoding="utf-8"), "b").pick("unigram").toggle("Text pair")
    app.editor.fill("kept")
    app.editor.press_sequentially(" to the last key")
    app.goto("Pipeline")
    expect(app.editor).to_have_value("kept to the last key")
    app.goto("Compare")
    assert (app.chosen("a"), app.chosen("b")) == ("unigram", "pasted")
    expect(app.picker("b")).to_contain_text("WordLevel · 88 tokens")
    expect(app.page.get_by_role("textbox", name="Pair")).to_be_visible()


def test_a_hub_preset_loads_in_one_click(app):
    hub_file("gpt2")
    app.open().source_form("Hub").get_by_role("button", name="GPT-2").click()
    expect(app.picker()).to_contain_text("50,257 tokens")


def test_a_server_path_typed_as_a_hub_id_is_not_opened(app):
    app.open().hub(str(ROOT / "sample_configs" / "unigram.json"))
    expect(app.picker().get_by_role("alert")).to_contain_text("is not a Hub id")
    assert app.chosen() == "wordpiece"


def test_a_broken_file_is_one_click_from_the_check_page_and_its_name_stays_text(app):
    name = "![x](x.png) <img src=x> *b*.json"
    app.open("compare").upload((DATA / "starter" / "bpe-broken.txt").read_bytes(), name=name)
    expect(app.main.get_by_role("alert")).to_contain_text(f"{name} does not load")
    expect(app.main.get_by_role("alert")).to_contain_text("pre_tokenizer")
    app.main.get_by_role("button", name="Check and repair it").click()
    expect(app.page).to_have_title("Check · tokviz")
    assert app.settle().chosen() == name


@pytest.fixture(scope="module")
def offline_server(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("hub"))
    with serve(STORIES, env={"HF_HUB_OFFLINE": "1", "HF_HOME": home, "HF_HUB_CACHE": home}) as url:
        yield url


def test_a_fresh_offline_server_opens_deep_links_with_its_sources(offline_server, visit):
    app = visit(offline_server).open("compare")
    expect(app.page).to_have_title("Compare · tokviz")
    assert app.chosen().endswith(STORIES.name)
    expect(app.hub("openai-community/gpt2").picker().get_by_role("alert")).to_contain_text("offline")
    expect(app.open("pipeline").page).to_have_title("Pipeline · tokviz")
    expect(app.page.get_by_role("dialog")).to_have_count(0)
