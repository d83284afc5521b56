"""Traces an edited input by encoding only the text between the safe boundaries around the edit."""

from dataclasses import replace

from tokviz.engine.encoding import Encoding
from tokviz.engine.incremental.boundaries import Window, find_window
from tokviz.engine.incremental.splice import CannotSpliceError, Splicer
from tokviz.engine.pipeline import post_process, run_pipeline, split_into_words
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.recorder import Recorder
from tokviz.engine.stages.model import tokenize
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput

#: Splicing costs about as much as encoding this many characters.
SPLICE_CHARS = 3_000


def retrace(tok: Tokenizer, previous: Trace | None, given: EncodeInput) -> Trace:
    """Return what `tok.trace` returns for `given`, reusing the results in `previous` that an edit left alone.

    `previous` may be any trace. It is not changed, and the result does not refer to it.
    """
    previous = previous if previous and previous.tokenizer is tok else None
    if previous and (window := _window(previous, given)):
        try:
            return _spliced(previous, given, window)
        except (CannotSpliceError, TokvizError):
            pass  # A whole run raises the error again, with the words and limits of the whole text.
    recorder = Recorder(tok.parts)
    run, length = run_pipeline(tok.parts, given, recorder.observe)
    return recorder.trace(given, Encoding(run, tok, given.sources, length), previous)


def _window(previous: Trace, given: EncodeInput) -> Window | None:
    """Return the window to encode, or None if a whole run is needed or is quicker."""
    parts, old, new = previous.tokenizer.parts, previous.given.texts, given.texts
    if not parts.matches_config or len(old) != len(new) or not all(isinstance(t, str) for t in (*old, *new)):
        return None
    size = sum(map(len, given.sources))
    edited = [index for index in range(len(new)) if old[index] != new[index]] or [0]
    if len(edited) > 1 or size <= SPLICE_CHARS:
        return None
    source = edited[0]
    try:
        window = find_window(parts, source, previous.sources[source], given.sources[source])
    except TokvizError:
        return None
    return window if window.new_end - window.start + SPLICE_CHARS < size else None


def _spliced(previous: Trace, given: EncodeInput, window: Window) -> Trace:
    tok, text = previous.tokenizer, window.text_in(given.sources[window.source])
    parts = tok.parts
    old = [step.pieces.state for step in previous.encoding_steps if isinstance(step.pieces.state, Pieces)]
    new: list[Pieces] = []
    words = split_into_words(parts, [text], lambda _stage, _component, result: new.append(result))  # type: ignore[arg-type]
    if _reaches_far(previous, new) or (not previous.is_spliced and _reaches_far(previous, old)):
        raise CannotSpliceError

    recorder, splicer = Recorder(parts), Splicer(window, (old[0], new[0]), Pieces.of(given.sources))
    for step, before, after in zip(previous.encoding_steps, old, new, strict=False):
        recorder.repeat(step, splicer.pieces(before, after))
    old_tokens = previous.encoding_steps[len(old)].pieces.state
    assert isinstance(old_tokens, TokenColumns)
    new_tokens = tokenize(parts.model, words, [text])
    columns = splicer.tokens(old_tokens, new_tokens, _numbered_words(parts, old[-1], new[-1]))
    encoding = Encoding(
        post_process(parts, columns, given, recorder.observe), tok, given.sources, len(columns)
    )
    return replace(recorder.trace(given, encoding, previous), is_spliced=True)


def _reaches_far(trace: Trace, results: list[Pieces]) -> bool:
    """Return whether a step met a quirk by which the start of a piece changes the rest of it.

    `results` has the pieces after each step of the pipeline of `trace`.
    """
    parts = trace.tokenizer.parts
    components = iter([*parts.normalizers, *parts.piece_normalizers, *parts.pre_tokenizers])
    steps = zip(trace.encoding_steps[1:], results, results[1:], strict=False)
    return any(next(components).reaches_far(before, after) for step, before, after in steps if step.component)


def _numbered_words(parts: PipelineParts, old: Pieces, new: Pieces) -> tuple[Pieces, Pieces] | None:
    """Return the pieces that the word ids count, or None if the model finds the words itself."""
    if parts.model.word_starts("") is not None:
        return None
    return (old, new) if parts.pre_tokenizers else (old.without_empty(), new.without_empty())
