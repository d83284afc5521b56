"""The `tokviz chat` command."""

from typing import Any

import click

from tokviz.analysis.chat import chat, check_response_marker, compare_chats, compare_labels, variable_effects
from tokviz.cli import chat_options, options, output
from tokviz.errors import TokvizError
from tokviz.views.chat import json as fields
from tokviz.views.chat import terminal


@click.command("chat")
@options.source
@click.argument("messages_file", metavar="MESSAGES_FILE")
@chat_options.template
@click.option("--row", type=click.IntRange(1), metavar="N", help="Take this line or row of a dataset.")
@click.option("--add-generation-prompt", is_flag=True, help="End with the start of the assistant's turn.")
@click.option("--continue-final-message", is_flag=True, help="Leave the last message open.")
@click.option("--origins", is_flag=True, help="List the template line or the message of each span.")
@click.option("--response-marker", metavar="TEXT", help="Check that this marker's ids occur.")
@click.option("--other", metavar="SOURCE", help="Compare with this model.")
@click.option("--other-template", metavar="FILE", help="Compare with this template.")
@options.readable
@options.as_json
def command(
    source: str,
    messages_file: str,
    template: str | None,
    assignments: tuple[str, ...],
    row: int | None,
    origins: bool,
    response_marker: str | None,
    other: str | None,
    other_template: str | None,
    readable: bool,
    as_json: bool,
    **ending: Any,
) -> None:
    """Show the text, ids and labels of a conversation, and what is wrong.

    MESSAGES_FILE is JSON in OpenAI's or ShareGPT's shape, or - for standard input. If it also has `input_ids`
    and `labels`, they are compared with ours. The exit status is 1 if there is an error, a warning or a
    difference.
    """
    conversation = chat_options.read_conversation_file(messages_file, row)
    if conversation.labels is not None and conversation.input_ids is None:
        raise TokvizError(f"{messages_file} has `labels` but no `input_ids`. Give both, or neither.")
    settings = {"variables": chat_options.read_variables(assignments), **ending}
    tokenizer = chat_options.load(source, template or other_template)
    result = chat(tokenizer, conversation, template=chat_options.read_template(template), **settings)
    labels = marker = comparison = None
    if conversation.input_ids is not None:
        labels = compare_labels(result, conversation.input_ids, conversation.labels)
    if response_marker is not None:
        marker = check_response_marker(result, response_marker)
    if other or other_template:
        second = chat_options.load(other, other_template) if other else tokenizer
        chosen = chat_options.read_template(other_template)
        comparison = compare_chats(result, chat(second, conversation, template=chosen, **settings))
    effects = variable_effects(result)
    if as_json:
        output.print_json(
            fields.chat_fields(result) | fields.check_fields(effects, labels, marker, comparison)
        )
    else:
        console = output.console()
        console.print(terminal.chat_text(result, width=console.width, readable=readable), crop=False)
        for section in terminal.sections(result, effects, labels, marker, comparison, origins=origins):
            console.print(section, soft_wrap=True)
    problems = result.findings.of("error", "warning") or (labels and labels.findings.of("error", "warning"))
    if problems or (marker and not marker.found) or (comparison and not comparison.same):
        raise SystemExit(1)
