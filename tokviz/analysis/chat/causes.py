"""The ways in which another program can turn the same messages into other ids.

Each cause takes an `Attempt` and yields changed ones. `analysis.diagnose.conversation` searches them.
"""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tokviz.analysis.chat.render import Request
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.chat.run import rendered_chat
from tokviz.analysis.chat.variables import values_to_try
from tokviz.errors import TokvizError, quote

_PLACEHOLDER = "SystemPromptPlaceholder"
_MOST_VARIABLES = 8


@dataclass(frozen=True)
class Attempt:
    """A guess at the text that the other program encoded: a chat, with edits or split into pieces."""

    chat: Chat
    #: Changes to the chat's text, as (start, end, new text).
    edits: tuple[tuple[int, int, str], ...] = ()
    #: If set, these texts are encoded one by one, in place of the chat's text.
    pieces: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        return self.pieces or (self.between(0, len(self.chat.text)),)

    def between(self, start: int, end: int) -> str:
        """Return the chat's text from `start` to `end`, after applying the edits that start in that span."""
        parts, text = [], self.chat.text
        for first, last, new in sorted(self.edits):
            if start <= first and (first < end or end == len(text)):
                parts += [text[start:first], new]
                start = last
            elif first < start < last:
                start = last
        return "".join([*parts, text[start:end]])

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "Attempt":
        return replace(self, edits=(*self.edits, *edits))

    def rendering(self, request: Request) -> Iterator["Attempt"]:
        """Render another request with the same template, and yield the result as a new attempt.

        Yield nothing if this attempt has edits, or if the template rejects the request.
        """
        if not self.edits and request.messages:
            with contextlib.suppress(TokvizError):
                yield Attempt(rendered_chat(self.chat.tokenizer, self.chat.renderer, request))


@dataclass(frozen=True)
class ChatTrial:
    """An attempt to try, and the sentences to show the user if it gives the other side's ids."""

    attempt: Attempt
    field: str
    differs: str
    here: str
    there: str


#: Takes an attempt and the decoded text of the other program's ids.
ChatCause = Callable[[Attempt, str], Iterator[ChatTrial]]


def generation_prompt(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """One side adds the generation prompt, and the other does not."""
    theirs = not start.chat.request.add_generation_prompt
    request = replace(start.chat.request, add_generation_prompt=theirs, continue_final_message=False)
    differs = f"The other side {'adds' if theirs else 'does not add'} the generation prompt."
    here, there = (f"Pass add_generation_prompt={value}." for value in (theirs, not theirs))
    for attempt in start.rendering(request):
        yield ChatTrial(attempt, "add_generation_prompt", differs, here, there)


def template_variable(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """The other side sets a variable of the template differently."""
    request = start.chat.request
    for variable in start.chat.template.variables[:_MOST_VARIABLES]:
        for value in values_to_try(variable):
            setting = f"{variable.name} to {quote(value)}"
            for attempt in start.rendering(
                replace(request, variables={**request.variables, variable.name: value})
            ):
                there = f"Do not set {setting}."
                yield ChatTrial(
                    attempt, variable.name, f"The other side sets {setting}.", f"Set {setting}.", there
                )


def system_prompt(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """The other side has no system prompt, or another one."""
    chat, there = start.chat, "Use the same system message, and the model's own template."
    rest = [message for message in chat.messages if message["role"] != "system"]
    if len(rest) < len(chat.messages):
        for attempt in start.rendering(replace(chat.request, messages=rest)):
            differs = "The other side leaves out the system message."
            yield ChatTrial(attempt, "messages[0]", differs, "Remove the system message.", there)
    for prompt in _system_prompt_in(given, start, rest):
        for attempt in start.rendering(
            replace(chat.request, messages=[{"role": "system", "content": prompt}, *rest])
        ):
            differs = f"The other side has the system prompt {quote(prompt, width=200)}."
            yield ChatTrial(attempt, "messages[0]", differs, "Give that text as the system message.", there)
    if spans := [span for span in chat.spans if span.role == "system"]:
        attempt = start.edited((span.start, span.end, "") for span in spans)
        here = "Remove the lines of the template that write the system turn."
        yield ChatTrial(attempt, "template", "The other side has no system turn.", here, there)


def _system_prompt_in(given: str, start: Attempt, rest: Sequence[dict[str, str]]) -> Iterator[str]:
    """Yield the system prompt in `given`, the other side's decoded text, if one can be found."""
    messages = [{"role": "system", "content": _PLACEHOLDER}, *rest]
    for probe in start.rendering(replace(start.chat.request, messages=messages)):
        before, found, after = probe.chat.text.partition(_PLACEHOLDER)
        # Decoding can put spaces around special tokens, so only the nearest words are searched for.
        opening, closing = (
            before[before.rfind(">") + 1 :] or before[-12:],
            after[: after.find(">") + 1] or after[:12],
        )
        if found and closing and (at := given.find(opening)) >= 0:
            prompt, closed, _ = given[at + len(opening) :].partition(closing)
            yield from [prompt] * bool(closed)


def content_trimmed(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """One side trims the whitespace around a message's content, and the other keeps it."""
    chat = start.chat
    for strip in (str.strip, str.rstrip, str.lstrip):
        messages = [
            m | {"content": strip(m["content"])} if isinstance(m.get("content"), str) else m
            for m in chat.messages
        ]
        for attempt in (
            start.rendering(replace(chat.request, messages=messages)) if messages != chat.messages else ()
        ):
            differs = "The other side trims the whitespace around each message's content."
            yield ChatTrial(attempt, "content", differs, "Strip each content.", "Pass each content as it is.")
    edits = [
        (at, at, loss.text)
        for loss in chat.losses
        if loss.kind == "trimmed" and (spans := [span for span in chat.spans if span.keys == loss.keys])
        for at in [spans[0].start if loss.start == 0 else spans[-1].end]
    ]
    if edits:
        differs = (
            "The template trims the whitespace around each message's content, and the other side keeps it."
        )
        here = "Remove the trimming from the template."
        yield ChatTrial(start.edited(edits), "template", differs, here, "Strip each content.")


def end_of_turn(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """The other side ends a turn differently: without its end token, with another one, or with one more."""
    chat, size = start.chat, len(start.chat.text)
    eos = chat.tokenizer.info.roles.get("eos_token", "")
    turns = [
        list(spans) for turn, spans in itertools.groupby(chat.spans, lambda s: s.turn) if turn is not None
    ]
    contents = [
        ([s for s in spans if s.kind == "message" and s.field != "role"], spans[-1].end) for spans in turns
    ]
    tails = [(own[-1].end, end, own[-1].role) for own, end in contents if own and own[-1].end < end]
    scopes = {
        "the last turn": tails[-1:],
        "each assistant turn": [t for t in tails if t[2] == "assistant"],
        "each turn": tails,
    }
    here, there = "End the turns in the same way in the template.", "End each turn as the template does."
    for scope, chosen in scopes.items():
        for ending in _endings(chat.text[chosen[0][0] : chosen[0][1]], eos) if chosen else ():
            differs = f"The other side ends {scope} with {quote(ending) if ending else 'nothing'}, "
            differs += f"not with {quote(chat.text[chosen[0][0] : chosen[0][1]])}."
            yield ChatTrial(
                start.edited((a, b, ending) for a, b, _ in chosen), "template", differs, here, there
            )
    if eos:
        differs = f"The other side appends {quote(eos)} to the rendered text."
        yield ChatTrial(start.edited([(size, size, eos)]), "template", differs, here, "Do not append it.")


def _endings(ending: str, eos: str) -> list[str]:
    """Return other forms of a turn's ending: `"<|end|>\\n"` gives `""`, `"<|end|>"`, `"</s>\\n"` and more."""
    marker = ending.strip()
    forms = [
        "",
        ending.rstrip(),
        ending.replace(marker, ""),
        ending.replace(marker, eos) if marker else eos + ending,
    ]
    forms += [eos, ending + "\n", ending + eos, ending.rstrip() + eos]
    return [form for form in dict.fromkeys(forms) if form != ending]


def turns_templated_apart(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """The other side applies the template to parts of the conversation, and joins the results."""
    request, count = start.chat.request, len(start.chat.messages)
    after_answers = [answer.message + 1 for answer in start.chat.answers]
    splits = {
        "each message": range(count),
        "each exchange": after_answers,
        "the prompt and the last message": [count - 1],
    }
    for unit, cuts in splits.items() if not start.edits else ():
        bounds = list(itertools.pairwise(sorted({0, *cuts, count})))
        parts = [replace(request, messages=request.messages[a:b]) for a, b in bounds]
        parts[:-1] = [
            replace(p, add_generation_prompt=False, continue_final_message=False) for p in parts[:-1]
        ]
        renderings = start.chat.renderer.render(parts)
        if len(parts) > 1 and not any(rendering.error for rendering in renderings):
            texts = tuple(rendering.text for rendering in renderings)
            differs = f"The other side applies the template to {unit} separately."
            here, there = f"Apply the template to {unit}.", "Apply the template once, to all the messages."
            for pieces in (("".join(texts),), texts):
                yield ChatTrial(replace(start, pieces=pieces), "messages", differs, here, there)


def turns_encoded_apart(start: Attempt, given: str) -> Iterator[ChatTrial]:
    """The other side encodes the rendered text in pieces, and joins their ids."""
    chat = start.chat
    turns = [next(spans).start for _, spans in itertools.groupby(chat.spans, lambda s: (s.turn, s.role))]
    contents = [edge for span in chat.spans if span.field == "content" for edge in (span.start, span.end)]
    starts = [answer.start for answer in chat.answers]
    after_answers = [next((at for at in turns if at >= answer.end), 0) for answer in chat.answers]
    splits = {
        "each turn": turns,
        "the prompt and the last answer": starts[-1:],
        "each prompt and each answer": starts + after_answers,
        "each answer and the text around it": starts + [answer.end for answer in chat.answers],
        "each content and the text around it": contents,
        "each header, content and ending": turns + contents,
    }
    before, after = _added_around(chat)
    for (unit, cuts), (first, last) in itertools.product(
        splits.items(), dict.fromkeys([("", ""), (before, after)])
    ):
        bounds = list(itertools.pairwise(sorted({0, *cuts, len(chat.text)})))
        if len(bounds) > 1 and not start.pieces:
            pieces = tuple(first + start.between(a, b) + last for a, b in bounds)
            special = ", each with special tokens" * bool(first or last)
            differs = f"The other side encodes {unit} separately{special}."
            there = "Encode the whole rendered text at once, and find the answers by their offsets."
            yield ChatTrial(
                replace(start, pieces=pieces), "messages", differs, f"Encode {unit} separately.", there
            )


def _added_around(chat: Chat) -> tuple[str, str]:
    """Return the special tokens that the tokenizer adds before and after a text."""
    probe = chat.tokenizer.encode("a")
    own = [index for index, special in enumerate(probe.special_tokens_mask) if not special] or [0]
    return "".join(probe.tokens[: own[0]]), "".join(probe.tokens[own[-1] + 1 :])


#: Two causes are applied in this order. In a tie, the earlier one comes first.
CHAT_CAUSES: dict[str, ChatCause] = {
    cause.__name__.replace("_", "-"): cause
    for cause in (
        generation_prompt,
        template_variable,
        system_prompt,
        content_trimmed,
        end_of_turn,
        turns_templated_apart,
        turns_encoded_apart,
    )
}
