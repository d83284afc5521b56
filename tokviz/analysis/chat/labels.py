"""Compares the `input_ids` and `labels` that the user's own code made with a chat's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tokviz.analysis.chat.differences import Block, align
from tokviz.analysis.chat.findings.training import end_token
from tokviz.analysis.chat.origins import united
from tokviz.analysis.chat.result import IGNORED, Chat, ChatFinding
from tokviz.analysis.chat.special_tokens import role_id
from tokviz.analysis.check.findings import Findings, Fix, Severity, in_order
from tokviz.display import Displayable
from tokviz.errors import TokvizError, counted, quote


@dataclass(frozen=True)
class LabelComparison(Displayable):
    """The user's own ids and labels, compared with a chat's.

    The token ranges of the findings are indexes into `input_ids`, not into the chat's ids.
    """

    chat: Chat
    input_ids: list[int]
    #: The user's labels, or None if only ids were given.
    labels: list[int] | None
    #: The token of each of the user's ids, or None for an id that the vocabulary does not have.
    tokens: list[str | None]
    #: The alignment of our ids (`first`) with the user's (`second`).
    blocks: tuple[Block, ...]
    findings: Findings

    @property
    def same(self) -> bool:
        """Whether the ids and the labels equal the chat's, apart from padding that is not trained on."""
        return not self.findings


def compare_labels(chat: Chat, input_ids: Any, labels: Any = None) -> LabelComparison:
    """Compare one row of ids and labels with the chat's. Each may be a list, an array or a batch of one."""
    ids = _integers(input_ids, "input_ids")
    given = None if labels is None else _integers(labels, "labels")
    if given is not None and len(given) != len(ids):
        raise TokvizError(
            f"There are {len(ids):,} input_ids but {len(given):,} labels. Give both from the same row."
        )
    first, last = _without_padding(chat, ids)
    inner = [
        Block(b.same, b.first, (b.second[0] + first, b.second[1] + first))
        for b in align(chat.ids, ids[first:last])
    ]
    found = [*_id_findings(chat, ids, inner)]
    if given is not None:
        found += _label_findings(chat, ids, given, inner, padding=[*range(first), *range(last, len(ids))])
    before = [Block(False, (0, 0), (0, first))] * (first > 0)
    after = [Block(False, (len(chat.ids),) * 2, (last, len(ids)))] * (last < len(ids))
    tokens = [chat.tokenizer.id_to_token(id) if id >= 0 else None for id in ids]
    return LabelComparison(chat, ids, given, tokens, (*before, *inner, *after), in_order([*found]))


def _integers(value: Any, name: str) -> list[int]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and len(value) == 1 and isinstance(value[0], list | tuple):
        value = value[0]
    if not isinstance(value, list | tuple) or not value or not all(type(item) is int for item in value):
        raise TokvizError(f"`{name}` must be one list of whole numbers, but is {quote(value)}. Give one row.")
    return list(value)


def _without_padding(chat: Chat, ids: list[int]) -> tuple[int, int]:
    """Return the range of `ids` that remains after removing the padding at both ends.

    Padding tokens that the chat itself has at an end are kept.
    """
    pad = role_id(chat.tokenizer, "pad_token")

    def run(values: Sequence[int]) -> int:
        return next((index for index, id in enumerate(values) if id != pad), len(values))

    first = max(0, run(ids) - run(chat.ids))
    trailing = run(ids[::-1])
    last = len(ids) - trailing
    # The chat's own token at this place may be the padding token, as when padding equals EOS.
    own = (
        run(chat.ids[last - first :]) if ids[first:last] == chat.ids[: last - first] else run(chat.ids[::-1])
    )
    return first, max(first, last + min(trailing, own))


def _id_findings(chat: Chat, ids: list[int], blocks: list[Block]) -> Iterator[ChatFinding]:
    different = [block for block in blocks if not block.same]
    start = blocks[0].second[0] if blocks else 0
    if ids[start : start + len(chat.ids) + 1][:2] == chat.ids[:1] * 2 != chat.ids[:2] and different:
        different.pop(0)
        yield _finding(
            "double-bos",
            [start],
            f"Your ids start with {quote(chat.tokens[0])} twice.",
            "The model did not see that in training.",
            "Encode the rendered text with `add_special_tokens=False`.",
        )
    if different:
        ours, theirs = different[0].first, different[0].second
        yours = [chat.tokenizer.id_to_token(id) if id >= 0 else id for id in ids[slice(*theirs)][:8]]
        yield _finding(
            "ids-differ",
            [index for block in different for index in range(*block.second)],
            f"At position {theirs[0]}, your ids have {quote(yours)} where the template gives "
            f"{quote(chat.tokens[slice(*ours)][:8])}. They differ in {counted(len(different), 'place')}.",
            "The model is trained on other ids than it gets from `apply_chat_template`.",
            "Run `diagnose` with the messages and your ids to find the cause.",
        )


def _label_findings(
    chat: Chat, ids: list[int], labels: list[int], blocks: list[Block], padding: list[int]
) -> Iterator[ChatFinding]:
    trained = [index for index, label in enumerate(labels) if label != IGNORED]
    if not trained:
        fix = "Check the response marker or the `{% generation %}` block, and `max_length`."
        yield _finding("empty-mask", [], "Every one of your labels is -100.", "The row teaches nothing.", fix)
        return
    if wrong := [index for index in trained if labels[index] != ids[index]]:
        yield _unequal_labels(ids, labels, trained, wrong)
        return
    pairs = {j: i for b in blocks if b.same for i, j in zip(range(*b.first), range(*b.second), strict=True)}
    ends = {end_token(chat, answer) for answer in chat.answers}
    missing = [j for j, i in pairs.items() if chat.assistant_mask[i] and labels[j] == IGNORED]
    extra = [j for j, i in pairs.items() if not chat.assistant_mask[i] and labels[j] != IGNORED]
    if eos := [j for j in missing if pairs[j] in ends]:
        is_pad = ids[eos[0]] == role_id(chat.tokenizer, "pad_token")
        yield _finding(
            "eos-not-trained",
            eos,
            f"Your labels mask {quote(chat.tokens[pairs[eos[0]]])}, which ends the assistant's turn.",
            "The model does not learn to stop.",
            "It is also the padding token: mask padding by position, not by id."
            if is_pad
            else "Keep its label.",
        )
    for code, indexes, verb, effect, fix in (
        (
            "answer-not-trained",
            sorted({*missing} - {*eos}),
            "mask",
            "The model does not learn this part of its answers.",
            "Keep their labels, unless you mean to train on some turns only.",
        ),
        (
            "prompt-trained",
            extra,
            "train on",
            "The model also learns to write text that is not its answer.",
            "Set their labels to -100, unless you mean to train on the whole text.",
        ),
    ):
        if indexes:
            texts = [chat.text[slice(*chat.encoding.offsets[pairs[j]])] for j in indexes]
            count, text = counted(len(indexes), "token"), "".join(texts)
            message = f"Your labels {verb} {count} that ours do not: {quote(text)}."
            yield _finding(code, indexes, message, effect, fix, "note" if text.isspace() else "warning")
    if padded := [index for index in padding if labels[index] != IGNORED]:
        message = f"Your labels train on {counted(len(padded), 'padding token')}."
        yield _finding(
            "padding-trained", padded, message, "The loss rewards padding.", "Set their labels to -100."
        )


def _unequal_labels(ids: list[int], labels: list[int], trained: list[int], wrong: list[int]) -> ChatFinding:
    if all(labels[index] == ids[index + 1] for index in trained if index + 1 < len(ids)):
        return _finding(
            "labels-shifted",
            wrong,
            "Each of your labels is the next id.",
            "A model in transformers shifts the labels itself, so it would learn to skip a token.",
            "Copy the ids without a shift, unless you compute the loss yourself.",
            "warning",
        )
    return _finding(
        "labels-differ",
        wrong,
        f"At position {wrong[0]}, the label is {labels[wrong[0]]} but the id is {ids[wrong[0]]}.",
        "The model is trained to write other tokens than those that it reads.",
        "Make each label the id at its position, or -100.",
    )


def _finding(
    code: str, indexes: Iterable[int], message: str, effect: str, fix: str, severity: Severity = "error"
) -> ChatFinding:
    path = "input_ids" if code in ("double-bos", "ids-differ") else "labels"
    ranges = united([(index, index + 1) for index in indexes])
    return ChatFinding(code, severity, path, message, effect, fix=Fix(fix), tokens=ranges)
