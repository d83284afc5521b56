"""Read one column of a Parquet file, a few rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.chat.detection import SETTING_KEYS, conversation_keys
from tokviz.formats.corpus.rows import Log, Row

_BATCH_ROWS = 256


def parquet_rows(
    stream: BinaryIO, log: Log, advance: Callable[[float], None], *, bounded: bool
) -> Iterator[Row]:
    """Yield the rows, and call `advance` with the fraction read. `bounded` applies the limit for uploads."""
    import pyarrow
    import pyarrow.parquet

    log.unit, number = "row", 0
    try:
        file = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        chat_columns = _conversation_columns(file.schema_arrow, log)
        settings = [name for name in SETTING_KEYS if name in file.schema_arrow.names]
        columns = chat_columns + settings if chat_columns else [_choose_column(file.schema_arrow, log)]
        size = _bounded_batch_rows(file.metadata, columns, log) if bounded else _BATCH_ROWS
        for batch in file.iter_batches(size, columns=columns, use_threads=False):
            for value in _conversation_texts(batch, number, log) if chat_columns else _texts(batch.column(0)):
                number += 1
                if value and not value.isspace():
                    yield number, value
            advance(number / max(file.metadata.num_rows, 1))
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        where = f" after row {number}" if number else ""
        raise TokvizError(
            f"{log.name} cannot be read as Parquet{where}: {quote(str(error), width=200)}. "
            "Download or save it again."
        ) from None


def _texts(values: Any) -> Iterable[str | None]:
    """Return the values as strings. Invalid UTF-8 becomes surrogates, which are reported with their row."""
    from pyarrow import types

    while types.is_struct(values.type):
        (values,) = values.flatten()
    try:
        listed = values.to_pylist()
    except UnicodeDecodeError:
        listed = values.cast("large_binary").to_pylist()
    return [v.decode(errors="surrogateescape") if isinstance(v, bytes) else v for v in listed]


def _conversation_columns(schema: Any, log: Log) -> list[str]:
    """Return the columns that form a conversation, or none if a column was requested or is named "text"."""
    message = [{"role": "", "content": ""}]  # represents any list of structs
    record = {
        name: message if kind.startswith(("list<", "large_list<")) and "struct<" in kind else ""
        for name, kind in _leaves(schema)
    }
    log.columns = list(record)
    if log.wanted is not None:
        return list(conversation_keys({log.wanted: record.get(log.wanted)}))
    return [] if "text" in record else list(conversation_keys(record))


def _conversation_texts(batch: Any, rows_before: int, log: Log) -> Iterator[str | None]:
    for number, record in enumerate(batch.to_pylist(), rows_before + 1):
        yield log.conversation_text(number, record)


def _choose_column(schema: Any, log: Log) -> str:
    types = dict(_leaves(schema))
    with_text = [name for name, type in types.items() if type.endswith(("string", "binary", "_view"))]
    column = log.choose(list(types), dict.fromkeys(with_text, ()))
    if column not in with_text:
        raise TokvizError(
            f"The column {quote(column)} of {log.name} contains {quote(types[column])}, not text. "
            f"Choose one of {quote(with_text, width=200)}."
        )
    return column


def _leaves(fields: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the name and type of each column. A field of a struct is named `parent.child`."""
    from pyarrow import types

    for field in fields:
        if types.is_struct(field.type):
            yield from _leaves(field.type, f"{prefix}{field.name}.")
        else:
            plain = field.type.value_type if types.is_dictionary(field.type) else field.type
            yield prefix + field.name, str(plain)


def _bounded_batch_rows(metadata: Any, columns: list[str], log: Log) -> int:
    """Return how many rows to read at a time, so that a batch fits in memory after decompression."""
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    prefixes = tuple(f"{column}." for column in columns)
    sizes = (
        chunk.total_uncompressed_size for chunk in chunks if f"{chunk.path_in_schema}.".startswith(prefixes)
    )
    largest = max(sizes, default=0)
    if largest > limits.MAX_UNPACKED_CORPUS_CHARS:
        raise too_much_text(log.name)
    return min(_BATCH_ROWS, limits.MAX_UNPACKED_CORPUS_CHARS // max(largest, 1))


def too_much_text(name: str) -> LimitError:
    return LimitError(
        f"{name} unpacks to more than the limit of {limits.MAX_UNPACKED_CORPUS_CHARS:,} characters for an "
        "upload. Measure it with `tokviz stats`, which has no such limit."
    )
