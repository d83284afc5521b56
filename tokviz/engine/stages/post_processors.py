"""Post-processors, which put special tokens around the model's tokens and set the type ids."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, Strict

from tokviz.engine.config.component import Component, Family
from tokviz.engine.stages.pre_tokenizers import ByteLevelOptions
from tokviz.engine.text.aligned_edits import WHITESPACE
from tokviz.engine.text.arrays import distinct, ints
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence
from tokviz.errors import LimitError, quote
from tokviz.formats.json.schema import FieldError, Format, Id, Spec, type_error
from tokviz.limits import max_padded_tokens

TokenAndId = Annotated[tuple[Annotated[str, Strict()], Annotated[Id, Strict()]], Field(strict=False)]


@dataclass(frozen=True)
class Request:
    """The options that a post-processor gets: whether to add special tokens, and how to look up an id."""

    add_special_tokens: bool
    id_to_token: Callable[[int], str | None]


class PostProcessor(Component):
    formats: ClassVar[tuple[Format, ...]] = ("1.0",)

    def special_count(self, *, is_pair: bool) -> int:
        """Return how many tokens this step adds. Truncation leaves room for them."""
        return 0

    def apply(self, runs: list[TokenSequence], request: Request) -> list[TokenSequence]:
        raise NotImplementedError


POST_PROCESSORS = Family[PostProcessor]("post_processor", ("1.0",), shape_first=True)


def trimmed(run: TokenSequence, *, add_prefix_space: bool) -> TokenSequence:
    """Return the tokens with their leading and trailing spaces removed from their offsets."""
    columns, spaces = run.columns, WHITESPACE + "Ġ"
    tokens, place = distinct(columns.token.tolist())
    leading = ints(len(token) - len(token.lstrip(spaces)) for token in tokens)[place]
    trailing = ints(len(token) - len(token.rstrip(spaces)) for token in tokens)[place]
    is_first = (columns.start == 0) | (np.arange(len(columns)) == 0)
    skipped = np.where(add_prefix_space & is_first & (leading == 1), 0, leading)
    start = np.where(leading > 0, np.minimum(columns.start + skipped, columns.end), columns.start)
    shrinks = (trailing > 0) & (columns.end >= trailing)
    end = np.where(shrinks, np.maximum(columns.end - trailing, start), columns.end)
    return replace(run, columns=columns.with_rows(start=start, end=end))


def _with_special_tokens(
    run: TokenSequence, before: list[TokenAndId], after: TokenAndId, sequence: int, type_id: int
) -> TokenSequence:
    """Return the tokens with special tokens before and after them."""
    head = TokenColumns.inserted([id for _, id in before], [token for token, _ in before], type_id)
    tail = TokenColumns.inserted([after[1]], [after[0]], type_id)
    columns = TokenColumns.joined([head, run.columns.with_rows(special=0), tail])
    return replace(run, columns=columns, ranges={sequence: (len(head), len(head) + len(run))})


@POST_PROCESSORS.add
class RobertaProcessing(PostProcessor):
    """Puts `cls` before the text and `sep` after it, with two `sep` between a pair, and may trim spaces out
    of the offsets.
    """

    known_by_shape = True

    sep: TokenAndId
    cls: TokenAndId
    trim_offsets: bool
    add_prefix_space: bool

    def special_count(self, *, is_pair: bool) -> int:
        return 4 if is_pair else 2

    def apply(self, runs: list[TokenSequence], request: Request) -> list[TokenSequence]:
        if self.trim_offsets:
            runs = [run.all_changed(partial(trimmed, add_prefix_space=self.add_prefix_space)) for run in runs]
        if not request.add_special_tokens:
            return [run.with_type_id(0) for run in runs]
        return [run.all_changed(partial(self._wrap, min(i, 1)), growth=2) for i, run in enumerate(runs)]

    def _wrap(self, sequence: int, run: TokenSequence) -> TokenSequence:
        return _with_special_tokens(
            run.with_type_id(0), [self.sep if sequence else self.cls], self.sep, sequence, 0
        )


@POST_PROCESSORS.add
class BertProcessing(PostProcessor):
    """Puts `cls` before the text, and `sep` after each text of a pair."""

    known_by_shape = True

    sep: TokenAndId
    cls: TokenAndId

    def special_count(self, *, is_pair: bool) -> int:
        return 3 if is_pair else 2

    def apply(self, runs: list[TokenSequence], request: Request) -> list[TokenSequence]:
        if not request.add_special_tokens:
            return runs
        return [run.all_changed(partial(self._wrap, min(i, 1)), growth=2) for i, run in enumerate(runs)]

    def _wrap(self, sequence: int, run: TokenSequence) -> TokenSequence:
        return _with_special_tokens(run, [] if sequence else [self.cls], self.sep, sequence, sequence)


@POST_PROCESSORS.add
class ByteLevel(ByteLevelOptions, PostProcessor):
    """Adds no tokens; if `trim_offsets` is on, takes spaces out of the tokens' offsets."""

    formats = ("1.0",)

    def apply(self, runs: list[TokenSequence], request: Request) -> list[TokenSequence]:
        if self.trim_offsets:
            runs = [run.all_changed(partial(trimmed, add_prefix_space=self.add_prefix_space)) for run in runs]
        return [run.as_sequence(index) for index, run in enumerate(runs)]


@dataclass(frozen=True)
class Slot:
    """One item of a template, in either format: a text (`sequence` is 0 or 1), or special tokens."""

    type_id: int
    sequence: int | None = None
    ids: tuple[int, ...] = ()
    tokens: tuple[str, ...] = ()
    #: The name of a special token that the template uses but does not define.
    undefined: str | None = None


class Template(PostProcessor):
    def slots(self, *, is_pair: bool) -> list[Slot]:
        raise NotImplementedError

    def special_count(self, *, is_pair: bool) -> int:
        return sum(len(slot.ids) for slot in self.slots(is_pair=is_pair))

    def apply(self, runs: list[TokenSequence], request: Request) -> list[TokenSequence]:
        if len(runs) not in (1, 2):
            raise self.encode_error("the library fails on a template that follows another; merge the two")
        slots, key = self.slots(is_pair=len(runs) == 2), "pair" if len(runs) == 2 else "single"
        result, limit = [], max_padded_tokens(sum(map(len, runs)))
        for slot in slots:
            if slot.sequence is None:
                result += [self._special(slot, request)] if request.add_special_tokens else []
            elif slot.sequence >= len(runs):
                raise self.encode_error("the library fails on sequence B in the single template; use A", key)
            else:
                result.append(runs[slot.sequence].with_type_id(slot.type_id).as_sequence(slot.sequence))
            limit -= len(result[-1]) if result else 0
            if limit < 0:
                raise LimitError(f"{self.path}.{key} repeats its tokens past the limit on growth; shorten it")
        return result

    def _special(self, slot: Slot, request: Request) -> TokenSequence:
        if slot.undefined is not None:
            problem = f"the template uses {quote(slot.undefined)}, which is not defined here; add it"
            raise self.encode_error(problem, "special_tokens")
        named = slot.tokens[: len(slot.ids)]
        looked_up = [request.id_to_token(id) or "" for id in slot.ids[len(named) :]]
        return TokenSequence(TokenColumns.inserted(slot.ids, [*named, *looked_up], slot.type_id))


class _SequencePiece(Spec):
    id: Literal["A", "B"]
    type_id: Id


class _SpecialPiece(Spec):
    id: str
    type_id: Id


class _Piece(Spec):
    Sequence: _SequencePiece | None = None
    SpecialToken: _SpecialPiece | None = None


class _SpecialToken(Spec):
    id: str
    ids: list[Id]
    tokens: list[str]


@POST_PROCESSORS.add
class TemplateProcessing(Template):
    """Places the text, or the pair of texts, in a template of special tokens, and sets the type ids."""

    known_by_shape = True

    single: list[_Piece]
    pair: list[_Piece]
    special_tokens: dict[str, _SpecialToken]

    def load_errors(self) -> Iterator[FieldError]:
        for key, pieces in (("single", self.single), ("pair", self.pair)):
            for index, piece in enumerate(pieces):
                if (piece.Sequence is None) == (piece.SpecialToken is None):
                    yield self.load_error('should contain either "Sequence" or "SpecialToken"', key, index)

    def slots(self, *, is_pair: bool) -> list[Slot]:
        return self._slots[is_pair]

    @cached_property
    def _slots(self) -> list[list[Slot]]:
        return [[self._slot(piece) for piece in pieces] for pieces in (self.single, self.pair)]

    def _slot(self, piece: _Piece) -> Slot:
        if piece.Sequence is not None:
            return Slot(piece.Sequence.type_id, "AB".index(piece.Sequence.id))
        assert piece.SpecialToken is not None
        name, type_id = piece.SpecialToken.id, piece.SpecialToken.type_id
        if special := self.special_tokens.get(name):
            return Slot(type_id, ids=tuple(special.ids), tokens=tuple(special.tokens))
        return Slot(type_id, undefined=name)


class _Piece2(Spec):
    seq: Literal["A", "B"] | None = None
    ids: list[Id] | None = None
    type_id: Id | None = None


@POST_PROCESSORS.add
class TemplateProcessing2(Template):
    """Places the text, or the pair of texts, in a template of special tokens, and sets the type ids."""

    type = "TemplateProcessing"
    formats = ("2.0",)

    single: list[_Piece2]
    pair: list[_Piece2]

    def load_errors(self) -> Iterator[FieldError]:
        for key, pieces, order in (("single", self.single, ["A"]), ("pair", self.pair, ["A", "B"])):
            for index, piece in enumerate(pieces):
                if piece.seq is None and piece.ids is None:
                    yield self.load_error('should contain either "seq" or "ids"', key, index)
            if (found := [piece.seq for piece in pieces if piece.seq]) != order:
                yield replace(
                    type_error((*self.keys, key), found, f"the sequences {quote(order)}"), kind="invalid"
                )

    def slots(self, *, is_pair: bool) -> list[Slot]:
        # tokenizers 1.0 keeps type ids in one byte.
        return [
            Slot((p.type_id or 0) % 256, "AB".index(p.seq))
            if p.seq
            else Slot((p.type_id or 0) % 256, None, tuple(p.ids or ()))
            for p in (self.pair if is_pair else self.single)
        ]
