"""Finds each place where a round trip changes a text, and the step that changes it there.

Every character is followed through the snapshots of a trace. Between two source characters that survive, the
characters that were removed and those that were inserted make one change.
"""

from bisect import bisect_right
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from operator import attrgetter

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from tokviz import limits
from tokviz.analysis.decode.blame import Blame, blame
from tokviz.analysis.decode.snapshots import UNKNOWN, Snapshot, is_unknown, snapshots
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.trace import Step, Trace

#: How many of the characters that replace a character are followed.
_FOLLOWED = 4


@dataclass(frozen=True)
class RoundTripChange:
    """One place where the decoded text differs from the source."""

    #: The index of the source text, and the span in it. The span is empty if text was only added.
    sequence: int
    span: tuple[int, int]
    original: str
    decoded: str
    blame: Blame


@dataclass
class _Char:
    """One character, and the steps that inserted and removed it. A source character has a `position`."""

    char: str
    position: int | None = None
    inserted_by: Step | str | None = None
    removed_by: Step | str | None = None
    #: The characters that a step before the model wrote in place of this one.
    successors: Sequence["_Char"] = ()

    @property
    def survives(self) -> bool:
        """Whether this character, or one that it became, is in the decoded text."""
        return not self.removed_by or any(char.survives for char in self.successors)

    @property
    def responsible(self) -> Step | str | None:
        """The step to blame for losing this character.

        It is the step that removed the character. If a later step also removed what replaced it, it is that
        step.
        """
        return self.removed_by if self.survives or not self.successors else self.successors[0].responsible


def is_lossless(sources: tuple[str, ...], decoded: str) -> bool:
    """Return whether `decoded` is the sources joined, either by spaces or by nothing."""
    return decoded in ("".join(sources), " ".join(sources))


def is_short(trace: Trace) -> bool:
    """Return whether the whole text is short enough for `round_trip_changes`."""
    return max(sum(map(len, trace.sources)), len(trace.encoding) // 4) <= limits.MAX_ROUND_TRIP_CHARS


def round_trip_changes(trace: Trace, start: int = 0, end: int | None = None) -> list[RoundTripChange]:
    """Return the places where decoding does not give the text back.

    In a long text, only the span from `start` to `end` of the sources, joined by spaces, is examined.
    """
    if trace.steps[-1].error or is_lossless(trace.sources, trace.decoded):
        return []
    if is_short(trace):
        return list(_changes(trace))
    return list(_changes_in_span(trace, start, min(end or 2**62, start + limits.MAX_ROUND_TRIP_CHARS)))


def _changes_in_span(trace: Trace, start: int, end: int) -> Iterator[RoundTripChange]:
    """Trace the span alone, and leave out what happens only because the span starts or ends there."""
    tok, base = trace.tokenizer.without_length_limits(), 0
    for sequence, source in enumerate(trace.sources):
        first, stop = max(start - base, 0), min(end - base, len(source))
        base += len(source) + 1
        if (
            first >= stop
            or len(trace.sources) > 2
            or (alone := tok.trace(source[first:stop])).steps[-1].error
        ):
            continue
        for change in _changes(alone):
            left, right = (first + position for position in change.span)
            if not (0 < first == left or right == stop < len(source)):
                yield replace(change, sequence=sequence, span=(left, right))


def _changes(trace: Trace) -> Iterator[RoundTripChange]:
    bases, position = [0, *accumulate(map(len, trace.sources))], 0
    for survives, group in groupby(_follow(trace), lambda c: c.position is not None and not c.removed_by):
        chars = list(group)
        if not survives:
            yield from _change(trace, chars, position, bases)
        position += sum(char.position is not None for char in chars)


def _change(trace: Trace, chars: list[_Char], start: int, bases: list[int]) -> Iterator[RoundTripChange]:
    """Yield the changes for one run of removed and inserted characters. Equal texts give no change."""
    lost = [char for char in chars if char.position is not None]
    gained = [char for char in chars if char.position is None and not char.removed_by]
    same = Prefix.similarity(_text(lost), _text(gained))
    lost, gained, start = lost[same:], gained[same:], start + same
    if same := Postfix.similarity(_text(lost), _text(gained)):
        lost, gained = lost[:-same], gained[:-same]
    for step, old, new in _by_step(lost, gained):
        if old or new != " " or start not in bases[1:-1]:  # a space between two sources is no change
            assert step is not None
            sequence = bisect_right(bases, start, hi=len(bases) - 1) - 1
            span = start - bases[sequence], start - bases[sequence] + len(old)
            yield RoundTripChange(sequence, span, old, new, blame(trace, step, sequence, span[0], old, new))
        start += len(old)


def _by_step(lost: list[_Char], gained: list[_Char]) -> Iterator[tuple[Step | str | None, str, str]]:
    """Split one change by the steps that caused it. Yield (step, removed text, inserted text) for each.

    `A` that became ` a` gives a space that one step added, and `A` that another step changed to `a`.
    """
    olds = deque((step, list(run)) for step, run in groupby(lost, attrgetter("responsible")))
    for step, run in groupby(gained, attrgetter("inserted_by")):
        new = _text(list(run))
        count = next((n for n, old in enumerate(olds, 1) if _is_replaced(*old, step, new)), 0)
        for number in range(1, count + 1):
            remover, chars = olds.popleft()
            yield remover, _text(chars), new if number == count else ""
        if not count:
            yield step, "", new
    yield from ((step, _text(chars), "") for step, chars in olds)


def _is_replaced(remover: Step | str | None, old: list[_Char], inserter: Step | str | None, new: str) -> bool:
    """Return whether the text that one step inserted takes the place of some removed characters."""
    if remover == inserter or new.isspace():
        return remover == inserter or _text(old).isspace() or set(_text(old)) == {"▁"}
    return (isinstance(remover, Step) and remover.stage == "model") or any(char.survives for char in old)


def _text(chars: list[_Char]) -> str:
    return "".join(char.char for char in chars)


def _follow(trace: Trace) -> list[_Char]:
    """Follow the text through all steps, and return each character that it had at any step, in order."""
    chars = [_Char(char, position) for position, char in enumerate("".join(trace.sources))]
    for old, new in pairwise(snapshots(trace)):
        if old.text != new.text:
            chars = _edited(chars, *_keys(trace, old, new), new)
    return chars


def _keys(trace: Trace, old: Snapshot, new: Snapshot) -> tuple[Sequence[Hashable], Sequence[Hashable]]:
    """Return two sequences by which to align the snapshots `old` and `new`, with an item per character.

    The items include source positions only if both snapshots have comparable positions.
    """
    if new.positions is None or old.positions is None:
        return old.text, new.text
    if not isinstance(new.step, Step) or new.step.stage != "model":
        return old.keys(), new.keys()
    unknown = _unknown_positions(trace, new.step)
    marked = [UNKNOWN if at in unknown else char for at, char in zip(old.positions, old.text, strict=True)]
    return [-1 if char == UNKNOWN else ord(char) for char in marked], list(map(ord, new.text))


def _unknown_positions(trace: Trace, model_step: Step) -> set[int]:
    tokens, bases = model_step.pieces.state, [0, *accumulate(map(len, trace.sources))]
    assert isinstance(tokens, TokenColumns)
    unknown = is_unknown(trace, tokens)
    rows = (column[unknown].tolist() for column in (tokens.source, tokens.source_start, tokens.source_end))
    return {bases[source] + at for source, start, end in zip(*rows, strict=True) for at in range(start, end)}


def _edited(
    chars: list[_Char], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable], new: Snapshot
) -> list[_Char]:
    """Mark the characters that a step removed, and add those that it inserted."""
    alive = [index for index, char in enumerate(chars) if not char.removed_by]
    is_text_step = isinstance(new.step, Step) and isinstance(new.step.pieces.state, Pieces)
    edited, done = [], 0
    opcodes = Levenshtein.opcodes(old_keys, new_keys).as_list()
    for blocks in (
        list(run) for is_equal, run in groupby(opcodes, lambda op: op[0] == "equal") if not is_equal
    ):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = blocks[0], blocks[-1]
        inserted = [_Char(char, inserted_by=new.step) for char in new.text[new_start:new_end]]
        for index in alive[old_start:old_end]:
            chars[index].removed_by, chars[index].successors = (
                new.step,
                inserted[:_FOLLOWED] if is_text_step else (),
            )
        stop = alive[old_end - 1] + 1 if old_end else 0
        edited += chars[done:stop] + inserted
        done = stop
    return edited + chars[done:]
