"""Find the lists of numbers that have no brackets, such as `Token IDs: 101 7592 102`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tokviz.formats.ids.brackets import GROUP
from tokviz.formats.ids.candidate import (
    Candidate,
    Role,
    is_numeric,
    looks_like_numbers,
    role_of,
    split_items,
    thousands_problem,
)

_NEXT_LABEL = re.compile(r"(?<=\d)[ \t,;]{1,8}(?=[A-Za-z_][A-Za-z_ ]{0,40}[:=])")
_LABEL_CHARS = 200


@dataclass
class _Run:
    """A label and the lines of numbers that follow it."""

    label: str
    starts_on_label_line: bool = False
    lines: list[str] = field(default_factory=list)


def bare_lists(text: str) -> list[Candidate]:
    """Return the lists without brackets: each run of lines with numbers, named by the label before it."""
    runs = [_Run("")]
    for line in _NEXT_LABEL.sub("\n", text).split("\n"):
        label, rest = _split_label(line.strip())
        items = split_items(rest.replace(GROUP, ""))
        # A line that starts or ends with a number is kept, so that its bad item is reported and not skipped.
        edges = items[:1] + items[-1:] if label is None and GROUP not in rest else []
        has_numbers = any(map(str.isdecimal, edges)) or looks_like_numbers(items)
        if label is not None or (items and not has_numbers):
            runs.append(
                _Run(label if label is not None and (has_numbers or not rest.strip()) else "", has_numbers)
            )
        if has_numbers:
            runs[-1].lines.append(rest.replace(GROUP, ""))
    return [candidate for run in runs if run.lines for candidate in _readings(run)]


def _split_label(line: str) -> tuple[str | None, str]:
    """Return a line's label and the rest. A label needs no colon if it is a known name, such as `ids`."""
    start = line[:_LABEL_CHARS]
    if (end := max(start.rfind(":"), start.rfind("="))) > 0:
        label = re.split(r"[:=,;]", start[:end])[-1]
        if re.search(r"[^\W\d]", label):
            return " ".join(label.replace(GROUP, "").split()), line[end + 1 :].removeprefix(">")
    words = re.match(r"[A-Za-z_][A-Za-z_ ]*(?=[\s,]|\Z)", start)
    if words and role_of(words[0]) is not Role.UNKNOWN:
        return words[0].strip(), line[words.end() :]
    return None, line


def _readings(run: _Run) -> Iterator[Candidate]:
    """Yield the run's numbers as a list. If the first may be a count, also yield the list without it."""
    text, role = "\n".join(run.lines), role_of(run.label)
    items, first = split_items(text), split_items(run.lines[0])
    problem = thousands_problem(text)
    if items[-1][-1] in "])}" and is_numeric(items[-1].rstrip("])}")):
        problem = "The list of ids has no opening bracket, so its start may be missing. Copy all of it."
    if len(items) == 1 and run.label:  # a lone number may be any setting, such as `tokens: 512`
        role = Role.UNKNOWN if re.search(r"(?i)ids$", run.label) and role is Role.IDS else Role.OTHER
    elif len(first) == 1 and len(items) > 1:
        rest = Candidate(f"the numbers after {first[0]}", items[1:], problem=problem)
        is_count, is_apart = first[0] == str(len(rest.items)), len(items) > len(run.lines)
        if run.starts_on_label_line and (is_count or role is Role.OTHER):
            yield rest
            return
        if is_apart or run.starts_on_label_line:
            yield rest
            role = Role.UNKNOWN
    yield Candidate(run.label, items, role, problem=problem)
