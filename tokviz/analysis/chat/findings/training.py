"""Checks of the mask and of the token that ends a turn."""

from collections.abc import Iterator

from tokviz.analysis.chat.findings.rule import Problem, Rule, single
from tokviz.analysis.chat.mask import ASSISTANT_ROLES
from tokviz.analysis.chat.origins import united
from tokviz.analysis.chat.result import Answer, Chat
from tokviz.analysis.chat.special_tokens import role_id, stop_ids, stop_tokens
from tokviz.errors import quote


def end_token(chat: Chat, answer: Answer) -> int | None:
    """Return the index of the token that ends an answer: a stop token, or else the last added token."""
    first, end = chat.tokens_in(answer.content_end, answer.end)
    stops, added = stop_ids(chat.tokenizer), chat.tokenizer.added.by_id
    tail = range(end - 1, first - 1, -1) if answer.content_end < answer.end else range(0)
    found = [token for token in tail if chat.ids[token] in stops]
    return next(iter(found or [token for token in tail[:1] if chat.ids[token] in added]), None)


def _finished_answers(chat: Chat) -> list[Answer]:
    continued = len(chat.request.messages) - 1 if chat.request.continue_final_message else None
    return [answer for answer in chat.answers if answer.message != continued]


@Rule
def empty_mask(chat: Chat) -> Iterator[Problem]:
    """No token is trained on."""
    has_answer = any(message["role"] in ASSISTANT_ROLES for message in chat.request.messages)
    if any(chat.assistant_mask) or (chat.request.add_generation_prompt and not has_answer):
        return
    effect = "Every label is -100, so this conversation teaches nothing, and its loss is zero or NaN."
    if not has_answer:
        roles = quote(list(dict.fromkeys(message["role"] for message in chat.request.messages)))
        fix = (
            'For training, add a message with the role "assistant". For a prompt, add the generation prompt.'
        )
        yield Problem(f"No message is the assistant's. The roles are {roles}.", effect, fix, path="messages")
        return
    yield Problem(
        "The assistant's messages have no text in the output."
        if chat.mask_inferred
        else "No `{% generation %}` block contains any text of this conversation.",
        effect,
        "Make the template write the assistant's content and end token inside `{% generation %}`.",
        [chat.tokens_in(answer.start, answer.end) for answer in chat.answers],
        severity="error",
        lines=chat.template.generation_lines,
    )


@Rule
def eos_not_trained(chat: Chat) -> Iterator[Problem]:
    """The token that ends the assistant's turn is absent, outside the mask, or the same as the padding."""
    ends = {answer: end_token(chat, answer) for answer in _finished_answers(chat)}
    trained = {
        a: t for a, t in ends.items() if any(chat.assistant_mask[slice(*chat.tokens_in(a.start, a.end))])
    }
    effect = "The model does not learn to stop, and writes on until the length limit."
    if absent := [a for a, token in trained.items() if token is None and _ends_the_turn(chat, a)]:
        eos = quote(chat.tokenizer.info.roles.get("eos_token", "the EOS token"))
        yield Problem(
            "The assistant's turn does not end with a special token.",
            effect,
            f"Make the template write {eos} after the assistant's content, or stop generation at a string.",
            single([chat.tokens_in(answer.start, answer.end)[1] - 1 for answer in absent]),
        )
    tokens = [token for token in trained.values() if token is not None]
    if outside := [token for token in tokens if not chat.assistant_mask[token]]:
        name = quote(chat.tokens[outside[0]])
        fix = f"Move {name} inside the `{{% generation %}}` block."
        yield Problem(
            f"{name} ends the assistant's turn, but is outside the mask.",
            effect,
            fix,
            single(outside),
            "error",
        )
    if padding := [token for token in tokens if chat.ids[token] == role_id(chat.tokenizer, "pad_token")]:
        yield Problem(
            f"{quote(chat.tokens[padding[0]])} ends the assistant's turn, and is also the padding token.",
            "A collator that masks padding by id, such as DataCollatorForLanguageModeling in transformers, "
            "masks this token too. Then the model does not learn to stop.",
            "Set `pad_token` to a token that the template never writes, or mask padding by position.",
            single(padding),
            path="tokenizer",
        )


def _ends_the_turn(chat: Chat, answer: Answer) -> bool:
    """Return whether an answer should be followed by an end-of-turn token.

    It need not be if the next message continues it, or if its text already ends with a stop token.
    """
    following = chat.request.messages[answer.message + 1 : answer.message + 2]
    is_continued = any(message["role"] in ASSISTANT_ROLES for message in following)
    return not is_continued and not chat.text.endswith(stop_tokens(chat.tokenizer), 0, answer.end)


@Rule
def end_not_a_stop_token(chat: Chat) -> Iterator[Problem]:
    """The token that ends the assistant's turn is not among the model's stop tokens."""
    stops, answers = stop_ids(chat.tokenizer), _finished_answers(chat)
    # Some templates end a past turn with another token than the one that the model writes.
    token = end_token(chat, answers[-1]) if answers else None
    if token is None or not stops or chat.ids[token] in stops:
        return
    id, names = chat.ids[token], ", ".join(f"{quote(chat.tokenizer.id_to_token(s))} ({s})" for s in stops)
    source = "Generation stops only at" if chat.tokenizer.info.stop_ids else "The only known stop token is"
    yield Problem(
        f"The assistant's turn ends with {quote(chat.tokens[token])} ({id}). {source} {names}.",
        "The model ends its turn, but generation goes on, often with an invented next turn.",
        f"Add {id} to `eos_token_id` in generation_config.json, or pass it to `generate`.",
        single([t for answer in answers if (t := end_token(chat, answer)) is not None and chat.ids[t] == id]),
        path="tokenizer",
    )


@Rule
def generation_block_misplaced(chat: Chat) -> Iterator[Problem]:
    """transformers masks other text than a `{% generation %}` block wrote."""
    if not chat.mask_inferred and chat.origins_exact and united(chat.mask_spans) != chat.block_spans:
        yield Problem(
            "A `{% generation %}` block is inside a macro, a `set` or a filter, so transformers computes "
            "a wrong position for it.",
            "The mask, which is shown as transformers returns it, covers the wrong tokens.",
            "Move the block to the place where the text is written, around the call of the macro.",
            [chat.tokens_in(*span) for span in chat.mask_spans if span not in chat.block_spans],
            severity="error",
            lines=chat.template.generation_lines,
        )


@Rule
def token_straddles_mask(chat: Chat) -> Iterator[Problem]:
    """One token has text from both sides of the mask's edge."""
    found: dict[int, str] = {}
    for start, end in united(chat.mask_spans):
        first, last = chat.tokens_in(start, end)
        for token in {first, last - 1} if first < last else ():
            token_start, token_end = chat.encoding.offsets[token]
            outside = chat.text[token_start:start] + chat.text[end:token_end]
            if outside and chat.ids[token] not in chat.tokenizer.added.by_id:
                found[token] = outside
    if found:
        token = min(found)
        yield Problem(
            f"The token {quote(chat.tokens[token])} includes {quote(found[token])} from outside the answer.",
            "The whole token is trained on. Code that encodes the prompt and the answer apart gets other "
            "ids.",
            "Put a special token at the edge, or move the whitespace there to the side that the token joins.",
            single(sorted(found)),
            severity="note" if "".join(found.values()).isspace() else "warning",
        )
