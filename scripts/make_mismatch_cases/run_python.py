"""Runs Python programs. It reads jobs as JSON on standard input, and prints each job's version and ids."""

import json
import sys
from collections.abc import Callable
from typing import Any


def _encoder(program: str, folder: str) -> tuple[str, Callable[[str], Any]]:
    if program == "sentencepiece":
        import glob

        import sentencepiece

        model = sentencepiece.SentencePieceProcessor(model_file=glob.glob(f"{folder}/*.model")[0])
        return sentencepiece.__version__, model.encode
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, use_fast="slow" not in program)
    return transformers.__version__, lambda text: tokenizer(text).input_ids


def _run(job: dict[str, Any]) -> dict[str, Any]:
    version, encode = _encoder(job["program"], job["folder"])
    return {"version": version, "ids": list(map(encode, job["texts"]))}


if __name__ == "__main__":
    print(json.dumps(list(map(_run, json.load(sys.stdin)))))
