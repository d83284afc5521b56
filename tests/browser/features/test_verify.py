"""The Mismatch page's golden files."""

import json

import tokenizers
from playwright.sync_api import expect

import tokviz
from tests.support import DATA, ROOT, hub_file, outside_file


def choose(app, title):
    app.main.get_by_role("radio", name=title).click()
    app.settle()


def upload(app, file):
    app.main.locator("input[type=file]").first.set_input_files(file)
    app.settle()


def test_the_offline_example_groups_failures_and_opens_one(app):
    app.open("mismatch").section("Golden files")
    expect(app.main).to_contain_text("4 of 8 id lists match. 4 of 4 failures explained.")
    app.main.get_by_role("button", name="strip-accents: 2").click()
    expect(app.main.locator("tr[data-status]")).to_have_count(2)
    app.main.locator("tr[data-status]").first.click()
    expect(app.editor).to_have_value("A café by the harbour")
    expect(app.main).to_contain_text("strip-accents")


def test_the_modernbert_example_says_why_the_texts_fail(app):
    hub_file("ModernBERT-base")
    choose(app.open("mismatch").section("Golden files"), "ModernBERT example")
    expect(app.main).to_contain_text("5 of 5 id lists match")
    expect(app.main).to_contain_text('"text" gives 1/5, because the ids were made from pre-split words')


def test_an_upload_with_a_second_file_survives_a_page_switch(app):
    app.open("mismatch").upload(hub_file("bert-base-uncased"))
    choose(app.section("Golden files"), "Your file")
    upload(app, DATA / "starter" / "bert-token-ids.txt")
    expect(app.main).to_contain_text("agree under the template")
    upload(app, outside_file("fixtures/bert-token-ids.strings.json"))
    expect(app.main).to_contain_text("40 of 40 id lists match")
    app.goto("Pipeline").goto("Mismatch")
    expect(app.main).to_contain_text("40 of 40 id lists match")


def test_the_export_passes_when_it_is_uploaded_again(app):
    app.open("mismatch").section("Golden files")
    with app.page.expect_download() as download:
        app.main.get_by_role("button", name="Export a golden file").click()
    count = len(json.loads(download.value.path().read_text())["cases"])
    choose(app, "Your file")
    upload(app, download.value.path())
    expect(app.main).to_contain_text(f"{count} of {count} id lists match")


def test_strings_under_an_unknown_key_are_ignored_only_on_request(app, tmp_path):
    (tmp_path / "mine.json").write_text('[{"utterance": "The boat", "ids": [5, 6, 7]}]')
    choose(app.open("mismatch").section("Golden files"), "Your file")
    upload(app, tmp_path / "mine.json")
    expect(app.main.get_by_role("alert")).to_contain_text('mine.json has strings under "utterance"')
    app.main.get_by_role("button", name="Ignore these strings").click()
    expect(app.main).to_contain_text("were ignored, as you asked")


def test_a_case_that_fails_on_offsets_does_not_open_green(app):
    ids = tokviz.load("wordpiece").encode("the").ids
    cases = json.dumps([{"text": "the", "ids": ids, "offsets": [[0, 0], [0, 2], [0, 0]]}]).encode()
    app.open("mismatch").pick("wordpiece").section("Golden files").main.get_by_text("Your file").click()
    file = {"name": "golden.json", "mimeType": "application/json", "buffer": cases}
    app.settle().main.locator("input[type=file]").first.set_input_files(file)
    app.main.locator("tr[data-status=fail]").click()
    expect(app.main.locator(".diagnose-verdict:not(.good)")).to_contain_text("offsets[1]")


def test_the_named_program_is_asked_about_the_file_and_stays_named_in_the_diagnosis(app, tmp_path):
    from transformers import PreTrainedTokenizerFast

    truncating = tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / "wordpiece.json"))
    truncating.enable_truncation(4)
    truncating.save(path := str(tmp_path / "short.json"))
    text = "the boat leaves at seven"
    cases = [{"text": text, "ids": PreTrainedTokenizerFast(tokenizer_file=path)(text).input_ids}]
    (tmp_path / "golden.json").write_text(json.dumps(cases))
    choose(app.open("mismatch").upload(path).section("Golden files"), "Your file")
    upload(app, tmp_path / "golden.json")
    expect(app.main).to_contain_text("0 of 1 id list")
    expect(app.main).not_to_contain_text("the ids of transformers")
    app.main.get_by_role("combobox", name="The ids came from").click()
    app.page.get_by_role("option", name="From transformers").click()
    expect(app.main).to_contain_text("the ids of transformers")
    app.settle().main.locator("tr[data-status=fail]").click()
    expect(app.editor).to_have_value(text)
    expect(app.main.get_by_role("combobox", name="The ids came from")).to_have_value("From transformers")
