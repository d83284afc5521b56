"""Read JSON Lines or a JSON array. A record is a text, an object with a text, or a conversation."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from tokviz import limits
from tokviz.errors import LimitError, quote
from tokviz.formats.chat.detection import conversation_keys, message_list, record_messages
from tokviz.formats.corpus.columns import TEXT_NAMES, named
from tokviz.formats.corpus.rows import Log, Row, bounded_lines
from tokviz.formats.json.strict import explained_errors

_PEEK_CHARS = 1 << 16
_SAMPLE_RECORDS = 20
_SAMPLE_CHARS = 1 << 18
_DEEPEST_COLUMN = 4
_ABSENT = object()
# An array, or an object whose first line is not complete.
_DOCUMENT_START = re.compile(r"\s*(?:\[|\{(?:[^\n]*[\[{,])?[ \t]*\n)")

#: The number of a record's line or array item, and the parsed record.
_Record = tuple[int, Any]


def json_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """Yield the text of each record. The column `a.b` names a nested field."""
    records = _records(stream, log)
    sample = _sample(records)
    objects = [record for _, record in sample if isinstance(record, dict)]
    is_chat = _are_conversations([record for _, record in sample], log)
    column = _choose_field(objects, log) if objects and not is_chat else log.wanted
    for number, record in chain(sample, records):
        value = record if is_chat or isinstance(record, str | None) else _field(record, column)
        if is_chat or message_list(value):
            value = log.conversation_text(number, value if is_chat else record | {"messages": value})
        if isinstance(value, str | None):
            if value and not value.isspace():
                yield number, value
        elif value is _ABSENT:
            log.bad_row(number, f"{quote(record)} has no field {quote(column or 'text')}")
        else:
            log.bad_row(number, f"{quote(column)} is {quote(value)}, not a text", "Choose another column")


def _records(stream: TextIO, log: Log) -> Iterator[_Record]:
    is_document = _DOCUMENT_START.match(stream.read(_PEEK_CHARS))
    stream.seek(0)
    records = _document_values(stream, log) if is_document else _line_values(stream, log)
    first = list(islice(records, 2))
    if len(first) == 1 and (items := _items(first[0][1])) is not None:
        log.unit = "item"
        return enumerate(items, 1)
    return chain(first, records)


def _line_values(stream: TextIO, log: Log) -> Iterator[_Record]:
    for number, line in enumerate(bounded_lines(stream, log), 1):
        if line.isspace():
            continue
        try:
            yield number, json.loads(line.lstrip("\ufeff"))  # files that were joined keep their BOMs
        except (ValueError, RecursionError) as error:
            why = f"{error.msg} (column {error.pos + 1})" if isinstance(error, json.JSONDecodeError) else ""
            log.bad_row(number, f"{quote(line.strip()[:60])} is not JSON: {why or 'it is too deep or long'}")


def _document_values(stream: TextIO, log: Log) -> Iterator[_Record]:
    """Yield each JSON value of a file that has to be parsed in memory. Usually there is one."""
    text = stream.read(limits.MAX_CORPUS_JSON_CHARS + 1)
    if len(text) > limits.MAX_CORPUS_JSON_CHARS:
        raise LimitError(
            f"{log.name} is larger than the limit of {limits.MAX_CORPUS_JSON_CHARS:,} characters for a JSON "
            "array. Save it as JSON Lines, which may have any size: `jq -c '.[]'` does that."
        )
    decoder, visible, line, start, end = json.JSONDecoder(), re.compile(r"\S"), 1, 0, 0
    while following := visible.search(text, end):
        line, start = line + text.count("\n", start, following.start()), following.start()
        with explained_errors(text, log.name):
            value, end = decoder.raw_decode(text, start)
        yield line, value


def _items(value: object) -> list[Any] | None:
    """Return the list of records in a file's only JSON value, or None if that value is itself a record."""
    if record_messages(value):
        return None
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if not value or any(isinstance(value.get(name), str) for name in TEXT_NAMES):
        return None
    if isinstance(names := value.get("columns"), list) and isinstance(value.get("data"), list):  # from pandas
        return [
            dict(zip(map(str, names), row, strict=False)) if isinstance(row, list) else row
            for row in value["data"]
        ]
    columns = {key: _column_values(column) for key, column in value.items()}
    lists = [column for column in columns.values() if column]
    if len(lists) == len(value) > 1 and len(set(map(len, lists))) == 1:  # {"id": [1, 2], "text": ["a", "b"]}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
        return None if any(isinstance(cell, dict) for cell in rows[0].values()) else rows
    return lists[0] if len(lists) == 1 else None  # {"version": 1, "data": […]}


def _column_values(column: object) -> list[Any] | None:
    """Return the values of a list, or of `{"0": "a", "1": "b"}`, which is how pandas saves a column."""
    if isinstance(column, dict) and all(key.isdecimal() for key in column):
        return list(column.values())
    return column if isinstance(column, list) else None


def _sample(records: Iterator[_Record]) -> list[_Record]:
    """Take the first records from the iterator, up to a limit on their number and their total size."""
    sample, size = [], 0
    for record in islice(records, _SAMPLE_RECORDS):
        sample.append(record)
        if (size := size + len(str(record))) > _SAMPLE_CHARS:
            break
    return sample


def _are_conversations(sample: list[Any], log: Log) -> bool:
    """Return whether to read the records as conversations. A requested or a "text" field prevents that."""
    objects = [record for record in sample if isinstance(record, dict)]
    if objects and (log.wanted is not None or any(record.get("text") for record in objects)):
        return False
    log.columns = list(dict.fromkeys(key for record in objects for key in record if key.isprintable()))
    return any(conversation_keys(record) or message_list(record) for record in sample)


def _choose_field(sample: list[dict[str, Any]], log: Log) -> str:
    leaves = [leaf for record in sample for leaf in _leaves(record)]
    strings: dict[str, list[str]] = {}
    for name, value in leaves:
        if isinstance(value, str):
            strings.setdefault(name, []).append(value)
    if chats := [name for name, value in leaves if message_list(value)]:
        strings = {name: [] for name in chats}
    elif any(_may_contain_text(value) for _, value in leaves):
        # The text may be inside a list, so a field is not chosen merely for being the only string.
        strings = {name: values for name, values in strings.items() if named([name], TEXT_NAMES)}
    return log.choose(list(dict.fromkeys(name for name, _ in leaves)), strings)


def _may_contain_text(value: object) -> bool:
    """Return whether a value is a list with objects or sentences in it."""
    return isinstance(value, list) and any(
        isinstance(item, dict) or str(item).count(" ") > 1 for item in value
    )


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
