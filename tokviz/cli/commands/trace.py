"""`tokviz trace`."""

import click

from tokviz.cli import options, output
from tokviz.cli.commands.encode import fields, note_length_settings
from tokviz.cli.commands.explain import Explaining
from tokviz.engine.trace import Step


@click.command("trace")
@options.source
@options.text
@options.encoding
@options.edits
@options.readable
@click.option(
    "--all", "show_all", is_flag=True, help="Show all of a long text at each step, not only its start."
)
@click.option("--explain", is_flag=True, help="Show how the model cut every word, not only one.")
@click.option("--word", metavar="TEXT", help="Explain this part of the text, and why it is not one token.")
@click.option("--html", metavar="OUT", help="Write the trace as one HTML file that works offline.")
@options.as_json
def command(
    source: str,
    text: str | None,
    file: str | None,
    pair: str | None,
    pre_split: bool,
    special_tokens: bool,
    edits: tuple[str, ...],
    readable: bool,
    show_all: bool,
    explain: bool,
    word: str | None,
    html: str | None,
    as_json: bool,
) -> None:
    """Show every step from a text to its ids, and back."""
    tokenizer = options.load(source, edits)
    texts = options.inputs(options.read_text(text, file), pair, pre_split)
    trace = tokenizer.trace(*texts, add_special_tokens=special_tokens)
    note_length_settings(tokenizer, edits)
    explaining = Explaining.of(trace, every_word=explain, word=word)
    if html is not None:
        from tokviz.views.trace.view import export_page

        output.write_file(html, export_page(trace))
        output.note(f"Wrote {html}.")
    if as_json:
        steps = [_step_fields(step) for step in trace.steps]
        result = {"steps": steps, "encoding": fields(trace.encoding), "decoded": trace.decoded}
        output.print_json(result | explaining.fields())
    elif html is None:
        from tokviz.views.core.terminal import trace_view

        console = output.console()
        console.print(trace_view(trace, width=console.width, readable=readable, whole=show_all), crop=False)
        explaining.print(whole=show_all)
    if trace.steps[-1].error:
        raise SystemExit(1)


def _step_fields(step: Step) -> dict[str, object]:
    about = {
        name: getattr(step, name) for name in ("stage", "component", "path", "summary", "changed", "error")
    }
    names = ("text", "span", "sequence", "id", "word_id")
    return {**about, "pieces": [{name: getattr(piece, name) for name in names} for piece in step.pieces]}
