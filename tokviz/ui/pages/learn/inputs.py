"""The lessons on what a model is given: templates, and labels for subwords."""

import streamlit as st

from tokviz.analysis.labels import align, lost_words
from tokviz.analysis.learn.labels import read_labelled
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.pages.learn.layout import LearnState, credit, lesson_text, lesson_tokenizer, prose
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import editor
from tokviz.views.learn.lessons import SHOWN_TOKENS
from tokviz.views.learn.token_table import labels_view, template_view

_PADDING_TOKENS = ("[PAD]", "<pad>", "<|padding|>", "<|pad|>")
_PAD_MULTIPLE = 4
_RULES = ("First subword only", "Every subword")
_LABELLED = "Ada/B-PER Lovelace/I-PER wrote in Paris/B-LOC"
_CODE = """\
word_ids = tokenizer(words, is_split_into_words=True).word_ids()
labels = [
    -100 if word is None or word == previous else word_labels[word]
    for previous, word in zip([None, *word_ids], word_ids)
]"""


@guarded_fragment
def special_tokens() -> None:
    prose(
        """*Special tokens* represent no text: they tell a model where a text starts and ends. After the
        text is split, a *template* puts them around it, with one pattern for a single text and one for a
        *pair*, whose halves *type ids* can tell apart. *Padding* fills a batch to one length, and the
        *attention mask* tells the model to ignore it. A model needs the template that it was trained
        with."""
    )
    tokenizer = lesson_tokenizer("wordpiece", lambda tokenizer: len(tokenizer.encode("")) > 0)
    first, second = st.columns(2)
    with first:
        text = lesson_text("template", "Who is it?", tokenizer)
    with second:
        pair = editor(
            "learn-template-pair", "A friend.", label="Pair", rows=1, hint="empty for a single text"
        )
    page = state.get(LearnState)
    pad = next((token for token in _PADDING_TOKENS if tokenizer.token_to_id(token) is not None), None)
    with st.container(horizontal=True, gap="medium"):
        templated = st.toggle("Add special tokens", **state.bound_field(page, "special_tokens"))
        label = f"Pad to a multiple of {_PAD_MULTIPLE}" if pad else "It has no padding token"
        padded = st.toggle(label, disabled=pad is None, **state.bound_field(page, "padding"))
    encoder = _padding(tokenizer, pad) if padded and pad else tokenizer
    encoding = encoder.encode(text, pair or None, add_special_tokens=templated)
    show(template_view(encoding), key="learn-template", cards_of=tokenizer.name)
    safe.text(
        "Try typing one of these special tokens into the text. It gets its usual id, and the template still "
        "adds its own: that is how a prompt gets two start tokens."
    )
    credit(tokenizer, "tokenizer with a template", text, pair or None)


def _padding(tokenizer: Tokenizer, token: str) -> Tokenizer:
    length = {"strategy": "BatchLongest", "direction": "Right", "pad_to_multiple_of": _PAD_MULTIPLE}
    filler = {"pad_id": tokenizer.token_to_id(token), "pad_type_id": 0, "pad_token": token}
    return tokenizer.edit("padding", length | filler)


@guarded_fragment
def word_labels() -> None:
    prose(
        """A data set for tagging has one label for each *word*, but a model wants one for each *token*.
        Pass the words as a list, and each token's *word id* says which word it came from. The usual rule
        gives a word's label to its first subword, and `-100`, which the loss skips, to the others and to
        special tokens. If every subword is labelled, `B-` (begins) turns into `I-` (inside)."""
    )
    examples = {"This lesson's text": _LABELLED, "Parts of speech": "Tokenizers/NOUN rarely/ADV sleep/VERB"}
    text = editor("learn-labels", _LABELLED, rows=1, hint="word/LABEL; no label means O", examples=examples)
    binding = state.bound_field(state.get(LearnState), "labelling")
    rule = st.segmented_control(
        "What to label", _RULES, required=True, label_visibility="collapsed", **binding
    )
    tokenizer = lesson_tokenizer("wordpiece", lambda tokenizer: tokenizer.model.splits_words)
    words, labels = read_labelled(text)
    encoding = state.remember("lesson-labels", (tokenizer, words), lambda: tokenizer.encode(words))
    aligned = align(encoding.word_ids[:SHOWN_TOKENS], labels, every_subword=rule == _RULES[1])
    show(labels_view(encoding, labels, aligned), key="learn-labels", cards_of=tokenizer.name)
    for warning in lost_words(encoding, words):
        safe.warning(warning)
    if rule == _RULES[0]:
        st.code(_CODE, None)  # Streamlit's syntax colours have too little contrast
    credit(tokenizer, "subword tokenizer", words)
