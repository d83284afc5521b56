"""A trace: the record of what each step of one encoding produced."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from tokviz.display import Displayable
from tokviz.engine.config.stages import Stage
from tokviz.engine.decoded_blocks import DecodedBlocks
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints, Strings, strings
from tokviz.engine.text.lazy_list import LazyList
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.formats.encode_input import EncodeInput

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

# Most steps that change a long text already change one of its first pieces.
_QUICK_PIECES = 100


@dataclass(frozen=True)
class Piece:
    """One item of a step's result: a span of text before the model, and a token after it."""

    text: str
    #: The span in the source text, in code points. A piece that comes from no text has (0, 0).
    span: tuple[int, int]
    #: The index of that text in the trace's `sources`, or None for a piece that comes from no text.
    sequence: int | None
    #: None until the piece is a token.
    id: int | None = None
    word_id: int | None = None
    #: Before the model: the source position of each character of `text`.
    positions: Ints | None = field(default=None, compare=False, repr=False)
    #: For a token: its step's output and its index there. `Tokenizer.explain` finds the word from these.
    origin: "tuple[StepOutput, int] | None" = field(default=None, compare=False, repr=False)


class StepOutput(LazyList[Piece]):
    """A step's pieces, stored as arrays in which -1 means none. A `Piece` is built when it is read."""

    def __init__(self, state: Pieces | TokenColumns | list[str]) -> None:
        self.state = state
        #: For tokens: the pieces that the model was given.
        self.words: StepOutput | None = None
        self.texts: Strings
        if isinstance(state, Pieces):
            self.texts, self.starts, self.ends, self.sequences = (
                state.texts,
                state.start,
                state.end,
                state.source,
            )
            self.ids, self.word_ids = state.added, np.broadcast_to(np.int64(-1), len(state))
        elif isinstance(state, TokenColumns):
            self.texts, self.starts, self.ends, self.sequences = (
                state.token,
                state.start,
                state.end,
                state.source,
            )
            self.ids, self.word_ids = state.id, state.word
        else:
            self.texts = strings(state)
            self.starts = self.ends = np.broadcast_to(np.int64(0), len(state))
            self.sequences = self.ids = self.word_ids = np.broadcast_to(np.int64(-1), len(state))

    def __len__(self) -> int:
        return len(self.texts)

    def _item(self, index: int) -> Piece:
        text, positions = self.texts[index], None
        if isinstance(self.state, Pieces):
            positions = self.state.char_start[self.state.char_offset[index] :][: len(text)]
        sequence, id, word_id = (
            None if values[index] < 0 else int(values[index])
            for values in (self.sequences, self.ids, self.word_ids)
        )
        span = int(self.starts[index]), int(self.ends[index])
        origin = None if self.words is None else (self, index)
        return Piece(text, span, sequence, id, word_id, positions, origin)


class LazyOutput(StepOutput):
    """A step's pieces that are computed when they are first read."""

    def __init__(self, compute: Callable[[], StepOutput]) -> None:
        self._compute = compute

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._compute(), name)


@dataclass(frozen=True, eq=False)
class Step:
    """What one component did to the text or to the tokens."""

    stage: Stage
    #: The component's JSON `type`; None for a step that has none.
    component: str | None
    #: The component's place in the file, as `Tokenizer.edit` takes it.
    path: str
    #: The component's JSON, without the large tables.
    config: object = field(repr=False)
    summary: str = field(repr=False)
    pieces: StepOutput = field(repr=False)
    before: StepOutput | None = field(repr=False)
    #: Why a decoder step has no result. An error in an earlier stage is raised instead.
    error: str | None = None

    @cached_property
    def changed(self) -> bool:
        """Whether the step's result differs from the result of the step before it."""
        old, new = self.before, self.pieces
        if old is None:
            return False
        if self.stage == "model" or self.error:
            return bool(len(old) or len(new))
        if isinstance(old.state, TokenColumns) and isinstance(new.state, TokenColumns):
            return old.state is not new.state and not np.array_equal(old.state.numbers, new.state.numbers)
        if self.stage == "decoder":
            return not np.array_equal(old.texts, new.texts)
        # Empty pieces are dropped later anyway, so removing one does not count as a change.
        heads = (filter(None, output.texts[:_QUICK_PIECES].tolist()) for output in (old, new))
        if any(was != now for was, now in zip(*heads, strict=False)):
            return True
        was, now = old.texts != "", new.texts != ""
        return not (
            np.array_equal(old.texts[was], new.texts[now]) and np.array_equal(old.ids[was], new.ids[now])
        )


class DecoderSteps(Protocol):
    """The part of a trace that is computed on first use. `Decoding` in `recorder.py` computes it."""

    known_blocks: DecodedBlocks | None

    def text(self) -> str: ...
    def steps(self) -> tuple[Step, ...]: ...


@dataclass(frozen=True, eq=False)
class Trace(Displayable):
    """An encoding, and every step that led to it."""

    tokenizer: "Tokenizer" = field(repr=False)
    #: The text, both texts of a pair, or every pre-split word.
    sources: tuple[str, ...] = field(repr=False)
    encoding: Encoding
    #: The steps from the text to the ids.
    encoding_steps: tuple[Step, ...] = field(repr=False)
    decoding: DecoderSteps = field(repr=False)
    given: EncodeInput = field(repr=False)
    #: `retrace` made this trace from an earlier one, and encoded only a part of the text.
    is_spliced: bool = field(default=False, repr=False)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Every step, from the text to the ids and back. The ids are decoded when this is first read."""
        return self.decoding.steps()

    @cached_property
    def decoded(self) -> str:
        """The text that the ids decode to, without special tokens."""
        return self.decoding.text()

    @property
    def words(self) -> StepOutput:
        """The pieces that the model was given."""
        before = next(step.before for step in self.encoding_steps if step.stage == "model")
        assert before is not None
        return before
