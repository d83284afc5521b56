"""Loading, and encoding 1 MB with ids, offsets and word ids, against `tokenizers` 0.23.3.

Each round loads afresh, so word caches are cold on both sides. Times are the median of the rounds.
"""

import gc
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import tokenizers

import tokviz
from benchmarks.common import Sheet, english, tokenizer_files

ROUNDS = 5


def load_and_encode(load: Callable[[str], Any], path: str, text: str) -> tuple[float, float, int]:
    """Return the time to load, the time to encode, and a hash of the result."""
    gc.collect()
    start = time.perf_counter()
    tokenizer = load(path)
    loaded = time.perf_counter()
    encoding = tokenizer.encode(text)
    fields = (encoding.ids, encoding.offsets, encoding.word_ids)
    return loaded - start, time.perf_counter() - loaded, hash(tuple(map(tuple, fields)))


def main() -> int:
    sheet, text = Sheet(), english()
    print(f"{len(text):,} characters, {len(set(text.split())):,} distinct words")
    for name, path in tokenizer_files().items():
        loaders = (tokviz.load, tokenizers.Tokenizer.from_file)
        ours, theirs = zip(
            *([load_and_encode(load, path, text) for load in loaders] for _ in range(ROUNDS)), strict=True
        )
        if ours[0][2] != theirs[0][2]:
            sys.exit(f"{name}: the two encodings differ")
        for column, (what, target) in enumerate([("load", 2), ("encode 1 MB", 1)]):
            sheet.ratio(
                f"{what}, {name}", *(median(run[column] for run in side) for side in (ours, theirs)), target
            )
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
