"""The dialect and the private components of llama.cpp, as build 9222 runs a GGUF file."""

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.dialects.llama_cpp import bpe, decoders, regex_split, spm, ugm, wpm

__all__ = ["DIALECT", "bpe", "decoders", "regex_split", "spm", "ugm", "wpm"]

# The private components use llama.cpp's own Unicode tables. `unicode` is for ordinary components in an edit.
DIALECT = Dialect(
    "llama.cpp",
    "build 9222",
    "tokenizers-0.23",
    extracts_longest_token_first=True,
    marks_added_tokens_for_decoders=True,
)
