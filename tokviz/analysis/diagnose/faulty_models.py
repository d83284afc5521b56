"""Models that imitate the mistakes of other implementations. No tokenizer.json can describe them."""

import copy
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from typing import ClassVar

import regex

from tokviz.analysis.diagnose.replay import Override
from tokviz.engine.models import BPE, Model, Subwords, Unigram, WordPiece
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.merges import MergeEvent
from tokviz.engine.models.wordpiece import Lookup
from tokviz.engine.tokenizer import Tokenizer

#: A token's id, its size in bytes, and its stored form.
Row = tuple[int, int, str]
_GRAPHEME = regex.compile(r"\X")


@cache
def using(cls: type[Model]) -> Override:
    """Return a function that gives a tokenizer this model class, with the same vocabulary and options."""
    return partial(_with_model, cls)


def _with_model(cls: type[Model], tokenizer: Tokenizer) -> Tokenizer:
    old = tokenizer.model
    model = cls.model_construct(**{name: getattr(old, name) for name in type(old).model_fields})
    if old.private:
        _borrow_tables(model, old)
    else:
        model.share_tables(old)
    return tokenizer.with_parts(model=model)


def _borrow_tables(model: Model, private: Model) -> None:
    """Give a faulty model the vocabulary, scores or merges of `private`, a model of another runtime.

    The faulty model cannot build these from that model's JSON.
    """
    vars(model)["vocabulary"] = private.vocabulary
    if isinstance(private, Unigram):
        vars(model)["scores"] = private.scores
    elif isinstance(private, BPE):
        vars(model).update(vocab=private.vocabulary.ids, table=private.table)
        if "merge" not in vars(type(model)):
            vars(model)["merge"] = private.merge


def without_special_pieces(tokenizer: Tokenizer) -> Tokenizer:
    """Return a copy of the tokenizer whose Unigram model never chooses a special token.

    SentencePiece treats its control pieces in this way.
    """
    changed = using(type(tokenizer.model))(tokenizer)
    vocabulary, special = copy.copy(tokenizer.model.vocabulary), tokenizer.added.special_contents
    vars(vocabulary)["ids"] = ids = dict(vocabulary.ids)
    for content in special:
        ids.pop(content, None)
    vars(changed.model)["vocabulary"] = vocabulary
    return changed


def _subwords(rows: Iterable[Row]) -> Subwords:
    listed = list(rows)
    return [row[0] for row in listed], [row[1] for row in listed], [row[2] for row in listed]


def _longest_matches(model: Model, word: str, prefix: str = "", suffix: str = "") -> Iterator[Row | str]:
    """Yield the longest token at each position, or the character if no token starts there."""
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
    """Tokenize by longest match. The real model, `base`, handles the characters that have no match."""
    rows: list[Row] = []
    for is_gap, group in groupby(_longest_matches(model, word, prefix, suffix), lambda x: isinstance(x, str)):
        if is_gap:
            rows += zip(*base.tokenize(model, "".join(map(str, group))), strict=True)
        else:
            rows += (row for row in group if not isinstance(row, str))
    return _subwords(rows)


class GreedyBPE(BPE):
    """A BPE model that takes the longest vocabulary entry at each position, and ignores the merges."""

    type: ClassVar[str] = "BPE"

    def tokenize(self, word: str) -> Subwords:
        return _greedy(self, BPE, word, self.subword_prefix, self.word_suffix)


class GreedyUnigram(Unigram):
    """A Unigram model that takes the longest vocabulary entry at each position, and ignores the scores."""

    type: ClassVar[str] = "Unigram"

    def tokenize(self, word: str) -> Subwords:
        return _greedy(self, Unigram, word)

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        return Model._tokenize_new(self, words)


class LeftmostBPE(BPE):
    """A BPE model that always merges the leftmost pair that has a merge, whatever its rank."""

    type: ClassVar[str] = "BPE"

    def merge(self, ids: list[int], sizes: list[int], log: list[MergeEvent] | None = None) -> Subwords:
        done: list[tuple[int, int]] = []
        for id, size in zip(ids, sizes, strict=True):
            while done and self.table.rank(done[-1][0], id) is not None:
                id, size = self.table.merged(done[-1][0], id), size + done.pop()[1]
            done.append((id, size))
        return _subwords((id, size, self.vocabulary.tokens[id]) for id, size in done)


class SweepingBPE(BPE):
    """A BPE model that merges pairs in passes from left to right, until a pass changes nothing."""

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
            is_free = not is_free or self.table.rank(done[-1][0], id) is None
            done.append((id, size) if is_free else (self.table.merged(done[-1][0], id), size + done.pop()[1]))
        return done


class GraphemeBPE(BPE):
    """A BPE model that starts from whole graphemes, such as a letter with its accents."""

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
    """A WordPiece model whose tokens can end only between graphemes."""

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
    """A WordPiece model that keeps the tokens found before a failure, and makes the rest unknown."""

    type: ClassVar[str] = "WordPiece"
    continues: ClassVar[bool] = False

    def _match(self, word: str, log: list[Lookup] | None) -> Subwords | None:
        rows: list[Row] = []
        for match in _longest_matches(self, word, self.continuing_subword_prefix):
            if not isinstance(match, str):
                rows.append(match)
                continue
            rest = len(word.encode()) - sum(row[1] for row in rows)
            size = len(match.encode()) if self.continues else rest
            rows.append((self._unknown(self.unk_token, word), size, self.unk_token))
            if not self.continues:
                break
        return _subwords(rows)


class SkippingWordPiece(PartialWordPiece):
    """A WordPiece model that makes only the failing character unknown, and then continues."""

    type: ClassVar[str] = "WordPiece"
    continues: ClassVar[bool] = True


class UnfusedUnigram(Unigram):
    """A Unigram model that gives one unknown token for each unknown character."""

    type: ClassVar[str] = "Unigram"

    def parts(self, word: str, path: list[tuple[int, int, int]] | None = None) -> list[str]:
        return [word[start:end] for start, end, _ in path or self.best_path(word)]


class DroppingUnigram(Unigram):
    """A Unigram model that drops unknown characters."""

    type: ClassVar[str] = "Unigram"

    def parts(self, word: str, path: list[tuple[int, int, int]] | None = None) -> list[str]:
        return [part for part in super().parts(word, path) if part in self.vocabulary.ids]
