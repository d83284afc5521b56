"""Causes that act after the model: special tokens, truncation and padding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tokviz.analysis.component_json import template_processor
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.given_ids import GivenIds, run_length
from tokviz.analysis.diagnose.replay import Replay, Words
from tokviz.errors import quote
from tokviz.formats.json.patch import Edit, put

#: The limits of CLIP, and of BERT and RoBERTa as they are often counted.
_KNOWN_LIMITS = (77, 510, 514)
_STRATEGIES = {
    "LongestFirst": "",
    "OnlyFirst": ', strategy="only_first"',
    "OnlySecond": ', strategy="only_second"',
}


@dataclass(frozen=True)
class SpecialTokenLayout:
    """The ids that the post-processor puts before, between and after the texts."""

    before: tuple[int, ...]
    between: tuple[int, ...]
    after: tuple[int, ...]

    @classmethod
    def of(cls, replay: Replay) -> "SpecialTokenLayout":
        """Return the special ids that a replay has before, between and after its texts."""
        columns = replay.columns
        source, ids = (row[columns.attention == 1] for row in (columns.source, columns.id))
        written = np.flatnonzero(source >= 0)
        first, stop = (written[0], written[-1] + 1) if len(written) else (len(ids), len(ids))
        between = ids[first:stop][source[first:stop] < 0]
        return cls(tuple(ids[:first].tolist()), tuple(between.tolist()), tuple(ids[stop:].tolist()))

    def on(self, replay: Replay, *more: Edit) -> Replay:
        """Return the replay with a post-processor that gives this layout, and with any further edits."""
        names = {id: _name(replay, id) for id in (*self.before, *self.between, *self.after)}
        processor = template_processor(replay.tokenizer.format, self._items(False), self._items(True), names)
        template = put(("post_processor",), processor)
        return replay.with_special_tokens(True).edit(*more, template)

    def shown(self, replay: Replay) -> str:
        """Return the layout in words, such as `"[CLS]" before the text, and "[SEP]" after the text`."""
        texts = "the text" if replay.pair is None else "the texts"
        places = {"before": self.before, "between": self.between, "after": self.after}
        named = [
            f"{' '.join(quote(_name(replay, id)) for id in ids) or 'nothing'} {place} {texts}"
            for place, ids in places.items()
            if place != "between" or replay.pair is not None
        ]
        return f"{', '.join(named[:-1])}, and {named[-1]}"

    def _items(self, is_pair: bool) -> list[int | str]:
        second: list[int | str] = [*self.between, "B"] if is_pair else []
        return [*self.before, "A", *second, *self.after]


def _name(replay: Replay, id: int) -> str:
    return replay.tokenizer.id_to_token(id) or str(id)


def with_layout(replay: Replay, layout: SpecialTokenLayout, differs: str, there: str) -> Trial:
    return Trial(layout.on(replay), differs, there, f"Make the post-processor put {layout.shown(replay)}.")


def _own_ids(replay: Replay) -> list[int]:
    """Return the replay's first two ids and its last id, ignoring padding."""
    columns = replay.columns
    ids = columns.id[columns.attention == 1]
    return [*ids[:2].tolist(), *ids[2:][-1:].tolist()]


def _dropping(replay: Replay, differs: str, there: str, *, first: bool) -> Iterator[Trial]:
    """Yield trials that remove the first or last token, whether it comes from the template or the text."""
    layout = SpecialTokenLayout.of(replay)
    if first and layout.before:
        yield with_layout(replay, replace(layout, before=layout.before[1:]), differs, there)
    elif not first and layout.after:
        yield with_layout(replay, replace(layout, after=layout.after[:-1]), differs, there)
    else:
        token, here = _name(replay, _own_ids(replay)[0 if first else -1]), "Leave that token out of the text."

        def shorter(text: Words, pair: Words | None) -> tuple[Words, Words | None]:
            if isinstance(text, str):
                text = text.removeprefix(token) if first else text.removesuffix(token)
            return text, pair

        yield Trial(replay.with_input(shorter), differs, there, here)
        yield Trial(
            replace(replay, trim=(int(first), int(not first))), differs, there, "Drop that id.", "ids"
        )


@cause(Level.AFTER_MODEL, reports=4)
def padding(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side pads the ids, often because the file has a padding setting.

    Turn padding off, or pad to the length of the given ids at either end.
    """
    own, length = replay.tokenizer.padding, len(given_ids.ids)
    if own:
        yield Trial(
            replay.edit(put(("padding",), None)),
            "The other side does not pad, and this file does.",
            "Pad as the file says; transformers ignores the file's setting unless it is given padding=.",
            "Remove padding from the file, or call no_padding().",
        )
    for direction, ids in (("Right", given_ids.ids[::-1]), ("Left", given_ids.ids)) if length else ():
        id = int(ids[0])
        if run_length(ids) > 2 and not given_ids.is_marker(id):
            # If all ids are shifted by a small amount, the padding id is shifted too.
            id = next((near for near in range(max(id - 2, 0), id + 3) if given_ids.is_pad(near)), id)
        # A model without a padding token pads with EOS or id 0. But only one or two markers are more likely
        # to be BOS or EOS than padding.
        is_borrowed = (
            run_length(ids) > 2 * bool(own or direction == "Left") if given_ids.is_marker(id) else id == 0
        )
        if is_borrowed or given_ids.is_pad(id) or (own and id == own.pad_id):
            token = _name(replay, id)
            setting = {"strategy": {"Fixed": length}, "direction": direction, "pad_to_multiple_of": None}
            yield Trial(
                replay.edit(
                    put(("padding",), {**setting, "pad_id": id, "pad_type_id": 0, "pad_token": token})
                ),
                f"The other side pads to {length:,} ids with {quote(token)} on the {direction.lower()}.",
                "Pad as the file says."
                if own
                else "Pass padding=False, or drop the ids whose attention mask is 0.",
                f'Call enable_padding(length={length}, pad_id={id}, direction="{direction.lower()}").',
            )


@cause(Level.AFTER_MODEL, reports=4)
def special_tokens_omitted(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side does not add the special tokens.

    Toggle `add_special_tokens`.
    """
    ours = replay.add_special_tokens
    yield Trial(
        replay.with_special_tokens(not ours),
        f"The other side {'adds no' if ours else 'adds the'} special tokens around the text.",
        f"Pass add_special_tokens={ours}.",
        f"Pass add_special_tokens={not ours}.",
        "add_special_tokens",
    )


@cause(Level.AFTER_MODEL, reports=7)
def double_bos(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """On one side, the text contains the BOS token and the tokenizer adds it again.

    Repeat the leading special id, or remove one of two.
    """
    ours = _own_ids(replay)
    if not ours or not given_ids.is_marker(ours[0]):
        return
    token, layout = quote(_name(replay, ours[0])), SpecialTokenLayout.of(replay)
    if ours[1:2] == ours[:1]:
        differs = f"This side starts with {token} twice, and the other side once."
        for trial in _dropping(replay, differs, "Nothing: a model expects it once.", first=True):
            yield replace(trial, here=f"Leave {token} out of the text, or pass add_special_tokens=False.")
    if ours[0] in given_ids.unpadded(replay.tokenizer)[1:2]:
        yield Trial(
            replace(layout, before=(ours[0], *layout.before)).on(replay),
            f"The other side starts with {token} twice: its text has it already, and it is added again.",
            "Pass add_special_tokens=False for text that a chat template has rendered.",
            f"Nothing: a model expects it once. To match anyway, put {token} before the text.",
            "add_special_tokens",
        )


@cause(Level.AFTER_MODEL, reports=5)
def bos_eos_flags(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side has one extra BOS or EOS token.

    Add or remove one special id at either end.
    """
    ours, theirs, layout = (
        _own_ids(replay),
        given_ids.unpadded(replay.tokenizer),
        SpecialTokenLayout.of(replay),
    )
    for place, flag, verb in ((0, "add_bos_token", "start"), (-1, "add_eos_token", "end")):
        if ours and given_ids.is_marker(ours[place]):
            differs = f"The other side lacks the {quote(_name(replay, ours[place]))} at the {verb}."
            # If EOS is all that the template adds, a program that adds no special tokens is likelier.
            is_all = place == -1 and len(layout.before + layout.between + layout.after) == 1 == len(
                layout.after
            )
            for trial in _dropping(replay, differs, f"Set {flag}=True.", first=place == 0):
                yield replace(trial, rare=is_all)
        if not len(theirs) or not given_ids.is_marker(id := int(theirs[place])):
            continue
        # T5's decoder starts with the padding token. Anywhere else that token is padding.
        if not given_ids.is_pad(id) or (place == 0 and not layout.before):
            more = (
                replace(layout, after=(*layout.after, id))
                if place
                else replace(layout, before=(id, *layout.before))
            )
            differs = f"The other side adds {quote(_name(replay, id))} at the {verb}."
            yield with_layout(replay, more, differs, f"Set {flag}=False.")


def _why_a_limit(length: int, special_count: int) -> str:
    """Return a sentence on why a length looks like a limit that someone chose, or "" if it does not."""
    for limit in (length, length - special_count):
        is_power_of_two = limit & (limit - 1) == 0
        if limit in _KNOWN_LIMITS or (
            limit >= 16 and (is_power_of_two or limit % 64 == 0 or limit % 50 == 0)
        ):
            return f"{limit:,} is a usual length limit."
    return ""


@cause(Level.INFERRED, reports=5, broad=True, evidence=2)
def truncation(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The two sides have different length limits, often because the file has a truncation setting.

    Turn truncation off. Or truncate to the length of the given ids: from either end, with each strategy, or
    after adding the special tokens.
    """
    own, layout = replay.tokenizer.truncation, SpecialTokenLayout.of(replay)
    if own:
        yield Trial(
            replay.edit(put(("truncation",), None)),
            f"The other side keeps every token, and this file truncates to {own.max_length:,}.",
            f"Pass truncation=True, max_length={own.max_length}; transformers ignores the file's setting.",
            "Remove truncation from the file, or call no_truncation().",
            support=f"The file stores a limit of {own.max_length:,}.",
        )
    length, added = (
        len(given_ids.unpadded(replay.tokenizer)),
        len(layout.before + layout.between + layout.after),
    )
    if not given_ids.evidence or length >= len(replay.cache.model_tokens(replay)) + added:
        return
    there = f"Set max_length={own.max_length}." if own else "Pass truncation=False, or raise max_length."
    support = _why_a_limit(length, added)
    strategies = ["LongestFirst", *([] if replay.pair is None else ["OnlyFirst", "OnlySecond"])]
    for direction, end in (("Right", "first"), ("Left", "last")):
        for strategy in strategies:
            setting = {"direction": direction, "max_length": length, "strategy": strategy, "stride": 0}
            limit, differs = put(("truncation",), setting), f"The other side truncates to {length:,} ids"
            here = (
                f'Call enable_truncation({length}, direction="{direction.lower()}"{_STRATEGIES[strategy]}).'
            )
            keeping = f"{differs}, keeping the {end} tokens."
            yield Trial(replay.edit(limit), keeping, there, here, support=support)
            if direction == "Right" and layout.after and strategy != "OnlyFirst":
                sliced = replace(layout, after=()).on(replay, limit)
                differs += " after adding the special tokens, and so loses the closing one."
                yield Trial(sliced, differs, there, f"Take ids[:{length}].", rare=True, support=support)
