"""The real AutoTokenizer as a reference. Other environments import this module, so it needs no pytest."""

import functools
import random

PARTS = [
    *"aAbZ1209 ,.!?'-_|\n\t",
    *("  ", " the", "Hello", "WORLD", "n't", " 's", " ' ", "\r\n", "12345", "é", "e\u0301", "ß", "İ", "ﬁ"),
    *("中文", "한국어", "مرحبا", "🤗", "▁", "Ġ", "##", "\u00a0", "\u200b", "\u3000", "\x1c", "\x85", "\x00"),
]


@functools.cache
def auto_tokenizer(source):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def generated_cases(special_tokens, count):
    """Return seeded calls as (text, pair, add_special_tokens). Some have a pair, and some are pre-split."""
    rng = random.Random(12)

    def text():
        return "".join(
            rng.choice(special_tokens if rng.random() < 0.1 else PARTS) for _ in range(rng.randrange(12))
        )

    cases = [(text(), text() if i % 5 == 1 else None, i % 4 != 3) for i in range(count)]
    return cases + [([text(), "a", text()], None, True) for _ in range(count // 10)]


def sweep_cases(step):
    """Return calls that contain every `step`th code point, each between two letters."""
    points = [point for point in range(0, 0x110000, step) if not 0xD800 <= point < 0xE000]
    texts = (" ".join(f"a{chr(point)}b" for point in points[i : i + 500]) for i in range(0, len(points), 500))
    return [(text, None, True) for text in texts]


def results_of(real, cases, split=False):
    """Return the ids of each case, with their decoding with and without special tokens."""
    results = []
    for text, pair, add in cases:
        options = {"split_special_tokens": True} if split else {}
        options |= {"is_split_into_words": True} if isinstance(text, list) else {}
        ids = real(text, pair, add_special_tokens=add, **options).input_ids
        results.append([ids, real.decode(ids), real.decode(ids, skip_special_tokens=True)])
    return results


def real_results(source, cases, split=False):
    return results_of(auto_tokenizer(source), cases, split)


def our_results(tok, cases):
    id_lists = [tok.encode(text, pair, add_special_tokens=add).ids for text, pair, add in cases]
    return [[ids, tok.decode(ids, skip_special_tokens=False), tok.decode(ids)] for ids in id_lists]
