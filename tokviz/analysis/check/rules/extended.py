"""Words that were added to a vocabulary.

Each rule encodes a text that shows the problem, so none reports a problem that the other steps prevent. The
fixes are optional, because a model may have been trained with the token as it is.
"""

import re
from collections.abc import Iterator
from itertools import islice

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.engine.new_tokens import token_entries
from tokviz.engine.stages import decoders
from tokviz.engine.stages.added_tokens import AddedToken
from tokviz.engine.text.byte_level import from_alphabet, to_alphabet
from tokviz.errors import quote
from tokviz.formats.json.patch import put
from tokviz.formats.json.schema import Json

#: Each token costs one search of the vocabulary or a few encodings.
_MAX_TOKENS = 500
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


def _example(content: str, *vocab: str, **stages: Json | None) -> Json:
    model = {
        "type": "WordLevel",
        "vocab": {t: id for id, t in enumerate(["<unk>", *vocab])},
        "unk_token": "<unk>",
    }
    return {"added_tokens": [{"id": len(vocab) + 1, **token_entries(content)[0]}], "model": model, **stages}


def _ordinary_tokens(context: RuleContext) -> list[tuple[int, AddedToken, int]]:
    """Return the index, the entry and the id of each added token that is not special."""
    added = context.tok.added
    listed = enumerate(context.tok.parts.added_tokens)
    return [
        (index, token, added.ids[token.content])
        for index, token in listed
        if token.content and not token.special
    ]


def _set_flag(index: int, flag: str, value: bool, remark: str = "") -> Fix:
    edit = put(("added_tokens", index, flag), value)
    words = f"Set {flag} to {quote(value)}. {remark}".strip()
    return Fix(words, (edit,), changes_ids=True, guesses=True, optional=True)


@rule(
    "added-token-stray-space",
    "note",
    _example("gizmo", "a", "Ġ", "Ġa", pre_tokenizer=_BYTE_LEVEL, decoder=_BYTE_LEVEL),
    library_only=True,
)
def added_token_stray_space(context: RuleContext) -> Iterator[Violation]:
    """An added word leaves a stray space token before it.

    Other words include the space before them, as `Ġthe` and `▁the` do. An added token is extracted first, so
    the space becomes a token of its own. Set `lstrip`, or add the word with its space too.
    """
    tok = context.tok
    words = (entry for entry in _ordinary_tokens(context) if entry[1].content[0].isalpha())
    if not (tok.byte_level or tok.spelling.space_marker):
        return
    for index, token, id in islice(words, _MAX_TOKENS):
        ids = context.ids(text := f"a {token.content}")
        before = tok.id_to_token(ids[ids.index(id, 1) - 1]) if id in ids[1:] else None
        if before and context.text_of(before) == " ":
            yield Violation(
                ("added_tokens", index, "lstrip"),
                f"The space before {quote(token.content)} becomes a token of its own, {quote(before)}.",
                "After a space, the word costs two tokens and not one.",
                _set_flag(index, "lstrip", True, "The token then takes the space, and decoding can lose it."),
                text,
            )


@rule("added-token-splits-words", "warning", _example("statin", "a", "stating"), library_only=True)
def added_token_splits_words(context: RuleContext) -> Iterator[Violation]:
    """An added word also matches inside other words, and splits them.

    Added tokens are found anywhere in the text, so `statin` turns `stating` into `statin` and `g`. With
    `single_word`, a token matches only as a whole word. The rule looks for such words in the vocabulary.
    """
    # Scripts without case, such as Chinese, mostly have no spaces, so `single_word` would not work there.
    tokens = _ordinary_tokens(context)
    words = [e for e in tokens if not e[1].single_word and e[1].content.lower() != e[1].content.upper()]
    if not (words := [entry for entry in words if entry[1].content.strip().isalnum()][:_MAX_TOKENS]):
        return
    vocabulary = "\n" + "\n".join(context.tok.model.vocabulary.ids) + "\n"
    plain = context.bare.with_parts(added=context.tok.added.ignoring(lambda token: not token.special))
    for index, token, id in words:
        for word in islice(_words_containing(context, vocabulary, id), 5):
            split = context.encode(word)
            if split and id in split.ids and len(split) > len(whole := plain.encode(word)):
                yield Violation(
                    ("added_tokens", index, "single_word"),
                    f"{quote(token.content)} also matches inside {quote(word.strip())}.",
                    f"That word becomes {quote(split.tokens)}, and not {quote(whole.tokens)}.",
                    _set_flag(index, "single_word", True),
                    word,
                )
                break


def _words_containing(context: RuleContext, vocabulary: str, id: int) -> Iterator[str]:
    """Yield the longer vocabulary words that contain the added token `id`.

    `vocabulary` is one string with a token on each line.
    """
    spelling = context.tok.spelling
    form = context.tok.added.forms[id].strip(" " + spelling.space_marker)
    stored = to_alphabet(form.encode()) if spelling.byte_level else form
    for match in islice(re.finditer(re.escape(stored), vocabulary), 200 * bool(form)):
        start, end = vocabulary.rfind("\n", 0, match.start()) + 1, vocabulary.find("\n", match.end())
        word = context.text_of(token := vocabulary[start:end])
        if word.strip() != form and word.strip().isalnum() and not spelling.read(token).continues:
            yield word


@rule(
    "added-token-needs-space",
    "warning",
    _example("gizmo", "▁a", normalizer={"type": "Prepend", "prepend": "▁"}),
    library_only=True,
)
def added_token_needs_space(context: RuleContext) -> Iterator[Violation]:
    """An added token matches only after a space, or at the start of the text.

    A token that is marked `normalized` is normalized too. A normalizer that prepends `▁` turns `gizmo` into
    `▁gizmo`, which does not occur after a bracket, a quote or a new line.
    """
    added = context.tok.added
    marker = context.tok.spelling.space_marker or "▁"
    listed = ((i, t, added.ids[t.content]) for i, t in enumerate(context.tok.parts.added_tokens) if t.content)
    prefixed = (
        e for e in listed if added.forms[e[2]][:1] in (marker, " ") and e[1].content[0] not in marker + " "
    )
    for index, token, id in islice(prefixed, _MAX_TOKENS):
        if id in context.ids(token.content) and id not in context.ids(text := f"({token.content})"):
            yield Violation(
                ("added_tokens", index, "normalized"),
                f"{quote(token.content)} is normalized to {quote(added.forms[id])}.",
                f"It matches only after a space or at the start, so {quote(text)} does not get id {id}.",
                _set_flag(index, "normalized", False),
                text,
            )


@rule(
    "added-token-garbled",
    "warning",
    _example("čaj", "a", "Ġa", pre_tokenizer=_BYTE_LEVEL, decoder=_BYTE_LEVEL),
    library_only=True,
)
def added_token_garbled(context: RuleContext) -> Iterator[Violation]:
    """The ByteLevel decoder turns an added token into other text.

    The decoder reads a token as byte-level characters if all its characters are such characters. `č`
    represents the byte 0x0D, so `čaj` decodes as a carriage return and `aj`. No flag prevents this. Remove
    the token, or decode its id yourself.
    """
    tok = context.tok
    if not any(isinstance(step, decoders.ByteLevel2) for step in tok.parts.decoders):
        return
    for index, token in enumerate(tok.parts.added_tokens):
        id = tok.added.ids.get(token.content, -1)
        if (
            token.content.isascii()
            or tok.added.forms[id] != token.content
            or from_alphabet(token.content) is None
        ):
            continue
        if token.content not in (decoded := tok.decode([id], skip_special_tokens=False)):
            yield Violation(
                ("added_tokens", index, "content"),
                f"The decoder reads {quote(token.content)} as byte-level characters.",
                f"Its id, {id}, decodes to {quote(decoded)}.",
                text=token.content,
            )


RULES = (added_token_stray_space, added_token_splits_words, added_token_needs_space, added_token_garbled)
