"""CSV and TSV as spreadsheets save them: any usual separator, empty rows, a title above the header."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TextIO

from tokviz import limits
from tokviz.formats.corpus.rows import TEXT_NAMES, Log, Row, bounded_lines, named

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"  # in a file of one column, a comma is part of the text
_SAMPLE_LINES = 200
_SAMPLE_CHARS = 1_000_000
_TITLE_ROWS = 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_NUMBER = re.compile(r"[\d\s.,:/+%eET-]*\d[\d\s.,:/+%Z-]*")
_IDENTIFIER = re.compile(r"[^\W\d][\w.-]*")
_NAME = re.compile(r"[\w.-]+(?: [\w-]+){0,2}")

#: The lines on which a record starts and ends, and its cells.
_Record = tuple[int, int, list[str]]


@dataclass(frozen=True)
class _Layout:
    dialect: dict[str, Any]
    above: Sequence[_Record]
    header: _Record
    body: Sequence[_Record]


def table_rows(stream: TextIO, log: Log, *, tabs: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CORPUS_RECORD_CHARS))
    lines = bounded_lines(stream, log)
    sample = _sample(lines)
    if not (layout := _find_layout(sample, log, tabs=tabs)):
        return
    start, end, header = layout.header
    if layout.above:
        log.remarks.append(f"{log.place(start)} is taken for the header; what stands above it is skipped.")
    names = [cell.strip() for cell in header]
    index = names.index(log.choose([name for name in names if name], _columns_with_text(layout)))
    needed = max(i for i, name in enumerate(names) if name) + 1
    for number, cells in _records(chain(sample[end:], lines), layout.dialect, end, log):
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
            problem = f"the header has {len(header)} cells and this row has {len(cells)}"
            log.bad_row(number, problem, "Put quotes round a text that holds separators or line breaks")
        elif cells == header and needed > 1:
            log.bad_row(number, "it repeats the header", "Remove it")
        elif cells[index].strip():
            yield number, cells[index]


def _records(
    lines: Iterator[str], dialect: dict[str, Any], skipped: int, log: Log
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, strict=True, **dialect)
    while True:
        number = skipped + reader.line_num + 1
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            problem = f"a quoted cell is not closed properly ({error})"
            if (last := skipped + reader.line_num) > number:
                problem += f", and runs on to line {last}"
            log.bad_row(number, problem, 'Close it and write each quote inside it as ""')


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(lines, _SAMPLE_LINES):
        sample.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARS:
            break
    return sample


def _find_layout(sample: list[str], log: Log, *, tabs: bool) -> _Layout | None:
    """Try each separator, and keep the one that gives the most convincing header."""
    wanted = TEXT_NAMES if log.wanted is None else [log.wanted]
    separators = "\t" + _SEPARATORS if tabs else _SEPARATORS
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])) and hint[1] != '"':
        separators, sample = hint[1], ["\n", *sample[1:]]
    layouts = [found for s in separators if (found := _layout(sample, _dialect(sample, s), wanted))]

    def merit(layout: _Layout) -> tuple[bool, bool, int]:
        header = layout.header[2]
        fitting = sum(len(cells) == len(header) for _, _, cells in layout.body)
        return bool(named(header, wanted)), len(header) > 1 and 2 * fitting >= len(layout.body), fitting

    best = max(layouts, key=merit, default=None)
    if best is None:
        return None
    if len(best.header[2]) == 1:
        return _layout(sample, {"delimiter": _NO_SEPARATOR}, wanted)
    # A space that starts a cell is part of its text, unless the header too is typed as `id, text`.
    line, separator = sample[best.header[0] - 1], best.dialect["delimiter"]
    spaced = line.count(f"{separator} ") >= len(best.header[2]) - 1
    return replace(best, dialect={**best.dialect, "skipinitialspace": spaced})


def _dialect(sample: list[str], separator: str) -> dict[str, Any]:
    """Many TSV files use no quoting, and show it by a cell such as `"Hi," she said`."""
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    if separator == "\t" and any("\t" in line for line in sample):
        try:
            list(csv.reader(sample, strict=True, **dialect))
        except csv.Error as error:
            if "end of data" not in str(error):  # which only says that the sample ends inside a cell
                dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def _layout(sample: list[str], dialect: dict[str, Any], wanted: Sequence[str]) -> _Layout | None:
    records: list[_Record] = []
    reader, end = csv.reader(sample, **dialect), 0
    with contextlib.suppress(csv.Error):  # the real reading reports it
        for cells in reader:
            start, end = end + 1, reader.line_num
            if any(map(str.strip, cells)):
                records.append((start, end, cells))
    if not records:
        return None
    at = _header_index([cells for _, _, cells in records], wanted)
    return _Layout(dialect, records[:at], records[at], records[at + 1 :])


def _header_index(records: list[list[str]], wanted: Sequence[str]) -> int:
    """The first row that names the text's column or is a full row of names; else the first full row."""
    width = Counter(map(len, reversed(records))).most_common(1)[0][0]
    full = []
    for index, cells in enumerate(records[:_TITLE_ROWS]):
        filled = [cell.strip() for cell in cells if cell.strip()]
        if named(filled, wanted) and not any(map(_NUMBER.fullmatch, filled)):
            return index
        if len(cells) >= width and len(filled) > width / 2:
            if width > 1 and all(map(_IDENTIFIER.fullmatch, filled)):
                return index
            full.append(index)
    return full[0] if full else 0


def _columns_with_text(layout: _Layout) -> list[str]:
    """None, if the header may as well be the first row of data."""
    names = [cell.strip() for cell in layout.header[2]]
    if any(map(_NUMBER.fullmatch, names)):
        return []
    with_text = [
        name
        for index, name in enumerate(names)
        if name
        and any(
            index < len(cells) and cells[index].strip() and not _NUMBER.fullmatch(cells[index][:100])
            for _, _, cells in layout.body
        )
    ]
    looks_named = _IDENTIFIER.fullmatch if len(names) == 1 else _NAME.fullmatch
    return with_text if all(map(looks_named, with_text)) or named(names, TEXT_NAMES) else []
