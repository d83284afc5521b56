"""A chat template: where it comes from, and which variables it reads."""

import functools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokviz import limits
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.sources.files import read_file
from tokviz.formats.sources.samples import app_folder
from tokviz.formats.text import decode_text
from tokviz.runtimes.sandbox import pool

#: The templates that come with tokviz, by name.
OWN_TEMPLATES = {
    "chatml": "ChatML, with a default system prompt, tools, reasoning and a generation block",
    "plain": "Plain text with User: and Assistant:, which needs no special token but the model's own",
}
#: The variables that `apply_chat_template` has arguments for.
STANDARD_VARIABLES = ("messages", "tools", "documents", "add_generation_prompt")
_ROLES = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))


class NoTemplateError(TokvizError):
    """The error for a model with no chat template, or none of that name. `choices` has the valid names."""

    def __init__(self, message: str, choices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.choices = choices


@dataclass(frozen=True)
class Variable:
    """A variable that a template reads from its caller, such as `enable_thinking`."""

    name: str
    #: The template lines that mention it, counted from 1.
    lines: tuple[int, ...]
    #: The constants that the template compares it with or uses as its default.
    values: tuple[Any, ...]


@dataclass(frozen=True)
class Template:
    """A chat template that has no syntax error, and the variables that it reads. Lines count from 1."""

    text: str = field(repr=False)
    #: The model's name for it, such as "default", or the name of one of ours, or "custom" for a given text.
    name: str
    #: The template's own variables. Special tokens and `STANDARD_VARIABLES` are not listed.
    variables: tuple[Variable, ...]
    #: The lines on which a `{% generation %}` block starts.
    generation_lines: tuple[int, ...]
    #: The special tokens that the template reads, such as `bos_token`.
    special_tokens: tuple[Variable, ...]


def own_template(name: str) -> str:
    """Return the text of a template that comes with tokviz, such as "chatml"."""
    return (app_folder() / "sample_configs" / "chat" / f"{name}.jinja").read_text(encoding="utf-8")


def template_choices(tokenizer: Tokenizer) -> tuple[str, ...]:
    """Return the names of the available chat templates: the model's own, then those of tokviz."""
    return tuple(dict.fromkeys([*tokenizer.info.chat_templates, *OWN_TEMPLATES]))


def template_text(tokenizer: Tokenizer, given: str | None, *, has_tools: bool = False) -> tuple[str, str]:
    """Return the name and the text of a template, without running it. `given` is a text, a name or None."""
    named, choices = tokenizer.info.chat_templates, template_choices(tokenizer)
    name = given if given is not None else "tool_use" if has_tools and "tool_use" in named else "default"
    if name in choices:
        return name, named[name] if name in named else own_template(name)
    if given is not None and ("{{" in given or "{%" in given):
        return "custom", given
    problem = (
        f"{quote(given)} is neither Jinja nor the name of a template"
        if given is not None
        else f"{tokenizer.name or 'The tokenizer'} has no {'default ' * bool(named)}chat template"
    )
    raise NoTemplateError(f"{problem}. Give a template's text, or choose {' or '.join(choices)}.", choices)


def choose_template(
    tokenizer: Tokenizer, given: str | os.PathLike[str] | None, *, has_tools: bool = False
) -> Template:
    """Return the template that transformers would choose. Only a path object is read as a file."""
    if isinstance(given, os.PathLike):
        return compiled(Path(given).name, decode_text(read_file(given).data, os.fspath(given))[0])
    if not isinstance(given, str | None):
        raise TokvizError(f"`template` must be a template's text or name, but is {quote(given)}.")
    return compiled(*template_text(tokenizer, given, has_tools=has_tools))


@functools.lru_cache(maxsize=32)
def compiled(name: str, text: str) -> Template:
    """Compile a template in the sandbox. Raise TemplateError if it has a syntax error."""
    if len(text) > limits.MAX_TEMPLATE_CHARS:
        raise LimitError(
            f"The chat template has {len(text):,} characters, but the limit is "
            f"{limits.MAX_TEMPLATE_CHARS:,}. "
            "Check that it is the right file."
        )
    reply = pool.ask({"op": "describe", "template": text})
    if "error" in reply:
        raise pool.TemplateError(**reply["error"])
    found = [Variable(v["name"], tuple(v["lines"]), tuple(v["values"])) for v in reply["variables"]]
    return Template(
        text,
        name,
        variables=tuple(v for v in found if v.name not in STANDARD_VARIABLES + _ROLES),
        generation_lines=tuple(reply["generation_lines"]),
        special_tokens=tuple(v for v in found if v.name in _ROLES),
    )
