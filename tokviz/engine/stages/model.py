"""The model stage: runs the model on each distinct word, and finds each token's span in the source."""

from collections.abc import Sequence
from itertools import chain
from operator import itemgetter

import numpy as np

from tokviz.engine.models import SAME_SPAN, Model, Subwords
from tokviz.engine.text.aligned_edits import utf8_sizes
from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints, ranges, strings
from tokviz.engine.text.byte_level import rewrite_as_bytes
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns


def tokenize(model: Model, pieces: Pieces, sources: Sequence[str]) -> TokenColumns:
    """Return the tokens of all the words. A token's word id is the index of its word in its source text.

    The model runs once for each distinct word. For the words `ab c ab`, where `ab` has 2 tokens and `c` has
    1, `piece` (each token's word) is `[0, 0, 1, 2, 2]`, and `token` (its index in the distinct results) is
    `[0, 1, 2, 0, 1]`.
    """
    if model.reads_bytes:
        pieces = pieces.rewrite(rewrite_as_bytes)
    words, added, place = pieces.group(pieces.added < 0)
    results = model.tokenize_all(words) + [((-1,), (len(text.encode()),), (text,)) for text in added]
    counts = ints([len(ids) for ids, _, _ in results])
    ids, sizes, tokens = (list(chain.from_iterable(map(itemgetter(i), results))) for i in range(3))
    byte_start, byte_end = _byte_spans(ints(sizes), counts)
    first_char, last_char, fits = _char_spans(words + added, counts, byte_start, byte_end)

    piece, token = group_index(counts[place]), ranges(group_starts(counts)[place], counts[place])
    base, source = pieces.char_offset[piece], pieces.source[piece]
    start, end = pieces.char_start[base + first_char[token]], pieces.char_end[base + last_char[token]]
    offsets = {"start": start, "end": end}
    if model.dialect.misplaces_overlong_tokens and len(stray := np.flatnonzero(~fits[token])):
        offsets = {"start": start.copy(), "end": end.copy()}
        found = _stray_offsets(sources, source[stray], byte_start[token[stray]], byte_end[token[stray]])
        offsets["start"][stray], offsets["end"][stray] = found
    if (word_starts := model.word_starts("".join(words + added))) is None:
        word = piece - np.searchsorted(pieces.source, np.arange(len(sources)))[source]
    else:
        origin = group_starts(ints(map(len, words + added))).repeat(counts)
        word = _numbered_words(word_starts.cumsum()[origin + first_char][token], piece, source)
    return TokenColumns.of(
        strings(tokens)[token],
        id=np.maximum(ints(ids)[token], pieces.added[piece]),
        word=word,
        attention=1,
        source=source,
        source_start=start,
        source_end=end,
        **offsets,
    )


def _numbered_words(label: Ints, piece: Ints, source: Ints) -> Ints:
    """Return each token's word id. A new word starts wherever the array `label` or `piece` changes.

    The labels `[4, 4, 5, 5]` and the pieces `[0, 0, 0, 1]` of one source give `[0, 0, 1, 2]`.
    """
    number = ((np.diff(label, prepend=-1) != 0) | (np.diff(piece, prepend=-1) != 0)).cumsum()
    word: Ints = number - number[source.searchsorted(source)]
    return word


def char_spans(word: str, subwords: Subwords) -> list[tuple[int, int]]:
    """Return the span of each token in the word, in code points."""
    counts = ints([len(subwords[1])])
    first, last, _ = _char_spans([word], counts, *_byte_spans(ints(subwords[1]), counts))
    return list(zip(first.tolist(), (last + 1).tolist(), strict=True))


def _byte_spans(sizes: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return each token's start and end in its word, in bytes.

    The sizes `[2, 1, 3]` and the counts `[2, 1]` give the starts `[0, 2, 0]` and the ends `[2, 3, 3]`.
    """
    totals = np.concatenate([[0], sizes.cumsum()])
    ends = totals[1:] - totals[group_starts(counts)].repeat(counts)
    sized = np.maximum.accumulate(np.where(sizes == SAME_SPAN, 0, np.arange(len(sizes))))
    return ends - sizes[sized], ends


def _char_spans(words: list[str], counts: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints, Bools]:
    """Return each token's first and last character in its word, and whether its bytes fit in the word.

    In `"aé"`, the byte spans (0, 1), (1, 2) and (2, 3) all fit, and lie in the characters 0, 1 and 1.
    """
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
    """Return the offsets that tokenizers 0.23 gives to tokens that extend past their word.

    Byte tokens do that when they also encode a prefix or a suffix. The library then uses their positions in
    the word as positions in the source text.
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
