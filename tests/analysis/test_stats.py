import json
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tokenizers

import tokviz
from tests.support import DATA, ROOT, hub_file, outside_file
from tests.support.cli import reference
from tests.support.environments import TOKENIZERS_1
from tests.support.tiers import marked
from tokviz import TokvizError, limits
from tokviz.analysis.stats import batches
from tokviz.formats.corpus import CorpusPass
from tokviz.formats.corpus.languages import language_sample

SAMPLES = ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram", "wordlevel-stories"]
TEXTS = [text for corpus in language_sample() for _, text in CorpusPass(corpus)]
TEXTS += ["  two  spaces ", "a [SEP] b <s> c <|endoftext|>", "🤗\u200b ﬁ ²", "\u200b", "x" * 300, "a\tb"]


def sample(name):
    return ROOT / "sample_configs" / f"{name}.json"


def library(file):
    tokenizer = tokenizers.Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def encoded(file, texts=TEXTS):
    tokenizer = library(file)
    return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]


def expected(file, texts):
    tokenizer, lists = library(file), encoded(file, texts)
    uses = Counter(tokenizer.id_to_token(id) for ids in lists for id in ids)
    model = json.loads(tokenizer.to_str())["model"]
    unknown = tokenizer.id_to_token(model["unk_id"]) if "unk_id" in model else model["unk_token"]
    decoded = tokenizer.decode_batch(lists, skip_special_tokens=False)
    return {
        "texts": len(texts),
        "bytes": len("".join(texts).encode()),
        "characters": len("".join(texts)),
        "words": len(" ".join(texts).split()),
        "tokens": uses.total(),
        "unknown_tokens": uses[unknown],
        "byte_fallback_tokens": sum(n for token, n in uses.items() if re.fullmatch("<0x..>", token)),
        "vocab_used": len(uses),
        "vocab_size": tokenizer.get_vocab_size(),
        "round_trip_failures": sum(map(str.__ne__, texts, decoded)),
        "lengths": Counter(map(len, lists)),
    }


def assert_as_the_library(row, file, texts=TEXTS):
    right = expected(file, texts)
    assert {name: getattr(row, name) for name in right} == right


@pytest.fixture
def write(tmp_path):
    def write(texts=TEXTS, name="corpus.txt"):
        (tmp_path / name).write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARS", 3000)


@pytest.mark.parametrize(("engine", "label"), [("auto", "tokenizers 0.23.3"), ("tokviz", "tokviz")])
@pytest.mark.parametrize(
    "name",
    [*SAMPLES, *marked("hub", "gpt2", "all-MiniLM-L6-v2", "t5-small"), *marked("outside_data", "phi3")],
)
def test_both_engines_count_as_the_library_does(name, engine, label, write, small_batches):
    find = sample if name in SAMPLES else hub_file
    file = outside_file("tokenizers/phi3.json") if name == "phi3" else find(name)
    (row,) = tokviz.stats(file, write(), engine=engine).rows
    assert row.engine == label
    assert_as_the_library(row, file)


@pytest.mark.reference_env
def test_tokenizers_1_counts_too(write):
    (row,) = tokviz.stats("byte-bpe", write(), python=TOKENIZERS_1.python()).rows
    assert row.engine == "tokenizers 1.0.0"
    assert_as_the_library(row, sample("byte-bpe"))


@pytest.mark.reference_env
def test_a_file_that_the_library_refuses_is_counted_by_our_engine(write, tmp_path):
    config = json.loads(sample("unigram").read_text(encoding="utf-8"))
    members = [{"type": "Digits", "individual_digits": True}, config["pre_tokenizer"]]
    config["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": members}
    file = write([json.dumps(config)], "digits.json")
    result = tokviz.stats([file, "byte-bpe"], write(), python=TOKENIZERS_1.python())
    assert [row.engine for row in result.rows] == ["tokviz", "tokenizers 1.0.0"]
    assert "digits.json was counted by tokviz's own engine" in result.notices[0]
    assert_as_the_library(result.rows[0], file)


def test_a_text_that_cannot_be_encoded_is_named_by_its_line(write):
    file = DATA / "faulty" / "unk-missing-wordlevel.json"
    known = next(iter(library(file).get_vocab()))
    with pytest.raises(TokvizError, match=r"cannot encode corpus\.txt, line 4\. .*unknown token"):
        tokviz.stats(file, write([known, "", known, "zebra", known]))


def test_ids_in_the_billions_take_no_room(write):
    (row,) = tokviz.stats(DATA / "faulty" / "id-2e9.json", write(["a", "a"])).rows
    assert (row.tokens, row.vocab_used) == (2, 1)


def test_dropout_is_left_out(write):
    (row,) = tokviz.stats(tokviz.load("byte-bpe").edit("model.dropout", 0.5), write()).rows
    assert_as_the_library(row, sample("byte-bpe"))


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_long_row_is_counted_in_parts_with_the_same_result(name, write, monkeypatch, small_batches):
    monkeypatch.setattr(limits, "MAX_CORPUS_PART_CHARS", 5000)
    monkeypatch.setattr("tokviz.formats.corpus.lines._READ_CHARS", 7001)
    texts = ["short", " ".join(TEXTS * 4), "東京は日本の首都です。" * 1500, "the end " * 2000 + "now"]
    result = tokviz.stats(sample(name), write(texts))
    assert_as_the_library(result.rows[0], sample(name), texts)
    assert "3 of the texts had more than 5,000 characters" in result.notices[0]


@pytest.mark.parametrize("max_length", [3, 12, 20, 512])
def test_the_loss_at_a_length_limit_is_what_truncation_removes(max_length, write):
    cutting = library(sample("wordpiece"))
    whole = [len(cutting.encode(text)) for text in TEXTS]
    cutting.enable_truncation(max_length)
    lost = [length - len(cutting.encode(text)) for text, length in zip(TEXTS, whole, strict=True)]
    cut = tokviz.stats("wordpiece", write(), engine="tokviz").rows[0].cut(max_length)
    assert (cut.texts, cut.tokens) == (sum(map(bool, lost)), sum(lost))
    assert cut.text_share == cut.texts / len(TEXTS)


def test_ratios_and_percentiles(write):
    (row,) = tokviz.stats("wordpiece-opcodes", write(["push", "push mov", "push mov é mov"])).rows
    assert (row.bytes_per_token, row.tokens_per_word, row.unknown_rate) == (27 / 7, 1, 1 / 7)
    assert (row.vocab_share, row.round_trip_failure_rate) == (3 / 978, 1 / 3)
    assert [row.percentile(share) for share in (33, 50, 67, 100)] == [1, 2, 4, 4]


def test_the_lines_that_differ_most_and_that_fail(write, small_batches, monkeypatch):
    monkeypatch.setattr("tokviz.analysis.stats.outliers._CHUNK_BYTES", 16 * 7)
    names = ["wordpiece", "byte-bpe", "unigram"]
    result = tokviz.stats(names, write(["", *TEXTS]), top=6)
    lengths = list(zip(*(map(len, encoded(sample(name))) for name in names), strict=True))
    widest = sorted(range(len(TEXTS)), key=lambda i: min(lengths[i]) - max(lengths[i]))[:6]
    assert [(line.line, line.text, line.tokens) for line in result.differences] == [
        (i + 2, TEXTS[i], dict(zip(names, lengths[i], strict=True))) for i in widest
    ]
    assert result.failures["byte-bpe"] == ()
    assert [line.text for line in result.failures["wordpiece"]] == TEXTS[:5]


def test_totals_progress_and_names(write):
    shares = []
    files = [write(TEXTS[:50], "a.txt"), write(TEXTS[50:], "b.txt")]
    result = tokviz.stats(["unigram", "unigram"], files, progress=lambda share, _: shares.append(share))
    assert [(row.corpus, row.tokenizer) for row in result.rows] == [
        (corpus, name) for corpus in ("a.txt", "b.txt") for name in ("unigram", "unigram (2)")
    ]
    assert_as_the_library(result.totals[1], sample("unigram"))
    assert result.differences == ()
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    assert "unigram (2)" in result._repr_html_()


def test_missing_and_empty_files(write, tmp_path):
    with pytest.raises(TokvizError, match="contains no text"):
        tokviz.stats("unigram", write(["", " "]))
    with pytest.raises(TokvizError, match=r"There is no file .* Did you mean"):
        tokviz.stats("unigram", tmp_path / "corpus.text")


@pytest.mark.parametrize("kind", [list, iter, pd.Series, np.array, pa.array], ids=lambda kind: kind.__name__)
def test_texts_can_be_any_iterable(kind):
    texts = ["README.md is here", None, "two\nlines"]
    tokens = sum(len(reference("wordpiece").encode(text, add_special_tokens=False)) for text in texts if text)
    results = [tokviz.stats("wordpiece", texts=kind(texts), engine="tokviz")]
    if kind not in (list, iter):
        results.append(tokviz.stats("wordpiece", kind(texts), engine="tokviz"))
    assert {(result.rows[0].texts, result.rows[0].tokens) for result in results} == {(2, tokens)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ["The boat left.", "It came back."]}, "pass them as texts="),
        ({"corpus": pd.DataFrame({"text": ["a"]})}, "one column"),
        ({"texts": ["a", 5]}, "Item 2 of the texts is 5"),
        ({"texts": []}, "contains no text"),
    ],
)
def test_texts_and_paths_are_not_confused(arguments, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.stats("wordpiece", **arguments)
