"""The assistant mask: which tokens a model is trained to write."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from tokviz.analysis.chat.markers import MARKER, shared_length
from tokviz.analysis.chat.result import Answer, Range, Span

ASSISTANT_ROLES = ("assistant", "model")
#: The end of a header that names its role, such as `### Assistant:` or `<|assistant|>`.
_ROLE_HEADER = re.compile(
    r"(?<![a-z])(?:assistant|model|chatbot|bot|gpt|response|ai)(?![a-z])\S*\s*", re.IGNORECASE
)
_CLOSING = re.compile("end|eo[st]|/s>", re.IGNORECASE)


def token_mask(offsets: Iterable[Range], spans: Sequence[Sequence[int]]) -> list[int]:
    """Return 1 for each token that overlaps one of the text `spans`, and 0 for the others.

    As in transformers, the spans must be in order.
    """
    mask, current = [], 0
    for start, end in offsets:
        while current < len(spans) and start >= spans[current][1]:
            current += 1
        mask.append(int(current < len(spans) and end > spans[current][0]))
    return mask


def infer_answers(text: str, spans: Sequence[Span], prompt: str, stops: Sequence[str]) -> Iterator[Answer]:
    """Yield an `Answer` for each assistant turn: the text after its header, up to the end of the turn.

    `prompt` is the template's generation prompt, which is the header. `stops` are the model's stop tokens.
    """
    turns: dict[int, list[int]] = defaultdict(list)
    for position, span in enumerate(spans):
        if span.turn is not None and span.role in ASSISTANT_ROLES:
            turns[span.turn].append(position)
    previous_end = 0
    for index, positions in turns.items():
        first, last = _extent(spans, positions)
        own = [span for span in spans[first : last + 1] if _is_content(span) and span.turn == index]
        before = max(previous_end, _content_edge(spans, range(first - 1, -1, -1), default=0))
        after = _content_edge(spans, range(last + 1, len(spans)), default=len(text))
        turn_start, turn_end = max(before, spans[first].start), spans[last].end
        start = _start(text, before, turn_start, own[0].start if own else turn_end, prompt)
        content_end = own[-1].end if own else start
        end = _end(text, content_end, turn_end, after, stops)
        if start < end:
            yield Answer(index, start, content_end, end)
            previous_end = end


def _is_content(span: Span) -> bool:
    return span.kind == "message" and span.field != "role"


def _extent(spans: Sequence[Span], positions: list[int]) -> Range:
    """Return the indexes of the first and the last span of one turn, whose spans are at `positions`.

    The turn ends at the first span of another role, because a tool's result may repeat its call's name.
    """
    index, last = spans[positions[0]].turn, positions[0]
    for position in range(positions[0], positions[-1] + 1):
        if spans[position].turn == index:
            last = position
        elif spans[position].role not in (None, *ASSISTANT_ROLES):
            break
    return positions[0], last


def _content_edge(spans: Sequence[Span], positions: range, default: int) -> int:
    """Return the position at which the nearest content or generation prompt is met, or else `default`.

    `positions` is the range of span indexes to search, forwards or backwards.
    """
    span = next((spans[p] for p in positions if _is_content(spans[p]) or spans[p].generation_prompt), None)
    return default if span is None else span.end if positions.step < 0 else span.start


def _start(text: str, before: int, turn_start: int, content_start: int, prompt: str) -> int:
    """Return the position at which an assistant's header ends and the answer starts.

    The header lies between the previous message's text and this message's text.
    """
    if header := prompt.lstrip():
        opening = marker[0] if (marker := MARKER.match(header)) else header[:3]
        places = [
            match.start() for match in re.compile(re.escape(opening)).finditer(text, before, content_start)
        ]
        matches = [(shared_length(text[at:content_start], header), at >= turn_start, -at) for at in places]
        if matches:
            length, _, at = max(matches)
            if length - at >= turn_start:
                return length - at
    named = _ROLE_HEADER.search(text, turn_start, content_start)
    if named:
        return named.end()
    marker = MARKER.match(text, turn_start, content_start)  # it may close the tool results before this turn
    return marker.end() if marker and _CLOSING.search(marker[0]) else min(turn_start, content_start)


def _end(text: str, content_end: int, turn_end: int, after: int, stops: Sequence[str]) -> int:
    """Return the end of the end-of-turn marker. Whitespace after it is not written by the model."""
    end = content_end + len(text[content_end:turn_end].rstrip())
    found = [at + len(stop) for stop in stops if (at := text.rfind(stop, content_end, end)) >= 0]
    if found:
        return max(found)
    following = text[end:after].lstrip()
    stop = next((stop for stop in stops if following.startswith(stop)), None)
    if stop is None and end == content_end == turn_end and (marker := MARKER.match(following)):
        stop = marker[0] if _CLOSING.search(marker[0]) else None
    is_closed = end > content_end and text[end - 1] in ">]" and not text[:end].endswith(("call>", "calls>"))
    return after - len(following) + len(stop) if stop and not is_closed else end
