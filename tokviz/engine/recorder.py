"""Records what each step of a run produced, to make a trace."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import cast

from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import LARGE_TABLES, Stage
from tokviz.engine.decoded_blocks import DecodedBlocks, decode_in_blocks
from tokviz.engine.decoding import look_up, run_decoders
from tokviz.engine.encoding import Encoding
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence
from tokviz.engine.trace import LazyOutput, Step, StepOutput, Trace
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.json.paths import value_at

#: The steps that have no component: their place in the file, and what they do.
PLAIN_STEPS = {
    "input": ("", "The text as it was given."),
    "word_prefix": ("", "This class puts a space before each word of pre-split input."),
    "added_tokens": (
        "added_tokens",
        "Extracts added and special tokens from the text, so that no later step can split or change them.",
    ),
    "unmatched_special_tokens": (
        "added_tokens",
        "This runtime never finds special tokens in the text, so `<s>` there is ordinary text.",
    ),
    "lookup": ("", "Looks up the token of each id. An id that no token has is dropped."),
    "lookup_and_skip": (
        "",
        "Looks up the token of each id, and skips special tokens. An id that no token has is dropped.",
    ),
    "normalized_tokens": (
        "added_tokens",
        "Extracts the added tokens marked `normalized`, which are searched for in the normalized text.",
    ),
    "no_decoder": ("decoder", "The file has no decoder, so the tokens are joined with spaces."),
    "empty_decoder": ("decoder", "The decoder is an empty Sequence, so the tokens are joined as they are."),
    "byte_level": (
        "model.byte_level",
        "Turns each byte-level character back into its byte, and reads the bytes as UTF-8.",
    ),
}


class Recorder:
    """An observer of the pipeline that collects a `Step` for each result."""

    def __init__(self, parts: PipelineParts, earlier: Iterable[Step] = ()) -> None:
        self._parts = parts
        self.steps = list(earlier)

    def observe(
        self, stage: Stage, component: Component | str, result: Pieces | list[TokenSequence] | list[str]
    ) -> None:
        self._add(stage, component, StepOutput(_flat(stage, result)), None)

    def repeat(self, step: Step, result: Pieces) -> None:
        """Add a step of an earlier trace again, with another result."""
        before = self.steps[-1].pieces if self.steps else None
        self.steps.append(replace(step, pieces=StepOutput(result), before=before))

    def trace(self, given: EncodeInput, encoding: Encoding, previous: Trace | None = None) -> Trace:
        """Return the trace of the recorded run. It decodes the ids only when that is needed."""
        steps = tuple(self.steps)
        decoding = Decoding(encoding, steps, previous.decoding.known_blocks if previous else None)
        return Trace(encoding.tokenizer, given.sources, encoding, steps, decoding, given)

    def decode(self, ids: list[int], *, skip_special_tokens: bool) -> tuple[Step, ...]:
        """Add the steps of decoding, and return all steps. A decoder that fails has no result."""
        tokens = look_up(self._parts, ids, skip_special_tokens=skip_special_tokens)
        if not self.steps:
            self._add(
                "input", "lookup_and_skip" if skip_special_tokens else "lookup", StepOutput(tokens), None
            )
        try:
            run_decoders(self._parts, tokens, self.observe)
        except TokvizError as error:
            done = sum(step.stage == "decoder" for step in self.steps)
            self._add("decoder", self._parts.decoders[done], StepOutput([]), str(error))
        return tuple(self.steps)

    def _add(self, stage: Stage, component: Component | str, pieces: StepOutput, error: str | None) -> None:
        before = self.steps[-1].pieces if self.steps else None
        if before is not None and isinstance(pieces.state, TokenColumns):
            pieces.words = before if stage == "model" else before.words
        if isinstance(component, str):
            name, (path, summary) = None, PLAIN_STEPS[component]
            config, added = self._plain_config(component), self._parts.added
            if component == "added_tokens" and not (added.dialect.matches_special_tokens or added.raw.tokens):
                summary = PLAIN_STEPS["unmatched_special_tokens"][1]
        else:
            name = None if stage in ("truncation", "padding") else component.type
            path, summary = component.path, component.summary
            config = _abridged(value_at(self._parts.config, component.keys))
        self.steps.append(Step(stage, name, path, config, summary, pieces, before, error))

    def _plain_config(self, name: str) -> object:
        if name not in ("added_tokens", "normalized_tokens"):
            return None
        listed = zip(self._parts.config.get("added_tokens") or [], self._parts.added_tokens, strict=False)
        return [raw for raw, token in listed if token.normalized == (name == "normalized_tokens")]


class Decoding:
    """The decoder steps of a trace. Nothing is decoded until it is read.

    For a long encoding, the text and the steps come from `decode_in_blocks`, which reuses the blocks of an
    earlier trace. The ids are then decoded all at once only if the pieces of a step are read.
    """

    def __init__(self, encoding: Encoding, steps: tuple[Step, ...], earlier: DecodedBlocks | None) -> None:
        self._parts, self._columns, self._steps = encoding.tokenizer.parts, encoding.columns, steps
        #: This encoding's blocks once they are decoded, and until then those of an earlier trace.
        self.known_blocks = earlier

    @cached_property
    def _blocks(self) -> DecodedBlocks | None:
        self.known_blocks = decode_in_blocks(self._parts, self._columns, self.known_blocks)
        return self.known_blocks

    @cached_property
    def _whole(self) -> tuple[Step, ...]:
        return Recorder(self._parts, self._steps).decode(self._columns.id.tolist(), skip_special_tokens=True)

    def text(self) -> str:
        return self._blocks.text if self._blocks else "".join(self._whole[-1].pieces.texts.tolist())

    def steps(self) -> tuple[Step, ...]:
        """Return the steps of the encoding, followed by those of the decoder."""
        if self._blocks is None:
            return self._whole
        steps = list(self._steps)
        # The same steps run whatever the ids are, so no ids are needed to list them.
        empty = Recorder(self._parts, steps).decode([], skip_special_tokens=True)[len(steps) :]
        for step, changed in zip(empty, self._blocks.changed, strict=True):
            pieces = LazyOutput(partial(self._pieces, len(steps)))
            steps.append(replace(step, pieces=pieces, before=steps[-1].pieces))
            vars(steps[-1])["changed"] = changed
        return tuple(steps)

    def _pieces(self, index: int) -> StepOutput:
        return self._whole[index].pieces


def _flat(
    stage: Stage, result: Pieces | list[TokenSequence] | list[str]
) -> Pieces | TokenColumns | list[str]:
    """Return a step's result as one list, joining the token sequences of a pair."""
    if isinstance(result, Pieces):
        return result
    if stage == "decoder":
        return cast(list[str], result)
    return TokenColumns.joined([run.columns for run in result if isinstance(run, TokenSequence)])


def _abridged(config: dict[str, object]) -> dict[str, object]:
    """Return a component's JSON with each large table replaced by its size."""
    return {
        key: f"… {len(value):,} {LARGE_TABLES[key]}"
        if key in LARGE_TABLES and isinstance(value, str | list | dict)
        else value
        for key, value in config.items()
    }
