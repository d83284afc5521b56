"""Causes outside the pipeline: the ids belong to another text, or to another vocabulary."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz import fuzz

from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.post_processing import SpecialTokenLayout
from tokviz.analysis.diagnose.given_ids import GivenIds, spelled_text
from tokviz.analysis.diagnose.replay import Replay, Words

#: Any ids decode to some text. That text is a cause only if it has this many percent in common with ours.
_LEAST_SIMILARITY = 60
_COMPARED_CHARS = 5_000


def texts_of(replay: Replay, given_ids: GivenIds) -> Iterator[Replay]:
    """Yield the replay with each text that the given ids may have been made from."""
    tokenizer, layout = replay.tokenizer, SpecialTokenLayout.of(replay)
    ids = given_ids.unpadded(tokenizer).tolist()
    # One more unknown token does not say what the text was, and suggests another pipeline.
    if (unknown := tokenizer.unk_id) is not None and ids.count(unknown) > (replay.ids == unknown).sum():
        return
    ids = ids[len(layout.before) :] if tuple(ids[: len(layout.before)]) == layout.before else ids
    ids = (
        ids[: -len(layout.after)] if tuple(ids[len(ids) - len(layout.after) :]) == layout.after != () else ids
    )
    parts = [ids]
    if replay.pair is not None:
        size = len(layout.between)
        at = next((i for i in range(len(ids)) if size and tuple(ids[i : i + size]) == layout.between), None)
        parts = [ids[:at], ids[at + size :]] if at is not None else []
    added = [re.escape(tokenizer.added.forms[id]) for id in set(ids) & tokenizer.added.forms.keys()]
    # A prefix space is not part of the text. It can be at the start, and after each added token.
    for prefixes in ("(^) ", f"(^|{'|'.join(added) or '^'}) ", "(^)") if parts else ():
        texts: list[Words] = [re.sub(prefixes, r"\1", spelled_text(tokenizer, part)) for part in parts]
        yield replace(replay, text=texts[0], pair=texts[1] if len(texts) > 1 else None)


def _is_similar(ours: str, theirs: str) -> bool:
    a, b = ("".join(text[:_COMPARED_CHARS].casefold().split()) for text in (ours, theirs))
    is_part = min(len(a), len(b)) >= 8 and (a in b or b in a)
    return is_part or fuzz.ratio(a, b) >= _LEAST_SIMILARITY


@cause(Level.OUTSIDE)
def different_text(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The ids are the right encoding of a similar, but different, text.

    Encode the text that the ids decode to. This comes last, because many other causes change that text too.
    """
    for other in texts_of(replay, given_ids):
        if _is_similar(replay.whole_text, other.whole_text):
            yield Trial(
                other,
                "The other side encoded a different text, or changed the text before it split it.",
                "Print the exact string that reaches its tokenizer, and compare it with this text.",
                "Encode the text that the ids represent.",
                last_resort=True,
                rare=True,
            )


@cause(Level.OUTSIDE)
def other_vocabulary(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """The ids come from another tokenizer.

    Encode with the other tokenizers that are loaded, and read the ids in well-known vocabularies.
    """
    # No replay of this tokenizer can show this cause. `evidence/vocabularies.py` looks for it.
    return iter(())
