"""Example mismatches for the app. Their ids are made by replaying a cause."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.analysis.diagnose.causes import CAUSES
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay, ReplayCache, frozen
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import Text

#: For almost any tokenizer and text, at least one of these causes changes the ids.
_ANYWHERE = (
    "cjk-split",
    "add-prefix-space",
    "dummy-prefix-omitted",
    "lowercase",
    "special-tokens-omitted",
    "trailing-newline",
)


@dataclass(frozen=True)
class Example:
    sample: str
    text: str
    causes: tuple[str, ...]


EXAMPLES = {
    "A port keeps accents": Example("wordpiece", "A naïve café in 東京 🤗", ("strip-accents",)),
    "A chat prompt has BOS twice": Example("sentencepiece-bpe", "<s>Name a fish.", ("double-bos",)),
    "A space after a special token": Example("sentencepiece-bpe", "Hi</s>the end", ("prefix-after-special",)),
    "Windows line endings": Example("byte-bpe", "one oar\ntwo oars", ("crlf",)),
    "Two causes at once": Example(
        "wordpiece", "A naïve boat at seven.", ("special-tokens-omitted", "strip-accents")
    ),
}


def faulty_ids(
    tok: Tokenizer, text: Text, pair: Text | None, special: bool, causes: Sequence[str] = ()
) -> list[int]:
    """Return the ids that a program with these `causes` would give for the text.

    With no `causes`, use the first common cause that changes the ids.
    """
    replay = Replay(ReplayCache(tok), frozen(text), None if pair is None else frozen(pair), special)
    for name in causes or _ANYWHERE:
        own = replay.ids.tolist()
        given_ids = GivenIds(
            tok, np.append(replay.ids[:1], replay.ids)
        )  # double-bos looks for a repeated start
        replays = (v.replay for v in CAUSES[name].trials(replay, given_ids) if not v.rare)
        replay = next((other for other in replays if other.ids.tolist() != own), replay)
        if not causes and replay.ids.tolist() != own:
            break
    ids: list[int] = replay.ids.tolist()
    return ids
