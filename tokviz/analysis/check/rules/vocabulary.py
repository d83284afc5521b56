"""The vocabulary and the merges. These rules find duplicates, unused ids and unreachable tokens."""

from collections.abc import Iterator
from itertools import count, islice, pairwise

from tokviz.analysis.check.common_fixes import MERGES, VOCAB
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import EXAMPLE_BASE, Violation, rule
from tokviz.analysis.reachability.search import Reach, unreachable_tokens
from tokviz.engine.models import BPE, Unigram
from tokviz.errors import quote
from tokviz.formats.json.patch import apply_patch, put, remove
from tokviz.formats.json.paths import parse_path
from tokviz.formats.json.schema import Json

#: Repeated problems become one finding, so an example text is searched for only this many.
_TRIED = 20
#: Saving the tokenizer, like a model's embedding table, needs memory for every id up to the highest.
_HUGE_ID = 50_000_000


def _words(vocab: dict[str, int]) -> Json:
    return {"model": EXAMPLE_BASE["model"] | {"vocab": {"<unk>": 0, **vocab}}}


@rule("duplicate-id", "warning", _words({"a": 1, "b": 1}))
def duplicate_id(context: RuleContext) -> Iterator[Violation]:
    """Two tokens have the same id.

    The model cannot tell them apart. Decoding can give either token, and saving the tokenizer loses one of
    them.
    """
    tok, vocabulary = context.tok, context.tok.model.vocabulary
    if len(vocabulary.tokens) == vocabulary.size:
        return
    free = (id for id in count() if id not in vocabulary.tokens and id not in tok.added.by_id)
    owners: dict[int, str] = {}
    repeats = ((t, id) for t, id in vocabulary.ids.items() if owners.setdefault(id, t) != t)
    for number, (token, id) in enumerate(repeats):
        edit = put((*VOCAB, token), next(free))
        texts = [context.text_for(each) for each in (owners[id], token)] if number < _TRIED else []
        yield Violation(
            (*VOCAB, token),
            f"{quote(token)} and {quote(owners[id])} both have id {id}.",
            "The model sees one token, and decoding gives one of the two at random.",
            Fix("Give the later token the lowest unused id.", (edit,), changes_ids=True, guesses=True),
            " ".join(filter(None, texts)) or None,
        )


@rule(
    "duplicate-piece",
    "warning",
    {"model": {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], ["a", -1], ["a", -2]]}},
)
def duplicate_piece(context: RuleContext) -> Iterator[Violation]:
    """A Unigram vocabulary lists a piece twice.

    The library uses the id and score of the later entry. Removing the earlier entry would change every id
    after it, so the fix renames that entry to a placeholder.
    """
    model = context.tok.model
    if not isinstance(model, Unigram) or len(model.vocabulary.ids) == model.vocabulary.size:
        return
    ids = model.vocabulary.ids
    lost = ((id, piece) for id, piece in model.vocabulary.tokens.items() if ids[piece] != id)
    for number, (id, piece) in enumerate(lost):
        yield Violation(
            (*VOCAB, id),
            f"{quote(piece)} is listed with id {id} and again with id {ids[piece]}.",
            f"The text gets id {ids[piece]}, never {id}.",
            Fix("Rename the unused entry.", (put((*VOCAB, id, 0), f"<unused {id}>"),), drops_data=True),
            context.text_for(piece) if number < _TRIED else None,
        )


@rule(
    "duplicate-merge",
    "warning",
    {
        "model": _words({"a": 1, "b": 2, "c": 3, "ab": 4, "bc": 5})["model"]
        | {"type": "BPE", "merges": ["a b", "b c", "a b"]}
    },
)
def duplicate_merge(context: RuleContext) -> Iterator[Violation]:
    """A merge is listed twice.

    The library uses the later rank, but other implementations use the earlier rank. If no text is found for
    which that matters, this is only a note.
    """
    model = context.tok.model
    if not isinstance(model, BPE) or len(model.table.ranks) == len(model.table.lefts):
        return
    pairs = list(zip(model.table.lefts, model.table.rights, strict=True))
    places = [i for i, merge in enumerate(model.merges) if not str(merge).startswith("#version")]
    last = {pair: rank for rank, pair in enumerate(pairs)}
    early = [rank for rank, pair in enumerate(pairs) if last[pair] != rank]
    if not early:
        return  # two ids are equal, not two merges
    later = [remove((*MERGES, places[last[pairs[rank]]])) for rank in early]
    other = context.bare.with_config(apply_patch(context.bare.config, later))
    texts = (text for rank in early[:_TRIED] for text in _overlaps(context, pairs, rank, last[pairs[rank]]))
    text = next(
        (t for t in islice(texts, 200) if (ids := context.ids(t)) and ids != other.encode(t).ids), None
    )
    first = pairs[early[0]]
    yield Violation(
        (*MERGES, places[last[first]]),
        f"{quote(list(first))} is already listed as model.merges[{places[early[0]]}].",
        f"The later rank is used: {quote(text)} gives {quote(context.bare.encode(text).tokens)}. The "
        f"earlier rank would give {quote(other.encode(text).tokens)}."
        if text
        else "The later rank is used.",
        Fix(
            "Remove the earlier entries, which have no effect.",
            tuple(remove((*MERGES, places[r])) for r in early),
        ),
        text,
        severity=None if text else "note",
        count=len(early),
    )


def _overlaps(context: RuleContext, pairs: list[tuple[str, str]], early: int, late: int) -> Iterator[str]:
    """Yield texts whose tokens may depend on which of a duplicate merge's two ranks is used."""
    left, right = pairs[early]
    for before, after in pairs[early + 1 : late]:
        if before == right:
            yield "".join(map(context.text_of, (left, right, after)))
        if after == left:
            yield "".join(map(context.text_of, (before, left, right)))


@rule("id-gaps", "note", _words({"a": 1, "b": 5}))
def id_gaps(context: RuleContext) -> Iterator[Violation]:
    """Some ids below the highest id belong to no token.

    An embedding table with one row for each token is then too small. An id in the tens of millions is a
    warning, because saving the tokenizer needs memory for every id below it.
    """
    tok = context.tok
    ids = sorted({*tok.model.vocabulary.tokens, *tok.added.by_id})
    if not ids or ids[-1] == len(ids) - 1:
        return
    gaps = [(a + 1, b - 1) for a, b in pairwise([-1, *ids]) if b > a + 1]
    spans = ", ".join(f"{a}" if a == b else f"{a}–{b}" for a, b in gaps[:4]) + ", …" * (len(gaps) > 4)
    unused, is_huge = ids[-1] + 1 - len(ids), ids[-1] >= _HUGE_ID
    effect = f"An embedding table needs {ids[-1] + 1:,} rows for these {len(ids):,} tokens."
    yield Violation(
        VOCAB,
        f"{unused:,} ids have no token: {spans}." if unused > 1 else f"Id {spans} has no token.",
        effect + " Saving the tokenizer can exhaust memory." * is_huge,
        text=context.text_for(tok.id_to_token(ids[-1]) or ""),
        severity="warning" if is_huge else None,
    )


@rule(
    "unreachable-tokens",
    "note",
    _words({"a": 1, "B": 2}) | {"normalizer": {"type": "Lowercase"}},
    phase="slow",
)
def unreachable(context: RuleContext) -> Iterator[Violation]:
    """No text can produce some tokens.

    A model has never seen these tokens, so their embeddings are untrained. A token is reported only if it is
    proved unreachable, and is listed under the stage that blocks it. Reserved tokens such as BERT's
    `[unused0]` are the usual case.
    """
    groups: dict[tuple[str, str], list[Reach]] = {}
    for each in unreachable_tokens(context.tok, progress=context.progress):
        groups.setdefault((each.stage or "", each.path or ""), []).append(each)
    for (stage, path), found in groups.items():
        first, others = found[0], ", ".join(quote(each.token) for each in found[1:5])
        cause = "UTF-8" if stage == "input" else f"the {stage.replace('pre_', 'pre-').replace('_', ' ')}"
        yield Violation(
            parse_path(path),
            f"No text produces {quote(first.token)} (id {first.id}), because of {cause}. {first.reason}",
            "Its id never appears"
            + (f", nor do those of {others}" * bool(others))
            + (", …" if found[5:] else "."),
            group=(stage, path),
            count=len(found),
        )
