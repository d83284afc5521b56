"""Small SentencePiece models for tests, and their comparison with the real `sentencepiece`."""

import functools
import io
import random

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import tokviz

Piece = ModelProto.SentencePiece

SENTENCES = [
    "The quick brown fox jumps over the lazy dog.",
    "A tokenizer splits text into tokens, and each token has an id.",
    "We don't know what they're doing, but it's good and you'll like it.",
    "In 1977 there were 77 cafés and 777 naïve fish in 東京 and in 京都.",
    "the lower tower is slower than the lowest flower",
]
FRAGMENTS = [
    *" ".join(SENTENCES).split(),
    *(
        " ",
        " ",
        " ",
        " ",
        "  ",
        "   ",
        "\t",
        "\n",
        "\r\n",
        "▁",
        "▁▁",
        "\u3000",
        "\xa0",
        "\u200b",
        "\x01",
        "\0",
    ),
    *(
        "<s>",
        "</s>",
        "<unk>",
        "<pad>",
        "<0x41>",
        "<sep>",
        "<ctl>",
        "<extra_id_1>",
        "[REF]",
        "(#1)",
        "a  b",
        "Ｘ",
    ),
    *(
        "ﬁ",
        "ﬁ\u0301",
        "e\u0301",
        "\u0301",
        "¨",
        "㍿",
        "ｶﾞ",
        "각",
        "\u1100\u1161",
        "İ",
        "ß",
        "ﷺ",
        "🤗",
        "👩‍👧",
        "\ufffd",
    ),
    *("7", "77777", "0000", "...", "aaaaa", "AB", "Ω", "§", "語"),
]


@functools.cache
def trained(model_type, **options):
    """Return the bytes of a small model. Give a list of symbols as one text with commas."""
    out = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SENTENCES * 3),
        model_writer=out,
        model_type=model_type,
        vocab_size=120 + 256 * options.get("byte_fallback", False),
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **{"normalization_rule_name": "identity"} | options,
    )
    return out.getvalue()


def changed(data, change):
    """Return the bytes of a model after `change` has edited its message."""
    proto = ModelProto.FromString(data)
    change(proto)
    return proto.SerializeToString()


def generated_texts(count, seed=0, longest=12):
    rng = random.Random(seed)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randint(0, longest))) for _ in range(count)]


def assert_same(data, texts, seed=0):
    """Assert that tokviz encodes the texts, and decodes their ids and random ids, as sentencepiece does."""
    tok, real = tokviz.load(data), sentencepiece.SentencePieceProcessor(model_proto=data)
    rng, size = random.Random(seed), real.vocab_size()
    odd_ids = [*range(min(size, 5)), *(real.piece_to_id(piece) for piece in ("▁", "▁the"))]
    odd_ids += [real.piece_to_id(f"<0x{byte:02X}>") for byte in "▁東 A".encode()]
    for text in texts:
        encoding, ids = tok.encode(text), real.encode(text)
        assert encoding.ids == ids, text[:200]
        assert encoding.tokens == real.encode(text, return_type=str), text[:200]
        others = [rng.choice([rng.randrange(size), *odd_ids]) for _ in range(rng.randint(0, 8))]
        for decoded in (ids, others):
            assert tok.decode(decoded) == real.decode(decoded), decoded[:200]
