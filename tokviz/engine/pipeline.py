"""The one run of the stages that both `encode` and `trace` use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tokviz.engine.config.component import Component
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages.model import tokenize
from tokviz.engine.stages.normalizers import Normalizer
from tokviz.engine.stages.piece_normalizers import PieceNormalizer
from tokviz.engine.stages.post_processors import Request
from tokviz.engine.stages.pre_tokenizers import PreTokenizer
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence, join
from tokviz.engine.trace import Stage
from tokviz.errors import TokvizError, quote

Text = str | Sequence[str]
#: Told of each step's result. A step without a component is named by a key of `recorder.PLAIN_STEPS`.
Observer = Callable[[Stage, Component | str, Pieces | list[TokenSequence] | list[str]], None]


def unobserved(stage: Stage, component: Component | str, result: object) -> None:
    pass


@dataclass(frozen=True)
class Input:
    """One text or a pair, each whole or pre-split, as a flat list of strings."""

    sources: tuple[str, ...]
    #: For each text: how many of the sources are its own, and whether they are pre-split words.
    texts: tuple[tuple[int, bool], ...]

    @classmethod
    def of(cls, text: Text, pair: Text | None) -> "Input":
        texts = [_strings(value) for value in ([text] if pair is None else [text, pair])]
        shapes = zip(map(len, texts), (not isinstance(value, str) for value in (text, pair)), strict=False)
        return cls(tuple(source for sources in texts for source in sources), tuple(shapes))


def _strings(text: object) -> Sequence[str]:
    words = [text] if isinstance(text, str) else text
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise TokvizError(
            f"{quote(text)} is not a text. Give a string, or a list of strings for pre-split words."
        )
    try:
        "".join(words).encode()
    except UnicodeEncodeError as error:
        raise TokvizError(
            f"The text has a lone surrogate, U+{ord(error.object[error.start]):04X}, at {error.start}. "
            "It is half of a character and cannot be tokenized: remove it, or decode the text again."
        ) from None
    return words


@contextmanager
def errors_at(path: str) -> Iterator[None]:
    """Make sure that an error names the place in the file that caused it."""
    try:
        yield
    except TokvizError as error:
        if not str(error).startswith(path):
            error.args = (f"{path}: {error}",)
        raise


def cut_into_words(parts: PipelineParts, sources: Sequence[str], observe: Observer = unobserved) -> Pieces:
    """Every stage before the model."""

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
    parts: PipelineParts, given: Input, request: Request, observe: Observer = unobserved
) -> tuple[TokenSequence, int]:
    """The finished tokens, and how many the model made."""
    columns = tokenize(parts.model, cut_into_words(parts, given.sources, observe), given.sources)
    return post_process(parts, columns, given, request, observe), len(columns)


def post_process(
    parts: PipelineParts,
    columns: TokenColumns,
    given: Input,
    request: Request,
    observe: Observer = unobserved,
) -> TokenSequence:
    """Every stage after the model."""
    runs = _runs(columns, given)
    observe("model", parts.model, runs)
    if parts.truncation:
        added = sum(processor.special_count(is_pair=len(runs) == 2) for processor in parts.post_processors)
        runs = parts.truncation.apply(runs, added if request.add_special_tokens else 0)
        observe("truncation", parts.truncation, runs)
    if parts.config.get("post_processor") is not None:
        runs = [run.all_changed(partial(TokenSequence.as_sequence, sequence=i)) for i, run in enumerate(runs)]
    elif len(runs) == 2:
        runs = [run.as_sequence(index) for index, run in enumerate(runs)]
    for processor in parts.post_processors:
        runs = processor.apply(runs, request)
        observe("post_processor", processor, runs)
    run = join(runs)
    if parts.padding:
        run = parts.padding.apply(run)
        observe("padding", parts.padding, [run])
    return run


def _runs(columns: TokenColumns, given: Input) -> list[TokenSequence]:
    """One run for each text. A pre-split text's word ids are the numbers of its words."""
    if given.texts == ((1, False),):
        return [TokenSequence(columns)]
    runs = []
    bounds = pairwise([0, given.texts[0][0], len(given.sources)])
    for type_id, ((_, is_split), (first, stop)) in enumerate(zip(given.texts, bounds, strict=False)):
        part = columns[slice(*np.searchsorted(columns.source, [first, stop]))]
        runs.append(
            TokenSequence(
                part.with_rows(type_id=type_id, word=part.source - first if is_split else part.word)
            )
        )
    return runs
