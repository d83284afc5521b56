"""`tokviz stats` on conversations against a plain loop: `python -m benchmarks.chat_audit [ROWS]`.

Both run as whole commands on SmolLM2-135M-Instruct, on 100,000 conversations unless told otherwise. The
memory is that of the command and its children together. Linux only. The exit status is 1 if a target is
missed, or if the two count differently.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import Sheet, english
from benchmarks.corpus_memory import resident_megabytes

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MEGABYTES = 500
LOOP = """
import json, sys, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
with open(sys.argv[2], encoding="utf-8") as file:
    print(sum(len(tokenizer.apply_chat_template(json.loads(line)["messages"])["input_ids"]) for line in file))
"""


def write_conversations(path: Path, rows: int) -> None:
    """Write one to three exchanges of real prose for each row. A third of the rows have a system prompt."""
    words, pick = english().split(), random.Random(0)

    def message(role: str, longest: int) -> dict[str, str]:
        start = pick.randrange(len(words) - longest)
        return {"role": role, "content": " ".join(words[start : start + pick.randint(3, longest)])}

    with path.open("w", encoding="utf-8") as file:
        for _ in range(rows):
            messages = [message("system", 20)] * (pick.random() < 1 / 3)
            for _ in range(pick.randint(1, 3)):
                messages += [message("user", 40), message("assistant", 120)]
            print(json.dumps({"messages": messages}), file=file)


def measured(*arguments: object) -> tuple[str, float, float, float]:
    """Return a Python command's output, its wall-clock and CPU time, and its peak memory in megabytes."""
    start, before, peak = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 0.0
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, resident_megabytes(process.pid))
                time.sleep(0.05)
        wall, cpu = (
            time.perf_counter() - start,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before,
        )
        output.seek(0)
        return output.read(), wall, cpu, peak


def main(rows: str = "100000") -> int:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "chat.jsonl")
        write_conversations(corpus, int(rows))
        expected, loop_wall, loop_cpu, _ = measured("-c", LOOP, MODEL, corpus)
        output, wall, cpu, peak = measured("-m", "tokviz", "stats", MODEL, "--corpus", corpus, "--json")
    (row,) = json.loads(output)["rows"]
    print(f"{row['texts']:,} conversations, {row['tokens']:,} tokens; the loop counts {int(expected):,}")
    sheet = Sheet()
    sheet.ratio("audit / apply_chat_template loop, wall clock", wall, loop_wall, 1)
    sheet.ratio("audit / apply_chat_template loop, CPU", cpu, loop_cpu, 1)
    sheet.ratio("peak memory / limit", peak, MEGABYTES, 1, "MB")
    return int(sheet.missed or row["tokens"] != int(expected))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
