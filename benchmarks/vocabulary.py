"""The Vocabulary page's speed on xlm-roberta-base: `python -m benchmarks.vocabulary`.

Times are CPU time, and the best of a few runs. The exit status is 1 if a target is missed.
"""

import sys
import time
from collections.abc import Callable

import tokenizers
from huggingface_hub import hf_hub_download

import tokviz
from tokviz.analysis.vocabulary import Listing
from tokviz.analysis.vocabulary.query import Query
from tokviz.analysis.vocabulary.statistics import vocabulary_statistics
from tokviz.analysis.vocabulary.table import Table
from tokviz.views.vocabulary.table import table_view

FIRST_TABLE_RATIO = 3
SEARCH_SECONDS = 0.1
SEARCHES = [
    *(Query(text) for text in ("e", " ", " the", "unbelievable", "東京", "▁the", "1000-2000")),
    Query("e", ignore_case=True),
    Query("e", sort="text"),
    Query(script="Cyrillic", only="longest"),
    *(Query(text, "regex") for text in (".", r"^ \d{4}$", r"\w+ing$", r"\p{Han}{3}", r"\bun(?!d)")),
]


def seconds(work: Callable[[], object], runs: int = 3) -> list[float]:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return times


def first_table(path: str) -> Table:
    table = Table(tokviz.load(path))
    vocabulary_statistics(table)
    answer(table, Query())
    return table


def answer(table: Table, query: Query) -> str:
    return table_view(Listing.of(table, query), query).to_json()


def main() -> int:
    path = hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json")
    library = min(seconds(lambda: tokenizers.Tokenizer.from_file(path)))
    ours = min(seconds(lambda: first_table(path)))
    print(f"tokenizers {tokenizers.__version__} loads the file in {library:.2f} s")
    print(f"first table, loading included: {ours:.2f} s, {ours / library:.2f}× (target {FIRST_TABLE_RATIO}×)")
    table, slowest = first_table(path), 0.0
    print(f"search, in ms (target {SEARCH_SECONDS * 1000:.0f})\n first   best")
    for query in SEARCHES:
        times = seconds(lambda query=query: answer(table, query))  # type: ignore[misc]
        slowest = max(slowest, min(times))
        options = {name: value for name, value in vars(query).items() if value != getattr(Query(), name)}
        print(f"{times[0] * 1000:6.0f} {min(times) * 1000:6.0f}  {options}")
    return int(ours > FIRST_TABLE_RATIO * library or slowest > SEARCH_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
