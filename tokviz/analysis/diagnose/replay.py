"""A replay: the tokenizer, text and options with some things changed, and the ids that they give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tokviz import limits
from tokviz.analysis.component_json import add_step
from tokviz.engine.pipeline import cut_into_words, post_process
from tokviz.engine.stages.model import tokenize
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.json.patch import Edit, apply_patch
from tokviz.formats.json.schema import Json

Words = str | tuple[str, ...]
#: What another implementation does that no tokenizer.json can say.
TokenizerPatch = Callable[[Tokenizer], Tokenizer]

_AFTER_THE_MODEL = ("truncation", "post_processor", "padding")
#: An encode call costs about as much as this many characters, however short its text.
_CALL_CHARS = 300
_KEPT_CHARS = 4_000_000


def frozen(text: Text) -> Words:
    return text if isinstance(text, str) else tuple(text)


def _patched(config: Json, patch: tuple[Edit, ...]) -> Json:
    """Apply a patch. An `insert` at a whole stage, such as `normalizer`, adds a first step to that stage."""
    first_steps = [edit for edit in patch if edit.action == "insert" and len(edit.keys) == 1]
    config = apply_patch(config, [edit for edit in patch if edit not in first_steps])
    for edit in first_steps:
        config = apply_patch(config, [add_step(config, str(edit.keys[0]), edit.value, first=True)])
    return config


@dataclass(frozen=True)
class Shift:
    amount: int
    spared: Literal["none", "special", "added", "template"]

    def apply(self, columns: TokenColumns, tokenizer: Tokenizer) -> Ints:
        by_id = tokenizer.added.by_id if self.spared in ("special", "added") else {}
        kept = np.isin(columns.id, [id for id, t in by_id.items() if t.special or self.spared == "added"])
        if self.spared != "none":
            kept |= columns.source < 0
        return np.where(kept, columns.id, columns.id + self.amount)


@dataclass(frozen=True)
class Replay:
    bench: "ReplayCache"
    text: Words
    pair: Words | None
    add_special_tokens: bool
    #: One group for each change, so that replays share the tokenizers that they have in common.
    edits: tuple[tuple[Edit, ...], ...] = ()
    quirks: tuple[TokenizerPatch, ...] = ()
    shift: Shift | None = None
    #: How many ids are taken off the start and the end, after everything else.
    trim: tuple[int, int] = (0, 0)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.bench.variant(self.edits, self.quirks)

    @cached_property
    def given(self) -> EncodeInput:
        return EncodeInput(self.text, self.pair, self.add_special_tokens)

    @cached_property
    def whole_text(self) -> str:
        """Everything that is encoded, for asking what it contains."""
        return " ".join(self.given.sources)

    @property
    def columns(self) -> TokenColumns:
        """The finished tokens, before `shift` and `trim`. Raises TokvizError where the library would fail."""
        return self.bench.columns(self)

    @cached_property
    def ids(self) -> Ints:
        columns = self.columns
        ids = self.shift.apply(columns, self.tokenizer) if self.shift else columns.id
        return ids[self.trim[0] : len(ids) - self.trim[1]].copy()

    def edit(self, *edits: Edit) -> "Replay":
        return replace(self, edits=(*self.edits, edits))

    def with_quirk(self, quirk: TokenizerPatch) -> "Replay":
        return replace(self, quirks=(*self.quirks, quirk))

    def retext(self, rewrite: Callable[[str], str]) -> "Replay":
        """Rewrite the text, its pair, and each pre-split word."""

        def each(words: Words) -> Words:
            return rewrite(words) if isinstance(words, str) else tuple(map(rewrite, words))

        return replace(self, text=each(self.text), pair=None if self.pair is None else each(self.pair))


class BudgetExceeded(Exception):
    """The search has encoded as much text as it may."""


class ReplayCache:
    """What the replays of one search share: tokenizers, the model's output, and a budget."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.chars_left: float = limits.MAX_DIAGNOSIS_CHARS
        self._variants: dict[object, Tokenizer] = {}
        self._bodies: dict[object, TokenColumns] = {}
        self._kept = 0
        self._last: tuple[Replay, TokenColumns] | None = None

    def variant(self, edits: tuple[tuple[Edit, ...], ...], quirks: tuple[TokenizerPatch, ...]) -> Tokenizer:
        if not edits and not quirks:
            return self.tokenizer
        if (edits, quirks) not in self._variants:
            if quirks:
                built = quirks[-1](self.variant(edits, quirks[:-1]))
            else:
                parent = self.variant(edits[:-1], ())
                built = parent.with_config(_patched(parent.config, edits[-1]))
            self._variants[edits, quirks] = built
        return self._variants[edits, quirks]

    def body(self, replay: Replay) -> TokenColumns:
        """The model's tokens. Replays that differ only after the model do not encode again."""
        early = tuple(
            edit for group in replay.edits for edit in group if edit.keys[0] not in _AFTER_THE_MODEL
        )
        key = (early, replay.quirks, replay.text, replay.pair)
        if key not in self._bodies:
            parts, sources = replay.tokenizer.parts, replay.given.sources
            cost = len(replay.whole_text) + _CALL_CHARS
            self._spend(cost)
            if self._kept + cost > _KEPT_CHARS:
                self._bodies, self._kept = dict(list(self._bodies.items())[:1]), 0
            self._bodies[key] = tokenize(parts.model, cut_into_words(parts, sources), sources)
            self._kept += cost
        return self._bodies[key]

    def columns(self, replay: Replay) -> TokenColumns:
        if self._last is None or self._last[0] is not replay:
            tokenizer, body = replay.tokenizer, self.body(replay)
            self._spend(len(body) / 10)
            self._last = replay, post_process(tokenizer.parts, body, replay.given).columns
        return self._last[1]

    def close(self) -> None:
        """Let go of the caches: explanations keep their replays, and so this bench."""
        self._variants, self._bodies, self._last, self.chars_left = {}, {}, None, float("inf")

    def _spend(self, chars: float) -> None:
        if self.chars_left <= 0:
            raise BudgetExceeded
        self.chars_left -= chars
