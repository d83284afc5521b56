"""Aligns two encodings after an edit, and reuses the rows that the edit left alone.

A row that starts outside a word, or after a gap, is never joined to the row before it. So the rows between
two such rows can be aligned alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tokviz.analysis.compare.align_by_text import AlignedRows, RowTable, Side, align, is_in_word
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.text.shared_ends import edited_span, shared_ends
from tokviz.engine.text.token_columns import TokenColumns

#: A shorter text is aligned whole, which is as quick.
SHORTEST_CHARS = 5_000


@dataclass(frozen=True)
class _Change:
    """Which tokens of one side an edit replaced: `start` to `end` of the old ones."""

    columns: TokenColumns
    start: int
    end: int
    growth: int


def realign(previous: AlignedRows, a: Encoding, b: Encoding) -> AlignedRows:
    """Return `AlignedRows(a, b)`. `previous` aligns the same two tokenizers on another text."""
    is_single = len(a.sources) == len(previous.bases) == 1 and len(a.sources[0]) >= SHORTEST_CHARS
    return AlignedRows(a, b, _spliced(previous, a, b) if is_single else None)


def _spliced(old: AlignedRows, a: Encoding, b: Encoding) -> RowTable | None:
    text, same_ids = a.sources[0], np.array_equal(a.columns.id, b.columns.id)
    edit, growth = edited_span(old.text, text), len(text) - len(old.text)
    left, right = (
        _change(was, now.columns, edit, growth) for was, now in zip(old.columns, (a, b), strict=True)
    )
    if left is None or right is None or same_ids != np.array_equal(old.columns[0].id, old.columns[1].id):
        return None
    changes, bounds = (left, right), (old.a_bounds, old.b_bounds)
    textual = np.flatnonzero(old.starts >= 0)
    low, high = int(textual[0]), int(textual[-1]) + 1

    # One unchanged row at each end is aligned again. It shows that the row still starts where it did.
    before = (
        min(int(bound.searchsorted(c.start, "right")) for c, bound in zip(changes, bounds, strict=True)) - 2
    )
    first = _free_row(old, range(before, low, -1))
    after = max(int(bound.searchsorted(c.end)) for c, bound in zip(changes, bounds, strict=True))
    last = _free_row(old, range(max(after, before + 1, low + 1), high))
    start, stop = first or low, high if last is None else last + 1

    spans = [slice(bound[start], bound[stop] + c.growth) for c, bound in zip(changes, bounds, strict=True)]
    parts = [change.columns[span] for change, span in zip(changes, spans, strict=True)]
    origin = int(old.starts[first]) if first else 0
    if any((part.source_start < origin).any() for part in parts):
        return None
    new = _align_part(
        text, origin, Side(a.tokenizer, parts[0]), Side(b.tokenizer, parts[1]), same_ids=same_ids
    )
    if last is not None and not _ends_alike(old, last, new, text):
        return None

    def joined(kept: Ints, fresh: Ints, shift: int = 0, end: int | None = None) -> Ints:
        return np.concatenate([kept[:start], fresh, kept[stop:end] + shift, kept[end:] if end else kept[:0]])

    return RowTable(
        joined(old.starts, new.starts, growth, high),
        joined(old.ends, new.ends, growth, high),
        joined(old.a_bounds, new.a_bounds[:-1] + spans[0].start, left.growth),
        joined(old.b_bounds, new.b_bounds[:-1] + spans[1].start, right.growth),
        joined(old.kinds, new.kinds),
    )


def _align_part(text: str, origin: int, a: Side, b: Side, *, same_ids: bool) -> RowTable:
    """Return the rows of some tokens that start at `origin` or later, with positions in the whole text."""
    end = max(int(side.columns.source_end.max(initial=origin)) for side in (a, b))
    a, b = (Side(side.tokenizer, side.columns.with_rows()) for side in (a, b))
    for side in (a, b):
        side.columns.move(slice(None), -origin, 0)
    rows = align(text[origin : end + 1], ints([0]), a, b, same_ids=same_ids)
    return rows._replace(starts=rows.starts + origin, ends=rows.ends + origin)


def _ends_alike(old: AlignedRows, row: int, new: RowTable, text: str) -> bool:
    """Return whether the last of the new rows has the tokens of an old row, and is still a free row."""
    pairs = ((old.a_bounds, new.a_bounds), (old.b_bounds, new.b_bounds))
    same = len(new.kinds) and all(was[row + 1] - was[row] == now[-1] - now[-2] for was, now in pairs)
    return bool(same) and (len(new.kinds) == 1 or _is_free(text, new, len(new.kinds) - 1))


def _free_row(rows: AlignedRows, tried: Iterable[int]) -> int | None:
    return next((row for row in tried if _is_free(rows.text, rows, row)), None)


def _is_free(text: str, rows: AlignedRows | RowTable, row: int) -> bool:
    """Return whether a row cannot continue the word of the row before it."""
    start = int(rows.starts[row])
    return start >= 0 and (start > rows.ends[row - 1] or not is_in_word(text[start : start + 1] or " "))


def _change(old: TokenColumns, new: TokenColumns, edit: tuple[int, int], growth: int) -> _Change | None:
    """Return which tokens changed, or None unless the same inserted tokens surround an ordered text."""
    was, now = _text_tokens(old), _text_tokens(new)
    if was is None or now is None:
        return None
    for ends in ((slice(was.start), slice(now.start)), (slice(was.stop, None), slice(now.stop, None))):
        if not np.array_equal(old[ends[0]].numbers, new[ends[1]].numbers):
            return None
    before, after = old[was], new[now]

    def same(part: slice, from_end: bool) -> bool:
        x, y, shift = before[part], after[part], growth * from_end
        untouched = y.source_start >= edit[1] if from_end else y.source_end < edit[0]
        moved = (x.source_start + shift == y.source_start) & (x.source_end + shift == y.source_end)
        return bool((untouched & moved & (x.id == y.id)).all())

    start, end = shared_ends(len(before), len(after), same)
    return _Change(new, was.start + start, was.stop - end, len(new) - len(old))


def _text_tokens(columns: TokenColumns) -> slice | None:
    """Return the indices of the tokens that have text, or None unless they are one ordered run."""
    has_text = columns.source >= 0
    first, count = int(has_text.argmax()) if len(columns) else 0, int(np.count_nonzero(has_text))
    starts = columns.source_start[first : first + count]
    is_run = count and has_text[first : first + count].all() and (starts[:-1] <= starts[1:]).all()
    return slice(first, first + count) if is_run else None
