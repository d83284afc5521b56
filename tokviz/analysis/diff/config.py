"""Finds the settings in which two tokenizer files differ, ignoring how each file writes them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise

from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.models import BPE, Model
from tokviz.engine.new_tokens import FLAGS
from tokviz.engine.settings import Setting, offset_trimming, setting_of, splitting_settings, template
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote

ABSENT = "absent"
_LISTED = 4


@dataclass(frozen=True)
class ConfigDifference:
    """One setting, component or group of tokens in which the files differ."""

    stage: Stage
    #: The JSON path in A's file, or in B's file for something that only B has.
    path: str
    #: What differs, and each side's value, as text for the user.
    subject: str
    a: str
    b: str
    #: The JSON path in B's file, if there is one.
    path_b: str | None = field(default=None, repr=False)
    #: The stored tokens involved, which guide the search for a text that shows the difference.
    tokens: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.path} ({self.subject}): {self.a} in A, {self.b} in B"


def config_differences(a: Tokenizer, b: Tokenizer) -> list[ConfigDifference]:
    """Return the differences between the two files, in pipeline order."""
    mixed = a.format != b.format

    def components(stage: Stage) -> Iterator[ConfigDifference]:
        return _sequences(stage, _settings(a, stage), _settings(b, stage))

    return [
        *_added_tokens(a, b),
        *components("normalizer"),
        *_sequences("pre_tokenizer", *(splitting_settings(tok, as_format_2=mixed) for tok in (a, b))),
        *_model(a, b),
        *components("truncation"),
        *_post_processing(a, b),
        *components("padding"),
        *components("decoder"),
    ]


def token_differences(a: Tokenizer, b: Tokenizer, tokens: Sequence[str]) -> list[ConfigDifference]:
    """Return the differences in the added tokens and the model, limited to those that concern `tokens`."""
    return [*_added_tokens(a, b, tokens), *_model(a, b, tokens)]


def _among(entries: Iterable[str], tokens: Sequence[str] | None) -> list[str]:
    return list(entries if tokens is None else filter(set(tokens).__contains__, entries))


def _settings(tok: Tokenizer, stage: Stage) -> list[Setting]:
    found = getattr(tok.parts, STAGES[stage].parts_field)
    return [setting_of(each) for each in (found if isinstance(found, tuple) else [found]) if each]


def _sequences(stage: Stage, a: Sequence[Setting], b: Sequence[Setting]) -> Iterator[ConfigDifference]:
    """Yield the differences between two lists of components.

    Equal components are matched first, and the others are matched by type.
    """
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
    """Return (A's components, B's components) for each span in which the two lists differ."""
    opcodes = SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_opcodes()
    return ((a[i:j], b[k:m]) for tag, i, j, k, m in opcodes if tag != "equal")


def _options(stage: Stage, a: Setting, b: Setting) -> Iterator[ConfigDifference]:
    for name, value in a.options.items():
        if value != (other := b.options.get(name)):
            shown = (quote(value, width=300), quote(other, width=300))
            yield ConfigDifference(stage, f"{a.path}.{name}", f"{a.type} {name}", *shown, f"{b.path}.{name}")


def _described(setting: Setting) -> str:
    return (
        ", ".join(f"{name}: {quote(value, width=200)}" for name, value in setting.options.items())
        or "present"
    )


def _added_tokens(
    a: Tokenizer, b: Tokenizer, tokens: Sequence[str] | None = None
) -> Iterator[ConfigDifference]:
    places = [
        {t.content: f"added_tokens[{i}]" for i, t in enumerate(tok.parts.added_tokens)} for tok in (a, b)
    ]
    ids_a, ids_b = a.added.ids, b.added.ids
    only_a, only_b = (
        _among((t for t in ids_a if t not in ids_b), tokens),
        _among((t for t in ids_b if t not in ids_a), tokens),
    )
    if only_a or only_b:
        sides = (_list_some(only_a), _list_some(only_b))
        yield ConfigDifference(
            "added_tokens", "added_tokens", "tokens that the other lacks", *sides, None, (*only_a, *only_b)
        )
    shared = _among((token for token in ids_a if token in ids_b), tokens)
    if moved := [token for token in shared if ids_a[token] != ids_b[token]]:
        sides = (_list_some(moved, ids_a), _list_some(moved, ids_b))
        yield ConfigDifference(
            "added_tokens", "added_tokens", "tokens with other ids", *sides, None, tuple(moved)
        )
    for flag in FLAGS:
        values = {t: [getattr(tok.added.by_id[tok.added.ids[t]], flag) for tok in (a, b)] for t in shared}
        for value in (True, False):
            if flipped := [token for token in shared if values[token] == [value, not value]]:
                path, path_b = (f"{place[flipped[0]]}.{flag}" for place in places)
                subject = f"{flag} of {_list_some(flipped)}"
                yield ConfigDifference(
                    "added_tokens", path, subject, quote(value), quote(not value), path_b, tuple(flipped)
                )


def _model(a: Tokenizer, b: Tokenizer, tokens: Sequence[str] | None = None) -> Iterator[ConfigDifference]:
    x, y = a.model, b.model
    if x.type != y.type:
        yield ConfigDifference("model", "model.type", "the model", x.type, y.type)
    else:
        yield from _options("model", setting_of(x), setting_of(y))
    ids_a, ids_b = x.vocabulary.ids, y.vocabulary.ids
    if ids_a != ids_b:
        only_a, only_b = (
            _among((t for t in ids_a if t not in ids_b), tokens),
            _among((t for t in ids_b if t not in ids_a), tokens),
        )
        if only_a or only_b:
            sides, subject = (_list_some(only_a), _list_some(only_b)), "stored forms that the other lacks"
            yield ConfigDifference("model", "model.vocab", subject, *sides, "model.vocab", (*only_a, *only_b))
        if moved := _among((token for token, id in ids_a.items() if ids_b.get(token, id) != id), tokens):
            sides = (_list_some(moved, ids_a), _list_some(moved, ids_b))
            yield ConfigDifference(
                "model", "model.vocab", "tokens with other ids", *sides, "model.vocab", tuple(moved)
            )
    if isinstance(x, BPE) and isinstance(y, BPE) and x.table is not y.table:
        yield from _merges(x, y, tokens)
    if x.scored_tokens and y.scored_tokens and x.scored_tokens != y.scored_tokens:
        yield from _scores(x, y, tokens)


def _merges(a: BPE, b: BPE, tokens: Sequence[str] | None) -> Iterator[ConfigDifference]:
    # A merge can affect the tokens only if its result is a part of their text.
    prefix = a.continuing_subword_prefix or ""
    text = None if tokens is None else "".join(tokens).replace(prefix, "")
    ranks_a, ranks_b = (
        {
            pair: m.table.row_rank(row)
            for row, pair in enumerate(zip(m.table.lefts, m.table.rights, strict=True))
            if text is None or "".join(pair).replace(prefix, "") in text
        }
        for m in (a, b)
    )

    def difference(
        subject: str, ours: list[tuple[str, str]], theirs: list[tuple[str, str]]
    ) -> ConfigDifference:
        sides = [
            _list_some(
                [" ".join(pair) for pair in pairs], {" ".join(p): ranks[p] for p in pairs[:_LISTED]}, "rank "
            )
            for pairs, ranks in ((ours, ranks_a), (theirs, ranks_b))
        ]
        made = [
            m.vocabulary.tokens[m.table.merged(*map(m.vocabulary.ids.__getitem__, pair))]
            for m, pairs in ((a, ours), (b, theirs))
            for pair in pairs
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
    """Return the neighbouring merges of A that B has in the opposite order.

    Comparing only neighbours keeps one moved merge from listing all the merges that it passed.
    """
    swapped = (pair for x, y in pairwise(pairs) if ranks[x] > ranks[y] for pair in (x, y))
    return list(dict.fromkeys(swapped))


def _scores(a: Model, b: Model, tokens: Sequence[str] | None) -> Iterator[ConfigDifference]:
    """Compare the scores with a tolerance, because saving a file can change a score's last digit."""
    text = None if tokens is None else "".join(tokens)
    scores_a = {token: score for token, score in a.scored_tokens if text is None or token in text}
    scores_b = dict(b.scored_tokens)
    if changed := [
        t for t, score in scores_a.items() if not math.isclose(score, scores_b.get(t, score), rel_tol=1e-13)
    ]:
        sides = (_list_some(changed, scores_a), _list_some(changed, scores_b))
        yield ConfigDifference(
            "model", "model.vocab", "tokens with other scores", *sides, "model.vocab", tuple(changed)
        )


def _post_processing(a: Tokenizer, b: Tokenizer) -> Iterator[ConfigDifference]:
    views = [("template for one text", *(template(tok, is_pair=False) for tok in (a, b)))]
    views.append(("template for a pair", *(template(tok, is_pair=True) for tok in (a, b))))
    if a.dialect.reports_offsets == b.dialect.reports_offsets:
        views.append(("spaces in offsets", offset_trimming(a), offset_trimming(b)))
    for subject, ours, theirs in views:
        if ours != theirs:
            yield ConfigDifference(
                "post_processor", "post_processor", subject, ours, theirs, "post_processor"
            )


def _list_some(
    tokens: Sequence[str], values: dict[str, int] | dict[str, float] | None = None, unit: str = ""
) -> str:
    """Format the first few tokens, each with its value if `values` is given, and count the rest."""
    shown = [quote(t, width=30) + (f" ({unit}{values[t]})" if values else "") for t in tokens[:_LISTED]]
    more = f" and {len(tokens) - len(shown):,} more" if len(tokens) > len(shown) else ""
    return ", ".join(shown) + more if tokens else "none"
