"""Runs the real `llama-tokenize` on the header of a GGUF file."""

import struct
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.runtimes.library import LibraryRun, Request, run_library

_SPLIT_KEY = struct.pack("<Q", 11) + b"split.count"


def run_llama_tokenize(tok: Tokenizer, requests: Sequence[Request]) -> LibraryRun:
    """Run the requests in the `llama-tokenize` that is on the PATH. It encodes, but it does not decode."""
    if tok.file_data is None:
        raise TokvizError(
            f"llama.cpp reads only GGUF files, and {tok.name} is an edited or exported copy of one. "
            "Open the GGUF file without edits to ask llama.cpp."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "vocabulary.gguf")).write_bytes(_without_weights(tok.file_data))
        load = {"path": str(path), "as_text": tok.added.splits_special_tokens}
        return run_library("llama.cpp", load, requests, size=len(tok.file_data))


def _without_weights(header: bytes) -> bytes:
    """Turn a GGUF header into a valid file that has no tensors and is not one part of a split model."""
    return header[:8] + bytes(8) + header[16:].replace(_SPLIT_KEY, _SPLIT_KEY[:-1] + b"_", 1)
