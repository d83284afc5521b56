"""Small valid tokenizers that together use every component, and seeded ways to damage them."""

import copy
import json
import random

from tokviz.engine.text.byte_level import ALPHABET, GPT2_PATTERN


def numbered(*tokens):
    return {token: id for id, token in enumerate(tokens)}


def added(content, id, **flags):
    names = ("single_word", "lstrip", "rstrip", "normalized")
    return {"id": id, "content": content, **dict.fromkeys(names, False), "special": True, **flags}


def step(type, **fields):
    return {"type": type, **fields}


def template(single, pair="$A $B", **ids):
    def piece(name):
        return {"Sequence" if name[0] == "$" else "SpecialToken": {"id": name.lstrip("$"), "type_id": 0}}

    return step(
        "TemplateProcessing",
        single=list(map(piece, single.split())),
        pair=list(map(piece, pair.split())),
        special_tokens={name: {"id": name, "ids": [id], "tokens": [name]} for name, id in ids.items()},
    )


BYTE_LEVEL = step("ByteLevel", add_prefix_space=False, trim_offsets=True, use_regex=True)
METASPACE = step("Metaspace", replacement="▁", prepend_scheme="always", split=True)
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
TRUNCATION = {"direction": "Right", "max_length": 32, "strategy": "LongestFirst", "stride": 2}
PADDING = {
    "strategy": {"Fixed": 8},
    "direction": "Right",
    "pad_to_multiple_of": None,
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "?",
}

VALID = {
    "bert": {
        "version": "1.0",
        "truncation": TRUNCATION,
        "padding": PADDING,
        "added_tokens": [added("CLS", 1), added("SEP", 2)],
        "normalizer": step(
            "BertNormalizer", clean_text=True, handle_chinese_chars=True, strip_accents=None, lowercase=True
        ),
        "pre_tokenizer": step("BertPreTokenizer"),
        "post_processor": template("CLS $A SEP", "CLS $A SEP $B SEP", CLS=1, SEP=2),
        "decoder": step("WordPiece", prefix="##", cleanup=True),
        "model": step(
            "WordPiece",
            vocab=numbered("?", "CLS", "SEP", "a", "b", "##b", "##c"),
            unk_token="?",
            continuing_subword_prefix="##",
            max_input_chars_per_word=100,
        ),
    },
    "roberta": {
        "version": "1.0",
        "added_tokens": [added("<s>", 258), added("</s>", 259, normalized=True)],
        "normalizer": step("NFC"),
        "pre_tokenizer": step(
            "Sequence",
            pretokenizers=[
                step("Split", pattern={"Regex": GPT2_PATTERN}, behavior="Isolated", invert=False),
                BYTE_LEVEL,
            ],
        ),
        "post_processor": step(
            "RobertaProcessing",
            cls=["<s>", 258],
            sep=["</s>", 259],
            trim_offsets=True,
            add_prefix_space=False,
        ),
        "decoder": BYTE_LEVEL,
        "model": step("BPE", vocab=numbered(*ALPHABET, "ab", "Ġab"), merges=["a b", "Ġ ab"], dropout=None),
    },
    "llama": {
        "added_tokens": [added("BOS", 1)],
        "normalizer": step(
            "Sequence",
            normalizers=[step("Prepend", prepend="▁"), step("Replace", pattern={"String": " "}, content="▁")],
        ),
        "post_processor": step("Sequence", processors=[BYTE_LEVEL, template("BOS $A", "BOS $A $B", BOS=1)]),
        "decoder": step(
            "Sequence",
            decoders=[
                step("Replace", pattern={"String": "▁"}, content=" "),
                step("ByteFallback"),
                step("Fuse"),
                step("Strip", content=" ", start=1, stop=0),
            ],
        ),
        "model": step(
            "BPE",
            vocab=numbered("<unk>", "BOS", "▁", "a", "b", "▁a", *BYTES),
            merges=[["▁", "a"]],
            unk_token="<unk>",
            continuing_subword_prefix=None,
            end_of_word_suffix=None,
            fuse_unk=True,
            byte_fallback=True,
            ignore_merges=False,
        ),
    },
    "t5": {
        "version": "1.0",
        "normalizer": step(
            "Sequence",
            normalizers=[step("Nmt"), step("NFKC"), step("Strip", strip_left=False, strip_right=True)],
        ),
        "pre_tokenizer": step("Sequence", pretokenizers=[step("WhitespaceSplit"), METASPACE]),
        "decoder": METASPACE,
        "model": {"unk_id": 0, "vocab": [["<unk>", 0.0], ["▁", -2.0], ["▁a", -1.5], ["b", -3.0]]},
    },
    "words": {
        "version": "1.0",
        "normalizer": step("Sequence", normalizers=[step("NFD"), step("StripAccents"), step("Lowercase")]),
        "pre_tokenizer": step(
            "Sequence",
            pretokenizers=[
                step("Whitespace"),
                step("Punctuation", behavior="Isolated"),
                step("Digits", individual_digits=True),
                step("CharDelimiterSplit", delimiter="_"),
                step("UnicodeScripts"),
                step("FixedLength", length=9),
            ],
        ),
        "post_processor": step("BertProcessing", cls=["a", 1], sep=["b", 2]),
        "decoder": step("CTC", pad_token="<pad>", word_delimiter_token="|", cleanup=True),
        "model": step("WordLevel", vocab=numbered("<unk>", "a", "b", "hello"), unk_token="<unk>"),
    },
    "gpt": {
        "pre_tokenizer": step("WhitespaceSplit"),
        "decoder": step("BPEDecoder", suffix="</w>"),
        "model": {
            "vocab": numbered("<unk>", "a", "a</w>", "b</w>", "ab</w>"),
            "merges": ["a b</w>"],
            "unk_token": "<unk>",
            "end_of_word_suffix": "</w>",
        },
    },
}

_VALUES = [
    None,
    True,
    False,
    0,
    1,
    2,
    -1,
    1.0,
    0.5,
    2**32,
    10**30,
    "",
    " ",
    "a",
    "1",
    "(",
    "##",
    "▁▁",
    [],
    {},
]


def _places(node, rng):
    """Yield the (container, key) pairs of a config, with only a few from each vocabulary."""
    keys = list(node if isinstance(node, dict) else range(len(node)))
    for key in keys if len(keys) < 12 else [keys[0], *rng.sample(keys, 3)]:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key], rng)


def _misspelt(word, rng):
    return rng.choice([word.lower(), word.upper(), word[:-1], word + "s"])


def _damage(config, rng, sound):
    node, key = rng.choice(list(_places(config, rng)))
    value, way = node[key], rng.randrange(9)
    if way < 2:
        del node[key]
    elif way == 2 and isinstance(key, str):
        node[_misspelt(key, rng)] = node.pop(key)
    elif way == 2:
        node.insert(key, copy.deepcopy(value))
    elif way == 3 and isinstance(value, str):
        node[key] = _misspelt(value, rng)
    elif way == 3:
        node[key] = list(value.values()) if isinstance(value, dict) else rng.choice([[value], str(value)])
    elif way in (4, 5):
        donors = [n[k] for n, k in _places(rng.choice(sound), rng) if k == key or way == 5]
        node[key] = copy.deepcopy(rng.choice(donors or _VALUES))
    else:
        node[key] = copy.deepcopy(rng.choice(_VALUES))


def damaged(seed, sound=None):
    """Return the text of one of the valid files, damaged in one to three places."""
    rng, sound = random.Random(seed), sound or list(VALID.values())
    config = json.loads(json.dumps(rng.choice(sound)))
    for _ in range(rng.choice([1, 1, 2, 3])):
        _damage(config, rng, sound)
    return json.dumps(config)
