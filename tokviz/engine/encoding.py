"""The result of encoding a text."""

from functools import cached_property
from typing import TYPE_CHECKING

from tokviz.display import Displayable
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence
from tokviz.errors import LimitError
from tokviz.limits import max_overflow_tokens

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

FIELDS = (
    "ids",
    "tokens",
    "offsets",
    "word_ids",
    "type_ids",
    "sequence_ids",
    "attention_mask",
    "special_tokens_mask",
)
# An empty window still costs about as much memory as this many tokens.
_WINDOW_OVERHEAD = 40


class Encoding(Displayable):
    """The tokens of one input, with the fields of the library's `Encoding`.

    Offsets count code points. Each list is built when it is first read.
    """

    def __init__(
        self, run: TokenSequence, tokenizer: "Tokenizer", sources: tuple[str, ...], untruncated_length: int
    ) -> None:
        self._run, self._untruncated_length = run, untruncated_length
        self.tokenizer, self.sources = tokenizer, sources

    @property
    def columns(self) -> TokenColumns:
        return self._run.columns

    @cached_property
    def ids(self) -> list[int]:
        return _listed(self.columns.id)

    @cached_property
    def tokens(self) -> list[str]:
        return list(self.columns.token.tolist())

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        return list(zip(_listed(self.columns.start), _listed(self.columns.end), strict=True))

    @cached_property
    def word_ids(self) -> list[int | None]:
        return [None if word < 0 else word for word in _listed(self.columns.word)]

    @cached_property
    def type_ids(self) -> list[int]:
        return _listed(self.columns.type_id)

    @cached_property
    def attention_mask(self) -> list[int]:
        return _listed(self.columns.attention)

    @cached_property
    def special_tokens_mask(self) -> list[int]:
        return _listed(self.columns.special)

    @cached_property
    def sequence_ids(self) -> list[int | None]:
        """For each token, 0 or 1 for the text that it came from, or None.

        With no post-processor, the library gives 0 for every token of a single text, padding included.
        """
        ranges = self._run.ranges
        ids: list[int | None] = [None] * len(self)
        for sequence in range(max(len(ranges), 1)):
            start, end = ranges.get(sequence, (0, len(self)))
            ids[start:end] = [sequence] * (end - start)
        return ids

    @property
    def overflow_count(self) -> int:
        """The number of overflow windows. Reading it does not build the windows."""
        return self._run.window_count

    @cached_property
    def overflowing(self) -> list["Encoding"]:
        """The windows of tokens that truncation removed."""
        run, limit = self._run, max_overflow_tokens(self._untruncated_length)
        if run.window_count * (run.window_length + _WINDOW_OVERHEAD) > limit:
            raise LimitError(
                f"The {run.window_count:,} overflow windows would pass the limit of {limit:,} tokens. "
                "Lower truncation.stride, raise truncation.max_length, or shorten the text."
            )
        return [
            Encoding(window, self.tokenizer, self.sources, self._untruncated_length) for window in run.windows
        ]

    def __len__(self) -> int:
        return len(self._run)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self.columns.token[:12])) + (", …" if len(self) > 12 else "")
        return f"<Encoding of {len(self):,} tokens: {shown}>"


def _listed(values: Ints) -> list[int]:
    listed: list[int] = values.tolist()
    return listed
