"""Normalizers, pre-tokenizers and their patterns. These rules find steps that are slow, fail or lose text."""

import contextlib
import time
from collections.abc import Iterator

from tokviz.analysis.check.common_fixes import failing_component, without_step
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.analysis.component_json import add_step
from tokviz.engine.config.component import Component
from tokviz.engine.models import WordLevel, WordPiece
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.stages import normalizers, pre_tokenizers
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.text.pieces import Pieces
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.json.patch import put, remove
from tokviz.formats.json.schema import Json

_SHORT_RUN, _LONG_RUN = 48, 4_000
#: A text 4 times as long takes 4 times the time in a linear search, and 16 times in a quadratic one.
_QUADRATIC_RATIO = 10
_NOTICEABLE_SECONDS = 0.015
_SEARCH_SECONDS = 3


def _split(expression: str, behavior: str = "Isolated") -> Json:
    split = {"type": "Split", "pattern": {"Regex": expression}, "behavior": behavior, "invert": False}
    return {"pre_tokenizer": split}


@rule("slow-pattern", "note", _split(r"\s*[\r\n]+|\w+"))
def slow_pattern(context: RuleContext) -> Iterator[Violation]:
    """A pattern can be extremely slow on some texts.

    The pattern tries many ways to match a long run of one character. An earlier step or the library's own
    optimizations may prevent this. If a short run is enough to stall the pattern, this is an error.
    """
    deadline = time.thread_time() + _SEARCH_SECONDS
    for step in context.tok.parts.components:
        if isinstance(step, PatternField) and step.expression and (violation := _slowness(step, deadline)):
            yield violation


def _slowness(step: PatternField, deadline: float) -> Violation | None:
    """Time a pattern on runs of one character. Return a violation if it is exponential or quadratic."""
    keys, shown = (*step.keys, "pattern"), quote(step.expression)
    own = [char for char in dict.fromkeys(step.expression or "") if char not in "\\()[]{}|?*+^$"]
    runs = [(char, end) for char in dict.fromkeys([*" a1\nA.中", *own[:12]]) for end in "!a" if end != char]
    _seconds(step, "a")  # the first search compiles the pattern
    for char, end in runs:
        if time.thread_time() < deadline and _seconds(step, char * _SHORT_RUN + end) > 1:
            message = f"{shown} tries exponentially many ways to match a run of {quote(char)}."
            effect = "The library hangs or panics on a run of a few dozen characters."
            return Violation(
                keys, message, effect, without_step(keys), char * _SHORT_RUN + end, severity="error"
            )
    for char, end in runs:
        text = char * _LONG_RUN + end
        if time.thread_time() < deadline and (long := _seconds(step, text)) > _NOTICEABLE_SECONDS:
            long = long if long > 0.2 else min(long, _seconds(step, text))
            if long > 1 or long > _QUADRATIC_RATIO * _seconds(step, text[-_LONG_RUN // 4 :]):
                message = f"{shown} can scan a run of {quote(char)} again from each of its characters."
                effect = "The ids are right, but a run 10 times as long can take 100 times the time."
                return Violation(keys, message, effect, text=text)
    return None


def _seconds(step: PatternField, text: str) -> float:
    start = time.thread_time()
    with contextlib.suppress(LimitError):  # the time until the limit is a usable result
        step.find([text])
    return time.thread_time() - start


@rule("step-fails", "error", {"pre_tokenizer": {"type": "FixedLength", "length": 0}})
def step_fails(context: RuleContext) -> Iterator[Violation]:
    """A normalizer or pre-tokenizer fails on a short text.

    The step has an impossible setting, or the steps enlarge the text until memory runs out.
    """
    for text in context.probes:
        try:
            split_into_words(context.tok.parts, [text])
        except TokvizError as error:
            step, message = failing_component(context.tok, error)
            fix = (_without_doubling(context, step) or without_step(step.keys)) if step else None
            yield Violation(
                step.keys if step else ("added_tokens",), message, "The text gets no ids.", fix, text
            )
            return


def _without_doubling(context: RuleContext, failing: Component) -> Fix | None:
    """Return a fix that removes the Replace steps that multiply the text, or None if `failing` is not one."""
    doubling = [
        step
        for step in context.tok.parts.normalizers
        if isinstance(step, normalizers.Replace) and step.find([step.content]).counts[0] > 1
    ]
    if len(doubling) < 2 or failing not in doubling:
        return None
    edits = tuple(remove(step.keys) for step in doubling)
    return Fix(
        "Remove the steps whose replacement contains their pattern several times.",
        edits,
        True,
        drops_data=True,
        guesses=True,
    )


@rule("text-deleted", "error", _split(r"\w+", "Removed"))
def text_deleted(context: RuleContext) -> Iterator[Violation]:
    """A step deletes all ordinary text.

    A Split with the behaviour `Removed` deletes what its pattern matches. If the pattern describes the words
    to keep, the Split needs `invert: true`.
    """
    parts, texts = context.tok.parts, context.ordinary
    emptied: list[Component] = []

    def observe(stage: str, step: Component | str, pieces: object) -> None:
        if isinstance(step, Component) and isinstance(pieces, Pieces) and not _keeps_words(context, pieces):
            emptied.append(step)

    split_into_words(parts, texts, observe)
    for step in emptied[:1]:
        message, fix = f"This {step.type} deletes every word.", without_step(step.keys)
        if isinstance(step, pre_tokenizers.Split) and step.behavior == "Removed":
            kept = "only what its pattern matches" if step.invert else "none of what its pattern matches"
            message = f'This Split deletes every word: with "Removed" it keeps {kept}.'
            edit = put((*step.keys, "invert"), not step.invert)
            fix = Fix(f"Set invert to {quote(not step.invert)}.", (edit,), changes_ids=True, guesses=True)
        yield Violation(step.keys, message, "No word reaches the model, so none gets an id.", fix, texts[0])


def _keeps_words(context: RuleContext, pieces: Pieces) -> bool:
    """Return whether the pieces still contain a letter or a digit.

    If the vocabulary has only symbols, any symbol counts.
    """
    has_only_symbols = bool(context.own_words) and not any(map(str.isalnum, "".join(context.own_words)))
    for text, source, base, added in zip(
        pieces.texts, pieces.source, pieces.char_offset, pieces.added, strict=True
    ):
        for char in (
            context.ordinary[source][at : at + 1] for at in pieces.char_start[base : base + len(text)]
        ):
            if added < 0 and (char.strip() if has_only_symbols else char.isalnum()):
                return True
    return bool((pieces.added >= 0).all()) and len(pieces) > 0


@rule("one-word", "note", {"pre_tokenizer": None})
def one_word(context: RuleContext) -> Iterator[Violation]:
    """No step splits the text into words, so every word id is 0.

    Llama 2 and Mistral work like this, and it matters only if you label words. With a model that looks up
    whole words this is a warning, because any text with a space becomes one unknown token.
    """
    tok, text = context.tok, "Hello world, 12 times\nover"
    if tok.model.word_starts(text) is not None:
        return  # the model numbers the words itself
    words = context.words([text, *context.ordinary])
    if len(words) > len({source for source, _ in words}) or not words or tok.added.normalized.tokens.get(" "):
        return
    steps = tok.parts.pre_tokenizers
    if any(not isinstance(step, pre_tokenizers.Metaspace | pre_tokenizers.ByteLevel) for step in steps):
        return  # the step may split at a character that these texts lack
    message = "The pre-tokenizer never splits the text." if steps else "There is no pre-tokenizer."
    if isinstance(tok.model, WordLevel | WordPiece) and tok.unk_id is not None:
        known = next((word for word in context.own_words if tok.unk_id not in context.ids(word)), None)
        if known and context.ids(f"{known} {known}") == [tok.unk_id]:
            edit = add_step(context.config, "pre_tokenizer", {"type": "WhitespaceSplit"})
            fix = None if steps else Fix("Split at whitespace.", (edit,), changes_ids=True, guesses=True)
            effect = "The whole text is looked up as one word, and becomes one unknown token."
            yield Violation(("pre_tokenizer",), message, effect, fix, f"{known} {known}", severity="warning")
            return
    effect = "Every token has word id 0. Pass pre-split words if you need to tell words apart."
    yield Violation(("pre_tokenizer",), message, effect, text="Hello world")
