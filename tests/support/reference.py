"""Comparisons with the reference: tokenizers 0.23 in this process, and tokenizers 1.0 in its own."""

import json

import pytest
import tokenizers
from tokenizers.pre_tokenizers import PreTokenizer

from tests.support.environments import TOKENIZERS_1
from tests.support.tokenizers_1 import attempt, run_jobs
from tokviz import TokvizError
from tokviz.engine.encoding import FIELDS
from tokviz.formats.json.paths import value_at

TEXTS = [
    "",
    " ",
    "Hello, world!",
    "Héllo, unbelievable 東京 🤗 مرحبا",
    "  two  leading, and trailing   ",
    "line one\r\nline two\n\n\tindented\n",
    "I'm sure they've said it's 12345.678, isn't it? DON'T.",
    "x² + ½ = Ⅷ ﬁnal Ｆｕｌｌ ㌀ ﷺ",
    "Cre\u0301pes a\u0300 la cre\u0323\u0302me \u1107\u1161\u1103\u1161 か\u3099",
    "İstanbul ΟΔΟΣ Straße ǅ",
    "👩‍👩‍👧‍👦 🇩🇪 ❤️\u200b\ufeff\xa0\xad\x00\x04\x1f\x85\u2028\ufffd",
    "नमस्ते दुनिया שָׁלוֹם สวัสดี Привет ភាសាខ្មែរ",
    "[CLS] a [SEP]<s> b </s> <mask>  <|endoftext|>x<|im_start|>user\n<extra_id_0><unk>[MASK]",
    "def f(x):\n        return {'a': [1, 2]}  # ▁marker Ġ ##ing <0x41>",
    "ACGTNNNNNNNNNNNNacgt MKTAYIAKQR \\frac{a}{b} p:3c:a t5",
    "a" * 150 + " " * 60 + "supercalifragilisticexpialidocious" * 4,
    "The tide turns at five, and the ferry leaves at seven. " * 30,
]


def fields(encoding, depth=2):
    found = {name: getattr(encoding, name) for name in FIELDS}
    return found | {
        "overflowing": [fields(window, depth - 1) for window in encoding.overflowing] if depth else []
    }


def assert_same(ours, theirs):
    """Check that `ours()` equals `theirs()`, or raises a TokvizError exactly when `theirs()` fails."""
    expected = attempt(theirs)
    if expected is None:
        with pytest.raises(TokvizError):
            ours()
    else:
        assert ours() == expected
    return expected


def assert_same_encoding(tok, library, text, pair=None, add_special_tokens=True):
    options = {"add_special_tokens": add_special_tokens}
    expected = assert_same(
        lambda: fields(tok.encode(text, pair, **options)),
        lambda: fields(library.encode(text, pair, is_pretokenized=isinstance(text, list), **options)),
    )
    if expected:
        assert_same_decoding(tok, library, expected["ids"])
    return expected


def assert_same_decoding(tok, library, ids):
    for skip in (True, False):
        assert_same(
            lambda skip=skip: tok.decode(ids, skip_special_tokens=skip),
            lambda skip=skip: library.decode(ids, skip_special_tokens=skip),
        )


class _Observer:
    def pre_tokenize(self, state):
        self.pieces = [(text, span) for text, span, _ in state.get_splits("original", "char")]


def _library_pieces(config, text, normalizers, pre_tokenizers, added_tokens):
    """Return the library's pieces after running only these components."""
    cut_short = config | {
        "added_tokens": added_tokens,
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizers},
        "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
        "post_processor": None,
        "truncation": None,
    }
    library, observer = tokenizers.Tokenizer.from_str(json.dumps(cut_short)), _Observer()
    steps = [library.pre_tokenizer, PreTokenizer.custom(observer)]
    library.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(steps)
    library.encode(text)
    return observer.pieces


def assert_same_steps(tok, text):
    """Check that each step before the model has the pieces and spans that the library has at that point."""
    config, parts = tok.config, tok.parts
    listed = {
        stage: [value_at(config, component.keys) for component in components]
        for stage, components in (("normalizer", parts.normalizers), ("pre_tokenizer", parts.pre_tokenizers))
    }
    every = list({token["content"]: token for token in config.get("added_tokens", [])}.values())
    raw = [token for token in every if not token["normalized"]]
    done = {"normalizer": 0, "pre_tokenizer": 0}
    for number, step in enumerate(tok.trace(text).steps):
        if step.stage in ("input", "model", "truncation", "post_processor", "padding", "decoder"):
            continue
        done[step.stage] = done.get(step.stage, 0) + 1
        ran = [listed[stage][: done[stage]] for stage in listed]
        expected = _library_pieces(
            config, text, *ran, raw if number == 1 or step.stage == "normalizer" else every
        )
        pieces = [piece for piece in step.pieces if piece.text]
        if step.stage == "normalizer":
            # The observer sees pieces after they were sliced again, which narrows their spans.
            assert [(p.text, p.positions[0]) for p in pieces] == [(text, span[0]) for text, span in expected]
        else:
            assert [(piece.text, piece.span) for piece in pieces] == expected, step.path


def ask_tokenizers_1(jobs):
    """Return what tokenizers 1.0 saves and encodes for each (file's text, [(text, pair, special)])."""
    return TOKENIZERS_1.call(run_jobs, jobs)


def assert_same_as_tokenizers_1(tok, inputs, results):
    assert tok.format == "2.0"
    for (text, pair, special), expected in zip(inputs, results, strict=True):
        if expected is None:
            with pytest.raises(TokvizError):
                tok.encode(text, pair, add_special_tokens=special)
            continue
        encoding = tok.encode(text, pair, add_special_tokens=special)
        assert (encoding.ids, encoding.type_ids) == (expected["ids"], expected["type_ids"]), (
            text,
            pair,
            special,
        )
        for skip, decoded in zip((True, False), expected["decoded"], strict=True):
            assert_same(
                lambda s=skip, e=encoding: tok.decode(e.ids, skip_special_tokens=s), lambda d=decoded: d
            )
