"""Causes in the normalizer: case, accents, normal forms and SentencePiece's table."""

from collections.abc import Iterator
from functools import partial

import regex

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import (
    deleting,
    normalizers,
    option,
    removing,
    with_last_normalizer,
)
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.stages.normalizers import BertNormalizer
from tokviz.engine.unicode import normal_form
from tokviz.formats.json.patch import insert, put
from tokviz.formats.json.schema import Json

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


def _with_final_sigmas(text: str) -> str:
    """Write each `Σ` as `str.lower` does: `ΣΟΦΟΣ` gives `σΟΦΟς`."""
    sigmas = iter(regex.findall("[σς]", text.lower()))
    return regex.sub("[Σσς]", lambda _: next(sigmas), text)


@cause(Level.TEXT)
def final_sigma(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """Python and JavaScript lower-case a word's last `Σ` to `ς`, and the `tokenizers` library to `σ`.

    Write each `Σ` as it is in the lower case of the whole string.
    """
    if "Σ" in replay.whole_text and replay.tokenizer.encode("Σ").ids == replay.tokenizer.encode("σ").ids:
        yield Trial(
            replay.rewrite_text(_with_final_sigmas),
            "The other side lower-cases a word's last Σ to ς, and this tokenizer to σ.",
            "Lower-case one character at a time, not the whole string.",
            "Lower-case the text first, with text.lower().",
            specific=True,
        )


def _without_accents(text: str) -> str:
    return _in_form("NFC", regex.sub(r"\p{Mn}", "", _in_form("NFD", text)))


@cause(Level.PIPELINE, reports=6)
def strip_accents(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side removes accents.

    Toggle `strip_accents`, add or remove a StripAccents step, or remove only the accents of Latin letters.
    """
    if replay.whole_text.isascii():
        return
    berts, steps = _berts(replay), normalizers(replay, "StripAccents")
    is_on = bool(steps) or any(bert.strips_accents for bert in berts)
    edits = [option(bert, "strip_accents", not is_on) for bert in berts]
    if is_on:
        differs = "The other side keeps accents, and this file removes them."
        there = "Remove accents (strip_accents=True): decompose with NFD, then drop the marks."
        yield Trial(replay.edit(*edits, *removing(steps)), differs, there)
        if steps and (forms := normalizers(replay, "NFD", "NFKD")):
            whole = f"The other side keeps accents: it has neither {forms[0].type} nor StripAccents."
            yield Trial(replay.edit(*edits, *removing([*forms, *steps])), whole, there)
        some = "The other side removes only the accents U+0300 to U+036F, and keeps other combining marks."
        latin = deleting(replay, "[\u0300-\u036f]")
        step = {"type": "Sequence", "normalizers": [{"type": "NFD"}, latin]}
        yield Trial(
            with_last_normalizer(replay.edit(*edits, *removing(steps)), step),
            some,
            r"Remove every nonspacing mark (\p{Mn}).",
            "Replace the removal of accents by NFD and a Replace step that deletes U+0300 to U+036F.",
            (berts or steps)[0].path,
        )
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


def _composed(form: str, text: str) -> str:
    """Put only the graphemes that have several code points in a normal form."""
    return regex.sub(r"\X", lambda m: _in_form(form, m[0]) if len(m[0]) > 1 else m[0], text)


@cause(Level.TEXT, reports=3)
def charsmap_combining_marks(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """`Precompiled` differs from SentencePiece on decomposed text, and SentencePiece is right.

    Compose the text (NFC or NFKC) before encoding it.
    """
    for step in [] if replay.whole_text.isascii() else normalizers(replay, "Precompiled")[:1]:
        for form in ("NFC", "NFKC"):
            yield Trial(
                replay.rewrite_text(partial(_composed, form)),
                "The other side composes decomposed characters that Precompiled does not compose.",
                "Probably nothing: SentencePiece, on which the model was trained, composes them too.",
                f'Compose the text first: unicodedata.normalize("{form}", text).',
                step.path,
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

    Remove that step, or replace it by NFKC, with or without a clean-up of control characters and spaces.
    """
    if steps := normalizers(replay, "Precompiled"):
        differs = "The other side skips SentencePiece's table of replacements (Precompiled)."
        there = "Apply precompiled_charsmap; NFKC comes close to it."
        yield Trial(replay.edit(*removing(steps)), differs, there)
        for what, stand_ins in _stand_ins():
            yield Trial(
                replay.edit(put(steps[0].keys, {"type": "Sequence", "normalizers": stand_ins})),
                f"The other side uses {what} in place of SentencePiece's table (Precompiled).",
                "Apply precompiled_charsmap itself.",
                f"Replace the Precompiled step by {what}.",
            )


def _stand_ins() -> Iterator[tuple[str, list[Json]]]:
    """Yield (description, steps) for each normalizer that ports use in place of Precompiled."""
    nfkc, nmt = {"type": "NFKC"}, {"type": "Nmt"}

    def keeping(chars: str, steps: list[Json]) -> list[Json]:
        """Hide some characters from the steps, behind private-use characters."""
        swaps = [(char, chr(0x10FFF0 + index)) for index, char in enumerate(chars)]
        hide, show = (
            [{"type": "Replace", "pattern": {"String": pair[a]}, "content": pair[b]} for pair in swaps]
            for a, b in ((0, 1), (1, 0))
        )
        return [*hide, *steps, *show]

    yield "NFKC", [nfkc]
    for kept in ("", "\uff5e", "\uff5e\u200d"):
        yield "NFKC and a clean-up of control characters", keeping(kept, [nmt, nfkc])
