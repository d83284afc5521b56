"""Read the cases of a golden file, in any of the JSON layouts that ports of tokenizers publish."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tokviz.errors import TokvizError, quote
from tokviz.formats.golden.keys import (
    FIELDS,
    IDS,
    MAYBE_IDS,
    PAIRS,
    TEXTS,
    UnusedStringsError,
    keys_with_strings,
    normalized,
    unused_in_case,
)
from tokviz.formats.golden.line_files import id_lines, is_llama_inp, read_texts
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.json.schema import MAX_ID
from tokviz.formats.sources.files import RawFile

FORMAT, VERSION = "tokviz-golden", 1

_CONTAINERS = ("cases", "test_cases", "datasets")
_WRAPPERS = ("encoded", "expected")

Words = tuple[str, ...]


@dataclass(frozen=True)
class GoldenCase:
    """One test of a golden file: an input and the ids that it must get.

    A text that has two lists of ids, with and without special tokens, makes two cases.
    """

    #: The number of its text in the file, from 1, and the key of its list.
    number: int
    key: str
    ids: tuple[int, ...]
    #: None where the file does not say.
    add_special_tokens: bool | None = None
    text: str | None = None
    words: Words | None = None
    pair: str | Words | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    #: The keys whose strings are not checked.
    unused: tuple[str, ...] = ()


@dataclass(frozen=True)
class Golden:
    """A parsed golden file: the cases for each model that it names, and the notices from reading it."""

    name: str
    #: The cases of each model. A file that names no models has one, called "".
    models: Mapping[str, tuple[GoldenCase, ...]]
    notices: tuple[str, ...]
    #: The name and the digest of the tokenizer that the file was made with, or "" if the file does not say.
    tokenizer: str = ""
    tokenizer_sha256: str = ""


def read_golden(file: RawFile, texts: RawFile | None = None, *, ignore: Collection[str] = ()) -> Golden:
    """Read a golden file, with its second file of `texts` if it has one.

    Raise UnusedStringsError for strings that would not be checked, unless their key is in `ignore`.
    """
    if is_llama_inp(file):
        if texts is None:
            raise TokvizError(f"{file.name} contains only texts. Give its .out file of ids too.")
        file, texts = texts, file
    listed, text_notices = read_texts(texts) if texts else (None, ())
    rows = id_lines(file, None if listed is None else len(listed))
    notices: tuple[str, ...] = ()
    if rows is None:
        parsed = parse_json(file.data, name=file.name, lines=True)
        rows, notices = parsed.value, parsed.notices
    try:
        models = {name: tuple(cases) for name, cases in _models(rows)}
    except _ShapeError as error:
        raise TokvizError(f"{file.name}: {error}") from None
    if texts and listed is not None:
        models = {name: _with_texts(cases, listed, texts.name) for name, cases in models.items()}
    ignored, unused = set(map(normalized, ignore)), list(dict.fromkeys(_unused_keys(rows, models)))
    if unexpected := [key for key in unused if normalized(key) not in ignored]:
        raise UnusedStringsError(file.name, unexpected)
    notices += (f"The strings under {quote(unused, width=200)} were ignored, as you asked.",) * bool(unused)
    header = rows if isinstance(rows, dict) else {}
    origin = (header.get(key) for key in ("tokenizer", "tokenizer_sha256"))
    return Golden(
        file.name, models, (*notices, *text_notices), *(v if isinstance(v, str) else "" for v in origin)
    )


def _unused_keys(value: Any, models: Mapping[str, Sequence[GoldenCase]]) -> Iterator[str]:
    cases = [case for cases in models.values() for case in cases]
    if any(case.text is not None or case.words is not None for case in cases):
        yield from (key for case in cases for key in case.unused)
        return
    # No text was found, so the texts could be anywhere, even in the keys: {"The boat": {"ids": […]}}.
    yield from keys_with_strings(value)
    yield from (name for name, cases in models.items() if name and cases[-1].number == 1)


class _ShapeError(Exception):
    """The error for a golden file of unknown layout. The caller adds the file's name to the message."""


def _models(value: Any) -> Iterator[tuple[str, list[GoldenCase]]]:
    if isinstance(value, dict) and value.get("format") == FORMAT and value.get("version") != VERSION:
        raise _ShapeError(
            f"it has version {quote(value.get('version'))}, and this tokviz reads {VERSION}. Update tokviz."
        )
    if _has_cases(value):
        yield "", _cases(value, (), None)
    elif isinstance(value, dict) and (
        names := [name for name in value if _has_cases(value[name], bare=False)]
    ):
        special = _flag(value, (), None)
        yield from ((name, _cases(value[name], (name,), special)) for name in names)
    elif isinstance(value, dict) and _has_cases_by_name(value.get("models")):
        yield from _models(value["models"])
    else:
        raise _ShapeError(_unknown_shape(value))


def _has_cases_by_name(value: Any) -> bool:
    return isinstance(value, dict) and any(_has_cases(each, bare=False) for each in value.values())


def _has_cases(value: Any, *, bare: bool = True) -> bool:
    if isinstance(value, list):
        return bool(value) and (
            any(map(_id_lists, value)) or (bare and all(isinstance(row, list) for row in value))
        )
    return isinstance(value, dict) and (
        bool(_id_lists(value)) or any(_has_cases(value.get(k)) for k in _CONTAINERS)
    )


def _unknown_shape(value: Any) -> str:
    if isinstance(value, dict) and isinstance(value.get("model"), dict) and "vocab" in value["model"]:
        return "this is a tokenizer, not a golden file. Give the file of expected ids here."
    if isinstance(value, list) and value and all(isinstance(text, str) for text in value):
        return "this is a list of texts without ids. Give it as the file of texts, beside the file of ids."
    inner = [value, *(value.values() if isinstance(value, dict) else [])]
    objects = [first for each in inner for first in (each[:1] if isinstance(each, list) else [each])]
    keys = list(dict.fromkeys(key for each in objects if isinstance(each, dict) for key in each))
    found = f"The keys found are {quote(keys[:30], width=400)}" if keys else "It has no cases"
    return f"no list of ids was found. {found}. A case needs one of {', '.join(IDS)}, and usually a text."


def _unwrapped(case: dict[str, Any]) -> dict[str, Any]:
    """Return a case with snake_case keys, and the fields of "encoded" or "expected" at its top level."""
    case = {normalized(key): value for key, value in case.items()}
    for name in _WRAPPERS:
        if isinstance(case.get(name), dict):
            case |= {normalized(key): value for key, value in case.pop(name).items()}
        elif _lists_ids(name, case):
            case["ids"] = case.pop(name)
    return case


def _id_lists(case: Any) -> list[str]:
    """Return the keys under which a case has ids."""
    unwrapped = _unwrapped(case) if isinstance(case, dict) else {}
    return [key for key in unwrapped if key in IDS or _lists_ids(key, unwrapped)]


def _lists_ids(key: str, case: dict[str, Any]) -> bool:
    """Return whether an ambiguous key, such as "tokens", contains ids and not strings in this case."""
    if key not in MAYBE_IDS or not isinstance(value := case.get(key), list):
        return False
    items = [item for row in value for item in (row if isinstance(row, list) else [row])]
    if key in _WRAPPERS or not items:
        return not case.keys() & IDS.keys() and all(type(item) is int for item in items)
    return all(type(item) in (int, float) for item in items)


def _flag(value: dict[str, Any], keys: Keys, inherited: bool | None) -> bool | None:
    flag = value.get("add_special_tokens")
    if not isinstance(flag, bool | None):
        raise _wrong_value((*keys, "add_special_tokens"), flag, "true or false")
    return inherited if flag is None else flag


def _cases(value: Any, keys: Keys, special: bool | None) -> list[GoldenCase]:
    if isinstance(value, list):
        rows = [row if isinstance(row, dict) else {"ids": row} for row in value]
        return [
            case for i, row in enumerate(rows) for case in _case(_unwrapped(row), (*keys, i), i + 1, special)
        ]
    special = _flag(value, keys, special)
    if container := next((key for key in _CONTAINERS if _has_cases(value.get(key))), None):
        return _cases(value[container], (*keys, container), special)
    value = _unwrapped(value)
    first = value[_id_lists(value)[0]]
    if isinstance(first, list) and first and isinstance(first[0], list):
        return _cases(_rows_of_columns(value, keys, len(first)), keys, special)
    return list(_case(value, keys, 1, special))


def _rows_of_columns(value: dict[str, Any], keys: Keys, count: int) -> list[dict[str, Any]]:
    """Turn parallel lists, such as {"texts": […], "ids": […]}, into one case for each index."""
    names = [name for name in value if name in (*IDS, *FIELDS, *TEXTS, *PAIRS, "words")]
    # Other lists of this length are passed on, because they may have ids or unused strings.
    names += [name for name, other in value.items() if isinstance(other, list) and len(other) == count]
    columns = {name: value[name] if isinstance(value[name], list) else [value[name]] for name in names}
    for name, column in columns.items():
        if len(column) != count:
            raise _ShapeError(
                f"{format_path((*keys, name))} has {len(column):,} entries for {count:,} lists of ids."
            )
    return [{name: column[index] for name, column in columns.items()} for index in range(count)]


def _case(case: dict[str, Any], keys: Keys, number: int, special: bool | None) -> Iterator[GoldenCase]:
    lists = _id_lists(case)
    if not lists:
        raise _ShapeError(
            f"{format_path(keys)} has no list of ids among {quote(list(case), width=200)}. Add one."
        )
    text_key, pair_key = (
        next((k for k in names if case.get(k) is not None), names[0]) for names in (TEXTS, PAIRS)
    )
    text, words, pair = (_text(case.get(key), (*keys, key)) for key in (text_key, "words", pair_key))
    if isinstance(words, str):
        raise _wrong_value((*keys, "words"), words, "a list of strings")
    text, words = (None, text) if isinstance(text, tuple) else (text, words)
    fields = {
        FIELDS[key]: _field(key, case[key], keys)
        for key in case
        if key in FIELDS and key not in lists and case[key] is not None
    }
    has_text = text is not None or words is not None
    unused = tuple(unused_in_case(case, (text, words, pair)) if has_text else keys_with_strings(case))
    id_lists = {key: _ids(case[key], (*keys, key)) for key in lists}
    for key, ids in id_lists.items():
        own = fields if len(lists) == 1 else _fields_of_list(fields, key, id_lists)
        flag = _flag(case, keys, special) if IDS.get(key) is None else IDS[key]
        if flag is None and len(stated := {IDS.get(other) for other in lists} - {None}) == 1:
            flag = not stated.pop()  # `ids` beside `ids_no_special`
        yield GoldenCase(number, key, ids, flag, text, words, pair, own, unused)


def _fields_of_list(fields: dict[str, Any], key: str, id_lists: dict[str, tuple[int, ...]]) -> dict[str, Any]:
    """Return the fields, such as offsets, that belong to the id list under `key`.

    A field belongs to the first id list of the same length, or else to the first id list.
    """

    def owner(value: Any) -> str:
        fitting = [
            name for name, ids in id_lists.items() if isinstance(value, list) and len(ids) == len(value)
        ]
        return (fitting or list(id_lists))[0]

    return {name: value for name, value in fields.items() if owner(value) == key}


def _text(value: Any, keys: Keys) -> str | Words | None:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return tuple(value)
    if not isinstance(value, str | None):
        raise _wrong_value(keys, value, "a string, or a list of words")
    return value


def _ids(value: Any, keys: Keys) -> tuple[int, ...]:
    if not isinstance(value, list):
        raise _wrong_value(keys, value, "a list of ids")
    ids = tuple(id if type(id) is int else _whole(id) for id in value)
    for index, id in enumerate(ids):
        if not 0 <= id <= MAX_ID:
            raise _wrong_value((*keys, index), value[index], f"a whole number from 0 to {MAX_ID:,}")
    return ids


def _whole(value: Any) -> int:
    """Convert an id that is written as 39.0 or "39" to 39. Return -1 for any other value."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) <= 10 else -1


def _field(key: str, value: Any, keys: Keys) -> Any:
    name = FIELDS[key]
    if not isinstance(value, str if name == "decoded" else list):
        raise _wrong_value((*keys, key), value, "a string" if name == "decoded" else "a list")
    if name == "word_ids":
        return [None if word == -1 else word for word in value]
    return [tuple(span) if isinstance(span, list) else span for span in value] if name == "offsets" else value


def _wrong_value(keys: Keys, value: Any, expected: str) -> _ShapeError:
    return _ShapeError(f"{format_path(keys)} is {quote(value)}, and should be {expected}.")


def _with_texts(cases: Sequence[GoldenCase], texts: Sequence[str], name: str) -> tuple[GoldenCase, ...]:
    count = cases[-1].number
    # Only the count can tell an empty text from a blank line that an editor left at the end.
    if len(texts) < count or any(text.strip() for text in texts[count:]):
        raise TokvizError(
            f"{name} has {len(texts):,} texts for {count:,} cases. Give one text for each case, in order."
        )
    return tuple(replace(case, text=texts[case.number - 1]) for case in cases)
