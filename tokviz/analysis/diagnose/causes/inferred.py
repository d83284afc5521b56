"""Causes whose details are read off the difference between a replay's ids and the given ones."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.post_processing import SpecialTokenLayout, with_layout
from tokviz.analysis.diagnose.given_ids import GivenIds, common_prefix, spelled
from tokviz.analysis.diagnose.replay import Replay, Shift, Words
from tokviz.engine.text.arrays import Ints
from tokviz.errors import quote

#: With one or two ids any other ids are a shift of them, so only a small one is believed.
_LARGEST_SHIFT = {0: 0, 1: 2, 2: 8}
_MOST_CUTS = 80
_COMPARED_TOKENS = 24
_TOKENS_BEFORE_A_CUT = 8


@cause(Level.INFERRED, reports=3, evidence=3)
def id_shift(replay: Replay, target: GivenIds) -> Iterator[Trial]:
    """The pieces are the same, and the ids are off by a constant.

    Shift the ordinary ids, or all.
    """
    columns, theirs = replay.columns, target.ids
    special = [id for id, token in replay.tokenizer.added.by_id.items() if token.special]
    ordinary = np.flatnonzero((columns.source >= 0) & ~np.isin(columns.id, special)) - replay.trim[0]
    ours, largest = replay.ids, _LARGEST_SHIFT.get(len(set(replay.ids[ordinary[:50]].tolist())), 2**32)
    places = [*ordinary[:1].tolist(), *(ordinary[-1:] - len(ours)).tolist()]
    amounts = [int(theirs[i] - ours[i]) for i in places if -len(theirs) <= i < len(theirs)]
    for amount in dict.fromkeys(amount for amount in amounts if 0 < abs(amount) <= largest):
        for spared in ("special", "none", "added", "template"):
            yield Trial(
                replace(replay, shift=Shift(amount, spared)),
                f"The pieces are the same, but the other side's {'' if spared == 'none' else 'ordinary '}ids "
                f"are {abs(amount):,} {'higher' if amount > 0 else 'lower'}.",
                "Take the ids from this file's vocabulary: fairseq models renumber SentencePiece's.",
                f"Add {amount:+} to {'every' if spared == 'none' else 'each ordinary'} id.",
                "model.vocab",
            )


def _outer_markers(target: GivenIds, theirs: Ints, body: Ints) -> list[tuple[int, ...]]:
    """The markers at the start of `theirs`, with and without those that the text itself starts with."""
    markers, own = target.markers_at_start(theirs), len(target.markers_at_start(body))
    return list(dict.fromkeys([tuple(markers[: max(len(markers) - own, 0)]), tuple(markers)]))


@cause(Level.INFERRED, reports=2, broad=True)
def special_template(replay: Replay, target: GivenIds) -> Iterator[Trial]:
    """Other special tokens surround the same body.

    Keep the body, and accept marker tokens round it and between a pair.
    """
    body, theirs, own = (
        replay.bench.body(replay),
        target.unpadded(replay.tokenizer),
        SpecialTokenLayout.of(replay),
    )
    first_length = int((body.source < replay.given.first_count).sum())
    starts, ends = (
        _outer_markers(target, theirs, body.id),
        _outer_markers(target, theirs[::-1], body.id[::-1]),
    )
    for before, after in product(starts, ends if len(body) else [()]):
        rest = theirs[len(before) + first_length :]
        middles = [()] if replay.pair is None else _outer_markers(target, rest, body.id[first_length:])
        is_padding = any(len(end) > 2 and len(set(end[:3])) == 1 for end in (before, after))
        is_padding |= any(map(target.is_pad, after + before[1:]))
        for frame in (SpecialTokenLayout(before, between, after[::-1]) for between in middles):
            if frame not in (own, SpecialTokenLayout((), (), ())) and not is_padding:
                differs = f"The other side puts the same tokens in the template {frame.shown(replay)}."
                yield with_layout(replay, frame, differs, f"Use the template {own.shown(replay)}.")


def _letters(replay: Replay, ids: Ints) -> str:
    text = spelled(replay.tokenizer, ids[:_COMPARED_TOKENS].tolist()).decode(errors="ignore")
    return "".join(unicodedata.normalize("NFKD", text).casefold().split())


def _may_be_a_cut(replay: Replay, ours: Ints, theirs: Ints, length: int) -> bool:
    """A cut changes a few tokens, and they spell the same letters. Truncation then moves the end too."""
    truncation = replay.tokenizer.truncation
    is_full = truncation is not None and length >= truncation.max_length
    if not is_full and max(len(ours), len(theirs)) > _COMPARED_TOKENS:
        return False
    if replay.shift or replay.tokenizer.unk_id in (*ours[:4].tolist(), *theirs[:4].tolist()):
        return is_full or min(len(ours), len(theirs)) <= _TOKENS_BEFORE_A_CUT
    x, y = _letters(replay, ours), _letters(replay, theirs)
    return x[: len(y)][:12] == y[: len(x)][:12] if is_full else x == y


def _differing_stretch(replay: Replay, target: GivenIds) -> tuple[int, range]:
    """Which text a cut would lie in, and where. Nowhere, if the differing tokens spell other letters."""
    columns, theirs = replay.columns, target.unpadded(replay.tokenizer)
    columns = columns[np.flatnonzero(columns.attention)]
    ours = replay.shift.apply(columns, replay.tokenizer) if replay.shift else columns.id
    first = common_prefix(ours, theirs)
    tail = common_prefix(ours[first:][::-1], theirs[first:][::-1])
    a, b = ours[first : len(ours) - tail], theirs[first : len(theirs) - tail]
    near = columns[max(first - 1, 0) : min(len(ours) - tail + 1, first + _TOKENS_BEFORE_A_CUT)]
    written = columns.source[first:][columns.source[first:] >= 0]
    source = int(written[0] if len(written) else columns.source.max(initial=-1))
    own = (near.source == source) & (source >= 0)
    if not own.any() or not _may_be_a_cut(replay, a, b, len(theirs)):
        return 0, range(0)
    start, end = int(near.source_start[own].min()), int(near.source_end[own].max())
    return source, range(max(start, 1), min(end + 2, len(replay.given.sources[source])))[:_MOST_CUTS]


def _cut(words: Words, index: int, place: int) -> Words:
    listed = (words,) if isinstance(words, str) else words
    return (*listed[:index], listed[index][:place], listed[index][place:], *listed[index + 1 :])


@cause(Level.INFERRED, reports=5, broad=True)
def piecewise_encoding(replay: Replay, target: GivenIds) -> Iterator[Trial]:
    """The text was encoded in two parts.

    Each cut near the difference, inside one set of special tokens.
    """
    source, places = _differing_stretch(replay, target)
    own = replay.given.first_count
    for place in places:
        text = replay.given.sources[source]
        if source < own or replay.pair is None:
            cut = replace(replay, text=_cut(replay.text, source, place))
        else:
            cut = replace(replay, pair=_cut(replay.pair, source - own, place))
        yield Trial(
            cut,
            f"The other side encoded the text in two parts, cut between {quote(text[:place][-20:])} and "
            f"{quote(text[place : place + 20])}.",
            "Join the strings and encode once; ids of parts do not add up to the ids of the whole.",
            f"Encode the list [text[:{place}], text[{place}:]].",
        )
