"""Byte-pair encoding (BPE). `tokenize` splits a word into `symbols`, and then calls `merge` on them.

The merge loops themselves are in merges.py.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, ClassVar

from pydantic import Field

from tokviz.engine.models.base import MODELS, Model, Subwords
from tokviz.engine.models.merges import MergeEvent, MergeTable, merge_errors
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.text.arrays import Ints, distinct, ints
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.byte_level import ALPHABET, UTF8_BYTES, all_in_alphabet, from_alphabet
from tokviz.errors import quote
from tokviz.formats.json.schema import FieldError

#: What became of a character: its index in the word, the form that was looked up, and the outcome, which
#: is "token", "bytes", "unknown" or "dropped".
CharEvent = tuple[int, str, str]

_LONG_WORD = 48


@MODELS.add
class BPE(Model):
    """Starts from single characters, and repeatedly merges the neighbouring pair that comes first in the list
    of merges.
    """

    defaults_2: ClassVar = {"fuse_unk": False, "byte_fallback": False, "ignore_merges": False}
    #: Why a whole word is looked up before any merge, as a clause for explanations.
    whole_word_rule: ClassVar[str] = "ignore_merges is on"

    merges: Any
    #: Dropout makes ids random, so it is read but never applied.
    dropout: Annotated[float, Field(ge=0, le=1)] | None = None
    unk_token: str | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    fuse_unk: bool | None = None
    byte_fallback: bool | None = None
    ignore_merges: bool | None = None
    byte_level: Any = False

    @property
    def unknown_id(self) -> int | None:
        return None if self.unk_token is None else self.vocabulary.ids.get(self.unk_token)

    @property
    def reads_bytes(self) -> bool:
        return self.format == "2.0" and self.byte_level is True

    @property
    def subword_prefix(self) -> str:
        return self.continuing_subword_prefix or ""

    @property
    def word_suffix(self) -> str:
        return self.end_of_word_suffix or ""

    @property
    def uses_byte_fallback(self) -> bool:
        return bool(self.byte_fallback)

    @property
    def looks_up_whole_words(self) -> bool:
        """Whether `ignore_merges` is in effect."""
        return bool(self.ignore_merges) and not (self.dropout and self.dialect.dropout_disables_ignore_merges)

    @property
    def notices(self) -> tuple[str, ...]:
        dropout = f"The file sets BPE dropout to {self.dropout}, which makes ids random"
        return (f"{dropout}; tokviz encodes without it.",) if self.dropout else ()

    @cached_property
    def has_affixes(self) -> bool:
        return bool(self.continuing_subword_prefix or self.end_of_word_suffix)

    @cached_property
    def table(self) -> MergeTable:
        if not isinstance(self.merges, list):
            raise ValueError
        return MergeTable(self.merges, self.vocabulary, self.subword_prefix, self.format)

    @property
    def merge_count(self) -> int:
        return len(self.table.results)

    def first_merges(self, count: int) -> Any:
        """Return the value of `merges` that keeps only the first `count` merges."""
        headers = len(self.merges) - self.merge_count  # a "#version" line is no merge
        return self.merges[: count + headers]

    @cached_property
    def token_ranks(self) -> tuple[Ints, Ints]:
        ranks = ints(self.table.ranks.values())
        return ints(self.table.results)[ranks], ranks

    def share_tables(self, previous: Model) -> None:
        super().share_tables(previous)
        if (
            isinstance(previous, BPE)
            and previous.vocab is self.vocab
            and previous.merges is self.merges
            and previous.subword_prefix == self.subword_prefix
        ):
            self.__dict__["table"] = previous.table

    def table_errors(self) -> Iterator[FieldError]:
        if errors := list(super().table_errors()):
            yield from errors
            return
        try:
            _ = self.table
        except (KeyError, ValueError):
            yield from merge_errors(self.merges, self.vocab, self.subword_prefix, self.format)
        if self.format == "2.0":
            yield from self._format_2_faults()

    def _format_2_faults(self) -> Iterator[FieldError]:
        if not isinstance(self.byte_level, bool):
            yield FieldError(
                (*self.keys, "byte_level"), "type", f"{quote(self.byte_level)} should be true or false"
            )
        if self.dropout:
            yield self.load_error(f"{self.dropout} is refused in format 2.0; set it to null", "dropout")
        if len((self.subword_prefix + self.word_suffix).encode()) > 60:
            yield self.load_error("the prefix and the suffix may have 60 bytes together in format 2.0")
        covered = (
            self.reads_bytes and not self.has_affixes and all(ALPHABET[b] in self.vocab for b in UTF8_BYTES)
        )
        if self.unk_token is not None and self.unk_token not in self.vocab and not covered:
            yield self.load_error(f"{quote(self.unk_token)} is not in the vocabulary", "unk_token")
        if None in self._fallback_ids and any(id is not None for id in self._fallback_ids):
            absent = BYTE_TOKENS[self._fallback_ids.index(None)]
            yield self.load_error(
                f"true needs all 256 byte tokens in format 2.0, and {absent} is absent", "byte_fallback"
            )

    @cached_property
    def _fallback_ids(self) -> list[int | None]:
        """The id of each byte's token for byte fallback, or None where it has none."""
        if not self.byte_fallback or self.reads_bytes:
            return [None] * 256
        ids = self.vocabulary.byte_ids
        if self.dialect.ascii_replaces_byte_token and not self.has_affixes and set(ids) != {None}:
            return [
                self.vocab.get(chr(byte)) if id is None and byte < 128 else id for byte, id in enumerate(ids)
            ]
        return ids

    @cached_property
    def _ids_by_bytes(self) -> dict[str, int]:
        """The id of each token. In a byte-level model of format 2.0, an entry " " is also listed as `Ġ`.

        tokenizers 1.0 looks tokens up in this way.
        """
        ids = self.vocabulary.ids
        if not self.reads_bytes:
            return ids
        foreign = {all_in_alphabet(token): id for token, id in ids.items() if from_alphabet(token) is None}
        return foreign | ids if foreign else ids

    def whole_word_id(self, word: str) -> int | None:
        """Return the word's id if the model skips merging for it, as with `ignore_merges`, or else None."""
        if self.looks_up_whole_words:
            return self._ids_by_bytes.get(word)
        if self.reads_bytes and len(word) == 1 and not self.end_of_word_suffix and word not in self.vocab:
            return self._ids_by_bytes.get(word)
        return None

    def tokenize(self, word: str) -> Subwords:
        if (self.ignore_merges or len(word) == 1) and (id := self.whole_word_id(word)) is not None:
            return (id,), (len(word.encode()),), (word,)
        if len(word) <= _LONG_WORD or self.has_affixes:
            return self.merge(*self.symbols(word))
        # A long word is faster to merge in independent parts, and equal parts are merged only once.
        unique, places = distinct(
            self.table.independent_parts(word, all_bytes=None not in self._fallback_ids)
        )
        merged = [self.merge(*self.symbols(part)) for part in unique]
        ids, sizes, tokens = (
            tuple(chain.from_iterable(map(column.__getitem__, places.tolist())))
            for column in zip(*merged, strict=True)
        )
        return ids, sizes, tokens

    def carry(self, boundary: Boundary) -> Boundary | None:
        # The byte tokens of an affix extend past their word, and get offsets from the start of the text.
        return None if self.has_affixes and self.byte_fallback else super().carry(boundary)

    def separates(self, pair: str) -> bool:
        # A dropped character moves the offsets of all the tokens after it in its word.
        drops = self.unk_token is None and None in self._fallback_ids
        if drops or self.has_affixes or self.ignore_merges or self.reads_bytes:
            return False
        return len(self.table.independent_parts(pair, all_bytes=False)) == 2

    def symbols(self, word: str, log: list[CharEvent] | None = None) -> tuple[list[int], list[int]]:
        """Split a word into BPE's starting symbols, and return their ids and their sizes in bytes."""
        forms: Any = word
        ids = self.vocabulary.ids
        if self.has_affixes:
            ids = self._ids_by_bytes
            forms = [word[0], *(self.subword_prefix + char for char in word[1:])]
            forms[-1] += self.word_suffix
        found: list[Any] = list(map(ids.get, forms))
        sizes = [1] * len(word) if word.isascii() else list(map(len, map(str.encode, word)))
        if log is None and None not in found:
            return found, sizes
        return self._cover_unknowns(forms, found, sizes, [] if log is None else log)

    def _cover_unknowns(
        self, forms: list[str], found: list[int | None], sizes: list[int], log: list[CharEvent]
    ) -> tuple[list[int], list[int]]:
        """Return the starting symbols of a word that has characters outside the vocabulary.

        Each such character becomes byte tokens or the unknown token, or is dropped.
        """
        symbols: list[tuple[int, int]] = []
        # An unknown token waits here, because `fuse_unk` may still extend it.
        waiting: list[tuple[int, int]] = []
        for place, (form, id, size) in enumerate(zip(forms, found, sizes, strict=True)):
            byte_ids = [] if id is not None else [self._fallback_ids[byte] for byte in form.encode()]
            if id is not None:
                outcome = "token"
                symbols += [*waiting, (id, size)]
                waiting = []
            elif None not in byte_ids:
                outcome = "bytes"
                if not self.dialect.byte_tokens_overtake_unknown:
                    symbols += waiting
                    waiting = []
                symbols += [(byte_id, 1) for byte_id in byte_ids if byte_id is not None]
            elif self.unk_token is None:
                outcome = "dropped"
            elif waiting and self.fuse_unk:
                outcome, waiting = "unknown", [(waiting[0][0], waiting[0][1] + size)]
            else:
                symbols += waiting
                outcome, waiting = "unknown", [(self._unknown(self.unk_token, form), size)]
            log.append((place, form, outcome))
        symbols += waiting
        return [id for id, _ in symbols], [size for _, size in symbols]

    def merge(self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None = None) -> Subwords:
        """Merge the symbols until no neighbouring pair has a rank, and return the tokens.

        The lowest rank merges first, and the leftmost pair wins a tie. This method changes `ids` and `sizes`.
        """
        table = self.table
        ids, sizes = (table.merge_by_scanning if len(ids) <= _LONG_WORD else table.merge_by_heap)(
            ids, sizes, log
        )
        return tuple(ids), tuple(sizes), tuple(map(table.vocabulary.tokens.__getitem__, ids))
