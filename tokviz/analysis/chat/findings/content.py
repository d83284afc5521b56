"""Checks of the template's markers, and of what happens to the messages' text."""

from collections import defaultdict
from collections.abc import Iterator

from tokviz.analysis.chat.findings.rule import Problem, Rule, single
from tokviz.analysis.chat.markers import MARKER, has_bars
from tokviz.analysis.chat.origins import united
from tokviz.analysis.chat.render import REASONING_FIELDS
from tokviz.analysis.chat.result import Chat, Loss, Range
from tokviz.errors import counted, quote
from tokviz.formats.json.paths import value_at
from tokviz.formats.json.schema import closest


@Rule
def marker_not_a_token(chat: Chat) -> Iterator[Problem]:
    """A marker of the template is not one token of this vocabulary."""
    split: dict[str, list[Range]] = defaultdict(list)
    serious = set()
    own = [(s.start, s.end) for s in chat.spans if s.field == "role" or s.kind not in ("message", "tool")]
    edges = {answer.end for answer in chat.answers} | {s.start for s in chat.spans[:1]}
    for start, end in united(own):
        for match in MARKER.finditer(chat.text, start, end):
            first, last = chat.tokens_in(*match.span())
            ids = chat.ids[first:last]
            if chat.tokenizer.token_to_id(match[0]) not in ids and (
                len(ids) != 1 or chat.tokenizer.unk_id in ids
            ):
                split[match[0]].append((first, last))
                if has_bars(match[0]) or (match[0][0] == "<" and edges & {*match.span()}):
                    serious.add(match[0])
    for is_serious in (True, False):
        if markers := [marker for marker in split if (marker in serious) == is_serious]:
            first, last = split[markers[0]][0]
            others = f" The same is true of {quote(markers[1:], width=120)}." if markers[1:] else ""
            yield Problem(
                f"The marker {quote(markers[0])} is not one token of this vocabulary. It becomes "
                f"{quote(chat.tokens[first:last], width=100)}.{others}",
                "That is right if the model was trained so. Otherwise the template is another model's, "
                "or the token was never added.",
                "Use this model's own template, or add the marker as a special token and resize the "
                "embeddings.",
                [tokens for marker in markers for tokens in split[marker]],
                severity="warning" if is_serious else "note",
            )


@Rule
def special_token_unset(chat: Chat) -> Iterator[Problem]:
    """The template reads a special token that the model's files do not name."""
    for variable in chat.template.special_tokens:
        if variable.name not in chat.request.variables:
            yield Problem(
                f"The template reads `{variable.name}`, but this model has none.",
                "Jinja writes nothing in its place.",
                f"Load the model's whole folder, or set the variable `{variable.name}`.",
                severity="warning" if variable.name == "eos_token" else "note",
                lines=variable.lines,
            )


@Rule
def special_token_in_content(chat: Chat) -> Iterator[Problem]:
    """The text of a message or a tool contains a special token."""
    added = chat.tokenizer.added.by_id
    found: dict[str, list[int]] = defaultdict(list)
    for token, id in enumerate(chat.ids):
        if id in added and added[id].special:
            start, end = chat.encoding.offsets[token]
            at = chat.text.find(added[id].content, start, end)  # an unknown character is not the text `<unk>`
            spans = chat.spans_in(at, at + len(added[id].content)) if at >= 0 else ()
            if given := [s for s in spans if s.kind in ("message", "tool") and s.field != "role"]:
                found[given[0].path].append(token)
    for path, tokens in found.items():
        yield Problem(
            f"The text contains {quote(chat.tokens[tokens[0]])}, which becomes the special token "
            f"{chat.ids[tokens[0]]}.",
            "The model cannot tell it from the template's own, so a message can end its turn or forge "
            "another.",
            "Remove it from the text. If the messages were templated already, template them only once.",
            single(tokens),
            path=path,
        )


def _dropped(chat: Chat, collection: str) -> list[Loss]:
    return [loss for loss in chat.losses if loss.keys[0] == collection and loss.kind == "dropped"]


def _is_essential(loss: Loss) -> bool:
    """Return whether lost text is a message's whole content or a tool call's name, and not reasoning."""
    is_reasoning = loss.keys[2] in REASONING_FIELDS or loss.keys[-1] == "thinking"
    return loss.whole and not is_reasoning and (loss.keys[2] == "content" or loss.keys[-1] == "name")


@Rule
def message_dropped(chat: Chat) -> Iterator[Problem]:
    """The template silently drops the content or the tool call of a message."""
    groups: dict[tuple[str, str | int], list[Loss]] = defaultdict(list)
    for loss in filter(_is_essential, _dropped(chat, "messages")):
        groups[chat.request.messages[int(loss.keys[1])]["role"], loss.keys[2]].append(loss)
    for (role, name), losses in groups.items():
        yield Problem(
            f"The template does not write `{name}` of this {quote(role)} message: {quote(losses[0].text)}.",
            "The model never sees it, and no error is raised.",
            "Move the text to a role and a form that the template handles, or use another template.",
            path=losses[0].path,
            messages=sorted({int(loss.keys[1]) for loss in losses}),
        )


@Rule
def tool_dropped(chat: Chat) -> Iterator[Problem]:
    """The template silently drops a tool's definition."""
    written = {span.tool for span in chat.spans}
    tools = {index: tool for index, tool in enumerate(chat.tools or ()) if index not in written}
    if tools:
        names = [value_at(tool, ("function", "name")) or tool.get("name") for tool in tools.values()]
        yield Problem(
            f"The template does not write {counted(len(tools), 'tool')}: {quote(names)}.",
            "The model does not know that it can call them, and no error is raised.",
            "Use a template that reads `tools`, or describe the tools in the system message.",
            path=f"tools[{min(tools)}]",
        )


@Rule
def text_dropped(chat: Chat) -> Iterator[Problem]:
    """The template drops a message's reasoning, or a part of its text."""
    losses = [
        loss
        for loss in _dropped(chat, "messages")
        if not _is_essential(loss)
        and MARKER.sub("", loss.text).strip()  # a template may write `<think>` itself
    ]
    if losses:
        yield Problem(
            f"The template does not write {quote(losses[0].text)}.",
            "The model does not see this text, and is not trained on it. Many templates drop past "
            "reasoning on purpose.",
            "To train on it, end the row at this message, or use a template that keeps it.",
            severity="note",
            path=losses[0].path,
            messages=sorted({int(loss.keys[1]) for loss in losses}),
        )


@Rule
def value_written_as_code(chat: Chat) -> Iterator[Problem]:
    """Content parts are written as a Python list, or a tool call's arguments are encoded as JSON twice."""
    for span in chat.spans:
        value = value_at({"messages": chat.request.messages}, span.keys) if span.kind == "message" else None
        if (
            span.keys[2:] == ("content",)
            and isinstance(value, list)
            and chat.text.startswith("[{'", span.start)
        ):
            problem = "The template expects a string, so it writes the list of content parts as Python code."
            fix = "Give the content as one string."
        elif (
            span.keys[-1:] == ("arguments",)
            and isinstance(value, str)
            and chat.text.startswith('{\\"', span.start)
        ):
            problem = (
                "The arguments are a string of JSON, and the template encodes that string as JSON again."
            )
            fix = "Give the arguments as an object: `json.loads(arguments)`."
        else:
            continue
        effect = "The model reads quotes and brackets that it did not see in training."
        yield Problem(problem, effect, fix, [chat.tokens_in(span.start, span.end)], path=span.path)


@Rule
def variable_unused(chat: Chat) -> Iterator[Problem]:
    """A variable is set that the template never reads."""
    read = [variable.name for variable in (*chat.template.variables, *chat.template.special_tokens)]
    read += ["documents"] * ("documents" in chat.template.text)
    for name in chat.request.variables:
        if name not in chat.tokenizer.info.roles and name not in read:
            meant = closest(name, read)
            yield Problem(
                f"The variable {quote(name)} is set, but the template never reads it.",
                "It changes nothing, and no error is raised.",
                f"Did you mean {quote(meant)}?" if meant else "Remove it, or use a template that reads it.",
                path="variables",
            )
