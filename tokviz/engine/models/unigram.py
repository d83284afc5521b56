"""Unigram: finds the way to split a word that has the best total score."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any, ClassVar

from tokviz.engine.models.base import MODELS, SAME_SPAN, Model, Subwords
from tokviz.engine.models.vocabulary import BYTE_TOKENS, PAIR_FACTOR, SHORT, Vocabulary
from tokviz.errors import quote
from tokviz.formats.json.frozen import FrozenList
from tokviz.formats.json.schema import Count, FieldError, type_error

UNKNOWN_PENALTY = 10.0
#: A token that fits the word: its start, end, id (None for a character that has no token) and score.
Edge = tuple[int, int, int | None, float]
#: The best way to reach a position: its score, the start and the id of its last token, and the latest
#: earlier position that no token can cross.
_Best = tuple[float, int, int, int]
_START: _Best = (0.0, -1, 0, 0)


class Scores(dict[int, float]):
    """The score of each id, exactly as the library reads it. Each is computed when it is first needed."""

    def __init__(self, vocab: list[Any]) -> None:
        self._vocab = vocab

    def __missing__(self, id: int) -> float:
        score = self[id] = _parsed_score(self._vocab[id][1])
        return score

    @cached_property
    def unknown(self) -> float:
        """The score of a character that has no token."""
        lowest = min(map(itemgetter(1), self._vocab), default=None)
        return math.inf if lowest is None else _parsed_score(lowest) - UNKNOWN_PENALTY


def _parsed_score(score: float) -> float:
    """Return a score as `tokenizers` parses it.

    Its JSON parser rounds twice, first the digits and then the scale. So the last bit can differ from
    Python's, and that can decide a near tie.
    """
    mantissa, _, exponent = repr(score).partition("e")
    whole, _, fraction = mantissa.partition(".")
    scale = int(exponent or 0) - len(fraction)
    if abs(scale) > 308 or len(whole) > 20:
        return float(score)
    digits = float(whole + fraction)
    return digits / float(10**-scale) if scale < 0 else digits * float(10**scale)


@MODELS.add
class Unigram(Model):
    """Considers every way to split the word into vocabulary entries, and takes the way with the highest total
    score.
    """

    lists_vocab = True
    defaults_2: ClassVar = {"byte_fallback": False}

    unk_id: Count | None = None
    byte_fallback: bool = False

    @property
    def unknown_id(self) -> int | None:
        return self.unk_id

    @property
    def uses_byte_fallback(self) -> bool:
        return self.byte_fallback

    @cached_property
    def vocabulary(self) -> Vocabulary:
        tokens = list(map(itemgetter(0), self.vocab))
        return Vocabulary(dict(zip(tokens, range(len(tokens)), strict=True)), tokens)

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.vocab)

    def share_tables(self, previous: Model) -> None:
        super().share_tables(previous)
        if isinstance(previous, Unigram) and previous.vocab is self.vocab:
            self.__dict__["scores"] = previous.scores

    def table_errors(self) -> Iterator[FieldError]:
        yield from entry_errors(self)
        if isinstance(self.vocab, list) and self.unk_id is not None and self.unk_id >= len(self.vocab):
            yield self.load_error(
                f"{self.unk_id} is not an id: the vocabulary has {len(self.vocab):,} entries", "unk_id"
            )

    def best_path(self, word: str, lattice: list[Edge] | None = None) -> list[tuple[int, int, int]]:
        """Return the (start, end, id) of each token on the best path, by the Viterbi algorithm.

        If `lattice` is given, every token that fits the word is added to it, sorted by start.
        """
        best = [_START]
        self._extend(best, word, lattice)
        if lattice is not None:
            lattice.sort(key=itemgetter(0, 1))
        return _walk_back(best)

    def _extend(self, best: list[_Best], word: str, lattice: list[Edge] | None = None) -> None:
        """Run the Viterbi algorithm from position `len(best)` to the word's end, and append to `best`.

        `best[i]` describes the best way to split `word[:i]`. If two ways have equal scores, the one whose
        last token starts earlier wins.
        """
        vocabulary, scores = self.vocabulary, self.scores
        find, neighbours, wall = vocabulary.ids.get, vocabulary.neighbours, best[-1][3]
        size = len(neighbours)
        for end in range(len(best), len(word) + 1):
            if not neighbours[(ord(word[end - 2]) * PAIR_FACTOR + ord(word[end - 1])) % size]:
                wall = end - 1
            top, came_from, chosen, id = 0.0, -1, 0, None
            for start in range(wall, end) if end - wall <= 16 else vocabulary.starts(word, end):
                id = find(word[start:end])
                if id is not None:
                    total = scores[id] + best[start][0]
                    if came_from < 0 or total > top:
                        top, came_from, chosen = total, start, id
                    if lattice is not None:
                        lattice.append((start, end, id, scores[id]))
            if id is None:  # the last character alone is not a token
                total = scores.unknown + best[-1][0]
                if came_from < 0 or total > top:
                    top, came_from, chosen = total, end - 1, self._needed_unk_id(word[end - 1])
                if lattice is not None:
                    lattice.append((end - 1, end, None, scores.unknown))
            best.append((top, came_from, chosen, wall))

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        """Tokenize words in sorted order, so that each reuses the work on a prefix of the word before."""
        results, best, previous = {}, [_START], ""
        for word in sorted(words):
            shared = min(len(word), len(previous), SHORT)
            while not word.startswith(previous[:shared]):
                shared -= 1
            del best[shared + 1 :]
            self._extend(best, word)
            results[word], previous = self._path_tokens(word, best), word
        return results

    def _path_tokens(self, word: str, best: list[_Best]) -> Subwords:
        """Return the tokens on the best path that `_extend` recorded in `best`."""
        ids, tokens, end = [], [], len(word)
        while end:
            _, start, id, _ = best[end]
            ids.append(id)
            tokens.append(word[start:end])
            end = start
        if self.unk_id in ids:
            return self.subwords(self.parts(word, _walk_back(best)))
        tokens.reverse()
        return tuple(ids[::-1]), tuple(map(len, map(str.encode, tokens))), tuple(tokens)

    def tokenize(self, word: str) -> Subwords:
        return self.subwords(self.parts(word))

    def subwords(self, parts: list[str]) -> Subwords:
        """Return the tokens for the parts of a word, with byte tokens or the unknown token where needed."""
        find = self.vocabulary.ids.get
        ids: list[int] = []
        sizes: list[int] = []
        tokens: list[str] = []
        for text in parts:
            id, data = find(text), text.encode()
            if id is None and self.byte_fallback:
                byte_ids = [id for byte in data if (id := self.vocabulary.byte_ids[byte]) is not None]
                if len(byte_ids) == len(data):
                    ids += byte_ids
                    sizes += [len(data), *[SAME_SPAN] * (len(data) - 1)]
                    tokens += [BYTE_TOKENS[byte] for byte in data]
                    continue
                id = None
            # An unknown token shows the text that it replaces, as in the library.
            ids.append(self._needed_unk_id(text) if id is None else id)
            sizes.append(len(data))
            tokens.append(text)
        return tuple(ids), tuple(sizes), tuple(tokens)

    def parts(self, word: str, path: list[tuple[int, int, int]] | None = None) -> list[str]:
        """Return the texts on the best path. Neighbouring unknown characters form one text."""
        bounds, after_unknown, unk_id = [0], False, self.unk_id
        for _, end, id in path or self.best_path(word):
            if after_unknown and id == unk_id:
                bounds.pop()
            bounds.append(end)
            after_unknown = id == unk_id
        return [word[start:end] for start, end in pairwise(bounds)]

    def _needed_unk_id(self, text: str) -> int:
        if self.unk_id is None:
            raise self.encode_error(
                f"{quote(text, width=30)} needs an unknown token, but this is null; set it", "unk_id"
            )
        return self.unk_id


def _walk_back(best: list[_Best]) -> list[tuple[int, int, int]]:
    """Return the best path, by following each position's last token back from the end of the word."""
    path, end = [], len(best) - 1
    while end:
        _, start, id, _ = best[end]
        path.append((start, end, id))
        end = start
    return path[::-1]


def entry_errors(model: Model) -> Iterator[FieldError]:
    """Yield an error for each entry of a model's `vocab` that is not a [token, score] pair.

    A vocabulary that is shared from a valid model is not checked again.
    """
    if not isinstance(model.vocab, list):
        yield type_error((*model.keys, "vocab"), model.vocab, "a list of [token, score] pairs")
    elif "vocabulary" not in model.__dict__ and not _are_entries(model.vocab):
        for id, entry in enumerate(model.vocab):
            if not _are_entries([entry]):
                yield type_error((*model.keys, "vocab", id), entry, "a [token, score] pair")


def _are_entries(vocab: list[Any]) -> bool:
    return (
        set(map(type, vocab)) <= {list, FrozenList}
        and set(map(len, vocab)) <= {2}
        and set(map(type, map(itemgetter(0), vocab))) <= {str}
        and set(map(type, map(itemgetter(1), vocab))) <= {float, int}
    )
