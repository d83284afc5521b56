"""What the four SentencePiece models share: the types of pieces, unknown text, and word ids.

SentencePiece does not split a text into words, so a model gets the whole text. For speed, the models work on
*parts*: spans that no piece can cross. Equal parts are tokenized once.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import ClassVar

import numpy as np

from tokviz.engine.dialects.sentencepiece.normalizers import SPACE_MARKER
from tokviz.engine.dialects.sentencepiece.prefixes import PrefixMatcher
from tokviz.engine.models.base import SAME_SPAN, Model, Subwords, WordCache
from tokviz.engine.models.unigram import entry_errors
from tokviz.engine.models.vocabulary import BYTE_TOKENS, PAIR_FACTOR, Vocabulary
from tokviz.engine.text.arrays import Bools, Ints, ints
from tokviz.engine.unicode import code_points
from tokviz.errors import quote
from tokviz.formats.json.schema import Count, FieldError

_CACHED_PARTS, _CACHED_LENGTH = 20_000, 64


class PieceModel(Model):
    """The base class of SentencePiece's models. `vocab` lists each piece with its score."""

    private = True
    lists_vocab = True
    #: The options of the model, without those that a `tokenizers` base class brings.
    options: ClassVar[tuple[str, ...]] = (
        *("vocab", "unk_id", "byte_fallback", "treat_whitespace_as_suffix"),
        *("control_ids", "user_defined_ids", "unused_ids"),
    )

    unk_id: Count | None = None
    byte_fallback: bool = False
    #: A space belongs to the word before it. This decides only the word ids.
    treat_whitespace_as_suffix: bool = False
    #: Control pieces, such as `<s>`, never match text.
    control_ids: list[Count] = []  # noqa: RUF012
    user_defined_ids: list[Count] = []  # noqa: RUF012
    #: Unused pieces are never in the output.
    unused_ids: list[Count] = []  # noqa: RUF012

    @classmethod
    def option_names(cls) -> list[str]:
        return list(cls.options)

    @property
    def unknown_id(self) -> int | None:
        return self.unk_id

    @property
    def uses_byte_fallback(self) -> bool:
        return self.byte_fallback

    @property
    def space_marker(self) -> str:
        return SPACE_MARKER

    @cached_property
    def vocabulary(self) -> Vocabulary:
        tokens = list(map(itemgetter(0), self.vocab))
        ids = dict(zip(tokens, range(len(tokens)), strict=True))
        # An ordinary piece may have the text of a control piece. A lookup by text gives the control piece.
        return Vocabulary(ids | {tokens[id]: id for id in self.control_ids}, tokens)

    @cached_property
    def reserved_ids(self) -> frozenset[int]:
        """The pieces that never match text: control pieces, byte pieces and the unknown piece."""
        byte_ids = self.vocabulary.byte_ids if self.byte_fallback else []
        return frozenset(id for id in (*self.control_ids, self.unk_id, *byte_ids) if id is not None)

    @cached_property
    def matchable(self) -> dict[str, int]:
        """The id of each piece that a text can become: the normal and the user-defined pieces."""
        excluded = self.reserved_ids.union(self.unused_ids)
        return {entry[0]: id for id, entry in enumerate(self.vocab) if id not in excluded}

    @cached_property
    def user_defined(self) -> PrefixMatcher:
        return PrefixMatcher(self.vocab[id][0] for id in self.user_defined_ids)

    def share_tables(self, previous: Model) -> None:
        if isinstance(previous, PieceModel) and previous.control_ids == self.control_ids:
            Model.share_tables(self, previous)

    def table_errors(self) -> Iterator[FieldError]:
        if errors := list(entry_errors(self)):
            yield from errors
            return
        lists = {name: getattr(self, name) for name in ("control_ids", "user_defined_ids", "unused_ids")}
        for name, ids in (lists | {"unk_id": [] if self.unk_id is None else [self.unk_id]}).items():
            if ids and max(ids) >= len(self.vocab):
                yield self.load_error(f"{max(ids)} is not an id: there are {len(self.vocab):,} pieces", name)
                return
        if self.byte_fallback and None in self.vocabulary.byte_ids:
            absent = BYTE_TOKENS[self.vocabulary.byte_ids.index(None)]
            yield self.load_error(f"true needs all 256 byte pieces, and {absent} is absent", "byte_fallback")

    def word_starts(self, text: str) -> Bools:
        points = code_points(text)
        is_space = (points == ord(SPACE_MARKER)) | (points == ord(" "))
        is_first = ~is_space if self.treat_whitespace_as_suffix else is_space
        starts = np.zeros(len(text), bool)
        starts[1:] = is_first[1:] & ~is_first[:-1]
        return starts

    def pieces(self, part: str) -> list[str]:
        """Return the texts that the model splits a part into. A text that is not `matchable` is unknown."""
        raise NotImplementedError

    def split_pieces(self, text: str) -> list[str]:
        """Split a text into parts, and return the `pieces` of each part as if it were a text of its own."""
        return [piece for part in self.split_into_parts([text])[0] for piece in self.pieces(part)]

    def tokenize(self, word: str) -> Subwords:
        return self._tokenize_new([word])[word]

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        parts, counts = self.split_into_parts(words)
        results = map(self._tokenize_parts(parts).__getitem__, parts)
        texts = iter(parts)
        return {
            word: self._join(list(islice(texts, count)), list(islice(results, count)))
            for word, count in zip(words, counts.tolist(), strict=True)
        }

    def split_into_parts(self, texts: Sequence[str]) -> tuple[list[str], Ints]:
        """Split the texts where no piece can cross. Return all the parts, and how many each text has."""
        joined, ends = "".join(texts), ints(map(len, texts)).cumsum()
        is_bound = np.ones(len(joined) + 1, bool)
        is_bound[1:-1] = self._separates(joined)
        is_bound[ends] = True
        bounds = np.flatnonzero(is_bound)
        return [joined[a:b] for a, b in pairwise(bounds.tolist())], np.diff(
            bounds.searchsorted(ends), prepend=0
        )

    def _separates(self, text: str) -> Bools:
        """Return, for each two neighbouring characters, whether it is certain that no piece has both."""
        points, table = code_points(text), np.frombuffer(self.vocabulary.neighbours, np.uint8)
        apart: Bools = table[(points[:-1] * PAIR_FACTOR + points[1:]) & (len(table) - 1)] == 0
        return apart

    @cached_property
    def _part_cache(self) -> WordCache:
        return WordCache()

    def _tokenize_parts(self, parts: list[str]) -> dict[str, Subwords]:
        cache = self._part_cache
        known = {part: result for part in set(parts) if (result := cache.get(part))}
        new = {part: self._tokenize_part(part) for part in set(parts).difference(known)}
        cache.keep({part: new[part] for part in islice(new, _CACHED_PARTS) if len(part) <= _CACHED_LENGTH})
        return known | new

    def _tokenize_part(self, part: str) -> Subwords:
        return self.subwords(self.pieces(part))

    def subwords(self, parts: list[str]) -> Subwords:
        """Return the tokens for some texts, with byte pieces or the unknown piece where needed."""
        ids = tuple(map(self.matchable.get, parts))
        if None not in ids:
            return ids, tuple(map(len, map(str.encode, parts))), tuple(parts)  # type: ignore[return-value]
        rows = [row for text, id in zip(parts, ids, strict=True) for row in self._rows(text, id)]
        return tuple(zip(*rows, strict=True))  # type: ignore[return-value]

    def _rows(self, text: str, id: int | None) -> list[tuple[int | None, int, str]]:
        data = text.encode()
        if id is None and self.byte_fallback:
            ids, sizes = self.vocabulary.byte_ids, [len(data), *[SAME_SPAN] * (len(data) - 1)]
            return [(ids[byte], size, BYTE_TOKENS[byte]) for byte, size in zip(data, sizes, strict=True)]
        if id is None and self.unk_id is None:
            needs = f"{quote(text, width=30)} needs the unknown piece"
            raise self.encode_error(f"{needs}, but this is null; set it", "unk_id")
        # An unknown piece shows the text that it replaces, as in SentencePiece.
        return [(self.unk_id if id is None else id, len(data), text)]

    def _join(self, parts: list[str], results: list[Subwords]) -> Subwords:
        """Return the tokens of a text, given the tokens of its parts."""
        ids, sizes, tokens = (tuple(chain.from_iterable(map(itemgetter(i), results))) for i in range(3))
        if self.byte_fallback or self.unk_id not in ids:
            return ids, sizes, tokens
        return _fuse_unknowns((ids, sizes, tokens), self.unk_id)


def _fuse_unknowns(subwords: Subwords, unk_id: int | None) -> Subwords:
    """Join each run of unknown pieces into one."""
    ids, sizes, tokens = subwords
    is_unknown = np.array(ids) == unk_id
    continues = np.concatenate([[False], is_unknown[1:] & is_unknown[:-1], [False]])
    bounds = np.flatnonzero(~continues)
    starts = bounds[:-1].tolist()
    texts = list(map(tokens.__getitem__, starts))
    for index in np.flatnonzero(np.diff(bounds) > 1).tolist():
        texts[index] = "".join(tokens[bounds[index] : bounds[index + 1]])
    return tuple(map(ids.__getitem__, starts)), tuple(np.add.reduceat(sizes, starts).tolist()), tuple(texts)
