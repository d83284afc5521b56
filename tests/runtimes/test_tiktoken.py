"""The runtime tiktoken, compared with tiktoken itself."""

import contextlib
import json
import random
import threading

import pytest
import tiktoken
import tiktoken.load
from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

import tokviz
from tests.support import hub_file, rank_files, sweeps
from tests.support.rank_files import BYTES, SAMPLE
from tokviz import limits
from tokviz.engine.dialects.tiktoken import DIALECT
from tokviz.engine.patterns import Pattern, cost
from tokviz.engine.patterns.fancy import Fancy
from tokviz.engine.patterns.sets import named
from tokviz.errors import PatternNeededError, TokvizError
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes import tiktoken_encodings
from tokviz.runtimes.readers.tiktoken import READER

UNKNOWN = rank_files.rank_file(BYTES | {b"20": 256, b"202": 257, b"24": 258})


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Give tiktoken an empty cache, and make its downloads fail."""

    def offline(url):
        raise ConnectionError(url)

    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tiktoken.load, "read_file", offline)
    return tmp_path


@pytest.fixture(scope="module")
def sample():
    definition = tiktoken_encodings.SAMPLE
    return rank_files.encoding(SAMPLE.read_bytes(), definition.pattern, definition.special_tokens)


def live(ranks, pattern=r"(?s).+", **special_tokens):
    return tiktoken.Encoding("live", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens)


def assert_equal(tok, real, texts):
    for text in texts:
        ids = real.encode(text, allowed_special="all")
        assert tok.encode(text).ids == ids, ascii(text[:200])
        for part in (ids, ids[::-2]):
            assert tok.decode(part, skip_special_tokens=False) == real.decode(part)


def test_the_sample_gives_the_ids_and_text_of_tiktoken(sample):
    tok = tokviz.load("tiktoken-ranks")
    assert (tok.runtime, tok.notices) == ("tiktoken", ())
    assert_equal(tok, sample, rank_files.texts(sample.special_tokens_set, 150) + rank_files.sweep(499))


def test_split_special_tokens_equals_encode_ordinary(sample):
    tok = tokviz.load("tiktoken-ranks", split_special_tokens=True)
    for text in rank_files.texts(sample.special_tokens_set, 100):
        assert tok.encode(text).ids == sample.encode_ordinary(text)


def test_offsets_start_where_tiktoken_says(sample):
    text = "Naïve 日本<|endoftext|> 12345"
    encoding = tokviz.load("tiktoken-ranks").encode(text)
    assert [start for start, _ in encoding.offsets] == sample.decode_with_offsets(encoding.ids)[1]
    assert encoding.offsets[-1][1] == len(text)
    assert sorted(set(encoding.word_ids)) == list(range(6))


def test_any_order_of_ranks_merges_as_in_tiktoken():
    chance = random.Random(0)
    for _ in range(30):
        tokens = sorted({bytes(chance.choices(b"abc", k=chance.randint(2, 5))) for _ in range(40)})
        chance.shuffle(tokens)
        real = live({token: rank for rank, token in enumerate([*tokens, b"a", b"b", b"c"])})
        words = ["".join(chance.choices("abc", k=length)) for length in (2, 3, 4, 5, 9, 30, 60, 300)]
        assert_equal(tokviz.load(real), real, words)


def test_special_tokens_keep_their_ids_and_their_text():
    real = live(BYTES, r"\w+", **{"<é>": 900, "b": 300, "<Ġ x>": 257})
    assert_equal(tokviz.load(real), real, ["a<é>b, <Ġ x>!"])


def test_a_special_token_that_starts_another_gets_a_notice():
    assert "hash table" in tokviz.load(live(BYTES, **{"<a>": 300, "<a>b": 301})).notices[0]


@pytest.mark.parametrize(
    ("real", "cause"), [(live({b"a": 0, b"ab": 1}), "0x62"), (live(BYTES, "a*"), "empty string")]
)
def test_a_text_on_which_tiktoken_panics_is_an_error(real, cause):
    with pytest.raises(BaseException, match=r"no entry found|out of range"):
        real.encode("abb")
    with pytest.raises(TokvizError, match=cause):
        tokviz.load(real).encode("abb")


def test_the_exported_json_reloads_with_the_same_ids(sample):
    with pytest.warns(UserWarning, match="tiktoken"):
        exported = tokviz.load("tiktoken-ranks").to_json()
    assert_equal(tokviz.load(exported.encode()), sample, ["Hello 2024<|endoftext|>"])


def test_the_explanation_names_ranks_and_the_whole_word_lookup():
    tok = tokviz.load(UNKNOWN, pattern=r"\d+")
    assert [(merge.token, merge.rank) for merge in tok.explain("2024").decisions] == [
        ("20", 256),
        ("202", 257),
    ]
    assert "tiktoken looks up whole words" in tok.explain("202").summary


def test_an_unknown_file_asks_for_a_pattern():
    with pytest.raises(PatternNeededError) as raised:
        tokviz.load(UNKNOWN)
    assert {"cl100k_base", "o200k_base", "r50k_base", "llama3"} <= set(raised.value.choices)
    for choice in raised.value.choices:
        tok = tokviz.load(UNKNOWN, pattern=choice)
        assert not tok.added.ids
        assert "no special tokens" in tok.notices[0]


@pytest.mark.parametrize("pattern", [r"\p{N}{1,2}+", r"\p{N}{1,3}+", r"\d"])
def test_a_regex_is_read_as_tiktoken_reads_it(pattern):
    assert_equal(tokviz.load(UNKNOWN, pattern=pattern), rank_files.encoding(UNKNOWN, pattern), ["a 2024 20"])


@pytest.mark.parametrize(
    ("pattern", "advice"), [("cl100k_bas", '"cl100k_base"'), ("(", "cannot be used"), (r'r"\w+"', "quotes")]
)
def test_a_mistyped_pattern_is_refused(pattern, advice):
    with pytest.raises(PatternNeededError, match=advice):
        tokviz.load(UNKNOWN, pattern=pattern)


def test_special_tokens_of_an_unknown_file_come_from_the_config():
    config = json.dumps({"added_tokens_decoder": {"400": {"content": "[EOS]"}}}).encode()
    bundle = Bundle("model", {"tiktoken.model": UNKNOWN, "tokenizer_config.json": config})
    assert tokviz.load(bundle, runtime="tiktoken", pattern="llama3").encode("20[EOS]").ids == [256, 400]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"\n{text.strip()}".replace(" ", "\t").encode(),
    ],
)
def test_a_known_file_is_recognised_however_it_was_saved(save):
    assert tokviz.load(save(SAMPLE.read_text())).config == tokviz.load("tiktoken-ranks").config


def test_a_changed_file_is_not_known():
    with pytest.raises(PatternNeededError):
        tokviz.load(SAMPLE.read_bytes() + b"enp6eg== 1501\n")


@pytest.mark.parametrize(
    ("end", "problem"),
    [(b"eno", "line 260.*cut off"), (b"eno= 25", "rank 25 to several"), (b"eno= -1", "from 0")],
)
def test_a_damaged_line_is_named(end, problem):
    with pytest.raises(TokvizError, match=problem):
        tokviz.load(UNKNOWN + end, pattern="llama3")


def test_word_counts_are_not_a_rank_file():
    assert READER.find_file(Bundle.of("dict.txt", b"that 120\nwith 99\nthe 80\n")) is None


def test_damaged_files_raise_only_our_error():
    for data in rank_files.damaged(UNKNOWN, 200):
        with contextlib.suppress(TokvizError):
            tokviz.load(data, pattern="llama3").encode("Hello 2024")


@pytest.mark.parametrize(
    "name",
    ["cl100k_base", "gpt-4", "gpt-4o-mini", "gpt-4o-2024-05-13", "gpt-5.1", "ft:gpt-4o:me::x1", "o3-mini"],
)
def test_a_name_that_is_not_cached_says_what_to_do(name):
    expected = name if name.endswith("_base") else tiktoken.encoding_name_for_model(name)
    with pytest.raises(TokvizError, match=f"{expected}.*offline.*TIKTOKEN_CACHE_DIR"):
        tokviz.load(name)


@pytest.mark.parametrize("name", ["gpt2", "gpt-2", "gpt-5chan", "o1-labs/model", "gpt-4-alpaca", "llama3"])
def test_other_names_are_left_to_the_hub(name):
    assert READER.bundle_of(name) is None


def test_a_stalled_download_ends_at_the_deadline(monkeypatch):
    finished = threading.Event()
    monkeypatch.setattr(tiktoken.load, "read_file", lambda url: finished.wait() and b"")
    monkeypatch.setattr(limits, "TIKTOKEN_DOWNLOAD_SECONDS", 0.01)
    with pytest.raises(TokvizError, match="did not finish"):
        tokviz.load("cl100k_base")
    finished.set()


@pytest.mark.outside_data
@pytest.mark.parametrize(
    ("name", "file"),
    [(name, name) for name in ("cl100k_base", "o200k_base", "p50k_base")]
    + [("p50k_edit", "p50k_base"), ("o200k_harmony", "o200k_base")],
)
def test_named_encodings_equal_tiktoken(cache, name, file):
    rank_files.put_in_cache(cache, file)
    real = tiktoken.Encoding(**ENCODING_CONSTRUCTORS[name]())
    tok = tokviz.load(name)
    assert (
        tok.config == tokviz.load(rank_files.real_file(file), pattern=None if name == file else name).config
    )
    for text in rank_files.texts(real.special_tokens_set, 500) + rank_files.sweep(97):
        assert tok.encode(text).ids == real.encode(text, allowed_special="all"), ascii(text[:200])
    special = "".join(real.special_tokens_set)
    assert tok.encode(special).ids == real.encode(special, allowed_special="all")
    ordinary = list(real._mergeable_ranks.values())
    assert tok.decode(ordinary) == real.decode(ordinary)


@pytest.mark.outside_data
def test_llama_3_is_known_and_llama_4_is_not():
    data = rank_files.real_file("llama3")
    special = {"<|begin_of_text|>": 128000, "<|start_header_id|>": 128006, "<|eot_id|>": 128009}
    real = rank_files.encoding(data, sweeps.LLAMA3, special)
    assert_equal(tokviz.load(data), real, rank_files.texts(special, 1000) + rank_files.sweep(101))
    data = rank_files.real_file("llama4")
    with pytest.raises(PatternNeededError):
        tokviz.load(data)
    real = rank_files.encoding(data, sweeps.O200K)
    assert_equal(tokviz.load(data, pattern="o200k_base"), real, rank_files.texts(["<|endoftext|>"], 300))


@pytest.mark.hub
def test_gpt2_can_be_read_as_tiktoken():
    hub_file("gpt2")
    for tok in (tokviz.load("gpt2::tiktoken"), tokviz.load("gpt2", runtime="tiktoken")):
        assert (tok.runtime, tok.encode("hello world<|endoftext|>").ids) == ("tiktoken", [31373, 995, 50256])


@pytest.mark.slow
def test_the_unicode_tables_equal_those_of_tiktoken_on_every_code_point():
    text = "".join(map(sweeps.plane, range(17)))
    categories = ["L", "Lu", "Ll", "Lt", "Lm", "Lo", "M", "N", "P", "S", "Z", "Cf", "Han", "Latin"]
    for pattern in [*(rf"\p{{{name}}}" for name in categories), r"\s", r"\w", r"\d", "(?i:[a-z])"]:
        _, starts, _ = Pattern(pattern, syntax="fancy_regex", dialect=DIALECT).find([text])
        matched = bytes(live(BYTES, pattern).encode(text)).decode()
        assert "".join(text[start] for start in starts) == matched, pattern


def test_the_patterns_of_tiktoken_need_no_time_limit():
    patterns = {definition.pattern: True for definition in tiktoken_encodings.definitions().values()}
    patterns |= dict.fromkeys([r"\s++$|\s", r"\s++$|\s|\s+(?!\S)"], False)
    space = named(r"\s", DIALECT.unicode)
    assert {pattern: cost.is_linear(Fancy(pattern).parse(), space) for pattern in patterns} == patterns


@pytest.mark.parametrize("split", [False, True])
def test_a_second_opinion_asks_tiktoken(split):
    tok = tokviz.load("tiktoken-ranks", split_special_tokens=split)
    opinion = tokviz.second_opinion(tok, "Hello 2024<|endoftext|>")
    assert opinion.summary == f"The ids are confirmed by tiktoken {tiktoken.__version__}."
