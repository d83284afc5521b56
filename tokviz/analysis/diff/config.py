"""Where two tokenizers' files differ in meaning, whatever their spelling and format."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal

from tokviz.analysis.diff.settings import Setting, cutting, setting_of, template, trimming
from tokviz.engine.models import BPE, Unigram
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote

Slot = Literal[
    "added_tokens",
    "normalizer",
    "pre_tokenizer",
    "model",
    "truncation",
    "post_processor",
    "padding",
    "decoder",
]
ABSENT = "absent"
_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_LISTED = 4


@dataclass(frozen=True)
class ConfigDifference:
    stage: Slot
    #: The place in A's file, or in B's for what only B has.
    path: str
    #: What differs, and what each side has, in words.
    subject: str
    a: str
    b: str
    #: The place in B's file, where it has one.
    path_b: str | None = field(default=None, repr=False)
    #: The stored tokens involved, which guide the search for a text that shows the difference.
    tokens: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.path} ({self.subject}): {self.a} in A, {self.b} in B"


def config_differences(a: Tokenizer, b: Tokenizer) -> list[ConfigDifference]:
    """In the order of the pipeline."""
    mixed = a.format != b.format

    def listed(slot: Slot, name: str) -> Iterator[ConfigDifference]:
        return _sequences(slot, *([setting_of(c) for c in getattr(tok.parts, name)] for tok in (a, b)))

    def optional(slot: Slot) -> Iterator[ConfigDifference]:
        return _sequences(slot, *([setting_of(c) for c in [getattr(tok, slot)] if c] for tok in (a, b)))

    return [
        *_added_tokens(a, b),
        *listed("normalizer", "normalizers"),
        *_sequences("pre_tokenizer", cutting(a, as_format_2=mixed), cutting(b, as_format_2=mixed)),
        *_model(a, b),
        *optional("truncation"),
        *_post_processing(a, b),
        *optional("padding"),
        *listed("decoder", "decoders"),
    ]


def _sequences(stage: Slot, a: Sequence[Setting], b: Sequence[Setting]) -> Iterator[ConfigDifference]:
    """Equal members are matched first, and the others by their type."""
    for x, y in _unmatched(a, b, [[repr((s.type, s.options)) for s in side] for side in (a, b)]):
        types = SequenceMatcher(None, [s.type for s in x], [s.type for s in y], autojunk=False)
        for tag, i, j, k, m in types.get_opcodes():
            if tag == "equal":
                for ours, theirs in zip(x[i:j], y[k:m], strict=True):
                    yield from _options(stage, ours, theirs)
            else:
                yield from (ConfigDifference(stage, s.path, s.type, _described(s), ABSENT) for s in x[i:j])
                yield from (
                    ConfigDifference(stage, s.path, s.type, ABSENT, _described(s), s.path) for s in y[k:m]
                )


def _unmatched(
    a: Sequence[Setting], b: Sequence[Setting], keys: list[list[str]]
) -> Iterator[tuple[Sequence[Setting], Sequence[Setting]]]:
    opcodes = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()
    return ((a[i:j], b[k:m]) for tag, i, j, k, m in opcodes if tag != "equal")


def _options(stage: Slot, a: Setting, b: Setting) -> Iterator[ConfigDifference]:
    for name, value in a.options.items():
        if value != (other := b.options.get(name)):
            shown = (quote(value, width=300), quote(other, width=300))
            yield ConfigDifference(stage, f"{a.path}.{name}", f"{a.type} {name}", *shown, f"{b.path}.{name}")


def _described(setting: Setting) -> str:
    return (
        ", ".join(f"{name}: {quote(value, width=200)}" for name, value in setting.options.items())
        or "present"
    )


def _added_tokens(a: Tokenizer, b: Tokenizer) -> Iterator[ConfigDifference]:
    places = [
        {t.content: f"added_tokens[{i}]" for i, t in enumerate(tok.parts.added_tokens)} for tok in (a, b)
    ]
    ids_a, ids_b = a.added.ids, b.added.ids
    only_a, only_b = [t for t in ids_a if t not in ids_b], [t for t in ids_b if t not in ids_a]
    if only_a or only_b:
        sides = (_some(only_a), _some(only_b))
        yield ConfigDifference(
            "added_tokens", "added_tokens", "tokens that the other lacks", *sides, None, (*only_a, *only_b)
        )
    shared = [token for token in ids_a if token in ids_b]
    if moved := [token for token in shared if ids_a[token] != ids_b[token]]:
        sides = (_some(moved, ids_a), _some(moved, ids_b))
        yield ConfigDifference(
            "added_tokens", "added_tokens", "tokens with other ids", *sides, None, tuple(moved)
        )
    for flag in _FLAGS:
        values = {t: [getattr(tok.added.by_id[tok.added.ids[t]], flag) for tok in (a, b)] for t in shared}
        for value in (True, False):
            if flipped := [token for token in shared if values[token] == [value, not value]]:
                path, path_b = (f"{place[flipped[0]]}.{flag}" for place in places)
                subject = f"{flag} of {_some(flipped)}"
                yield ConfigDifference(
                    "added_tokens", path, subject, quote(value), quote(not value), path_b, tuple(flipped)
                )


def _model(a: Tokenizer, b: Tokenizer) -> Iterator[ConfigDifference]:
    x, y = a.model, b.model
    if x.type != y.type:
        yield ConfigDifference("model", "model.type", "the model", x.type, y.type)
    else:
        yield from _options("model", setting_of(x), setting_of(y))
    ids_a, ids_b = x.vocabulary.ids, y.vocabulary.ids
    if ids_a != ids_b:
        only_a, only_b = [t for t in ids_a if t not in ids_b], [t for t in ids_b if t not in ids_a]
        if only_a or only_b:
            sides, subject = (_some(only_a), _some(only_b)), "stored forms that the other lacks"
            yield ConfigDifference("model", "model.vocab", subject, *sides, "model.vocab", (*only_a, *only_b))
        if moved := [token for token, id in ids_a.items() if ids_b.get(token, id) != id]:
            sides = (_some(moved, ids_a), _some(moved, ids_b))
            yield ConfigDifference(
                "model", "model.vocab", "tokens with other ids", *sides, "model.vocab", tuple(moved)
            )
    if isinstance(x, BPE) and isinstance(y, BPE) and x.table is not y.table:
        yield from _merges(x, y)
    if isinstance(x, Unigram) and isinstance(y, Unigram) and x.vocab != y.vocab:
        yield from _scores(x, y)


def _merges(a: BPE, b: BPE) -> Iterator[ConfigDifference]:
    ranks_a, ranks_b = (
        {pair: rank for rank, pair in enumerate(zip(m.table.lefts, m.table.rights, strict=True))}
        for m in (a, b)
    )

    def difference(
        subject: str, ours: list[tuple[str, str]], theirs: list[tuple[str, str]]
    ) -> ConfigDifference:
        sides = [
            _some(
                [" ".join(pair) for pair in pairs], {" ".join(p): ranks[p] for p in pairs[:_LISTED]}, "rank "
            )
            for pairs, ranks in ((ours, ranks_a), (theirs, ranks_b))
        ]
        made = [
            m.vocabulary.tokens[m.table.results[r[p]]]
            for m, r, ps in ((a, ranks_a, ours), (b, ranks_b, theirs))
            for p in ps
        ]
        return ConfigDifference(
            "model", "model.merges", subject, sides[0], sides[1], "model.merges", tuple(made)
        )

    only_a, only_b = [p for p in ranks_a if p not in ranks_b], [p for p in ranks_b if p not in ranks_a]
    if only_a or only_b:
        yield difference("merges that the other lacks", only_a, only_b)
    if moved := _out_of_order(sorted((p for p in ranks_a if p in ranks_b), key=ranks_a.__getitem__), ranks_b):
        yield difference("merges in another order", moved, moved)


def _out_of_order(pairs: list[tuple[str, str]], ranks: dict[tuple[str, str], int]) -> list[tuple[str, str]]:
    """Neighbours in A that B has the other way round, so that one moved merge does not list all between."""
    turned = (pair for x, y in pairwise(pairs) if ranks[x] > ranks[y] for pair in (x, y))
    return list(dict.fromkeys(turned))


def _scores(a: Unigram, b: Unigram) -> Iterator[ConfigDifference]:
    """Saving a file can move a score by a last digit, which is no difference in meaning."""
    scores_a, scores_b = dict(a.vocab), dict(b.vocab)
    if changed := [
        t for t, score in scores_a.items() if not math.isclose(score, scores_b.get(t, score), rel_tol=1e-13)
    ]:
        sides = (_some(changed, scores_a), _some(changed, scores_b))
        yield ConfigDifference(
            "model", "model.vocab", "tokens with other scores", *sides, "model.vocab", tuple(changed)
        )


def _post_processing(a: Tokenizer, b: Tokenizer) -> Iterator[ConfigDifference]:
    views = [("template for one text", *(template(tok, is_pair=False) for tok in (a, b)))]
    views.append(("template for a pair", *(template(tok, is_pair=True) for tok in (a, b))))
    if a.format == b.format:  # format 2.0 has no offsets
        views.append(("spaces in offsets", trimming(a), trimming(b)))
    for subject, ours, theirs in views:
        if ours != theirs:
            yield ConfigDifference(
                "post_processor", "post_processor", subject, ours, theirs, "post_processor"
            )


def _some(
    tokens: Sequence[str], values: dict[str, int] | dict[str, float] | None = None, unit: str = ""
) -> str:
    shown = [quote(t, width=30) + (f" ({unit}{values[t]})" if values else "") for t in tokens[:_LISTED]]
    more = f" and {len(tokens) - len(shown):,} more" if len(tokens) > len(shown) else ""
    return ", ".join(shown) + more if tokens else "none"
