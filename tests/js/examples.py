"""Builds real views of every kind, with all four models."""

import tokviz
from tests.support import ROOT
from tokviz.analysis.chat import compare_chats, compare_labels
from tokviz.analysis.chat.audit.result import Audit, Example, RowGroup
from tokviz.analysis.learn.training import train
from tokviz.analysis.learn.units import three_segmentations
from tokviz.formats.chat.conversation import parse_conversation
from tokviz.views.chat.audit.view import audit_view
from tokviz.views.core.view import View
from tokviz.views.diff.view import config_view
from tokviz.views.display import to_view
from tokviz.views.encode.tokens import tokens_view
from tokviz.views.learn import lessons
from tokviz.views.learn.cuts import cuts_view
from tokviz.views.learn.token_table import template_view
from tokviz.views.learn.training import training_view
from tokviz.views.stats.view import figures_view
from tokviz.views.trace.view import trace_view
from tokviz.views.what_if.view import what_if_view

TEXT = "Héllo  unbelievable 東京 🤗 مرحبا"
WORD_LEVEL = {"type": "WordLevel", "vocab": {"[UNK]": 0, "hello": 1}, "unk_token": "[UNK]"}
TRUNCATION = {"max_length": 6, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
PADDING = {
    "strategy": {"Fixed": 9},
    "direction": "Right",
    "pad_to_multiple_of": None,
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "[PAD]",
}


def example_views():
    bpe, wordpiece, unigram = map(tokviz.load, ["byte-bpe", "wordpiece", "unigram"])
    for tokenizer in (bpe, wordpiece, unigram):
        yield from _views_of_one(tokenizer)
    yield to_view(wordpiece.edit("model", WORD_LEVEL).explain("hallo"))
    yield to_view(wordpiece.edit("truncation", TRUNCATION).edit("padding", PADDING).trace(TEXT, "a pair"))
    yield from _views_of_two(wordpiece, bpe)
    yield from _lesson_views(wordpiece)
    yield from _chat_views()
    # The app builds these two payloads where it draws them.
    yield View("encode/copy_ids", {"ids": bpe.encode(TEXT).ids})
    yield View("share/link", {"address": "http://localhost/?s=1"})


def _chat_views():
    conversation = parse_conversation((ROOT / "sample_configs/chat/conversation.json").read_bytes())
    own, ours = (tokviz.chat("gguf", conversation, template=name) for name in (None, "chatml"))
    yield from map(to_view, [own, ours, compare_chats(own, ours), compare_labels(ours, own.ids, own.labels)])
    rows = RowGroup("double-bos", "warning", "A message.", 1, (Example("a", 1, conversation),))
    yield audit_view(Audit("default", True, 0, (rows,), (), {}, {}), 1)


def _views_of_one(tokenizer):
    encoding, trace = tokenizer.encode(TEXT), tokenizer.trace(f"{TEXT} [SEP]")
    vocabulary = tokviz.vocabulary(tokenizer)
    results = [
        encoding,
        trace,
        tokenizer.explain("unbelievable"),
        tokviz.savings(tokenizer, ["gizmo", "čaj"], texts=["a gizmo"]),
        tokviz.label_words(tokenizer, ["Ada", "wrote"], ["B-PER", "O"]),
        tokviz.ladder(tokenizer, "é 東"),
        tokviz.why_not_one_token(tokenizer, "Hello there"),
        tokviz.diagnose(tokenizer, TEXT, tokenizer.encode(TEXT.lower()).ids[:-1]),
        tokenizer.trace_decode([*encoding.ids, 10**6]),
        tokviz.diagnose_decoded(tokenizer, encoding.ids, " ".join(encoding.tokens)),
        vocabulary,
        vocabulary.card(tokenizer.id_to_token(tokenizer.encode("the the", add_special_tokens=False).ids[-1])),
    ]
    yield from map(to_view, results)
    yield trace_view(trace)
    yield tokens_view(tokenizer, [*encoding.ids, 10**6])


def _views_of_two(a, b):
    edited = a.edit("normalizer", None)
    stats, diff = tokviz.stats([a, b], engine="tokviz"), tokviz.diff(a, edited, TEXT)
    golden = f'[{{"text": "a", "ids": {a.encode("a").ids}}}, {{"text": "b", "ids": [1]}}]'
    results = [
        tokviz.compare(a, b, TEXT),
        tokviz.compare_vocabularies(a, b),
        tokviz.diagnose(a, TEXT, a.encode(TEXT, add_special_tokens=False).ids),
        tokviz.verify(a, golden.encode()),
        stats,
        diff,
        tokviz.parity(a, edited, a, texts=[TEXT]),
    ]
    yield from map(to_view, results)
    yield figures_view(stats, None, max_length=16)
    yield config_view(diff.config)
    yield what_if_view(a.encode(TEXT), edited.encode(TEXT), ["normalizer off"])


def _lesson_views(tokenizer):
    encoding = tokenizer.encode(TEXT, add_special_tokens=False)
    yield cuts_view(encoding, three_segmentations(encoding))
    yield lessons.alphabet_view(TEXT)
    yield lessons.words_view(encoding, (0, 5))
    yield template_view(tokenizer.encode(TEXT, "a pair"))
    yield training_view(train("low lower lowest", 5))
