"""Compare a tokenizer's ids with ids from elsewhere, and explain the difference."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tokviz.analysis.diagnose.given_ids import GivenIds, common_prefix, token_bytes
from tokviz.analysis.diagnose.replay import Replay, ReplayCache, frozen
from tokviz.analysis.diagnose.result import Change, Clues, Diagnosis, FirstDifference, Hypothesis
from tokviz.analysis.diagnose.search import CauseSearch, Path, instructions
from tokviz.engine.decoding import checked_ids
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import Text
from tokviz.formats.ids import parse_ids
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

if TYPE_CHECKING:
    from tokviz.analysis.chat.result import Chat
    from tokviz.analysis.chat.run import Messages


def diagnose(
    tok: Tokenizer | Source,
    text: "Text | Messages | Chat",
    ids: Iterable[int] | str,
    *,
    pair: Text | None = None,
    add_special_tokens: bool = True,
    others: Iterable[Tokenizer] = (),
) -> Diagnosis:
    """Find the smallest change to the tokenizer, the text or the options that gives `ids` exactly.

    `ids` is a list, an array, a tensor, or the printed form of one. If no cause is found, the tokenizers in
    `others` are tried on the text.

    `text` may be messages, or the result of `chat`. The other side's ids are then compared with the chat's.
    """
    if _is_conversation(text):
        # Imported here, because a chat's findings load the `check` package, whose rules call `diagnose`.
        from tokviz.analysis.diagnose.conversation import diagnose_conversation

        if pair is not None:
            raise TokvizError("A conversation has no second text. Leave out `pair`.")
        read = _read_ids(ids)
        return diagnose_conversation(
            tok, text, read, partial(diagnose, ids=read, add_special_tokens=False, others=tuple(others))
        )
    text = cast(Text, text)
    tok, given = as_tokenizer(tok), _read_ids(ids)
    encoding, theirs = tok.encode(text, pair, add_special_tokens=add_special_tokens), ints(given)
    if np.array_equal(encoding.columns.id, theirs):
        return Diagnosis(tok, encoding, given, None, (), None, complete=True)
    start = Replay(ReplayCache(tok), frozen(text), None if pair is None else frozen(pair), add_special_tokens)
    given_ids = GivenIds(tok, theirs)
    search = CauseSearch(start, given_ids)
    explanations = tuple(map(_hypothesis, search.run()))
    start.cache.close()
    clues = None if explanations else _clues(start, encoding, given_ids, others)
    return Diagnosis(
        tok, encoding, given, _difference(encoding, theirs), explanations, clues, search.complete
    )


def _is_conversation(text: object) -> bool:
    """Return whether `text` is messages, a dataset's row, or the result of `chat`."""
    is_list = isinstance(text, list | tuple) and bool(text) and isinstance(text[0], Mapping)
    return is_list or isinstance(text, Mapping) or hasattr(text, "messages")


def _read_ids(ids: Any) -> list[int]:
    if isinstance(ids, str):
        return parse_ids(ids)
    ids = ids.get("input_ids", ids) if isinstance(ids, Mapping) else getattr(ids, "ids", ids)
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    is_batch_of_one = isinstance(ids, list | tuple) and len(ids) == 1 and isinstance(ids[0], list | tuple)
    return list(checked_ids(ids[0] if is_batch_of_one else ids))


def _hypothesis(path: Path) -> Hypothesis:
    changes = [
        Change(node.cause.name, node.trial.differs, node.trial.field, instructions(path, i), node.trial.there)
        for i, node in enumerate(path)
    ]
    changes.sort(key=lambda change: change.cause)
    return Hypothesis(tuple(changes), any(step.cause.broad for step in path), path[-1].trial.replay)


def _difference(encoding: Encoding, theirs: Ints) -> FirstDifference:
    """Return the first position at which the ids differ, with its span in the text."""
    columns = encoding.columns
    index = common_prefix(columns.id, theirs)
    ours, other = (int(ids[index]) if index < len(ids) else None for ids in (columns.id, theirs))
    written = np.flatnonzero(columns.source >= 0)
    if not len(written):
        return FirstDifference(index, ours, other, 0, (0, 0))
    # A template or padding token has no text, so use the nearest edge of a token that has text.
    near = int(written[max(int(np.searchsorted(written, index, side="right")) - 1, 0)])
    start, end = int(columns.source_start[near]), int(columns.source_end[near])
    span = (start, end) if near == index else (start, start) if near > index else (end, end)
    return FirstDifference(index, ours, other, int(columns.source[near]), span)


def _clues(start: Replay, encoding: Encoding, given_ids: GivenIds, others: Iterable[Tokenizer]) -> Clues:
    """Return what can be said about ids that no cause explains."""
    tokenizer, given = given_ids.tokenizer, given_ids.ids.tolist()
    outside = tuple(id for id in dict.fromkeys(given) if tokenizer.id_to_token(id) is None)
    try:
        decoded = tokenizer.decode(given, skip_special_tokens=False)
        same = decoded == tokenizer.decode(encoding.ids, skip_special_tokens=False)
    except TokvizError:
        decoded, same = token_bytes(tokenizer, given).decode(errors="replace"), False
    if tokenizer.config.get("decoder") is None:
        same = token_bytes(tokenizer, given) == token_bytes(tokenizer, encoding.ids)
    names = tuple(other.name for other in others if other is not tokenizer and _produces(other, start, given))
    return Clues(decoded, same and not outside, outside, names)


def _produces(tokenizer: Tokenizer, start: Replay, ids: list[int]) -> bool:
    """Return whether a tokenizer gives these ids, with or without its special tokens and padding."""
    with suppress(TokvizError):
        columns = tokenizer.encode(start.text, start.pair).columns
        kept = (slice(None), columns.attention == 1, columns.source >= 0)
        return any(columns.id[rows].tolist() == ids for rows in kept)
    return False
