"""Extracts added tokens from the text, before any other stage can split or change them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.models import Vocabulary
from tokviz.engine.stages.normalizers import Normalizer
from tokviz.engine.text.aligned_edits import WHITESPACE
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.longest_first import LongestFirst
from tokviz.engine.text.pieces import Pieces, Splits
from tokviz.engine.text.split_behavior import whole
from tokviz.engine.unicode import char_class
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import Id, Spec


class AddedToken(Spec):
    """One entry of `added_tokens`."""

    #: The id that the file states. The library ignores it: see `AddedVocabulary.build`.
    id: Id
    content: str
    single_word: bool
    lstrip: bool
    rstrip: bool
    normalized: bool
    special: bool


class AddedToken2(AddedToken):
    """One entry of `added_tokens` in format 2.0."""

    control: bool = False


@dataclass(frozen=True)
class AddedVocabulary:
    """The added tokens, the ids that they get on loading, and the matchers that find them in a text."""

    dialect: Dialect
    by_id: dict[int, AddedToken]
    ids: dict[str, int]
    #: The text that is searched for, and that decoding gives: a `normalized` token's is normalized too.
    forms: dict[int, str]
    special_contents: frozenset[str]
    #: Tokens that keep their ids but are not searched for.
    unmatched: frozenset[int] = frozenset()
    #: Special tokens in the text are ordinary text: the option `split_special_tokens`.
    splits_special_tokens: bool = False
    #: Tokens that state the id of an earlier token. They are searched for, but never decoded.
    aliases: tuple[AddedToken, ...] = ()

    @classmethod
    def build(
        cls,
        tokens: Sequence[AddedToken],
        vocabulary: Vocabulary,
        normalizers: Sequence[Normalizer],
        dialect: Dialect,
    ) -> "AddedVocabulary":
        """Return the added vocabulary, in which each token has the id that the dialect gives it.

        Some dialects keep the ids that the file states. In the others, a token that is in the model's
        vocabulary keeps that id, and the rest get the next ids after the vocabulary.
        """
        if dialect.keeps_stated_ids:
            return cls._with_stated_ids([token for token in tokens if token.content], normalizers, dialect)
        by_id: dict[int, AddedToken] = {}
        ids: dict[str, int] = {}
        next_id = vocabulary.size
        for token in tokens:
            if token.content:
                id = ids.get(token.content, vocabulary.ids.get(token.content))
                if id is None:
                    id, next_id = next_id, next_id + 1
                ids[token.content], by_id[id] = id, token
        contents = [token.content for token in tokens if token.normalized and token.content]
        normal = _normalized(contents, normalizers)
        forms = {id: normal[t.content] if t.normalized else t.content for id, t in by_id.items()}
        if dialect.duplicate_token_stays_normalized:
            forms |= {ids[c]: form for c, form in normal.items() if c != form}
        return cls(
            dialect, by_id, ids, forms, frozenset(t.content for t in tokens if t.special and t.content)
        )

    @classmethod
    def _with_stated_ids(
        cls, tokens: list[AddedToken], normalizers: Sequence[Normalizer], dialect: Dialect
    ) -> "AddedVocabulary":
        by_id = {token.id: token for token in reversed(tokens)}
        normal = _normalized([token.content for token in tokens if token.normalized], normalizers)
        forms = {id: normal[t.content] if t.normalized else t.content for id, t in sorted(by_id.items())}
        ids, special = {t.content: t.id for t in tokens}, frozenset(t.content for t in tokens if t.special)
        aliases = tuple(token for token in tokens if by_id[token.id].content != token.content)
        return cls(dialect, dict(sorted(by_id.items())), ids, forms, special, aliases=aliases)

    def ignoring(self, is_ignored: Callable[[AddedToken], bool]) -> "AddedVocabulary":
        """Return a copy that does not search for some tokens. Every token keeps its id."""
        return replace(self, unmatched=self.unmatched | {id for id, t in self.by_id.items() if is_ignored(t)})

    def is_skipped_in_decoding(self, id: int, token: str) -> bool:
        if self.dialect.skips_special_tokens_by_text:
            return token in self.special_contents
        return id in self.by_id and self.by_id[id].special

    @cached_property
    def raw(self) -> "Matcher":
        """The matcher for the added tokens that are searched in the text before it is normalized."""
        return self._matcher(normalized=False)

    @cached_property
    def normalized(self) -> "Matcher":
        """The matcher for the added tokens that are searched in the text after it is normalized."""
        return self._matcher(normalized=True)

    def _matcher(self, *, normalized: bool) -> "Matcher":
        tokens = {
            self.forms[id] if normalized else token.content: (id, token)
            for id, token in sorted(self.by_id.items(), reverse=True)
            if token.normalized == normalized and id not in self.unmatched
        }
        if not normalized:
            tokens |= {t.content: (t.id, t) for t in self.aliases if t.id not in self.unmatched}
        if not self.dialect.matches_special_tokens:
            tokens = {form: entry for form, entry in tokens.items() if not entry[1].special}
        return Matcher(tokens, self.dialect, skips_special=self.splits_special_tokens)


def _normalized(contents: list[str], normalizers: Sequence[Normalizer]) -> dict[str, str]:
    if not contents:
        return {}
    pieces = Pieces.of(contents)
    for normalizer in normalizers:
        pieces = normalizer.apply(pieces)
    return dict(zip(contents, pieces.texts.tolist(), strict=True))


class Matcher:
    """Finds added tokens in a text. In most dialects the leftmost match wins, and then the longest."""

    def __init__(
        self, tokens: dict[str, tuple[int, AddedToken]], dialect: Dialect, *, skips_special: bool
    ) -> None:
        self.tokens, self._dialect, self._skips_special = tokens, dialect, skips_special
        self._stripped = WHITESPACE + "\x1c\x1d\x1e\x1f" * dialect.strips_separators
        self._spaces = re.compile(f"[{self._stripped}]*")
        lengths: dict[str, set[int]] = {}
        for form in filter(None, tokens):
            lengths.setdefault(form[:2], set()).add(len(form))
        self._lengths = {start: sorted(sizes | {1}, reverse=True) for start, sizes in lengths.items()}
        # Two character classes find the candidates in constant time, however many tokens there are.
        pairs = [start for start in lengths if len(start) == 2]
        options = [
            _class([start[0] for start in pairs]) + _class([start[1] for start in pairs]),
            _class([start for start in lengths if len(start) == 1]),
        ]
        self._candidates = re.compile("|".join(filter(None, options)) or "(?!)")

    def apply(self, pieces: Pieces) -> Pieces:
        if len(pieces) == 1 and (text := pieces.texts[0]) and not self._may_match(text):
            return pieces.unsplit()
        return pieces.split_and_label(self._split) if self.tokens else pieces.split(whole)

    def _may_match(self, text: str) -> bool:
        return bool(self.tokens) and ("" in self.tokens or self._candidates.search(text) is not None)

    def carry(self, boundary: Boundary) -> Boundary | None:
        """Return the part of a boundary's text that no added token can touch, as `Component.carry` does."""
        if not self.tokens:
            return boundary
        if "" in self.tokens:
            return None
        text, (firsts, lasts, pairs) = boundary.text, self._edges
        # A token that starts earlier must end at the first character or go on to the second.
        starts = (i for i, c in enumerate(text) if c not in lasts and text[i : i + 2] not in pairs)
        start = next(starts, len(text))
        end = next(
            (i for i in range(start, len(text)) if self._can_start(text[i : i + 2], firsts)), len(text)
        )
        untouched = boundary.trimmed(start, end)
        # `lstrip` and `rstrip` take whitespace from outside.
        return untouched and untouched.stripped(self._stripped)

    def _can_start(self, head: str, firsts: set[str]) -> bool:
        return head in firsts or head in self._lengths or head[0] in self._lengths

    @cached_property
    def _edges(self) -> tuple[set[str], set[str], set[str]]:
        """The first characters of the tokens, their last characters, and all their pairs of neighbours."""
        pairs = {form[i : i + 2] for form in self.tokens for i in range(len(form) - 1)}
        return {form[0] for form in self.tokens}, {form[-1] for form in self.tokens}, pairs

    def _split(self, texts: list[str]) -> tuple[Splits, Ints]:
        find = self._spans_longest_first if self._dialect.extracts_longest_token_first else self._spans
        found = [list(find(text)) for text in texts]
        starts, ends, ids = np.array([row for rows in found for row in rows], np.int64).reshape(-1, 3).T
        return Splits(ints(map(len, found)), starts, ends), ids

    def _spans(self, text: str) -> Iterator[tuple[int, int, int]]:
        """Yield the whole text as (start, end, id) spans. The text between tokens has the id -1."""
        done = position = 0
        while match := self._next_match(text, position):
            start, end = match
            id, token = self.tokens[text[start:end]]
            position = max(end, start + 1)
            if token.special and self._skips_special:
                continue
            if token.single_word and not self._is_whole_word(text, start, end):
                position = position if self._dialect.skips_rejected_match else start + 1
                continue
            if token.lstrip:
                start = done + len(text[done:start].rstrip(self._stripped))
            if token.rstrip and (spaces := self._spaces.match(text, end)):
                end = spaces.end()
            if start > end:
                raise TokvizError(
                    f"the library fails where {quote(token.content)} (lstrip) lies in whitespace that the "
                    "token before it (rstrip) has taken; turn one of the two flags off"
                )
            if done < start:
                yield done, start, -1
            yield start, end, id
            done, position = end, position if self._dialect.rescans_stripped_whitespace else end
        yield done, len(text), -1

    @cached_property
    def _longest_first(self) -> LongestFirst:
        skipped = (form for form, (_, token) in self.tokens.items() if token.special and self._skips_special)
        return LongestFirst(self.tokens, skipped)

    def _spans_longest_first(self, text: str) -> Iterator[tuple[int, int, int]]:
        matches, position = [], 0
        while match := self._next_match(text, position):
            start, end = match
            if not self.tokens[text[start:end]][1].single_word or self._is_whole_word(text, start, end):
                matches.append(match)
            position = start + 1
        return self._longest_first.spans(text, matches)

    def _next_match(self, text: str, position: int) -> tuple[int, int] | None:
        if "" in self.tokens and self._dialect.empty_string_matches:
            return self._match_everywhere(text, position)
        while candidate := self._candidates.search(text, position):
            start = candidate.start()
            if length := self._longest_at(text, start):
                return start, start + length
            position = start + 1
        return None

    def _longest_at(self, text: str, start: int) -> int:
        lengths = self._lengths.get(text[start : start + 2], (1,))
        return next(
            (n for n in lengths if start + n <= len(text) and text[start : start + n] in self.tokens), 0
        )

    def _match_everywhere(self, text: str, position: int) -> tuple[int, int] | None:
        """Return the next match, for a file with an added token that normalizes to the empty text.

        Such a token matches at every position.
        """
        if position > len(text) or not text:
            return None
        length = self._longest_at(text, position)
        if not length and not text[position : position + 1].isascii():
            raise TokvizError(
                f"{quote(self.tokens[''][1].content)} normalizes to nothing, which makes the library fail on "
                f"{quote(text[position])}; set its `normalized` to false"
            )
        return position, position + length

    def _is_whole_word(self, text: str, start: int, end: int) -> bool:
        word = char_class("added_word", self._dialect.unicode)
        return not any(char in word for char in text[max(start - 1, 0) : start] + text[end : end + 1])


def _class(chars: list[str]) -> str:
    return f"[{''.join(map(re.escape, sorted(set(chars))))}]" if chars else ""
