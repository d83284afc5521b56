"""Causes in how added tokens are found in the text."""

from collections.abc import Iterator
from itertools import product

from tokviz.analysis.component_json import added_token
from tokviz.analysis.diagnose import faulty_models
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import added_in_text
from tokviz.analysis.diagnose.given_ids import MARKER, GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.models import Unigram
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote
from tokviz.formats.json.patch import Edit, put

_MOST_TRIED_ALONE = 4


def _special_unmatched(tokenizer: Tokenizer) -> Tokenizer:
    """Return a copy of the tokenizer that never turns text into a special token, not even in Unigram."""
    return faulty_models.without_special_pieces(_special_unextracted(tokenizer))


def _special_unextracted(tokenizer: Tokenizer) -> Tokenizer:
    return tokenizer.with_parts(added=tokenizer.added.ignoring(lambda token: token.special))


def _ordinary_unmatched(tokenizer: Tokenizer) -> Tokenizer:
    return tokenizer.with_parts(added=tokenizer.added.ignoring(lambda token: not token.special))


def _shortest_wins(tokenizer: Tokenizer) -> Tokenizer:
    ids = tokenizer.added.ids
    longer = {content for content in ids if any(content[:end] in ids for end in range(1, len(content)))}
    return tokenizer.with_parts(added=tokenizer.added.ignoring(lambda token: token.content in longer))


def _listing(replay: Replay, contents: list[str], *, special: bool) -> list[Edit]:
    """Return the edits that list these vocabulary entries as added tokens."""
    tokenizer = replay.tokenizer
    ids = tokenizer.model.vocabulary.ids
    entries = [added_token(tokenizer.format, text, ids[text], special=special) for text in contents]
    if not (count := len(tokenizer.parts.added_tokens)):
        return [put(("added_tokens",), entries)]
    return [put(("added_tokens", count + index), entry) for index, entry in enumerate(entries)]


def _is_unlisted(tokenizer: Tokenizer, content: str) -> bool:
    return content in tokenizer.model.vocabulary.ids and content not in tokenizer.added.ids


@cause(Level.PIPELINE, reports=6)
def special_tokens_as_text(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side treats special tokens in the text as ordinary text.

    Stop matching special tokens, also inside a Unigram model. Or match the special tokens that are in the
    vocabulary but not in `added_tokens`.
    """
    if found := [token.content for _, token in added_in_text(replay) if token.special]:
        yield Trial(
            replay.with_override(_special_unextracted),
            f"The other side treats special tokens such as {quote(found[0])} as ordinary text.",
            "Let it match them: split_special_tokens=False, parse_special in llama.cpp, allowed_special "
            "in tiktoken.",
            "Pass split_special_tokens=True in transformers, or set encode_special_tokens in tokenizers.",
            "split_special_tokens",
        )
        if type(replay.tokenizer.model) is Unigram:
            yield Trial(
                replay.with_override(_special_unmatched),
                f"The other side treats special tokens such as {quote(found[0])} as ordinary text, and never "
                "uses their entries in the vocabulary.",
                "Split the text at the special tokens, and insert their ids yourself.",
                "Nothing: even with split_special_tokens=True, Unigram finds them in its vocabulary.",
                "split_special_tokens",
            )
    markers = dict.fromkeys(MARKER.findall(replay.whole_text))
    if unlisted := [content for content in markers if _is_unlisted(replay.tokenizer, content)]:
        yield Trial(
            replay.edit(*_listing(replay, unlisted, special=True)),
            f"The other side matches {quote(unlisted[0])} as a special token, but this file treats it as "
            "text.",
            "Pass split_special_tokens=True.",
        )


@cause(Level.PIPELINE, reports=2)
def added_tokens_ignored(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One side does not extract the added tokens that are not special, such as timestamps or runs of spaces.

    Encode those added tokens as ordinary text, while all ids keep their meaning. Or do the reverse: add the
    vocabulary's runs of spaces to the added tokens.
    """
    if found := [token.content for _, token in added_in_text(replay) if not token.special]:
        yield Trial(
            replay.with_override(_ordinary_unmatched),
            f"The other side does not match ordinary added tokens, such as {quote(found[0])}.",
            "Load every entry of added_tokens, not only the special ones, and match them first.",
            "Remove the ordinary tokens from added_tokens, and check that the others keep their ids.",
            "added_tokens",
        )
    runs = [" " * size for size in range(2, 33)] if "  " in replay.whole_text else []
    if unlisted := [run for run in runs if _is_unlisted(replay.tokenizer, run)]:
        yield Trial(
            replay.edit(*_listing(replay, unlisted, special=False)),
            "The other side matches runs of spaces as added tokens, which this file does not list.",
            "Remove the runs of spaces from its added tokens.",
            "List the vocabulary's runs of spaces in added_tokens.",
        )


@cause(Level.PIPELINE, reports=6)
def lstrip_rstrip(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """On one side, an added token absorbs the whitespace next to it.

    Try the four combinations of `lstrip` and `rstrip`, on all added tokens in the text and on each token
    alone.
    """
    found = added_in_text(replay)
    groups = [found, [entry for entry in found if entry[1].special]]
    groups += [[entry] for entry in found] if len(found) <= _MOST_TRIED_ALONE else []
    sides = {(False, False): "neither side", (True, False): "the left", (False, True): "the right"}
    for group, (left, right) in product(groups, product((False, True), repeat=2)):
        wanted = (("lstrip", left), ("rstrip", right))
        changes = [
            (i, token, flag, on) for i, token in group for flag, on in wanted if getattr(token, flag) != on
        ]
        if changes:
            token = changes[0][1]
            own = [f"{flag}={not on}" for _, each, flag, on in changes if each is token]
            yield Trial(
                replay.edit(*(put(("added_tokens", i, flag), on) for i, _, flag, on in changes)),
                f"On the other side {quote(token.content)} absorbs whitespace on "
                f"{sides.get((left, right), 'both sides')}.",
                f"Give the token {' and '.join(dict.fromkeys(own))}.",
            )


@cause(Level.PIPELINE)
def normalized_added_token(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """An added token is normalized on one side only, so that with Prepend it matches only after a space.

    Toggle `normalized` on the added tokens in the text: on the ordinary ones, on all, and on each alone.
    """
    found = added_in_text(replay) if replay.tokenizer.parts.normalizers else []
    groups = [[entry for entry in found if not entry[1].special], found]
    groups += [[entry] for entry in found] if len(found) <= _MOST_TRIED_ALONE else []
    for group, on in product(groups, (False, True)):
        if changed := [(index, token) for index, token in group if token.normalized != on]:
            yield Trial(
                replay.edit(*(put(("added_tokens", index, "normalized"), on) for index, _ in changed)),
                f"The other side looks for {quote(changed[0][1].content)} in the "
                f"{'normalized' if on else 'original'} text, and this file does not.",
                f"Give the token normalized={not on}.",
                specific=not on,
            )


@cause(Level.PIPELINE)
def shortest_added_token(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """If one added token starts with another, the other side matches the shorter one.

    Match only the added tokens that do not start with another added token.
    """
    if len(added_in_text(replay)) > 1:
        yield Trial(
            replay.with_override(_shortest_wins),
            "Where several added tokens match, the other side takes the shortest.",
            "Try the added tokens longest first.",
            "Nothing: the library always takes the longest.",
            "added_tokens",
            rare=True,
        )
