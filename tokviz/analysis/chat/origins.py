"""Finds where each span of a rendered conversation came from, and which parts of the inputs were lost."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tokviz.analysis.chat.markers import MARKER
from tokviz.analysis.chat.render import REASONING_FIELDS, Rendering, Request, reasoning_field
from tokviz.analysis.chat.result import Kind, Loss, Range, Span
from tokviz.formats.json.paths import Keys

#: The kinds of the sandbox's sources that are not inputs.
_KINDS: dict[int, Kind] = {-1: "template", -2: "date", -3: "computed"}
_INPUT_KINDS: dict[str | int, Kind] = {"messages": "message", "tools": "tool"}
_BETWEEN_MARKERS = re.compile(rf"{MARKER.pattern}|(?P<line>(?:(?!{MARKER.pattern})[^\n])+)")
_PROSE = re.compile(r"(?:[^\W_]+[,.:]? +){2}[^\W_]|[\u3040-\u9fff\uac00-\ud7af]{4}|^[A-Z][\w ]+: +[^\W_]")
#: The fields whose text the model is meant to read. Others, such as `id`, are often unused.
_TEXT_FIELDS = ("content", "tool_calls", *REASONING_FIELDS)


def find_spans(rendering: Rendering, request: Request, prompt_start: int) -> tuple[Span, ...]:
    """Return the rendered text as spans that each have one origin, such as a message's content.

    The generation prompt starts at `prompt_start`, which is the text's length if there is none.
    """
    spans = list(_merged(_spans_of_runs(rendering, request)))
    injected = list(_injected(rendering.text, spans))
    cuts = sorted({prompt_start, *itertools.chain.from_iterable(injected)})
    inside = {position for start, end in injected for position in range(start, end)}
    marked = [
        replace(part, turn=None, role="assistant", generation_prompt=True)
        if part.start >= prompt_start
        else replace(part, injected=True)
        if part.start in inside or part.kind == "date"
        else part
        for span in spans
        for part in _split(span, cuts)
    ]
    return tuple(_with_preamble(marked, request))


def block_spans(rendering: Rendering) -> tuple[Range, ...]:
    """Return the spans of the text that `{% generation %}` blocks wrote."""
    ends = list(itertools.accumulate(run[0] for run in rendering.runs))
    inside = ((end - run[0], end) for run, end in zip(rendering.runs, ends, strict=True) if run[5])
    return united([(start, min(end, len(rendering.text))) for start, end in inside])


def united(ranges: Sequence[Sequence[int]]) -> tuple[Range, ...]:
    """Sort the ranges, drop empty ones and join those that touch: (2, 5), (0, 2) gives (0, 5)."""
    result: list[Range] = []
    for start, end in sorted((start, end) for start, end in ranges if start < end):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return tuple(result)


def find_losses(spans: Sequence[Span], request: Request) -> tuple[Loss, ...]:
    """Return the parts of the messages' and the tools' strings that no span contains."""
    kept: dict[Keys, list[Span]] = defaultdict(list)
    for span in spans:
        kept[span.keys].append(span)
    return tuple(
        loss for keys, text in texts_of(request) for loss in _losses_of(keys, text, kept.get(keys, ()))
    )


def texts_of(request: Request) -> Iterator[tuple[Keys, str]]:
    """Yield (JSON path, text) for each string in the messages and tools that the model should read."""
    for index, message in enumerate(request.messages):
        for name in _TEXT_FIELDS:
            if name in message and (name not in REASONING_FIELDS or name == reasoning_field(message)):
                yield from _strings(message[name], ("messages", index, name))
    yield from _strings(request.tools, ("tools",))


def _strings(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _strings(item, (*keys, index))
    elif isinstance(value, dict):
        is_part = keys[2:3] == ("content",) and "type" in value  # an image's address is never text
        for key, item in value.items():
            if key in ("text", "thinking") if is_part else "arguments" in keys or key not in ("type", "id"):
                yield from _strings(item, (*keys, key))


def _losses_of(keys: Keys, text: str, spans: Sequence[Span]) -> Iterator[Loss]:
    if any(span.offset is None for span in spans):
        return  # the text was escaped or changed, so it is not known which of its characters remain
    kept = united([(span.offset or 0, (span.offset or 0) + span.end - span.start) for span in spans])
    edges = [0, *itertools.chain.from_iterable(kept), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if lost := text[start:end]:
            is_trimmed = lost.isspace() and (start == 0 or end == len(text))
            yield Loss("trimmed" if is_trimmed else "dropped", keys, start, end, lost, whole=not kept)


def _spans_of_runs(rendering: Rendering, request: Request) -> Iterator[Span]:
    start, messages = 0, request.messages
    for length, source, offset, line, turn, _ in rendering.runs:
        end = min(start + length, len(rendering.text))
        if start == end:
            return
        keys = _given_keys(tuple(rendering.paths[source]), request) if source >= 0 else ()
        kind = _INPUT_KINDS.get(keys[0], "variable") if keys else _KINDS[source]
        turn = int(keys[1]) if kind == "message" and len(keys) > 1 else turn
        owner = (turn, messages[turn]["role"]) if turn >= 0 else (None, None)
        yield Span(start, end, kind, line or None, keys, offset if offset >= 0 else None, *owner)
        start = end


def _given_keys(keys: Keys, request: Request) -> Keys:
    """Return a path with the user's own name for the reasoning field. Other paths stay as they are.

    A template may read the reasoning from a copy that has another name.
    """
    if keys[0] != "messages" or len(keys) < 3 or keys[2] not in REASONING_FIELDS:
        return keys
    message = request.messages[int(keys[1])]
    name = reasoning_field(message) or ""
    return keys if message.get(str(keys[2])) not in (None, message[name]) else (*keys[:2], name, *keys[3:])


def _merged(spans: Iterator[Span]) -> Iterator[Span]:
    """Join neighbouring spans that have the same origin, where the second continues the first."""
    last = next(spans, None)
    if last is None:
        return
    for span in spans:
        next_offset = None if last.offset is None else last.offset + last.end - last.start
        same = (span.kind, span.line, span.keys, span.turn) == (last.kind, last.line, last.keys, last.turn)
        if same and span.offset == next_offset:
            last = replace(last, end=span.end)
        else:
            yield last
            last = span
    yield last


def _injected(text: str, spans: list[Span]) -> Iterator[Range]:
    """Yield the spans of prose that the template itself adds, such as a default system prompt.

    A line counts as prose if it has three words in a row, or a form such as `Reasoning: low`.
    """
    for start, end in united([(s.start, s.end) for s in spans if s.kind in ("template", "date", "computed")]):
        for match in _BETWEEN_MARKERS.finditer(text, start, end):
            if match["line"] and _PROSE.search(match["line"]):
                yield match.span()


def _split(span: Span, cuts: list[int]) -> Iterator[Span]:
    inner = [cut for cut in cuts if span.start < cut < span.end]
    if not inner:
        yield span
        return
    for start, end in itertools.pairwise([span.start, *inner, span.end]):
        offset = None if span.offset is None else span.offset + start - span.start
        yield replace(span, start=start, end=end, offset=offset)


def _with_preamble(spans: list[Span], request: Request) -> list[Span]:
    """Give the role "system" to the text before the first turn, if it has a system prompt or tools."""
    length = next((i for i, s in enumerate(spans) if s.role not in (None, "system", "developer")), len(spans))
    preamble = spans[:length]
    if not any(span.role or span.injected or span.kind == "tool" for span in preamble):
        return spans
    turn = next((span.turn for span in preamble if span.turn is not None), None)
    role = "system" if turn is None else request.messages[turn]["role"]
    owned = [s if s.role or s.keys == ("bos_token",) else replace(s, turn=turn, role=role) for s in preamble]
    return owned + spans[length:]
