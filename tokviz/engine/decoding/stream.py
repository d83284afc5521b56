"""Decodes ids one at a time, by the rule of `DecodeStream` in the `tokenizers` library.

The stream keeps a few ids as context. For each new id it decodes the context with that id, and emits the text
that is new. It emits nothing while the text ends in U+FFFD, because a later id may complete that character.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tokviz import limits
from tokviz.engine.decoding import decode, is_dropped
from tokviz.engine.decoding.alone import explain_alone
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.text.lazy_list import LazyList
from tokviz.engine.token_forms import TokenConventions
from tokviz.errors import TokvizError, quote

_REPLACEMENT = "\ufffd"


@dataclass(frozen=True)
class StreamEntry:
    """One id of a stream, with the text that the stream emits for it and the text that it gives alone."""

    id: int
    #: The stored form, or None if no token has the id.
    token: str | None
    #: The new text. It is "" where `DecodeStream.step` returns None.
    emitted: str
    #: The text of `decode([id])`.
    alone: str
    #: The bytes that wait for the rest of a character, after this id.
    held: bytes = b""
    #: Why decoding each id alone goes wrong at this id, or None if it does not.
    problem: str | None = None
    #: Why the stream fails at this id. It emits nothing after that.
    error: str | None = None


class Stream(LazyList[StreamEntry]):
    """One entry for each id. The entries are computed in order, and only as far as they are read."""

    def __init__(self, parts: PipelineParts, ids: Sequence[int], *, skip_special_tokens: bool) -> None:
        self._ids, self._player = ids, _Player(parts, skip_special_tokens)
        self._entries: list[StreamEntry] = []

    def __len__(self) -> int:
        return len(self._ids)

    def _item(self, index: int) -> StreamEntry:
        number = range(len(self))[index]
        self._entries += map(self._player.step, self._ids[len(self._entries) : number + 1])
        return self._entries[number]


class _Player:
    """The state of a stream while it decodes one id after another.

    `_context` has the recent ids, which are decoded again with each new id. `_known` is their earlier text.
    """

    def __init__(self, parts: PipelineParts, skip: bool) -> None:
        self._parts, self._skip, self._conventions = parts, skip, TokenConventions.of(parts)
        self._decode = lru_cache(4096)(lambda ids: decode(parts, list(ids), skip_special_tokens=skip))
        self._explain = lru_cache(4096)(self._explain_uncached)
        self._context: tuple[int, ...] = ()
        self._known, self._known_ids = "", 0
        self._held, self._has_failed = b"", False
        #: The latest id that decoding dropped, if no other id has come since.
        self._dropped: int | None = None

    def step(self, id: int) -> StreamEntry:
        token, alone = self._parts.id_to_token(id), ""
        try:
            alone = self._decode((id,))
            if self._has_failed or self._changes_nothing(id):
                return StreamEntry(id, token, "", alone, self._held)
            return self._advance(id, token or "", alone)
        except TokvizError as error:
            self._has_failed, self._held = True, b""
            return StreamEntry(id, token, "", alone, error=str(error))

    def _changes_nothing(self, id: int) -> bool:
        """Return whether the id has no effect on the decoded text, so that the stream need not keep it.

        This keeps a long run of padding fast.
        """
        if self._parts.id_to_token(id) is None:
            return True
        if not is_dropped(self._parts, id, skip_special_tokens=self._skip):
            return False
        # In some runtimes the decoders see that a token was skipped, but not how many were.
        is_first, self._dropped = self._dropped is None, id
        return not (is_first and self._parts.dialect.marks_added_tokens_for_decoders)

    def _advance(self, id: int, token: str, alone: str) -> StreamEntry:
        before, was_holding = self._context, bool(self._held)
        if not self._known and before and not (text := self._decode(before)).endswith(_REPLACEMENT):
            self._known, self._known_ids = text, len(before)
        self._context = (*before, id)
        is_waiting = self._decode(self._context).endswith(_REPLACEMENT)
        emitted = "" if is_waiting else self._emit()
        self._check_length()
        is_skipped = is_dropped(self._parts, id, skip_special_tokens=self._skip)
        data = b"" if is_skipped else self._conventions.read(token).data
        self._held = self._held + data if is_waiting else b""
        if _REPLACEMENT in alone and _REPLACEMENT.encode() not in data and (is_waiting or was_holding):
            problem = "It contains only a part of a character. Alone, those bytes are not valid UTF-8."
        elif is_waiting or was_holding or emitted == alone:
            problem = None
        else:
            problem = self._explain(before, id, emitted, alone, self._dropped)
        self._dropped = id if is_skipped else None
        return StreamEntry(id, token, emitted, alone, self._held, problem)

    def _emit(self) -> str:
        """Return the text that the newest id added, and drop the ids that are no longer needed."""
        text, known = self._decode(self._context), self._known
        if len(text.encode()) <= len(known.encode()):
            return ""
        if not text.startswith(known):
            raise TokvizError(
                f"This id changes text that was already emitted: {quote(known)} becomes {quote(text)}. "
                "The library's DecodeStream raises an error here."
            )
        self._context = self._context[self._known_ids :]
        self._known, self._known_ids = self._decode(self._context), len(self._context)
        return text[len(known) :]

    def _check_length(self) -> None:
        if len(self._context) > limits.MAX_STREAM_CONTEXT_IDS:
            raise TokvizError(
                f"The stream has kept {limits.MAX_STREAM_CONTEXT_IDS:,} ids without emitting them, "
                "which is tokviz's limit. Trace the later ids separately."
            )

    def _explain_uncached(
        self, before: tuple[int, ...], id: int, emitted: str, alone: str, dropped: int | None
    ) -> str:
        return explain_alone(self._parts, before, id, emitted, alone, skip=self._skip, dropped=dropped)
