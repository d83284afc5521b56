"""`tokviz diff`."""

from collections.abc import Iterator

import click

import tokviz
from tokviz.analysis.diff import Blame, Case, ConfigDifference, Diff
from tokviz.cli import options, output
from tokviz.errors import quote


@click.command("diff")
@click.argument("a")
@click.argument("b")
@click.argument("text", required=False)
@click.option("--file", "-f", metavar="FILE", help="Take the text from this UTF-8 file; - is standard input.")
@options.encoding
@options.as_json
def command(
    a: str,
    b: str,
    text: str | None,
    file: str | None,
    pair: str | None,
    pre_split: bool,
    special_tokens: bool,
    as_json: bool,
) -> None:
    """Show how two tokenizers differ, and why.

    With a text, names the component responsible for the difference on it. It also searches for a short text
    on which they disagree.
    """
    given = None if text is None and file is None else options.read_text(text, file)
    texts = (None, None) if given is None else options.inputs(given, pair, pre_split)
    diff = tokviz.diff(options.load(a), options.load(b), *texts, add_special_tokens=special_tokens)
    if as_json:
        output.print_json(_fields(diff))
    else:
        _print(diff)
    if diff.config or diff.blame or diff.counterexample is not None:
        raise SystemExit(1)


def _print(diff: Diff) -> None:
    from tokviz.views.core.terminal import literal
    from tokviz.views.diff.view import proof_lines
    from tokviz.views.vocabulary.terminal import comparison_lines

    sections = {"Settings": _config_lines(diff.config), "Vocabulary": comparison_lines(diff.vocabulary)}
    if diff.case:
        sections["This text"] = proof_lines(diff, diff.case, diff.blame)
    if diff.counterexample is None:
        sections["Counterexample"] = iter([diff.search.message])
    else:
        lines = proof_lines(diff, Case(diff.counterexample), diff.counterexample_blame)
        sections[f"Counterexample: {quote(diff.counterexample, width=300)}"] = lines
    console = output.console()
    console.print(literal(f"A: {diff.a.name}\nB: {diff.b.name}"), soft_wrap=True)
    for title, body in sections.items():
        console.print(f"\n{literal(title)}", style="bold", soft_wrap=True)
        for line in body:
            console.print(literal(f"  {line}".rstrip()), soft_wrap=True)


def _config_lines(differences: list[ConfigDifference]) -> Iterator[str]:
    if not differences:
        yield "No difference in meaning."
    for difference in differences:
        yield from (
            f"{difference.path}: {difference.subject}",
            f"  A: {difference.a}",
            f"  B: {difference.b}",
        )


def _fields(diff: Diff) -> dict[str, object]:
    return {
        "config": list(map(_difference, diff.config)),
        "vocabulary": diff.vocabulary.summary(),
        "counterexample": diff.counterexample,
        "search": diff.search.message,
        "blame": _blame(diff.blame) if diff.blame else None,
    }


def _difference(difference: ConfigDifference) -> dict[str, str]:
    return {name: getattr(difference, name) for name in ("stage", "path", "subject", "a", "b")}


def _blame(blame: Blame) -> dict[str, object]:
    fields = {name: getattr(blame, name) for name in ("aspect", "stages", "library_version", "message")}
    return fields | {"setting": _difference(blame.setting) if blame.setting else None}
