"""Compare a tokenizer's ids with ids from elsewhere, and explain the difference."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from tokviz.analysis.diagnose.causes.outside import texts_of
from tokviz.analysis.diagnose.evidence.positions import field_differences
from tokviz.analysis.diagnose.evidence.readings import Origin, find_origin, origin_among
from tokviz.analysis.diagnose.evidence.text_diff import TextChange, text_changes
from tokviz.analysis.diagnose.evidence.vocabularies import (
    replay_with,
    shares_vocabulary,
    well_known_vocabularies,
)
from tokviz.analysis.diagnose.explanations import explanations_of, find_separation, other_vocabulary
from tokviz.analysis.diagnose.given_ids import GivenIds, bytes_of_ids, common_prefix, read_ids, spelled_text
from tokviz.analysis.diagnose.replay import Replay
from tokviz.analysis.diagnose.result import (
    DIFFERENT_TEXT,
    OTHER_VOCABULARY,
    Clues,
    Diagnosis,
    FirstDifference,
    Hypothesis,
)
from tokviz.analysis.diagnose.search import CauseSearch
from tokviz.analysis.diff import diff
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer, check_runtime

if TYPE_CHECKING:
    from tokviz.analysis.chat.result import Chat
    from tokviz.analysis.chat.run import Messages


def diagnose(
    tok: Tokenizer | Source,
    text: "Text | Messages | Chat",
    ids: Iterable[int] | str,
    *,
    from_runtime: str | None = None,
    pair: Text | None = None,
    add_special_tokens: bool = True,
    others: Iterable[Tokenizer] = (),
    offsets: Any = None,
    word_ids: Any = None,
) -> Diagnosis:
    """Find the smallest change to the tokenizer, the text or the options that gives `ids` exactly.

    `ids` is a list, an array, a tensor, or the printed form of one. `from_runtime` names the program that
    gave them. If no cause is found, the tokenizers in `others` are tried on the text. If the ids match,
    `offsets` and `word_ids` are compared too.

    `text` may be messages, or the result of `chat`. The other side's ids are then compared with the chat's.
    """
    check_runtime(from_runtime)
    theirs = read_ids(ids)
    if _is_conversation(text):
        # Imported here, because a chat's findings load the `check` package, whose rules call `diagnose`.
        from tokviz.analysis.diagnose.conversation import diagnose_conversation

        if pair is not None or offsets is not None or word_ids is not None:
            raise TokvizError("A conversation takes only ids. Leave out `pair`, `offsets` and `word_ids`.")
        options: dict[str, Any] = {"from_runtime": from_runtime, "others": tuple(others)}
        return diagnose_conversation(
            tok, text, theirs, partial(diagnose, ids=theirs, add_special_tokens=False, **options)
        )
    tok, given = as_tokenizer(tok), EncodeInput(cast(Text, text), pair, add_special_tokens)
    found = diagnose_input(tok, given, theirs, lambda: find_origin(tok, given, theirs, from_runtime), others)
    return with_positions(found, offsets, word_ids)


def with_positions(found: Diagnosis, offsets: Any, word_ids: Any) -> Diagnosis:
    """Return the diagnosis with a comparison of the offsets and the word ids that are not None."""
    given = [name for name, value in (("offsets", offsets), ("word ids", word_ids)) if value is not None]
    if not given:
        return found
    if not found.matches:
        note = f"The {' and '.join(given)} were not compared, because the ids differ."
        return replace(found, notes=(*found.notes, note))
    differences = field_differences(found.encoding, offsets, word_ids)
    equal = [name for name in given if name not in {each.field.replace("_", " ") for each in differences}]
    return replace(
        found, field_differences=differences, notes=tuple(f"The {name} match too." for name in equal)
    )


def _is_conversation(text: object) -> bool:
    """Return whether `text` is messages, a dataset's row, or the result of `chat`."""
    is_list = isinstance(text, list | tuple) and bool(text) and isinstance(text[0], Mapping)
    return is_list or isinstance(text, Mapping) or hasattr(text, "messages")


def diagnose_reading(tok: Tokenizer, reading: Tokenizer, text: str) -> Diagnosis:
    """Diagnose the ids that another known pipeline gives for a text."""
    given, ids = EncodeInput(text), reading.encode(text).ids
    return diagnose_input(tok, given, ids, lambda: origin_among(tok, [reading], given, ids, reading.runtime))


def diagnose_input(
    tok: Tokenizer,
    given: EncodeInput,
    ids: list[int],
    find: Callable[[], Origin],
    others: Iterable[Tokenizer] = (),
) -> Diagnosis:
    """Return the `Diagnosis` of the other side's ids for one input.

    `find` returns the ids' `Origin`, and is called only if the ids differ.
    """
    encoding = tok.encode(given.text, given.pair, add_special_tokens=given.add_special_tokens)
    theirs = ints(ids)
    if np.array_equal(encoding.columns.id, theirs):
        return Diagnosis(tok, encoding, ids, None, (), None, complete=True)
    origin, start, given_ids = find(), Replay.of(tok, given), GivenIds(tok, theirs)
    vocabularies, search = well_known_vocabularies(tok, given, ids), CauseSearch(start, given_ids)
    paths = search.run_singles() if vocabularies else search.run()
    start.cache.close()
    explanations = explanations_of(paths, search, start, origin)
    clues, changes = None, tuple[TextChange, ...]()
    if not explanations or not explanations[0].proven or DIFFERENT_TEXT in explanations[0].causes:
        others = () if explanations and DIFFERENT_TEXT not in explanations[0].causes else others
        loaded = {
            other: replay
            for other in others
            if other is not tok and (replay := replay_with(other, given, ids))
        }
        explanations = _from_other_vocabulary(tok, ids, loaded, vocabularies) or explanations
        clues, changes = _leads(start, encoding, given_ids, explanations, [other.name for other in loaded])
    return Diagnosis(
        *(
            tok,
            encoding,
            ids,
            _difference(encoding, theirs),
            explanations,
            clues,
            search.complete,
            origin,
            changes,
        ),
        notes=(*origin.notes, *(() if explanations else _blamed_stages(tok, origin, given))),
        separate=partial(find_separation, start),
    )


def _blamed_stages(tok: Tokenizer, origin: Origin, given: EncodeInput) -> list[str]:
    """Return a sentence on the stages that make a known reading differ, if swapping them shows that."""
    if not (origin.reading and origin.is_reproduced and origin.matching[0].add_special_tokens is None):
        return []
    both = diff(tok, origin.reading, given.text, pair=given.pair, add_special_tokens=given.add_special_tokens)
    stages = both.blame.stages if both.blame else ()
    names = " and ".join(stage.replace("pre_", "pre-").replace("_", " ") for stage in stages)
    return (
        [f"With the {names} of {origin.reading.dialect.label}, this tokenizer gives these ids."]
        if names
        else []
    )


def _from_other_vocabulary(
    tok: Tokenizer, ids: list[int], loaded: dict[Tokenizer, Replay], well_known: list[str]
) -> tuple[Hypothesis, ...]:
    for other, replay in loaded.items():
        if not shares_vocabulary(tok, other, ids):
            differs = (
                f"The ids come from another vocabulary: {quote(other.name, width=200)} gives exactly these."
            )
            return (other_vocabulary(differs, replay),)
    if well_known:
        differs = f"The ids represent this text in another vocabulary: that of {', or of '.join(well_known)}."
        return (other_vocabulary(differs, None),)
    return ()


def _leads(
    start: Replay,
    encoding: Encoding,
    given_ids: GivenIds,
    explanations: Sequence[Hypothesis],
    producers: list[str],
) -> tuple[Clues | None, tuple[TextChange, ...]]:
    """Return (clues, differences between the decoded texts), to show when no cause is certain."""
    clues, causes = (
        _clues(start, encoding, given_ids, producers),
        explanations[0].causes if explanations else (),
    )
    if OTHER_VOCABULARY in causes or clues.outside_vocabulary:
        return clues, ()
    is_other_text = any(DIFFERENT_TEXT in each.causes for each in explanations)
    if explanations and not is_other_text:
        return None, ()
    tokenizer = start.tokenizer
    ours, theirs = (_text_of(tokenizer, ids, start) for ids in (encoding.columns.id, given_ids.ids))
    return clues if not explanations or DIFFERENT_TEXT in causes else None, text_changes(ours, theirs)


def _text_of(tokenizer: Tokenizer, ids: Ints, start: Replay) -> str:
    """Return the text that ids represent, without the padding and the special tokens at both ends."""
    marked = GivenIds(tokenizer, ids)
    kept = marked.unpadded(tokenizer).tolist()
    template = set(start.columns.id[start.columns.source < 0].tolist())
    kept = kept[1:] if kept and kept[0] in template else kept
    kept = kept[:-1] if kept and kept[-1] in template else kept
    text = spelled_text(tokenizer, kept)
    return text if tokenizer.byte_level else text.removeprefix(" ")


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


def _clues(start: Replay, encoding: Encoding, given_ids: GivenIds, producers: list[str]) -> Clues:
    """Return what can be said about ids that no cause explains."""
    tokenizer, given = given_ids.tokenizer, given_ids.ids.tolist()
    outside = tuple(id for id in dict.fromkeys(given) if tokenizer.id_to_token(id) is None)
    try:
        decoded = tokenizer.decode(given, skip_special_tokens=False)
        same = decoded == tokenizer.decode(encoding.ids, skip_special_tokens=False)
    except TokvizError:
        decoded, same = bytes_of_ids(tokenizer, given).decode(errors="replace"), False
    if tokenizer.config.get("decoder") is None:
        same = bytes_of_ids(tokenizer, given) == bytes_of_ids(tokenizer, encoding.ids)
    encodes_back = False
    with suppress(TokvizError):
        others = () if same or outside or not given_ids.evidence else texts_of(start, given_ids)
        encodes_back = any(other.ids.tolist() == given for other in others)
    return Clues(decoded, same and not outside, outside, tuple(producers), encodes_back)
