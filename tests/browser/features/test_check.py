import json

import tokenizers
from playwright.sync_api import expect

from tests.support import hub_file
from tests.support.damage import VALID, added


def test_a_file_that_does_not_load_is_one_click_from_its_repair(app):
    app.open().pick("bpe-broken")
    app.page.get_by_role("button", name="Check and repair it").click()
    expect(app.main).to_contain_text("5 errors, 2 warnings", timeout=60_000)
    expect(app.main).to_contain_text('+ pre_tokenizer.behavior: "Removed"')
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name="Download").click()
    assert tokenizers.Tokenizer.from_file(str(download.value.path())).encode("ö").ids == [0xC3, 0xB6]
    app.page.get_by_role("button", name="Open the repaired copy").click()
    expect(app.editor).to_be_visible(timeout=60_000)
    assert app.type("Hello").chosen() == "bpe-broken, repaired"
    assert app.token_ids()[:5] == list(b"Hello")


def test_an_unticked_fix_stays_among_the_remaining_findings(app):
    app.open("check").pick("bpe-broken")
    app.page.locator(".st-key-fix-unknown-name label").click()
    panel = app.settle().page.locator(".st-key-repair")
    expect(panel).to_contain_text("6 fixes applied")
    expect(panel).to_contain_text("Remaining: 1 error")


def test_a_token_stays_text_and_its_finding_opens_in_the_pipeline(app):
    token = "![x](x.png)<b>東京🤗"
    app.open("check").upload(json.dumps(VALID["gpt"] | {"added_tokens": [added(token, 99)]}).encode())
    expect(app.main).to_contain_text(f'gives "{token}" id 99')
    expect(app.main.locator("img")).to_have_count(0)
    app.page.get_by_role("button", name="See it in the pipeline").click()
    expect(app.editor).to_have_value(token, timeout=60_000)


def test_a_large_vocabulary_shows_its_first_verdict_while_the_slow_rules_run(app):
    form = app.open("check").source_form("Upload")
    form.locator("input[type=file]").set_input_files(hub_file("xlm-roberta-base").resolve())
    expect(app.main).to_contain_text("no findings so far", timeout=120_000)
    expect(app.main).to_contain_text("of 250,002", timeout=60_000)
    app.pick("wordpiece")
    expect(app.main).to_contain_text("Nothing to repair")
