"""Read one column of a CSV or TSV file, with any usual separator, empty rows, or a title above the header."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.corpus.columns import TEXT_NAMES, ColumnError, named
from tokviz.formats.corpus.layout import NUMBER, Layout, Record, find_layout, looks_like_names
from tokviz.formats.corpus.rows import Log, Row, bounded_lines

_SAMPLE_LINES = 200
_SAMPLE_CHARS = 1_000_000
_PREVIEW_ROWS = 5  # below the header


def table_rows(stream: TextIO, log: Log, header_row: int | None, *, tabs: bool) -> Iterator[Row]:
    """Yield the text of each row. `header_row` is the header's line, 0 for no header, or None to find it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CORPUS_RECORD_CHARS))
    lines = bounded_lines(stream, log)
    sample = _sample(lines)
    if not (layout := find_layout(sample, log.wanted, header_row, tabs=tabs)):
        if header_row:
            raise TokvizError(
                f"No row starts on line {header_row:,} of {log.name}. "
                f"Choose a header row among its first {len(sample):,} lines, or 0 for no header."
            )
        return
    has_header, header = header_row != 0, layout.header.cells
    log.header_row = layout.header.first_line if has_header else 0
    log.first_rows = [(row.first_line, row.cells) for row in layout.records[: layout.top + 1 + _PREVIEW_ROWS]]
    if layout.top and header_row is None:
        log.remark(
            "header", f"{log.place(log.header_row)} was taken as the header. Lines above it were skipped."
        )
    names = [cell.strip() if has_header else str(number) for number, cell in enumerate(header, 1)]
    log.column_index = index = names.index(_choose_column(names, layout, log, header_row))
    needed = max(position for position, cell in enumerate(header, 1) if cell.strip())
    skipped = layout.header.last_line if has_header else layout.header.first_line - 1
    for number, cells in _records(chain(sample[skipped:], lines), layout.dialect, skipped, len(header), log):
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < max(needed, index + 1) or any(map(str.strip, cells[len(header) :])):
            first = "header" if has_header else "first row"
            problem = f"the {first} has {len(header)} cells and this row has {len(cells)}"
            log.bad_row(number, problem, "Put quotes around a text that contains separators or line breaks")
        elif has_header and cells == header and needed > 1:
            log.bad_row(number, "it repeats the header", "Remove it")
        elif cells[index].strip():
            yield number, cells[index]


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARS:
            break
    return sample


def _choose_column(names: list[str], layout: Layout, log: Log, header_row: int | None) -> str:
    body = layout.records if header_row == 0 else layout.body
    samples = {name: texts for index, name in enumerate(names) if name and (texts := _texts(body, index))}
    column_names = [name for name in names if name]
    is_header = header_row is not None or log.wanted is not None or named(names, TEXT_NAMES)
    # A label such as "spam" occurs again in its column, and the name of a column does not.
    recurs = len(names) > 1 and any(name in texts for name, texts in samples.items())
    if is_header or (
        looks_like_names(list(samples)) and not recurs and not any(map(NUMBER.fullmatch, column_names))
    ):
        return log.choose(column_names, samples)
    log.check_names(column_names)
    log.columns = column_names
    raise ColumnError(
        f"{log.place(layout.header.first_line)} looks like data, so perhaps the file has no header. "
        f"If that line is the header, choose a column among {quote(column_names, width=200)}. Otherwise "
        "choose the header row (0 for none), or the format text if each line is one text.",
        column_names,
    )


def _texts(body: Sequence[Record], index: int) -> list[str]:
    """Return the cells of a column that are neither empty nor numbers."""
    cells = (record.cells[index].strip() for record in body if index < len(record.cells))
    return [cell for cell in cells if cell and not NUMBER.fullmatch(cell[:100])]


def _records(
    lines: Iterator[str], dialect: dict[str, Any], skipped: int, width: int, log: Log
) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row. `skipped` is the number of lines before `lines`."""
    taken: list[str] = []  # the lines of the current row
    reader = csv.reader(_remembered(lines, taken), strict=True, **dialect)
    separator = dialect["delimiter"]
    while True:
        number, problem = skipped + reader.line_num + 1, None
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            problem = f"a quoted cell is not closed properly ({error})"
        if problem is None and len(taken) == 1:
            yield number, cells
            continue
        last = number + len(taken) - 1
        are_rows = all(line.count(separator) == width - 1 for line in taken if line.strip())
        if are_rows and separator == "\t":
            log.remark(
                "quote", f"{log.place(number)}: A quote was read as text, because it does not enclose a cell."
            )
            yield from enumerate((line.removesuffix("\n").split("\t") for line in taken), number)
        elif problem:
            problem += f", and runs on to line {last}" * (last > number)
            log.bad_row(number, problem, 'Close it and write each quote inside it as ""')
        else:
            if are_rows or separator == "\t":
                joined = f"Quotes join lines {number} to {last} into one row. If they are separate rows, "
                log.remark("joined", f'{log.name}: {joined}quote the cell and write each quote in it as "".')
            yield number, cells


def _remembered(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        yield line
