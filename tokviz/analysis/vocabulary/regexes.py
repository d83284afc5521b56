r"""Which of many strings a user's regex matches.

The dialect is that of the `regex` module. Calling it 250,000 times with a time-out is too slow for typing,
so Arrow's RE2 does the bulk where it can. The two differ on what `\w`, `\s` or `\p{L}` hold, so RE2 is never
asked: each class is spelt out for it as the characters that `regex` accepts.
"""

import math
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import regex

from tokviz import limits
from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.engine.text.arrays import Bools, ints
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points
from tokviz.errors import LimitError, TokvizError, quote

#: Fewer strings than this take less time than loading Arrow.
BULK = 10_000
#: RE2 slows with the size of a pattern once its repeats are written out.
_BULK_SIZE = 300

_NOTHING = r"^\x{0}-\x{10ffff}"
_ESCAPE = r"\\(?:[pP]\{[^}]*\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[dDsSwWnrt]|[^0-9A-Za-z])"
_CLASS = r"\[\^?+(?:[^\]\[\\]|\\.)+\]"
_PART = re.compile(
    rf"(?P<char>{_ESCAPE}|{_CLASS}|[^\\\[\](){{}}|*+?^$])"
    rf"|(?P<assertion>\\[bB]|\(\?<?[=!](?:[^()\[\\]|\\.|{_CLASS})*\))"
    r"|(?P<syntax>\(\?:|\((?![?*])|[)|^$]|(?:[*+?]|\{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\})\??+(?!\+))",
    re.DOTALL,
)


class RegexIndex:
    def __init__(self, texts: PackedStrings) -> None:
        self._texts = texts

    def matching(self, expression: str, *, ignore_case: bool = False) -> Bools:
        pattern, clock = _compile(expression, ignore_case), _Clock()
        found = np.zeros(len(self._texts.strings), bool)
        unsure = ~found
        try:
            if len(found) >= BULK and (bulk := self._bulk(pattern, clock)):
                found, exact = bulk
                unsure = self._awkward if exact else self._awkward | found
            rows = np.flatnonzero(unsure)
            found[rows] = _one_by_one(pattern, [self._texts.strings[row] for row in rows.tolist()], clock)
        except (TimeoutError, MemoryError):
            raise LimitError(
                f"The regex {quote(expression)} took too long and was stopped. Repeats inside repeats, as in "
                "(a+)+, are the usual cause; simplify it."
            ) from None
        return found

    def _bulk(self, pattern: "regex.Pattern[str]", clock: "_Clock") -> tuple[Bools, bool] | None:
        """RE2's answer, and whether it is exact. Without an assertion that it lacks, it finds too much."""
        import pyarrow as pa

        parts = list(_PART.finditer(pattern.pattern))
        chars = [part[0] for part in parts if part["char"]]
        understood = sum(len(part[0]) for part in parts) == len(pattern.pattern)
        if not understood or len(chars) * _repeats(pattern.pattern) > _BULK_SIZE:
            return None
        try:
            spelt = {char: self._spelt_out(char, pattern.flags) for char in set(chars)}
            expression = "".join(spelt.get(part[0]) or part["syntax"] or "(?:)" for part in parts)
            found = np.concatenate(list(self._in_slices(expression, clock)))
        except (pa.ArrowInvalid, regex.error):
            return None
        return found, not any(part["assertion"] for part in parts)

    def _in_slices(self, expression: str, clock: "_Clock") -> Iterator[Bools]:
        """RE2 cannot be stopped, so it gets little at first, and more only while it proves quick."""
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

    def _spelt_out(self, char: str, flags: int) -> str:
        alphabet = self._alphabet
        runs = regex.compile(f"(?:{char})+", flags, cache_pattern=False).finditer(alphabet)
        spans = (rf"\x{{{ord(run[0][0]):x}}}-\x{{{ord(run[0][-1]):x}}}" for run in runs)
        return f"[{''.join(spans) or _NOTHING}]"

    @cached_property
    def _alphabet(self) -> str:
        used = np.zeros(CODE_SPACE, bool)
        used[self._texts.points] = True
        used[0xD800:0xE000] = False
        return from_code_points(np.flatnonzero(used))

    @cached_property
    def _awkward(self) -> Bools:
        """Arrow cannot hold part of a character, and its `$` does not match before a last line feed."""
        points = self._texts.points
        return self._texts.reduce(np.logical_or, (points == ord("\n")) | (points >> 11 == 0xD800 >> 11))

    @cached_property
    def _column(self) -> Any:
        import pyarrow as pa

        strings = list(self._texts.strings)
        for row in np.flatnonzero(self._awkward).tolist():
            strings[row] = ""
        # From buffers, because `pa.array` imports pandas, which takes longer than everything else here.
        encoded = list(map(str.encode, strings))
        ends = np.append(0, ints(map(len, encoded)).cumsum())
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
        return pa.Array.from_buffers(pa.large_string(), len(strings), buffers)


def _compile(expression: str, ignore_case: bool) -> "regex.Pattern[str]":
    # Compiling writes counted repeats out, and has no time-out.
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
    """The product of the counts in `{3}` and `{2,5}`: at most so often is any part written out."""
    counts = (re.findall(r"\d+", "".join(found.split())) for found in re.findall(r"\{[\s\d,]+", expression))
    return math.prod(max([1, *map(int, numbers)]) for numbers in counts)


class _Clock:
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
