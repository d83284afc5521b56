"""Renders a conversation, encodes it, and checks the result."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tokviz import limits
from tokviz.analysis.chat.findings import find_problems
from tokviz.analysis.chat.markers import shared_length
from tokviz.analysis.chat.mask import ASSISTANT_ROLES, infer_answers, token_mask
from tokviz.analysis.chat.origins import block_spans, find_losses, find_spans
from tokviz.analysis.chat.render import Renderer, Rendering, Request
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.chat.special_tokens import stop_tokens
from tokviz.analysis.chat.template import choose_template
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.chat.conversation import (
    Conversation,
    plain_data,
    read_conversation,
    read_tools,
    read_variables,
)
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.model_info import read_model_info
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import load, open_source
from tokviz.runtimes.table import readable_files

Messages = Sequence[Any] | Mapping[str, Any] | Conversation


def chat(
    source: Tokenizer | Source,
    messages: Messages,
    *,
    tools: Sequence[Mapping[str, Any]] | None = None,
    template: str | os.PathLike[str] | None = None,
    add_generation_prompt: bool = False,
    continue_final_message: bool | str = False,
    variables: Mapping[str, Any] | None = None,
) -> Chat:
    """Return the text, ids, mask and labels of a conversation, with the origin of each span and the problems.

    `messages` is a list in OpenAI's or ShareGPT's shape, or a dataset's row. `template` is a template's text
    or name; the default is the model's own. `variables` are the template's own, such as `enable_thinking`.
    A folder or a Hub id is read as transformers reads it, unless the source names a runtime.
    """
    tokenizer = chat_tokenizer(source, has_template=template is not None)
    conversation = messages if isinstance(messages, Conversation) else read_conversation(plain_data(messages))
    if tools is not None:
        conversation = replace(conversation, tools=read_tools(plain_data(tools)))
    if add_generation_prompt and continue_final_message:
        raise TokvizError(
            "`add_generation_prompt` starts a new message, and `continue_final_message` continues the "
            "last one. Choose one of them."
        )
    request = replace(
        request_for(tokenizer, conversation, variables),
        add_generation_prompt=bool(add_generation_prompt),
        continue_final_message=continue_final_message,
    )
    renderer = Renderer(choose_template(tokenizer, template, has_tools=request.tools is not None))
    result = rendered_chat(tokenizer, renderer, request)
    return replace(result, findings=find_problems(result))


def chat_tokenizer(source: Tokenizer | Source, *, has_template: bool = False) -> Tokenizer:
    """Return the tokenizer whose ids `apply_chat_template` gives, without truncation and padding."""
    if isinstance(source, Tokenizer):
        return source.without_length_limits()
    return load(chat_bundle(open_source(source), has_template=has_template)).without_length_limits()


def chat_bundle(bundle: Bundle, *, has_template: bool = False) -> Bundle:
    """Return the bundle with the runtime set to transformers, which is what renders chat templates.

    The bundle is unchanged if the user chose a runtime, if it is not a folder that transformers reads, or if
    there is no template. `has_template` says that the user gave one.
    """
    is_model = "tokenizer_config.json" in bundle.files and "transformers" in readable_files(bundle)
    if is_model and not bundle.reading.runtime and (has_template or read_model_info(bundle).chat_templates):
        return bundle.read_as(runtime="transformers")
    return bundle


def request_for(
    tokenizer: Tokenizer, conversation: Conversation, variables: Mapping[str, Any] | None
) -> Request:
    """Return the `Request` that renders a conversation.

    `variables` override both the conversation's own variables and special tokens such as `bos_token`.
    """
    given = conversation.variables | (read_variables(plain_data(variables)) if variables else {})
    return Request(conversation.messages, conversation.tools, {**tokenizer.info.roles, **given})


def rendered_chat(tokenizer: Tokenizer, renderer: Renderer, request: Request) -> Chat:
    """Render and encode a request, and return the `Chat`. The checks are not run, so it has no findings."""
    rendering = renderer.render_one(request, trace=True)
    text = rendering.text
    if len(text) > limits.MAX_CHAT_CHARS:
        raise LimitError(
            f"The rendered conversation has {len(text):,} characters, but the limit is "
            f"{limits.MAX_CHAT_CHARS:,}. Shorten it."
        )
    prompt, prompt_start = _generation_prompt(renderer, request, rendering)
    spans = find_spans(rendering, request, prompt_start)
    answers = tuple(infer_answers(text, spans, prompt, stop_tokens(tokenizer)))
    is_inferred = not renderer.template.generation_lines
    masked = [(a.start, a.end) for a in answers] if is_inferred else rendering.blocks
    encoding = tokenizer.encode(text, add_special_tokens=False)
    return Chat(
        text=text,
        encoding=encoding,
        assistant_mask=token_mask(encoding.offsets, masked),
        mask_inferred=is_inferred,
        mask_spans=tuple((min(start, len(text)), min(end, len(text))) for start, end in masked),
        spans=spans,
        origins_exact=rendering.exact,
        losses=find_losses(spans, request),
        answers=answers,
        block_spans=block_spans(rendering),
        request=request,
        renderer=renderer,
    )


def _generation_prompt(renderer: Renderer, request: Request, rendering: Rendering) -> tuple[str, int]:
    """Return the template's generation prompt, and the position at which it starts in this rendering.

    The prompt is the text that `add_generation_prompt` adds before the first answer.
    """
    roles = [message["role"] for message in request.messages]
    first = next((index for index, role in enumerate(roles) if index and role in ASSISTANT_ROLES), len(roles))
    question = replace(request, messages=request.messages[:first], continue_final_message=False)
    requests = [replace(question, add_generation_prompt=added) for added in (False, True)]
    if request.add_generation_prompt:
        requests.append(replace(request, add_generation_prompt=False))
    bare, prompted, *whole = renderer.render(requests)
    prompt = "" if bare.error else prompted.text[shared_length(bare.text, prompted.text) :]
    if not whole or whole[0].error:
        return prompt, len(rendering.text)
    start = shared_length(whole[0].text, rendering.text)
    is_rewritten = len(rendering.text) - start > len(prompt) and rendering.text.endswith(prompt)
    return prompt, len(rendering.text) - len(prompt) if is_rewritten else start
