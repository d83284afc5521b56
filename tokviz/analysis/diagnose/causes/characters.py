"""Causes in how characters are classed: as whitespace, as unassigned, or as something to delete."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import regex

from tokviz.analysis.component_json import split_step
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes import components
from tokviz.analysis.diagnose.causes.components import code_points_of, normalizers, option
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Override, Replay
from tokviz.engine.config.component import Component
from tokviz.engine.text.aligned_edits import WHITESPACE
from tokviz.engine.text.arrays import Ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.unicode.tables import edges
from tokviz.formats.json.patch import insert

C = TypeVar("C", bound=Component)

_ASTRAL = "[\U00010000-\U0010ffff]"
#: Narrow classes come first, so that the narrowest class that fits describes the deletion.
_CLASSES = {
    "line breaks and tabs": r"[\n\r\t]",
    "line breaks": r"\r?\n",
    "tabs": r"\t",
    "invisible characters": r"(?![\n\r\t])[\p{Cc}\p{Cf}]",
    "format characters": r"\p{Cf}",
    "control characters": r"(?![\n\r\t])\p{Cc}",
    "emoji and other pictorial symbols": r"\p{So}",
    "emoji with their joiners": r"[\p{So}\p{Emoji_Modifier}\u200D\uFE0F]",
    "symbols outside ASCII": r"(?![\x00-\x7F])\p{S}",
    "symbols": r"\p{S}",
    "characters above U+FFFF": _ASTRAL,
    "characters outside ASCII": r"[^\x00-\x7F]",
}
_RARE_CLASSES = ("line breaks", "tabs", "emoji with their joiners", "characters above U+FFFF")


@cause(Level.TEXT, reports=4)
def characters_dropped(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side deletes a class of characters.

    Delete line breaks and tabs, symbols, invisible characters, or all non-ASCII characters. Or keep the
    characters that the file deletes.
    """
    for name, pattern in _CLASSES.items():
        if not (found := code_points_of("".join(regex.findall(pattern, replay.whole_text)))):
            continue
        differs, there = f"The other side deletes {found}.", "Keep them: check how it cleans up the text."
        dropped = replay.rewrite_text(partial(regex.compile(pattern).sub, ""))
        here = f"Delete {name} from the text."
        yield Trial(dropped, differs, there, here, rare=name in _RARE_CLASSES, form=name)
        if name == "symbols" and components.added_in_text(replay):
            outside = replay.edit(insert(("normalizer",), components.deleting(replay, pattern)))
            here = "Add a Replace step that deletes symbols."
            yield Trial(outside, "The other side deletes symbols, except in added tokens.", there, here)
    if not replay.whole_text.isprintable() or "\ufffd" in replay.whole_text:
        edits = [option(step, "clean_text", False) for step in normalizers(replay, "BertNormalizer")]
        for edit in edits + components.removing(normalizers(replay, "Nmt")):
            yield Trial(
                replay.edit(edit),
                "The other side keeps control or invisible characters that this file deletes.",
                "Delete control and format characters before tokenizing.",
            )


@cache
def _assigned() -> dict[str, Ints]:
    """Return the bounds of the assigned code points in each version of Unicode, the newest version first."""
    stored = json.loads((Path(__file__).parents[1] / "data" / "unicode-versions.json").read_bytes())
    return {version: edges(runs) for version, runs in stored.items()}


def _lacking(version: str, text: str) -> list[str]:
    """Return the distinct characters of a text that a version of Unicode does not have."""
    chars = sorted(set(text))
    is_inside = np.searchsorted(_assigned()[version], list(map(ord, chars)), side="right") % 2
    return [char for char, inside in zip(chars, is_inside, strict=True) if not inside]


def _without_unassigned(version: str, text: str) -> str:
    return text.translate(dict.fromkeys(map(ord, _lacking(version, text))))


@cause(Level.TEXT)
def unassigned_dropped(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """A clean-up step deletes the characters that its Unicode version lacks, such as new emoji.

    Delete the characters that are newer than each version of Unicode from 8.0 to 16.0.
    """
    for version in [] if replay.whole_text.isascii() else _assigned():
        if lacking := _lacking(version, replay.whole_text):
            yield Trial(
                replay.rewrite_text(partial(_without_unassigned, version)),
                f"The other side deletes {code_points_of(lacking)}, which Unicode {version} does not have.",
                "Keep unassigned characters (category Cn), or use a version with newer Unicode tables.",
                f"Delete the characters that are newer than Unicode {version} from the text.",
                specific=float(version) >= 12,
                rare=float(version) < 12,
                form=version,
            )


def _seeing(step: C, disguise: Callable[[str], str]) -> C:
    """Return a copy of a step that searches `disguise(text)`, but applies the matches to the real text.

    `disguise` must keep the text's length.
    """
    copy = step.model_copy()
    if name := next((name for name in ("find", "find_words") if hasattr(step, name)), None):

        def find(texts: list[str], **options: Any) -> Any:
            return getattr(step, name)(list(map(disguise, texts)), **options)

        vars(copy)[name] = find
    return copy


@cache
def _disguising(*swaps: tuple[str, str]) -> Override:
    """Return a change to a tokenizer that makes its steps treat some characters like other characters.

    Each of `swaps` is a regex for the characters, and the character that they are treated as.
    """
    return partial(_with_disguise, swaps)


def _with_disguise(swaps: tuple[tuple[str, str], ...], tokenizer: Tokenizer) -> Tokenizer:
    def disguise(text: str) -> str:
        for pattern, stand_in in swaps:
            text = regex.sub(pattern, stand_in, text)
        return text

    stages = {name: getattr(tokenizer.parts, name) for name in ("normalizers", "pre_tokenizers")}
    seeing: dict[str, Any] = {
        name: tuple(_seeing(step, disguise) for step in steps) for name, steps in stages.items()
    }
    return tokenizer.variant(replace(tokenizer.parts, **seeing))


#: Stand-ins for whitespace that is not a space or a newline, and for a character of no class.
_SPACE, _NO_CLASS = "\u2003", "\ue000"
_UNUSUAL = "".join(char for char in WHITESPACE if not char.isascii())
_SEPARATORS = "\x1c\x1d\x1e\x1f"
#: What each definition adds to Unicode's White_Space, and what it leaves out.
_WHITESPACE_SETS = {
    "JavaScript": ("\ufeff", "\x85"),
    "Python": (_SEPARATORS, ""),
    "Java": (_SEPARATORS, "\x85\xa0\u2007\u202f"),
    "ASCII": ("", _UNUSUAL),
    "Go": ("", _UNUSUAL + "\v"),
    "SentencePiece": ("", WHITESPACE.replace(" ", "")),
}


@cause(Level.PIPELINE)
def whitespace_class(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The two sides disagree on what whitespace is: U+0085, U+001C to U+001F, U+FEFF or U+00A0, for example.

    Use the set of JavaScript, Python, Java, Go or SentencePiece, or only ASCII whitespace.
    """
    odd = set(replay.whole_text) & set(f"{_UNUSUAL}{_SEPARATORS}\ufeff\v\f")
    for name, (more, fewer) in _WHITESPACE_SETS.items():
        verbs = {"treats": sorted(odd & set(more)), "does not treat": sorted(odd & set(fewer))}
        if said := [f"{verb} {code_points_of(chars)}" for verb, chars in verbs.items() if chars]:
            swaps = [(f"[{chars}]", new) for chars, new in ((fewer, _NO_CLASS), (more, _SPACE)) if chars]
            yield Trial(
                replay.with_override(_disguising(*swaps)),
                f"The other side {' and '.join(said)} as whitespace.",
                r"Use Unicode's \p{White_Space}, not the language's own \s or split().",
                "Nothing: no option changes what whitespace is.",
                "pre_tokenizer",
                specific=True,
                form=name,
            )
    if added := sorted(odd - set(WHITESPACE)):
        yield Trial(
            replay.rewrite_text(partial(regex.compile(f"[{_SEPARATORS}\ufeff]").sub, " ")),
            f"The other side treats {code_points_of(added)} as a space.",
            r"Use Unicode's \p{White_Space}, not the language's own \s or split().",
            "Replace those characters in the text by spaces.",
            form="as a space",
        )


@cause(Level.PIPELINE)
def utf16_units(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """A port reads UTF-16 units, so a character above U+FFFF is not classed, or is split in two.

    Treat such a character as no Chinese character, as no letter or digit, or as two unknown characters.
    """
    if not (found := code_points_of(regex.findall(_ASTRAL, replay.whole_text))):
        return
    there = "Read the text by code point, not by UTF-16 unit: use for…of, codePointAt and the regex flag u."

    def trial(changed: Replay, does: str) -> Trial:
        differs = f"The other side {does.format(found)}, as a program that reads UTF-16 units does."
        here = "Nothing: the other side mishandles characters above U+FFFF."
        return Trial(changed, differs, there, here, "text", specific=True, form=does)

    if berts := [
        step for step in normalizers(replay, "BertNormalizer") if vars(step)["handle_chinese_chars"]
    ]:
        split = split_step(replay.tokenizer.format, "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff]")
        edits = option(berts[0], "handle_chinese_chars", False), insert(("pre_tokenizer",), split)
        ideographs = regex.findall(r"[\U00020000-\U0002fa1f]", replay.whole_text)
        yield trial(replay.edit(*edits), f"does not treat {code_points_of(ideographs) or found} as Chinese")
    yield trial(replay.with_override(_disguising((_ASTRAL, _NO_CLASS))), "gives {} no character class")
    halves = components.replacing(replay, _ASTRAL, "\ufffd\ufffd")
    yield replace(trial(components.with_last_normalizer(replay, halves), "splits {} in two"), specific=False)
