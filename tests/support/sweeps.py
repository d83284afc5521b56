"""Comparisons of Unicode tables and patterns with the installed `tokenizers`, in the format that it writes.

Each function returns its differences as JSON values, so that it can run in the second environment too.
"""

import base64
import functools
import hashlib
import json
import random
import struct

import tokenizers

import tokviz
from tests.support.environments import TOKENIZERS_1
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT
from tokviz.engine.patterns import Pattern
from tokviz.engine.tokenizer import Tokenizer

FORMAT = "1.0" if tokenizers.__version__.startswith("0.") else "2.0"

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
O200K = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    rf"|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def call_for_format(format, function, *arguments):
    """Call a function of this module in the environment that has the reference implementation of `format`."""
    return function(*arguments) if format == FORMAT else TOKENIZERS_1.call(function, *arguments)


@functools.cache
def plane(number):
    return "".join(chr(p) for p in range(number << 16, number + 1 << 16) if not 0xD800 <= p <= 0xDFFF)


def word_level(format, tokens=(), **stages):
    vocab = {token: number for number, token in enumerate(dict.fromkeys(["<unk>", *tokens]))}
    return {"version": format, "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "<unk>"}, **stages}


def library(config):
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(config))
    return tokenizer if FORMAT == "1.0" else tokenizer.compile()


def split(pattern, behavior, format, syntax="oniguruma"):
    spelt = pattern if format == "1.0" else {"pattern": pattern, "syntax": syntax}
    return {"type": "Split", "pattern": {"Regex": spelt}, "behavior": behavior, "invert": False}


def our_pieces(stages, text, format):
    steps = Tokenizer(word_level(format, **stages)).trace(text).steps
    before_model = steps[[step.stage for step in steps].index("model") - 1]
    return [piece.text for piece in before_model.pieces if piece.text]


def different_ids(stages, texts):
    """Return the texts whose ids differ. Our pieces are the vocabulary, so any other piece is unknown."""
    pieces = [piece for text in texts for piece in our_pieces(stages, text, FORMAT)]
    config = word_level(FORMAT, pieces, **stages)
    ours, theirs = Tokenizer(config), library(config)
    return [ascii(text[:20]) for text in texts if ours.encode(text).ids != list(theirs.encode(text).ids)]


def different_planes(stages):
    return different_ids(stages, [plane(number) for number in range(17)])


def different_single_words():
    """Return the blocks of code points beside which a single_word token is found by only one side."""
    flags = dict.fromkeys(("lstrip", "rstrip", "normalized", "special"), False)
    added = {"id": 1, "content": "<>", "single_word": True, **flags}
    config = word_level(FORMAT, added_tokens=[added | ({"control": False} if FORMAT == "2.0" else {})])
    ours, theirs = Tokenizer(config), library(config)
    blocks = (chars[at : at + 256] for chars in map(plane, range(17)) for at in range(0, len(chars), 256))
    texts = ("<> ".join(block) + "<>" for block in blocks)
    return [ascii(text[0]) for text in texts if ours.encode(text).ids != list(theirs.encode(text).ids)]


def fingerprints(all_stages, format):
    text = "".join(map(plane, (0, 1, 2, 3, 14)))
    return [_digest(our_pieces(stages, text, format)) for stages in all_stages]


def id_fingerprint(path):
    return _digest(tokviz.load(path).encode(" ".join(plane(0) + plane(1))).ids)


def _digest(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def charsmap(replacements):
    """Return a precompiled charsmap in base64, with a block of 256 units for each node of its trie."""
    units, texts, blocks = {0: 256 << 10}, b"", {b"": 256}
    for key, replacement in replacements.items():
        for end in range(1, len(key) + 1):
            block = blocks.setdefault(key[:end], 256 * (len(blocks) + 1))
            place = blocks[key[: end - 1]] ^ key[end - 1]
            units[place] = (place ^ block) << 10 | (key[:end] in replacements) << 8 | key[end - 1]
        units[blocks[key]] = 1 << 31 | len(texts)
        texts += replacement.encode() + b"\0"
    trie = [units.get(place, 0) for place in range(256 * (len(blocks) + 1))]
    return base64.b64encode(struct.pack(f"<{len(trie) + 1}I", 4 * len(trie), *trie) + texts).decode()


def random_texts(alphabet, count, longest=8):
    chance = random.Random(alphabet)
    return ["".join(chance.choices(alphabet, k=chance.randint(1, longest))) for _ in range(count)]


def different_matches(patterns, texts, syntax):
    """Return the patterns that only one side accepts or supports, or whose matches differ."""
    reference = tokenizers.Tokenizer.from_str(json.dumps(word_level("1.0", texts)))
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts), 1)}
    differences = []
    for pattern in patterns:
        theirs = _marked_by_library(reference, pattern, [numbers[text] for text in texts], syntax)
        if (ours := _marked(pattern, texts, syntax)) != theirs:
            differences.append([pattern, ours, theirs])
    return differences


def _marked_by_library(reference, pattern, ids, syntax):
    try:
        regex = tokenizers.Regex(pattern, **({"syntax": syntax} if FORMAT == "2.0" else {}))
        reference.decoder = tokenizers.decoders.Replace(regex, "¦")
        decoder = reference if FORMAT == "1.0" else reference.compile()
    except Exception:
        return None
    return [decoder.decode([number]) for number in ids]


def _marked(pattern, texts, syntax):
    try:
        counts, starts, ends = Pattern(pattern, syntax=syntax, dialect=DIALECT_OF_FORMAT[FORMAT]).find(texts)
    except tokviz.TokvizError as error:
        return str(error) if "not supported" in str(error) else None
    marked = []
    for text, last, count in zip(texts, counts.cumsum(), counts, strict=True):
        gaps = zip([0, *ends[last - count : last]], [*starts[last - count : last], len(text)], strict=True)
        marked.append("¦".join(text[start:end] for start, end in gaps))
    return marked
