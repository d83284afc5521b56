"""Causes whose details are inferred from the difference between a replay's ids and the given ids."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Literal

import numpy as np

from tokviz import limits
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.post_processing import SpecialTokenLayout, with_layout
from tokviz.analysis.diagnose.given_ids import GivenIds, bytes_of_ids, common_prefix
from tokviz.analysis.diagnose.replay import Replay, Shift, Words
from tokviz.engine.text.arrays import Ints
from tokviz.errors import quote

#: One or two ids match almost any others after some shift, so only a small shift is accepted. The key is the
#: number of distinct ids.
_LARGEST_SHIFT = {0: 0, 1: 2, 2: 8}
_SPARED: tuple[Literal["special", "none", "added", "template"], ...] = (
    "special",
    "none",
    "added",
    "template",
)
_MOST_SPLITS = 80
_MOST_SEAMS = 8
_COMPARED_TOKENS = 24
_TOKENS_BEFORE_A_SPLIT = 8


@cause(Level.INFERRED, reports=3, evidence=3)
def id_shift(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The tokens are the same, but the ids differ by a constant.

    Add a constant to the ordinary ids, or to all ids.
    """
    columns, theirs = replay.columns, given_ids.ids
    special = [id for id, token in replay.tokenizer.added.by_id.items() if token.special]
    ordinary = np.flatnonzero((columns.source >= 0) & ~np.isin(columns.id, special)) - replay.trim[0]
    ours, largest = replay.ids, _LARGEST_SHIFT.get(len(set(replay.ids[ordinary[:50]].tolist())), 2**32)
    places = [*ordinary[:1].tolist(), *(ordinary[-1:] - len(ours)).tolist()]
    amounts = [int(theirs[i] - ours[i]) for i in places if -len(theirs) <= i < len(theirs)]
    # SentencePiece's unknown token is id 0, wherever a conversion has moved it.
    unknown_ids = [None, *([0] if replay.tokenizer.unk_id in ours and 0 in theirs else [])]
    for amount in dict.fromkeys(amount for amount in amounts if 0 < abs(amount) <= largest):
        for spared, unknown in product(_SPARED, unknown_ids):
            also = "" if unknown is None else f" Its unknown token is id {unknown}."
            which = "every id" if spared == "none" else "each ordinary id"
            yield Trial(
                replace(replay, shift=Shift(amount, spared, unknown)),
                f"The tokens are the same, but the other side's {'' if spared == 'none' else 'ordinary '}ids "
                f"are {abs(amount):,} {'higher' if amount > 0 else 'lower'}.{also}",
                "Look each token up in this tokenizer's vocabulary, and use that id.",
                f"Add {amount:,} to {which}." if amount > 0 else f"Subtract {-amount:,} from {which}.",
                "model.vocab",
            )


def _outer_markers(given_ids: GivenIds, theirs: Ints, model_tokens: Ints) -> list[tuple[int, ...]]:
    """Return the candidates for the special ids that the other side's template put at the start.

    One candidate leaves out the special ids that the text itself starts with, and one includes them.
    """
    markers, own = given_ids.markers_at_start(theirs), len(given_ids.markers_at_start(model_tokens))
    return list(dict.fromkeys([tuple(markers[: max(len(markers) - own, 0)]), tuple(markers)]))


@cause(Level.INFERRED, reports=2, broad=True)
def special_template(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The text's tokens are the same, but different special tokens surround them.

    Keep the text's tokens, and try other special tokens before, after and between the texts.
    """
    model_tokens, theirs, own = (
        replay.cache.model_tokens(replay),
        given_ids.unpadded(replay.tokenizer),
        SpecialTokenLayout.of(replay),
    )
    first_length = int((model_tokens.source < replay.given.first_count).sum())
    starts, ends = (
        _outer_markers(given_ids, theirs, model_tokens.id),
        _outer_markers(given_ids, theirs[::-1], model_tokens.id[::-1]),
    )
    for before, after in product(starts, ends if len(model_tokens) else [()]):
        rest = theirs[len(before) + first_length :]
        middles = (
            [()] if replay.pair is None else _outer_markers(given_ids, rest, model_tokens.id[first_length:])
        )
        is_padding = any(len(end) > 2 and len(set(end[:3])) == 1 for end in (before, after))
        is_padding |= any(map(given_ids.is_pad, after + before[1:]))
        for layout in (SpecialTokenLayout(before, between, after[::-1]) for between in middles):
            if layout not in (own, SpecialTokenLayout((), (), ())) and not is_padding:
                differs = f"The text's tokens are the same, but the other side puts {layout.shown(replay)}."
                yield with_layout(replay, layout, differs, f"Put {own.shown(replay)}.")


def _comparable_text(replay: Replay, ids: Ints) -> str:
    """Return the text of the first tokens, decomposed, case-folded and without whitespace."""
    text = bytes_of_ids(replay.tokenizer, ids[:_COMPARED_TOKENS].tolist()).decode(errors="ignore")
    return "".join(unicodedata.normalize("NFKD", text).casefold().split())


def _may_be_a_split(replay: Replay, ours: Ints, theirs: Ints, length: int) -> bool:
    """Return whether encoding the text in two parts could turn the ids `ours` into `theirs`.

    A split changes only a few tokens, and they represent the same characters. With truncation, a split also
    changes where the ids end.
    """
    truncation = replay.tokenizer.truncation
    is_full = truncation is not None and length >= truncation.max_length
    if not is_full and max(len(ours), len(theirs)) > _COMPARED_TOKENS:
        return False
    if replay.shift or replay.tokenizer.unk_id in (*ours[:4].tolist(), *theirs[:4].tolist()):
        return is_full or min(len(ours), len(theirs)) <= _TOKENS_BEFORE_A_SPLIT
    x, y = _comparable_text(replay, ours), _comparable_text(replay, theirs)
    return x[: len(y)][:12] == y[: len(x)][:12] if is_full else x == y


def _split_positions(replay: Replay, given_ids: GivenIds, *, is_last: bool = True) -> tuple[int, range]:
    """Return the index of the text that may have been split, and the positions to try.

    For the last split, there are no positions if the differing tokens represent different characters.
    """
    columns, theirs = replay.columns, given_ids.unpadded(replay.tokenizer)
    columns = columns[np.flatnonzero(columns.attention)]
    ours = replay.shift.apply(columns, replay.tokenizer) if replay.shift else columns.id
    first = common_prefix(ours, theirs)
    tail = common_prefix(ours[first:][::-1], theirs[first:][::-1])
    a, b = ours[first : len(ours) - tail], theirs[first : len(theirs) - tail]
    near = columns[max(first - 1, 0) : min(len(ours) - tail + 1, first + _TOKENS_BEFORE_A_SPLIT)]
    written = columns.source[first:][columns.source[first:] >= 0]
    source = int(written[0] if len(written) else columns.source.max(initial=-1))
    own = (near.source == source) & (source >= 0)
    if not own.any() or (is_last and not _may_be_a_split(replay, a, b, len(theirs))):
        return 0, range(0)
    start, end = int(near.source_start[own].min()), int(near.source_end[own].max())
    return source, range(max(start, 1), min(end + 2, len(replay.given.sources[source])))[:_MOST_SPLITS]


def _split_word(words: Words, index: int, place: int) -> Words:
    """Split one of the words in two at `place`."""
    listed = (words,) if isinstance(words, str) else words
    return (*listed[:index], listed[index][:place], listed[index][place:], *listed[index + 1 :])


def _splits(replay: Replay, given_ids: GivenIds, *, is_last: bool = True) -> Iterator[tuple[Replay, str]]:
    """Yield the replay with one more split near the first difference, and the text around that split."""
    source, places = _split_positions(replay, given_ids, is_last=is_last)
    own = replay.given.first_count
    for place in places:
        text = replay.given.sources[source]
        if source < own or replay.pair is None:
            split = replace(replay, text=_split_word(replay.text, source, place))
        else:
            split = replace(replay, pair=_split_word(replay.pair, source - own, place))
        yield split, f"between {quote(text[:place][-20:])} and {quote(text[place : place + 20])}"


def _several_splits(replay: Replay, given_ids: GivenIds) -> tuple[Replay, list[str]]:
    """Split the text repeatedly, each time where that makes the most ids agree.

    Return the replay and a description of each split. There are no descriptions unless all ids agree.
    """

    def agreeing(each: Replay) -> int:
        return common_prefix(each.ids, given_ids.ids) + np.array_equal(each.ids, given_ids.ids)

    seams: list[str] = []
    while len(seams) < _MOST_SEAMS and agreeing(replay) <= len(given_ids.ids):
        splits = _splits(replay, given_ids, is_last=False)
        best, seam = max(splits, key=lambda split: agreeing(split[0]), default=(replay, ""))
        if agreeing(best) <= agreeing(replay):
            break
        replay, seams = best, [*seams, seam]
    return replay, seams if agreeing(replay) > len(given_ids.ids) else []


@cause(Level.INFERRED, reports=5, broad=True)
def piecewise_encoding(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The text was encoded in parts.

    Split the text at each position near the difference, and add the special tokens only once. If nothing else
    fits, split it in up to eight places.
    """
    there = "Join the strings and encode once. The parts can have different ids from the whole text."
    here = "Encode the parts as a list of pre-split words."
    for split, seam in _splits(replay, given_ids):
        yield Trial(split, f"The other side encoded the text in two parts, split {seam}.", there, here)
    # This search encodes the text many times, so it follows only the causes that act after the model.
    if not replay.changes_tokens and len(replay.whole_text) <= limits.MAX_EXHAUSTIVE_DIAGNOSIS_CHARS:
        split, seams = _several_splits(replay, given_ids)
        if len(seams) > 1:
            differs = f"The other side encoded the text in {len(seams) + 1} parts, split {'; '.join(seams)}."
            yield Trial(split, differs, there, here, last_resort=True)
