"""What each step of a trace holds for one part of the text, as `static/stepper.js` draws it.

A stage is `{pieces, boxed}` before the model and in the decoder, and `{tokens}` between them. A piece gives
`positions` on the axis only where its characters do not simply follow on from `start`.
"""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.decoding import decode
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.views.core.paging import PART_CHARS, Axis, Part
from tokviz.views.elements.token_chip import Record

# Room for a part after ByteLevel has spelt it in bytes, but not for a step that multiplies text without end.
_MOST_CHARS = 4 * PART_CHARS


def text_stage(pieces: Pieces, axis: Axis, part: Part, *, boxed: bool) -> Record:
    starts, ends = axis.place(pieces.source, pieces.start), axis.place(pieces.source, pieces.end)
    near = np.flatnonzero(((starts < part.end) | part.last) & (np.maximum(ends, starts + 1) > part.start))
    rows = (
        near,
        starts[near],
        ends[near],
        pieces.char_offset[near],
        axis.bases[pieces.source[near]],
        pieces.added[near],
    )
    records, room = [], _MOST_CHARS
    for index, start, end, first, base, added in zip(*(row.tolist() for row in rows), strict=True):
        text = pieces.texts[index]
        positions = pieces.char_start[first : first + len(text)]
        if start < part.start or end > part.end:
            text, positions = _clipped(text, positions, part.start - base, part.end - base + part.last)
        if text and room > 0:
            record = _piece(
                text[:room], (positions[:room] + base).tolist(), max(start, part.start), min(end, part.end)
            )
            records.append(
                {**record, "colour": index} if added < 0 else {**record, "colour": index, "id": added}
            )
        room -= len(text)
    count = int(np.count_nonzero(pieces.texts != "")) if boxed else None
    return {"pieces": records, "boxed": boxed, "count": count, "more": room < 0}


def _clipped(text: str, positions: Ints, start: int, end: int) -> tuple[str, Ints]:
    inside = np.flatnonzero((positions >= start) & (positions < end))
    first, last = (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, 0)
    return text[first:last], positions[first:last]


def _piece(text: str, positions: list[int], start: int, end: int) -> Record:
    piece: Record = {"text": text, "start": start, "end": end}
    if positions != list(range(start, start + len(text))):
        piece["positions"] = positions
    return piece


def decode_part(tokenizer: Tokenizer, tokens: Sequence[Record]) -> list[list[str]]:
    """What each decoder makes of a part's tokens. It stops at one that fails, whose step has the error."""
    results: list[list[str]] = []

    def observe(_stage: object, _component: object, texts: object) -> None:
        assert isinstance(texts, list)
        results.append(texts)

    ids = [token["id"] for token in tokens for _ in range(min(token.get("count", 1), PART_CHARS))]
    try:
        decode(tokenizer.parts, ids, skip_special_tokens=True, observe=observe)
    except TokvizError:
        results.append([])
    return results


def decoder_stage(tokenizer: Tokenizer, texts: list[str], tokens: Sequence[Record]) -> Record:
    """While a decoder keeps one piece for each token, each piece keeps that token's span."""
    read = [
        token for token in tokens if not tokenizer.added.is_skipped_in_decoding(token["id"], token["stored"])
    ]
    pieces: list[Record] = []
    room = _MOST_CHARS
    for index, text in enumerate(texts):
        token = read[index] if len(read) == len(texts) else {}
        if room > 0:
            pieces.append(
                {"text": text[:room], "positions": [], "start": token.get("start"), "end": token.get("end")}
            )
        room -= len(text)
    return {"pieces": pieces, "boxed": len(texts) > 1, "more": room < 0}
