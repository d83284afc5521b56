"""The server's CPU time for one key, up to the view's JSON, against the release's time for the same key."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import tokviz
from benchmarks.common import MEGABYTE, Sheet, english
from benchmarks.release import release_checkout
from tests.support import hub_file
from tokviz.analysis.compare.comparison import Comparison, recompare
from tokviz.engine.incremental import retrace
from tokviz.engine.trace import Trace
from tokviz.formats.encode_input import EncodeInput
from tokviz.views.compare.view import comparison_view
from tokviz.views.trace.view import TraceViews

TYPED = "the quick brown fox jumps over the lazy dog "
#: The page, its tokenizers, the size of the text, and the target. On a 2 GHz Xeon, the targets are about
#: 3, 12, 50 and 120 ms.
CASES = (
    ("Pipeline", ["gpt2"], 1_000, 0.5),
    ("Pipeline", ["gpt2"], 100_000, 0.3),
    ("Pipeline", ["gpt2"], MEGABYTE, 0.1),
    ("Compare", ["gpt2", "bert-base-uncased"], MEGABYTE, 0.1),
)

_IN_THE_RELEASE = """
import json, sys, time, tokviz
from tokviz.views.comparison import comparison_view
from tokviz.views.trace import TraceViews

files, texts = json.load(sys.stdin)
tokenizers = list(map(tokviz.load, files))
for text in texts:
    start = time.process_time()
    if len(tokenizers) == 2:
        comparison_view(tokviz.compare(*tokenizers, text)).to_json()
    else:
        views = TraceViews(tokenizers[0].trace(text))
        views.view(page=views.page_at(len(text) // 2)).to_json()
    print(time.process_time() - start)
"""


def typed_texts(size: int) -> list[str]:
    """Return a text, and then that text after each key typed in its middle."""
    head, tail = english()[: size // 2], english()[size // 2 : size]
    return [head + TYPED[:keys] + tail for keys in range(len(TYPED) + 1)]


def pipeline(tokenizer: tokviz.Tokenizer) -> Callable[[str], str]:
    trace: Trace | None = None

    def redraw(text: str) -> str:
        nonlocal trace
        trace = retrace(tokenizer, trace, EncodeInput(text))
        views = TraceViews(trace)
        return views.view(page=views.page_at(len(text) // 2), causes=False).to_json()

    return redraw


def compare(a: tokviz.Tokenizer, b: tokviz.Tokenizer) -> Callable[[str], str]:
    comparison: Comparison | None = None

    def redraw(text: str) -> str:
        nonlocal comparison
        comparison = recompare(a, b, comparison, EncodeInput(text))
        return comparison_view(comparison).to_json()

    return redraw


def seconds(files: list[str], texts: list[str]) -> list[float]:
    tokenizers = list(map(tokviz.load, files))
    redraw = compare(*tokenizers) if len(tokenizers) == 2 else pipeline(*tokenizers)
    times = []
    for text in texts:
        start = time.process_time()
        redraw(text)
        times.append(time.process_time() - start)
    return times


def release_seconds(files: list[str], texts: list[str]) -> list[float]:
    # `python -c` imports from its working directory first.
    command, given = [sys.executable, "-c", _IN_THE_RELEASE], json.dumps([files, texts])
    done = subprocess.run(
        command, cwd=release_checkout(), input=given, stdout=subprocess.PIPE, text=True, check=True
    )
    return list(map(float, done.stdout.split()))


def key_ms(times: list[float]) -> float:
    """Return the median time of a key. The first text is not a key."""
    return 1000 * statistics.median(times[1:])


def main() -> int:
    sheet = Sheet()
    for page, names, size, target in CASES:
        files, texts = [str(hub_file(name)) for name in names], typed_texts(size)
        few = texts if size < 10_000 else texts[:4]
        rounds = [(key_ms(seconds(files, texts)), key_ms(release_seconds(files, few))) for _ in range(3)]
        ours, base = map(min, zip(*rounds, strict=True))
        sheet.ratio(f"{page}, a key in {size // 1000:,} kB", ours, base, target, "ms")
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
