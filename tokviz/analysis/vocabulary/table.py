"""Every token of a tokenizer, held as columns. A row is made only when it is looked at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tokviz.analysis.reachability.search import Progress, unreachable_tokens
from tokviz.analysis.vocabulary.characters import SCRIPTS, traits
from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.engine.models import BPE, Unigram
from tokviz.engine.text.arrays import Bools, Ints, ints
from tokviz.engine.text.byte_level import token_bytes
from tokviz.engine.token_forms import TokenConventions
from tokviz.engine.tokenizer import Tokenizer

#: A token has the first kind that fits it.
KINDS = {
    "special": "A marker for the model, such as the start of a text or the unknown token.",
    "added": "Listed in added_tokens, so it is lifted out of the text before the model runs.",
    "byte": "One byte, for characters that have no token.",
    "partial UTF-8": "Holds part of a character.",
    "whitespace": "Only spaces, tabs or line breaks.",
    "digits": "Only digits.",
    "punctuation": "Only punctuation or symbols.",
    "word end": "Carries the end-of-word suffix.",
    "word start": "Begins a word.",
    "continuation": "Follows what is before it with no space between.",
}
_KIND_NAMES = tuple(KINDS)


@dataclass(frozen=True)
class Row:
    id: int
    #: The stored form, such as `Ġthe`.
    token: str
    #: What it stands for, such as " the". A byte of a split character is spelt `\xe6`.
    text: str
    bytes: bytes
    #: In characters; a byte of a split character counts as one.
    length: int
    script: str
    kind: str
    #: BPE: the first merge that makes it.
    rank: int | None
    #: Unigram: its log probability.
    score: float | None

    def to_dict(self) -> dict[str, object]:
        return {**vars(self), "bytes": self.bytes.hex(" ").upper()}


class Table:
    """Rows are in the order of their ids. Two rows have one id only where the file gives it twice."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.ids, self.stored = _entries(tokenizer)
        strings, self._continues, self._ends_word, self.is_byte = _read_all(tokenizer.spelling, self.stored)
        #: The readable forms. A byte of a split character is a surrogate, as `surrogateescape` makes it.
        self.texts = PackedStrings(strings)
        self.traits = traits(self.texts)
        self.is_special = self._among(tokenizer.added.special_contents) | (self.ids == tokenizer.unk_id)
        self.is_added = self._among(tokenizer.added.ids)
        self.scripts: Ints = np.where(self.is_special, SCRIPTS.index("None"), self.traits.script)
        self._spaced = self.texts.reduce(np.logical_or, self._leading_whitespace())
        #: The token stands for a space before its text, though it holds none: WordPiece's `the`.
        self.implies_space = self._implied_spaces()
        self.kinds = self._kinds()
        self._unreachable: dict[int, str] | None = None

    def __len__(self) -> int:
        return len(self.ids)

    def rows(self, places: Iterable[int] | Ints) -> Iterator[Row]:
        chosen = np.asarray(places, np.int64)
        columns = (chosen, self.ids[chosen], self.scripts[chosen], self.kinds[chosen], self.weights[chosen])
        for place, id, script, kind, weight in zip(*(column.tolist() for column in columns), strict=True):
            text = self.texts.strings[place]
            data = text.encode(errors="surrogateescape")
            known = weight == weight
            yield Row(
                id,
                self.stored[place],
                data.decode(errors="backslashreplace"),
                data,
                len(text),
                SCRIPTS[script],
                _KIND_NAMES[kind],
                int(weight) if known and self.weight_name == "rank" else None,
                weight if known and self.weight_name == "score" else None,
            )

    def place_of(self, id: int) -> int | None:
        """The row of the token that an id decodes to."""
        if not len(self) or not 0 <= id <= int(self.ids[-1]):
            return None
        place = int(self.ids.searchsorted(id, "right")) - 1
        return place if place >= 0 and self.ids[place] == id else None

    @cached_property
    def weight_name(self) -> str | None:
        return {"BPE": "rank", "Unigram": "score"}.get(self.tokenizer.model.type)

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Each token's merge rank or score, or NaN."""
        model, weights = self.tokenizer.model, np.full(len(self), np.nan)
        if isinstance(model, Unigram):
            weights[: len(model.vocab)] = np.fromiter(map(itemgetter(1), model.vocab), float)
        elif isinstance(model, BPE):
            ranks = ints(model.table.ranks.values())
            np.fmin.at(weights, self.ids.searchsorted(ints(model.table.results)[ranks]), ranks)
        return weights

    @cached_property
    def stored_texts(self) -> PackedStrings:
        return PackedStrings(self.stored)

    @cached_property
    def single_bytes(self) -> Bools:
        """The tokens with which any text can be spelt a byte at a time."""
        letters: Bools = (self.traits.size_bytes == 1) & ~self.is_added
        return self.is_byte | letters if self.tokenizer.byte_level else self.is_byte

    def unreachable(self, progress: Progress | None = None) -> dict[int, str]:
        """The ids that provably no text gives, each with the reason. The first call tries every token."""
        if self._unreachable is None:
            found = unreachable_tokens(self.tokenizer, progress=progress)
            self._unreachable = {each.id: each.reason for each in found}
        return self._unreachable

    def meanings(self) -> list[str]:
        """Forms that are equal across conventions: `Ġthe`, `▁the` and WordPiece's `the` all give " the"."""
        pairs = zip(self.texts.strings, self.implies_space.tolist(), strict=True)
        return [" " + text if implied else text for text, implied in pairs]

    def _among(self, tokens: Iterable[str]) -> Bools:
        return np.fromiter(map(frozenset(tokens).__contains__, self.stored), bool, len(self))

    def _leading_whitespace(self) -> Bools:
        leading = np.zeros(len(self.texts.points), bool)
        starts = self.texts.starts[self.texts.lengths > 0]
        leading[starts] = np.isin(self.texts.points[starts], list(b" \t\r\n"))
        return leading

    def _implied_spaces(self) -> Bools:
        spelling = self.tokenizer.spelling
        plain: Bools = ~(self.is_special | self.is_byte | self._spaced)
        if spelling.suffix and not spelling.prefix:
            # Such a vocabulary marks the other edge of a word; the whole word `the</w>` is its " the".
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
    model = tokenizer.model
    known = model.vocabulary.ids
    if isinstance(model, Unigram):  # its list may hold a token twice
        stored, ids = list(map(itemgetter(0), model.vocab)), np.arange(len(model.vocab))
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
    texts = stored
    if spelling.byte_level:
        texts = [token_bytes(token).decode(errors="surrogateescape") for token in stored]
    marker, literal = spelling.space_marker, spelling.literal
    texts = [text.replace(marker, " ") for text in texts] if marker else list(texts)
    # Only tokens that may be more than their letters are worth a call each.
    prefixes, suffixes = tuple(filter(None, ("<0x", spelling.prefix))), tuple(filter(None, [spelling.suffix]))
    for place, token in enumerate(stored):
        if token.startswith(prefixes) or token in literal or (suffixes and token.endswith(suffixes)):
            reading = spelling.read(token)
            texts[place] = reading.data.decode(errors="surrogateescape")
            continues[place], ends_word[place] = reading.continues, reading.ends_word
            is_byte[place] = reading.is_byte
    return texts, continues, ends_word, is_byte
