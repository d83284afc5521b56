"""The text that each step of a trace represents, so that neighbouring steps can be compared.

Stored forms are read back: `Ġthe` and `▁the` are both " the". So a step that only changes how the text is
written, as ByteLevel does, leaves its snapshot equal to the one before it.
"""

import codecs
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from tokviz.engine.decoding import is_dropped
from tokviz.engine.text.aligned_edits import WHITESPACE
from tokviz.engine.text.arrays import Bools
from tokviz.engine.text.byte_level import token_bytes
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.token_forms import TokenConventions
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Step, Trace

#: The character that represents an unknown token.
UNKNOWN = "\ufffc"
#: Two changes that are no step of a trace.
SKIPPING, LEFT_OVER = "skipping special tokens", "stored forms that no decoder reads"
#: The decoders after which the text is no longer in byte-level characters.
_BYTE_READERS = ("ByteLevel", "JoinBytes", "TokenToPiece", "UntracedDecoder")


@dataclass(frozen=True)
class Snapshot:
    """The text after one step."""

    step: Step | str
    text: str
    #: The position in the joined sources that each character comes from, or -1. None in the decoders.
    positions: list[int] | None

    def keys(self) -> list[Hashable]:
        """Return a number for each character, which combines its source position and its code point."""
        assert self.positions is not None
        return [at << 21 | ord(char) for at, char in zip(self.positions, self.text, strict=True)]


def snapshots(trace: Trace) -> Iterator[Snapshot]:
    """Yield a snapshot of the sources, one for each step that changed something, and one of the result."""
    tok, bases = trace.tokenizer, [0, *accumulate(map(len, trace.sources))]
    is_bytes, marker = False, ""
    for step in trace.encoding_steps:
        state = step.pieces.state
        if isinstance(state, TokenColumns) and step.changed:
            yield _of_tokens(step, trace, state, bases)
        elif isinstance(state, Pieces):
            is_bytes = is_bytes or step.component == "ByteLevel"
            if marks := _writes_markers(step, tok.spelling.space_marker):
                marker = tok.spelling.space_marker
            if step.changed or marks or step.stage == "input":
                yield _of_pieces(step, tok, state, bases, is_bytes=is_bytes, marker=marker)
    columns = trace.encoding.columns
    kept = [not is_dropped(tok.parts, id, skip_special_tokens=True) for id in columns.id.tolist()]
    yield _of_tokens(SKIPPING, trace, columns, bases, np.array(kept, bool))
    conventions = tok.spelling
    for step in trace.steps[len(trace.encoding_steps) :]:
        if step.component in _BYTE_READERS or step.path == "model.byte_level":
            conventions = replace(conventions, byte_level=False)
        yield Snapshot(step, "".join(_decoded(_meanings(conventions, step.pieces.texts))), None)
    yield Snapshot(LEFT_OVER, trace.decoded, None)


def is_unknown(trace: Trace, tokens: TokenColumns) -> Bools:
    """Return a flag for each token, which is true for the unknown token unless the text spells it out."""
    unknown: Bools = (tokens.id == trace.tokenizer.unk_id) & (tokens.source >= 0)
    for index in np.flatnonzero(unknown).tolist():
        source = trace.sources[tokens.source[index]][tokens.source_start[index] : tokens.source_end[index]]
        unknown[index] = source.strip() != trace.tokenizer.id_to_token(int(tokens.id[index]))
    return unknown


def _writes_markers(step: Step, marker: str) -> bool:
    outputs = (step.pieces, step.before or step.pieces)
    after, before = ("".join(output.texts).count(marker) for output in outputs)
    return bool(marker) and (after > before or step.component in ("Metaspace", "EscapeWhitespaces"))


def _meanings(conventions: TokenConventions, texts: Iterable[str]) -> list[bytes]:
    return [conventions.read(text).data for text in texts]


def _decoded(chunks: list[bytes]) -> list[str]:
    """Return the text of each chunk. A character that has bytes in several chunks goes to the last one."""
    reader = codecs.getincrementaldecoder("utf-8")(errors="replace")
    return [reader.decode(chunk, final=index == len(chunks)) for index, chunk in enumerate(chunks, 1)]


def _of_pieces(
    step: Step, tok: Tokenizer, pieces: Pieces, bases: list[int], *, is_bytes: bool, marker: str
) -> Snapshot:
    chars: list[str] = []
    positions: list[int] = []
    columns = (pieces.texts, pieces.added, pieces.char_offset, pieces.source)
    for text, added, offset, source in zip(*(column.tolist() for column in columns), strict=True):
        places = (pieces.char_start[offset : offset + len(text)] + bases[source]).tolist()
        if added >= 0 and text != (form := tok.id_to_token(added) or "") and form in text:
            start = text.index(form) if text.strip(WHITESPACE) == form.strip(WHITESPACE) else 0
            text, places = form, places[start : start + len(form)]  # lstrip or rstrip took whitespace
        chars += text if added >= 0 or not marker else text.replace(marker, " ")
        if is_bytes and added < 0:
            chars[len(positions) :] = map(_Byte, text)
        positions += places
    if is_bytes:
        chars = _decoded([token_bytes(c) if isinstance(c, _Byte) else c.encode() for c in chars])
        positions = [at for at, text in zip(positions, chars, strict=True) for _ in text]
    return Snapshot(step, "".join(chars), positions)


class _Byte(str):
    """A byte-level character."""


def _of_tokens(
    step: Step | str, trace: Trace, tokens: TokenColumns, bases: list[int], kept: Bools | None = None
) -> Snapshot:
    tok, columns = trace.tokenizer, (tokens.id, is_unknown(trace, tokens), tokens.source, tokens.source_start)
    rows = list(zip(*((c if kept is None else c[kept]).tolist() for c in columns), strict=True))
    stored = (tok.id_to_token(id) or "" for id, _, _, _ in rows)
    chunks = zip(rows, _meanings(tok.spelling, stored), strict=True)
    texts = _decoded([UNKNOWN.encode() if unknown else data for (_, unknown, _, _), data in chunks])
    starts = (-1 if source < 0 else bases[source] + start for _, _, source, start in rows)
    return Snapshot(step, "".join(texts), [at for at, text in zip(starts, texts, strict=True) for _ in text])
