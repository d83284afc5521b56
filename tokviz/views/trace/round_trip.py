"""Marks the characters that a text lost or gained by being encoded and then decoded."""

from collections.abc import Iterable, Set

from rapidfuzz.distance import Indel

from tokviz.analysis.decode.blame import Blame
from tokviz.analysis.decode.round_trip import RoundTripChange
from tokviz.errors import counted
from tokviz.views.elements.token_chip import Record

_PLACE_CHARS = 40


def compare_round_trip(
    text: str, decoded: str, *, start: int, separators: Set[int], lossless: bool
) -> Record:
    """Return the text and the decoded text, with their differences marked.

    `text` starts at `start` on the axis. The `separators` between sources are never marked as lost.
    """
    if text == decoded:
        same = {"pieces": [{"text": text, "start": start, "marked": []}]}
        return {"text": same, "decoded": same, "same": True, "verdict": _verdict(0, 0, lossless=lossless)}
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


def grouped_causes(changes: Iterable[RoundTripChange]) -> list[Record]:
    """Group the differences between the original and the decoded text by their cause.

    Each group has a `sentence`, the JSON `path` of the step, and its `places` in the order of the text.
    """
    groups: dict[Blame, list[Record]] = {}
    for change in changes:
        texts = {"original": change.original[:_PLACE_CHARS], "decoded": change.decoded[:_PLACE_CHARS]}
        groups.setdefault(change.blame, []).append(
            {**texts, "sequence": change.sequence, "span": change.span}
        )
    return [
        {"sentence": blame.sentence, "path": blame.path, "places": places} for blame, places in groups.items()
    ]
