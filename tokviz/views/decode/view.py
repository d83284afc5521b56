"""The view of a decode trace: a player for its stream, and a stepper through its decoders."""

from collections.abc import Sequence

from tokviz.engine.decoding.stream import StreamEntry
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.engine.trace import Step
from tokviz.views.core.paging import PART_CHARS
from tokviz.views.core.view import View
from tokviz.views.decode.stream import stream_verdict
from tokviz.views.elements.token_chip import Record, id_records
from tokviz.views.trace.view import step_records

PAGE_IDS = 200
_CELL_CHARS = 200
_HELD_BYTES = 12
_SHOWN_PIECES = 500


def decode_view(trace: DecodeTrace, *, page: object = 0, with_text: bool = True) -> View:
    """Return the view of one page of ids. `with_text` adds the decoded text and the notice above it."""
    pages = max(-(-len(trace.ids) // PAGE_IDS), 1)
    number = min(max(page, 0), pages - 1) if isinstance(page, int) else 0
    first = number * PAGE_IDS
    entries = trace.stream[first : first + PAGE_IDS]
    steps = list(step_records(trace.steps))
    steps[0]["title"] = "Tokens"
    payload = {
        "text": _shortened(trace.text, PART_CHARS) if with_text else None,
        "notice": trace.notice if with_text else "",
        "steps": steps,
        "stages": [_stage(step) for step in trace.steps],
        "rows": _rows(trace, entries, first),
        "verdict": " ".join(stream_verdict(trace, entries)),
        **{"page": number, "pages": pages, "first": first, "total": len(trace.ids)},
    }
    return View("decode/view", payload, "From ids to text")


def _rows(trace: DecodeTrace, entries: Sequence[StreamEntry], first: int) -> list[Record]:
    tokens = id_records(trace.tokenizer, (entry.id for entry in entries), first=first)
    return [
        {
            "token": token,
            "emitted": _shortened(entry.emitted, PART_CHARS),
            "alone": _shortened(entry.alone, _CELL_CHARS),
            "held": held_bytes(entry),
            "problem": entry.error or entry.problem,
        }
        for token, entry in zip(tokens, entries, strict=True)
    ]


def held_bytes(entry: StreamEntry) -> str:
    """Return, in hexadecimal, the last bytes that the stream has not emitted yet."""
    return "… " * (len(entry.held) > _HELD_BYTES) + entry.held[-_HELD_BYTES:].hex(" ").upper()


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + "…"


def _stage(step: Step) -> Record:
    """Return the start of a step's output, as `stepper.js` draws it."""
    texts, pieces, room = step.pieces.texts, [], PART_CHARS
    for text in texts[:_SHOWN_PIECES]:
        if text and room > 0:
            pieces.append({"text": text[:room], "positions": []})
        room -= len(text)
    is_boxed = len(texts) > 1 or step.stage == "input"
    return {"pieces": pieces, "boxed": is_boxed, "more": room < 0 or len(texts) > _SHOWN_PIECES}
