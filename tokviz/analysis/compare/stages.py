"""Compares two traces of one text stage by stage, to find where they start to differ."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.text.arrays import Ints, Strings
from tokviz.engine.text.byte_level import token_bytes
from tokviz.engine.trace import Step, StepOutput, Trace

# Added tokens are extracted twice: from the original text, and again after the normalizer.
_ORDER: list[Stage] = list(STAGES)
_ORDER.insert(_ORDER.index("normalizer") + 1, "added_tokens")
_HEAD_PIECES = 200


@dataclass(frozen=True)
class StageOutput:
    """The steps that one tokenizer ran in a stage (possibly none), and the pieces after those steps."""

    steps: tuple[Step, ...]
    pieces: StepOutput
    #: The index of the first piece that the other side does not have, or None if the sides agree.
    differs_at: int | None


@dataclass(frozen=True)
class StagePair:
    """The outputs of both sides in one stage."""

    stage: Stage
    a: StageOutput
    b: StageOutput

    @property
    def same(self) -> bool:
        return self.a.differs_at is None


def pair_stages(a: Trace, b: Trace) -> tuple[StagePair, ...]:
    """Return a pair for every stage after the input that at least one side has."""
    pairs = []
    left, right = a.steps[0].pieces, b.steps[0].pieces
    stages = list(zip(_ORDER, _by_stage(a), _by_stage(b), strict=True))
    for stage, a_steps, b_steps in stages[1:]:
        if not a_steps and not b_steps:
            continue
        left, right = a_steps[-1].pieces if a_steps else left, b_steps[-1].pieces if b_steps else right
        if stage == "decoder":
            left, right = StepOutput([a.decoded]), StepOutput([b.decoded])
        # In format 2.0 the model writes the byte-level characters. In format 1.0 the pre-tokenizer does.
        mixed = stage == "pre_tokenizer" and a.tokenizer.model.reads_bytes != b.tokenizer.model.reads_bytes
        found = _find_difference(stage, (left, a if mixed else None), (right, b if mixed else None))
        a_at, b_at = found or (None, None)
        pairs.append(StagePair(stage, StageOutput(a_steps, left, a_at), StageOutput(b_steps, right, b_at)))
    return tuple(pairs)


def first_differing_stage(pairs: tuple[StagePair, ...]) -> StagePair | None:
    """Return the first stage after which the two sides never agree again.

    If the ids are equal, return the decoder if the decoded texts differ, and otherwise None.
    """
    *encoding, decoder = pairs
    first = None if decoder.same else decoder
    for pair in reversed(encoding):
        if pair.same:
            break
        first = pair
    return first


def _by_stage(trace: Trace) -> list[tuple[Step, ...]]:
    """Return the trace's steps as one tuple for each stage of `_ORDER`. An unused stage has an empty tuple.

    Added tokens have two tuples, because they are extracted both before and after the normalizer.
    """
    groups: list[tuple[Step, ...]] = [()] * len(_ORDER)
    place = 0
    for step in trace.steps:
        place = _ORDER.index(step.stage, place + (step.stage == "added_tokens"))
        groups[place] += (step,)
    return groups


@dataclass(frozen=True)
class _Values:
    """The arrays by which one side's pieces are compared in a stage: ids, or texts and added-token flags.

    `indices` has the index of each compared piece in the stage's output, and then the number of all pieces.
    """

    indices: Ints
    columns: tuple[Ints | Strings, ...]


def _find_difference(stage: Stage, *sides: tuple[StepOutput, Trace | None]) -> tuple[int, int] | None:
    """Return `_first_difference` of the sides. Most differences are early, so it looks at the start first."""
    heads = [_values(stage, *side, _HEAD_PIECES) for side in sides]
    found = _first_difference(*heads)
    if all(len(pieces) <= _HEAD_PIECES for pieces, _ in sides) or (found and max(found) < _HEAD_PIECES):
        return found
    return _first_difference(*(_values(stage, *side, len(side[0])) for side in sides))


def _values(stage: Stage, pieces: StepOutput, as_bytes_of: Trace | None, count: int) -> _Values:
    """Return what to compare of the first `count` pieces: the ids from the model on, or else the texts.

    Empty texts are left out. With `as_bytes_of`, the texts are converted to the bytes that they represent.
    """
    count = min(count, len(pieces))
    if stage == "model" or STAGES[stage].post_processes:
        return _Values(np.arange(count + 1), (pieces.ids[:count],))
    filled = np.flatnonzero(pieces.texts[:count] != "")
    texts, added = pieces.texts[filled], (pieces.ids[filled] >= 0).astype(np.int64)
    if as_bytes_of is not None:
        tokenizer = as_bytes_of.tokenizer
        read = token_bytes if tokenizer.byte_level and not tokenizer.model.reads_bytes else str.encode
        texts[:] = [text if is_added else read(text) for text, is_added in zip(texts, added, strict=True)]
    return _Values(np.append(filled, count), (texts, added))


def _first_difference(a: _Values, b: _Values) -> tuple[int, int] | None:
    """Return the index on each side of the first piece that differs, or None."""
    shared = min(len(a.indices), len(b.indices)) - 1
    unequal = np.any([x[:shared] != y[:shared] for x, y in zip(a.columns, b.columns, strict=True)], axis=0)
    if not unequal.any() and len(a.indices) == len(b.indices):
        return None
    at = int(unequal.argmax()) if unequal.any() else shared
    return int(a.indices[at]), int(b.indices[at])
