"""Finds the rows of a vocabulary table that match a query."""

import contextlib
import re
from dataclasses import dataclass

import numpy as np

from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.analysis.vocabulary.query import Query, Span
from tokviz.analysis.vocabulary.table import KINDS, Table
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.ids import parse_ids

# The grades of a match, from best to worst. Results are sorted by grade, and _NO is not a match.
_ID, _EXACT, _EXACT_STORED, _WHOLE_WORD, _START, _INSIDE, _STORED, _NO = range(8)

_SPAN = re.compile(r"([0-9]+)(?:\s*(-|–|\.\.)\s*([0-9]+)?)?")
_SPANS = re.compile(rf"\[?\s*(?:(?>{_SPAN.pattern})[\s,;]*)+\]?")
_WITH_THOUSANDS = re.compile(r"(?<![0-9,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?!,?[0-9])")
_ESCAPE = re.compile(r"\\x([0-9a-fA-F]{2})|\\[ntr]|[␣↵⇥]")
_ESCAPED_CHARS = {r"\n": "\n", r"\t": "\t", r"\r": "\r", "␣": " ", "↵": "\n", "⇥": "\t"}


@dataclass(frozen=True, eq=False)
class Found:
    """The result of a search. `places` has the indices of the matching rows, in order."""

    places: Ints
    #: How well each of those rows matches. Lower is better, and grades of different tables are comparable.
    grades: Ints
    #: The ids that the text is encoded to, if no single token equals the text.
    spelling: tuple[int, ...] = ()
    note: str = ""


def search(table: Table, query: Query) -> Found:
    grades, spelling, note = _grade(table, query)
    places = np.flatnonzero((grades < _NO) & _filter(table, query))
    places = places[_order(table, query, places, grades)]
    # The tokens that a text is encoded to sort first by a negative grade, but they are the weakest matches.
    return Found(places, np.where(grades < 0, _NO, grades)[places], spelling, note)


def parse_spans(text: str) -> list[Span] | None:
    """Parse ids and ranges: "5, 10-20 300-" -> [(5, 5), (10, 20), (300, None)]. Other text gives None."""
    text = text.strip()
    joined = _WITH_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    # A comma separates ids, except in a single rising range ("1,000-2,500") or before a zero ("1,024").
    one = _SPAN.fullmatch(joined)
    if (one and one[2] and (not one[3] or int(one[1]) <= int(one[3]))) or re.search(r",0[0-9]{2}", text):
        text = joined
    if not _SPANS.fullmatch(text):
        return _printed_ids(text)
    spans: list[Span] = []
    for low, dash, high in _SPAN.findall(text):
        first, last = int(low), int(high or low)
        spans.append((first, None) if dash and not high else (min(first, last), max(first, last)))
    return spans


def _printed_ids(text: str) -> list[Span] | None:
    """Return the ids of a printed list such as "tensor([5, 7])", or None if the text is not one."""
    with contextlib.suppress(TokvizError):
        if re.search(r"[\[{]\s*[0-9]", text):
            return [(id, id) for id in parse_ids(text)]
    return None


def _comma_note(text: str, spans: list[Span] | None) -> str:
    """Return a note if a query such as "50,256" was read as several ids and could be one number."""
    if spans and len(spans) > 1 and _WITH_THOUSANDS.fullmatch(text.strip()) and len(text.strip()) <= 7:
        return f"{text.strip()} was read as two ids. For one id, write {text.strip().replace(',', '')}."
    return ""


def _grade(table: Table, query: Query) -> tuple[Ints, tuple[int, ...], str]:
    """Return how well each row matches (lower is better), and the `spelling` and `note` of `Found`."""
    text, mode = query.text, query.mode
    if not text:
        return np.full(len(table), _ID), (), ""
    if mode.endswith("regex"):
        found, note = _by_regex(table, query)
        return np.where(found, _ID, _NO), (), note
    grades = np.full(len(table), _NO)
    # With a leading space, " 1" means the token. Without one, "1" may mean the token or the id.
    spans = parse_spans(text) if mode == "id" or (mode == "any" and text[0] != " ") else None
    if mode == "id" and spans is None:
        raise TokvizError(f"{quote(text)} is not an id or a range of ids. Write 262, 100-200 or 5, 7, 9.")
    for span in spans or ():
        grades[_within(table.ids, span)] = _ID
    if mode in ("any", "stored"):
        texts, needle = _cased(table.stored_texts, text, query.ignore_case)
        rows, _ = texts.find(needle)
        _improve(grades, rows, np.where(texts.lengths[rows] == len(needle), _EXACT_STORED, _STORED))
    if mode not in ("any", "text"):
        return grades, (), _comma_note(text, spans)
    for needle in dict.fromkeys([text, _unescaped(text)]):
        _grade_text(table, needle, query.ignore_case, grades)
    spelling, note = _add_encoded_tokens(table, _unescaped(text), grades)
    return grades, spelling, _comma_note(text, spans) or note


def _grade_text(table: Table, text: str, ignore_case: bool, grades: Ints) -> None:
    """Grade each token that contains `text`: exact, whole word, at the start or inside.

    `grades` is updated only where the new grade is better.
    """
    texts, needle = _cased(table.texts, text, ignore_case)
    rows, offsets = texts.find(needle)
    rest, spaced = texts.lengths[rows] - len(needle), texts.points[texts.starts[rows]] == ord(" ")
    tests = [rest == 0, (rest == 1) & (offsets == 1) & spaced, offsets <= spaced]
    _improve(grades, rows, np.select(tests, [_EXACT, _WHOLE_WORD, _START], _INSIDE))
    if needle[0] == " " and needle[1:]:
        rows, offsets = texts.find(needle[1:])
        rows = rows[(offsets == 0) & table.implies_space[rows]]
        _improve(grades, rows, np.where(texts.lengths[rows] == len(needle) - 1, _EXACT, _START))


def _add_encoded_tokens(table: Table, text: str, grades: Ints) -> tuple[tuple[int, ...], str]:
    """Return the ids that `text` is encoded to and a note, unless one token equals the text.

    If no token contains the text, these tokens also become the results, because parts of a character are hard
    to type into a search box. ASCII text of several tokens is easy to search for in parts, so it adds none.
    """
    # A single é probably means that letter, not the byte-level character for 0xE9.
    is_stored_form = ((grades == _EXACT_STORED) | (grades == _STORED)).any() and (text[1:] or text > "ÿ")
    if (grades <= _EXACT).any() or is_stored_form:
        return (), ""
    ids = _encoded(table.tokenizer, text)
    known = [id for id in ids if id != table.tokenizer.unk_id]
    if (grades <= _INSIDE).any() or not known or (text.isascii() and len(ids) > 1):
        return ids, ""
    pieces = np.flatnonzero(np.isin(table.ids, known))
    grades[pieces] = [ids.index(id) - len(ids) for id in table.ids[pieces].tolist()]  # first, in their order
    return ids, f"No token contains {quote(text)}, so these are the tokens that it is encoded to."


def _encoded(tokenizer: Tokenizer, text: str) -> tuple[int, ...]:
    try:
        return tuple(tokenizer.without_length_limits().encode(text, add_special_tokens=False).ids)
    except TokvizError:
        return ()  # a file that cannot encode this text can still be searched for it


def _by_regex(table: Table, query: Query) -> tuple[Bools, str]:
    """Return which rows match the regex, and a note if only their stored forms match."""
    if query.mode == "regex":
        found = table.text_regexes.matching(query.text, ignore_case=query.ignore_case)
        spelling = table.tokenizer.spelling
        markers = (spelling.space_marker, spelling.prefix, spelling.suffix, "0x")
        looks_stored = any(m in query.text for m in markers if m) or spelling.byte_level
        if found.any() or not looks_stored:
            return found, ""
    found = table.stored_regexes.matching(query.text, ignore_case=query.ignore_case)
    fell_back = query.mode == "regex" and found.any()
    return found, "No readable form matches, but these stored forms do." if fell_back else ""


def _cased(texts: PackedStrings, needle: str, ignore_case: bool) -> tuple[PackedStrings, str]:
    return (texts.folded, needle.casefold()) if ignore_case else (texts, needle)


def _improve(grades: Ints, rows: Ints, better: Ints) -> None:
    np.minimum.at(grades, rows, better)


def _unescaped(text: str) -> str:
    r"""Replace the escapes of the search box: `\n` or `↵` for a line break, `\xe6` for a byte."""
    text = _ESCAPE.sub(
        lambda m: _ESCAPED_CHARS.get(m[0]) or bytes.fromhex(m[1]).decode(errors="surrogateescape"), text
    )
    try:
        return text.encode(errors="surrogateescape").decode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text


def _within(values: Ints, span: Span) -> Bools:
    low, high = (None if end is None else min(max(end, -1), 2**62) for end in span)
    return values >= (low or 0) if high is None else (values >= (low or 0)) & (values <= high)


def _filter(table: Table, query: Query) -> Bools:
    """Return which rows pass the query's filters."""
    kept = np.ones(len(table), bool)
    if query.kind:
        kept &= table.kinds == list(KINDS).index(query.kind)
    if query.script:
        kept &= table.scripts == SCRIPTS.index(query.script)
    if query.length:
        kept &= _within(table.texts.lengths, query.length)
    if query.ids:
        kept &= _within(table.ids, query.ids)
    if query.only == "unreachable":
        kept &= np.isin(table.ids, list(table.unreachable()))
    elif query.only and query.only != "longest":
        kept &= {
            "numbers": table.traits.digits & ~table.is_byte,
            "whitespace": table.traits.whitespace,
            "partial": table.traits.partial,
            "special": table.is_special | table.is_added,
            "bytes": table.single_bytes,
            "other-scripts": table.in_other_scripts,
        }[query.only]
    return kept


def _order(table: Table, query: Query, places: Ints, grades: Ints) -> Ints:
    """Return the indices that sort `places`. Ties stay in id order, and missing ranks or scores come last."""
    sign = -1 if query.descending else 1
    match query.sort:
        case None if query.only in ("longest", "whitespace"):
            keys = -table.texts.lengths
        case None:
            keys = grades
        case "id":
            keys = table.ids
        case "token":
            keys = table.stored_texts.alphabetical
        case "text":
            keys = table.texts.alphabetical
        case "bytes":
            keys = table.traits.size_bytes
        case "length":
            keys = table.texts.lengths
        case "script":
            keys = np.argsort(np.argsort(SCRIPTS))[table.scripts]
        case "kind":
            keys = np.argsort(np.argsort(list(KINDS)))[table.kinds]
        case _:
            return np.argsort(sign * table.weights[places], kind="stable")
    return np.argsort(sign * keys[places], kind="stable")
