"""Hypothesis strategies for whole tokenizer.json files, and for texts that exercise them."""

import json
import random

import tokenizers
from hypothesis import assume
from hypothesis import strategies as st

import tokviz
from tests.support.reference import attempt
from tokviz.engine.text.byte_level import ALPHABET, GPT2_PATTERN

FRAGMENTS = [
    *"aaabbcA  ▁é,.-!1²\n\t\xa0İß中あア한🤗\x00\u0301\u0323\u200b\ufb01_'",
    *("ab", "abc", " a", "  ", "12", "<s>", "[X]", " 's", "##", "</w>", "e\u0301", "<unk>"),
]
PATTERNS = [
    *({"String": text} for text in (" ", "a", "ab", "▁", "-", ".", "")),
    *(
        {"Regex": pattern}
        for pattern in (
            r"\s+",
            r"\d",
            r"\w+",
            "a*",
            "^",
            "$",
            " ?[ab]+",
            r"\p{L}+|\p{N}{1,3}",
            "(?<=a)b",
            GPT2_PATTERN,
        )
    ),
]
BEHAVIORS = ["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]

flag = st.booleans()
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)
patterns = st.sampled_from(PATTERNS)


def one(*values):
    return st.sampled_from(values)


def component(name, **fields):
    return st.fixed_dictionaries({"type": st.just(name), **fields})


def sequence_of(members, key):
    return st.none() | members | component("Sequence", **{key: st.lists(members, max_size=3)})


byte_level = component("ByteLevel", add_prefix_space=flag, trim_offsets=flag, use_regex=flag)
metaspace = component(
    "Metaspace", replacement=one("▁", "_"), prepend_scheme=one("always", "first", "never"), split=flag
)
replace = component("Replace", pattern=patterns, content=one("", " ", "▁", "xy", "é"))

normalizers = st.one_of(
    *map(component, ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "Nmt", "StripAccents", "ByteLevel")),
    component(
        "BertNormalizer",
        clean_text=flag,
        handle_chinese_chars=flag,
        strip_accents=one(None, True, False),
        lowercase=flag,
    ),
    component("Strip", strip_left=flag, strip_right=flag),
    component("Prepend", prepend=one("▁", " ", "ab", "")),
    replace,
)
pre_tokenizers = st.one_of(
    *map(component, ("BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts")),
    component("CharDelimiterSplit", delimiter=one(" ", "a", "中")),
    component("Digits", individual_digits=flag),
    component("FixedLength", length=st.integers(1, 4)),
    component("Punctuation", behavior=one(*BEHAVIORS)),
    component("Split", pattern=patterns, behavior=one(*BEHAVIORS), invert=flag),
    byte_level,
    metaspace,
)
decoders = st.one_of(
    *map(component, ("Fuse", "ByteFallback")),
    component("BPEDecoder", suffix=one("</w>", "a", "")),
    component("WordPiece", prefix=one("##", "a", ""), cleanup=flag),
    component("CTC", pad_token=one("<unk>", "a", ""), word_delimiter_token=one("▁", "b"), cleanup=flag),
    component("Strip", content=one(" ", "a"), start=st.integers(0, 2), stop=st.integers(0, 1)),
    byte_level,
    metaspace,
    replace,
)


def _text_piece(name):
    return st.builds(lambda type_id: {"Sequence": {"id": name, "type_id": type_id}}, st.integers(0, 2))


_special_piece = st.builds(
    lambda *v: {"SpecialToken": {"id": v[0], "type_id": v[1]}}, one("S", "T"), st.integers(0, 1)
)
_specials = st.lists(_special_piece, max_size=2)
_framing = {"cls": st.just(["<s>", 1]), "sep": st.just(["[X]", 2])}
post_processors = st.one_of(
    component("BertProcessing", **_framing),
    component("RobertaProcessing", **_framing, trim_offsets=flag, add_prefix_space=flag),
    byte_level,
    component(
        "TemplateProcessing",
        single=st.builds(lambda a, b, c: [*a, b, *c], _specials, _text_piece("A"), _specials),
        pair=st.builds(
            lambda a, b, c, d: [*a, b, *c, d], _specials, _text_piece("A"), _specials, _text_piece("B")
        ),
        special_tokens=st.just(
            {
                "S": {"id": "S", "ids": [1], "tokens": ["<s>"]},
                "T": {"id": "T", "ids": [2, 1], "tokens": ["[X]", "<s>"]},
            }
        ),
    ),
)
truncations = st.fixed_dictionaries(
    {
        "direction": one("Left", "Right"),
        "max_length": st.integers(0, 12),
        "strategy": one("LongestFirst", "LongestFirst", "OnlyFirst", "OnlySecond"),
        "stride": one(0, 0, 1, 2),
    }
)
paddings = st.fixed_dictionaries(
    {
        "strategy": one("BatchLongest", {"Fixed": 3}, {"Fixed": 16}),
        "direction": one("Left", "Right"),
        "pad_to_multiple_of": one(None, 0, 4),
        "pad_id": st.just(0),
        "pad_type_id": one(0, 1),
        "pad_token": st.just("<pad>"),
    }
)
# No two of these normalize to the same text, or to none: the library would then choose at random, or panic.
added_tokens = st.lists(
    st.fixed_dictionaries(
        {"id": st.just(0), "content": one("<s>", "[X]", "bc", "bcb", "<unk>", "b c", "\t!")}
        | dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), flag)
    ),
    max_size=3,
)


def _numbered(tokens):
    return {token: id for id, token in enumerate(dict.fromkeys(["<unk>", "<s>", "[X]", *tokens]))}


def _random_tokens(rng):
    chars = ALPHABET if rng.random() < 0.4 else sorted(set("".join(FRAGMENTS) + "xy"))
    share = rng.choice([0.8, 1])
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(rng.choice([0, 200, 256, 256]))]
    return [char for char in chars if rng.random() < share], byte_tokens


def _bpe(rng):
    chars, byte_tokens = _random_tokens(rng)
    prefix, suffix = rng.choice([None, None, "", "##"]), rng.choice([None, None, "", "</w>"])
    forms = [
        p + char + s for char in chars for p in {"": 0, prefix or "": 0} for s in {"": 0, suffix or "": 0}
    ]
    forms = [form for form in forms if rng.random() < 0.95]
    common = [form for form in forms if form.removeprefix("##")[:1] in "abc ▁Ġ1"] + ["<unk>"]
    merges = []
    for _ in range(rng.randrange(60)):
        left, right = rng.choice(common), rng.choice(common)
        if right.startswith(prefix or ""):
            merges.append([left, right])
            common.append(left + right.removeprefix(prefix or ""))
    if rng.random() < 0.3:
        rng.shuffle(merges)
    return {
        "type": "BPE",
        "vocab": _numbered([*forms, *common, *byte_tokens, "abc"]),
        "merges": merges,
        "unk_token": rng.choice(["<unk>", "<unk>", "<unk>", None]),
        "continuing_subword_prefix": prefix,
        "end_of_word_suffix": suffix,
    } | {name: rng.random() < 0.5 for name in ("fuse_unk", "byte_fallback", "ignore_merges")}


def _words(rng):
    return ["".join(rng.choices("aabbc ▁Ġ1é", k=rng.randint(2, 4))) for _ in range(60)] + [
        "a" * 30,
        "ab" * 14,
    ]


def _wordpiece(rng):
    tokens, prefix = _random_tokens(rng)[0] + _words(rng), rng.choice(["##", "##", "", "▁"])
    return {
        "type": "WordPiece",
        "vocab": _numbered([*tokens, *(prefix + token for token in tokens if rng.random() < 0.9)]),
        "unk_token": "<unk>",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": rng.choice([100, 100, 4]),
    }


def _unigram(rng):
    chars, byte_tokens = _random_tokens(rng)
    score = rng.choice([lambda: -rng.uniform(1, 12), lambda: -float(rng.randint(1, 4))])
    return {
        "type": "Unigram",
        "vocab": [[token, score()] for token in _numbered([*chars, *_words(rng), *byte_tokens])],
        "unk_id": rng.choice([0, 0, 0, 0, None]),
        "byte_fallback": rng.random() < 0.5,
    }


def _wordlevel(rng):
    return {
        "type": "WordLevel",
        "vocab": _numbered(_random_tokens(rng)[0] + _words(rng)),
        "unk_token": "<unk>",
    }


models = st.builds(
    lambda make, seed: make(random.Random(seed)),
    one(_bpe, _bpe, _unigram, _wordpiece, _wordlevel),
    st.integers(0, 10**6),
)
configs = st.fixed_dictionaries(
    {
        "version": st.just("1.0"),
        "truncation": st.none() | truncations,
        "padding": st.none() | paddings,
        "added_tokens": added_tokens,
        "normalizer": sequence_of(normalizers, "normalizers"),
        "pre_tokenizer": sequence_of(pre_tokenizers, "pretokenizers"),
        "post_processor": sequence_of(post_processors, "processors"),
        "decoder": sequence_of(decoders, "decoders"),
        "model": models,
    }
)


def load_both(config):
    source = json.dumps(config)
    library = attempt(lambda: tokenizers.Tokenizer.from_str(source))
    assume(library is not None)
    tok = tokviz.load(source.encode())
    forms = [(form, tok.added.by_id[id].normalized) for id, form in tok.added.forms.items()]
    assume(len(set(forms)) == len(forms))  # of two equal forms the library picks one at random
    return tok, library
