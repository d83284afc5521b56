"""Run the model on each distinct piece, and trace its tokens back to the source."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np

from tokviz.engine.models import SAME_SPAN, Model, Subwords
from tokviz.engine.text.aligned_edits import utf8_sizes
from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints, ranges, strings
from tokviz.engine.text.byte_level import spelled_in_bytes
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns


def tokenize(model: Model, pieces: Pieces, sources: Sequence[str]) -> TokenColumns:
    """A token's word is the number of its piece within its source."""
    if model.reads_bytes:
        pieces = pieces.rewrite(spelled_in_bytes)
    words, added, place = pieces.group(pieces.added < 0)
    results = model.tokenize_all(words) + [((-1,), (len(text.encode()),), (text,)) for text in added]
    counts = ints([len(ids) for ids, _, _ in results])
    ids, sizes, tokens = (list(chain.from_iterable(map(itemgetter(i), results))) for i in range(3))
    byte_start, byte_end = _byte_spans(ints(sizes), counts)
    first_char, last_char, fits = _char_spans(words + added, counts, byte_start, byte_end)

    piece, token = group_index(counts[place]), ranges(group_starts(counts)[place], counts[place])
    base, source = pieces.base[piece], pieces.source[piece]
    start, end = pieces.char_start[base + first_char[token]], pieces.char_end[base + last_char[token]]
    offsets = {"start": start, "end": end}
    if model.dialect.misplaces_overlong_tokens and len(stray := np.flatnonzero(~fits[token])):
        offsets = {"start": start.copy(), "end": end.copy()}
        found = _stray_offsets(sources, source[stray], byte_start[token[stray]], byte_end[token[stray]])
        offsets["start"][stray], offsets["end"][stray] = found
    return TokenColumns.of(
        strings(tokens)[token],
        id=np.maximum(ints(ids)[token], pieces.added[piece]),
        word=piece - np.searchsorted(pieces.source, np.arange(len(sources)))[source],
        attention=1,
        source=source,
        source_start=start,
        source_end=end,
        **offsets,
    )


def char_spans(word: str, subwords: Subwords) -> list[tuple[int, int]]:
    """Where in the word, in code points, each of its tokens lies."""
    counts = ints([len(subwords[1])])
    first, last, _ = _char_spans([word], counts, *_byte_spans(ints(subwords[1]), counts))
    return list(zip(first.tolist(), (last + 1).tolist(), strict=True))


def _byte_spans(sizes: Ints, counts: Ints) -> tuple[Ints, Ints]:
    totals = np.concatenate([[0], sizes.cumsum()])
    ends = totals[1:] - totals[group_starts(counts)].repeat(counts)
    sized = np.maximum.accumulate(np.where(sizes == SAME_SPAN, 0, np.arange(len(sizes))))
    return ends - sizes[sized], ends


def _char_spans(words: list[str], counts: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Bools]:
    """Each token's first and last character, and whether its bytes lie inside the word at all."""
    lengths, sizes = ints(map(len, words)), utf8_sizes("".join(words))
    char_of_byte, first_char = group_index(sizes), group_starts(lengths)
    bytes_before = np.concatenate([[0], sizes.cumsum()])
    shift, limit = bytes_before[first_char].repeat(counts), bytes_before[first_char + lengths].repeat(counts)
    origin = first_char.repeat(counts)
    first = char_of_byte[np.minimum(starts + shift, limit - 1)] - origin
    last = char_of_byte[np.minimum(ends + shift, limit) - 1] - origin
    return first, last, ends + shift <= limit


def _stray_offsets(
    sources: Sequence[str], source: Ints, starts: Ints, ends: Ints
) -> tuple[list[int], list[int]]:
    """Offsets for tokens that overrun their word, as byte tokens do when they also spell a prefix or suffix.

    Version 0.23 then takes the positions in the word for positions in the source.
    """
    chars = {index: group_index(utf8_sizes(sources[index])) for index in set(source.tolist())}
    new_starts, new_ends = [], []
    for index, start, end in zip(source.tolist(), starts.tolist(), ends.tolist(), strict=True):
        char_of_byte = chars[index]
        size = len(char_of_byte)
        if start < size:
            start = int(char_of_byte[start])
            end = int(char_of_byte[end] if end < size else char_of_byte[-1] + 1 if end == size else start + 2)
        new_starts.append(start)
        new_ends.append(end)
    return new_starts, new_ends
