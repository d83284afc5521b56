"""Causes that change the text before the tokenizer sees it."""

import codecs
import contextlib
import json
import re
from collections.abc import Callable, Iterator
from functools import partial

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay, Words

Rewriter = Callable[[str], str]


def at_edge(replay: Replay, rewrite: Rewriter, *, end: bool) -> Iterator[Replay]:
    """Yield replays in which `rewrite` has changed the start of the text, or its `end`.

    For a pair, there is one replay for each text and one for both.
    """

    def one(words: Words) -> Words:
        if isinstance(words, str):
            return rewrite(words)
        return (*words[:-1], *map(rewrite, words[-1:])) if end else (*map(rewrite, words[:1]), *words[1:])

    yield replay.with_input(lambda text, pair: (one(text), pair))
    if replay.pair is not None:
        yield replay.with_input(lambda text, pair: (text, None if pair is None else one(pair)))
        yield replay.with_each(one)
    if not isinstance(replay.text, str):
        yield replay.rewrite_text(rewrite)


@cause(Level.TEXT, reports=4)
def trailing_newline(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side has an extra newline at the end of the text.

    Add or remove a final newline.
    """
    for lost in at_edge(replay, partial(re.compile(r"\r?\n\Z").sub, ""), end=True):
        yield Trial(
            lost,
            "The other side's text has lost the final newline.",
            "Keep the final newline: look for strip(), $(…) in a shell, or a template that trims.",
            "Remove the final newline from the text.",
        )
    for newline in ("\n", "\r\n"):
        for gained in at_edge(replay, lambda text, newline=newline: text + newline, end=True):  # type: ignore[misc]
            yield Trial(
                gained,
                "The other side's text ends with one more newline.",
                "Strip the final newline: files, echo and readline() add one.",
                f"End the text with {json.dumps(newline)}.",
                rare=newline != "\n",
            )


@cause(Level.TEXT, reports=1)
def crlf(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    r"""The two sides have different line endings.

    Replace `\n` with `\r\n`, or the reverse.
    """
    for ending, name in (("\r\n", r"\r\n (Windows)"), ("\n", r"\n (Unix)")):
        yield Trial(
            replay.rewrite_text(partial(re.compile(r"\r\n?|\n").sub, ending)),
            f"The other side's lines end with {name}.",
            'Read the text without translating line endings (newline="" in Python; core.autocrlf in Git).',
            f"End the lines with {name}.",
        )


_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r"}
_ESCAPERS: list[Rewriter] = [
    lambda text: text.replace("\n", r"\n"),
    lambda text: text.translate(str.maketrans(_ESCAPES)),
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
]


def _unescaped(pattern: str, text: str) -> str:
    text = re.sub(pattern, lambda escape: codecs.decode(escape[0], "unicode_escape"), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@cause(Level.TEXT, reports=1)
def escapes_literal(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side has a backslash and `n` where the other has a real newline.

    Escape newlines, tabs, or everything that JSON escapes. Or unescape them.
    """
    for escape in _ESCAPERS:
        yield Trial(
            replay.rewrite_text(escape),
            r"The other side got escapes as plain characters, such as a backslash and n for a newline.",
            r"Unescape the text first: parse the JSON, or write $'…\n…' in a shell.",
            "Write the escapes out in the text.",
        )
    for pattern in (r"\\n", r"\\[ntr]", r"""\\(?:[ntr"'\\]|u[0-9a-fA-F]{4})"""):
        yield Trial(
            replay.rewrite_text(partial(_unescaped, pattern)),
            r"The other side turned escapes such as \n into the characters that they represent.",
            "Pass the text as it is, without processing escapes.",
            "Replace each escape in the text by its character.",
        )


def _read_as(code_page: str, errors: str, text: str) -> str:
    return text.encode().decode(code_page, errors)


_WINDOWS = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}
_FROM_WINDOWS = {ord(char): byte for byte, char in _WINDOWS.items()}


def _repaired(text: str) -> str:
    """Undo the reading of UTF-8 bytes as Windows-1252 or Latin-1: `Ã©` gives `é`."""
    with contextlib.suppress(UnicodeError):
        return text.translate(_FROM_WINDOWS).encode("latin-1").decode()
    return text


def _squeezed(code_page: str, read_as: str, text: str) -> str:
    """Encode the text in one code page, with `?` for missing characters, and decode it as `read_as`."""
    return text.encode(code_page, "replace").decode(read_as, "replace")


_GARBLINGS: list[tuple[str, Rewriter]] = [
    (
        "read UTF-8 bytes as Windows-1252",
        lambda text: _read_as("latin-1", "strict", text).translate(_WINDOWS),
    ),
    ("read UTF-8 bytes as Windows-1252", partial(_read_as, "cp1252", "replace")),
    ("read UTF-8 bytes as Windows-1252", partial(_read_as, "cp1252", "ignore")),
    ("read UTF-8 bytes as Latin-1", partial(_read_as, "latin-1", "strict")),
    ("wrote ? for characters outside ASCII", partial(_squeezed, "ascii", "ascii")),
    ("wrote ? for characters outside Windows-1252", partial(_squeezed, "cp1252", "cp1252")),
    ("wrote ? for characters outside Latin-1", partial(_squeezed, "latin-1", "latin-1")),
    ("read Windows-1252 bytes as UTF-8", partial(_squeezed, "cp1252", "utf-8")),
]


@cause(Level.TEXT, reports=3)
def mojibake(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The text was read or written with the wrong character encoding.

    Read UTF-8 as Windows-1252 or Latin-1, or undo that. Write `?` for the characters that a code page lacks.
    """
    for what, garble in _GARBLINGS:
        yield Trial(
            replay.rewrite_text(garble),
            f"The other side {what}.",
            'Use UTF-8 wherever the text is read or passed on (encoding="utf-8"; chcp 65001 on Windows).',
            "Nothing: the other side's text is damaged.",
            rare=what.endswith("as UTF-8"),
        )
    yield Trial(
        replay.rewrite_text(_repaired),
        "The text here is UTF-8 that was read as Windows-1252 or Latin-1; the other side has it intact.",
        "Nothing: the text here is damaged.",
        'Read the text with encoding="utf-8".',
    )
