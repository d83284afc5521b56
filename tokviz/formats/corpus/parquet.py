"""Read one column of a Parquet file, a few rows at a time."""

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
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
        column = _choose_column(file.schema_arrow, log)
        size = _bounded_batch_rows(file.metadata, column, log) if bounded else _BATCH_ROWS
        for batch in file.iter_batches(size, columns=[column], use_threads=False):
            values = batch.column(0)
            while pyarrow.types.is_struct(values.type):
                (values,) = values.flatten()
            for value in _texts(values):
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


def _texts(values: Any) -> list[str | None]:
    """Return the values as strings. Invalid UTF-8 becomes surrogates, which are reported with their row."""
    try:
        listed = values.to_pylist()
    except UnicodeDecodeError:
        listed = values.cast("large_binary").to_pylist()
    return [v.decode(errors="surrogateescape") if isinstance(v, bytes) else v for v in listed]


def _choose_column(schema: Any, log: Log) -> str:
    types = dict(_leaves(schema))
    with_text = [name for name, type in types.items() if type.endswith(("string", "binary", "_view"))]
    column = log.choose(list(types), with_text)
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


def _bounded_batch_rows(metadata: Any, column: str, log: Log) -> int:
    """Return a batch size that fits in memory even if a small file repeats one huge value in every row."""
    groups = (metadata.row_group(index) for index in range(metadata.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    largest = max((c.total_uncompressed_size for c in chunks if c.path_in_schema == column), default=0)
    if largest > limits.MAX_UNPACKED_CORPUS_CHARS:
        raise too_much_text(log.name)
    return min(_BATCH_ROWS, limits.MAX_UNPACKED_CORPUS_CHARS // max(largest, 1))


def too_much_text(name: str) -> LimitError:
    return LimitError(
        f"{name} unpacks to more than the limit of {limits.MAX_UNPACKED_CORPUS_CHARS:,} characters for an "
        "upload. Measure it with `tokviz stats`, which has no such limit."
    )
