"""The options of the commands that render conversations."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from tokviz import Tokenizer
from tokviz.analysis.chat import Chat, chat
from tokviz.analysis.chat.run import chat_bundle
from tokviz.analysis.stats.run import opened_corpora
from tokviz.cli import options
from tokviz.errors import TokvizError, quote
from tokviz.formats.chat.conversation import Conversation, parse_conversation
from tokviz.formats.chat.rows import conversation_at
from tokviz.formats.sources.files import read_file

_F = TypeVar("_F", bound=Callable[..., Any])


def template(command: _F) -> _F:
    """Add the options `--template` and `--var` to a command, as `template` and `assignments`."""
    variable = "Set a variable of the chat template, such as enable_thinking=false. Can be repeated."
    about = "A chat template's file or name. Ours are chatml and plain. Default: the model's own."
    command = click.option("--var", "assignments", multiple=True, metavar="NAME=VALUE", help=variable)(
        command
    )
    return click.option("--template", metavar="FILE", help=about)(command)


def load(source: str, template: str | None) -> Tokenizer:
    """Load a tokenizer for chat, and print its notices.

    `template` is not read. It only says that the user gave a template, so that the source needs none.
    """
    return options.load_bundle(chat_bundle(options.open_files(source), has_template=template is not None))


def rendered(
    source: str,
    file: str,
    edits: Sequence[str],
    *,
    template: str | None,
    assignments: Sequence[str],
    add_generation_prompt: bool,
) -> Chat:
    """Read the conversation in a file, apply `--set` to the tokenizer, and return the rendered `Chat`."""
    conversation, tokenizer = read_conversation_file(file), load(source, template)
    for edit in edits:
        tokenizer = tokenizer.edit(*options.parse_edit(edit))
    return chat(
        tokenizer,
        conversation,
        add_generation_prompt=add_generation_prompt,
        template=read_template(template),
        variables=read_variables(assignments),
    )


def read_template(template: str | None) -> Path | str | None:
    """Return the value of `--template` as a `Path`, or unchanged if it is a template's name or text."""
    if template is None or "{{" in template or "{%" in template:
        return template
    return Path(template) if os.path.isfile(template) or {".", "/", os.sep} & set(template) else template


def read_variables(assignments: Sequence[str]) -> dict[str, Any]:
    variables = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise TokvizError(
                f"--var {quote(assignment)} has no value. Write NAME=VALUE, as in enable_thinking=false."
            )
        variables[name] = options.parse_value(value, "--var", name)
    return variables


def read_conversation_file(file: str, row: int | None = None) -> Conversation:
    """Return the conversation in a file or in standard input (`-`), or in one row of a dataset."""
    if row is None:
        data = options.read_text(None, file).encode() if file == "-" else read_file(file).data
        return parse_conversation(data, name="Standard input" if file == "-" else file)
    with opened_corpora(file, None, skip_bad_rows=True, format="jsonl" if file == "-" else None) as [corpus]:
        return conversation_at(corpus, row)
