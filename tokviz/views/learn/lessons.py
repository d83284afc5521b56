"""The smallest views of the Learn page, and helpers that the lessons' views share."""

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.byte_level import ALPHABET
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records

SHOWN_TOKENS = 120
LABEL_CHARS = 40


def alphabet_view(text: str) -> View:
    """Return a view of the 256 byte-level characters, which marks those that `text` uses."""
    return View("learn/alphabet", {"letters": ALPHABET, "used": sorted(set(text.encode()))})


def words_view(encoding: Encoding, chosen: tuple[int, int] | None) -> View:
    """Return a view of the tokens, in which the reader picks a word. `chosen` is the picked span."""
    return View(
        "learn/words", {"tokens": first_records(encoding), "chosen": chosen, "note": overflow_note(encoding)}
    )


def first_records(encoding: Encoding, most: int = SHOWN_TOKENS) -> list[Record]:
    shown = range(min(len(encoding), most))
    return encoding_records(encoding.tokenizer, encoding, shown, sources=encoding.sources)


def overflow_note(encoding: Encoding) -> str | None:
    """Return a note if the encoding has more tokens than a lesson shows."""
    if len(encoding) <= SHOWN_TOKENS:
        return None
    return (
        f"These are the first {SHOWN_TOKENS} of {len(encoding):,} tokens. The Pipeline page shows them all."
    )
