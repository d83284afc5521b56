"""The `tokviz vocab` command."""

import sys
from itertools import islice

import click

from tokviz.analysis.vocabulary import Listing, VocabularyComparison, compare_vocabularies, vocabulary
from tokviz.analysis.vocabulary.query import Query, Span
from tokviz.analysis.vocabulary.search import parse_spans
from tokviz.cli import options, output
from tokviz.cli.destination import Destination, destination
from tokviz.errors import TokvizError, quote
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.vocabulary.overlap import id_map_csv
from tokviz.views.vocabulary.table import listing_csv
from tokviz.views.vocabulary.terminal import card_lines, comparison_lines, listing_lines

_TERMINAL_ROWS = 50
_LINES_AT_ONCE = 500


@click.command("vocab")
@options.source
@click.option("--search", "-s", default="", metavar="TEXT", help="A text, a stored form, an id or a range.")
@click.option(
    "--by",
    "mode",
    default="any",
    metavar="HOW",
    help="Search only by: text, stored, id, regex or stored-regex.",
)
@click.option("--regex", metavar="REGEX", help="Short for --search REGEX --by regex.")
@click.option("--ignore-case", "-i", is_flag=True, help="Match upper and lower case alike.")
@click.option(
    "--kind", metavar="KIND", help="Only this kind, such as word-start, continuation, digits or special."
)
@click.option("--script", metavar="SCRIPT", help="Only this script, such as Latin, Han or Emoji.")
@click.option("--length", metavar="RANGE", help="Only tokens of this length in characters: 3, 3-5 or 20-.")
@click.option("--ids", metavar="RANGE", help="Only these ids, such as 100-200.")
@click.option(
    "--list",
    "only",
    metavar="NAME",
    help="Show a ready-made list: longest, numbers, whitespace, partial, unreachable, special, bytes "
    "or other-scripts.",
)
@click.option(
    "--sort", metavar="COLUMN", help="Sort by id, token, text, bytes, length, script, kind, rank or score."
)
@click.option("--descending", is_flag=True, help="Reverse the sort.")
@click.option(
    "--limit", "-n", type=click.IntRange(0), help="Print this many rows. Default: 50 on a terminal, else all."
)
@click.option("--card", "card_id", type=int, metavar="ID", help="Show everything about one token.")
@click.option(
    "--compare", metavar="SOURCE", help="Compare with this vocabulary; with --csv, write the id map."
)
@click.option(
    "--csv",
    "csv_path",
    metavar="FILE",
    help=f"Write a CSV file (- for standard output). {CSV_NOTE}",
)
@options.as_json
def command(
    source: str,
    search: str,
    mode: str,
    regex: str | None,
    length: str | None,
    ids: str | None,
    limit: int | None,
    card_id: int | None,
    compare: str | None,
    csv_path: str | None,
    as_json: bool,
    **filters: object,
) -> None:
    """List, search or compare a vocabulary."""
    if regex is not None and search:
        raise TokvizError("Both --search and --regex were given. Give one of them.")
    csv = destination("--csv", csv_path, sources=[source, compare], as_json=as_json)
    text = options.read_text(search if regex is None else regex, None, what="--search")
    mode = mode if regex is None else "regex"
    query = Query(text, mode, length=_span(length, "--length"), ids=_span(ids, "--ids"), **filters)  # type: ignore[arg-type]
    if (query != Query()) + (card_id is not None) + (compare is not None) > 1 or (
        csv_path and card_id is not None
    ):
        raise TokvizError(
            "--card and --compare cannot be combined with each other, or with a search, filter or sort. "
            "--card also cannot be combined with --csv."
        )
    tokenizer = options.load(source)
    if compare is not None:
        _print_comparison(compare_vocabularies(tokenizer, options.load(compare)), csv, as_json)
    elif card_id is None:
        _print_rows(Listing.of(vocabulary(tokenizer).table, query), query.only, limit, csv, as_json)
    elif as_json:
        card = vocabulary(tokenizer).card(card_id)
        output.print_json({"rows": [card.row.to_dict()], "card": card.to_dict()})
    else:
        print(*card_lines(vocabulary(tokenizer).card(card_id)), sep="\n")


def _span(text: str | None, option: str) -> Span | None:
    if text is None:
        return None
    spans = parse_spans(text[:100]) or []
    if len(spans) != 1:
        raise TokvizError(f"{option} {quote(text)} is not a number or a range. Write 3, 3-5 or 20-.")
    return spans[0]


def _print_rows(
    listing: Listing, only: str | None, limit: int | None, csv: Destination | None, as_json: bool
) -> None:
    if limit is None and sys.stdout.isatty() and not (as_json or csv):
        limit = _TERMINAL_ROWS
    shown, reasons = listing[:limit], listing.table.unreachable() if only == "unreachable" else {}
    if listing.note:
        output.note(listing.note)
    if csv:
        csv.write(listing_csv(shown))
    if as_json:
        rows = [row.to_dict() | ({"reason": reasons[row.id]} if reasons else {}) for row in shown]
        counts = {"matched": len(listing), "vocab_size": len(listing.table)}
        output.print_json({**counts, "spelling": listing.spelling, "rows": rows})
    elif not csv:
        lines = listing_lines(listing, shown, reasons)
        while some := list(islice(lines, _LINES_AT_ONCE)):
            print("\n".join(some))


def _print_comparison(comparison: VocabularyComparison, csv: Destination | None, as_json: bool) -> None:
    if csv:
        csv.write(id_map_csv(comparison))
    if as_json:
        output.print_json({**comparison.summary(), "id_map": list(comparison.id_map.items())})
    elif not (csv and csv.is_stdout):
        print(*comparison_lines(comparison), sep="\n")
    if not comparison.same:
        raise SystemExit(1)
