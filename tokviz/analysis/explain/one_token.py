"""Explains why a span of text is not one token, by checking each stage in the order in which it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

from tokviz.analysis.explain.added_token import missed_added_token
from tokviz.analysis.explain.span import Slice, TracedSpan
from tokviz.analysis.explain.why_not_chosen import why_not_chosen
from tokviz.display import Displayable
from tokviz.engine.explain import Explanation
from tokviz.engine.explain.base import listed
from tokviz.engine.explain.wordlevel import nearest_entries
from tokviz.engine.text.byte_level import to_alphabet
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Step
from tokviz.errors import quote
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

Gate = Literal["added_tokens", "normalizer", "pre_tokenizer", "vocabulary", "model"]

_NAMED_SPLITS = 3
_CONTEXT = 12


@dataclass(frozen=True)
class Check:
    """What one stage, named by `gate`, did to the text. `blocks` is true if that prevents a single token."""

    gate: Gate
    blocks: bool
    message: str
    #: The component's JSON path, and the source positions at which it split the text.
    path: str = ""
    cuts: tuple[int, ...] = ()


@dataclass(frozen=True)
class OneTokenAnswer(Displayable):
    """The result of `why_not_one_token`: a text's tokens, and whether it is exactly one token.

    `checks` says what each stage did to the text, also if the text is one token.
    """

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
    """Explain why a text is not encoded as a single token. With `span`, explain that part in its context."""
    return answer_for(TracedSpan.of(as_tokenizer(tok), text, span))


def answer_for(span: TracedSpan) -> OneTokenAnswer:
    span = _with_leading_space(span)
    tokenizer, found = span.trace.tokenizer, span.tokens
    tokens, ids = found.token.tolist(), found.id.tolist()
    words = span.slices(span.trace.words)
    form = _stored_form(span, words)
    alone = len(ids) == 1 and (ids[0] != tokenizer.unk_id or tokenizer.token_to_id(form) == ids[0])
    is_one = alone and span.start <= found.source_start[0] and found.source_end[0] <= span.end
    missed = None if is_one else missed_added_token(span)
    checks = [
        *([Check("added_tokens", True, missed, "added_tokens")] if missed else []),
        *_normalizer_checks(span, form),
        *_split_checks(span),
        *_model_checks(span, words, form, is_one=bool(is_one)),
    ]
    if is_one:
        checks, summary = [replace(check, blocks=False) for check in checks], "It is one token."
    elif alone:
        summary = "It is only a part of one longer token."
    else:
        summary = {0: "It gives no token.", 1: "It is unknown."}.get(
            len(ids), f"It takes {len(ids):,} tokens."
        )
    return OneTokenAnswer(tokenizer, span.text, tokens, ids, bool(is_one), summary, tuple(checks))


def _with_leading_space(span: TracedSpan) -> TracedSpan:
    """Include the preceding space if the first token does: `the` in "in the" means the token " the"."""
    start = int(span.tokens.source_start.min(initial=span.start))
    return replace(span, start=start) if span.source[start : span.start] == " " else span


def _as_stored(tokenizer: Tokenizer, text: str) -> str:
    """Return the text as the vocabulary would store it, with its space marker or byte-level characters."""
    spelling = tokenizer.spelling
    text = text.replace(" ", spelling.space_marker or " ")
    return to_alphabet(text.encode()) if spelling.byte_level else text


def _stored_form(span: TracedSpan, words: list[Slice]) -> str:
    """Return the vocabulary entry that the span would need at its position in the word."""
    tokenizer, pieces = span.trace.tokenizer, span.trace.words
    if not words or (len(words) == 1 and pieces.ids[words[0].piece] >= 0):
        return "".join(word.text for word in words)
    space, parts = _as_stored(tokenizer, " "), [tokenizer.model.input_form(words[0].text)]
    for before, word in pairwise(words):
        text = tokenizer.model.input_form(word.text)
        apart = " " in span.source[before.positions[-1] + 1 : word.positions[0]]
        parts.append(space + text if apart and not text.startswith(space) else text)
    prefix = tokenizer.spelling.prefix if words[0].first else ""
    suffix = tokenizer.spelling.suffix if words[-1].stop == len(pieces.texts[words[-1].piece]) else ""
    return prefix + "".join(parts) + suffix


def _normalizer_checks(span: TracedSpan, form: str) -> Iterator[Check]:
    """Yield a check for each normalizer that changes the span."""
    tokenizer = span.trace.tokenizer
    lost = _lost_entry(span, form)
    steps = [step for step in span.trace.steps if step.stage == "normalizer"]
    checks = []
    for step in steps:
        assert step.before is not None
        old, new = ("".join(part.text for part in span.slices(p)) for p in (step.before, step.pieces))
        if old != new:
            spaced = len(new.split()) > len(old.split())
            only_adds_markers = _as_stored(tokenizer, old.strip(" ")) == _as_stored(tokenizer, new).strip(
                _as_stored(tokenizer, " ")
            )
            blocks = not new or spaced or (lost is not None and not only_adds_markers)
            did = f"changes {quote(old)} to {quote(new)}" if new else f"removes {quote(old)}"
            entry = f" The vocabulary has {lost}, but the model never sees that." if blocks and lost else ""
            checks.append(Check("normalizer", blocks, f"{step.component} {did}.{entry}", step.path))
    yield from checks or [Check("normalizer", False, "Does not change it." if steps else "There is none.")]


def _lost_entry(span: TracedSpan, form: str) -> str | None:
    """Name the vocabulary entry that matched the text before it was normalized, or return None.

    The result is also None if the normalized text has an entry of its own.
    """
    tokenizer = span.trace.tokenizer
    ids, typed = tokenizer.model.vocabulary.ids, _as_stored(tokenizer, span.text)
    space = _as_stored(tokenizer, " ")
    if form.startswith(space) and not typed.startswith(space):
        typed = space + typed
    return f"{quote(typed)} (id {ids[typed]})" if typed in ids and form not in ids else None


def _split_checks(span: TracedSpan) -> Iterator[Check]:
    """Yield a check for each added-token or pre-tokenizer step that splits or removes the span."""
    steps = [step for step in span.trace.steps if step.stage in ("added_tokens", "pre_tokenizer")]
    checks = [check for step in steps if (check := _split_check(span, step))]
    yield from checks
    if not any(check.gate == "pre_tokenizer" for check in checks):
        has_one = span.trace.tokenizer.parts.pre_tokenizers
        yield Check("pre_tokenizer", False, "Does not split it." if has_one else "There is none.")


def _split_check(span: TracedSpan, step: Step) -> Check | None:
    assert step.before is not None
    old, new = span.slices(step.before), span.slices(step.pieces)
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
            gate, True, f"{added} is extracted first, which splits the text around it.", step.path, cuts
        )
    places = "; ".join(_describe_position(span, cut) for cut in cuts[:_NAMED_SPLITS])
    more = f", and in {len(cuts) - _NAMED_SPLITS:,} more places" if len(cuts) > _NAMED_SPLITS else ""
    message = f"{step.component} splits it {places}{more}. No token can cross a split."
    return Check(gate, True, message, step.path, cuts)


def _describe_position(span: TracedSpan, cut: int) -> str:
    before = span.source[max(span.start, cut - _CONTEXT) : cut]
    after = span.source[cut : min(span.end, cut + _CONTEXT)]
    return f"between {quote(before)} and {quote(after)}" if before else f"before {quote(after)}"


def _model_checks(span: TracedSpan, words: list[Slice], form: str, *, is_one: bool) -> Iterator[Check]:
    """Yield the checks of the vocabulary and the model: whether the entry exists and is chosen."""
    tokenizer, pieces = span.trace.tokenizer, span.trace.words
    if not words:
        return
    if len(words) == 1 and pieces.ids[words[0].piece] >= 0:
        whole_id = int(pieces.ids[words[0].piece])
        token = f"{quote(tokenizer.added.by_id[whole_id].content)} (id {whole_id})"
        yield Check("added_tokens", True, f"The added token {token} is extracted as a whole.", "added_tokens")
        return
    id_ = tokenizer.model.vocabulary.ids.get(form)
    if id_ is None and (added_id := tokenizer.added.ids.get(content := span.text.strip())) is not None:
        message = (
            f"It has {quote(content)} as an added token, id {added_id}, but the model has no such entry."
        )
        yield Check("vocabulary", False, message, "added_tokens")
        return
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
        yield Check("model", False, f"{tokenizer.model.type} chooses that entry.", "model")
    else:
        explanation = Explanation.of(tokenizer, tokenizer.model.input_form(whole))
        yield Check("model", True, why_not_chosen(explanation, start, end, id_), "model")


def _similar(tokenizer: Tokenizer, form: str) -> str:
    """Return a sentence that lists similar vocabulary entries, such as `Ġthe` and `The` for `the`."""
    vocabulary, space, prefix = (
        tokenizer.model.vocabulary,
        _as_stored(tokenizer, " "),
        tokenizer.spelling.prefix,
    )
    bare = form.removeprefix(space).removeprefix(prefix)
    cases = (bare, bare.lower(), bare.capitalize()) if bare.isascii() else (bare,)
    variants = [
        lead + case
        for case in cases
        for lead in ("", space, prefix)
        if case and lead + case in vocabulary.ids
    ]
    if variants:
        return f" It does have {listed(variants)}."
    if not bare.isascii() and tokenizer.byte_level:
        return ""  # entries with similar byte-level characters are unrelated text
    near = [entry.token for entry in nearest_entries(vocabulary, form, 3) if 2 * entry.distance < len(form)]
    return f" The nearest: {listed(near)}." if near else ""
