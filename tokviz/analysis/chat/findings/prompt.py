"""Checks that the ids at inference are the ids of training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Prefix

from tokviz.analysis.chat.findings.rule import Problem, Rule, single
from tokviz.analysis.chat.markers import shared_length
from tokviz.analysis.chat.result import Answer, Chat
from tokviz.errors import quote

#: Each check renders the conversation again, so a long one is checked only at its first and last answers.
_CHECKED_AT_EACH_END = 3
_SHOWN_CHARS = 40


@Rule
def double_bos(chat: Chat) -> Iterator[Problem]:
    """Encoding the rendered text with special tokens would repeat its first token."""
    probe = chat.tokenizer.encode(chat.text[:200])
    added = next((i for i, special in enumerate(probe.special_tokens_mask) if not special), 0)
    if added and chat.ids[:1] == probe.ids[added - 1 : added]:
        yield Problem(
            f"The template writes {quote(chat.tokens[0])}, and the tokenizer adds the same token.",
            "These ids are right. But code that renders the text first and then calls `tokenizer(text)` "
            "gets the token twice, which the model did not see in training.",
            "Encode the rendered text with `add_special_tokens=False`, or let `apply_chat_template` "
            "tokenize.",
            single([0]),
        )


@Rule
def prompt_not_prefix(chat: Chat) -> Iterator[Problem]:
    """The ids of the prompt at inference are not a prefix of the ids in training."""
    found = []
    for answer, prompt in _renderings(chat, chat.answers, with_answer=False):
        ids = chat.tokenizer.encode(prompt, add_special_tokens=False).ids
        if ids != chat.ids[: len(ids)]:
            found.append((answer.message, prompt, ids, Prefix.similarity(ids, chat.ids)))
    if not found:
        return
    index, prompt, ids, token = found[-1]
    if chat.text.startswith(prompt):
        given = quote([chat.tokenizer.id_to_token(id) for id in ids[token:]])
        difference = f"ends with the tokens {given}, but training has {quote(chat.tokens[token : token + 1])}"
        fix = "End the generation prompt where a token ends: on a special token, and not on a space."
    else:
        difference = _difference(prompt, chat.text, "training has")
        fix = (
            "Make the generation prompt equal to the start of an assistant turn, or train on each turn alone."
        )
    yield Problem(
        f"The prompt for messages[{index}] {difference}.",
        "At inference the model continues from ids that it did not see in training. Code that masks the "
        "first `len(prompt_ids)` tokens also masks the wrong ones.",
        fix,
        single([min(token, len(chat.ids) - 1) for *_, token in found]),
        messages=[index for index, *_ in found],
    )


@Rule
def history_rewritten(chat: Chat) -> Iterator[Problem]:
    """An earlier turn is written differently once more messages follow it."""
    earlier = [answer for answer in chat.answers if answer.message < len(chat.request.messages) - 1]
    found = [
        (answer, text, at)
        for answer, text in _renderings(chat, earlier, with_answer=True)
        if (at := shared_length(text, chat.text)) < min(answer.end, len(text))
    ]
    if found:
        answer, text, _ = found[0]
        yield Problem(
            f"While messages[{answer.message}] is the last message, the text "
            f"{_difference(text, chat.text, 'the whole conversation has')}.",
            "A prefix cache must compute everything after that point again. Training on the whole "
            "conversation shows the model an earlier turn that differs from what it would write.",
            "Train on one row for each assistant turn, or use a template that keeps earlier turns as "
            "they are.",
            [chat.tokens_in(at, at + 1) for *_, at in found],
            messages=[answer.message for answer, *_ in found],
        )


def _renderings(chat: Chat, answers: Sequence[Answer], *, with_answer: bool) -> Iterator[tuple[Answer, str]]:
    """Yield (answer, text) for some answers, where the text is the conversation rendered only up to there.

    Without `with_answer`, the text ends with the generation prompt before the answer.
    """
    ends = [*answers[:_CHECKED_AT_EACH_END], *answers[_CHECKED_AT_EACH_END:][-_CHECKED_AT_EACH_END:]]
    checked = [answer for answer in ends if answer.message > 0]
    base = replace(chat.request, add_generation_prompt=not with_answer, continue_final_message=False)
    requests = [replace(base, messages=base.messages[: answer.message + with_answer]) for answer in checked]
    for answer, rendering in zip(checked, chat.renderer.render(requests) if requests else (), strict=True):
        if not rendering.error:
            yield answer, rendering.text


def _difference(text: str, whole: str, words: str) -> str:
    at = shared_length(text, whole)
    return f"has {quote(text[at : at + _SHOWN_CHARS])} where {words} {quote(whole[at : at + _SHOWN_CHARS])}"
