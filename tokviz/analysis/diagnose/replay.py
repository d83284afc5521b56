"""Replays: encoding again with a changed tokenizer, text or options."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, cast

import numpy as np

from tokviz import limits
from tokviz.analysis.component_json import add_step
from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.pipeline import post_process, split_into_words
from tokviz.engine.stages.model import tokenize
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.json.patch import Edit, apply_patch
from tokviz.formats.json.schema import Json

Words = str | tuple[str, ...]
#: A function that changes a tokenizer in a way that no tokenizer.json can describe. It must be picklable,
#: because the app receives its diagnoses from another process.
Override = Callable[[Tokenizer], Tokenizer]
#: A function that changes the text and the pair.
InputChange = Callable[[Words, Words | None], tuple[Words, Words | None]]

_AFTER_THE_MODEL = {stage for stage, info in STAGES.items() if info.post_processes}
#: The fixed cost of one encode call, as a number of characters.
_CALL_CHARS = 300
_KEPT_CHARS = 4_000_000
_BATCH_SIZE = 250
_BATCH_CHARS = 100_000


def frozen(text: Text) -> Words:
    """Return the text in hashable form: a list of words becomes a tuple."""
    return text if isinstance(text, str) else tuple(text)


def _batches(inputs: Sequence[EncodeInput]) -> Iterator[list[EncodeInput]]:
    """Yield the inputs in groups of limited size. A long input is a group of its own."""
    batch: list[EncodeInput] = []
    chars = 0
    for given in inputs:
        size = sum(len(text) if isinstance(text, str) else sum(map(len, text)) for text in given.texts)
        if batch and (len(batch) == _BATCH_SIZE or chars + size > _BATCH_CHARS):
            yield batch
            batch, chars = [], 0
        batch.append(given)
        chars += size
    if batch:
        yield batch


def _patched(config: Json, patch: tuple[Edit, ...]) -> Json:
    """Apply a patch. An `insert` at a whole stage, such as `normalizer`, adds a first step to that stage."""
    first_steps = [edit for edit in patch if edit.action == "insert" and len(edit.keys) == 1]
    result: Json = apply_patch(config, [edit for edit in patch if edit not in first_steps])
    for edit in first_steps:
        result = apply_patch(result, [add_step(result, cast(Stage, edit.keys[0]), edit.value, first=True)])
    return result


@dataclass(frozen=True)
class Shift:
    """A constant that is added to the ids. `spared` names the tokens that keep their ids."""

    amount: int
    spared: Literal["none", "special", "added", "template"]
    #: The id that the unknown token gets, if that id follows neither rule.
    unknown: int | None = None

    def apply(self, columns: TokenColumns, tokenizer: Tokenizer) -> Ints:
        by_id = tokenizer.added.by_id if self.spared in ("special", "added") else {}
        kept = np.isin(columns.id, [id for id, t in by_id.items() if t.special or self.spared == "added"])
        if self.spared != "none":
            kept |= columns.source < 0
        ids = np.where(kept, columns.id, columns.id + self.amount)
        return ids if self.unknown is None else np.where(columns.id == tokenizer.unk_id, self.unknown, ids)


@dataclass(frozen=True)
class Replay:
    """One attempt to reproduce the given ids: a tokenizer and an input, with some changes applied."""

    cache: "ReplayCache"
    text: Words
    pair: Words | None
    add_special_tokens: bool
    #: One JSON patch for each change, so that replays with the same first patches share a tokenizer.
    edits: tuple[tuple[Edit, ...], ...] = ()
    overrides: tuple[Override, ...] = ()
    shift: Shift | None = None
    #: How many ids are removed from the start and from the end, after all other changes.
    trim: tuple[int, int] = (0, 0)
    #: How the texts were changed, and whether a cause chose `add_special_tokens`. `on` repeats both.
    input_changes: tuple[InputChange, ...] = field(default=(), compare=False)
    sets_special_tokens: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, tokenizer: Tokenizer, given: EncodeInput) -> "Replay":
        """Return a replay with no changes."""
        pair = None if given.pair is None else frozen(given.pair)
        return cls(ReplayCache(tokenizer), frozen(given.text), pair, given.add_special_tokens)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.cache.variant(self.edits, self.overrides)

    @cached_property
    def given(self) -> EncodeInput:
        return EncodeInput(self.text, self.pair, self.add_special_tokens)

    @cached_property
    def whole_text(self) -> str:
        """All input texts joined with spaces, for testing what the input contains."""
        return " ".join(self.given.sources)

    @property
    def changes_tokens(self) -> bool:
        """Whether the replay changes the text, or a stage up to the model."""
        stages = {edit.keys[0] for group in self.edits for edit in group}
        return bool(stages - _AFTER_THE_MODEL or self.overrides or self.input_changes)

    @property
    def columns(self) -> TokenColumns:
        """The final tokens, before `shift` and `trim`. Raises TokvizError if the library would fail."""
        return self.cache.columns(self)

    @cached_property
    def ids(self) -> Ints:
        return self._final_ids(self.columns)

    def _final_ids(self, columns: TokenColumns) -> Ints:
        ids = self.shift.apply(columns, self.tokenizer) if self.shift else columns.id
        return ids[self.trim[0] : len(ids) - self.trim[1]].copy()

    def edit(self, *edits: Edit) -> "Replay":
        """Return a replay with one more patch. Its paths refer to this replay's tokenizer."""
        return replace(self, edits=(*self.edits, edits))

    def with_override(self, override: Override) -> "Replay":
        return replace(self, overrides=(*self.overrides, override))

    def rewrite_text(self, rewrite: Callable[[str], str]) -> "Replay":
        """Return a replay with `rewrite` applied to the text, the pair, and each pre-split word."""

        def each(words: Words) -> Words:
            return rewrite(words) if isinstance(words, str) else tuple(map(rewrite, words))

        return self.with_each(each)

    def with_each(self, change: Callable[[Words], Words]) -> "Replay":
        """Return a replay with `change` applied to the text and to the pair."""
        return self.with_input(lambda text, pair: (change(text), None if pair is None else change(pair)))

    def with_input(self, change: InputChange) -> "Replay":
        text, pair = change(self.text, self.pair)
        return replace(self, text=text, pair=pair, input_changes=(*self.input_changes, change))

    def with_special_tokens(self, add: bool) -> "Replay":
        is_set = self.sets_special_tokens or add != self.add_special_tokens
        return replace(self, add_special_tokens=add, sets_special_tokens=is_set)

    def on(self, given: EncodeInput) -> "Replay":
        """Return the same changes applied to another input. A split at a fixed position is not repeated."""
        text, pair = frozen(given.text), None if given.pair is None else frozen(given.pair)
        for change in self.input_changes:
            text, pair = change(text, pair)
        special = self.add_special_tokens if self.sets_special_tokens else given.add_special_tokens
        return replace(self, text=text, pair=pair, add_special_tokens=special)

    def ids_on(self, inputs: Sequence[EncodeInput]) -> list[tuple[int, ...] | None]:
        """Return the ids that the same changes give for each input, or None where encoding fails.

        The inputs go through the stages before the post-processor together, which is several times faster.
        """
        found: list[tuple[int, ...] | None] = []
        for batch in _batches(inputs):
            try:
                found += self._batch_ids([self.on(given).given for given in batch])
            except TokvizError:
                found += [None] if len(batch) == 1 else [self.ids_on([given])[0] for given in batch]
        return found

    def _batch_ids(self, inputs: list[EncodeInput]) -> list[tuple[int, ...]]:
        parts, sources = self.tokenizer.parts, [source for given in inputs for source in given.sources]
        columns = tokenize(parts.model, split_into_words(parts, sources), sources)
        firsts = [0, *accumulate(len(given.sources) for given in inputs)]
        bounds, found = pairwise(np.searchsorted(columns.source, firsts).tolist()), []
        for given, first, (start, stop) in zip(inputs, firsts, bounds, strict=False):
            own = columns[start:stop]
            final = post_process(parts, own.with_rows(source=own.source - first), given).columns
            found.append(tuple(self._final_ids(final).tolist()))
        return found


class BudgetExceeded(Exception):
    """The exception that ends a search when it has encoded as much text as its limit allows."""


class ReplayCache:
    """The state that the replays of one search share: tokenizers, model output, and a work budget."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.chars_left: float = limits.MAX_DIAGNOSIS_CHARS
        self._variants: dict[object, Tokenizer] = {}
        self._model_tokens: dict[object, TokenColumns] = {}
        self._kept = 0
        self._last: tuple[Replay, TokenColumns] | None = None

    def variant(self, edits: tuple[tuple[Edit, ...], ...], overrides: tuple[Override, ...]) -> Tokenizer:
        """Return the tokenizer with these changes. Each variant is built only once."""
        if not edits and not overrides:
            return self.tokenizer
        if (edits, overrides) not in self._variants:
            if overrides:
                built = overrides[-1](self.variant(edits, overrides[:-1]))
            else:
                parent = self.variant(edits[:-1], ())
                built = parent.with_config(_patched(parent.config, edits[-1]))
            self._variants[edits, overrides] = built
        return self._variants[edits, overrides]

    def model_tokens(self, replay: Replay) -> TokenColumns:
        """Return the model's tokens. Replays that differ only after the model share one result."""
        early = tuple(
            edit for group in replay.edits for edit in group if edit.keys[0] not in _AFTER_THE_MODEL
        )
        key = (early, replay.overrides, replay.text, replay.pair)
        if key not in self._model_tokens:
            parts, sources = replay.tokenizer.parts, replay.given.sources
            cost = len(replay.whole_text) + _CALL_CHARS
            self._spend(cost)
            if self._kept + cost > _KEPT_CHARS:
                self._model_tokens, self._kept = dict(list(self._model_tokens.items())[:1]), 0
            self._model_tokens[key] = tokenize(parts.model, split_into_words(parts, sources), sources)
            self._kept += cost
        return self._model_tokens[key]

    def columns(self, replay: Replay) -> TokenColumns:
        if self._last is None or self._last[0] is not replay:
            tokenizer, model_tokens = replay.tokenizer, self.model_tokens(replay)
            self._spend(len(model_tokens) / 10)
            self._last = replay, post_process(tokenizer.parts, model_tokens, replay.given).columns
        return self._last[1]

    def close(self) -> None:
        """Free the caches and remove the work limit. The replays in a result still use this object."""
        self._variants, self._model_tokens, self._last, self.chars_left = {}, {}, None, float("inf")

    def _spend(self, chars: float) -> None:
        if self.chars_left <= 0:
            raise BudgetExceeded
        self.chars_left -= chars
