"""Why a stretch of text is not one token: the steps that stand in the way, in the order in which they run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from tokviz.analysis.explain.span import Slice, TracedSpan
from tokviz.analysis.explain.why_not_chosen import why_not_chosen
from tokviz.display import Displayable
from tokviz.engine.explain import Explanation
from tokviz.engine.explain.base import listed
from tokviz.engine.explain.wordlevel import nearest_entries
from tokviz.engine.text.byte_level import to_alphabet
from tokviz.engine.tokenizer import Tokenizer, as_tokenizer
from tokviz.engine.trace import Step
from tokviz.errors import quote
from tokviz.formats.sources.resolve import Source

Gate = Literal["added_tokens", "normalizer", "pre_tokenizer", "vocabulary", "model"]

_NAMED_CUTS = 3
_CONTEXT = 12


@dataclass(frozen=True)
class Check:
    """What one gate did to the text. It `blocks` if that keeps the text from being one token."""

    gate: Gate
    blocks: bool
    message: str
    #: The component's place in the file, and the source positions at which it cut.
    path: str = ""
    cuts: tuple[int, ...] = ()


@dataclass(frozen=True)
class OneTokenAnswer(Displayable):
    tokenizer: Tokenizer = field(repr=False)
    text: str
    tokens: list[str]
    ids: list[int]
    is_one_token: bool
    summary: str
    checks: tuple[Check, ...]

    @property
    def causes(self) -> tuple[Gate, ...]:
        return tuple(dict.fromkeys(check.gate for check in self.checks if check.blocks))


def why_not_one_token(
    tok: Tokenizer | Source, text: str, *, span: tuple[int, int] | None = None
) -> OneTokenAnswer:
    """Why a text, or its `span` where it stands, does not come out as a single token."""
    return answer_for(TracedSpan.of(as_tokenizer(tok), text, span))


def answer_for(stretch: TracedSpan) -> OneTokenAnswer:
    stretch = _with_leading_space(stretch)
    tokenizer, made = stretch.trace.tokenizer, stretch.tokens
    tokens, ids = made.token.tolist(), made.id.tolist()
    words = stretch.slices(stretch.trace.words)
    form = _stored_form(stretch, words)
    alone = len(ids) == 1 and (ids[0] != tokenizer.unk_id or tokenizer.token_to_id(form) == ids[0])
    is_one = alone and stretch.start <= made.source_start[0] and made.source_end[0] <= stretch.end
    checks = [*_changes(stretch, form), *_cuts(stretch), *_lookups(stretch, words, form, is_one=bool(is_one))]
    if is_one:
        checks, summary = [replace(check, blocks=False) for check in checks], "It is one token."
    elif alone:
        summary = "It is only a part of one longer token."
    else:
        summary = {0: "It gives no token.", 1: "It is unknown."}.get(
            len(ids), f"It takes {len(ids):,} tokens."
        )
    return OneTokenAnswer(tokenizer, stretch.text, tokens, ids, bool(is_one), summary, tuple(checks))


def _with_leading_space(stretch: TracedSpan) -> TracedSpan:
    """Someone who asks about `the` in "in the" means the token ` the`."""
    start = int(stretch.tokens.source_start.min(initial=stretch.start))
    return replace(stretch, start=start) if stretch.source[start : stretch.start] == " " else stretch


def _spelt(tokenizer: Tokenizer, text: str) -> str:
    spelling = tokenizer.spelling
    text = text.replace(" ", spelling.space_marker or " ")
    return to_alphabet(text.encode()) if spelling.byte_level else text


def _stored_form(stretch: TracedSpan, words: list[Slice]) -> str:
    """The vocabulary entry that would stand for the stretch where it is."""
    tokenizer, pieces = stretch.trace.tokenizer, stretch.trace.words
    if not words or (len(words) == 1 and pieces.ids[words[0].piece] >= 0):
        return "".join(word.text for word in words)
    space, parts = _spelt(tokenizer, " "), [tokenizer.model.input_form(words[0].text)]
    for before, word in pairwise(words):
        text = tokenizer.model.input_form(word.text)
        apart = " " in stretch.source[before.positions[-1] + 1 : word.positions[0]]
        parts.append(space + text if apart and not text.startswith(space) else text)
    prefix = tokenizer.spelling.prefix if words[0].first else ""
    suffix = tokenizer.spelling.suffix if words[-1].stop == len(pieces.texts[words[-1].piece]) else ""
    return prefix + "".join(parts) + suffix


def _changes(stretch: TracedSpan, form: str) -> Iterator[Check]:
    tokenizer = stretch.trace.tokenizer
    lost = _lost_entry(stretch, form)
    steps = [step for step in stretch.trace.steps if step.stage == "normalizer"]
    checks = []
    for step in steps:
        assert step.before is not None
        old, new = ("".join(part.text for part in stretch.slices(p)) for p in (step.before, step.pieces))
        if old != new:
            spaced = len(new.split()) > len(old.split())
            respelt = _spelt(tokenizer, old.strip(" ")) == _spelt(tokenizer, new).strip(
                _spelt(tokenizer, " ")
            )
            blocks = not new or spaced or (lost is not None and not respelt)
            did = f"changes {quote(old)} to {quote(new)}" if new else f"removes {quote(old)}"
            entry = f" The vocabulary has {lost}, but the model never sees that." if blocks and lost else ""
            checks.append(Check("normalizer", blocks, f"{step.component} {did}.{entry}", step.path))
    yield from checks or [Check("normalizer", False, "Leaves it as it is." if steps else "There is none.")]


def _lost_entry(stretch: TracedSpan, form: str) -> str | None:
    """The entry for the text as it was typed, if the normalized text has none."""
    tokenizer = stretch.trace.tokenizer
    ids, typed = tokenizer.model.vocabulary.ids, _spelt(tokenizer, stretch.text)
    space = _spelt(tokenizer, " ")
    if form.startswith(space) and not typed.startswith(space):
        typed = space + typed
    return f"{quote(typed)} (id {ids[typed]})" if typed in ids and form not in ids else None


def _cuts(stretch: TracedSpan) -> Iterator[Check]:
    steps = [step for step in stretch.trace.steps if step.stage in ("added_tokens", "pre_tokenizer")]
    checks = [check for step in steps if (check := _cut(stretch, step))]
    yield from checks
    if not any(check.gate == "pre_tokenizer" for check in checks):
        has_one = stretch.trace.tokenizer.parts.pre_tokenizers
        yield Check("pre_tokenizer", False, "Does not cut it." if has_one else "There is none.")


def _cut(stretch: TracedSpan, step: Step) -> Check | None:
    assert step.before is not None
    old, new = stretch.slices(step.before), stretch.slices(step.pieces)
    gate: Gate = "added_tokens" if step.stage == "added_tokens" else "pre_tokenizer"
    if old and not new:
        return Check(gate, True, f"{step.component or 'An added token'} removes it.", step.path)
    known = {part.positions[0] for part in old[1:]}
    cuts = tuple(dict.fromkeys(p.positions[0] for p in new[1:] if p.positions[0] not in known))
    if not cuts:
        return None
    if gate == "added_tokens":
        added = listed([part.text for part in new if step.pieces.ids[part.piece] >= 0])
        return Check(
            gate, True, f"{added} is lifted out first, which cuts the text around it.", step.path, cuts
        )
    places = "; ".join(_place(stretch, cut) for cut in cuts[:_NAMED_CUTS])
    more = f", and in {len(cuts) - _NAMED_CUTS:,} more places" if len(cuts) > _NAMED_CUTS else ""
    message = f"{step.component} cuts it {places}{more}. No token can cross a cut."
    return Check(gate, True, message, step.path, cuts)


def _place(stretch: TracedSpan, cut: int) -> str:
    before = stretch.source[max(stretch.start, cut - _CONTEXT) : cut]
    after = stretch.source[cut : min(stretch.end, cut + _CONTEXT)]
    return f"between {quote(before)} and {quote(after)}" if before else f"before {quote(after)}"


def _lookups(stretch: TracedSpan, words: list[Slice], form: str, *, is_one: bool) -> Iterator[Check]:
    tokenizer, pieces = stretch.trace.tokenizer, stretch.trace.words
    if not words:
        return
    if len(words) == 1 and pieces.ids[words[0].piece] >= 0:
        token = quote(pieces.texts[words[0].piece])
        yield Check("added_tokens", True, f"The added token {token} is lifted out whole.", "added_tokens")
        return
    id_ = tokenizer.model.vocabulary.ids.get(form)
    if id_ is None:
        yield Check(
            "vocabulary", True, f"It has no entry {quote(form)}.{_similar(tokenizer, form)}", "model.vocab"
        )
        return
    yield Check("vocabulary", False, f"It has {quote(form)}, id {id_}.", "model.vocab")
    if len(words) > 1:
        return
    whole = pieces.texts[words[0].piece]
    start, end = (len(tokenizer.model.input_form(whole[:at])) for at in (words[0].first, words[0].stop))
    if is_one:
        yield Check("model", False, f"{tokenizer.model.type} arrives at that entry.", "model")
    else:
        explanation = Explanation.of(tokenizer, tokenizer.model.input_form(whole))
        yield Check("model", True, why_not_chosen(explanation, start, end, id_), "model")


def _similar(tokenizer: Tokenizer, form: str) -> str:
    """The same word with another space, prefix or case is the usual surprise; else the nearest entries."""
    vocabulary, space, prefix = tokenizer.model.vocabulary, _spelt(tokenizer, " "), tokenizer.spelling.prefix
    bare = form.removeprefix(space).removeprefix(prefix)
    cases = (bare, bare.lower(), bare.capitalize()) if bare.isascii() else (bare,)
    twins = [
        lead + case
        for case in cases
        for lead in ("", space, prefix)
        if case and lead + case in vocabulary.ids
    ]
    if twins:
        return f" It does have {listed(twins)}."
    if not bare.isascii() and tokenizer.byte_level:
        return ""  # entries with similar byte-level letters are unrelated text
    near = [entry.token for entry in nearest_entries(vocabulary, form, 3) if 2 * entry.distance < len(form)]
    return f" The nearest: {listed(near)}." if near else ""
