"""Runs requests in the real tiktoken or mistral-common, built from a pipeline's ranks and pattern."""

import os
from collections.abc import Sequence

from tokviz.engine.dialects.tiktoken import DIALECT, MISTRAL_DIALECT
from tokviz.engine.dialects.tiktoken.components import FindMatches
from tokviz.engine.text.byte_level import token_bytes
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.vocabularies.rank_file import write_ranks
from tokviz.runtimes.library import LibraryRun, Request, run_library

RANK_RUNTIMES = (DIALECT.runtime, MISTRAL_DIALECT.runtime)


def run_rank_library(
    tok: Tokenizer, requests: Sequence[Request], *, python: str | os.PathLike[str] | None = None
) -> LibraryRun:
    """Run the requests in the library of `tok.runtime`. It gets the ranks, pattern and added tokens."""
    steps = [step for step in tok.parts.pre_tokenizers if isinstance(step, FindMatches)]
    if not steps or steps[0].expression is None:
        raise TokvizError(f"{tok.runtime} cannot run this pipeline, because an edit removed its pattern.")
    ranks = {token_bytes(token): id for token, id in tok.model.vocabulary.ids.items()}
    load = {
        "rank_file": write_ranks(ranks).decode(),
        "pattern": steps[0].expression,
        "special_tokens": tok.added.ids,
        "as_text": tok.added.splits_special_tokens,
    }
    return run_library(tok.runtime, load, requests, size=len(ranks) * 20, python=python)
