"""The known ways in which another program decodes the same ids to another text.

A `Method` replaces tokviz's way to decode. A `Finish` changes the decoded text. To add a cause, add one here.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from tokviz.engine.decoding import decode, look_up
from tokviz.engine.decoding.stream import Stream
from tokviz.engine.tokenizer import Tokenizer

_LONGEST_STREAM = 5_000
#: What `clean_up_tokenization_spaces` does in transformers, in its order.
_CLEAN_UP = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


@dataclass(frozen=True)
class Mistake:
    """One thing that another program does differently when it decodes, and how to correct it."""

    cause: str
    differs: str
    #: How to make the other side give tokviz's text.
    there: str


@dataclass(frozen=True)
class Method:
    mistake: Mistake | None
    #: Return the text of some ids. The second argument is `skip_special_tokens`.
    run: Callable[[list[int], bool], str]


@dataclass(frozen=True)
class Finish:
    mistake: Mistake
    run: Callable[[str], str]


KEEPS_SPECIAL = Mistake(
    "special-tokens-kept", "The other side keeps the special tokens.", "Pass skip_special_tokens=True."
)
SKIPS_SPECIAL = Mistake(
    "special-tokens-skipped", "The other side skips the special tokens.", "Pass skip_special_tokens=False."
)
_ALL_AT_ONCE = "Decode all the ids in one call. While generating, use a stream such as DecodeStream."
_RUN_DECODER = "Call decode, or run the file's decoder on the tokens."


def methods(tok: Tokenizer, id_count: int) -> Iterator[Method]:
    """Yield tokviz's own way to decode, and then the others, the more common ones first."""
    yield Method(None, partial(_decode, tok))
    for separator, how in (("", "joins the results"), (" ", "joins the results with spaces")):
        differs = f"The other side decodes each id alone, and {how}."
        yield Method(Mistake("token-by-token", differs, _ALL_AT_ONCE), partial(_each_alone, tok, separator))
    for separator, how in ((" ", "with spaces"), ("", "with nothing between them")):
        differs = f"The other side runs no decoder. It joins the stored tokens {how}."
        yield Method(Mistake("no-decoder", differs, _RUN_DECODER), partial(_joined, tok, separator))
    yield from _edited_decoders(tok)
    differs = "The other side decodes the text between added tokens separately, and puts spaces around them."
    there = "Pass spaces_between_special_tokens=False, or use a fast tokenizer."
    yield Method(Mistake("spaces-around-added-tokens", differs, there), partial(_spaced, tok))
    if id_count <= _LONGEST_STREAM:
        differs = "The other side prints what a stream emits, and a stream never emits its held-back end."
        there = "At the end of the stream, decode the ids that have not been emitted."
        yield Method(Mistake("stream-not-flushed", differs, there), partial(_streamed, tok))


def _decode(tok: Tokenizer, ids: list[int], skip: bool) -> str:
    return decode(tok.parts, ids, skip_special_tokens=skip)


def _each_alone(tok: Tokenizer, separator: str, ids: list[int], skip: bool) -> str:
    texts = {id: _decode(tok, [id], skip) for id in set(ids)}
    return separator.join(map(texts.__getitem__, ids))


def _joined(tok: Tokenizer, separator: str, ids: list[int], skip: bool) -> str:
    return separator.join(filter(None, look_up(tok.parts, ids, skip_special_tokens=skip)))


def _spaced(tok: Tokenizer, ids: list[int], skip: bool) -> str:
    added = tok.added.by_id
    runs = groupby(enumerate(ids), lambda entry: entry[0] if entry[1] in added else -1)
    return " ".join(filter(None, (_decode(tok, [id for _, id in run], skip) for _, run in runs)))


def _streamed(tok: Tokenizer, ids: list[int], skip: bool) -> str:
    return "".join(entry.emitted for entry in Stream(tok.parts, ids, skip_special_tokens=skip))


def _edited_decoders(tok: Tokenizer) -> Iterator[Method]:
    """Yield a method for each decoder that can be left out, and for each option that can differ."""
    steps = tok.parts.decoders

    def with_step(index: int, mistake: Mistake, **options: object) -> Method:
        changed = [steps[index].model_copy(update=options)] if options else []
        edited = tok.with_parts(decoders=(*steps[:index], *changed, *steps[index + 1 :]))
        return Method(mistake, partial(_decode, edited))

    for index, step in enumerate(steps):
        name = f"the {step.type} decoder"
        if getattr(step, "cleanup", False) and step.type == "WordPiece":
            differs = f"The other side keeps the spaces before punctuation, which {name} removes."
            yield with_step(
                index, Mistake("spaces-not-cleaned-up", differs, "Set cleanup to true."), cleanup=False
            )
        if getattr(step, "prepend_scheme", "never") != "never":
            differs = f"The other side keeps the space before the first word, which {name} removes."
            mistake = Mistake("prefix-space-kept", differs, "Remove the space marker of the first token.")
            yield with_step(index, mistake, prepend_scheme="never")
        if len(steps) > 1:
            differs = f"The other side does not run {name}."
            yield with_step(index, Mistake("decoder-step-skipped", differs, f"Add that step. {step.summary}"))


def _clean_up(text: str) -> str:
    for spaced in _CLEAN_UP:
        text = text.replace(spaced, spaced.strip())
    return text


def _misread(encoding: str, text: str) -> str:
    with suppress(UnicodeError):
        return text.encode().decode(encoding)
    return text


FINISHES = (
    Finish(
        Mistake(
            "spaces-cleaned-up",
            "The other side removes spaces before punctuation and in English contractions.",
            "Pass clean_up_tokenization_spaces=False.",
        ),
        _clean_up,
    ),
    Finish(
        Mistake(
            "text-stripped", "The other side's text has no whitespace at its ends.", "Do not strip the text."
        ),
        str.strip,
    ),
    Finish(
        Mistake(
            "invalid-bytes-dropped",
            "The other side drops bytes that are not valid UTF-8.",
            'Decode the bytes with errors="replace".',
        ),
        partial(re.compile("\ufffd").sub, ""),
    ),
    *(
        Finish(
            Mistake(
                "wrong-encoding", f"The other side reads the UTF-8 bytes as {name}.", "Read them as UTF-8."
            ),
            partial(_misread, name),
        )
        for name in ("Latin-1", "Windows-1252")
    ),
)
