"""One visitor's tokenizers, texts and choices, as plain records. `state.workspace()` returns them."""

from __future__ import annotations

import copy
import itertools
import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

import tokviz
from tokviz import limits
from tokviz.analysis.what_if import apply_edits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.presplit import split_words
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session.cache import ANONYMOUS, CACHE, share
from tokviz.ui.session.records import Records

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

T = TypeVar("T")
Side = Literal["a", "b"]
OriginKind = Literal["sample", "hub", "upload", "paste", "command line", "derived"]

DEFAULT_TEXT = "Héllo, unbelievable tokenizers! 東京 🤗"
DEFAULT_PAIR = "They come in pairs, too."

# Memory estimates, as multiples of the file's size. GPT-2's file has no whitespace, and needs 20.
PARSED_WEIGHT = 20
_DERIVED_WEIGHT = 5
_SMALLEST_WEIGHT_BYTES = 200_000
_LARGE_BYTES = 3_000_000


@dataclass(frozen=True)
class Origin:
    """Where a tokenizer came from. For a sample or a Hub model, `reference` is enough to load it again."""

    kind: OriginKind
    reference: str = ""


class LoadError(TokvizError):
    """The error for an entry whose file is not a valid tokenizer. `guard` then offers the Check page."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(problem)
        self.name = name


@dataclass(frozen=True)
class Entry:
    """A tokenizer in a visitor's picker. Its file may be invalid, since the Check page reads such files."""

    name: str
    origin: Origin
    bundle: Bundle  # shared between visitors: see `cache.share`

    @property
    def data(self) -> bytes:
        return self.bundle.data

    @property
    def is_visitors_own(self) -> bool:
        """Whether the visitor added this tokenizer, so that it is no sample or command-line source."""
        return self.origin.kind not in ("sample", "command line")

    @property
    def is_large(self) -> bool:
        """Whether a job that examines every token is sure to be long. GPT-2's file has 1.4 MB."""
        return self.bundle.size > _LARGE_BYTES

    @property
    def problem(self) -> str | None:
        """The reason why the file does not load, or None if the file loads."""
        parsed = self._parsed()
        return parsed if isinstance(parsed, str) else None

    def tokenizer(self, edits: Mapping[str, Any] | None = None) -> Tokenizer:
        """Return the tokenizer with `edits` applied (see `analysis.what_if`). Raises LoadError."""
        parsed = self._parsed()
        if isinstance(parsed, str):
            raise LoadError(self.name, parsed)
        key = ("variant", self.name, json.dumps(list((edits or {}).items())))
        # An edited tokenizer shares the original's tables, unless the model itself is edited.
        weight = PARSED_WEIGHT // 2 if any(path.startswith("model") for path in edits or {}) else 1
        return self.derived(key, lambda: _variant(parsed, self.name, edits or {}), weight=weight)

    def derived(self, key: Hashable, build: Callable[[], T], *, weight: int = _DERIVED_WEIGHT) -> T:
        """Return a value that depends only on this file. It is built once, and evicted with the tokenizer.

            table = entry.derived("vocabulary", lambda: build_table(entry.tokenizer()))

        All visitors with the same file share the value. Never change it, and keep names and texts out of it
        unless they are in `key`. `weight` estimates the value's memory as a multiple of the file's size.
        """
        size = _SMALLEST_WEIGHT_BYTES + weight * self.bundle.size
        return CACHE.get(self.bundle.digest, key, build, size=size)

    def cached(self, key: Hashable) -> Any:
        """Return the value that `derived` has built under this key, or None."""
        return CACHE.find(self.bundle.digest, key)

    def _parsed(self) -> Tokenizer | str:
        parsed = self.derived("parsed", lambda: _parse(self.bundle), weight=PARSED_WEIGHT)
        if isinstance(parsed, str) and parsed.startswith(ANONYMOUS):
            return self.name + parsed.removeprefix(ANONYMOUS)
        return parsed


@dataclass(frozen=True)
class Choice:
    """An entry with edits, as the input of a job. It stays equal when the cache loads the file again."""

    entry: Entry
    edits: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "edits", copy.deepcopy(self.edits))  # the visitor's own can change in place

    def tokenizer(self) -> Tokenizer:
        return self.entry.tokenizer(self.edits)


def _parse(bundle: Bundle) -> Tokenizer | str:
    try:
        return tokviz.load(bundle)
    except TokvizError as error:
        return str(error)  # the exception's traceback would keep the parsed file in memory


def _variant(parsed: Tokenizer, name: str, edits: Mapping[str, Any]) -> Tokenizer:
    tokenizer = parsed.renamed(name)
    return apply_edits(tokenizer, edits)


@dataclass
class Options:
    """The visitor's options for encoding: special tokens, pair, pre-split input, truncation and padding."""

    special_tokens: bool = True
    paired: bool = False
    pre_split: bool = False
    # "truncation" and "padding": a JSON object, or None for off. Where a key is absent, the file decides.
    overrides: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    # The padding token and id that the visitor gave, by tokenizer name. Other tokenizers use their own.
    pad_tokens: dict[str, tuple[str, int]] = field(default_factory=dict)

    def pad_token(self, entry: Entry) -> tuple[str, int]:
        """Return the token and id that custom padding uses with this tokenizer."""
        return self.pad_tokens.get(entry.name) or _own_pad_token(entry)

    def overrides_for(self, entry: Entry) -> dict[str, dict[str, Any] | None]:
        """Return the visitor's truncation and padding as edits of this tokenizer."""
        if not (padding := self.overrides.get("padding")):
            return dict(self.overrides)
        token, token_id = self.pad_token(entry)
        return self.overrides | {"padding": padding | {"pad_id": token_id, "pad_token": token}}

    def applied_to(self, entry: Entry) -> Choice:
        return Choice(entry, self.overrides_for(entry))


def _own_pad_token(entry: Entry) -> tuple[str, int]:
    """Return (token, id) for padding: the file's own, or else a token such as `<pad>`, or `[PAD]` and 0."""
    if entry.problem is None:
        tokenizer = entry.tokenizer()
        stored = (tokenizer.config.get("padding") or {}).get("pad_token", "[PAD]")
        for token in (stored, "<pad>", "<|pad|>", "<|padding|>", "<PAD>", "<|endoftext|>", "</s>"):
            if (token_id := tokenizer.token_to_id(token)) is not None:
                return token, token_id
    return "[PAD]", 0


@dataclass(frozen=True)
class Replacement:
    """One action that Undo can take back, with the values that it replaced. See `undo.py`."""

    before: dict[str, Any]  # the values that the step replaced, by name
    after: dict[str, str]  # a digest of each text and setting that the step set


@dataclass
class Workspace:
    """Everything that one visitor has entered or chosen. Nothing here is computed."""

    entries: dict[str, Entry]  # by name, in the picker's order
    a: str  # the names of the chosen entries; change them with `choose`
    b: str
    text: str = DEFAULT_TEXT
    pair: str = DEFAULT_PAIR  # used only while options.paired is true
    options: Options = field(default_factory=Options)
    edits_by_tokenizer: dict[str, dict[str, Any]] = field(default_factory=dict)  # see `edits`
    token_id: int | None = None  # the token that the Vocabulary page shows
    token_side: Side = "a"  # the tokenizer that the Vocabulary page shows
    texts: dict[str, str] = field(default_factory=dict)  # the texts of the pages' own editors, by key
    sections: dict[str, str] = field(default_factory=dict)  # the title of each page's open section
    records: Records = field(default_factory=Records)  # each page's own settings; see `state.get`
    subjects: dict[str, str] = field(default_factory=dict)  # see `state.subject_changed`
    views: dict[str, dict[str, Any]] = field(default_factory=dict)  # the state of each view, by key
    replacements: list[Replacement] = field(default_factory=list)  # the oldest is first
    opened_link: str | None = None  # the share link that was last applied; a reload does not apply it again

    @property
    def edits(self) -> dict[str, Any]:
        """The what-if edits of tokenizer A, as {JSON path: value}. Each tokenizer keeps its own edits."""
        return self.edits_by_tokenizer.setdefault(self.a, {})

    @edits.setter
    def edits(self, edits: dict[str, Any]) -> None:
        self.edits_by_tokenizer[self.a] = edits

    def entry(self, side: Side = "a") -> Entry:
        return self.entries[self.a if side == "a" else self.b]

    def sample(self, name: str) -> Entry:
        """Return a sample's entry. The entry can have another name, if the sample's name was taken."""
        return next(entry for entry in self.entries.values() if entry.origin == Origin("sample", name))

    def choice(self, side: Side = "a") -> Choice:
        """Return the chosen entry with the visitor's truncation and padding."""
        return self.options.applied_to(self.entry(side))

    def choose(self, name: str, side: Side = "a") -> None:
        if name not in self.entries:
            raise TokvizError(f"The tokenizer {quote(name)} is no longer open. Load it again in the sidebar.")
        if name != self.entry(side).name and side in ("a", self.token_side):
            self.token_id, self.token_side = None, side
        setattr(self, side, name)

    def swap(self) -> None:
        a, b = self.a, self.b
        self.choose(b, "a")
        self.choose(a, "b")

    def remove(self, name: str) -> None:
        """Close a tokenizer, with its edits. If it is chosen, another tokenizer is chosen in its place."""
        for side, other in (("a", self.b), ("b", self.a)):
            if getattr(self, side) == name:
                self.choose(
                    next(each for each in self.entries if each not in (name, other)), cast(Side, side)
                )
        del self.entries[name]
        self.edits_by_tokenizer.pop(name, None)
        self.options.pad_tokens.pop(name, None)

    def add(self, bundle: Bundle, origin: Origin) -> Entry:
        """Add a tokenizer to the picker under a unique name. A file that is there already is reused."""
        name, shared = bundle.name, share(bundle)
        if bundle.size > limits.MAX_FILE_BYTES:
            raise LimitError(
                f"{quote(name)} is over the limit of {limits.MAX_FILE_BYTES // 10**6} MB for one file."
            )
        name = " ".join("".join(c if c.isprintable() else " " for c in name).split())[:100] or "tokenizer"
        names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
        free = next(n for n in names if n not in self.entries or self.entries[n].bundle is shared)
        return self.entries.setdefault(free, Entry(free, origin, shared))

    def trim(self, *, keep: str) -> list[str]:
        """Close the oldest unused files until the visitor is within the limits. Return their names."""
        own = [e for e in self.entries.values() if e.is_visitors_own]
        closed = []
        for entry in [e for e in own if e.name not in (self.a, self.b, keep)]:
            size = sum(e.bundle.size for e in own)
            if len(own) <= limits.MAX_VISITOR_FILES and size <= limits.MAX_VISITOR_BYTES:
                break
            own.remove(entry)
            self.remove(entry.name)
            closed.append(entry.name)
        return closed

    def input(self) -> EncodeInput:
        """Return the shared text, its pair and the options as the arguments of `encode`."""
        read = split_words if self.options.pre_split else str
        pair = read(self.pair) if self.options.paired else None
        return EncodeInput(read(self.text), pair, self.options.special_tokens)
