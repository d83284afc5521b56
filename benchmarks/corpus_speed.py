"""`tokviz stats` against the library's own batch encode: `python -m benchmarks.corpus_speed [MB]`.

Both run as whole commands on xlm-roberta-base, on 100 MB unless told otherwise. The target is for wall-clock
time, so use a quiet machine. The exit status is 1 if it is missed, or if the two count differently.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpus_text import tokenizer_file, write_corpus

RATIO = 1.5
LIBRARY = """
import itertools, sys, tokenizers
tokenizer, tokens = tokenizers.Tokenizer.from_file(sys.argv[1]), 0
tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
with open(sys.argv[2], encoding="utf-8") as file:
    while lines := [line[:-1] for line in itertools.islice(file, 10_000)]:
        tokens += sum(map(len, tokenizer.encode_batch(lines, add_special_tokens=False)))
print(tokens)
"""


def timed(*arguments: object) -> tuple[str, float, float]:
    """Return a Python command's output, its wall-clock time, and its CPU time including its children."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, *map(str, arguments)], encoding="utf-8")
    return output, time.perf_counter() - start, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(megabytes: str = "100") -> int:
    with tempfile.TemporaryDirectory() as folder:
        tokenizer, corpus = tokenizer_file(), Path(folder, "corpus.txt")
        write_corpus(corpus, float(megabytes))
        expected, library_wall, library_cpu = timed("-c", LIBRARY, tokenizer, corpus)
        output, wall, cpu = timed("-m", "tokviz", "stats", tokenizer, "--corpus", corpus, "--json")
    (row,) = json.loads(output)["rows"]
    print(f"{megabytes} MB, {row['texts']:,} lines, counted by {row['engine']}")
    print(f"encode_batch  {library_wall:6.1f} s  {library_cpu:6.1f} s of CPU  {int(expected):,} tokens")
    print(f"tokviz stats  {wall:6.1f} s  {cpu:6.1f} s of CPU  {row['tokens']:,} tokens")
    print(f"ratio         {wall / library_wall:6.2f}×   {cpu / library_cpu:6.2f}× (target {RATIO}×)")
    return int(wall > RATIO * library_wall or row["tokens"] != int(expected))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
