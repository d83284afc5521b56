"""The records of a rendered conversation.

A position in the text counts code points. A token range is `(first, last + 1)`. Template lines count from 1,
and messages from 0.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tokviz.analysis.chat.render import Renderer, Request
from tokviz.analysis.chat.template import Template
from tokviz.analysis.check.findings import Finding, Findings
from tokviz.display import Displayable
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.chat.conversation import Message
from tokviz.formats.json.paths import Keys, format_path

#: The label of a token that is not trained on.
IGNORED = -100

Range = tuple[int, int]
Kind = Literal["template", "message", "tool", "variable", "date", "computed"]


@dataclass(frozen=True)
class Span:
    """A part of the text that has one origin. The spans of a chat cover its text in order, with no gaps."""

    start: int
    end: int
    #: "template" is a literal. "variable" includes special tokens such as `bos_token`. "date" comes from
    #: `strftime_now`. "computed" is any other value of the template's, such as a loop index or `true`.
    kind: Kind
    #: The template line that contains the literal, or that printed the value. None if it is not known.
    line: int | None
    #: The place of the value: `("messages", 1, "content")`, `("tools", 0, …)` or `("bos_token",)`.
    keys: Keys = ()
    #: Where the span starts in that value. None if the span is not a verbatim copy, as in escaped JSON.
    offset: int | None = None
    #: The index of the message whose turn contains the span. A turn includes its header and its end token.
    turn: int | None = None
    #: The role for a band. A default system prompt has "system", and a generation prompt "assistant".
    role: str | None = None
    #: The span is prose or a date that no message gave, such as a default system prompt.
    injected: bool = False
    generation_prompt: bool = False

    @property
    def path(self) -> str:
        """The JSON path of the value that gave the text, such as `messages[1].content`, or ""."""
        return format_path(self.keys)

    @property
    def message(self) -> int | None:
        """The index of the message that gave the text, or None if the text is not from a message."""
        return int(self.keys[1]) if self.kind == "message" and len(self.keys) > 1 else None

    @property
    def field(self) -> str | None:
        """The message's key that gave the text, such as "content", "role" or "tool_calls"."""
        return str(self.keys[2]) if self.kind == "message" and len(self.keys) > 2 else None

    @property
    def tool(self) -> int | None:
        return int(self.keys[1]) if self.kind == "tool" and len(self.keys) > 1 else None


@dataclass(frozen=True)
class Loss:
    """A part of a message or of a tool's definition that the template did not write."""

    #: "trimmed" is whitespace at an end of the value. "dropped" is anything else.
    kind: Literal["dropped", "trimmed"]
    #: The place of the value, as in `Span`. The second key is the index of the message or the tool.
    keys: Keys
    #: The span of the value that was lost, and its text.
    start: int
    end: int
    text: str
    #: Nothing of the value is in the text.
    whole: bool

    @property
    def path(self) -> str:
        return format_path(self.keys)


@dataclass(frozen=True)
class Answer:
    """The span of the text that the model writes for one assistant message.

    It is inferred from the rendered text, also if the template has `{% generation %}` blocks.
    """

    message: int
    start: int
    #: Where the message's own text ends, and where its end-of-turn marker ends.
    content_end: int
    end: int


@dataclass(frozen=True)
class ChatFinding(Finding):
    """A finding on a conversation. `path` names a message or a tool, or is "template" or "tokenizer"."""

    #: The ranges of the tokens concerned. There are none for text that was dropped.
    tokens: tuple[Range, ...] = ()
    #: The template lines and the messages concerned.
    lines: tuple[int, ...] = ()
    messages: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Chat(Displayable):
    """A rendered conversation, with its ids, mask, origins and findings.

    `text`, `ids` and the mask equal those of transformers' `apply_chat_template`.
    """

    text: str
    #: The text encoded without special tokens, truncation or padding.
    encoding: Encoding
    #: 1 for each token that overlaps one of `mask_spans`, and 0 for the others.
    assistant_mask: list[int]
    #: The template has no `{% generation %}` block, so the mask is made from `answers`. transformers would
    #: return only zeros.
    mask_inferred: bool
    mask_spans: tuple[Range, ...]
    spans: tuple[Span, ...]
    #: False in the rare case that tracing failed. Then `spans` come from a search, and have no lines.
    origins_exact: bool
    losses: tuple[Loss, ...]
    answers: tuple[Answer, ...]
    #: The spans that the generation blocks really wrote. transformers misplaces a block inside a macro.
    block_spans: tuple[Range, ...]
    #: What was rendered, and how. `renderer.render` renders a changed request with the same date.
    request: Request
    renderer: Renderer
    #: A `ChatFinding` for each problem: errors first, then warnings, then notes.
    findings: Findings = field(default_factory=Findings)

    @property
    def ids(self) -> list[int]:
        return self.encoding.ids

    @property
    def tokens(self) -> list[str]:
        return self.encoding.tokens

    @cached_property
    def labels(self) -> list[int]:
        """The ids, with -100 for each token outside the mask."""
        return [id if kept else IGNORED for id, kept in zip(self.ids, self.assistant_mask, strict=True)]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.encoding.tokenizer

    @property
    def template(self) -> Template:
        return self.renderer.template

    @property
    def messages(self) -> list[Message]:
        """The messages in OpenAI's shape. `Span.keys` and `Loss.keys` refer to these."""
        return list(self.request.messages)

    @property
    def tools(self) -> list[dict[str, Any]] | None:
        return self.request.tools

    def tokens_in(self, start: int, end: int) -> Range:
        """Return the range of the tokens that overlap a span of the text."""
        starts, ends = self._token_edges
        first = bisect_right(ends, start)
        return first, max(first, bisect_left(starts, end))

    def spans_in(self, start: int, end: int) -> tuple[Span, ...]:
        """Return the origin spans that overlap the characters from `start` to `end`."""
        first = bisect_right(self.spans, start, key=lambda span: span.end)
        return self.spans[first : bisect_left(self.spans, end, key=lambda span: span.start)]

    def origins(self, token: int) -> tuple[Span, ...]:
        """Return the origin spans of the token at this index. One token can have several origins."""
        start, end = self.encoding.offsets[token]
        if start == end:  # `trim_offsets` leaves a space token an empty span after its space
            start = max(0, start - 1)
        return self.spans_in(start, max(end, start + 1))

    @cached_property
    def _token_edges(self) -> tuple[list[int], list[int]]:
        return self.encoding.columns.start.tolist(), self.encoding.columns.end.tolist()

    def __repr__(self) -> str:
        trained = f"{sum(self.assistant_mask):,} trained{' (inferred)' * self.mask_inferred}"
        return f"<Chat of {len(self.ids):,} tokens, {trained}; findings: {[f.code for f in self.findings]}>"
