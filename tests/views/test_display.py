import pytest

import tokviz
from tokviz.analysis.chat import compare_chats, compare_labels
from tokviz.display import Displayable
from tokviz.views.display import to_view

TEXT = "push mov MOV"


def chat_of(tokenizer, template="plain"):
    return tokviz.chat(tokenizer, [{"role": "user", "content": TEXT}], template=template)


RESULTS = {
    "Card": lambda tok: tokviz.vocabulary(tok).card("push"),
    "Chat": chat_of,
    "ChatComparison": lambda tok: compare_chats(chat_of(tok), chat_of(tok, "chatml")),
    "LabelComparison": lambda tok: compare_labels(chat_of(tok), [75, 72], [-100, 72]),
    "Comparison": lambda tok: tokviz.compare(tok, tok, TEXT),
    "DecodedDiagnosis": lambda tok: tokviz.diagnose_decoded(tok, [2, 75, 72, 3], "[CLS] push mov [SEP]"),
    "DecodeTrace": lambda tok: tok.trace_decode([75, 72]),
    "Savings": lambda tok: tokviz.savings(tok, ["MOV"], texts=[TEXT]),
    "WordLabels": lambda tok: tokviz.label_words(tok, ["push", "mov"], ["A", "B"]),
    "Diagnosis": lambda tok: tokviz.diagnose(tok, TEXT, [75, 72, 1]),
    "Diff": lambda tok: tokviz.diff(tok, tok.edit("normalizer", {"type": "Lowercase"}), TEXT),
    "Parity": lambda tok: tokviz.parity(tok, tok.edit("normalizer", {"type": "Lowercase"}), texts=[TEXT]),
    "Encoding": lambda tok: tok.encode(TEXT),
    "Explanation": lambda tok: tok.explain("push"),
    "Findings": lambda tok: tokviz.check(tok, slow=False),
    "Ladder": lambda tok: tokviz.ladder(tok, TEXT),
    "Listing": tokviz.vocabulary,
    "OneTokenAnswer": lambda tok: tokviz.why_not_one_token(tok, TEXT),
    "Repair": lambda tok: tokviz.repair("bpe-broken"),
    "Stats": lambda tok: tokviz.stats([tok], engine="tokviz"),
    "Trace": lambda tok: tok.trace(TEXT),
    "Verification": lambda tok: tokviz.verify(tok, b'[{"text": "push mov", "ids": [75, 72]}]'),
    "VocabularyComparison": lambda tok: tokviz.compare_vocabularies(tok, tok),
}


def test_every_displayable_type_has_a_view_and_an_example():
    displayable = set(Displayable.__subclasses__())
    assert displayable == set(to_view.registry) - {object}
    assert {cls.__name__ for cls in displayable} == set(RESULTS)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_draws_itself(name):
    result = RESULTS[name](tokviz.load("wordpiece-opcodes"))
    assert name in [cls.__name__ for cls in type(result).__mro__]
    assert result._repr_html_().lstrip().startswith(("<div", "<style"))


def test_a_value_without_a_view_is_refused():
    with pytest.raises(TypeError, match="no view of a str"):
        to_view("text")
