"""Replaces the pieces and tokens inside a window by new ones, and moves those after the window."""

from typing import NamedTuple

import numpy as np

from tokviz.engine.incremental.boundaries import Window
from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns


class CannotSpliceError(Exception):
    """The old result and the new one have nothing to be joined by, so the whole text must be encoded."""


class _Seam(NamedTuple):
    """Where a boundary lies in some pieces."""

    #: The number of pieces that start before it, and the index of its next character in the character arrays.
    piece: int
    char: int
    #: How many characters of the last of those pieces lie before it, or None if that piece ends before it.
    inside: int | None = None


class Splicer:
    """Joins an old result for the whole input with a new result for the text of one window."""

    def __init__(self, window: Window, inputs: tuple[Pieces, Pieces], whole: Pieces) -> None:
        """`inputs` has the pieces that the old run and the new run started from. Joined, they are `whole`."""
        self._window, self._max_chars = window, whole.max_chars
        # Steps that move no character share their arrays, and so do the joined steps.
        self._chars: dict[tuple[int, ...], tuple[Ints, Ints]] = {}
        if len(whole) == 1:
            places = (*(seam.char for seam in self._seams(*inputs)), len(inputs[0].char_start))
            self._chars[_key(*inputs, places)] = whole.char_start, whole.char_end

    def pieces(self, old: Pieces, new: Pieces) -> Pieces:
        window = self._window
        left, first, last, right = self._seams(old, new)
        if (left.inside is None, right.inside is None) != (first.inside is None, last.inside is None):
            raise CannotSpliceError

        def joined(name: str, new_shift: int = 0, old_shift: int = 0, stop: int | None = None) -> Ints:
            kept, fresh = getattr(old, name), getattr(new, name)[first.piece : last.piece] + new_shift
            return _spliced(kept, left.piece, fresh, right.piece, old_shift, stop)

        stop = int(old.source.searchsorted(window.source, "right"))
        new_shift = left.char - first.char
        texts = np.concatenate(
            [old.texts[: left.piece], new.texts[first.piece : last.piece], old.texts[right.piece :]]
        )
        end = joined("end", window.origin, window.growth, stop)
        # A piece that contains a boundary has its start in one result and its end in the other.
        if left.inside is not None:
            head, rest = old.texts[left.piece - 1], new.texts[first.piece - 1]
            texts[left.piece - 1] = head[: left.inside] + rest[first.inside :]
            end[left.piece - 1] = new.end[first.piece - 1] + window.origin
        if last.inside is not None:
            index = left.piece + last.piece - first.piece - 1
            head, unused = texts[index], len(new.texts[last.piece - 1]) - last.inside
            texts[index] = head[: len(head) - unused] + old.texts[right.piece - 1][right.inside :]
            end[index] = old.end[right.piece - 1] + window.growth
        char_stop = int(old.char_offset[stop]) if stop < len(old) else len(old.char_start)
        chars = self._joined_chars(old, new, (left.char, first.char, last.char, right.char, char_stop))
        result = Pieces(
            texts,
            np.arange(len(texts)),
            joined("source", window.source),
            joined("start", window.origin, window.growth, stop),
            end,
            joined("added"),
            joined("char_offset", new_shift, new_shift + last.char - right.char),
            *chars,
            self._max_chars,
        )
        vars(result)["texts"] = texts
        return result

    def _joined_chars(self, old: Pieces, new: Pieces, places: tuple[int, ...]) -> tuple[Ints, Ints]:
        key = _key(old, new, places)
        if key not in self._chars:
            (left, first, last, right, stop), window = places, self._window
            # A step can use several times as many characters as it returns. Only a whole run can tell
            # whether that passes the limit on growth.
            if 8 * (len(old.char_start) + last - first) > self._max_chars:
                raise CannotSpliceError
            starts, ends = (
                _spliced(kept, left, fresh[first:last] + window.origin, right, window.growth, stop)
                for kept, fresh in ((old.char_start, new.char_start), (old.char_end, new.char_end))
            )
            self._chars[key] = starts, ends
        return self._chars[key]

    def _seams(self, old: Pieces, new: Pieces) -> tuple[_Seam, _Seam, _Seam, _Seam]:
        """Return the window's start in `old` and in `new`, and then its end in `new` and in `old`."""
        window = self._window
        low, high = old.source.searchsorted([window.source, window.source + 1]).tolist()
        if window.start:
            left, first = (
                _seam(old, low, high, window.start),
                _seam(new, 0, len(new), window.start - window.origin),
            )
        else:
            left, first = (
                _Seam(low, int(old.char_offset[low - 1]) + len(old.texts[low - 1]) if low else 0),
                _Seam(0, 0),
            )
        if window.is_last:
            last = _Seam(len(new), len(new.char_start))
            return (
                left,
                first,
                last,
                _Seam(high, int(old.char_offset[high]) if high < len(old) else len(old.char_start)),
            )
        last = _seam(new, 0, len(new), window.new_end - window.origin)
        return left, first, last, _seam(old, low, high, window.old_end)

    def tokens(
        self, old: TokenColumns, new: TokenColumns, words: tuple[Pieces, Pieces] | None
    ) -> TokenColumns:
        """Return the model's tokens. `words` has its old and new pieces, if the word ids count those."""
        window = self._window
        low, high = old.source.searchsorted([window.source, window.source + 1]).tolist()
        ends = [window.start, window.old_end]
        left, right = (low + old.source_start[low:high].searchsorted(ends)).tolist()
        first, last = new.source_start.searchsorted(
            [window.start - window.origin, window.new_end - window.origin]
        ).tolist()
        if window.is_last:
            last, right = len(new), high
        if words:
            seams = self._seams(*words)
            new_shift = seams[0].piece - int(words[0].source.searchsorted(window.source)) - seams[1].piece
            old_shift = (seams[0].piece - seams[1].piece) + (seams[2].piece - seams[3].piece)
        else:
            # The tokens next to the window are in both results, and each of its ends starts a word.
            if (window.start and (left == low or not first)) or (right < high and last == len(new)):
                raise CannotSpliceError
            new_shift = int(old.word[left - 1] - new.word[first - 1]) if window.start else 0
            old_shift = int(new.word[last] + new_shift - old.word[right]) if right < high else 0
        fresh = new[first:last].with_rows(source=window.source)
        fresh.move(slice(None), window.origin, new_shift)
        result = TokenColumns.joined([old[:left], fresh, old[right:]])
        stop = left + len(fresh)
        result.move(slice(stop, stop + high - right), window.growth, old_shift)
        return result


def _key(old: Pieces, new: Pieces, places: tuple[int, ...]) -> tuple[int, ...]:
    return *map(id, (old.char_start, old.char_end, new.char_start, new.char_end)), *places


def _seam(pieces: Pieces, low: int, high: int, place: int) -> _Seam:
    """Return where a position of the source lies in the pieces `low` to `high`, which are that source's."""
    count = low + int(pieces.start[low:high].searchsorted(place))
    if count == low:
        raise CannotSpliceError
    offset, is_inside = int(pieces.char_offset[count - 1]), pieces.end[count - 1] > place
    if not is_inside and count == high:
        raise CannotSpliceError
    stop = offset + len(pieces.texts[count - 1]) if is_inside else pieces.char_offset[count]
    chars = int(pieces.char_start[offset:stop].searchsorted(place))
    return _Seam(count, offset + chars, chars if is_inside else None)


def _spliced(old: Ints, start: int, new: Ints, end: int, shift: int, stop: int | None) -> Ints:
    """Return `old` with `new` in place of `old[start:end]`, and with `shift` added to `old[end:stop]`."""
    result = np.concatenate([old[:start], new, old[end:]])
    if shift:
        result[start + len(new) :][: None if stop is None else stop - end] += shift
    return result
