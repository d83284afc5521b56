"""Causes in the normalizer: case, accents, normal forms and SentencePiece's table."""

from collections.abc import Iterator
from functools import partial

import regex

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import normalizers, option, removing
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.stages.normalizers import BertNormalizer
from tokviz.engine.unicode import normal_form
from tokviz.formats.json.patch import insert, put

_FORMS = ("NFC", "NFD", "NFKC", "NFKD")


def _berts(replay: Replay) -> list[BertNormalizer]:
    return [c for c in replay.tokenizer.parts.normalizers if isinstance(c, BertNormalizer)]


def _in_form(form: str, text: str) -> str:
    return text if text.isascii() else normal_form(text, form, "tokenizers-1.0")[0]


@cause(Level.PIPELINE, reports=7)
def lowercase(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side converts the text to lower case.

    Toggle lower-casing, without changing whether accents are removed.
    """
    berts, steps = _berts(replay), normalizers(replay, "Lowercase")
    is_on = bool(steps) or any(bert.lowercase for bert in berts)
    edits = [option(bert, "lowercase", not is_on) for bert in berts]
    edits += [option(bert, "strip_accents", bert.lowercase) for bert in berts if bert.strip_accents is None]
    if is_on:
        differs = "The other side keeps capitals, and this file lower-cases."
        yield Trial(replay.edit(*edits, *removing(steps)), differs, "Lower-case (do_lower_case=True).")
        return
    differs, there = "The other side lower-cases the text.", "Keep capitals (do_lower_case=False)."
    yield Trial(replay.edit(*edits or [insert(("normalizer",), {"type": "Lowercase"})]), differs, there)
    yield Trial(replay.rewrite_text(str.lower), differs, there, "Lower-case the text first.", rare=True)


def _without_accents(text: str) -> str:
    return _in_form("NFC", regex.sub(r"\p{Mn}", "", _in_form("NFD", text)))


@cause(Level.PIPELINE, reports=6)
def strip_accents(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side removes accents.

    Toggle `strip_accents`, or add or remove a StripAccents step.
    """
    if replay.whole_text.isascii():
        return
    berts, steps = _berts(replay), normalizers(replay, "StripAccents")
    is_on = bool(steps) or any(bert.strips_accents for bert in berts)
    edits = [option(bert, "strip_accents", not is_on) for bert in berts]
    if is_on:
        differs = "The other side keeps accents, and this file removes them."
        there = "Remove accents (strip_accents=True): decompose with NFD, then drop the marks."
        for removed in (steps, normalizers(replay, "StripAccents", "NFD", "NFKD") if steps else []):
            yield Trial(replay.edit(*edits, *removing(removed)), differs, there)
        return
    differs, there = "The other side removes accents.", "Keep accents (strip_accents=False)."
    if edits:
        yield Trial(replay.edit(*edits), differs, there)
    if not regex.search(r"\p{Mn}", _in_form("NFD", replay.whole_text)):
        return
    for form in ("NFD", "NFKD"):
        step = {"type": "Sequence", "normalizers": [{"type": form}, {"type": "StripAccents"}]}
        yield Trial(replay.edit(insert(("normalizer",), step)), differs, there, rare=form != "NFD")
    yield Trial(
        replay.rewrite_text(_without_accents), differs, there, "Remove the text's accents.", rare=True
    )


@cause(Level.PIPELINE, reports=5)
def cjk_split(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side makes each Chinese character a separate word.

    Toggle `handle_chinese_chars`.
    """
    if max(replay.whole_text, default="") < "\u3400":
        return
    berts = _berts(replay)
    is_on = any(bert.handle_chinese_chars for bert in berts)
    flags = {"clean_text": False, "handle_chinese_chars": True, "strip_accents": False, "lowercase": False}
    edits = [option(bert, "handle_chinese_chars", not is_on) for bert in berts]
    yield Trial(
        replay.edit(*edits or [insert(("normalizer",), {"type": "BertNormalizer", **flags})]),
        f"The other side {'does not put' if is_on else 'puts'} spaces around each Chinese character.",
        f"Set tokenize_chinese_chars={is_on}.",
        rare=not berts,
    )


@cause(Level.TEXT, reports=3)
def charsmap_combining_marks(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """`Precompiled` differs from SentencePiece on decomposed text, and SentencePiece is right.

    Compose the text (NFC or NFKC) before encoding it.
    """
    for step in normalizers(replay, "Precompiled")[:1]:
        for form in ("NFC", "NFKC"):
            yield Trial(
                replay.rewrite_text(partial(_in_form, form)),
                "SentencePiece composes the text's decomposed characters; Precompiled mishandles them.",
                "Nothing: the other side agrees with SentencePiece, on which the model was trained.",
                f'Compose the text first: unicodedata.normalize("{form}", text).',
                step.path,
                rare=form != "NFC",
            )


@cause(Level.TEXT, reports=3)
def unicode_normal_form(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side has composed text and the other has decomposed text, or one side skips normalization.

    Convert the text to each of the four Unicode normal forms. Remove the file's normalization step, or change
    its form.
    """
    if replay.whole_text.isascii():
        return
    steps = normalizers(replay, *_FORMS)
    if steps:
        yield Trial(
            replay.edit(*removing(steps)),
            f"The other side skips the {steps[0].type} normalizer.",
            f"Normalize the text to {steps[0].type} before tokenizing.",
        )
    for form in _FORMS:
        differs = f"The other side has the text in Unicode form {form}."
        there = f"Do not convert the text to {form}: check where it is read or normalized."
        here = f'Convert the text: unicodedata.normalize("{form}", text).'
        yield Trial(replay.rewrite_text(partial(_in_form, form)), differs, there, here)
        if steps and steps[0].type != form:
            edits = [put(step.keys, {"type": form}) for step in steps]
            yield Trial(replay.edit(*edits), differs, f"Normalize to {steps[0].type}.", rare=True)


@cause(Level.PIPELINE, reports=1)
def charsmap_skipped(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The other side does not apply `Precompiled`, SentencePiece's table of replacements.

    Remove that step, alone or together with the Replace and Strip steps.
    """
    if steps := normalizers(replay, "Precompiled"):
        differs = "The other side skips SentencePiece's table of replacements (Precompiled)."
        there = "Apply precompiled_charsmap; NFKC comes close to it."
        yield Trial(replay.edit(*removing(steps)), differs, there)
        if len(steps) < len(normalizers(replay, "Precompiled", "Replace", "Strip")):
            yield Trial(
                replay.edit(*removing(normalizers(replay, "Precompiled", "Replace", "Strip"))), differs, there
            )
