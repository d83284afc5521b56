"""Checks a response marker: the ids that a collator searches for, to mask everything before the answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.analysis.chat.result import Chat, Range
from tokviz.display import Printable
from tokviz.errors import TokvizError, counted, quote

_MOST_PLACES = 200


@dataclass(frozen=True)
class MarkerCheck(Printable):
    """Whether a response marker's ids occur in a chat, and which ids to use if they do not."""

    text: str
    #: The ids of the marker encoded alone, without special tokens.
    ids: list[int]
    #: The ranges of the chat's tokens that have these ids.
    matches: tuple[Range, ...]
    #: The ranges of the tokens that overlap each occurrence of the marker's text.
    places: tuple[Range, ...]
    #: The ids occur at every place where the text occurs, and the text does occur.
    found: bool
    explanation: str
    #: Ids that occur at every place. They are empty if no such ids exist.
    suggested_ids: list[int]


def check_response_marker(chat: Chat, marker: str) -> MarkerCheck:
    if not marker:
        raise TokvizError("The response marker is empty. Give the text that precedes each answer.")
    ids = chat.tokenizer.encode(marker, add_special_tokens=False).ids
    spans = [match.span() for match in re.finditer(re.escape(marker), chat.text)][:_MOST_PLACES]
    places, matches = tuple(chat.tokens_in(*span) for span in spans), _occurrences(ids, chat.ids)
    missed = [place for place in places if not any(a < place[1] and place[0] < b for a, b in matches)]
    if not spans:
        return MarkerCheck(marker, ids, matches, places, False, _absent(chat, marker), [])
    if not missed:
        answers = counted(len(chat.answers), "answer")
        counts = f"{counted(len(matches), 'time')}, and the conversation has {answers}"
        return MarkerCheck(marker, ids, matches, places, True, f"The ids {_listed(ids)} occur {counts}.", ids)
    suggested = _shared_ids(chat, spans)
    advice = f"Use the ids {_listed(suggested)}." if suggested else "Choose a marker that is a special token."
    why = _why_missed(chat, ids, spans[places.index(missed[0])])
    return MarkerCheck(marker, ids, matches, places, False, f"{why} {advice}", suggested)


def _occurrences(wanted: list[int], ids: list[int]) -> tuple[Range, ...]:
    starts = (index for index, id in enumerate(ids) if wanted and id == wanted[0])
    return tuple(
        (start, start + len(wanted)) for start in starts if ids[start : start + len(wanted)] == wanted
    )


def _absent(chat: Chat, marker: str) -> str:
    problem = f"The text {quote(marker)} does not occur in the conversation."
    for other in (marker.replace("\\n", "\n"), marker.strip()):
        if other and other in chat.text:
            return f"{problem} {quote(other)} does: check the line breaks and the spaces."
    if not chat.answers:
        return f"{problem} The conversation has no answer."
    start = chat.answers[-1].start
    return f"{problem} The text before the last answer is {quote(chat.text[max(0, start - 30) : start])}."


def _why_missed(chat: Chat, ids: list[int], span: Range) -> str:
    first, last = chat.tokens_in(*span)
    offsets, alone = chat.encoding.offsets, [chat.tokenizer.id_to_token(id) for id in ids]
    before, after = chat.text[offsets[first][0] : span[0]], chat.text[span[1] : offsets[last - 1][1]]
    if first < last and (before or after):
        side = f"{quote(before)} before it" if before else f"{quote(after)} after it"
        reason = f"One token joins the marker with the {side}."
    elif ids[:1] != chat.ids[first : first + 1]:
        here = quote(chat.tokens[first : first + 1])[1:-1]
        reason = f"At the start of a text the first token is {quote(alone[:1])[1:-1]}, but here it is {here}."
    else:
        reason = "The text around the marker changes how it is split."
    inside = _listed(chat.ids[first:last])
    return f"Alone, the marker is {_listed(ids)}. In the conversation it is {inside}. {reason}"


def _shared_ids(chat: Chat, spans: Sequence[Range]) -> list[int]:
    """Return a run of ids that occurs in each of these spans, or [] if there is none.

    If the spans have different tokens, up to two tokens at the start and one at the end are left out.
    """
    options = [chat.ids[slice(*chat.tokens_in(*span))] for span in spans]
    first = options[0]
    trimmed = (
        first[start : len(first) - end] for start, end in ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (2, 1))
    )
    offsets, (start, end) = chat.encoding.offsets, chat.tokens_in(*spans[0])
    # A token that includes the start of the answer would differ in the next row.
    joins_answer = end > start and offsets[end - 1][1] > spans[0][1]
    usable = (ids[:-1] if joins_answer and ids[-1:] == first[-1:] else ids for ids in trimmed)
    return next((ids for ids in usable if ids and all(_occurrences(ids, option) for option in options)), [])


def _listed(ids: Sequence[int]) -> str:
    return " ".join(map(str, ids))
