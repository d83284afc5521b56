"""The truncation and padding stages."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from tokviz.engine.config.component import Component
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence
from tokviz.errors import LimitError
from tokviz.formats.json.schema import Count, FieldError, Id, closest, type_error
from tokviz.limits import max_padded_tokens

Direction = Literal["Left", "Right"]


class Truncation(Component):
    """Shortens the tokens to `max_length`, leaving room for the special tokens. The rest goes into overflow
    windows.
    """

    direction: Direction = "Right"
    max_length: Count
    strategy: Literal["LongestFirst", "OnlyFirst", "OnlySecond"]
    stride: Count

    def apply(self, runs: list[TokenSequence], special_count: int) -> list[TokenSequence]:
        room = self.max_length - special_count
        if room < 0 and self.dialect.short_max_length_disables_truncation:
            return runs
        lengths = self._lengths([len(run) for run in runs], max(room, 0))
        return [self._truncate(run, length) for run, length in zip(runs, lengths, strict=True)]

    def _lengths(self, lengths: list[int], room: int) -> list[int]:
        """Return how many tokens each text keeps, if all texts together may keep `room` tokens."""
        excess = sum(lengths) - room
        if room == 0 or excess <= 0:
            return [min(length, room) for length in lengths]
        if self.strategy == "LongestFirst":
            if len(lengths) == 1:
                return [room]
            shorter = min(*lengths, room // 2)
            return [room - shorter, shorter] if lengths[0] > lengths[1] else [shorter, room - shorter]
        target = int(self.strategy == "OnlySecond")
        if target >= len(lengths):
            raise self.encode_error(
                '"OnlySecond" needs a pair of texts; give one, or use "LongestFirst"', "strategy"
            )
        if lengths[target] <= excess:
            problem = f'"{self.strategy}" cannot remove {excess:,} tokens from a text of {lengths[target]:,}'
            raise self.encode_error(f'{problem}; raise max_length, or use "LongestFirst"', "strategy")
        return [length - excess * (index == target) for index, length in enumerate(lengths)]

    def _truncate(self, run: TokenSequence, length: int) -> TokenSequence:
        """Return the first window of `length` tokens, with the other windows as its overflow."""
        columns, total = run.columns, len(run)
        if length >= total:
            return run
        if length == 0:
            return TokenSequence(columns[:0], {}, 1, total, lambda: [run])
        step = length - self.stride
        if step <= 0 and self.dialect.fails_on_long_stride:
            problem = (
                f"{self.stride} is not below the {length} tokens that the text may keep, so the library fails"
            )
            raise self.encode_error(f"{problem}; lower it or raise max_length", "stride")

        def window(number: int) -> TokenColumns:
            near, far = number * step, min(number * step + length, total)
            return columns[near:far] if self.direction == "Right" else columns[total - far : total - near]

        count = -((length - total) // step) if step > 0 else 0
        return TokenSequence(
            window(0), {}, count, length, lambda: [TokenSequence(window(n + 1)) for n in range(count)]
        )


class Padding(Component):
    """Fills the tokens up to a fixed length with a padding token, which the attention mask hides."""

    strategy: Any
    direction: Direction
    pad_to_multiple_of: Count | None = None
    pad_id: Id
    pad_type_id: Id
    pad_token: str

    @property
    def fixed_length(self) -> int | None:
        length = (
            self.strategy.get("Fixed")
            if isinstance(self.strategy, dict) and len(self.strategy) == 1
            else None
        )
        return length if type(length) is int and 0 <= length < 2**64 else None

    def load_errors(self) -> Iterator[FieldError]:
        if self.strategy != "BatchLongest" and self.fixed_length is None:
            error = type_error((*self.keys, "strategy"), self.strategy, '"BatchLongest" or {"Fixed": length}')
            yield replace(error, suggestion=closest(self.strategy, ["BatchLongest"]))
        if self.format == "2.0" and self.pad_type_id > 255:
            yield FieldError(
                (*self.keys, "pad_type_id"), "range", f"{self.pad_type_id} should be at most 255"
            )

    def apply(self, run: TokenSequence) -> TokenSequence:
        target = len(run) if self.fixed_length is None else self.fixed_length
        if self.pad_to_multiple_of:
            target += -target % self.pad_to_multiple_of
        if target > (limit := max_padded_tokens(len(run))):
            raise LimitError(
                f"{self.path}: padding to {target:,} tokens is past the limit of {limit:,}; "
                "lower the length, or turn padding off"
            )
        return self._pad(run, target)

    def _pad(self, run: TokenSequence, target: int) -> TokenSequence:
        growth = max(target - run.window_length, 0)
        run = run.with_windows_changed(lambda window: self._pad(window, target), growth=growth)
        count = target - len(run)
        if count <= 0:
            return run
        one = TokenColumns.inserted([self.pad_id], [self.pad_token], self.pad_type_id, attention=0)
        padding = one[np.zeros(count, np.int64)]
        if self.direction == "Right":
            return replace(run, columns=TokenColumns.joined([run.columns, padding]))
        ranges = {sequence: (a + count, b + count) for sequence, (a, b) in run.ranges.items()}
        return replace(run, columns=TokenColumns.joined([padding, run.columns]), ranges=ranges)
