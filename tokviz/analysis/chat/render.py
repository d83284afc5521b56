"""Renders conversations in the sandbox, with the steps that transformers 5 takes before and after."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.chat.template import Template
from tokviz.errors import TokvizError
from tokviz.formats.chat.conversation import Message
from tokviz.runtimes.sandbox import pool
from tokviz.runtimes.sandbox.pool import TemplateError

#: The keys of a message's reasoning. transformers copies the first one that is set to the first two.
REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")
#: What transformers appends to the final message to find its end. A template sees it, so ours is the same.
_END_TAG = "CONTINUE_FINAL_MESSAGE_TAG "


@dataclass(frozen=True)
class Request:
    """The arguments of one call of `apply_chat_template`. `variables` include the special tokens."""

    messages: Sequence[Message]
    tools: list[dict[str, Any]] | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    add_generation_prompt: bool = False
    #: True, or the name of the field to continue.
    continue_final_message: bool | str = False


@dataclass(frozen=True)
class Rendering:
    """The text of one request, or the error that the template gave instead."""

    text: str = ""
    error: TokvizError | None = None
    #: The spans of the generation blocks, as transformers computes them.
    blocks: Sequence[Sequence[int]] = ()
    #: If traced: the fields of each `sandbox.traced.Run`, and the path of each input.
    runs: Sequence[Sequence[int]] = ()
    paths: Sequence[Sequence[str | int]] = ()
    exact: bool = True


@dataclass(frozen=True)
class Renderer:
    """Renders one template in the sandbox. Its time is fixed, so all renderings show the same date."""

    template: Template
    now: float = field(default_factory=time.time)

    def render(self, requests: Sequence[Request], *, trace: bool = False) -> list[Rendering]:
        """Return a `Rendering` for each request. With `trace`, each also records its characters' origins.

        A request that fails has the error in its result. TemplateError is raised only if a limit is exceeded.
        """
        jobs = [_variables(request, self.template) for request in requests]
        message = {"op": "render", "template": self.template.text, "jobs": jobs, "now": self.now}
        reply = pool.ask(message | {"trace": trace})
        if "error" in reply:
            raise TemplateError(**reply["error"])
        return [
            _finished(result, request) for result, request in zip(reply["results"], requests, strict=True)
        ]

    def render_one(self, request: Request, *, trace: bool = False) -> Rendering:
        """Render one request, or raise its error."""
        [rendering] = self.render([request], trace=trace)
        if rendering.error:
            raise rendering.error
        return rendering


def reasoning_field(message: Message) -> str | None:
    """Return the key from which transformers takes the message's reasoning, or None if it has none."""
    return next((key for key in REASONING_FIELDS if message.get(key) is not None), None)


def _variables(request: Request, template: Template) -> dict[str, Any]:
    messages = [_normalized(message) for message in request.messages]
    if request.continue_final_message:
        messages[-1] = _with_end_tag(messages[-1], _continued_field(request), template)
    return {
        "documents": None,
        **request.variables,
        "messages": messages,
        "tools": request.tools,
        "add_generation_prompt": request.add_generation_prompt,
    }


def _normalized(message: Message) -> Message:
    if None in message.values():
        message = {key: value for key, value in message.items() if value is not None}
    if message.keys().isdisjoint(REASONING_FIELDS):
        return message
    reasoning = message[reasoning_field(message) or ""]
    return {"thinking": reasoning, **message, "reasoning_content": reasoning}


def _continued_field(request: Request) -> str:
    return request.continue_final_message if isinstance(request.continue_final_message, str) else "content"


def _with_end_tag(message: Message, name: str, template: Template) -> Message:
    value = message.get(name)
    names = (
        [key for key in REASONING_FIELDS if message.get(key) == value] if name in REASONING_FIELDS else [name]
    )
    if _last_text(value) is None:
        raise TokvizError(
            f"The final message has no text in `{name}` to continue. Add some, or do not continue it."
        )
    if not any(key in template.text for key in names):
        raise TokvizError(
            f"The chat template never reads `{name}`, so it cannot be continued. Choose another field."
        )
    if not isinstance(value, list):
        return message | dict.fromkeys(names, f"{value}{_END_TAG}")
    last = max(index for index, part in enumerate(value) if isinstance(part, dict) and "text" in part)
    tagged = value[last] | {"text": value[last]["text"] + _END_TAG}
    return message | {name: [*value[:last], tagged, *value[last + 1 :]]}


def _last_text(value: Any) -> str | None:
    if isinstance(value, list):
        value = next(
            (part["text"] for part in reversed(value) if isinstance(part, dict) and "text" in part), None
        )
    return value if isinstance(value, str) else None


def _finished(result: dict[str, Any], request: Request) -> Rendering:
    if "error" in result:
        return Rendering(error=TemplateError(**result["error"]))
    if not request.continue_final_message:
        return Rendering(**result)
    text = result["text"]
    continued = _last_text(_normalized(request.messages[-1])[_continued_field(request)]) or ""
    end = text.rfind(_END_TAG.strip())
    if end < 0 or continued.strip() not in text:
        problem = "The chat template drops or changes part of the final message, so it cannot be continued."
        return Rendering(error=TokvizError(f"{problem} Change that message, or do not continue it."))
    # If the template trimmed the space of the tag, it would also have trimmed the end of the message.
    return Rendering(
        **result | {"text": text[:end] if text.startswith(_END_TAG, end) else text[:end].rstrip()}
    )
