import json

import pytest

import tokviz
from tests.support.apptest import open_page, record_of, share_link, shown_text, view_payloads, workspace_of
from tokviz.errors import TokvizError
from tokviz.formats.ids.labels import read_labels
from tokviz.ui.pages.chat.messages import read_messages
from tokviz.ui.pages.chat.record import IDS, MESSAGES, TEMPLATE, ChatState
from tokviz.views.chat.view import ChatViews

TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello there."}]


def tokens_of(payload):
    return [token for part in payload["parts"] for turn in part["turns"] for token in turn["tokens"]]


def test_the_parts_of_a_long_chat_have_every_token_and_character_once():
    chat = tokviz.chat("gguf", [*TURNS * 40, {"role": "user", "content": "東京 🤗 " * 200}])
    payload = ChatViews(chat).view(pages=99).payload
    runs = [run["text"] for part in payload["parts"] for turn in part["turns"] for run in turn["runs"]]
    assert payload["pages"] > 2 and "".join(runs) == chat.text
    assert [token["id"] if token["trained"] else -100 for token in tokens_of(payload)] == chat.labels


def test_each_panel_works_and_a_link_has_only_an_edited_template():
    at = open_page("chat", a="gguf", texts={MESSAGES: json.dumps(TURNS)})
    page = record_of(at, ChatState)
    page.panel, page.template_open = "marker", True
    assert "A collator finds this marker" in shown_text(at.run())
    page.panel = "compare"
    assert view_payloads(at.run())[1]["verdict"].startswith("The texts differ")
    page.panel = "labels"
    assert [each["code"] for each in view_payloads(at.run())[1]["findings"]] == ["eos-not-trained"]
    assert TEMPLATE not in share_link(at).texts
    workspace_of(at).texts[TEMPLATE] = "{{ messages[0].content }}"
    assert share_link(at.run()).texts[TEMPLATE] == "{{ messages[0].content }}"


def test_ids_that_differ_go_to_the_mismatch_page_with_their_messages():
    theirs = tokviz.chat("gguf", TURNS, add_generation_prompt=True).ids
    at = open_page("chat", a="gguf", texts={MESSAGES: json.dumps(TURNS), IDS: str(theirs)})
    record_of(at, ChatState).panel = "labels"
    next(button for button in at.run().button if button.label == "Find the cause").click().run()
    assert not at.exception and "generation" in json.dumps(view_payloads(at))


def test_invalid_json_is_not_searched_for_a_valid_part():
    typed = read_messages('[\n{"role": "user", "content": "Hi"}\n{"role": "assistant", "content": ""}]')
    assert (typed.conversation, typed.line) == (None, 3)
    assert read_messages("\n".join(map(json.dumps, TURNS))).conversation.messages == TURNS


@pytest.mark.parametrize(
    "text", ["-100 5", "tensor([[-100,\n 5]], device='cuda:0')", "{'input_ids': [1, 5], 'labels': [-100, 5]}"]
)
def test_labels_are_read_as_they_are_printed(text):
    assert read_labels(text) == [-100, 5]


@pytest.mark.parametrize("text", ["[-100, ..., 5]", "[[1], [2]]", "1.5"])
def test_labels_that_are_not_one_whole_row_are_refused(text):
    with pytest.raises(TokvizError):
        read_labels(text)


def test_a_model_without_a_template_is_offered_ours_and_compared_with_another_model():
    at = open_page("chat", a="byte-bpe", b="gguf", texts={MESSAGES: json.dumps(TURNS)})
    page = record_of(at, ChatState)
    page.shows_example = False
    assert "byte-bpe has no chat template" in shown_text(at.run()) and not view_payloads(at)
    page.panel, page.other = "compare", "another model"
    at.button(key="chat-offer-1").click().run()
    names = [side["name"] for side in view_payloads(at)[1]["sides"]]
    assert not at.exception and names == ["byte-bpe with plain", "gguf with default"]


def test_the_picker_names_the_example_until_a_tokenizer_is_chosen_there():
    at = open_page("chat")
    assert at.sidebar.selectbox[0].value == "gguf (example)" and workspace_of(at).a == "wordpiece"
    at.sidebar.selectbox[0].select("wordpiece").run()
    assert at.sidebar.selectbox[0].value == "wordpiece" and not view_payloads(at)
    assert "A template turns messages into" in shown_text(at)


@pytest.mark.slow
def test_the_sidebar_names_the_runtime_that_the_page_uses():
    at = open_page("chat", a="model-folder")
    assert "This page reads it as transformers does." in shown_text(at)
    assert len(at.sidebar.selectbox) == 1 and "Switch to transformers" not in [b.label for b in at.button]
