"""Models as other implementations get them wrong. No tokenizer.json can describe these."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import ClassVar

import regex

from tokviz.analysis.diagnose.replay import TokenizerPatch
from tokviz.engine.models import BPE, Model, Subwords, Unigram, WordPiece
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.merges import MergeEvent
from tokviz.engine.models.wordpiece import Lookup
from tokviz.engine.tokenizer import Tokenizer

#: A token's id, its size in bytes, and its stored form.
Row = tuple[int, int, str]
_GRAPHEME = regex.compile(r"\X")


@cache
def using(cls: type[Model]) -> TokenizerPatch:
    def quirk(tokenizer: Tokenizer) -> Tokenizer:
        old = tokenizer.model
        model = cls.model_construct(**{name: getattr(old, name) for name in type(old).model_fields})
        model.share_tables(old)
        return tokenizer.with_parts(model=model)

    return quirk


def _subwords(rows: Iterable[Row]) -> Subwords:
    listed = list(rows)
    return [row[0] for row in listed], [row[1] for row in listed], [row[2] for row in listed]


def _longest_matches(model: Model, word: str, prefix: str = "", suffix: str = "") -> Iterator[Row | str]:
    """The longest token at each place, or the character at which none starts."""
    vocabulary, start, padded = model.vocabulary, 0, word + suffix
    while start < len(word):
        lead = prefix if start else ""
        for end in reversed(vocabulary.ends(padded, start, lead)):
            token = lead + padded[start:end]
            if (end < len(word) or end == len(padded)) and token in vocabulary.ids:
                yield vocabulary.ids[token], len(word[start:end].encode()), token
                start = end
                break
        else:
            yield word[start]
            start += 1


def _greedy(
    model: BPE | Unigram, base: type[Model], word: str, prefix: str = "", suffix: str = ""
) -> Subwords:
    rows: list[Row] = []
    for is_gap, group in groupby(_longest_matches(model, word, prefix, suffix), lambda x: isinstance(x, str)):
        if is_gap:
            rows += zip(*base.tokenize(model, "".join(map(str, group))), strict=True)
        else:
            rows += (row for row in group if not isinstance(row, str))
    return _subwords(rows)


class GreedyBPE(BPE):
    """Takes the longest vocabulary entry at each place, and never looks at the merges."""

    type: ClassVar[str] = "BPE"

    def tokenize(self, word: str) -> Subwords:
        return _greedy(self, BPE, word, self.continuing_subword_prefix or "", self.end_of_word_suffix or "")


class GreedyUnigram(Unigram):
    """Takes the longest vocabulary entry at each place, and never looks at the scores."""

    type: ClassVar[str] = "Unigram"

    def tokenize(self, word: str) -> Subwords:
        return _greedy(self, Unigram, word)

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        return Model._tokenize_new(self, words)


class LeftmostBPE(BPE):
    """Keeps merging the leftmost pair that has a merge, whatever its rank."""

    type: ClassVar[str] = "BPE"

    def merge(self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None = None) -> Subwords:
        done: list[tuple[int, int]] = []
        for id, size in zip(ids, sizes, strict=True):
            while done and (rank := self.table.rank(done[-1][0], id)) is not None:
                id, size = self.table.results[rank], size + done.pop()[1]
            done.append((id, size))
        return _subwords((id, size, self.vocabulary.tokens[id]) for id, size in done)


class SweepingBPE(BPE):
    """Sweeps from left to right, merging each pair that has a merge, until a sweep changes nothing."""

    type: ClassVar[str] = "BPE"

    def merge(self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None = None) -> Subwords:
        symbols = list(zip(ids, sizes, strict=True))
        while len(swept := self._sweep(symbols)) < len(symbols):
            symbols = swept
        return _subwords((id, size, self.vocabulary.tokens[id]) for id, size in symbols)

    def _sweep(self, symbols: list[tuple[int, int]]) -> list[tuple[int, int]]:
        done: list[tuple[int, int]] = []
        is_free = False
        for id, size in symbols:
            rank = self.table.rank(done[-1][0], id) if is_free else None
            is_free = rank is None
            done.append((id, size) if rank is None else (self.table.results[rank], size + done.pop()[1]))
        return done


class GraphemeBPE(BPE):
    """Starts from whole graphemes, such as a letter with its accents, and merges from there."""

    type: ClassVar[str] = "BPE"

    def tokenize(self, word: str) -> Subwords:
        return super().tokenize(word) if self.has_affixes else self.merge(*self.symbols(word))

    def symbols(self, word: str, log: list[CharEvent] | None = None) -> tuple[list[int], list[int]]:
        if self.has_affixes:
            return super().symbols(word, log)
        forms = _GRAPHEME.findall(word)
        found = [self.vocabulary.ids.get(form) for form in forms]
        return self._cover_unknowns(forms, found, [len(form.encode()) for form in forms], log or [])


class GraphemeWordPiece(WordPiece):
    """Takes the longest vocabulary entry that ends between graphemes, then goes on from there."""

    type: ClassVar[str] = "WordPiece"

    def _match(self, word: str, log: list[Lookup] | None) -> Subwords | None:
        ends, start, rows = {match.end() for match in _GRAPHEME.finditer(word)}, 0, list[Row]()
        while start < len(word):
            prefix = self.continuing_subword_prefix if start else ""
            options = (end for end in self.vocabulary.ends(word, start, prefix) if end in ends)
            end = max((end for end in options if prefix + word[start:end] in self.vocabulary.ids), default=0)
            if not end:
                return None
            token = prefix + word[start:end]
            rows.append((self.vocabulary.ids[token], len(word[start:end].encode()), token))
            start = end
        return _subwords(rows)


class PartialWordPiece(WordPiece):
    """Takes the longest match first; where none fits, keeps what it has and makes the rest unknown."""

    type: ClassVar[str] = "WordPiece"
    goes_on: ClassVar[bool] = False

    def _match(self, word: str, log: list[Lookup] | None) -> Subwords | None:
        rows: list[Row] = []
        for match in _longest_matches(self, word, self.continuing_subword_prefix):
            if not isinstance(match, str):
                rows.append(match)
                continue
            rest = len(word.encode()) - sum(row[1] for row in rows)
            size = len(match.encode()) if self.goes_on else rest
            rows.append((self._unknown(self.unk_token, word), size, self.unk_token))
            if not self.goes_on:
                break
        return _subwords(rows)


class SkippingWordPiece(PartialWordPiece):
    """Takes the longest match first; where none fits, makes one character unknown and goes on."""

    type: ClassVar[str] = "WordPiece"
    goes_on: ClassVar[bool] = True


class UnfusedUnigram(Unigram):
    """Takes the cut whose scores add up highest, with one unknown token for each unknown character."""

    type: ClassVar[str] = "Unigram"

    def parts(self, word: str, path: list[tuple[int, int, int]] | None = None) -> list[str]:
        return [word[start:end] for start, end, _ in path or self.best_path(word)]


class DroppingUnigram(Unigram):
    """Takes the cut whose scores add up highest, and leaves unknown characters out."""

    type: ClassVar[str] = "Unigram"

    def parts(self, word: str, path: list[tuple[int, int, int]] | None = None) -> list[str]:
        return [part for part in super().parts(word, path) if part in self.vocabulary.ids]
