"""Runs the stages in order. `encode` and `trace` both use this one run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np

from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import Stage
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages.model import tokenize
from tokviz.engine.stages.normalizers import Normalizer
from tokviz.engine.stages.piece_normalizers import PieceNormalizer
from tokviz.engine.stages.post_processors import Request
from tokviz.engine.stages.pre_tokenizers import PreTokenizer
from tokviz.engine.text.aligned_edits import prepended
from tokviz.engine.text.arrays import Bools, ints
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence, join
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput

#: Receives each step's result. A step that has no component is named by a key of `recorder.PLAIN_STEPS`.
Observer = Callable[[Stage, Component | str, Pieces | list[TokenSequence] | list[str]], None]


def unobserved(stage: Stage, component: Component | str, result: object) -> None:
    """Do nothing. `encode` passes this function as the observer, because it records no steps."""
    pass


@contextmanager
def errors_at(path: str) -> Iterator[None]:
    """Put `path`, a place in the file, in front of the message of any TokvizError."""
    try:
        yield
    except TokvizError as error:
        if not str(error).startswith(path):
            error.args = (f"{path}: {error}",)
        raise


def split_into_words(
    parts: PipelineParts,
    sources: Sequence[str],
    observe: Observer = unobserved,
    *,
    prefixed: Bools | None = None,
) -> Pieces:
    """Run every stage before the model, and return the words that the model will get.

    `prefixed` has a flag for each source text. A space is put before each flagged text.
    """

    def run(
        stage: Stage, components: Sequence[Normalizer | PieceNormalizer | PreTokenizer], pieces: Pieces
    ) -> Pieces:
        for component in components:
            with errors_at(component.path):
                pieces = component.apply(pieces)
            observe(stage, component, pieces)
        return pieces

    pieces = Pieces.of(sources)
    observe("input", "input", pieces)
    if prefixed is not None and prefixed.any():
        pieces = pieces.rewrite(lambda text: prepended(" ", text) if text else (" ", ints([-1])), prefixed)
        observe("input", "word_prefix", pieces)
    with errors_at("added_tokens"):
        pieces = parts.added.raw.apply(pieces)
    observe("added_tokens", "added_tokens", pieces)
    pieces = run("normalizer", parts.normalizers, pieces)
    if parts.normalizers or parts.added.normalized.tokens:
        with errors_at("added_tokens"):
            pieces = parts.added.normalized.apply(pieces)
    if parts.added.normalized.tokens:
        observe("added_tokens", "normalized_tokens", pieces)
    pieces = run("piece_normalizer", parts.piece_normalizers, pieces)
    pieces = run("pre_tokenizer", parts.pre_tokenizers, pieces)
    return pieces.without_empty() if parts.piece_normalizers else pieces


def run_pipeline(
    parts: PipelineParts, given: EncodeInput, observe: Observer = unobserved
) -> tuple[TokenSequence, int]:
    """Run every stage. Return the final tokens, and how many tokens the model made."""
    prefixed = _pre_split_sources(given) if parts.dialect.prefixes_pre_split_words else None
    words = split_into_words(parts, given.sources, observe, prefixed=prefixed)
    columns = tokenize(parts.model, words, given.sources)
    return post_process(parts, columns, given, observe), len(columns)


def _pre_split_sources(given: EncodeInput) -> Bools:
    """Return a flag for each source text, which is true if the text is a word of pre-split input."""
    is_first = np.arange(len(given.sources)) < given.first_count
    return np.where(is_first, not isinstance(given.text, str), not isinstance(given.pair, str))


def post_process(
    parts: PipelineParts,
    columns: TokenColumns,
    given: EncodeInput,
    observe: Observer = unobserved,
) -> TokenSequence:
    """Run every stage after the model: truncation, the post-processors and padding."""
    runs, request = _runs(columns, given), Request(given.add_special_tokens, parts.id_to_token)
    if parts.dialect.ignores_empty_pair and not given.pair:
        runs = runs[:1]
    observe("model", parts.model, runs)
    if parts.truncation:
        added = sum(processor.special_count(is_pair=len(runs) == 2) for processor in parts.post_processors)
        runs = parts.truncation.apply(runs, added if request.add_special_tokens else 0)
        observe("truncation", parts.truncation, runs)
    if parts.config.get("post_processor") is not None:
        runs = [run.all_changed(partial(TokenSequence.as_sequence, sequence=i)) for i, run in enumerate(runs)]
    elif len(runs) == 2:
        runs = [run.as_sequence(index) for index, run in enumerate(runs)]
    for processor in parts.post_processors[:-1]:
        runs = processor.apply(runs, request)
        observe("post_processor", processor, runs)
    # The observer gets the last result already joined, so that the tokens are copied only once.
    last = parts.post_processors[-1] if parts.post_processors else None
    run = join(last.apply(runs, request) if last else runs)
    if last:
        observe("post_processor", last, [run])
    if parts.padding:
        run = parts.padding.apply(run)
        observe("padding", parts.padding, [run])
    return run


def _runs(columns: TokenColumns, given: EncodeInput) -> list[TokenSequence]:
    """Return one token sequence for each text. A pre-split text's word ids are the indexes of its words."""
    if given.pair is None and isinstance(given.text, str):
        return [TokenSequence(columns)]
    runs = []
    bounds = pairwise([0, given.first_count, len(given.sources)])
    for type_id, (text, (first, stop)) in enumerate(zip(given.texts, bounds, strict=False)):
        part = columns[slice(*np.searchsorted(columns.source, [first, stop]))]
        runs.append(
            TokenSequence(
                part.with_rows(
                    type_id=type_id, word=part.word if isinstance(text, str) else part.source - first
                )
            )
        )
    return runs
