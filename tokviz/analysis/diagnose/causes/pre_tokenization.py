"""Causes in how the text is split into words."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from rapidfuzz.distance import Levenshtein

from tokviz.analysis.component_json import split_step
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import option, pre_tokenizers, removing
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay, Words
from tokviz.engine.stages.pre_tokenizers import ByteLevel
from tokviz.engine.text.byte_level import GPT2_PATTERN
from tokviz.formats.json.patch import insert, put
from tokviz.formats.json.schema import Json
from tokviz.runtimes.published_patterns import (
    CONTRACTION,
    DEEPSEEK_3,
    DEEPSEEK_3_CJK,
    DIGIT,
    THREE_DIGITS,
    UNICODE_CASES,
    by_case,
    by_letters,
)

#: Each value lists the patterns that run one after another.
PATTERNS = {
    "GPT-2's pattern": [GPT2_PATTERN],
    "the pattern of Llama 3 and GPT-4": [by_letters(CONTRACTION, THREE_DIGITS)],
    "Qwen 2's pattern": [by_letters(CONTRACTION, DIGIT)],
    "GPT-4o's pattern": [by_case(*UNICODE_CASES, f"{CONTRACTION}?", THREE_DIGITS)],
    "Mistral's Tekken pattern": [by_case(*UNICODE_CASES, "", DIGIT)],
    "DeepSeek V3's patterns": [THREE_DIGITS, DEEPSEEK_3_CJK, DEEPSEEK_3],
    "single digits, then GPT-2's pattern": [DIGIT, GPT2_PATTERN],
    "Falcon's patterns": [r"[\p{P}$+<=>^~|`]+", GPT2_PATTERN, r"\p{N}+", "[0-9][0-9][0-9]"],
    "BLOOM's pattern": [r" ?[^(\s|[.,!?…。，、।۔،])]+"],
    "no pattern at all": [],
}


_USUAL_PATTERNS = {*list(PATTERNS)[:3], "no pattern at all"}


def _pre_tokenizer(replay: Replay, patterns: list[str], byte_level: ByteLevel | None) -> Json | None:
    """Return a pre-tokenizer that splits with these patterns, then applies ByteLevel if one is given."""
    steps = [split_step(replay.tokenizer.format, pattern) for pattern in patterns]
    if byte_level:
        built_in = patterns == [GPT2_PATTERN]
        flags = {"add_prefix_space": byte_level.add_prefix_space, "trim_offsets": True, "use_regex": built_in}
        steps = [*([] if built_in else steps), {"type": "ByteLevel", **flags}]
    return {"type": "Sequence", "pretokenizers": steps} if len(steps) > 1 else next(iter(steps), None)


@cause(Level.PIPELINE, reports=10)
def pre_tokenizer_regex(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """Byte-level BPE splits words with a different pattern.

    Use the pattern of GPT-2, Llama 3, Qwen 2, GPT-4o, Tekken, DeepSeek V3, Falcon or
    BLOOM, or no pattern. Or let Digits split only at ASCII digits.
    """
    steps = replay.tokenizer.parts.pre_tokenizers
    there = "Split words as this file's pre-tokenizer does."
    if not replay.tokenizer.byte_level:
        return
    byte_level = next((step for step in steps if isinstance(step, ByteLevel)), None)
    for name, patterns in PATTERNS.items():
        if patterns == [GPT2_PATTERN] and byte_level and byte_level.use_regex and len(steps) == 2:
            continue  # This only removes the other step, which is the cause step-skipped.
        differs, rare = f"The other side splits words with {name}.", name not in _USUAL_PATTERNS
        here = f"Make the pre-tokenizer split with {name}."
        # Without splits there are no whole words to look up, which only imitates ignore-merges.
        rare |= not patterns and bool(getattr(replay.tokenizer.model, "ignore_merges", False))
        yield Trial(
            replay.edit(put(("pre_tokenizer",), _pre_tokenizer(replay, patterns, byte_level))),
            differs,
            there,
            here,
            rare=rare,
        )
        if byte_level and byte_level.add_prefix_space and patterns:
            pre_tokenizer = _pre_tokenizer(
                replay, patterns, byte_level.model_copy(update={"add_prefix_space": False})
            )
            once = insert(("normalizer",), {"type": "Prepend", "prepend": " "})
            yield Trial(
                replay.edit(put(("pre_tokenizer",), pre_tokenizer), once), differs, there, here, rare=rare
            )
    for step in pre_tokenizers(replay, "Digits") if not replay.whole_text.isascii() else ():
        digits = split_step(replay.tokenizer.format, "[0-9]" if vars(step)["individual_digits"] else "[0-9]+")
        differs = "The other side's Digits step splits only at 0 to 9, and not at other numbers."
        here = "Replace the Digits step by a Split at 0 to 9."
        yield Trial(replay.edit(put(step.keys, digits)), differs, r"Match \p{N}, not \d.", here)
    if byte_level and len(steps) > 1:
        does = "skips" if byte_level.use_regex else "also applies"
        flipped = replay.edit(option(byte_level, "use_regex", not byte_level.use_regex))
        yield Trial(
            flipped, f"The other side {does} GPT-2's pattern in the ByteLevel step.", there, rare=True
        )


@cause(Level.PIPELINE, reports=2)
def punctuation_split(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side does not split at punctuation as BERT does, or splits only at ASCII punctuation.

    Use WhitespaceSplit, alone or with a split at ASCII or Unicode punctuation. Or add BERT's split if the
    file lacks it.
    """
    there = "Make a word of every Unicode punctuation mark and every ASCII symbol, as BERT does."
    absent = "The other side does not split at punctuation."
    for step in pre_tokenizers(replay, "BertPreTokenizer", "Whitespace"):
        spaces = put(step.keys, {"type": "WhitespaceSplit"})
        yield Trial(replay.edit(spaces), absent, there)
        for name, marks in (
            ("ASCII punctuation", r"[!-/:-@\[-`{-~]"),
            (r"\p{P}, which lacks $ and +", r"\p{P}"),
        ):
            edited = replay.edit(spaces, insert(step.keys, split_step(replay.tokenizer.format, marks)))
            here = f"Replace the {step.type} step by WhitespaceSplit and a Split at {name}."
            yield Trial(
                edited, f"The other side splits only at {name}.", there, here, rare="ASCII" not in name
            )
    if steps := pre_tokenizers(replay, "Punctuation"):
        yield Trial(replay.edit(*removing(steps)), absent, there)
    elif not replay.tokenizer.spelling.space_marker:
        for step in pre_tokenizers(replay, "WhitespaceSplit", "Whitespace"):
            yield Trial(
                replay.edit(put(step.keys, {"type": "BertPreTokenizer"})),
                "The other side makes a word of each punctuation mark, as BERT does.",
                f"Split words as {step.type} does.",
            )


_SPLITTERS: dict[str, Callable[[str], list[str]]] = {
    "text.split()": str.split,
    'text.split(" ")': lambda text: text.split(" "),
    r're.findall(r"\w+|[^\w\s]", text)': re.compile(r"\w+|[^\w\s]").findall,
}


def _split_text(split: Callable[[str], list[str]], text: Words) -> Words:
    return tuple(split(text)) if isinstance(text, str) else text


def _joined(gap: str, text: Words) -> Words:
    return text if isinstance(text, str) else gap.join(text)


def _many_places(before: Replay, after: Replay) -> str:
    """Return a sentence if a change affects so many of the first ids that a match is not chance, or ""."""
    if before.changes_tokens or len(before.whole_text) > 10_000:
        return ""
    changed = Levenshtein.distance(before.ids.tolist(), after.ids.tolist())
    return f"It explains {changed:,} differing ids." if changed >= 4 else ""


@cause(Level.TEXT, reports=2, broad=True)
def is_split_into_words(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side encodes the words one by one.

    Split the text at whitespace, or also at punctuation. If the input is pre-split, join its words.
    """
    if isinstance(replay.text, str):
        for code, split in _SPLITTERS.items():
            yield Trial(
                words := replay.with_each(partial(_split_text, split)),
                "The other side encoded the words one by one, without the spaces between them.",
                "Pass the text as one string (is_split_into_words=False).",
                f"Encode the list {code}.",
                "is_split_into_words",
                rare=split is not str.split,
                support=_many_places(replay, words),
            )
        return
    for gap in (" ", ""):
        yield Trial(
            joined := replay.with_each(partial(_joined, gap)),
            "The other side encoded the words as one text.",
            "Pass the list of words (is_split_into_words=True).",
            f'Encode "{gap}".join(words).',
            "is_split_into_words",
            support=_many_places(replay, joined),
        )
