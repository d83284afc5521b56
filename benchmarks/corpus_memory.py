"""The memory of `tokviz stats`: `python -m benchmarks.corpus_memory [MB] [lines|one-line|jsonl|parquet]`.

It runs on xlm-roberta-base, on 1,000 MB unless told otherwise, and adds up the resident memory of the command
and its child process. Linux only. The exit status is 1 if the target is missed.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpus_text import SUFFIXES, tokenizer_file, write_corpus

MEGABYTES = 500
INTERVALS = 8


def resident_megabytes(pid: int) -> float:
    """Return the resident memory of a process and its children, in megabytes."""
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(status.split("VmRSS:")[1].split()[0]) * 1024 / 1e6
        return own + sum(resident_megabytes(int(child)) for child in children)
    return 0


def main(megabytes: str = "1000", shape: str = "lines") -> int:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        corpus, samples = Path(folder, f"corpus{SUFFIXES[shape]}"), []
        write_corpus(corpus, float(megabytes), shape)
        command = [sys.executable, "-m", "tokviz", "stats", tokenizer_file(), "-c", str(corpus), "--json"]
        with subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                samples.append(resident_megabytes(process.pid))
                time.sleep(0.02)
        output.seek(0)
        (row,) = json.load(output)["rows"]
    step = -(-len(samples) // INTERVALS)
    peaks = [max(samples[start : start + step]) for start in range(0, len(samples), step)]
    print(f"{row['bytes'] / 1e6:,.0f} MB, {row['texts']:,} texts, counted by {row['engine']}")
    print("peak in each eighth of the run, in MB:", *(f"{peak:.0f}" for peak in peaks))
    print(f"peak {max(peaks):.0f} MB, {max(peaks) / MEGABYTES:.2f} of the target of {MEGABYTES} MB")
    return int(max(peaks) > MEGABYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
