"""Decodes a long encoding in blocks, so that an edit decodes only the blocks that it changed.

A block ends with an *anchor*: a token that ends with a letter after every decoder. If all the decoders can
resume, the text after an anchor depends on no token before it. So each block is decoded behind the anchor of
the block before it, and the anchor's own text is left out.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from tokviz.engine.decoding import look_up, run_decoders
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.text.arrays import Ints, Strings
from tokviz.engine.text.shared_ends import shared_ends
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.errors import LimitError, TokvizError

BLOCK_TOKENS = 1_500
_TRIED_ANCHORS = 30
_MOST_GROWTH = 8


@dataclass(frozen=True)
class _Block:
    tokens: int
    text: str
    #: For each decoder, whether it changed something in this block.
    changed: tuple[bool, ...]


@dataclass(frozen=True, eq=False)
class DecodedBlocks:
    """The tokens of an encoding, and their decoded text without special tokens."""

    ids: Ints
    tokens: Strings
    blocks: tuple[_Block, ...]

    @property
    def text(self) -> str:
        return "".join(block.text for block in self.blocks)

    @property
    def changed(self) -> list[bool]:
        """For each decoder, whether its result differs from what it was given."""
        return list(map(any, zip(*(block.changed for block in self.blocks), strict=True)))


def decode_in_blocks(
    parts: PipelineParts, columns: TokenColumns, earlier: DecodedBlocks | None
) -> DecodedBlocks | None:
    """Return the decoded blocks, or None if the tokens are few or must be decoded all at once."""
    if len(columns) < 2 * BLOCK_TOKENS or not _can_resume(parts):
        return None
    ids, tokens = columns.id.copy(), columns.token  # a view would keep all the other columns alive
    head, tail = _unchanged_blocks(earlier, ids, tokens) if earlier else ((), ())
    start, end = sum(block.tokens for block in head), len(ids) - sum(block.tokens for block in tail)
    try:
        bounds = [start, *_anchors(parts, ids, start, end), end] if start < end else []
        fresh = [_decode_block(parts, ids, tokens, *span) for span in pairwise(bounds)]
    except TokvizError:
        return None
    return DecodedBlocks(ids, tokens, (*head, *fresh, *tail))


def _can_resume(parts: PipelineParts) -> bool:
    is_joined = False
    for decoder in () if parts.model.reads_bytes else parts.decoders:
        if not decoder.can_resume(is_joined=is_joined):
            return False
        is_joined |= decoder.joins
    return parts.matches_config and not parts.dialect.skips_whisper_prompt


def _unchanged_blocks(
    earlier: DecodedBlocks, ids: Ints, tokens: Strings
) -> tuple[tuple[_Block, ...], tuple[_Block, ...]]:
    """Return the blocks before the edit and the blocks after it."""

    def same(part: slice, _: bool) -> bool:
        return bool((earlier.ids[part] == ids[part]).all() and (earlier.tokens[part] == tokens[part]).all())

    start, end = shared_ends(len(earlier.ids), len(ids), same)
    ends = list(accumulate(block.tokens for block in earlier.blocks))
    # The last block does not end with an anchor. A block after the edit needs the anchor before it.
    head = min(bisect_right(ends, start), len(ends) - 1)
    tail = bisect_left(ends, len(earlier.ids) - end + 1) + 1
    return earlier.blocks[:head], earlier.blocks[tail:]


def _anchors(parts: PipelineParts, ids: Ints, start: int, end: int) -> Iterator[int]:
    """Yield the indices between `start` and `end` at which a new block starts."""
    for near in range(start + BLOCK_TOKENS, end - BLOCK_TOKENS + 1, BLOCK_TOKENS):
        tried = range(near, near - min(_TRIED_ANCHORS, BLOCK_TOKENS), -1)
        if found := next((index for index in tried if _is_anchor(parts, int(ids[index - 1]))), None):
            yield found


def _is_anchor(parts: PipelineParts, id: int) -> bool:
    # A decoder can treat the first token in another way than the others.
    outputs = (output for ids in ([id], [id, id]) for output in _outputs(parts, ids))
    return all(output and output[-1][-1:].isalpha() for output in outputs)


def _outputs(parts: PipelineParts, ids: list[int]) -> list[list[str]]:
    """Return the tokens of the ids, and then the result of each decoder."""
    outputs = [look_up(parts, ids, skip_special_tokens=True)]
    run_decoders(parts, outputs[0], lambda _stage, _component, texts: outputs.append(texts))  # type: ignore[arg-type]
    return outputs


def _decode_block(parts: PipelineParts, ids: Ints, tokens: Strings, start: int, end: int) -> _Block:
    anchors = min(start, 1)
    outputs = _outputs(parts, ids[start - anchors : end].tolist())
    sizes = [len("".join(output)) for output in outputs]
    if max(sizes) > _MOST_GROWTH * sizes[0]:
        raise LimitError("only a whole run can tell whether this text passes the limit on growth")
    outputs[0] = tokens[start - anchors : end].tolist()  # a trace compares with the tokens of the encoding
    skipped = len("".join(_outputs(parts, [int(ids[start - 1])])[-1])) if anchors else 0
    changed = tuple(before[anchors:] != after[anchors:] for before, after in pairwise(outputs))
    return _Block(end - start, "".join(outputs[-1])[skipped:], changed)
