"""Marks the characters that a text lost or gained by being encoded and then decoded."""

from collections.abc import Set

from rapidfuzz.distance import Indel

from tokviz.errors import counted
from tokviz.views.elements.token_chip import Record


def is_lossless(sources: tuple[str, ...], decoded: str) -> bool:
    """Return whether `decoded` is the sources joined, either by spaces or by nothing."""
    return decoded in ("".join(sources), " ".join(sources))


def compare_round_trip(
    text: str, decoded: str, *, start: int, separators: Set[int], lossless: bool
) -> Record:
    """Return the text and the decoded text, with their differences marked.

    `text` starts at `start` on the axis. The `separators` between sources are never marked as lost.
    """
    positions: list[int | None] = [None] * len(decoded)
    for block in Indel.opcodes(text, decoded).as_matching_blocks():
        positions[block.b : block.b + block.size] = range(start + block.a, start + block.a + block.size)
    kept = set(positions) | separators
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
