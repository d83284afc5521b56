"""Prepares a tokenizer for counting, and counts with our own engine."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.sources.model_info import ModelInfo
from tokviz.runtimes.corpus_worker import Counted


@dataclass(frozen=True, eq=False)
class PreparedTokenizer:
    """A tokenizer that is ready for counting: the few facts that the figures need, and a way to load it.

    If `file` has a copy for the library, the parsed tokenizer is not kept, and `tokenizer()` loads it again.
    A large tokenizer would take a third of the memory of a whole run.
    """

    name: str
    vocab_size: int
    #: Every id, in ascending order.
    ids: Ints
    unknown_ids: Ints
    byte_ids: Ints
    template_tokens: int
    file: Path | None
    tokenizer: Callable[[], Tokenizer]
    has_template: bool

    @classmethod
    def of(cls, given: Tokenizer, name: str, file: Path | None) -> "PreparedTokenizer":
        tokenizer = _plain(given)
        vocabulary = tokenizer.model.vocabulary
        falls_back = tokenizer.model.uses_byte_fallback
        file = None if tokenizer.parts.export_note else file  # the library cannot run that pipeline
        if file:
            file.write_bytes(tokenizer.parts.to_json(indent=None).encode())
        return cls(
            name,
            tokenizer.vocab_size,
            ids=np.union1d(ints(vocabulary.tokens), ints(tokenizer.added.by_id)),
            unknown_ids=ints([] if tokenizer.unk_id is None else [tokenizer.unk_id]),
            byte_ids=ints([id for id in vocabulary.byte_ids if falls_back and id is not None]),
            template_tokens=sum(p.special_count(is_pair=False) for p in tokenizer.parts.post_processors),
            file=file,
            tokenizer=_loading(file, tokenizer.info) if file else _keeping(tokenizer),
            has_template=bool(tokenizer.info.chat_templates),
        )


def _loading(file: Path, info: ModelInfo) -> Callable[[], Tokenizer]:
    return lambda: Tokenizer(json.loads(file.read_bytes()), info=info)


def _keeping(tokenizer: Tokenizer) -> Callable[[], Tokenizer]:
    """Return a function that returns this tokenizer.

    It is separate from `PreparedTokenizer.of`, because a lambda there would always keep the tokenizer in
    memory.
    """
    return lambda: tokenizer


def _plain(tokenizer: Tokenizer) -> Tokenizer:
    """Return the tokenizer without truncation, padding and dropout."""
    plain = tokenizer.without_length_limits()
    return plain.edit("model.dropout", None) if getattr(plain.model, "dropout", None) else plain


class TextError(TokvizError):
    """The error for the text at `index` of a batch, which cannot be encoded."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class EngineCounter:
    """Counts tokens with our engine. It has the same interface as `LibraryCounter`."""

    tokenizer: Tokenizer
    label: str = "tokviz"

    def count(self, texts: Sequence[str]) -> Counted:
        ids, lengths = self._encode(list(texts), 0)
        listed, bounds = ids.tolist(), pairwise([0, *lengths.cumsum().tolist()])
        changed = [i for i, (start, end) in enumerate(bounds) if self._decode(listed[start:end]) != texts[i]]
        return Counted(ids, lengths, changed)

    def _encode(self, texts: list[str], first: int) -> tuple[Ints, Ints]:
        """Return the ids of all the texts, and each text's number of tokens.

        The texts are encoded as one pre-split input. If that fails, bisection finds the text that fails.
        `first` is the index of `texts[0]` in the batch.
        """
        try:
            columns = self.tokenizer.encode(texts, add_special_tokens=False).columns
        except TokvizError as error:
            if len(texts) == 1:
                raise TextError(first, str(error)) from None
            half = len(texts) // 2
            ids, lengths = zip(
                self._encode(texts[:half], first), self._encode(texts[half:], first + half), strict=True
            )
            return np.concatenate(ids), np.concatenate(lengths)
        order = np.argsort(columns.source, kind="stable")  # a template may repeat the text
        return columns.id[order], np.bincount(columns.source, minlength=len(texts))

    def _decode(self, ids: list[int]) -> str | None:
        try:
            return self.tokenizer.decode(ids, skip_special_tokens=False)
        except TokvizError:
            return None
