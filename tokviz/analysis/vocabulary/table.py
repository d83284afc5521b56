"""Stores every token of a tokenizer in columns. `Row` objects are created only on demand."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokviz.analysis.reachability.search import Progress, unreachable_tokens
from tokviz.analysis.vocabulary.characters import SCRIPTS, traits
from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.analysis.vocabulary.regexes import RegexIndex
from tokviz.engine.text.arrays import Bools, Ints, ints
from tokviz.engine.token_forms import TokenConventions
from tokviz.engine.tokenizer import Tokenizer

#: A token has the first kind that fits it.
KINDS = {
    "special": "A marker for the model, such as the start of a text or the unknown token.",
    "added": "Listed in added_tokens, so it is extracted from the text before the model runs.",
    "byte": "One byte, for characters that have no token.",
    "partial UTF-8": "Contains only part of a character.",
    "whitespace": "Only spaces, tabs or line breaks.",
    "digits": "Only digits.",
    "punctuation": "Only punctuation or symbols.",
    "word end": "Has the end-of-word suffix.",
    "word start": "Begins a word.",
    "continuation": "Follows the previous token with no space between them.",
}
_KIND_NAMES = tuple(KINDS)
_MAIN_SCRIPTS = 5
_ROWS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Row:
    """One token of a vocabulary."""

    id: int
    #: The stored form, such as `Ġthe`.
    token: str
    #: The text that the token represents, such as " the". A byte of an incomplete character is written
    #: `\xe6`.
    text: str
    bytes: bytes
    #: The length in characters. A byte of an incomplete character counts as one.
    length: int
    script: str
    kind: str
    #: For BPE, the rank of the first merge that produces the token.
    rank: int | None
    #: For Unigram, the token's log probability.
    score: float | None
    #: What the model's config uses the token for, such as `("eos", "pad")`.
    roles: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, object]:
        return {**vars(self), "bytes": self.bytes.hex(" ").upper()}


@dataclass(frozen=True)
class Columns:
    """The values of some rows, as one list for each field of `Row`."""

    id: list[int]
    token: list[str]
    #: Here a byte of an incomplete character is a `surrogateescape` surrogate.
    text: list[str]
    bytes: list[bytes]
    length: list[int]
    script: list[str]
    kind: list[str]
    #: The rank or the score, as the table's `weight_name` says.
    weight: list[Any]
    roles: list[tuple[str, ...]]


class Table:
    """All tokens of a tokenizer in id order, stored as columns. A "place" is the index of a row.

    Two rows have the same id only if the file uses that id twice.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.ids, self.stored = _entries(tokenizer)
        strings, self._continues, self._ends_word, self.is_byte = _read_all(tokenizer.spelling, self.stored)
        #: The readable forms. A byte of an incomplete character is a `surrogateescape` surrogate.
        self.texts = PackedStrings(strings)
        self.traits = traits(self.texts)
        self.is_special = self._among(tokenizer.added.special_contents) | (self.ids == tokenizer.unk_id)
        self.is_added = self._among(tokenizer.added.ids)
        self.scripts: Ints = np.where(self.is_special, SCRIPTS.index("None"), self.traits.script)
        self._spaced = self.texts.reduce(np.logical_or, self._leading_whitespace())
        #: Whether a token represents a leading space that it does not contain, like WordPiece's `the`.
        self.implies_space = self._implied_spaces()
        self.kinds = self._kinds()
        self._unreachable: dict[int, str] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, places: Iterable[int] | Ints) -> Iterator[Row]:
        chosen = np.asarray(places, np.int64)
        for start in range(0, len(chosen), _ROWS_AT_ONCE):
            part = self.columns(chosen[start : start + _ROWS_AT_ONCE])
            texts = [data.decode(errors="backslashreplace") for data in part.bytes]
            weights = [
                part.weight if name == self.weight_name else repeat(None) for name in ("rank", "score")
            ]
            facts = (part.bytes, part.length, part.script, part.kind, *weights, part.roles)
            yield from map(Row, part.id, part.token, texts, *facts)

    def columns(self, places: Ints) -> Columns:
        """Return the values of these rows. This is much faster than `rows`."""
        chosen, info = places.tolist(), self.tokenizer.info
        tokens = list(map(self.stored.__getitem__, chosen))
        texts = list(map(self.texts.strings.__getitem__, chosen))
        number = int if self.weight_name == "rank" else float
        roles = {token: info.roles_of(token) for token in info.roles.values()}
        return Columns(
            id=self.ids[places].tolist(),
            token=tokens,
            text=texts,
            bytes=[text.encode("utf-8", "surrogateescape") for text in texts],
            length=self.texts.lengths[places].tolist(),
            script=list(map(SCRIPTS.__getitem__, self.scripts[places].tolist())),
            kind=list(map(_KIND_NAMES.__getitem__, self.kinds[places].tolist())),
            weight=[None if math.isnan(each) else number(each) for each in self.weights[places].tolist()],
            roles=list(map(roles.get, tokens, repeat(()))),
        )

    def place_of(self, id: int) -> int | None:
        """Return the index of the row that an id decodes to, or None if the id is unused."""
        if not len(self) or not 0 <= id <= int(self.ids[-1]):
            return None
        place = int(self.ids.searchsorted(id, "right")) - 1
        return place if place >= 0 and self.ids[place] == id else None

    @cached_property
    def weight_name(self) -> str | None:
        """The name of the number that the model stores for each token: "score", "rank" or None."""
        model = self.tokenizer.model
        return "score" if model.scored_tokens else "rank" if model.token_ranks is not None else None

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Each token's score or its lowest merge rank, or NaN."""
        model, weights = self.tokenizer.model, np.full(len(self), np.nan)
        weights[: len(model.scored_tokens)] = np.fromiter(map(itemgetter(1), model.scored_tokens), float)
        if model.token_ranks is not None:
            ids, ranks = model.token_ranks
            np.fmin.at(weights, self.ids.searchsorted(ids), ranks)
        return weights

    @cached_property
    def stored_texts(self) -> PackedStrings:
        return PackedStrings(self.stored)

    @cached_property
    def text_regexes(self) -> RegexIndex:
        return RegexIndex(self.texts)

    @cached_property
    def stored_regexes(self) -> RegexIndex:
        return RegexIndex(self.stored_texts)

    @cached_property
    def single_bytes(self) -> Bools:
        """A flag for each row, which is true if the token represents exactly one byte."""
        is_one_byte: Bools = (self.traits.size_bytes == 1) & ~self.is_added
        return self.is_byte | is_one_byte if self.tokenizer.byte_level else self.is_byte

    @cached_property
    def main_scripts(self) -> list[int]:
        """The indices in SCRIPTS of the scripts that have the most tokens, the largest first."""
        counts = np.bincount(self.scripts[self.scripts != SCRIPTS.index("None")]).tolist()
        return sorted(np.flatnonzero(counts).tolist(), key=lambda n: -counts[n])[:_MAIN_SCRIPTS]

    @cached_property
    def in_other_scripts(self) -> Bools:
        """Which tokens are text, but in none of the `main_scripts`."""
        return ~np.isin(self.scripts, [*self.main_scripts, SCRIPTS.index("None")])

    def unreachable(self, progress: Progress | None = None) -> dict[int, str]:
        """Return the reason for each id that no text can produce. The first call tests every token."""
        if self._unreachable is None:
            found = unreachable_tokens(self.tokenizer, progress=progress)
            self._unreachable = {each.id: each.reason for each in found}
        return self._unreachable

    def set_unreachable(self, reasons: dict[int, str]) -> None:
        """Keep what `unreachable` returned for the same file in another process."""
        self._unreachable = reasons

    def meanings(self) -> list[str]:
        """Return each token's meaning: `Ġthe`, `▁the` and WordPiece's `the` all mean " the"."""
        pairs = zip(self.texts.strings, self.implies_space.tolist(), strict=True)
        return [" " + text if implied else text for text, implied in pairs]

    def _among(self, tokens: Iterable[str]) -> Bools:
        """Return which rows have one of these stored forms."""
        return np.fromiter(map(frozenset(tokens).__contains__, self.stored), bool, len(self))

    def _leading_whitespace(self) -> Bools:
        """Return, for each code point, whether it is whitespace at the start of its token."""
        leading = np.zeros(len(self.texts.points), bool)
        starts = self.texts.starts[self.texts.lengths > 0]
        leading[starts] = np.isin(self.texts.points[starts], list(b" \t\r\n"))
        return leading

    def _implied_spaces(self) -> Bools:
        spelling = self.tokenizer.spelling
        plain: Bools = ~(self.is_special | self.is_byte | self._spaced)
        if spelling.suffix and not spelling.prefix:
            # This vocabulary marks the end of a word, so `the</w>` corresponds to " the".
            return plain & self._ends_word
        writes_spaces = spelling.byte_level or spelling.space_marker
        if not spelling.prefix:
            writes_spaces = writes_spaces or (self._spaced & ~self.is_added & ~self.is_byte).any()
        return np.zeros(len(self), bool) if writes_spaces else plain & ~self._continues

    def _kinds(self) -> Ints:
        found = self.traits
        tests = [self.is_special, self.is_added, self.is_byte, found.partial, found.whitespace, found.digits]
        tests += [found.punctuation, self._ends_word, (self._spaced | self.implies_space) & ~self._continues]
        return np.select(tests, list(range(len(tests))), len(tests))


def _entries(tokenizer: Tokenizer) -> tuple[Ints, list[str]]:
    """Return the ids and stored forms of the model's tokens and the added tokens, sorted by id."""
    model = tokenizer.model
    known = model.vocabulary.ids
    if model.scored_tokens:  # its list may contain a token twice
        stored, ids = list(map(itemgetter(0), model.scored_tokens)), np.arange(len(model.scored_tokens))
    else:
        stored, ids = list(known), ints(known.values())
    added = {content: id for content, id in tokenizer.added.ids.items() if content not in known}
    ids, stored = np.append(ids, ints(added.values())), [*stored, *added]
    if (ids[1:] >= ids[:-1]).all():
        return ids, stored
    order = ids.argsort(kind="stable")
    return ids[order], list(map(stored.__getitem__, order.tolist()))


def _read_all(spelling: TokenConventions, stored: list[str]) -> tuple[list[str], Bools, Bools, Bools]:
    """Return every token's text, and which tokens continue a word, end a word, or are bytes."""
    continues, ends_word, is_byte = (np.zeros(len(stored), bool) for _ in range(3))
    texts, meanings = spelling.read_all(stored)
    for place, meaning in meanings.items():
        continues[place], ends_word[place] = meaning.continues, meaning.ends_word
        is_byte[place] = meaning.is_byte
    return texts, continues, ends_word, is_byte
