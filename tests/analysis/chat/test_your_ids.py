"""The user's own ids, labels and response marker, and the causes of other ids."""

import pytest

import tokviz
from tests.support.chat import PLAIN, SYSTEM, chatml, chatml_tokenizer, message

TOKENIZER = chatml_tokenizer(adds="<s>", templates={"default": chatml()})
PAD, END = TOKENIZER.token_to_id("<pad>"), TOKENIZER.token_to_id("<|im_end|>")


@pytest.fixture(scope="module")
def chat():
    return tokviz.chat(TOKENIZER, PLAIN)


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        (lambda ids, labels: ([ids], [labels]), []),
        (lambda ids, labels: ([PAD, *ids, PAD], [-100, *labels, -100]), []),
        (lambda ids, labels: ([*ids, PAD], [*labels, PAD]), ["padding-trained"]),
        (lambda ids, labels: (ids, ids), ["prompt-trained"]),
        (lambda ids, labels: (ids, [-100] * len(ids)), ["empty-mask"]),
        (lambda ids, labels: (ids, [*labels[1:], -100]), ["labels-shifted"]),
        (lambda ids, labels: (ids, [7, *labels[1:]]), ["labels-differ"]),
        (
            lambda ids, labels: (ids, [-100 if label == END else label for label in labels]),
            ["eos-not-trained"],
        ),
        (lambda ids, labels: (ids, [*labels[:-3], -100, *labels[-2:]]), ["answer-not-trained"]),
        (lambda ids, labels: ([ids[0], *ids], [-100, *labels]), ["double-bos"]),
        (lambda ids, labels: (ids[:-4], None), ["ids-differ"]),
    ],
)
def test_labels_are_compared_with_ours(chat, change, codes):
    assert [f.code for f in tokviz.compare_labels(chat, *change(chat.ids, chat.labels)).findings] == codes


def test_labels_of_another_length_are_refused(chat):
    with pytest.raises(tokviz.TokvizError, match="2 input_ids but 1 labels"):
        tokviz.compare_labels(chat, [1, 2], [1])


def test_a_response_marker_is_found_or_explained(chat):
    assert len(tokviz.check_response_marker(chat, "<|im_start|>assistant\n").matches) == 2
    assert "check the line breaks" in tokviz.check_response_marker(chat, "assistant\\n").explanation
    spaced = tokviz.chat(TOKENIZER, [PLAIN[0], message("assistant", "the end")], template="plain")
    check = tokviz.check_response_marker(spaced, "Assistant: ")
    assert not check.found and '"the" after it' in check.explanation
    assert TOKENIZER.decode(check.suggested_ids) == "Assistant:"


def test_two_templates_are_aligned_by_text_and_by_tokens(chat):
    other = tokviz.chat(TOKENIZER, PLAIN, template=chatml(end="</s>"))
    comparison = tokviz.compare_chats(chat, other)
    texts = {
        (chat.text[slice(*b.first)], other.text[slice(*b.second)])
        for b in comparison.text_blocks
        if not b.same
    }
    assert texts == {("<|im_end|>", "</s>")}
    assert [chat.ids[slice(*b.first)] for b in comparison.token_blocks if not b.same] == [[END]] * 4
    assert not comparison.same and tokviz.compare_chats(chat, chat).same


def turn(role, content):
    return f"<|im_start|>{role}\n{content}<|im_end|>\n"


USER, ANSWER, HEADER = turn("user", " Hi "), turn("assistant", "\nYo"), "<|im_start|>assistant\n"
DEFAULT = turn("system", "You are a helpful assistant.")
TRIMMED = turn("user", "Hi"), turn("assistant", "Yo")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "pieces", "causes"),
    [
        (None, [USER + ANSWER + HEADER], {"generation-prompt"}),
        (None, [turn("system", SYSTEM["content"]) + USER + ANSWER], {"system-prompt"}),
        ("chatml", ["".join(TRIMMED)], {"system-prompt"}),
        (None, [USER + ANSWER.removesuffix("<|im_end|>\n")], {"end-of-turn"}),
        (None, [USER + ANSWER + "<|im_end|>"], {"end-of-turn"}),
        ("chatml", [DEFAULT + TRIMMED[0] + DEFAULT + TRIMMED[1]], {"turns-templated-apart"}),
        (None, ["".join(TRIMMED)], {"content-trimmed"}),
        ("chatml", [DEFAULT + USER + ANSWER], {"content-trimmed"}),
        (None, ["<s>" + USER, "<s>" + ANSWER], {"turns-encoded-apart"}),
        (None, ["".join(TRIMMED) + HEADER], {"generation-prompt", "content-trimmed"}),
        (None, [(USER + ANSWER + HEADER).lower()], {"generation-prompt", "lowercase"}),
        (chatml(before="{{ '<think>' if think }}"), ["<think>" + USER + ANSWER], {"template-variable"}),
    ],
)
def test_diagnose_names_the_chat_cause(template, pieces, causes):
    messages = [message("user", " Hi "), message("assistant", "\nYo")]
    ids = [id for piece in pieces for id in TOKENIZER.encode(piece, add_special_tokens=False).ids]
    text = tokviz.chat(TOKENIZER, messages, template=template) if template else messages
    best = tokviz.diagnose(TOKENIZER, text, ids).explanations[0]
    assert set(best.causes) == causes
    assert best.trace().encoding.ids == ids
