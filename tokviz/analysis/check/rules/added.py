"""Added tokens. These rules find added tokens that are lost, repeated or get an unexpected id."""

from collections import Counter
from collections.abc import Iterator
from itertools import count

from tokviz.analysis.check.common_fixes import VOCAB
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import EXAMPLE_BASE, Violation, rule
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote
from tokviz.formats.json.patch import put, remove
from tokviz.formats.json.schema import Json


def _token(content: str, id: int, *, normalized: bool = False) -> Json:
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip"), False)
    return {"id": id, "content": content, **flags, "normalized": normalized, "special": not normalized}


@rule(
    "added-token-vanishes",
    "error",
    {"added_tokens": [_token("\u0301", 3, normalized=True)], "normalizer": {"type": "StripAccents"}},
)
def added_token_vanishes(context: RuleContext) -> Iterator[Violation]:
    """The normalizer reduces an added token to an empty string.

    The library searches for the normalized form of a token that is marked `normalized`. An empty string
    matches at every position.
    """
    added, matches_everywhere = context.tok.added, context.tok.dialect.empty_string_matches
    for index, token in enumerate(context.tok.parts.added_tokens):
        if token.content and token.normalized and added.forms[added.ids[token.content]] == "":
            keys = ("added_tokens", index, "normalized")
            yield Violation(
                keys,
                f"The normalizer reduces {quote(token.content)} to an empty string.",
                "The library splits every text into single bytes, and panics on non-ASCII text."
                if matches_everywhere
                else "No text produces the token.",
                Fix("Set it to false.", (put(keys, False),), changes_ids=True, guesses=True),
                "a é" if matches_everywhere else token.content,
                severity=None if matches_everywhere else "warning",
            )


@rule("duplicate-added-token", "warning", {"added_tokens": [_token("<s>", 3), _token("<s>", 4)]})
def duplicate_added_token(context: RuleContext) -> Iterator[Violation]:
    """An added token is listed twice, or is empty.

    Such an entry uses no id, so the tokens after it get lower ids than the file states. An exact duplicate is
    only a note.
    """
    tokens = context.tok.parts.added_tokens
    last = {token.content: index for index, token in enumerate(tokens)}
    first = {token.content: index for index, token in reversed(list(enumerate(tokens)))}
    for index, token in enumerate(tokens):
        keys = ("added_tokens", index)
        if not token.content:
            fix = Fix("Remove it.", (remove(keys),), drops_data=True)
            yield Violation(
                keys, "The token is empty.", "The library skips it.", fix, severity="note", group="empty"
            )
        elif (origin := first[token.content]) != index:
            id, is_same = context.tok.added.ids[token.content], tokens[origin] == token
            # The first entry decides the id, and the last entry decides the options.
            kept = context.config["added_tokens"][last[token.content]] | {"id": tokens[origin].id}
            edits = (remove(keys), *([] if is_same else [put(("added_tokens", origin), kept)]))
            yield Violation(
                keys,
                f"{quote(token.content)} is already listed as added_tokens[{origin}].",
                f"Both get id {id}, and the library uses the options of the last entry.",
                Fix("List it once.", edits, drops_data=not is_same),
                token.content,
                severity="note" if is_same else None,
            )


@rule(
    "added-id-collides",
    "warning",
    {
        "added_tokens": [_token("<s>", 4)],
        "model": EXAMPLE_BASE["model"] | {"vocab": {"<unk>": 0, "a": 1, "b": 3}},
    },
)
def added_id_collides(context: RuleContext) -> Iterator[Violation]:
    """An added token gets the same id as another token.

    The library numbers new added tokens from the vocabulary's size. If the vocabulary's ids have gaps, that
    id can already be in use.
    """
    tok, fix = context.tok, None
    for index, token in enumerate(tok.parts.added_tokens):
        if (owner := _owner(tok, token.content)) is not None:
            id, text = tok.added.ids[token.content], context.text_for(owner)
            yield Violation(
                ("added_tokens", index, "id"),
                f"{quote(token.content)} gets id {id}, which belongs to {quote(owner)}.",
                f"The model cannot tell them apart, and id {id} decodes to {quote(token.content)}.",
                None if fix else (fix := _with_stated_ids(tok)),
                f"{token.content} {text}" if text else token.content,
            )


@rule("added-id-ignored", "warning", {"added_tokens": [_token("<s>", 7)]})
def added_id_ignored(context: RuleContext) -> Iterator[Violation]:
    """An added token does not get the id that the file states.

    The library ignores the `id` field. A token that is in the vocabulary gets its id from there. Any other
    token gets the next id, in list order.
    """
    tok, fix = context.tok, None
    counts = Counter(token.content for token in tok.parts.added_tokens)
    for index, token in enumerate(tok.parts.added_tokens):
        id = tok.added.ids.get(token.content, token.id)
        if id != token.id and counts[token.content] == 1 and _owner(tok, token.content) is None:
            is_known = token.content in tok.model.vocabulary.ids
            yield Violation(
                ("added_tokens", index, "id"),
                f"The file gives {quote(token.content)} id {token.id}, but the library ignores that id.",
                f"It gets id {id}, " + ("as in the vocabulary." if is_known else "the next in list order."),
                None if fix else (fix := _with_stated_ids(tok)),
                token.content,
            )


def _owner(tok: Tokenizer, content: str) -> str | None:
    """Return the vocabulary token that has the same id as this added token, if there is one."""
    vocabulary = tok.model.vocabulary
    return None if not content or content in vocabulary.ids else vocabulary.tokens.get(tok.added.ids[content])


def _with_stated_ids(tok: Tokenizer) -> Fix:
    """Return a fix after which the added tokens really get the ids that the file states.

    Only a vocabulary entry can force a token's id. If a stated id is already in use, the fix changes the
    stated id.
    """
    vocabulary, tokens = tok.model.vocabulary, [t for t in tok.parts.added_tokens if t.content]
    ids = dict(tok.added.ids)
    outside = {t.content: t.id for t in reversed(tokens) if t.content not in vocabulary.ids}
    if isinstance(tok.model.vocab, dict):
        taken, wanted = set(vocabulary.tokens), set(outside.values())
        fresh = (id for id in count(vocabulary.size) if id not in taken and id not in wanted)
        for content, stated in reversed(outside.items()):
            is_free = ids[content] not in taken and ids[content] not in wanted
            ids[content] = stated if stated not in taken else ids[content] if is_free else next(fresh)
            taken.add(ids[content])
    moves = ids != tok.added.ids
    edits = [put((*VOCAB, content), ids[content]) for content in reversed(outside) if moves]
    edits += [
        put(("added_tokens", index, "id"), ids[token.content])
        for index, token in enumerate(tok.parts.added_tokens)
        if token.content and token.id != ids[token.content]
    ]
    if moves:
        words = "Put the added tokens in the vocabulary, each at its stated id if that is free."
        return Fix(words, tuple(edits), changes_ids=True, guesses=True)
    return Fix("Write the id that the library assigns.", tuple(edits), guesses=True)
