"""Loads a model with every runtime that can read it, and encodes the same texts with each."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tokviz import limits
from tokviz.analysis.diff import diff
from tokviz.analysis.parity.hard_texts import hard_texts
from tokviz.analysis.parity.result import Disagreement, Parity, ParityRow, ids_or_none
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import checked_strings
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import load, open_source
from tokviz.runtimes.table import readable_files

Env = str | os.PathLike[str]


def parity(
    source: Source | Tokenizer,
    *others: Source | Tokenizer,
    texts: Iterable[str] | None = None,
    envs: Iterable[Env] = (),
) -> Parity:
    """Compare the ids of every runtime that can read a model with those of its default runtime.

    `others` are more files of the same model, such as its GGUF. Without `texts`, built-in hard texts are
    used. Each of `envs` is an interpreter or a requirement such as "transformers==4.57.6", and adds a row.
    """
    model = source if isinstance(source, Tokenizer) else open_source(source)
    rows = [row for each in (model, *others) for row in _readings(each)]
    for env in [envs] if isinstance(envs, str) else envs:
        if isinstance(model, Tokenizer):
            raise TokvizError("An environment needs the model's files. Give its folder or its Hub id.")
        rows.append(_row(load(model.read_as(runtime="transformers"), env=env), os.fspath(env)))
    return compare_readings(rows, [texts] if isinstance(texts, str) else texts)


def compare_readings(rows: list[ParityRow], texts: Iterable[str] | None = None) -> Parity:
    """Encode each text with every row's tokenizer, and compare the ids with the first row's."""
    first = rows[0].tokenizer
    assert first is not None
    tallies = {row: _Tally(first, row.tokenizer) for row in rows[1:] if row.tokenizer}
    total = 0
    for text in hard_texts(first) if texts is None else texts:
        if not isinstance(text, str):
            raise TokvizError(f"Text {total + 1:,} is a {type(text).__name__}. Give only strings as texts.")
        checked_strings(text)
        total, expected = total + 1, ids_or_none(first, text) if tallies else None
        for tally in tallies.values():
            tally.add(text, expected)
    if not total:
        raise TokvizError(
            "There are no texts to compare. Give some, or leave them out to use the built-in ones."
        )
    finished = [tallies[row].finish(row, search=texts is None) if row in tallies else row for row in rows[1:]]
    return Parity((replace(rows[0], agreeing=total), *finished), total)


def first_disagreements(bundle: Bundle) -> list[tuple[str, str, str]]:
    """Return (runtime, label, example text) for each runtime whose ids differ from the chosen one's.

    This is the quick form of `parity`: it tries only the built-in texts, and looks for no cause.
    """
    rows = list(_readings(bundle))
    assert rows[0].tokenizer is not None
    result = compare_readings(rows, hard_texts(rows[0].tokenizer))
    return [(row.runtime, row.label, row.text) for row in result.rows if row.text is not None]


def _readings(source: Source | Tokenizer) -> Iterator[ParityRow]:
    """Yield a row for each runtime that can read a source. The chosen runtime comes first, and must load."""
    if isinstance(source, Tokenizer):
        yield _row(source)
        return
    bundle = open_source(source)
    chosen = load(bundle)
    yield _row(chosen)
    name = bundle.name.removesuffix(f"::{chosen.runtime}")
    for runtime in readable_files(bundle):
        if runtime != chosen.runtime:
            other = replace(bundle.read_as(runtime=runtime, pattern=None), name=f"{name}::{runtime}")
            try:
                yield _row(load(other))
            except TokvizError as error:
                yield ParityRow(name, runtime, error=str(error))


def _row(tokenizer: Tokenizer, env: str | None = None) -> ParityRow:
    return ParityRow(tokenizer.name.removesuffix(f"::{tokenizer.runtime}"), tokenizer.runtime, env, tokenizer)


class _Tally:
    """Counts the texts on which two tokenizers agree, and keeps the shortest ones on which they do not."""

    def __init__(self, first: Tokenizer, other: Tokenizer) -> None:
        self._first, self._other, self._agreeing = first, other, 0
        self._bare = first.without_length_limits(), other.without_length_limits()
        self._shortest: dict[Callable[[str], bool], str] = {}

    def add(self, text: str, expected: list[int] | None) -> None:
        if ids_or_none(self._other, text) == expected:
            self._agreeing += 1
            return
        for differs in (self._ids_differ, self._splits_differ):
            known = self._shortest.get(differs)
            if (known is None or _cost(text) < _cost(known)) and differs(text):
                self._shortest[differs] = text

    def finish(self, row: ParityRow, *, search: bool) -> ParityRow:
        """Return the row with its results. With `search`, use `diff` to find a text if none differed."""
        texts = [_shorten(text, differs) for differs, text in self._shortest.items()]
        if not texts and search and (both := diff(*self._bare)).config and both.search.aspect == "ids":
            texts = [text for text in [both.counterexample] if text and self._ids_differ(text)]
        if len(texts) == 2 and self._splits_differ(texts[0]):
            del texts[1]
        found = tuple(Disagreement(text, self._first, self._other) for text in dict.fromkeys(texts))
        return replace(row, agreeing=self._agreeing, disagreements=found)

    def _ids_differ(self, text: str) -> bool:
        return ids_or_none(self._first, text) != ids_or_none(self._other, text)

    def _splits_differ(self, text: str) -> bool:
        """Return whether the two tokenizers split the text differently, ignoring special tokens."""
        return self._ids_differ(text) and _pieces(self._bare[0], text) != _pieces(self._bare[1], text)


def _pieces(tokenizer: Tokenizer, text: str) -> list[bytes | None] | None:
    try:
        ids = tokenizer.encode(text, add_special_tokens=False).ids
    except TokvizError:
        return None
    read = tokenizer.spelling.read
    return [None if id == tokenizer.unk_id else read(tokenizer.id_to_token(id) or "").data for id in ids]


def _cost(text: str) -> tuple[bool, int]:
    """Return a sort key that prefers short texts, and puts blank texts last."""
    return not text.strip(), len(text)


def _shorten(text: str, differs: Callable[[str], bool]) -> str:
    """Remove whole words from both ends of the text while `differs(text)` stays true."""
    if len(text) > limits.MAX_PARITY_SHORTEN_CHARS:
        return text
    words = re.findall(r"\s+|\S+", text)
    size, needed = len(words) // 2, r"[^\W\d]" if re.search(r"[^\W\d]", text) else r"\S"
    while size:
        shorter = (rest for rest in (words[size:], words[:-size]) if re.search(needed, "".join(rest)))
        if kept := next((rest for rest in shorter if differs("".join(rest))), None):
            words = kept
        size = min(size, len(words) - 1) if kept else size // 2
    return "".join(words)
