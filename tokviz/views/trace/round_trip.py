"""Marks what a text lost, and what it gained, by being encoded and decoded."""

from collections.abc import Set

from rapidfuzz.distance import Indel

from tokviz.errors import counted
from tokviz.views.elements.token_chip import Record


def is_lossless(sources: tuple[str, ...], decoded: str) -> bool:
    """Between two texts or two pre-split words, a decoder may put a space or nothing."""
    return decoded in ("".join(sources), " ".join(sources))


def compare_round_trip(text: str, decoded: str, *, start: int, joints: Set[int], lossless: bool) -> Record:
    """Two stages, marked where they differ. `text` begins at `start` on the axis."""
    positions: list[int | None] = [None] * len(decoded)
    for block in Indel.opcodes(text, decoded).as_matching_blocks():
        positions[block.b : block.b + block.size] = range(start + block.a, start + block.a + block.size)
    kept = set(positions) | joints
    lost = [] if lossless else [i for i in range(len(text)) if start + i not in kept]
    gained = [] if lossless else [i for i, position in enumerate(positions) if position is None]
    return {
        "text": {"pieces": [{"text": text, "start": start, "marked": lost}]},
        "decoded": {"pieces": [{"text": decoded, "positions": positions, "marked": gained}]},
        "same": not lost and not gained,
        "verdict": _verdict(len(lost), len(gained), lossless=lossless),
    }


def _verdict(lost: int, gained: int, *, lossless: bool) -> str:
    if lossless:
        return "✓ The round trip gives back exactly the text."
    if not lost and not gained:
        return "✓ This part comes back as it was. The round trip changes the text elsewhere."
    changes = [
        f"{verb} {counted(count, 'character')}"
        for verb, count in (("lost", lost), ("added", gained))
        if count
    ]
    return f"The round trip {' and '.join(changes)}, marked above."
