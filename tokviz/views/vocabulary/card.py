"""The card of one token: everything that is known about it."""

from collections.abc import Iterable

from tokviz.analysis.vocabulary.card import Card
from tokviz.analysis.vocabulary.table import KINDS, Row, Table
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, token_record
from tokviz.views.explain.model.merge_tree import merge_tree
from tokviz.views.vocabulary.table import row_record


def card_view(card: Card) -> View:
    """Return the view of a card. In the app, its events pick another token or open the stepper."""
    table, row = card.table, card.row
    characters = [
        {"char": each.char, "hex": each.bytes.hex(" ").upper(), "name": each.name} for each in card.characters
    ]
    payload = {
        "token": row_record(table, row),
        "weight": table.weight_name,
        "about": KINDS[row.kind],
        "characters": characters,
        "reach": {"verdict": card.reach.verdict, "reason": card.reach.reason},
        "has_text": bool(card.example),
        "tree": merge_tree(table.tokenizer, card.merging) if card.merging else None,
        "variants": _records(table, card.variants),
        "built": _records(table, card.built),
        "built_count": card.built_count,
    }
    return View("vocabulary/card", payload, f"Token {row.id}")


def _records(table: Table, rows: Iterable[Row]) -> list[Record]:
    return [token_record(table.tokenizer, row.id, row.token, index=row.id) for row in rows]
