"""Rank files, texts and a cache for comparisons with tiktoken. Nothing here downloads a file."""

import base64
import hashlib
import lzma
import random

import tiktoken

from tests.support import ROOT, outside_file, package_file
from tokviz.engine.text.byte_level import from_alphabet
from tokviz.formats.vocabularies import gguf

SAMPLE = ROOT / "sample_configs" / "tiktoken-ranks.tiktoken"
BYTES = {bytes([byte]): byte for byte in range(256)}
_FRAGMENTS = [
    *[
        "Hello",
        " world",
        "the",
        " THE",
        "camelCase",
        "'s",
        "'LL",
        "'ſ",
        "don't",
        "aaaa",
        "2024",
        "1234567",
        "٣½",
    ],
    *[
        " ",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\t",
        "\u00a0",
        "\u3000",
        "\u0085",
        "\x1c",
        "\0",
        "\ufeff",
        "/",
        "...",
        "=" * 70,
    ],
    *[
        "é",
        "e\u0301",
        "ǅ",
        "日本語",
        "한국어",
        "Привет",
        "नमस्ते",
        "🙂",
        "👩\u200d💻",
        "Ġ",
        "<|",
        "|>",
        "<",
        "\ufffd",
    ],
]


def texts(special_tokens, count):
    """Return seeded texts that mix hard fragments with special tokens and with parts of them."""
    chance, special = random.Random(count), sorted(special_tokens)
    special = chance.sample(special, min(len(special), 6))
    fragments = [*_FRAGMENTS, *special, *(token[:-1] for token in special[:2])]
    return ["", *("".join(chance.choices(fragments, k=chance.randint(1, 12))) for _ in range(count))]


def sweep(step):
    """Return texts with every `step`th code point, each beside a letter, a digit and a space."""
    chars = [chr(point) for point in range(0, 0x110000, step) if not 0xD800 <= point <= 0xDFFF]
    return ["".join(f"a{c}1{c} {c}A" for c in chars[at : at + 2000]) for at in range(0, len(chars), 2000)]


def real_file(name):
    if name != "llama3":
        return lzma.decompress(outside_file(f"models/tiktoken/{name}.tiktoken.xz").read_bytes())
    header = package_file("llama.cpp-models/ggml-vocab-llama-bpe.gguf").read_bytes()
    tokens = gguf.parse_header(header, name=name)["tokenizer.ggml.tokens"][:128_000]
    return rank_file({from_alphabet(token.decode()): rank for rank, token in enumerate(tokens)})


def rank_file(ranks):
    return b"".join(b"%b %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items())


def encoding(data, pattern, special_tokens=()):
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
    return tiktoken.Encoding(
        "mine", pat_str=pattern, mergeable_ranks=ranks, special_tokens=dict(special_tokens)
    )


def put_in_cache(folder, name):
    url = f"https://openaipublic.blob.core.windows.net/encodings/{name}.tiktoken"
    (folder / hashlib.sha1(url.encode()).hexdigest()).write_bytes(real_file(name))


def damaged(data, count):
    """Yield seeded copies of a file that are truncated, or have a changed byte or a huge number."""
    chance = random.Random(len(data))
    for _ in range(count):
        place = chance.randrange(chance.choice([400, len(data)]))
        inserted = chance.choice([bytes([chance.randrange(256)]), b"9" * 12, b"9" * 5000, b"-", b""])
        yield data[:place] + inserted + chance.choice([data[place + 1 :], data[place + 1 :], b""])
