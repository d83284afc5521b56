"""Formats a vocabulary's rows, a token's card and a comparison as lines of terminal text."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from tokviz.analysis.vocabulary.card import Card
from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.overlap import GROUPS, VocabularyComparison
from tokviz.analysis.vocabulary.table import Columns, Row
from tokviz.views.core.marks import visible, visible_bytes
from tokviz.views.core.terminal import literal
from tokviz.views.vocabulary.columns import aligned, visible_all

_HEX_BYTES = 6
_SCRIPTS_SHOWN = 12


def listing_lines(listing: Listing, shown: Listing, reasons: Mapping[int, str]) -> Iterator[str]:
    table = listing.table
    if len(shown):
        columns = _listing_columns(table.columns(shown.places), table.weight_name, reasons)
        right = {n for n, name in enumerate(columns) if name in ("id", "length", table.weight_name)}
        yield from aligned([[name, *cells] for name, cells in columns.items()], right)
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


def _listing_columns(
    rows: Columns, weight_name: str | None, reasons: Mapping[int, str]
) -> dict[str, list[str]]:
    """Return the cells of each column, by its heading."""
    kinds = zip(rows.kind, rows.roles, strict=True)
    columns = {
        "id": list(map(str, rows.id)),
        "stored": visible_all(rows.token),
        "readable": visible_all(rows.text),
        "bytes": [data[:_HEX_BYTES].hex(" ").upper() + "…" * (len(data) > _HEX_BYTES) for data in rows.bytes],
        "length": list(map(str, rows.length)),
        "script": rows.script,
        "kind": [f"{kind} ({literal(', '.join(roles))})" if roles else kind for kind, roles in kinds],
    }
    if weight_name:
        style = ".3f" if weight_name == "score" else ""
        columns[weight_name] = ["" if each is None else format(each, style) for each in rows.weight]
    if reasons:
        columns["why"] = [literal(reasons.get(id, "")) for id in rows.id]
    return columns


def _tokens(rows: Iterable[Row], total: int) -> str:
    named = [f"{visible(row.token)} ({row.id})" for row in rows]
    return "  ".join(named) + (f"  … and {total - len(named):,} more" if total > len(named) else "") or "none"


def _aligned(rows: Sequence[Sequence[str]], *, right: Container[int] = ()) -> Iterator[str]:
    return aligned(list(zip(*rows, strict=True)), right)
