r"""Finds the strings that match a user's regex, in the syntax of the `regex` module.

Calling `regex` with a time-out for each of 250,000 tokens takes a second, which is too slow for typing.
So a search has three steps:

1. Translate the regex for RE2, the engine in pyarrow. If the regex uses other syntax, skip to step 3.
2. Let RE2 search all the strings at once.
3. Let `regex` search the strings for which RE2 gave no exact answer.
"""

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import regex

from tokviz import limits
from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.engine.text.arrays import Bools, ints
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points
from tokviz.errors import LimitError, TokvizError, quote

#: Searching fewer strings than this with `regex` is faster than importing pyarrow.
MIN_STRINGS_FOR_RE2 = 10_000
#: RE2 is slow on patterns that have more characters than this once their counted repeats are expanded.
_MAX_RE2_PATTERN_SIZE = 300

_EMPTY_CLASS = r"^\x{0}-\x{10ffff}"
_CLASS = r"\[\^?+(?:[^\]\[\\]|\\.)+\]"
_COUNT = "(?:0|[1-9][0-9]*)"
#: The parts of a regex that can be translated for RE2.
_PART = re.compile(
    rf"""
    (?P<char>                                                   # matches exactly one character:
        \\(?:[pP]\{{[^}}]*\}}|x[0-9a-fA-F]{{2}}|u[0-9a-fA-F]{{4}})  # a property or a code point,
      | \\(?:[dDsSwWnrt]|[^0-9A-Za-z])                          # another escape,
      | {_CLASS} | [^\\\[\](){{}}|*+?^$]                        # a class, a literal or a dot
    ) | (?P<assertion>                                          # is left out of the translation:
        \\[bB] | \(\?<?[=!](?:[^()\[\\]|\\.|{_CLASS})*\)        # a word boundary or a lookaround
    ) | (?P<syntax>                                             # is the same in both engines:
        \(\?: | \((?![?*]) | [)|^$]                             # a group, an alternative, an anchor,
      | (?:[*+?]|\{{{_COUNT}(?:,{_COUNT}?)?\}})\??+(?!\+)       # or a repeat that is not possessive
    )
    """,
    re.DOTALL | re.VERBOSE,
)


class RegexIndex:
    """Runs regex searches over a fixed list of strings, and keeps a pyarrow copy of them for speed."""

    def __init__(self, texts: PackedStrings) -> None:
        self._texts = texts

    def matching(self, expression: str, *, ignore_case: bool = False) -> Bools:
        """Return which strings contain a match. Raise `LimitError` if the search takes too long."""
        pattern, clock = _compile(expression, ignore_case), _Clock()
        try:
            found, unsure = self._search_with_re2(pattern, clock)
            rows = np.flatnonzero(unsure)
            found[rows] = _one_by_one(pattern, [self._texts.strings[row] for row in rows.tolist()], clock)
        except (TimeoutError, MemoryError):
            raise LimitError(
                f"The regex {quote(expression)} took too long and was stopped. Repeats inside repeats, as in "
                "(a+)+, are the usual cause; simplify it."
            ) from None
        return found

    def _search_with_re2(self, pattern: "regex.Pattern[str]", clock: "_Clock") -> tuple[Bools, Bools]:
        """Return which strings match, and which strings `regex` must search again."""
        count, parts = len(self._texts.strings), list(_PART.finditer(pattern.pattern))
        if count >= MIN_STRINGS_FOR_RE2 and _suits_re2(pattern.pattern, parts):
            import pyarrow as pa

            with suppress(pa.ArrowInvalid, regex.error):
                found = np.concatenate(list(self._in_slices(self._translate(parts, pattern.flags), clock)))
                # Without its assertions, a pattern matches too many strings, but it misses none.
                is_exact = not any(part["assertion"] for part in parts)
                return found, self._unsuitable if is_exact else self._unsuitable | found
        return np.zeros(count, bool), np.ones(count, bool)

    def _translate(self, parts: list[re.Match[str]], flags: int) -> str:
        """Return the regex in RE2's syntax, without its assertions."""
        classes = {char: self._explicit_class(char, flags) for char in {p["char"] for p in parts} if char}
        return "".join(classes.get(part["char"]) or part["syntax"] or "(?:)" for part in parts)

    def _explicit_class(self, char: str, flags: int) -> str:
        r"""Return a class of the characters that `regex` accepts for `char`: `\d` -> `[\x{30}-\x{39}…]`.

        The two engines disagree about `\w`, `\s`, `\p{L}` and case folding, so RE2 only gets explicit ranges.
        """
        runs = regex.compile(f"(?:{char})+", flags, cache_pattern=False).finditer(self._alphabet)
        ranges = (rf"\x{{{ord(run[0][0]):x}}}-\x{{{ord(run[0][-1]):x}}}" for run in runs)
        return f"[{''.join(ranges) or _EMPTY_CLASS}]"

    def _in_slices(self, expression: str, clock: "_Clock") -> Iterator[Bools]:
        """Yield RE2's results for one slice of the strings at a time, and check the time limit between.

        RE2 cannot be interrupted, so the slices start small and grow while the search is fast.
        """
        import pyarrow.compute as pc

        start, size = 0, 256
        while start < len(self._column):
            began = time.thread_time()
            found = pc.match_substring_regex(self._column[start : start + size], expression)
            bits = np.unpackbits(np.frombuffer(found.buffers()[1], np.uint8), bitorder="little")
            yield bits[: len(found)].astype(bool)
            clock.check()
            start += size
            size = min(size * 4, 65_536) if time.thread_time() - began < 0.05 else size

    @cached_property
    def _alphabet(self) -> str:
        """The characters that occur in the strings, in order."""
        used = np.zeros(CODE_SPACE, bool)
        used[self._texts.points] = True
        used[0xD800:0xE000] = False
        return from_code_points(np.flatnonzero(used))

    @cached_property
    def _unsuitable(self) -> Bools:
        """The strings that RE2 cannot search: those with an incomplete character or a line feed.

        Unlike `regex`, RE2 does not match `$` before a final line feed.
        """
        points = self._texts.points
        return self._texts.reduce(np.logical_or, (points == ord("\n")) | (points >> 11 == 0xD800 >> 11))

    @cached_property
    def _column(self) -> Any:
        """The strings as a pyarrow array, with the unsuitable strings left empty."""
        import pyarrow as pa

        strings = list(self._texts.strings)
        for row in np.flatnonzero(self._unsuitable).tolist():
            strings[row] = ""
        # `pa.array` would import pandas, which takes longer than the whole search.
        encoded = list(map(str.encode, strings))
        ends = np.append(0, ints(map(len, encoded)).cumsum())
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
        return pa.Array.from_buffers(pa.large_string(), len(strings), buffers)


def _suits_re2(expression: str, parts: list[re.Match[str]]) -> bool:
    """Return whether RE2 can run the regex: all its syntax was recognised in `parts`, and it is small."""
    size = sum(bool(part["char"]) for part in parts) * _repeats(expression)
    return sum(len(part[0]) for part in parts) == len(expression) and size <= _MAX_RE2_PATTERN_SIZE


def _compile(expression: str, ignore_case: bool) -> "regex.Pattern[str]":
    # Compiling expands counted repeats, and has no time-out.
    if _repeats(expression) > limits.MAX_PATTERN_SIZE:
        raise LimitError(
            f"The counted repeats in the regex {quote(expression)} multiply to more than "
            f"{limits.MAX_PATTERN_SIZE:,}. Use smaller counts, or + and *."
        )
    try:
        return regex.compile(expression, regex.IGNORECASE if ignore_case else 0, cache_pattern=False)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        problem = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise TokvizError(
            f"{quote(expression)} is not a valid regex: {problem}. To find a sign such as ( or + itself, put "
            "a backslash before it, or search as text."
        ) from None


def _repeats(expression: str) -> int:
    """Return the product of the counted repeats: "a{3}b{2,5}" -> 15."""
    counts = (re.findall(r"\d+", "".join(found.split())) for found in re.findall(r"\{[\s\d,]+", expression))
    return math.prod(max([1, *map(int, numbers)]) for numbers in counts)


class _Clock:
    """The CPU time limit of one search."""

    def __init__(self) -> None:
        self.seconds = limits.MAX_SEARCH_SECONDS
        self._soonest, self._deadline = time.monotonic() + self.seconds, time.thread_time() + self.seconds

    def check(self) -> None:
        # Reading this thread's CPU time is a system call, so the wall clock is asked first.
        if time.monotonic() > self._soonest and time.thread_time() > self._deadline:
            raise TimeoutError


def _one_by_one(pattern: "regex.Pattern[str]", strings: list[str], clock: _Clock) -> list[bool]:
    found = []
    for string in strings:
        found.append(pattern.search(string, concurrent=False, timeout=clock.seconds / 3) is not None)
        clock.check()
    return found
