"""The app's shell, tested around small pages that the tests write."""

import json

import pytest

from tests.support import ROOT
from tests.support.apptest import open_page, shown_text, visit_of

HEAD = "import streamlit as st\nfrom tokviz.ui.session import state\nfrom tokviz.ui.widgets import safe\n"
SHOW_IDS = """
from tokviz.ui.widgets.options import encode_options
encode_options()
given = state.workspace().input()
st.json(state.tokenizer().encode(given.text, given.pair, add_special_tokens=given.add_special_tokens).tokens)
"""


@pytest.fixture
def shell(tmp_path):
    def start(fields=None, **pages):
        for name, body in pages.items():
            (tmp_path / f"{name}.py").write_text(HEAD + body)
        return open_page(folder=tmp_path, **(fields or {}))

    return start


def tokens(at):
    assert not at.exception
    return json.loads(at.json[0].value)


def test_an_error_on_a_page_becomes_a_plain_message(shell):
    at = shell(pipeline="import tokviz\nraise tokviz.TokvizError('no ![x](y) <b>')")
    assert "no ![x](y) <b>" in shown_text(at)
    assert not at.error and not at.markdown


def test_a_file_that_does_not_load_is_one_click_from_the_check_page(shell):
    at = shell(
        {"b": "bpe-broken"}, pipeline="state.tokenizer('b')", check="safe.text(state.entry().name + '!')"
    )
    assert "bpe-broken does not load" in shown_text(at)
    assert "bpe-broken!" in shown_text(at.button(key="check-page").click().run())


def test_go_to_carries_its_context(shell):
    context = "text=['a b', 'c'], tokenizer='unigram', token_id=7"
    jump = f"if st.button('Go', key='go'): state.go_to('learn', {context})"
    at = shell(pipeline=jump, learn="").button(key="go").click().run()
    space = at.session_state["workspace"]
    assert (visit_of(at).page, at.selectbox(key="tokenizer-a").value) == ("learn", "unigram")
    assert (space.input().text, space.token_id) == (["a b", "c"], 7)


def test_the_options_reach_the_encoding(shell):
    at = shell({"text": "the cat", "pair": "a"}, pipeline=SHOW_IDS)
    assert tokens(at.toggle(key="option-paired").set_value(True).run())[-3:] == ["[SEP]", "a", "[SEP]"]
    assert "[CLS]" not in tokens(at.toggle(key="option-special_tokens").set_value(False).run())


def test_a_files_own_truncation_is_pointed_out_and_can_be_overridden(shell):
    config = json.loads((ROOT / "sample_configs" / "wordpiece.json").read_bytes())
    config["truncation"] = {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    at = shell(
        {"text": "a a a"},
        pipeline="state.add_tokenizer(state.Bundle.of('cut', st.session_state.get('data', b'')))" + SHOW_IDS,
    )
    at.session_state["data"] = json.dumps(config).encode()
    at.run().run().selectbox(key="tokenizer-a").set_value("cut (2)").run()
    assert len(tokens(at)) == 3 and "This file truncates to 3 tokens" in shown_text(at)
    at.session_state["workspace"].options.overrides["truncation"] = None
    assert len(tokens(at.run())) == 5 and "turns truncation off" in shown_text(at)


def test_only_the_open_section_runs(shell):
    bodies = "{'One': lambda: safe.text('first'), 'Two': lambda: safe.text('second')}"
    at = shell(pipeline=f"from tokviz.ui.shell.sections import sections\nsections('s', {bodies})")
    assert "first" in shown_text(at) and "second" not in shown_text(at)
    at.session_state["workspace"].sections["s"] = "Two"
    assert "second" in shown_text(at.run()) and "first" not in shown_text(at)


def test_the_compare_page_opens_on_a_worked_example():
    assert len(open_page("compare").get("plotly_chart")) >= 1


@pytest.mark.parametrize(
    ("page", "section", "has_switches"),
    [
        ("compare", "Why they differ", True),
        ("compare", "Vocabularies", False),
        ("mismatch", "Diagnose", True),
        ("mismatch", "Decoded text", False),
        ("mismatch", "Golden files", False),
    ],
)
def test_the_sidebar_has_the_options_only_where_they_apply(page, section, has_switches):
    assert bool(open_page(page, sections={page: section}).sidebar.toggle) == has_switches
