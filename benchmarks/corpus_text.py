"""The input of the corpus benchmarks: seeded lines of words, a third of them not in English."""

import json
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from pydoc_data.topics import topics

from huggingface_hub import hf_hub_download

from tokviz.formats.corpus import CorpusPass
from tokviz.formats.corpus.languages import language_sample

SUFFIXES = {"lines": ".txt", "one-line": ".txt", "jsonl": ".jsonl", "parquet": ".parquet"}


def tokenizer_file() -> str:
    return hf_hub_download("FacebookAI/xlm-roberta-base", "tokenizer.json")


def lines(megabytes: float) -> Iterator[str]:
    """Yield lines of words. Some words are made up, so that no cache of words can contain them all."""
    languages = [" ".join(text for _, text in CorpusPass(corpus)).split() for corpus in language_sample()]
    languages += [" ".join(topics.values()).split()] * 2 * len(languages)
    chance, size = random.Random(0), 0
    while size < megabytes * 1e6:
        words = chance.choices(chance.choice(languages), k=chance.randint(3, 60))
        line = " ".join([*words, "".join(chance.choices("etaoinshrdlu", k=8))])
        size += len(line.encode()) + 1
        yield line


def write_corpus(path: Path, megabytes: float, shape: str = "lines") -> None:
    source = lines(megabytes)
    if shape == "parquet":
        import pyarrow
        import pyarrow.parquet

        with pyarrow.parquet.ParquetWriter(path, pyarrow.schema([("text", "string")])) as writer:
            while group := list(islice(source, 400_000)):
                writer.write_table(pyarrow.table({"text": group}))
        return
    texts = (json.dumps({"text": line}) for line in source) if shape == "jsonl" else source
    with path.open("w", encoding="utf-8") as file:
        file.writelines(text + (" " if shape == "one-line" else "\n") for text in texts)
