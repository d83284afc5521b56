"""Read plain text and JSON Lines."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, TextIO

from tokviz.errors import TokvizError, quote
from tokviz.formats.corpus.rows import Log, Row, bounded_lines

_READ_CHARS = 1 << 18
_SAMPLE_RECORDS = 20
_DEEPEST_COLUMN = 4
_ABSENT = object()


def text_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """Yield each line without its line ending. A long line comes in several parts."""
    number, is_continued = 1, False
    for piece in iter(partial(stream.readline, _READ_CHARS), ""):
        ends = piece[-1] == "\n"
        if is_continued or not piece.isspace() or len(piece) == _READ_CHARS:
            yield number, piece[:-1] if ends else piece
        number += ends
        is_continued = not ends


def document_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """Yield the whole file as one row, in parts."""
    return ((1, piece) for piece in iter(partial(stream.read, _READ_CHARS), ""))


def json_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """One field of each line's object. `a.b` names a nested one, and a line may also be a bare string."""
    records = _records(stream, log)
    sample = _sample(records)
    column = _choose_field([record for _, record in sample if isinstance(record, dict)], log)
    for number, record in chain(sample, records):
        value = record if isinstance(record, str) else _field(record, column)
        if isinstance(value, str) and value and not value.isspace():
            yield number, value
        elif value is None or isinstance(value, str):
            continue
        elif value is _ABSENT:
            log.bad_row(number, f"{quote(record)} has no field {quote(column or 'text')}")
        else:
            log.bad_row(number, f"{quote(column)} is {quote(value)}, not a text", "Choose another column")


def _records(stream: TextIO, log: Log) -> Iterator[tuple[int, Any]]:
    first = True
    for number, line in enumerate(bounded_lines(stream, log), 1):
        if line.isspace():
            continue
        if first and (line.strip() == "{" or line.lstrip().startswith("[")):
            raise TokvizError(
                f"{log.place(number)}: this is a JSON list or document, not JSON Lines. "
                "Save it with one object on each line, as `jq -c '.[]'` does."
            )
        first = False
        try:
            yield number, json.loads(line.lstrip("\ufeff"))  # files that were joined keep their BOMs
        except (ValueError, RecursionError) as error:
            why = f"{error.msg} (column {error.pos + 1})" if isinstance(error, json.JSONDecodeError) else ""
            log.bad_row(number, f"{quote(line.strip()[:60])} is not JSON: {why or 'it is too deep or long'}")


def _sample(records: Iterator[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """The first records; fewer if they are long."""
    sample, size = [], 0
    for record in islice(records, _SAMPLE_RECORDS):
        sample.append(record)
        if (size := size + len(str(record))) > _READ_CHARS:
            break
    return sample


def _choose_field(sample: list[dict[str, Any]], log: Log) -> str | None:
    if not sample:
        return log.wanted
    leaves = [leaf for record in sample for leaf in _leaves(record)]
    with_text = dict.fromkeys(name for name, value in leaves if isinstance(value, str))
    return log.choose(list(dict.fromkeys(name for name, _ in leaves)), list(with_text))


def _leaves(record: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < _DEEPEST_COLUMN:
            yield from _leaves(value, f"{prefix}{key}.", depth + 1)
        else:
            yield prefix + key, value


def _field(record: object, column: str | None) -> object:
    if not isinstance(record, dict):
        return _ABSENT
    if column in record:
        return record[column]
    return next((value for name, value in _leaves(record) if name == column), _ABSENT)
