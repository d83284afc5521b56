"""The jobs of the Compare page's sections on differences and on a corpus."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.diff import Case, Diff
from tokviz.analysis.stats import Stats, measure
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.corpus import Corpus
from tokviz.formats.corpus.languages import language_sample
from tokviz.runtimes.pool.progress import report
from tokviz.ui.session.readings import chat_model
from tokviz.ui.session.workspace import Choice, Entry
from tokviz.views.core.view import View
from tokviz.views.diff.view import config_view, proof_view


@dataclass(frozen=True)
class Reasons:
    """Why two tokenizers differ: the proof for one input, and the settings that differ."""

    differs: bool
    proof: View
    settings: View


@dataclass(frozen=True)
class Counterexample:
    """A short text on which two tokenizers differ, with its proof."""

    text: str
    proof: View


@dataclass(frozen=True)
class Rendered:
    """The `template` and the `variables` of `measure`, for corpora that contain conversations."""

    template: str | None = None
    variables: dict[str, Any] = field(default_factory=dict)

    def tokenizer(self, entry: Entry) -> Tokenizer:
        """Return the entry as the Chat page reads it, under the picker's name."""
        return chat_model(entry, has_template=self.template is not None).tokenizer.renamed(entry.name)


# The next keystroke asks about the same two tokenizers.
_diff = functools.lru_cache(maxsize=1)(Diff)


def reasons(a: Choice, b: Choice, case: Case) -> Reasons:
    diff = _diff(a.tokenizer(), b.tokenizer())
    blame = diff.blame_for(case)
    return Reasons(blame is not None, proof_view(diff, case, blame), config_view(diff.config))


def counterexample(a: Choice, b: Choice) -> Counterexample | str:
    """Return a text that tells A and B apart, or else a message on what was tried."""
    diff = _diff(a.tokenizer(), b.tokenizer())
    if (text := diff.counterexample) is None:
        return diff.search.message
    return Counterexample(text, proof_view(diff, Case(text), diff.counterexample_blame))


def corpus_stats(entries: Sequence[Entry], corpora: Sequence[Corpus], rendered: Rendered | None) -> Stats:
    """Count the corpora, or the bundled languages if there are none."""
    tokenizers = [rendered.tokenizer(entry) if rendered else entry.tokenizer() for entry in entries]
    if not corpora:  # for so little text, our engine finishes before a child process would start
        return measure(tokenizers, language_sample(), engine="tokviz", progress=report)
    return measure(tokenizers, corpora, progress=report, **(vars(rendered) if rendered else {}))
