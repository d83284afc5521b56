"""The `tokviz trace` command."""

import click

from tokviz.analysis.explain.span import TracedSpan
from tokviz.cli import options, output
from tokviz.cli.destination import destination
from tokviz.errors import TokvizError, quote
from tokviz.views.explain.words import ExplainedWords
from tokviz.views.trace.json import trace_fields
from tokviz.views.trace.terminal import trace_text
from tokviz.views.trace.view import export_page


@click.command("trace")
@options.source
@options.text
@options.encoding
@options.edits
@options.readable
@click.option(
    "--all", "show_all", is_flag=True, help="Show all of a long text at each step, not only its start."
)
@click.option("--explain", is_flag=True, help="Show how the model split every word, not only one.")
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
    page = destination("--html", html, sources=[source], files=[file], as_json=as_json)
    tokenizer = options.load(source, edits)
    texts = options.inputs(options.read_text(text, file), pair, pre_split)
    trace = tokenizer.trace(*texts, add_special_tokens=special_tokens)
    options.note_length_settings(tokenizer, edits)
    span = None if word is None else TracedSpan.find(trace, word)
    if word is not None and span is None:
        raise TokvizError(f"--word {quote(word)} is not in the text. Give a part of it, as it is written.")
    explained = ExplainedWords.of(trace, every_word=explain, span=span)
    if page:
        page.write(export_page(trace).encode())
        if not page.is_stdout:
            output.note(f"Wrote {html}.")
    if as_json:
        output.print_json(trace_fields(trace) | explained.fields())
    elif html is None:
        console = output.console()
        console.print(trace_text(trace, width=console.width, readable=readable, whole=show_all), crop=False)
        output.print_sections(explained.sections(whole=show_all), indent=4)
    if trace.steps[-1].error:
        raise SystemExit(1)
