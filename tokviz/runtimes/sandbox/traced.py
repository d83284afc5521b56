"""Strings that remember where each of their characters came from.

A traced string is equal to the plain one. The functions here never compute a text: they take the text that
Python computed, and work out its runs.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, SupportsIndex

import markupsafe

#: The sources that are not inputs. An input's source is its index in the list of input paths.
LITERAL, DATE, COMPUTED = -1, -2, -3


class Run(NamedTuple):
    """Consecutive characters that have one origin."""

    length: int
    source: int
    #: The position of the run in its input string. It is -1 if the run is not a verbatim copy.
    offset: int = -1
    #: The template line, or 0 until a line prints the run.
    line: int = 0
    #: The index of the message that the template's loop had reached, or -1.
    turn: int = -1
    in_generation_block: bool = False


class Text(str):
    """A string that records the origin of its characters in `_runs`.

    The sandbox hides that attribute from the template, because its name starts with an underscore.
    """

    _runs: Sequence[Run] | None = None

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        text, positions = super().__getitem__(key), range(len(self))[key]
        if isinstance(positions, int):
            return part(self, positions, positions + 1)
        return part(self, positions.start, positions.stop) if text and positions.step == 1 else text

    def __iter__(self) -> Iterator[str]:
        return (part(self, index, index + 1) for index in range(len(self)))


class Markup(markupsafe.Markup):
    """A string that Jinja's `safe` filter has marked as safe HTML, with the origins of its characters.

    It cannot be a `Text`: Jinja escapes any string that is added to a `Markup`, and tracing must not change
    that.
    """

    _runs: Sequence[Run] | None = None


class Integer(int):
    _source: int


class Float(float):
    _source: int


def traced(text: str, runs: Iterable[Run]) -> str:
    result = Markup(text) if isinstance(text, markupsafe.Markup) else Text(str.__str__(text))
    result._runs = [run for run in runs if run.length]
    return result


def is_traced(value: object) -> bool:
    return isinstance(value, Text | Markup) and value._runs is not None


def runs_of(text: str) -> Sequence[Run]:
    runs = text._runs if isinstance(text, Text | Markup) else None
    return [Run(len(text), COMPUTED)] if runs is None else runs


def runs_between(text: str, start: int, end: int) -> Iterator[Run]:
    position = 0
    for run in runs_of(text):
        first, last = max(start, position), min(end, position + run.length)
        if first < last:
            offset = run.offset + first - position if run.offset >= 0 else -1
            yield Run(last - first, run.source, offset, *run[3:])
        if (position := position + run.length) >= end:
            return


def part(text: str, start: int, end: int) -> str:
    return traced(str.__getitem__(text, slice(start, end)), runs_between(text, start, end))


def joined(texts: Iterable[str]) -> str:
    texts = list(texts)
    return traced("".join(texts), (run for text in texts for run in runs_of(text)))


def rewritten(result: str, original: str) -> str:
    """Return `result`, marked as coming from the same places as `original`, from which it was computed.

    If the lengths differ, as after escaping, all of `result` gets the origin of one run: the longest that has
    a source.
    """
    runs = runs_of(original)
    if len(result) == len(original):
        return traced(result, runs if result == original else (run._replace(offset=-1) for run in runs))
    longest = max(runs, key=lambda run: (run.source >= 0, run.length), default=Run(0, COMPUTED))
    return traced(result, [longest._replace(length=len(result), offset=-1)])


def pieces(results: Iterable[str], original: str, gap: int = 0) -> Iterator[str]:
    """Yield the parts that splitting `original` gave, each with the origins of its characters.

    At least `gap` characters lie between two parts.
    """
    position = 0
    for result in results:
        position = original.find(result, position)
        yield traced(result, runs_between(original, position, position + len(result)))
        position += len(result) + gap


def replaced(result: str, original: str, old: str, new: str, count: int | None = -1) -> str:
    kept = pieces(str.split(original, old, -1 if count is None else count), original, len(old)) if old else ()
    rebuilt = joined([text for piece in kept for text in (new, piece)][1:])
    return traced(result, runs_of(rebuilt)) if rebuilt == result else rewritten(result, original)


def assembled(result: str, values: Iterable[Any], filler: Run, *, quoted: bool = False) -> str:
    """Return `result`, such as a JSON text, with the origins of the `values` that it contains in order.

    The text between the values gets the origin `filler`.
    """
    runs: list[Run] = []
    position = 0
    for value in values:
        forms = _written_forms(value, quoted)
        found = [(at, form) for form in forms if (at := result.find(form, position)) >= 0]
        if found:
            at, form = min(found, key=lambda match: match[0])
            if quoted and isinstance(value, str):
                at, form = at + 1, str.__getitem__(form, slice(1, -1))
            runs += [filler._replace(length=at - position), *_runs_of_form(form, value)]
            position = at + len(form) + (quoted and isinstance(value, str))
            runs.append(filler._replace(length=position - at - len(form)))
    return traced(result, [*runs, filler._replace(length=len(result) - position)])


def leaves(value: Any, *, sort_keys: bool = False) -> Iterator[Any]:
    """Yield the traced strings and numbers in a value, in the order in which JSON writes them."""
    if isinstance(value, dict):
        value = sorted(value.items()) if sort_keys else list(value.items())
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item, sort_keys=sort_keys)
    elif isinstance(value, Integer | Float) or (is_traced(value) and value):
        yield value


def _written_forms(value: Any, quoted: bool) -> list[str]:
    if not isinstance(value, str):
        return [repr(value)]
    with_quotes = [json.dumps(value, ensure_ascii=False), json.dumps(value), str.__repr__(value)]
    return with_quotes if quoted else [value, str(markupsafe.escape(str.__str__(value)))]


def _runs_of_form(form: str, value: Any) -> Sequence[Run]:
    return runs_of(rewritten(form, value)) if isinstance(value, str) else [Run(len(form), value._source)]
