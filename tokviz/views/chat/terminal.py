"""Formats a rendered conversation, and the results of checking it, as terminal text."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from rich.segment import Segment, Segments
from rich.text import Text

from tokviz.analysis.chat.differences import ChatComparison
from tokviz.analysis.chat.labels import LabelComparison
from tokviz.analysis.chat.response_marker import MarkerCheck
from tokviz.analysis.chat.result import Chat, ChatFinding, Span
from tokviz.analysis.chat.variables import Effect, VariableEffects
from tokviz.analysis.check.findings import Findings
from tokviz.errors import counted, quote
from tokviz.views.check.terminal import finding_text
from tokviz.views.core.terminal import (
    BOLD,
    DIM,
    NEWLINE,
    cell_width,
    id_line,
    literal,
    text_line,
    token_cells,
    wrap_cells,
)

_LISTED = 8


def chat_text(chat: Chat, *, width: int, readable: bool = False) -> Segments:
    """Return each turn as rows of tokens above their ids, with `^` under the tokens that are trained on."""
    segments: list[Segment] = []
    for title, group in itertools.groupby(range(len(chat.ids)), lambda token: _turn_title(chat, token)):
        tokens = list(group)
        listed = ((chat.tokens[index], chat.ids[index], (None, 0)) for index in tokens)
        trained = iter(chat.assistant_mask[tokens[0] : tokens[-1] + 1])
        segments += [Segment(literal(title), BOLD), NEWLINE]
        for row in wrap_cells(token_cells(chat.tokenizer, listed, readable), width - len("trained  ")):
            segments += [Segment("tokens   ", DIM), *text_line(row), NEWLINE]
            segments += [Segment("ids      ", DIM), Segment(id_line(row)), NEWLINE]
            if marks := " ".join(" ^"[next(trained)] * cell_width(cell) for cell in row).rstrip():
                segments += [Segment("trained  ", DIM), Segment(marks), NEWLINE]
        segments.append(NEWLINE)
    counts = f"{counted(len(chat.ids), 'token')}, {sum(chat.assistant_mask):,} trained on."
    inferred = (
        " The mask is inferred: the template has no {% generation %} block, so transformers gives zeros."
    )
    return Segments([*segments, Segment(counts + inferred * chat.mask_inferred), NEWLINE])


def sections(
    chat: Chat,
    effects: Sequence[VariableEffects],
    labels: LabelComparison | None,
    marker: MarkerCheck | None,
    comparison: ChatComparison | None,
    *,
    origins: bool,
) -> Iterator[Text]:
    """Yield the lines that follow the tokens. A section with nothing to say is left out."""
    yield from _section("Origins", (_origin(chat, span) for span in chat.spans if origins))
    injected = (
        "".join(chat.text[s.start : s.end] for s in spans)
        for key, spans in itertools.groupby(chat.spans, lambda s: s.injected)
        if key
    )
    yield from _section("Text that no message gave", (quote(text, width=100) for text in injected))
    yield from _section(
        "Text that is lost", (f"{each.path}: {quote(each.text)} is {each.kind}" for each in chat.losses)
    )
    yield from _section("Variables", (line for each in effects for line in _variable_lines(each)))
    yield from _section("Findings", _finding_lines(chat.findings, "None."))
    if labels:
        yield from labels_section(labels)
    if marker:
        yield from marker_section(marker)
    if comparison:
        yield from comparison_section(comparison)


def labels_section(labels: LabelComparison) -> Iterator[Text]:
    return _section("Your ids and labels", _finding_lines(labels.findings, "They equal ours."))


def marker_section(marker: MarkerCheck) -> Iterator[Text]:
    return _section(f"The response marker {quote(marker.text)}", [marker.explanation])


def comparison_section(comparison: ChatComparison) -> Iterator[Text]:
    sides = (comparison.first, comparison.second)
    names = (f"{side.tokenizer.name} with {side.template.name}" for side in sides)
    return _section("Comparison of {} (-) and {} (+)".format(*names), _difference_lines(comparison))


def _section(title: str, lines: Iterable[str | Text]) -> Iterator[Text]:
    for index, line in enumerate(lines):
        if index == 0:
            yield Text(f"\n{literal(title)}", "bold")
        yield Text.assemble("  ", literal(line) if isinstance(line, str) else line)


def _turn_title(chat: Chat, token: int) -> str:
    span = next(reversed(chat.origins(token)), None)
    if span is None or span.role is None:
        return "template"
    if span.generation_prompt:
        return "generation prompt"
    return f"{span.role}, from the template" if span.turn is None else f"{span.role}, messages[{span.turn}]"


def _origin(chat: Chat, span: Span) -> str:
    line = f"line {span.line}" if span.line else ""
    return f"{line:<9} {span.path or span.kind:<24} {quote(chat.text[span.start : span.end])}"


def _variable_lines(found: VariableEffects) -> Iterator[str]:
    name = found.variable.name
    for effects, where in ((found.effects, ""), (found.prompt_effects, ", in the generation prompt")):
        if changing := [effect for effect in effects if effect.changes or effect.error]:
            yield from (f"{name}={quote(effect.value)}{where}: {effect_text(effect)}" for effect in changing)
            return
    yield f"{name}: the values that were tried change nothing here"


def effect_text(effect: Effect) -> str:
    """Return what a value changes, or an empty string if it changes nothing."""
    changes = [
        f"{quote(c.old)} becomes {quote(c.new)}"
        if c.old and c.new
        else f"adds {quote(c.new)}"
        if c.new
        else f"removes {quote(c.old)}"
        for c in effect.changes[:3]
    ]
    return effect.error or "; ".join(changes) + "; …" * (len(effect.changes) > 3)


def _finding_lines(findings: Findings, if_empty: str) -> Iterator[str | Text]:
    if not findings:
        yield if_empty
    for finding in findings:
        assert isinstance(finding, ChatFinding)
        headline, *details = finding_text(finding)
        tokens = [str(first) if end == first + 1 else f"{first}–{end - 1}" for first, end in finding.tokens]
        places = (("token", tokens), ("line", list(map(str, finding.lines))))
        listed = [f"{noun}{'s' * (len(items) > 1)} {_first_few(items)}" for noun, items in places if items]
        yield headline.append(f" ({'; '.join(listed)})" * bool(listed), "dim")
        yield from (Text.assemble("  ", line) for line in details)


def _first_few(items: Sequence[str]) -> str:
    return ", ".join(items[:_LISTED]) + ", …" * (len(items) > _LISTED)


def _difference_lines(comparison: ChatComparison) -> Iterator[str | Text]:
    first, second = comparison.first, comparison.second
    yield "The texts are equal." if comparison.same_text else "The texts differ:"
    for block in () if comparison.same_text else comparison.text_blocks:
        parts = [
            ("-", "red", first.text[slice(*block.first)]),
            ("+", "green", second.text[slice(*block.second)]),
        ]
        for sign, style, text in [(" ", "dim", parts[0][2])] if block.same else parts:
            if text:
                yield Text(f"{sign} {quote(text, width=100)}", style)
    counts = [
        f"{len(side.ids):,} tokens with {sum(side.assistant_mask):,} trained on" for side in (first, second)
    ]
    yield f"The ids {'are equal' if comparison.same_ids else 'differ'}: {counts[0]}, and {counts[1]}."
    for block in [block for block in comparison.token_blocks if not block.same][:_LISTED]:
        for sign, style, side, (start, end) in (
            ("-", "red", first, block.first),
            ("+", "green", second, block.second),
        ):
            if start < end:
                trained = sum(side.assistant_mask[start:end])
                yield Text(
                    f"{sign} at {start}: {quote(side.tokens[start:end], width=80)}, {trained} trained on",
                    style,
                )
