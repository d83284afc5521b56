"""Measures how much two texts, or two arrays, have in common at their start and at their end."""

from collections.abc import Callable


def shared_ends(old_length: int, new_length: int, same: Callable[[slice, bool], bool]) -> tuple[int, int]:
    """Return the lengths of the shared start and of the shared end of two sequences. They do not overlap.

    `same(part, from_end)` says whether both sequences are equal in a slice.
    """
    shortest = min(old_length, new_length)
    start = _shared_length(shortest, lambda done, stop: same(slice(done, stop), False))
    return start, _shared_length(shortest - start, lambda done, stop: same(slice(-stop, -done or None), True))


def edited_span(old: str, new: str) -> tuple[int, int]:
    """Return the span of `new` that differs from `old`: "a cat" and "a coat" give (3, 4)."""
    start, end = shared_ends(len(old), len(new), lambda part, _: old[part] == new[part])
    return start, len(new) - end


def _shared_length(most: int, same: Callable[[int, int], bool]) -> int:
    done, size = 0, 1 << 14
    while done < most and size:
        stop = min(done + size, most)
        done, size = (stop, size) if same(done, stop) else (done, (stop - done) // 2)
    return done
