"""Summarizes what happens when ids are decoded one at a time, for the app and the terminal."""

from collections.abc import Iterator, Sequence

from tokviz.engine.decoding.stream import StreamEntry
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.errors import counted, quote


def stream_verdict(trace: DecodeTrace, shown: Sequence[StreamEntry]) -> list[str]:
    """Return sentences on whether the stream fails, or decoding each id alone goes wrong, for these ids."""
    is_whole, marked = len(shown) == len(trace.ids), sum(entry.problem is not None for entry in shown)
    if any(entry.error for entry in shown):
        return ["The stream fails at the marked id, and emits nothing after it."]
    ids = counted(len(shown), "id")
    if marked:
        sentences = [
            f"Decoding each id alone goes wrong at {marked:,} of {'the' if is_whole else 'these'} {ids}."
        ]
    elif "".join(entry.alone for entry in shown) == "".join(entry.emitted for entry in shown):
        sentences = [f"Decoding {'each id' if is_whole else 'each of these ids'} alone gives the same text."]
    else:
        sentences = []
    return sentences + list(_difference_from_decode(trace, shown) if is_whole and shown else ())


def _difference_from_decode(trace: DecodeTrace, entries: Sequence[StreamEntry]) -> Iterator[str]:
    emitted = "".join(entry.emitted for entry in entries)
    if held := len(entries[-1].held):
        yield f"The stream ends while it holds {counted(held, 'byte')}, and never emits them."
    elif emitted != trace.text:
        yield f"The stream emits {quote(emitted)}, but decoding all ids at once gives {quote(trace.text)}."
