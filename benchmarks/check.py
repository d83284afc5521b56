"""Measure how soon a check of xlm-roberta-base has its first findings: `python -m benchmarks.check`.

Times are CPU time. The exit status is 1 if the target is missed.
"""

import sys
import time
from pathlib import Path

import tokenizers
from huggingface_hub import hf_hub_download

from tokviz.analysis.check import Checker

#: Reading the file and running the quick rules, against the library's loading it.
QUICK_RATIO = 3


def main() -> int:
    path = Path(hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json"))
    start = time.process_time()
    tokenizers.Tokenizer.from_file(str(path))
    loaded = time.process_time()
    checker = Checker.of(path)
    list(checker.quick())
    quick = time.process_time()
    ratio = (quick - loaded) / (loaded - start)
    print(f"the library loads it in {loaded - start:.1f} s")
    print(f"quick rules: {quick - loaded:.1f} s, {ratio:.1f} times that (target: at most {QUICK_RATIO})")
    return int(ratio > QUICK_RATIO)


if __name__ == "__main__":
    sys.exit(main())
