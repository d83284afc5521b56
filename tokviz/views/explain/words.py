"""Formats the explanations that `tokviz trace` prints after the steps, as terminal text and as JSON."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from tokviz.analysis.explain.ladder import ladder_of
from tokviz.analysis.explain.one_token import answer_for
from tokviz.analysis.explain.span import TracedSpan, pick_example_word
from tokviz.engine.explain import Explanation
from tokviz.engine.trace import Trace
from tokviz.views.explain.model.terminal import (
    explanation_fields,
    explanation_lines,
)
from tokviz.views.explain.terminal import answer_lines, ladder_lines

_SHOWN_WORDS = 20
# The word that is explained by default must be short, or a long trace would be slow.
_DEFAULT_WORD_CHARS = 2_000


@dataclass(frozen=True)
class ExplainedWords:
    """The words to explain: their `numbers` in `trace.words`, and the `span` that the user chose."""

    trace: Trace
    numbers: list[int]
    span: TracedSpan | None = None

    @classmethod
    def of(cls, trace: Trace, *, every_word: bool, span: TracedSpan | None) -> "ExplainedWords":
        """Choose every word, the words in `span`, or else one example. Repeated words are chosen once."""
        words = trace.words
        if every_word:
            numbers = list(range(len(words)))
        elif span:
            numbers = span.pieces(words).tolist()
        else:
            found = sample.pieces(words)[:1].tolist() if (sample := pick_example_word(trace)) else []
            numbers = [number for number in found if len(words.texts[number]) <= _DEFAULT_WORD_CHARS]
        return cls(trace, list({words.texts[number]: number for number in numbers}.values()), span)

    def _explanations(self, most: int | None = None) -> Iterator[Explanation]:
        return (self.trace.tokenizer.explain(self.trace.words[number]) for number in self.numbers[:most])

    def fields(self) -> dict[str, object]:
        fields: dict[str, object] = {"explanations": list(map(explanation_fields, self._explanations()))}
        if self.span:
            answer = answer_for(self.span)
            about = {name: getattr(answer, name) for name in ("text", "is_one_token", "causes")}
            fields["one_token"] = {**about, "checks": list(map(asdict, answer.checks))}
        return fields

    def sections(self, *, whole: bool) -> list[list[str]]:
        """Return sections of terminal text. Each section is a heading followed by its lines."""
        shown = self._explanations(None if whole else _SHOWN_WORDS)
        sections = [explanation_lines(explanation, whole=whole) for explanation in shown]
        if hidden := len(self.numbers) - len(sections):
            sections.append([f"… and {hidden:,} more words (--all shows them)"])
        if self.span:
            sections += [answer_lines(answer_for(self.span)), ladder_lines(ladder_of(self.span), whole=whole)]
        return sections
