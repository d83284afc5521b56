"""Formats a vocabulary's rows, a token's card and a comparison as lines of terminal text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.cells import cell_len

from tokviz.analysis.vocabulary.card import Card
from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.overlap import GROUPS, VocabularyComparison
from tokviz.analysis.vocabulary.table import Row
from tokviz.views.core.marks import visible, visible_bytes
from tokviz.views.core.terminal import literal

#: A longer cell is printed whole, but the column is not widened for it.
_WIDEST = 24
_HEX_BYTES = 6
_SCRIPTS_SHOWN = 12


def listing_lines(listing: Listing, shown: Listing, reasons: Mapping[int, str]) -> Iterator[str]:
    table = listing.table
    weight = [table.weight_name] if table.weight_name else []
    header = ["id", "stored", "readable", "bytes", "length", "script", "kind", *weight]
    rows = [[*_cells(row)[: len(header)], literal(reasons.get(row.id, ""))] for row in shown]
    if rows:
        yield from _aligned([[*header, "why" if reasons else ""], *rows], right={0, 4, 7} - {len(header)})
        yield ""
    limit_note = (
        f"; the first {len(shown):,} are shown (--limit sets how many)" if len(shown) < len(listing) else ""
    )
    yield f"{len(listing):,} of {len(table):,} tokens{limit_note}."
    if listing.spelling:
        tokens = (f"{visible(table.tokenizer.id_to_token(id) or '')} ({id})" for id in listing.spelling)
        yield f"The text is encoded as: {' '.join(tokens)}"


def card_lines(card: Card) -> Iterator[str]:
    row = card.row
    rank = "" if row.rank is None else f" (rank {row.rank:,})"  # a BPE that merges by score has no ranks
    facts = {
        "id": str(row.id),
        "stored": visible(row.token),
        "readable": visible_bytes(row.bytes),
        "kind": row.kind,
        "roles": literal(", ".join(row.roles)),
        "script": row.script,
        "merge": " + ".join(map(visible, card.parts)) + rank if card.parts else "",
        "score": "" if row.score is None else str(row.score),
        "reach": literal(f"{card.reach.verdict}: {card.reach.reason}"),
        "variants": _tokens(card.variants, len(card.variants)),
        "built from it" if card.table.weight_name == "rank" else "contained in": _tokens(
            card.built, card.built_count
        ),
    }
    yield from _aligned([[name, value] for name, value in facts.items() if value])
    yield ""
    yield from _aligned(
        [
            [
                visible_bytes(c.bytes),
                f"U+{ord(c.char):04X}" if c.char else "",
                c.bytes.hex(" ").upper(),
                c.name,
            ]
            for c in card.characters
        ]
    )


def comparison_lines(comparison: VocabularyComparison) -> Iterator[str]:
    yield f"Can B reuse A's embeddings? {comparison.headline}."
    yield comparison.message
    yield ""
    yield from _aligned(
        [[label, f"{getattr(comparison, group):,}"] for group, label in GROUPS.items()], right={1}
    )
    yield ""
    scripts = comparison.by_script
    rows = [[s.script, f"{s.shared:,}", f"{s.only_a:,}", f"{s.only_b:,}"] for s in scripts[:_SCRIPTS_SHOWN]]
    yield from _aligned([["script", "shared", "only in A", "only in B"], *rows], right={1, 2, 3})
    if len(scripts) > _SCRIPTS_SHOWN:
        yield f"… and {len(scripts) - _SCRIPTS_SHOWN} rarer scripts (--json has all)"


def _cells(row: Row) -> list[str]:
    data = row.bytes[:_HEX_BYTES].hex(" ").upper() + ("…" if len(row.bytes) > _HEX_BYTES else "")
    weight = f"{row.score:.3f}" if row.score is not None else "" if row.rank is None else str(row.rank)
    readable = visible_bytes(row.bytes)
    kind = f"{row.kind} ({literal(', '.join(row.roles))})" if row.roles else row.kind
    return [str(row.id), visible(row.token), readable, data, str(row.length), row.script, kind, weight]


def _tokens(rows: Iterable[Row], total: int) -> str:
    named = [f"{visible(row.token)} ({row.id})" for row in rows]
    return "  ".join(named) + (f"  … and {total - len(named):,} more" if total > len(named) else "") or "none"


def _aligned(rows: Sequence[Sequence[str]], *, right: Iterable[int] = ()) -> Iterator[str]:
    """Yield the rows with their cells padded into columns. The columns in `right` are right-aligned."""
    sizes = [[len(cell) if cell.isascii() else cell_len(cell) for cell in row] for row in rows]
    widths = [min(max(column), _WIDEST) for column in zip(*sizes, strict=True)]
    flush_right = set(right)
    for row, row_sizes in zip(rows, sizes, strict=True):
        gaps = (" " * (width - size) for width, size in zip(widths, row_sizes, strict=True))
        cells = enumerate(zip(row, gaps, strict=True))
        yield "  ".join(gap + cell if n in flush_right else cell + gap for n, (cell, gap) in cells).rstrip()
