"""The result of `diff`, and the function itself."""

from dataclasses import dataclass
from functools import cached_property

from tokviz.analysis.diff.blame import Blame, Case, find_blame
from tokviz.analysis.diff.config import ConfigDifference, config_differences
from tokviz.analysis.diff.counterexample import CounterexampleSearch, find_counterexample
from tokviz.analysis.vocabulary.overlap import VocabularyComparison, compare_vocabularies
from tokviz.display import Displayable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer


@dataclass(frozen=True, eq=False, repr=False)
class Diff(Displayable):
    """The differences between two tokenizers. Each property is computed when it is first used."""

    a: Tokenizer
    b: Tokenizer
    #: The input that was given, if any.
    case: Case | None = None

    @cached_property
    def config(self) -> list[ConfigDifference]:
        """The settings that differ in meaning. A file and its copy in format 2.0 have none."""
        return config_differences(self.a, self.b)

    @cached_property
    def vocabulary(self) -> VocabularyComparison:
        """The comparison of the two vocabularies."""
        return compare_vocabularies(self.a, self.b)

    @cached_property
    def search(self) -> CounterexampleSearch:
        """The result of the search for a text on which the tokenizers disagree."""
        given = self.case.text if self.case and isinstance(self.case.text, str) else ""
        return find_counterexample(self.a, self.b, self.config, first=given[:10_000])

    @property
    def counterexample(self) -> str | None:
        """A short text on which A and B differ, or None if the search found none. One may still exist."""
        return self.search.text

    @cached_property
    def blame(self) -> Blame | None:
        """The stages that cause the difference on the given text or, without one, on the counterexample."""
        return self.blame_for(self.case) if self.case else self.counterexample_blame

    @cached_property
    def counterexample_blame(self) -> Blame | None:
        return None if self.counterexample is None else self.blame_for(Case(self.counterexample))

    def blame_for(self, case: Case) -> Blame | None:
        return find_blame(self.a, self.b, case, self.config)

    def __repr__(self) -> str:
        return f"<Diff of {self.a.name!r} and {self.b.name!r}: {len(self.config)} in the config>"


def diff(
    a: Tokenizer | Source,
    b: Tokenizer | Source,
    text: Text | None = None,
    pair: Text | None = None,
    *,
    add_special_tokens: bool = True,
) -> Diff:
    """Compare two tokenizers' settings and vocabularies. With a text, `.blame` explains that text."""
    first, second = (as_tokenizer(side) for side in (a, b))
    if text is None:
        return Diff(first, second)
    EncodeInput(text, pair).validate()  # otherwise invalid input would look like a text on which both fail
    return Diff(first, second, Case(text, pair, add_special_tokens))
