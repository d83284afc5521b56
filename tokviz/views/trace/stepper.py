"""Makes the records that `stepper.js` draws: the output of each step for one part of the text.

A step before the model, or in the decoder, gives `{pieces, boxed}`. The steps between give `{tokens}`. A
piece has `positions` on the axis only if its characters are not at consecutive positions from `start`.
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

# Enough for a part at four byte-level characters per character. Text past this limit is not drawn.
_MOST_CHARS = 4 * PART_CHARS


def text_stage(pieces: Pieces, axis: Axis, part: Part, *, boxed: bool) -> Record:
    """Return the payload of a step before the model: its pieces that lie in one page (`part`) of the text.

    With `boxed`, each piece is drawn in its own box.
    """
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
    """Return the characters from the first to the last whose position is in [start, end), with positions.

    The text "abc" with the positions `[4, 5, 6]`, clipped to [5, 7), gives "bc" and `[5, 6]`.
    """
    inside = np.flatnonzero((positions >= start) & (positions < end))
    first, last = (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, 0)
    return text[first:last], positions[first:last]


def _piece(text: str, positions: list[int], start: int, end: int) -> Record:
    piece: Record = {"text": text, "start": start, "end": end}
    if positions != list(range(start, start + len(text))):
        piece["positions"] = positions
    return piece


def decode_part(tokenizer: Tokenizer, tokens: Sequence[Record]) -> list[list[str]]:
    """Return the output of each decoder for a part's tokens. A decoder that fails gives a final `[]`."""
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
    """Return the payload of one decoder's output. If each token gave one piece, it keeps the token's span."""
    decoded_tokens = [
        token for token in tokens if not tokenizer.added.is_skipped_in_decoding(token["id"], token["stored"])
    ]
    pieces: list[Record] = []
    room = _MOST_CHARS
    for index, text in enumerate(texts):
        token = decoded_tokens[index] if len(decoded_tokens) == len(texts) else {}
        if room > 0:
            pieces.append(
                {"text": text[:room], "positions": [], "start": token.get("start"), "end": token.get("end")}
            )
        room -= len(text)
    return {"pieces": pieces, "boxed": len(texts) > 1, "more": room < 0}
