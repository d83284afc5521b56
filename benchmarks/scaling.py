"""Ten times the text may cost 15 times the time and the memory, whatever kind of text it is."""

import gc
import random
import sys
import time
import tracemalloc
from collections.abc import Iterator

import regex

import tokviz
from benchmarks.common import MEGABYTE, Sheet, english, tokenizer_files

TARGET = 15


def texts(xlm_roberta: str) -> Iterator[tuple[str, str]]:
    yield "English", english()
    yield "one word", regex.sub(r"[^a-z]", "", english(2 * MEGABYTE))[:MEGABYTE]
    yield "spaces", " " * MEGABYTE
    # Real Chinese words and punctuation in a seeded order, with no spaces.
    words = [
        token
        for token in tokviz.load(xlm_roberta).model.vocabulary.ids
        if regex.fullmatch(r"\p{Han}+", token)
    ]
    chosen = random.Random(0).choices([*words, *"，。" * (len(words) // 20)], k=MEGABYTE // 3)
    yield "CJK", "".join(chosen)[: MEGABYTE // 3]


def encode(tokenizer: tokviz.Tokenizer, text: str) -> None:
    tokenizer.model.word_cache.clear()
    encoding = tokenizer.encode(text)
    _ = encoding.ids, encoding.offsets, encoding.word_ids


def seconds(tokenizer: tokviz.Tokenizer, text: str) -> float:
    gc.collect()
    start = time.perf_counter()
    encode(tokenizer, text)
    return time.perf_counter() - start


def megabytes(tokenizer: tokviz.Tokenizer, text: str) -> float:
    tracemalloc.start()
    encode(tokenizer, text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MEGABYTE


def main() -> int:
    sheet, files = Sheet(), tokenizer_files()
    tokenizers = {name: tokviz.load(path) for name, path in files.items()}
    for kind, text in texts(files["xlm-roberta-base"]):
        tenth = text[: len(text) // 10]
        for name, tokenizer in tokenizers.items():
            encode(tokenizer, tenth)  # tables that are built on first use would flatter the ratio
            times = (min(seconds(tokenizer, part) for _ in range(2)) for part in (text, tenth))
            sheet.ratio(f"time, {kind}, {name}", *times, TARGET)
            sizes = (megabytes(tokenizer, part) for part in (text, tenth))
            sheet.ratio(f"memory, {kind}, {name}", *sizes, TARGET, "MB")
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
