"""Makes the records that `stepper.js` draws: the output of each step for one part of the text.

A step before the model, or in the decoder, gives `{pieces, boxed}`. The steps between give `{tokens}`. A
piece has `positions` on the axis only if its characters are not at consecutive positions from `start`.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from tokviz.engine.decoding import decode
from tokviz.engine.text.arrays import Bools, Ints, group_index, ints, ranges
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.views.core.paging import PART_CHARS, Axis, Part
from tokviz.views.elements.token_chip import Record

# Enough for a part at four byte-level characters per character. Text past this limit is not drawn.
_MOST_CHARS = 4 * PART_CHARS


def text_stage(pieces: Pieces, axis: Axis, part: Part) -> Record:
    """Return the payload of a step before the model: its pieces that lie in one page (`part`) of the text."""
    starts, ends = axis.place(pieces.source, pieces.start), axis.place(pieces.source, pieces.end)
    near = np.flatnonzero(((starts < part.end) | part.last) & ((ends > part.start) | (starts >= part.start)))
    texts, starts, ends = pieces.texts[near].tolist(), starts[near], ends[near]
    firsts, bases = pieces.char_offset[near], axis.bases[pieces.source[near]]
    is_whole = (starts >= part.start) & (ends <= part.end)
    is_plain = is_whole & _count_up(pieces, firsts, ints(map(len, texts)) * is_whole, starts - bases)
    rows = (near, starts, ends, firsts, bases, pieces.added[near], is_plain)
    records: list[Record] = []
    room = _MOST_CHARS
    for text, index, start, end, first, base, added, plain in zip(
        texts, *(r.tolist() for r in rows), strict=True
    ):
        if not plain:
            positions = pieces.char_start[first : first + len(text)]
            if start < part.start or end > part.end:
                text, positions = _clipped(text, positions, part.start - base, part.end - base + part.last)
            start, end = max(start, part.start), min(end, part.end)
        if text and room > 0:
            record: Record = {"text": text[:room], "start": start, "end": end, "colour": index}
            if not plain and (places := (positions[:room] + base).tolist()) != list(
                range(start, start + len(places))
            ):
                record["positions"] = places
            if added >= 0:
                record["id"] = added
            records.append(record)
        room -= len(text)
    return {"pieces": records, "more": room < 0}


def _count_up(pieces: Pieces, firsts: Ints, lengths: Ints, starts: Ints) -> Bools:
    """Return whether the positions of each piece's first `lengths` characters count up from its start."""
    counts_up = np.ones(len(firsts), bool)
    moved = pieces.char_start[ranges(firsts, lengths)] != ranges(starts, lengths)
    counts_up[group_index(lengths)[moved]] = False
    return counts_up


def _clipped(text: str, positions: Ints, start: int, end: int) -> tuple[str, Ints]:
    """Return the characters from the first to the last whose position is in [start, end), with positions.

    The text "abc" with the positions `[4, 5, 6]`, clipped to [5, 7), gives "bc" and `[5, 6]`.
    """
    inside = np.flatnonzero((positions >= start) & (positions < end))
    first, last = (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, 0)
    return text[first:last], positions[first:last]


def decode_part(tokenizer: Tokenizer, tokens: Sequence[Record]) -> list[list[str]]:
    """Return the output of each decoder for a part's tokens. A decoder that fails gives a final `[]`."""
    results: list[list[str]] = []

    def observe(_stage: object, _component: object, texts: object) -> None:
        assert isinstance(texts, list)
        results.append(texts)

    ids: list[int] = []
    for token in tokens:
        ids += [token["id"]] * min(token["count"], PART_CHARS) if "count" in token else (token["id"],)
    try:
        decode(tokenizer.parts, ids, skip_special_tokens=True, observe=observe)
    except TokvizError:
        results.append([])
    return results


def decoder_stage(tokenizer: Tokenizer, texts: list[str], tokens: Sequence[Record]) -> Record:
    """Return the payload of one decoder's output. If each token gave one piece, it keeps the token's span."""
    is_skipped = tokenizer.added.is_skipped_in_decoding
    kept = (token for token in tokens if not is_skipped(token["id"], token["stored"]))
    decoded_tokens = list(islice(kept, len(texts) + 1))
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
