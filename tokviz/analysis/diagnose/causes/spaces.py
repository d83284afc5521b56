"""Causes that add or remove a space, or the marker that represents a space."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from tokviz.analysis.component_json import add_metaspace
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import added_in_text, normalizers, option, removing
from tokviz.analysis.diagnose.causes.components import pre_tokenizers as steps_of
from tokviz.analysis.diagnose.causes.text import Rewriter, at_edge
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.config.component import Component
from tokviz.engine.stages import piece_normalizers, pre_tokenizers
from tokviz.engine.stages.normalizers import Replace
from tokviz.formats.json.patch import Edit, insert, put


@dataclass(frozen=True)
class _Metaspace:
    """A Metaspace step: a pre-tokenizer in format 1.0, or a piece normalizer in format 2.0."""

    component: pre_tokenizers.Metaspace | piece_normalizers.Metaspace

    @property
    def scheme(self) -> str:
        step = self.component
        return step.prepend_scheme if isinstance(step, pre_tokenizers.Metaspace) else step.prepend

    def set(self, scheme: str) -> list[Edit]:
        """Return the edits that set the prepend scheme."""
        step = self.component
        if isinstance(step, piece_normalizers.Metaspace):
            return [option(step, "prepend", scheme)]
        old_flag = [option(step, "add_prefix_space", True)] if step.add_prefix_space is False else []
        return [option(step, "prepend_scheme", scheme), *old_flag]


def _metaspaces(replay: Replay) -> list[_Metaspace]:
    kinds = pre_tokenizers.Metaspace, piece_normalizers.Metaspace
    return [_Metaspace(c) for c in replay.tokenizer.parts.components if isinstance(c, kinds)]


def _prepend(text: str) -> Edit:
    return insert(("normalizer",), {"type": "Prepend", "prepend": text})


@cause(Level.PIPELINE, reports=11)
def prefix_after_special(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The two sides disagree on whether `▁` follows an added token (`legacy` in transformers).

    Swap Metaspace's `always` and `first`. Replace Prepend with a Metaspace that does not split, or the
    reverse.
    """
    marker = replay.tokenizer.spelling.space_marker
    if not marker or not added_in_text(replay):
        return
    fewer = (
        f"The other side puts no {marker} before the text that follows an added token.",
        'Use legacy=True in transformers, or prepend_scheme "always".',
    )
    more = (
        f"The other side puts a {marker} before the text that follows an added token.",
        'Use legacy=False in transformers, or prepend_scheme "first".',
    )
    for metaspace in _metaspaces(replay):
        if metaspace.scheme == "always":
            yield Trial(replay.edit(*metaspace.set("first")), *fewer)
            if splits := steps_of(replay, "WhitespaceSplit"):
                both = f"{fewer[0]} It also has no WhitespaceSplit step."
                yield Trial(
                    replay.edit(*metaspace.set("first"), *removing(splits)), both, fewer[1], rare=True
                )
        elif metaspace.scheme == "first":
            yield Trial(replay.edit(*metaspace.set("always")), *more)
            yield Trial(replay.edit(*metaspace.set("never"), _prepend(marker)), *more, rare=True)
    if prepends := normalizers(replay, "Prepend"):
        once = (
            f"The other side adds no second {marker} where a space follows an added token.",
            f"Put a {marker} before each part of the text, as Prepend does, even if it starts with a space.",
        )
        for scheme, sentences in (("first", fewer), ("always", once)):
            swapped = replay.edit(*removing(prepends), add_metaspace(replay.tokenizer.format, marker, scheme))
            here = f'Replace the Prepend step by a Metaspace step with the scheme "{scheme}" and no split.'
            yield Trial(swapped, *sentences, here)


@cause(Level.PIPELINE, reports=4)
def add_prefix_space(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """With a byte-level tokenizer, one side puts a space before the first word.

    Toggle `add_prefix_space` on the ByteLevel pre-tokenizer, or add or remove PrefixSpace.
    """
    parts = replay.tokenizer.parts
    if not replay.tokenizer.byte_level:
        return
    on = "The other side puts a space before the first word.", "Set add_prefix_space=False."
    off = "The other side puts no space before the first word.", "Set add_prefix_space=True."
    for step in parts.pre_tokenizers:
        if isinstance(step, pre_tokenizers.ByteLevel):
            flipped = replay.edit(option(step, "add_prefix_space", not step.add_prefix_space))
            yield Trial(flipped, *(off if step.add_prefix_space else on))
            # After another step, the flag puts a space before every piece.
            if step is not parts.pre_tokenizers[0] and not step.add_prefix_space:
                yield Trial(replay.edit(_prepend(" ")), *on, rare=True)
    if parts.format == "2.0":
        is_on = any(step.type == "PrefixSpace" for step in parts.piece_normalizers)
        edit = put(("piece_normalizer",), None if is_on else {"type": "PrefixSpace"})
        yield Trial(replay.edit(edit), *(off if is_on else on))


@cause(Level.PIPELINE, reports=2)
def dummy_prefix_omitted(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side puts no `▁` before the first word.

    Add or remove Prepend. Change Metaspace's scheme to `never`, or from `never`.
    """
    marker, metaspaces = replay.tokenizer.spelling.space_marker, _metaspaces(replay)
    off = f"The other side puts no {marker} before the first word.", f"Put a {marker} before the first word."
    on = f"The other side puts a {marker} before the first word.", f"Put no {marker} before the first word."
    if prepends := normalizers(replay, "Prepend"):
        yield Trial(replay.edit(*removing(prepends)), *off)
    elif marker and all(metaspace.scheme == "never" for metaspace in metaspaces):
        for metaspace in metaspaces:
            yield from (Trial(replay.edit(*metaspace.set(new)), *on) for new in ("first", "always"))
        yield Trial(replay.edit(_prepend(marker)), *on)
    for metaspace in metaspaces:
        if metaspace.scheme != "never":
            # After WhitespaceSplit, the prefix is the only marker that any word gets.
            none = f"The other side puts no {marker} before any word."
            differs = none if steps_of(replay, "WhitespaceSplit") else off[0]
            yield Trial(replay.edit(*metaspace.set("never")), differs, off[1])
            if splits := steps_of(replay, "WhitespaceSplit"):
                both = f"{off[0]} It also has no WhitespaceSplit step."
                yield Trial(replay.edit(*metaspace.set("never"), *removing(splits)), both, off[1], rare=True)


@cause(Level.TEXT, reports=3)
def leading_space_merged(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """If the text starts with a space, SentencePiece and Prepend still add `▁`, but Metaspace does not.

    Add or remove one leading space.
    """
    for fewer in at_edge(replay, lambda text: text.removeprefix(" "), end=False):
        yield Trial(
            fewer,
            "The other side has one space fewer at the start: it drops it, or merges it with its own prefix.",
            "Keep the leading space, and add any prefix on top of it.",
            "Remove one space from the start of the text.",
        )
    for more in at_edge(replay, lambda text: " " + text, end=False):
        yield Trial(
            more,
            "The other side has one space more at the start.",
            "Do not add a leading space, or add one only if the text has none.",
            "Put one more space before the text.",
        )


_SPACE_RUNS = partial(re.compile(" {2,}").sub, " ")
_TIDYINGS: list[tuple[str, Rewriter]] = [
    ("removes spaces from the end", lambda text: text.rstrip(" ")),
    ("collapses runs of spaces", _SPACE_RUNS),
    ("collapses runs of spaces and trims the ends", lambda text: _SPACE_RUNS(text).strip(" ")),
    ("removes whitespace from the end", str.rstrip),
    ("removes whitespace from both ends", str.strip),
    ("turns each run of whitespace into one space and trims the ends", lambda text: " ".join(text.split())),
    ("turns each run of whitespace into one space", partial(re.compile(r"\s+").sub, " ")),
]


#: The position of an empty word. Characters that BERT deletes do not fill it.
_EMPTY_WORD = re.compile(r"(?<![^ \t\r\n\xa0])(?=[\x00-\x08\x0e-\x1f\x7f-\x9f]*(?![^ \t\r\n\xa0]))")


def _unknown_token(replay: Replay) -> str:
    """Return the text that gives the unknown token, or "" if no text does."""
    token = replay.tokenizer.added.by_id.get(
        -1 if replay.tokenizer.unk_id is None else replay.tokenizer.unk_id
    )
    return token.content if token and not replay.tokenizer.byte_level else ""


def whitespace_removers(replay: Replay) -> list[Component]:
    """Return the normalizers that strip whitespace or collapse runs of it."""

    def removes(step: Component) -> bool:
        if isinstance(step, Replace):
            return bool(re.search(r"(?: |\\s)[{+]|  ", step.expression or step.literal or ""))
        return step.type == "Strip"

    return [step for step in replay.tokenizer.parts.normalizers if removes(step)]


@cause(Level.TEXT, reports=3)
def extra_whitespace(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side removes repeated spaces, trailing spaces, or spaces before a marker.

    Collapse and trim whitespace, add a WhitespaceSplit step, or remove the file's steps that do
    these things. Or make each empty word between two spaces unknown.
    """
    there = "Keep the whitespace as it is."
    drops = "The other side first splits the text at whitespace, and drops the whitespace."
    undo = "Remove the WhitespaceSplit step from its pre-tokenizer."
    keeping = [[edit] for edit in removing(whitespace_removers(replay))]
    for step in (metaspace.component for metaspace in _metaspaces(replay)):
        if isinstance(step, piece_normalizers.Metaspace):
            if step.whitespace_match == "only_space":
                yield Trial(replay.edit(option(step, "whitespace_match", "any_unicode")), drops, there)
            else:
                keeping.append([option(step, "whitespace_match", "only_space")])
        elif splits := steps_of(replay, "WhitespaceSplit"):
            keeping.append(removing(splits))
        else:
            # transformers 5 adds this step to the Unigram models that come from SentencePiece.
            added = replay.edit(insert(step.keys, {"type": "WhitespaceSplit"}))
            yield Trial(added, drops, undo, specific=bool(normalizers(replay, "Precompiled")))
    if not _metaspaces(replay) and (replay.tokenizer.byte_level or replay.tokenizer.spelling.space_marker):
        yield Trial(
            replay.edit(insert(("pre_tokenizer",), {"type": "WhitespaceSplit"})), drops, undo, rare=True
        )
    for what, tidy in _TIDYINGS:
        here = "Change the text's whitespace in the same way before encoding it."
        yield Trial(
            replay.rewrite_text(tidy), f"The other side {what}.", there, here, rare="whitespace" in what
        )
    if (unknown := _unknown_token(replay)) and not replay.tokenizer.spelling.space_marker:
        yield Trial(
            replay.rewrite_text(partial(_EMPTY_WORD.sub, unknown.replace("\\", r"\\"))),
            "The other side splits at every single space, and gives the unknown token for each empty word.",
            'Split at runs of whitespace, not with split(" "), or skip the empty words.',
            "Collapse and trim the text's whitespace, so that both sides agree.",
        )
    together = [edit for group in keeping for edit in group]
    for edits in [*keeping, together] if keeping else []:
        yield Trial(
            replay.edit(*edits),
            "The other side keeps whitespace that this file removes.",
            "Collapse and trim the whitespace.",
        )
