"""The part of `tokviz trace` that shows how words were cut."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

from tokviz.analysis.explain.ladder import ladder_of
from tokviz.analysis.explain.one_token import answer_for
from tokviz.analysis.explain.span import TracedSpan, pick_example_word
from tokviz.cli import output
from tokviz.engine.explain import Explanation
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError, quote

_SHOWN_WORDS = 20
# The word that is explained unasked must not make a long trace slow.
_UNASKED_CHARS = 2_000


@dataclass(frozen=True)
class Explaining:
    """The words of `trace` with these numbers, and the stretch that `--word` named."""

    trace: Trace
    numbers: list[int]
    asked: TracedSpan | None = None

    @classmethod
    def of(cls, trace: Trace, *, every_word: bool, word: str | None) -> "Explaining":
        words = trace.words
        asked = None if word is None else TracedSpan.find(trace, word)
        if word is not None and asked is None:
            raise TokvizError(
                f"--word {quote(word)} is not in the text. Give a part of it, as it is written."
            )
        if every_word:
            numbers = list(range(len(words)))
        elif asked:
            numbers = asked.pieces(words).tolist()
        else:
            found = sample.pieces(words)[:1].tolist() if (sample := pick_example_word(trace)) else []
            numbers = [number for number in found if len(words.texts[number]) <= _UNASKED_CHARS]
        return cls(trace, list({words.texts[number]: number for number in numbers}.values()), asked)

    def _explanations(self, most: int | None = None) -> Iterator[Explanation]:
        return (self.trace.tokenizer.explain(self.trace.words[number]) for number in self.numbers[:most])

    def fields(self) -> dict[str, object]:
        from tokviz.views.explain.model.terminal import explanation_fields

        fields: dict[str, object] = {"explanations": list(map(explanation_fields, self._explanations()))}
        if self.asked:
            answer = answer_for(self.asked)
            about = {name: getattr(answer, name) for name in ("text", "is_one_token", "causes")}
            fields["one_token"] = {**about, "checks": list(map(asdict, answer.checks))}
        return fields

    def print(self, *, whole: bool) -> None:
        from tokviz.views.core.terminal import literal
        from tokviz.views.explain.model.terminal import answer_lines, explanation_lines, ladder_lines

        shown = self._explanations(None if whole else _SHOWN_WORDS)
        blocks = [explanation_lines(explanation, whole=whole) for explanation in shown]
        if hidden := len(self.numbers) - len(blocks):
            blocks.append([f"… and {hidden:,} more words (--all shows them)"])
        if self.asked:
            blocks += [answer_lines(answer_for(self.asked)), ladder_lines(ladder_of(self.asked), whole=whole)]
        console = output.console()
        for heading, *lines in blocks:
            console.print(f"\n{literal(heading)}", style="bold", soft_wrap=True)
            for line in lines:
                console.print(f"    {literal(line)}", soft_wrap=True)
