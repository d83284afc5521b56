"""Chooses the text that `print` gives for each type of result: the text of the matching command."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import singledispatch

from rich.console import Console, RenderableType
from rich.text import Text

from tokviz.analysis.chat import variable_effects
from tokviz.analysis.chat.differences import ChatComparison
from tokviz.analysis.chat.labels import LabelComparison
from tokviz.analysis.chat.response_marker import MarkerCheck
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.check.findings import Findings
from tokviz.analysis.check.repairs import Repair
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.decode.diagnosis import DecodedDiagnosis
from tokviz.analysis.diagnose import Diagnosis, Opinion
from tokviz.analysis.diff import Diff
from tokviz.analysis.explain.ladder import Ladder
from tokviz.analysis.explain.one_token import OneTokenAnswer
from tokviz.analysis.labels import WordLabels
from tokviz.analysis.parity import Parity
from tokviz.analysis.savings import Savings
from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH, Stats
from tokviz.analysis.verify.result import Verification
from tokviz.analysis.vocabulary.card import Card
from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.overlap import VocabularyComparison
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.engine.encoding import Encoding
from tokviz.engine.explain import Explanation
from tokviz.engine.trace import Trace
from tokviz.views.chat import terminal as chat
from tokviz.views.check.terminal import applied_text, finding_text
from tokviz.views.check.view import tally
from tokviz.views.core.terminal import literal
from tokviz.views.decode.terminal import decode_trace_text, decoded_diagnosis_text
from tokviz.views.diagnose.terminal import diagnosis_text
from tokviz.views.diff.terminal import diff_sections
from tokviz.views.encode.labels import label_lines
from tokviz.views.encode.terminal import encoding_text
from tokviz.views.explain.model.terminal import explanation_lines
from tokviz.views.explain.terminal import answer_lines, ladder_lines
from tokviz.views.explain.words import ExplainedWords
from tokviz.views.parity.terminal import parity_lines
from tokviz.views.savings.terminal import savings_lines
from tokviz.views.stats.terminal import stats_lines
from tokviz.views.trace.terminal import trace_text
from tokviz.views.verify.terminal import verification_lines
from tokviz.views.vocabulary.terminal import card_lines, comparison_lines, listing_lines

#: The command's defaults: the rows of a vocabulary on a terminal, and the lines that differ most.
_LISTED_ROWS, _TOP_LINES = 50, 5


@singledispatch
def to_text(result: object) -> str:
    """Return a result as its command prints it, without colours and without a final newline."""
    return repr(result)


def _width() -> int:
    return Console(force_jupyter=False).width


def _rendered(*parts: RenderableType) -> str:
    out = io.StringIO()
    console = Console(
        file=out, width=_width(), color_system=None, force_jupyter=False, markup=False, emoji=False
    )
    for part in parts:
        console.print(part, soft_wrap=True, highlight=False)
    return out.getvalue().removesuffix("\n")


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(map(literal, lines))


def _sections(sections: Iterable[Sequence[str]], indent: int) -> Iterator[str]:
    for heading, *lines in sections:
        yield from ("", heading, *((" " * indent + line).rstrip() for line in lines))


def _section(lines: Sequence[str]) -> str:
    return _joined(_sections([lines], 4)).removeprefix("\n")


def _blocks(blocks: Iterable[list[Text]]) -> Iterator[str]:
    for headline, *details in blocks:
        yield from (headline.plain, *(f"  {line.plain}" for line in details), "")


@to_text.register
def _encoding(encoding: Encoding) -> str:
    return _rendered(encoding_text(encoding.tokenizer, encoding, width=_width(), readable=False))


@to_text.register
def _trace(trace: Trace) -> str:
    example = ExplainedWords.of(trace, every_word=False, span=None).sections(whole=False)
    return "\n".join([_rendered(trace_text(trace, width=_width())), *map(literal, _sections(example, 4))])


@to_text.register
def _findings(findings: Findings) -> str:
    total = tally(findings)
    return _joined([*_blocks(map(finding_text, findings)), f"{total[:1].upper()}{total[1:]}."])


@to_text.register
def _repair(repair: Repair) -> str:
    left = repair.remaining.of("error", "warning")
    verdict = f"The copy still has {tally(left)}:\n" if left else "The copy has no errors or warnings."
    lines = [*_blocks(map(applied_text, repair.applied)), verdict, *_blocks(map(finding_text, left))]
    return _joined(lines).rstrip("\n")


@to_text.register
def _diff(diff: Diff) -> str:
    return _joined([f"A: {diff.a.name}", f"B: {diff.b.name}", *_sections(diff_sections(diff), 2)])


@to_text.register
def _comparison(comparison: Comparison) -> str:
    """Return each side's tokens as `tokviz encode` prints them, and the first stage that differs."""
    sides = (("A", comparison.a), ("B", comparison.b))
    blocks = [
        f"{name}: {literal(trace.tokenizer.name)}\n{_encoding(trace.encoding)}" for name, trace in sides
    ]
    stage = (comparison.first_stage or "").replace("_", " ")
    verdict = "Both give the same ids." if comparison.same else f"They first differ at the {stage} stage."
    return "\n\n".join([*blocks, verdict])


@to_text.register
def _chat(result: Chat) -> str:
    sections = chat.sections(result, variable_effects(result), None, None, None, origins=False)
    return _rendered(chat.chat_text(result, width=_width()), *sections)


to_text.register(Card, lambda card: _joined(card_lines(card)))
to_text.register(ChatComparison, lambda result: _rendered(*chat.comparison_section(result)).lstrip("\n"))
to_text.register(MarkerCheck, lambda result: _rendered(*chat.marker_section(result)).lstrip("\n"))
to_text.register(LabelComparison, lambda result: _rendered(*chat.labels_section(result)).lstrip("\n"))
to_text.register(DecodedDiagnosis, lambda diagnosis: _rendered(decoded_diagnosis_text(diagnosis)))
to_text.register(DecodeTrace, lambda trace: _rendered(decode_trace_text(trace, width=_width())))
to_text.register(Diagnosis, lambda diagnosis: _rendered(diagnosis_text(diagnosis, [], width=_width())))
to_text.register(Explanation, lambda explanation: _section(explanation_lines(explanation)))
to_text.register(Ladder, lambda ladder: _section(ladder_lines(ladder)))
to_text.register(Listing, lambda listing: _joined(listing_lines(listing, listing[:_LISTED_ROWS], {})))
to_text.register(OneTokenAnswer, lambda answer: _section(answer_lines(answer)))
to_text.register(Opinion, lambda opinion: _rendered(diagnosis_text(None, [opinion], width=_width())))
to_text.register(Parity, lambda parity: _joined(parity_lines(parity)))
to_text.register(
    Stats, lambda stats: _joined(stats_lines(stats, max_length=DEFAULT_MAX_LENGTH, top=_TOP_LINES))
)
to_text.register(Verification, lambda result: _joined(verification_lines(result, every_case=False)))
to_text.register(VocabularyComparison, lambda comparison: _joined(comparison_lines(comparison)))
to_text.register(Savings, lambda result: _joined(savings_lines(result)))
to_text.register(WordLabels, lambda result: _joined(label_lines(result)))
