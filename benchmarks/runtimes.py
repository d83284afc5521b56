"""Compare the CPU time of each runtime with its real program: loading a model, and encoding 1 MB."""

import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import tokviz
from benchmarks.common import Sheet, english
from tests.support import mistral_common, outside_file, package_file, rank_files
from tests.support.environments import MISTRAL_COMMON
from tests.support.llama_cpp import LlamaCpp
from tokviz.runtimes.tiktoken_encodings import definitions


class Program(NamedTuple):
    """How the real program loads a model's bytes, and how it encodes a text with the result."""

    load: Callable[[bytes], Any]
    encode: Callable[[Any, str], object]


def _sentencepiece(data: bytes) -> Any:
    import sentencepiece

    return sentencepiece.SentencePieceProcessor(model_proto=data)


SENTENCEPIECE = Program(_sentencepiece, lambda real, text: real.encode(text, return_type="offset_mapping"))

LLAMA_CPP_VOCABULARIES = ("llama-bpe", "deepseek-llm", "gemma-4", "llama-spm", "bert-bge", "nomic-bert-moe")


def _tiktoken(name: str) -> Program:
    """Return tiktoken with an encoding's pattern. It has offsets only through `decode_with_offsets`."""
    definition = definitions()[name]
    return Program(
        lambda data: rank_files.encoding(data, definition.pattern, definition.special_tokens),
        lambda real, text: real.decode_with_offsets(real.encode(text, allowed_special="all")),
    )


#: Each case's packed file among the outside data, and the program that reads it.
CASES = {
    "sentencepiece BPE": ("models/sentencepiece/llama2.model.xz", SENTENCEPIECE),
    "sentencepiece Unigram": ("models/sentencepiece/nai-t5.model.xz", SENTENCEPIECE),
    **{
        f"tiktoken {name}": (f"models/tiktoken/{name}.tiktoken.xz", _tiktoken(name))
        for name in ("cl100k_base", "o200k_base")
    },
}


def _seconds(load: Callable[[], Any], encode: Callable[[Any], object]) -> tuple[float, float]:
    """Return the best times of loading and of encoding. Each round loads again, so no cache is warm."""
    rounds = []
    for _ in range(3):
        start = time.process_time()
        loaded = load()
        middle = time.process_time()
        encode(loaded)
        rounds.append((middle - start, time.process_time() - middle))
    return min(each for each, _ in rounds), min(each for _, each in rounds)


def _compare(sheet: Sheet, name: str, data: bytes, program: Program) -> None:
    text = english()
    ours = _seconds(lambda: tokviz.load(data), lambda tok: tok.encode(text).offsets)
    theirs = _seconds(lambda: program.load(data), lambda real: program.encode(real, text))
    sheet.ratio(f"{name}: load", ours[0], theirs[0], 3)
    sheet.ratio(f"{name}: encode 1 MB", ours[1], theirs[1], 2)


def _compare_mistral_common(sheet: Sheet) -> None:
    """Compare with mistral-common in its own environment. It gives no offsets."""
    text, path = english(), package_file("wheels/mistral_common/data/tekken_240911.json")
    ours = _seconds(lambda: tokviz.load(path), lambda tok: tok.encode(text).offsets)
    theirs = MISTRAL_COMMON.call(mistral_common.seconds, str(path), text)
    sheet.ratio("mistral-common: load", ours[0], theirs[0], 3)
    sheet.ratio("mistral-common: encode 1 MB", ours[1], theirs[1], 2)


def _process_seconds(code: str) -> float:
    """Return the CPU time of a new Python process and of its children, with an empty tokviz cache."""
    start = sum(os.times()[2:4])
    with tempfile.TemporaryDirectory() as cache:
        subprocess.run([sys.executable, "-c", code], env=os.environ | {"TOKVIZ_CACHE_DIR": cache}, check=True)
    return sum(os.times()[2:4]) - start


def _compare_transformers(sheet: Sheet, model: str) -> None:
    """Compare a first load in a new process, because importing transformers is most of its time."""
    from transformers import AutoTokenizer

    text, source = english(), f"{model}::transformers"
    ours = _seconds(lambda: tokviz.load(source), lambda tok: tok.encode(text).offsets)
    theirs = _seconds(
        lambda: AutoTokenizer.from_pretrained(model),
        lambda real: real(text, return_offsets_mapping=True, verbose=False),
    )
    our_load = _process_seconds(f"import tokviz; tokviz.load({source!r})")
    their_load = _process_seconds(
        f"from transformers import AutoTokenizer as A; A.from_pretrained({model!r})"
    )
    sheet.ratio(f"transformers {model}: first load", our_load, their_load, 3)
    sheet.ratio(f"transformers {model}: encode 1 MB", ours[1], theirs[1], 2)


def main() -> bool:
    sheet = Sheet()
    for name, (file, program) in CASES.items():
        _compare(sheet, name, lzma.decompress(outside_file(file).read_bytes()), program)
    for name in LLAMA_CPP_VOCABULARIES:
        path = package_file(f"llama.cpp-models/ggml-vocab-{name}.gguf")
        program = Program(lambda _, path=path: LlamaCpp(path), LlamaCpp.encode)  # type: ignore[misc]
        _compare(sheet, f"llama.cpp {name}", path.read_bytes(), program)
    _compare_mistral_common(sheet)
    _compare_transformers(sheet, "HuggingFaceTB/SmolLM2-135M-Instruct")
    return sheet.missed


if __name__ == "__main__":
    sys.exit(main())
