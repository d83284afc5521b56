"""The results of `stats`. docs/guide/stats.md defines each figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from tokviz.analysis.chat.audit.result import Audit
from tokviz.display import Displayable
from tokviz.errors import TokvizError, quote

DEFAULT_MAX_LENGTH = 512
_RATIOS = (
    "bytes_per_token",
    "tokens_per_word",
    "unknown_rate",
    "byte_fallback_rate",
    "vocab_share",
    "round_trip_failure_rate",
)


@dataclass(frozen=True)
class TruncationLoss:
    """The texts that truncation to `max_length` would shorten, and the tokens that it would remove."""

    max_length: int
    texts: int
    tokens: int
    text_share: float
    token_share: float


@dataclass(frozen=True)
class Figures:
    """The measurements of one tokenizer on one corpus. A ratio is 0 if its divisor is 0."""

    tokenizer: str
    corpus: str
    column: str | None
    #: The program that counted: `tokenizers` with its version, or `tokviz`.
    engine: str
    texts: int
    bytes: int
    characters: int
    words: int
    tokens: int
    unknown_tokens: int
    byte_fallback_tokens: int
    vocab_used: int
    vocab_size: int
    #: None for conversations that a chat template rendered. They are not decoded.
    round_trip_failures: int | None
    #: The number of special tokens that are added to a single text. Only `cut` includes them.
    template_tokens: int
    #: How many texts have each number of tokens, shortest first.
    lengths: Mapping[int, int] = field(repr=False)
    #: For conversations that a chat template rendered: the mask, the findings and the rejected rows.
    audit: Audit | None = field(default=None, repr=False)

    @property
    def trained_tokens(self) -> int | None:
        """The number of tokens in the assistant mask, or None if no chat template was applied."""
        return self.audit.trained_tokens if self.audit else None

    @property
    def bytes_per_token(self) -> float:
        return _ratio(self.bytes, self.tokens)

    @property
    def tokens_per_word(self) -> float:
        return _ratio(self.tokens, self.words)

    @property
    def unknown_rate(self) -> float:
        return _ratio(self.unknown_tokens, self.tokens)

    @property
    def byte_fallback_rate(self) -> float:
        return _ratio(self.byte_fallback_tokens, self.tokens)

    @property
    def vocab_share(self) -> float:
        return _ratio(self.vocab_used, self.vocab_size)

    @property
    def round_trip_failure_rate(self) -> float | None:
        return None if self.round_trip_failures is None else _ratio(self.round_trip_failures, self.texts)

    def percentile(self, percent: float) -> int:
        """Return the smallest length that at least `percent` percent of the texts do not exceed."""
        reached = zip(self.lengths, accumulate(self.lengths.values()), strict=True)
        needed = min(percent, 100) * self.texts
        return next((length for length, texts in reached if 100 * texts >= needed), 0)

    def cut(self, max_length: int) -> TruncationLoss:
        """Return what truncation would remove. As in `tokenizers`, `max_length` includes special tokens."""
        if not isinstance(max_length, int) or max_length < 1:
            raise TokvizError(f"{quote(max_length)} is not a max_length. Give a whole number from 1 up.")
        room = max(max_length - self.template_tokens, 0)
        over = [(length - room, count) for length, count in self.lengths.items() if length > room]
        texts, tokens = sum(count for _, count in over), sum(lost * count for lost, count in over)
        return TruncationLoss(
            max_length, texts, tokens, _ratio(texts, self.texts), _ratio(tokens, self.tokens)
        )

    def to_dict(self, *, max_length: int = DEFAULT_MAX_LENGTH) -> dict[str, Any]:
        cut = self.cut(max_length)
        return {
            **{name: value for name, value in vars(self).items() if name not in ("lengths", "audit")},
            **{name: getattr(self, name) for name in _RATIOS},
            "median_length": self.percentile(50),
            "p95_length": self.percentile(95),
            "longest_length": self.percentile(100),
            "max_length": max_length,
            "texts_cut": cut.texts,
            "tokens_cut": cut.tokens,
            "texts_cut_share": cut.text_share,
            "tokens_cut_share": cut.token_share,
            "lengths": [list(item) for item in self.lengths.items()],
            "trained_tokens": self.trained_tokens,
            **({"audit": self.audit.to_dict(max_length=max_length)} if self.audit else {}),
        }


@dataclass(frozen=True)
class Line:
    """One row of a corpus, with its length under each tokenizer."""

    corpus: str
    #: The line of the file on which the row starts, counted from 1. In Parquet, the row number.
    line: int
    #: The row's number of tokens, by tokenizer name.
    tokens: Mapping[str, int]
    #: The row's text. A very long text is truncated.
    text: str

    @property
    def spread(self) -> int:
        """The difference between the largest and the smallest number of tokens."""
        return max(self.tokens.values()) - min(self.tokens.values())


@dataclass(frozen=True, repr=False)
class Stats(Displayable):
    """The measurements of several tokenizers on several corpora."""

    #: One for each tokenizer and corpus: the first corpus with every tokenizer, then the second.
    rows: tuple[Figures, ...]
    #: One for each tokenizer, over all the corpora.
    totals: tuple[Figures, ...]
    #: The rows of each corpus on which the numbers of tokens differ most, the largest difference first.
    differences: tuple[Line, ...]
    #: For each tokenizer, the first rows of each corpus that change when they are encoded and decoded.
    failures: Mapping[str, tuple[Line, ...]]
    notices: tuple[str, ...]

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(row.corpus for row in self.rows))

    def of(self, corpus: str | None) -> tuple[Figures, ...]:
        """Return each tokenizer's figures for one corpus, or for all corpora together if `corpus` is None."""
        return self.totals if corpus is None else tuple(row for row in self.rows if row.corpus == corpus)

    def to_dict(self, *, max_length: int = DEFAULT_MAX_LENGTH) -> dict[str, Any]:
        return {
            "rows": [row.to_dict(max_length=max_length) for row in self.rows],
            "totals": [row.to_dict(max_length=max_length) for row in self.totals],
            "differences": [dict(vars(line)) for line in self.differences],
            "failures": {name: [dict(vars(line)) for line in lines] for name, lines in self.failures.items()},
            "notices": list(self.notices),
        }

    def __repr__(self) -> str:
        counts = ", ".join(f"{row.tokenizer!r}: {row.tokens:,} tokens" for row in self.totals)
        return f"<Stats of {self.totals[0].texts:,} texts. {counts}>"


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
