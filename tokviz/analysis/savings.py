"""Counts how often new tokens occur in a corpus, and how many tokens each one saves."""

import math
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.rules import extended
from tokviz.analysis.stats.batches import Batch, batches
from tokviz.display import Displayable
from tokviz.engine.new_tokens import FLAGS, NewToken, token_entries
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages.model import tokenize
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.corpus import Corpus, CorpusPass, Row
from tokviz.formats.corpus.file import lasting_path
from tokviz.formats.encode_input import checked_strings
from tokviz.formats.json.schema import Json
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

File = str | os.PathLike[str]


@dataclass(frozen=True)
class TokenSaving:
    """One new token, with its number of occurrences in a corpus (`hits`) and the tokens that it saves."""

    content: str
    id: int
    #: The names of the flags that are on.
    flags: tuple[str, ...]
    #: The tokenizer did not have this id, so a model needs a new embedding for it.
    is_new_id: bool
    hits: int
    #: How many more tokens the corpus would have without this token. It is negative if the token costs more.
    saving: int
    #: What the check rules find for this token.
    problems: tuple[str, ...]


@dataclass(frozen=True)
class Savings(Displayable):
    """The new tokens, and the size of the corpus in tokens before and after they were added."""

    tokenizer: Tokenizer = field(repr=False)
    rows: tuple[TokenSaving, ...]
    before: int
    after: int
    #: The number of characters that were counted. `is_complete` is false if the time ran out.
    chars: int
    is_complete: bool = True
    #: How the corpus files were read, such as the column that was chosen.
    notices: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        if not self.chars:
            return (
                "No text was counted." if self.is_complete else "The time ran out. Use `tokviz add-tokens`."
            )
        saved = self.before - self.after
        change = f"{abs(saved):,} {'fewer' if saved > 0 else 'more'} ({abs(saved) / max(self.before, 1):.1%})"
        counts = f"{self.before:,} tokens become {self.after:,}: {change if saved else 'no change'}."
        return (
            counts if self.is_complete else f"{counts} Only the first {self.chars:,} characters were counted."
        )


def savings(
    tok: Tokenizer | Source,
    tokens: NewToken | Iterable[NewToken],
    corpus: File | Iterable[File] = (),
    *,
    texts: Iterable[str] = (),
    column: str | None = None,
) -> Savings:
    """Add tokens as `add_tokens` does, and count how often each occurs and how many tokens it saves.

    The counts are for the `corpus` files and the `texts`.
    """
    files = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        paths = [lasting_path(file, Path(folder, str(number))) for number, file in enumerate(files)]
        passes = [
            CorpusPass(Corpus(Path(f).name, path, column)) for f, path in zip(files, paths, strict=True)
        ]
        rows = text_rows([texts] if isinstance(texts, str) else texts)
        return measure_savings(as_tokenizer(tok), token_entries(tokens), [*passes, rows])


def text_rows(texts: Iterable[str]) -> Iterator[Row]:
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise TokvizError(f"Text {number:,} is a {type(text).__name__}. Give only strings as texts.")
        checked_strings(text)
        yield number, text


def measure_savings(
    tok: Tokenizer, entries: list[Json], corpora: Sequence[Iterable[Row]], *, seconds: float = math.inf
) -> Savings:
    """Return the `Savings` of new tokens, which are entries from `token_entries`, on these corpora.

    After `seconds` of CPU time, return what has been counted so far.
    """
    tally = _Tally(tok, entries, time.thread_time() + seconds)
    is_complete = all(tally.add(batch) for rows in corpora for batch in batches(rows))
    problems = _problems(tally.extended)
    rows = tuple(
        TokenSaving(
            entry["content"],
            id,
            tuple(flag for flag in FLAGS if entry[flag]),
            tok.id_to_token(id) is None,
            tally.counts["hits", id],
            tally.counts["saving", id],
            tuple(problems.get(entry["content"], ())),
        )
        for id, entry in tally.entries.items()
    )
    before, after, chars = (tally.counts[name, 0] for name in ("before", "after", "chars"))
    notices = tuple(note for each in corpora if isinstance(each, CorpusPass) for note in each.log.notices())
    return Savings(tally.extended, rows, before, after, chars, is_complete, notices)


class _Tally:
    """The counts so far. To find a token's saving, the texts that contain it are encoded without it."""

    def __init__(self, tok: Tokenizer, entries: list[Json], deadline: float) -> None:
        self._original, self.extended, self._deadline = tok, tok.add_tokens(entries), deadline
        self.entries = {self.extended.added.ids[entry["content"]]: entry for entry in entries}
        self.counts: Counter[tuple[str, int]] = Counter()

    def add(self, batch: Batch) -> bool:
        """Count a batch and return True. If the time runs out, count none of it and return False."""
        texts, found = batch.to_encode, Counter[tuple[str, int]]()
        signs = np.where(np.arange(len(texts)) < len(batch.texts), 1, -1)  # overlaps are subtracted
        lengths, pieces = _lengths(self.extended.parts, texts), split_into_words(self.extended.parts, texts)
        for id in self.entries.keys() & set(np.unique(pieces.added).tolist()):
            if time.thread_time() > self._deadline:
                return False
            sources, hits = np.unique(pieces.source[pieces.added == id], return_counts=True)
            without = _lengths(self._without(id), [texts[source] for source in sources])
            found["hits", id] = int(hits @ signs[sources])
            found["saving", id] = int((without - lengths[sources]) @ signs[sources])
        if self.counts and time.thread_time() > self._deadline:
            return False
        found["before", 0] = int(_lengths(self._original.parts, texts) @ signs)
        found["after", 0], found["chars", 0] = int(lengths @ signs), int(ints(map(len, texts)) @ signs)
        self.counts.update(found)
        return True

    def _without(self, id: int) -> PipelineParts:
        content = self.entries[id]["content"]
        if content in self._original.added.ids:  # only its flags changed
            return self._original.add_tokens([e for other, e in self.entries.items() if other != id]).parts
        return self.extended.with_parts(
            added=self.extended.added.ignoring(lambda t: t.content == content)
        ).parts


def _lengths(parts: PipelineParts, texts: Sequence[str]) -> Ints:
    """Return the number of tokens in each text, without special tokens, truncation or padding."""
    columns = tokenize(parts.model, split_into_words(parts, texts), texts)
    return np.bincount(columns.source, minlength=len(texts))


def _problems(tok: Tokenizer) -> dict[str, list[str]]:
    """Return the problems that the check rules for added words find, as {token's text: messages}."""
    context, found = RuleContext(tok.config, similar=tok), dict[str, list[str]]()
    for rule in extended.RULES:
        for violation in rule.check(context):
            content = tok.parts.added_tokens[int(violation.keys[1])].content
            found.setdefault(content, []).append(f"{violation.message} {violation.effect}")
    return found
