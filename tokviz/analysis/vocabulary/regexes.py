r"""Which of many strings a user's regex matches.

The dialect is that of the `regex` module. Calling it 250,000 times with a time-out is too slow for typing,
so Arrow's RE2 does the bulk where it can. The two differ on what `\w`, `\s` or `\p{L}` hold, so RE2 is never
asked: each class is spelt out for it as the characters that `regex` accepts.
"""

import math
import re
import time
from functools import cached_property
from typing import Any

import numpy as np
import regex

from tokviz import limits
from tokviz.analysis.vocabulary.texts import Texts
from tokviz.engine.arrays import Bools
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points
from tokviz.errors import LimitError, TokvizError, quote

#: Fewer strings than this take less time than loading Arrow.
BULK = 10_000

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
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def matching(self, expression: str, *, ignore_case: bool = False) -> Bools:
        pattern = _compile(expression, ignore_case)
        found = np.zeros(len(self._texts.strings), bool)
        unsure = ~found
        if len(found) >= BULK and (bulk := self._bulk(pattern)):
            found, exact = bulk
            unsure = self._awkward if exact else self._awkward | found
        rows = np.flatnonzero(unsure)
        found[rows] = _one_by_one(pattern, [self._texts.strings[row] for row in rows.tolist()])
        return found

    def _bulk(self, pattern: "regex.Pattern[str]") -> tuple[Bools, bool] | None:
        """RE2's answer, and whether it is exact. Without an assertion that it lacks, it finds too much."""
        import pyarrow as pa
        import pyarrow.compute as pc

        parts = list(_PART.finditer(pattern.pattern))
        if sum(len(part[0]) for part in parts) < len(pattern.pattern):
            return None
        chars = {part[0] for part in parts if part["char"]}
        try:
            spelt = {char: self._spelt_out(char, pattern.flags) for char in chars}
            expression = "".join(spelt.get(part[0]) or part["syntax"] or "(?:)" for part in parts)
            found = pc.match_substring_regex(self._column, expression).to_numpy(zero_copy_only=False)
        except (pa.ArrowInvalid, regex.error):
            return None
        return found, not any(part["assertion"] for part in parts)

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
        return pa.array(strings, pa.string())


def _compile(expression: str, ignore_case: bool) -> "regex.Pattern[str]":
    # Compiling writes counted repeats out, and has no time-out.
    counts = re.findall(r"\{[\s\d]+", expression)
    size = math.prod(max(int("0" + "".join(count[1:].split())), 1) for count in counts)
    if size > limits.MAX_PATTERN_SIZE:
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


def _one_by_one(pattern: "regex.Pattern[str]", strings: list[str]) -> list[bool]:
    seconds, found = limits.MAX_SEARCH_SECONDS, []
    soonest, deadline = time.monotonic() + seconds, time.thread_time() + seconds
    try:
        for string in strings:
            found.append(pattern.search(string, concurrent=False, timeout=seconds / 3) is not None)
            # Reading this thread's CPU time is a system call, so the wall clock is asked first.
            if time.monotonic() > soonest and time.thread_time() > deadline:
                raise TimeoutError
    except (TimeoutError, MemoryError):
        raise LimitError(
            f"The regex {quote(pattern.pattern)} took too long and was stopped. Repeats inside repeats, as "
            "in (a+)+, are the usual cause; simplify it."
        ) from None
    return found
