"""The view of a chat: its tokens turn by turn, with the origin of each token and the findings."""

import itertools
import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tokviz.analysis.chat.result import Chat, ChatFinding, Loss, Span
from tokviz.analysis.check.findings import Finding
from tokviz.formats.json.paths import format_path
from tokviz.views.core.paging import NOTEBOOK_PAGES, PART_TOKENS, chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records

#: Takes the place of a message's index for text that the tools gave. `pointing.js` has the same value.
TOOLS = -1
#: An exported file contains this many parts, which is about 100,000 tokens.
EXPORT_PAGES = 200

_SHOWN_CHARS = 2_000
_SHOWN_LOSS_CHARS = 200
_SHOWN_LOSSES = 6
_SHOWN_FINDINGS = 40


class _Turn(NamedTuple):
    """The turn in which a token is drawn: a role and a message, or the generation prompt."""

    role: str | None
    message: int | None
    is_prompt: bool = False


def notebook_view(chat: Chat) -> View:
    return ChatViews(chat).view(pages=NOTEBOOK_PAGES, with_sources=True)


def export_page(chat: Chat) -> str:
    """Return the chat as one HTML file, with its messages and its template."""
    return ChatViews(chat).view(pages=EXPORT_PAGES, with_sources=True).to_page()


class ChatViews:
    """Builds the view of one chat, a page at a time. It divides the tokens into pages only once."""

    def __init__(self, chat: Chat) -> None:
        self.chat = chat
        self._findings = [each for each in chat.findings if isinstance(each, ChatFinding)][:_SHOWN_FINDINGS]
        self._turn_tokens: dict[int, int] = {}  # the first token of each message's turn
        for span in reversed(chat.spans):
            if span.turn is not None:
                self._turn_tokens[span.turn] = chat.tokens_in(span.start, span.end)[0]
        self._starts = _part_starts(len(chat.ids), sorted(self._turn_tokens.values()))
        self._losses: dict[int, list[Loss]] = defaultdict(list)
        for loss in chat.losses:
            self._losses[int(loss.keys[1]) if loss.keys[0] == "messages" else TOOLS].append(loss)

    def view(self, *, page: object = 0, pages: int = 1, with_sources: bool = False) -> View:
        """Return the view of `pages` parts from `page` on. The script emits "token" with a token's id.

        `with_sources` adds the messages and the template. In the app, the editors show those.
        """
        chat = self.chat
        parts = [self._part(number) for number in chosen_pages(len(self._starts), page, pages)]
        first_tokens = map(self._turn_tokens.get, range(len(chat.messages)))
        payload = {
            "tokens": len(chat.ids),
            "trained": sum(chat.assistant_mask),
            "inferred": chat.mask_inferred,
            "exact": chat.origins_exact,
            "pages": len(self._starts),
            "parts": parts,
            "pageOfMessage": [None if token is None else self.page_of(token) for token in first_tokens],
            "unplaced": _losses(self._unplaced_losses()),
            "findings": [finding_record(each, self.page_of(_first_token(each))) for each in self._findings],
            "moreFindings": len(chat.findings) - len(self._findings),
            "template": chat.template.text,
            "messages": list(_message_records(chat, parts)) if with_sources else None,
        }
        return View("chat/view", payload, f"A chat as {chat.tokenizer.name or 'the model'} reads it")

    def page_of(self, token: int) -> int:
        return bisect_right(self._starts, token) - 1

    def _unplaced_losses(self) -> list[Loss]:
        """Return the losses of the tools, and of the messages that have no turn to be shown in."""
        return [loss for at, lost in self._losses.items() if at not in self._turn_tokens for loss in lost]

    def _part(self, number: int) -> Record:
        chat, first = self.chat, self._starts[number]
        last = [*self._starts, len(chat.ids)][number + 1]
        records = encoding_records(chat.tokenizer, chat.encoding, range(first, last), sources=[chat.text])
        owned = [self._with_origin(record) for record in records]
        mark_findings(records, self._findings)
        groups = itertools.groupby(owned, lambda pair: pair[0])
        turns = [self._turn(turn, [record for _, record in group]) for turn, group in groups]
        label = f"Tokens {first + 1:,}–{last:,} of {len(chat.ids):,}"
        return {"page": number, "label": label, "turns": turns}

    def _with_origin(self, record: Record) -> tuple[_Turn, Record]:
        spans = self.chat.origins(record["index"])
        record["origin"] = origin_record(spans)
        record["trained"] = bool(self.chat.assistant_mask[record["index"]])
        last = spans[-1] if spans else None
        return _Turn(last.role, last.turn, last.generation_prompt) if last else _Turn(None, None), record

    def _turn(self, turn: _Turn, tokens: list[Record]) -> Record:
        chat, first, end = self.chat, tokens[0]["index"], tokens[-1]["index"] + 1
        start_char, end_char = self._char_at(first), self._char_at(end)
        runs = [
            {"text": chat.text[max(s.start, start_char) : min(s.end, end_char)], "origin": origin_record([s])}
            for s in chat.spans_in(start_char, end_char)
        ]
        is_first = turn.message is not None and first <= self._turn_tokens[turn.message] + 1
        return {
            "role": turn.role,
            "message": turn.message,
            "prompt": turn.is_prompt,
            "tokens": tokens,
            "runs": runs,
            "losses": _losses(
                self._losses.get(turn.message, []) if is_first and turn.message is not None else []
            ),
        }

    def _char_at(self, token: int) -> int:
        """Return where a token's text starts. Text that has no token goes with the token after it."""
        if token >= len(self.chat.ids):
            return len(self.chat.text)
        return int(self.chat.encoding.columns.end[token - 1]) if token else 0


def finding_record(finding: Finding, page: int | None) -> Record:
    place = finding if isinstance(finding, ChatFinding) else None
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": finding.message,
        "effect": finding.effect,
        "fix": finding.fix.description if finding.fix else None,
        "lines": list(place.lines) if place else [],
        "messages": list(place.messages) if place else [],
        "page": page if place and place.tokens else None,
    }


def mark_findings(records: list[Record], findings: Iterable[Finding]) -> None:
    """Add to each record the numbers of the findings on its token. The records' indices have no gaps."""
    first = records[0]["index"] if records else 0
    for number, finding in enumerate(findings):
        for start, end in finding.tokens if isinstance(finding, ChatFinding) else ():
            for record in records[max(0, start - first) : max(0, end - first)]:
                record.setdefault("findings", []).append(number)


def _first_token(finding: ChatFinding) -> int:
    return finding.tokens[0][0] if finding.tokens else 0


def _part_starts(length: int, turn_starts: list[int]) -> list[int]:
    """Return the first token of each page. A page ends with a turn, unless it would then be half empty."""
    starts = [0]
    while (end := starts[-1] + PART_TOKENS) < length:
        before = turn_starts[: bisect_right(turn_starts, end)][-1:]
        starts.append(before[0] if before and before[0] > end - PART_TOKENS // 2 else end)
    return starts


def origin_record(spans: Iterable[Span]) -> Record:
    spans = list(spans)
    givers = (TOOLS if span.kind == "tool" else span.message for span in spans)
    paths = (span.path or "today's date" * (span.kind == "date") for span in spans)
    return {
        "lines": list(dict.fromkeys(span.line for span in spans if span.line)),
        "messages": list(dict.fromkeys(giver for giver in givers if giver is not None)),
        "paths": list(dict.fromkeys(filter(None, paths))),
        "injected": any(span.injected for span in spans),
    }


def _losses(losses: list[Loss]) -> Record:
    shown = [
        {"kind": loss.kind, "path": loss.path, "text": _shortened(loss.text, _SHOWN_LOSS_CHARS)}
        for loss in losses[:_SHOWN_LOSSES]
    ]
    return {"shown": shown, "more": len(losses) - len(shown)}


def _message_records(chat: Chat, parts: list[Record]) -> Iterator[Record]:
    """Yield the tools, and the messages as far as the parts reach."""
    if chat.tools:
        yield {"index": TOOLS, "role": "tools", "fields": [_field("", chat.tools)]}
    turns = [turn for part in parts for turn in part["turns"]]
    is_whole = not turns or turns[-1]["tokens"][-1]["index"] == len(chat.ids) - 1
    count = len(chat.messages) if is_whole else 1 + max(turn["message"] or 0 for turn in turns)
    for index, message in enumerate(chat.messages[:count]):
        given = {key: value for key, value in message.items() if key != "role" and value is not None}
        fields = [
            _field("" if key == "content" else format_path((key,)), each) for key, each in given.items()
        ]
        yield {"index": index, "role": message["role"], "fields": fields}


def _field(name: str, value: Any) -> Record:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return {"name": name, "text": _shortened(text, _SHOWN_CHARS)}


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"
