"""The base class of the models, their registry, and the cache of tokenized words."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

from tokviz import limits
from tokviz.engine.config.component import Component, Family
from tokviz.engine.models.vocabulary import Vocabulary, id_errors
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.text.boundary import CUT, Boundary
from tokviz.engine.text.byte_level import to_alphabet
from tokviz.errors import quote
from tokviz.formats.json.schema import FieldError

#: A word's tokens: their ids, how many UTF-8 bytes of the word each covers, and their stored forms.
#: The library counts in bytes, and some of its offsets can only be reproduced that way.
Subwords = tuple[Sequence[int], Sequence[int], Sequence[str]]
#: The size of a token that covers the same bytes as the one before it.
SAME_SPAN = 0

_CACHED_WORDS = 20_000
_CACHED_LENGTH = 64
_BYTES_A_WORD, _BYTES_A_TOKEN = 300, 25


class WordCache(dict[str, Subwords]):
    """A cache of the tokens of each word that one model has split.

    A cache can be a thousand times larger than a small file, so all the caches share one memory limit.
    """

    _filled: ClassVar[weakref.WeakValueDictionary[int, "WordCache"]] = weakref.WeakValueDictionary()
    _added_bytes = 0
    _lock = threading.Lock()

    def keep(self, words: dict[str, Subwords]) -> None:
        size = _BYTES_A_WORD * len(words) + _BYTES_A_TOKEN * sum(len(ids) for ids, _, _ in words.values())
        with self._lock:
            if len(self) > _CACHED_WORDS:
                self.clear()
            WordCache._added_bytes += size
            if WordCache._added_bytes > limits.MAX_WORD_CACHE_BYTES:
                for cache in self._filled.values():
                    cache.clear()
                WordCache._added_bytes = size
            self._filled[id(self)] = self
            self.update(words)


class Model(Component):
    """Splits one word into tokens of its vocabulary. Register a new model with `@MODELS.add`."""

    #: The model can split a word into several tokens.
    splits_words: ClassVar[bool] = True
    #: No token contains a space, so a token that does not continue a word starts a new one.
    drops_spaces: ClassVar[bool] = False
    #: `vocab` is a list in the order of the ids, not a `{token: id}` object.
    lists_vocab: ClassVar[bool] = False
    #: The model gets the whole text and finds the added tokens itself.
    matches_added_tokens: ClassVar[bool] = False

    #: The vocabulary is too large for pydantic to check on every edit, so `table_errors` checks it.
    vocab: Any

    def tokenize(self, word: str) -> Subwords:
        """Return the tokens of one word, which is not empty."""
        raise NotImplementedError

    @property
    def unknown_id(self) -> int | None:
        raise NotImplementedError

    @property
    def reads_bytes(self) -> bool:
        """Whether the model itself rewrites each word in byte-level characters (format 2.0)."""
        return False

    @property
    def subword_prefix(self) -> str:
        """The prefix of a token that continues a word, such as `##`."""
        return ""

    @property
    def word_suffix(self) -> str:
        """The suffix of a token that ends a word, such as `</w>`."""
        return ""

    @property
    def uses_byte_fallback(self) -> bool:
        """Whether a character that the vocabulary lacks becomes byte tokens, such as `<0xE6>`."""
        return False

    @property
    def notices(self) -> tuple[str, ...]:
        """A sentence for each option of the model that tokviz does not apply."""
        return ()

    def word_starts(self, text: str) -> Bools | None:
        """Return a flag for each character of a text, which is true where a word starts.

        This is for models that get a whole text, and it decides only the word ids. Other models return None:
        their words are the pre-tokenizer's pieces.
        """
        return None

    def carry(self, boundary: Boundary) -> Boundary | None:
        if boundary is CUT:
            return CUT
        starts = self.word_starts(boundary.pair)
        return boundary if self.separates(boundary.pair) and (starts is None or starts[1]) else None

    def separates(self, pair: str) -> bool:
        """Return whether a word's tokens are always those of its two parts, if it is cut inside `pair`."""
        return False

    def input_form(self, text: str) -> str:
        """Return a word as `tokenize` takes it. If the model `reads_bytes`, " the" becomes `Ġthe`."""
        return to_alphabet(text.encode()) if self.reads_bytes else text

    @property
    def scored_tokens(self) -> Sequence[tuple[str, float]]:
        """Each token with its score, in id order. Empty if the model has no scores."""
        return self.vocab if isinstance(self.vocab, list) else ()

    @cached_property
    def token_ranks(self) -> tuple[Ints, Ints] | None:
        """The ids that merges produce, and the rank of each of those merges. None if there are no ranks."""
        return None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.vocab)

    def share_tables(self, previous: "Model") -> None:
        """Reuse the lookup tables of the model `previous`, if both models have the same JSON for them."""
        if previous.vocab is self.vocab and isinstance(self.vocab, list) == self.lists_vocab:
            self.__dict__["vocabulary"] = previous.vocabulary

    def table_errors(self) -> Iterator[FieldError]:
        """Yield the errors in the vocabulary and the merges, unless they were shared from a valid model."""
        if "vocabulary" not in self.__dict__:
            yield from id_errors(self.vocab)

    @cached_property
    def word_cache(self) -> "WordCache":
        return WordCache()

    def tokenize_all(self, words: list[str]) -> list[Subwords]:
        """Return the tokens of each of these distinct words. Short words are cached for later calls."""
        cache = self.word_cache
        known = list(map(cache.get, words))
        new = self._tokenize_new([word for word, result in zip(words, known, strict=True) if result is None])
        cache.keep(
            {w: result for w, result in islice(new.items(), _CACHED_WORDS) if len(w) <= _CACHED_LENGTH}
        )
        return [result or new[word] for word, result in zip(words, known, strict=True)]

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        return dict(zip(words, map(self.tokenize, words), strict=True))

    def _unknown(self, unk_token: str, text: str) -> int:
        """Return the unknown token's id for `text`. Raise an error if the vocabulary lacks that token."""
        if unk_token not in self.vocabulary.ids:
            need = f"{quote(text, width=30)} needs the unknown token"
            raise self.encode_error(
                f"{need}, but {quote(unk_token)} is not in the vocabulary; add it there", "unk_token"
            )
        return self.vocabulary.ids[unk_token]


MODELS = Family[Model]("model")
