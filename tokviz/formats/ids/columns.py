"""Find the ids in output that has one line for each token, such as a pandas table."""

import re
from collections import Counter

from tokviz.formats.ids.candidate import Candidate, Role, is_index, is_numeric, role_of

_LLAMA_CPP_LINE = re.compile(r"^[ \t]*(\d+) -> '", re.MULTILINE)
_CELL = re.compile(r"""(?<!\S)-\d+|\.\.\.?|…|(?:[^\s,;:=|│┆()\[\]"'>→-]|(?<=\w)-)+""")
_NOT_A_ROW = re.compile(r"[\s,;|:+=─-╿-]*|(?:Name|Length|dtype|shape): .*|\[\d+ rows x \d+ columns\]|▿ .*")
_LABELLED_LINE = re.compile(r"\s*([A-Za-z][\w .]*)[:=]")
_MAX_COLUMNS = 12


def llama_cpp_ids(text: str) -> list[Candidate]:
    """Return the ids of `llama-tokenize`, which prints `101 -> '[CLS]'` between its log lines."""
    ids = _LLAMA_CPP_LINE.findall(text)
    if len(ids) > 2 and is_index(ids, first=[0]):
        return []
    return [Candidate('the numbers before "->"', ids)] if ids else []


def table_columns(text: str) -> list[Candidate]:
    """Return each column of numbers that is not an index, or no columns if the text is not a table."""
    lines = _without_captions([line for line in text.split("\n") if not _NOT_A_ROW.fullmatch(line)])
    if not lines or max(map(len, lines)) > 1000:
        return []
    rows = [_CELL.findall(line) for line in lines]
    header: list[str] = []
    while rows and not any(map(is_numeric, rows[0])):  # polars prints types on lines below the names
        names = rows.pop(0)
        header = header if len(header) == len(names) else names
    if batch := _batch_rows(rows):
        return batch
    has_dtype = "dtype: " in text
    if len(rows) < 2 - has_dtype or not all(rows):
        return []
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if not 2 <= width <= _MAX_COLUMNS or 2 * count <= len(rows):
        return []
    columns = _numeric_columns(rows, width)
    has_word = [not all(map(is_numeric, row)) for row in rows]
    if not (header or has_dtype or has_word[0] or 2 * sum(has_word) > len(rows)):
        return [] if any(has_word) else _grid_columns(rows, columns)
    if has_dtype:  # the index of a pandas Series can be anything
        columns.pop(0, None)
    return [
        _named(items, position, rows, header, width)
        for position, items in columns.items()
        if not is_index(items) and not (position == 0 and len(columns) > 1 and _counts_up(items))
    ]


def _without_captions(lines: list[str]) -> list[str]:
    """Return a table's lines without captions such as `Total: 4` above and below the rows.

    Return no lines if such a caption is itself a list of ids.
    """
    labels = [_LABELLED_LINE.match(line) for line in lines]
    roles = [role_of(label[1]) if label else None for label in labels]
    if all(":" in line or "=" in line for line in lines[1:-1] or lines) and all(labels[1:-1]):
        # Every row has a label, so a label cannot mark a caption.
        edges = {*roles[:1], *roles[-1:]} - {None, Role.UNKNOWN}
        return [] if edges and len({label[1] for label in labels if label}) > 1 else lines
    start, end = int(bool(labels[0])), len(lines) - bool(labels[-1])
    return (
        []
        if any(len(re.findall(r"\d+", line)) > 1 for line in lines[:start] + lines[end:])
        else lines[start:end]
    )


def _numeric_columns(rows: list[list[str]], width: int) -> dict[int, list[str]]:
    """Return the columns that have a number in every row, by position.

    A token can be empty or contain spaces, so cells are counted both from the left and from the right.
    """
    columns = {}
    for position in range(width):
        for index in (position, position - width):
            cells = [row[index] if -len(row) <= index < len(row) else "" for row in rows]
            if all(map(is_numeric, cells)):
                columns[position] = cells
                break
    return columns


def _counts_up(items: list[str]) -> bool:
    return items[0].isdecimal() and len(items[0]) < 10 and is_index(items, first=[int(items[0])])


def _grid_columns(rows: list[list[str]], columns: dict[int, list[str]]) -> list[Candidate]:
    """Return the candidates for lines that have only numbers.

    The lines are one list that was wrapped, unless the first column may be an index.
    """
    first = [cell.removesuffix(".") for cell in columns.get(0, [])]  # a numbered list has "1."
    if len(set(map(len, rows))) > 1 or not all(cell.isdecimal() for cell in first):
        return []
    others = [Candidate(f"column {position + 1}", items) for position, items in columns.items() if position]
    if is_index(first, first=[0]) or (len(rows) > 2 and _counts_up(first)):
        return others
    is_rising = len(rows) > 2 and first == sorted(set(first), key=lambda cell: (len(cell), cell))
    if is_index(first) or (is_rising and len(columns) == 2):
        return [*others, Candidate("all columns", [cell for row in rows for cell in row])]
    return []


def _batch_rows(rows: list[list[str]]) -> list[Candidate]:
    """Return the rows of a DataFrame whose columns are numbered 0, 1, 2 and so on."""
    if (
        len(rows) < 2
        or not is_index(rows[0], first=[0])
        or {len(row) for row in rows[1:]} != {len(rows[0]) + 1}
    ):
        return []
    if len(rows[0]) == 1:
        return [Candidate("column 0", [row[1] for row in rows[1:]])]
    return [Candidate(f"row {row[0]}", row[1:]) for row in rows[1:]]


def _named(
    items: list[str], position: int, rows: list[list[str]], header: list[str], width: int
) -> Candidate:
    """Return a table's column as a `Candidate`, named by its header or by a prefix such as `id=`."""
    words_before = {row[position - 1] for row in rows if len(row) == width}
    name = ""
    if width - len(header) in (0, 1) and position >= width - len(header):  # pandas does not name its index
        name = header[position - width]
    elif position and len(words_before) == 1 and not is_numeric(word := words_before.pop()):
        name = word
    role = Role.IDS if name.lower() == "id" else role_of(name)
    return Candidate(f"column {name or position + 1}", items, role)
