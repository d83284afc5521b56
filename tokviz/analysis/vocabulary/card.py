"""Collects the details of one token: its characters, its merges, related tokens and an example text."""

import operator
import unicodedata
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from tokviz.analysis.reachability.search import Reach, reach
from tokviz.analysis.vocabulary.table import Row, Table
from tokviz.display import Displayable
from tokviz.engine.explain.bpe import MergeRun
from tokviz.engine.models import BPE
from tokviz.engine.text.arrays import Ints, ints
from tokviz.errors import TokvizError, quote

#: How many characters and related tokens a card lists.
MOST = 48
_MOST_SYMBOLS = 300


@dataclass(frozen=True)
class Character:
    """One character of a token. `char` is None for a byte of an incomplete character."""

    char: str | None
    bytes: bytes
    name: str


@dataclass(frozen=True)
class Card(Displayable):
    """The details of one token: its characters, its merges, related tokens and a text that produces it."""

    row: Row
    #: The token's characters, up to MOST of them.
    characters: tuple[Character, ...]
    #: The stored forms that the merge `row.rank` joins.
    parts: tuple[str, str] | None
    #: For BPE, the merges that run on the token's characters. They may end in other tokens.
    merging: MergeRun | None = field(repr=False, compare=False)
    #: For BPE, the tokens merged from this one, by rank. For other models, longer tokens that contain it.
    built: tuple[Row, ...]
    built_count: int
    #: The tokens that differ only in case, in surrounding whitespace, or in their position in a word.
    variants: tuple[Row, ...]
    reach: Reach
    table: Table = field(repr=False, compare=False)

    @property
    def example(self) -> str:
        """A text that produces the token. If none is known, the token's own text."""
        return self.reach.text or self.row.bytes.decode(errors="ignore")

    def to_dict(self) -> dict[str, object]:
        return {
            **self.row.to_dict(),
            "code_points": [ord(each.char) if each.char else None for each in self.characters],
            "parts": self.parts,
            "built": [row.id for row in self.built],
            "built_count": self.built_count,
            "variants": [row.id for row in self.variants],
            "reach": {name: getattr(self.reach, name) for name in ("verdict", "reason", "text")},
        }


def card(table: Table, token: int | str) -> Card:
    """Return the card of the token that has this id or stored form."""
    place = _place(table, token)
    (row,) = table.rows([place])
    model = table.tokenizer.model
    parts = merging = None
    if isinstance(model, BPE):
        built = table.ids.searchsorted(_merged_from(model, row.token))
        if row.rank is not None or row.kind not in ("special", "added", "byte"):
            merging = _merging(model, row.token)
        if merge := model.table.usual_merge(row.id):
            parts = merge[:2]
    else:
        built = _containing(table, place)
    return Card(
        row,
        tuple(map(_character, table.texts.strings[place][:MOST])),
        parts,
        merging,
        tuple(table.rows(built[:MOST])),
        len(built),
        tuple(table.rows(_variants(table, place)[:MOST])),
        reach(table.tokenizer, row.id),
        table,
    )


def _place(table: Table, token: int | str) -> int:
    if isinstance(token, str):
        if (id := table.tokenizer.token_to_id(token)) is None:
            raise TokvizError(f"No token is stored as {quote(token)}. Search for it to see its stored form.")
        return table.stored.index(token, int(table.ids.searchsorted(id)))
    place = table.place_of(operator.index(token)) if hasattr(token, "__index__") else None
    if place is None:
        known = f"its ids lie between {table.ids[0]:,} and {table.ids[-1]:,}" if len(table) else "it is empty"
        raise TokvizError(f"The vocabulary has no id {quote(token)}; {known}.")
    return place


def _character(char: str) -> Character:
    data = char.encode(errors="surrogateescape")
    if "\udc80" <= char <= "\udcff":
        return Character(None, data, _byte_name(data[0]))
    unnamed = "control character" if unicodedata.category(char) == "Cc" else "no name"
    return Character(char, data, unicodedata.name(char, unnamed).lower())


def _byte_name(byte: int) -> str:
    if byte < 0xC0:
        return "a later byte of a character"
    if byte < 0xC2 or byte > 0xF4:
        return "never occurs in UTF-8"
    return f"first of a character's {2 + (byte >= 0xE0) + (byte >= 0xF0)} bytes"


def _merging(model: BPE, stored: str) -> MergeRun | None:
    """Replay the merges that build this token, using the `##` prefix or `</w>` suffix only if it has one."""
    prefix, suffix = model.continuing_subword_prefix or "", model.end_of_word_suffix or ""
    body = stored.removeprefix(prefix) or stored
    chars = body.removesuffix(suffix)
    if not 1 < len(chars) <= _MOST_SYMBOLS:
        return None
    forms = [stored.removesuffix(body) + chars[0], *(prefix + char for char in chars[1:])]
    forms[-1] += body.removeprefix(chars)
    ids = [model.vocabulary.ids[form] for form in forms if form in model.vocabulary.ids]
    return MergeRun(model, ids) if len(ids) == len(forms) else None


def _merged_from(model: BPE, stored: str) -> Ints:
    """Return the ids of the tokens that merges build directly from this token."""
    merges = model.table
    used = map(operator.or_, map(stored.__eq__, merges.lefts), map(stored.__eq__, merges.rights))
    return ints(dict.fromkeys(compress(merges.results, used)))


def _containing(table: Table, place: int) -> Ints:
    """Return the rows of the longer tokens that contain the token at `place`."""
    text, texts = table.texts.strings[place], table.texts
    if not text or table.is_special[place]:
        return ints([])
    rows, offsets = texts.find(text)
    kept = (texts.lengths[rows] > len(text)) & ~table.is_special[rows]
    if table.implies_space[place] and not table.tokenizer.spelling.suffix:
        kept &= (offsets == 0) & table.implies_space[rows]
    return np.unique(rows[kept])


def _variants(table: Table, place: int) -> Ints:
    folded = table.texts.folded
    core = folded.strings[place].strip()
    if not core:
        return ints([])
    rows = np.unique(folded.find(core)[0])
    rows = rows[(folded.lengths[rows] <= len(core) + 4) & (rows != place)]
    return ints(row for row in rows.tolist() if folded.strings[row].strip() == core)
