"""State lasts as long as what it belongs to, and goes where the visitor would expect it."""

import json

from tests.support import ROOT
from tests.support.apptest import (
    open_link,
    open_page,
    record_of,
    share_link,
    shown_text,
    view_payloads,
    visit_of,
    workspace_of,
)
from tests.support.cli import reference
from tokviz.formats.share import pack
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.files import RawFile
from tokviz.ui.pages.mismatch.diagnose import DiagnoseState
from tokviz.ui.pages.mismatch.verify import VerifyState
from tokviz.ui.session.workspace import Origin


def click(at, label):
    next(button for button in at.button if button.label.startswith(label)).click().run()
    assert not at.exception, at.exception
    return at


def in_lengths_panel(at, change):
    at.session_state["lengths"] = True
    change(at.run())
    at.session_state["lengths"] = True
    assert not at.run().exception, at.exception


def test_custom_padding_uses_each_tokenizers_own_token():
    at = open_page("compare", a="wordpiece", b="wordlevel-stories")
    space = workspace_of(at)
    in_lengths_panel(at, lambda at: at.segmented_control(key="padding-mode").set_value("Custom"))
    in_lengths_panel(at, lambda at: at.text_input(key="padding-pad_token").set_value("[MASK]"))
    a, b = (space.options.overrides_for(space.entry(side))["padding"] for side in "ab")
    assert a["pad_id"] == reference("wordpiece").token_to_id("[MASK]")
    assert (b["pad_token"], b["pad_id"]) == ("<pad>", reference("wordlevel-stories").token_to_id("<pad>"))


def test_clearing_the_maximum_length_turns_truncation_off():
    at = open_page()
    in_lengths_panel(at, lambda at: at.segmented_control(key="truncation-mode").set_value("Custom"))
    in_lengths_panel(at, lambda at: at.number_input(key="truncation-max_length").set_value(None))
    assert workspace_of(at).options.overrides == {"truncation": None}


def test_a_wrong_upload_can_be_removed():
    at = open_page()
    space = workspace_of(at)
    space.choose(space.add(Bundle.of("photo.png", b"\x89PNG"), Origin("upload")).name)
    click(at.run(), "Remove")
    assert "photo.png" not in space.entries and space.a == "wordpiece"


def test_a_texts_file_is_removed_with_its_golden_file():
    at = open_page("mismatch", sections={"mismatch": "Golden files"})
    page = record_of(at, VerifyState)
    golden = (ROOT / "sample_configs" / "golden" / "wordpiece-port.json").read_bytes()
    page.source, page.golden, page.texts = (
        "Your file",
        RawFile("ids.json", golden),
        RawFile("texts.json", b'["a"]'),
    )
    click(at.run(), "Remove ` ids.json ` and its texts")
    assert (page.golden, page.texts) == (None, None)


def test_back_to_the_case_restores_all_of_one_case():
    ids = json.dumps(reference("wordpiece").encode("The cat", add_special_tokens=False).ids)
    at = open_page("mismatch", text="The cat", texts={"mismatch-ids": ids})
    record_of(at, DiagnoseState).opened["diagnosis"] = 0
    space = workspace_of(click(at.run(), "Continue on the Pipeline page"))
    space.text, space.texts["mismatch-ids"] = "another case", "[5]"
    click(at.switch_page(str(ROOT / "pages" / "mismatch.py")).run(), "Back to the case")
    assert (space.a, space.text, space.texts["mismatch-ids"]) == ("wordpiece", "The cat", ids)
    assert space.options.special_tokens
    click(at, "Undo")
    assert (space.text, space.texts["mismatch-ids"]) == ("another case", "[5]")


def test_a_token_of_b_opens_without_swapping_and_travels_in_a_link():
    at = open_page("vocabulary", a="wordpiece", b="byte-bpe", token_id=300, token_side="b")
    opened = open_link(pack(share_link(at))[0])
    assert (workspace_of(opened).a, workspace_of(opened).b) == ("wordpiece", "byte-bpe")
    assert "tokenizer B, byte-bpe" in shown_text(opened)
    assert reference("byte-bpe").id_to_token(300) in json.dumps(view_payloads(opened)[-1], ensure_ascii=False)


def test_the_question_of_a_panel_travels_in_a_link():
    at = open_page(views={"pipeline": {"panel": "ladder"}})
    at.text_input(key="question-text").set_value("snow").run()
    assert open_link(pack(share_link(at))[0]).text_input(key="question-text").value == "snow"


def test_a_lessons_text_follows_to_the_pipeline_page_and_can_be_undone():
    at = open_page("learn", text="mine", sections={"learn": "Unigram"}, texts={"learn-unigram": "a lesson"})
    space = workspace_of(click(at, "Open in Pipeline"))
    assert (visit_of(at).page, space.text, space.a) == ("pipeline", "a lesson", "unigram")
    click(at, "Undo")
    assert (space.text, space.a) == ("mine", "wordpiece")


def test_an_edited_tokenizer_can_be_downloaded_after_it_is_used_on_every_page():
    at = open_page(views={"pipeline": {"panel": "what-if"}}, edits={"decoder": None})
    assert workspace_of(click(at, "Use on every page")).a == "wordpiece, edited"
    assert not at.get("download_button")[0].proto.disabled
