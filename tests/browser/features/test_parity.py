"""The choice of a runtime in the picker, and the Compare page's parity section."""

import base64
import io
import zipfile

import pytest
import tokenizers
from playwright.sync_api import expect

from tests.support import ROOT

FOLDER = ROOT / "sample_configs" / "model-folder"
TEXT = "Hello world"


@pytest.fixture(scope="module")
def real_ids():
    from transformers import AutoTokenizer

    return {
        "tokenizers": tokenizers.Tokenizer.from_file(str(FOLDER / "tokenizer.json")).encode(TEXT).ids,
        "transformers": AutoTokenizer.from_pretrained(FOLDER)(TEXT).input_ids,
    }


def test_a_zip_says_that_its_readings_differ_and_leads_to_both_traces(app, real_ids):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for file in FOLDER.iterdir():
            archive.write(file, f"model/{file.name}")
    app.open().upload(data.getvalue(), name="model.zip").type(TEXT)
    assert app.token_ids()[: len(real_ids["tokenizers"])] == real_ids["tokenizers"]
    app.sidebar.get_by_role("button", name="Switch to transformers").click()
    expect(app.picker().get_by_role("combobox").last).to_have_value("Read as: transformers")
    assert app.settle().token_ids()[: len(real_ids["transformers"])] == real_ids["transformers"]
    expect(app.editor).to_have_value(TEXT)

    app.sidebar.get_by_role("button", name="See why").click()
    app.main.get_by_role("button", name="Open both traces").first.click()
    expect(app.main).to_contain_text("Different ids")
    assert (app.chosen("a"), app.chosen("b")) == ("model.zip::transformers", "model.zip")


def test_a_rank_file_with_no_known_pattern_asks_for_one(app):
    ranks = [f"{base64.b64encode(bytes([byte])).decode()} {byte}\n" for byte in range(256)]
    app.open().upload("".join(ranks).encode(), name="mine.tiktoken")
    expect(app.main).to_contain_text("pattern")
    app.sidebar.get_by_role("combobox", name="Pre-tokenizer pattern").click()
    app.page.get_by_role("option", name="cl100k_base").click()
    assert app.settle().type("Hi").token_ids()[:2] == list(b"Hi")


def test_the_section_opens_on_an_example_that_leaves_tokenizer_a_alone(app):
    expect(app.open("compare").section("Parity").main).to_contain_text("add-prefix-space")
    assert app.chosen() == "model-folder (example)"
    assert app.section("Side by side").chosen() == "wordpiece"
    expect(app.section("Parity").pick("wordpiece").main).to_contain_text("nothing to compare")


def test_the_lesson_leads_to_this_section(app):
    app.open("learn").section("One model, several programs")
    app.main.get_by_role("button", name="Try many texts at once").click()
    expect(app.main.get_by_role("radio", name="Built-in hard texts")).to_be_visible()
    assert app.settle().chosen() == "model-folder"
