"""The view of a ladder: a text as graphemes, code points, bytes and tokens."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from tokviz.analysis.explain.ladder import Ladder
from tokviz.views.core.marks import visible
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import token_record

SHOWN_POINTS = 64
_SHOWN_TOKENS = 400


def ladder_view(ladder: Ladder, *, selected: int = 0) -> View:
    """Return the view. If the ladder covers only the start of a selection, `selected` is its full length."""
    points, tokenizer = ladder.code_points[: 2 * SHOWN_POINTS], ladder.tokenizer
    size = sum(len(point.utf8) for point in points)
    text = ladder.text[: len(points)]
    bounds = [0, *accumulate(map(len, ladder.graphemes[: len(points)]))]
    total = max(selected, len(ladder.text))
    payload = {
        "graphemes": [text[a:b] for a, b in pairwise(bounds) if a < len(text)],
        "points": [
            {"char": p.char, "name": p.name, "letters": p.letters, "normalized": p.normalized[:40]}
            for p in points
        ],
        "tokens": [
            token_record(tokenizer, rung.id, start=rung.start, end=min(rung.end, size))
            for rung in ladder.tokens[:_SHOWN_TOKENS]
            if rung.start < size
        ],
        "byteLevel": tokenizer.byte_level,
        "notes": list(_notes(ladder)),
        "cut": f"These are the first {len(points):,} of {total:,} code points."
        if total > len(points)
        else None,
    }
    return View("explain/ladder", payload, "From characters to ids")


def _notes(ladder: Ladder) -> Iterator[str]:
    """Yield notes on the markers in this text's tokens, such as what Ġ is and why a word looks garbled."""
    spelling, tokens = ladder.tokenizer.spelling, [rung.token for rung in ladder.tokens[:_SHOWN_TOKENS]]
    multibyte = next((p for p in ladder.code_points if len(p.utf8) > 1 and p.normalized == p.char), None)
    if spelling.byte_level:
        yield (
            "This vocabulary is made of bytes, each stored as one visible character. "
            "A space is byte 0x20, which is stored as Ġ; a newline is stored as Ċ."
        )
        if multibyte:
            yield (
                f"Nothing is garbled: {visible(multibyte.char)} takes {len(multibyte.utf8)} bytes in UTF-8, "
                f"so it is stored as the {len(multibyte.utf8)} characters {multibyte.letters}. "
                "Decoding restores it."
            )
    elif spelling.space_marker and any(spelling.space_marker in token for token in tokens):
        yield f"{visible(spelling.space_marker)} represents a space. It may also be added at the start."
    if any(spelling.read(token).is_byte for token in tokens):
        yield "A token such as <0xE6> is one byte: byte fallback for a character that has no token."
    if any(spelling.read(token).continues for token in tokens):
        yield f"{visible(spelling.prefix)} marks a token that continues a word."
