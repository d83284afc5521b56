"""Fixes and lookups that several rules share."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from tokviz.analysis.check.findings import Fix
from tokviz.engine.config.component import Component, Family
from tokviz.engine.stages.decoders import DECODERS
from tokviz.engine.stages.normalizers import NORMALIZERS
from tokviz.engine.stages.piece_normalizers import PIECE_NORMALIZERS
from tokviz.engine.stages.post_processors import POST_PROCESSORS
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import Edit, clear, put
from tokviz.formats.json.paths import Keys, format_path

VOCAB: Keys = ("model", "vocab")
MERGES: Keys = ("model", "merges")
_ALL: list[Family[Any]] = [NORMALIZERS, PIECE_NORMALIZERS, PRE_TOKENIZERS, POST_PROCESSORS, DECODERS]
FAMILIES: dict[str, Family[Any]] = {family.slot: family for family in _ALL}
_UNKNOWN_NAME = re.compile(r"[<\[]\|?unk(nown)?\|?[>\]]", re.IGNORECASE)


def step_at(keys: Keys) -> Keys:
    """Return the path of the component that contains the field at `keys`.

    For example, `normalizer.normalizers[1].content` gives `normalizer.normalizers[1]`.
    """
    family, length = FAMILIES.get(str(keys[0])), 1
    while family and len(keys) >= length + 2 and keys[length] == family.members_key:
        length += 2
    return keys[:length]


def without_step(keys: Keys) -> Fix:
    """Return a fix that removes the step that contains `keys`."""
    step = step_at(keys)
    changes_ids = keys[0] != "decoder"
    return Fix(
        f"Remove {format_path(step)}.", (clear(step),), changes_ids=changes_ids, drops_data=True, guesses=True
    )


def failing_component(tok: Tokenizer, error: TokvizError) -> tuple[Component | None, str]:
    """Return the component that an error names, if any, and the error's message as a sentence."""
    named = (c for c in tok.parts.components if re.match(rf"{re.escape(c.path)}[.:]", str(error)))
    component = next(named, None)
    return component, sentence(str(error).partition(": ")[2] if component else str(error))


def sentence(words: str) -> str:
    """Capitalize a message, unless it starts with a JSON value, and end it with a full stop."""
    is_value = words.startswith(("null", "true", "false"))
    return (words if is_value else words[:1].upper() + words[1:]) + (
        "" if words.endswith((".", "?")) else "."
    )


def unknown_token_among(tokens: Iterable[object]) -> str | None:
    """Return the first token whose name looks like `<unk>` or `[UNK]`."""
    return next((t for t in tokens if isinstance(t, str) and _UNKNOWN_NAME.fullmatch(t)), None)


def vocabulary_additions(tok: Tokenizer, tokens: Sequence[str]) -> tuple[Edit, ...]:
    """Return the edits that add tokens to the vocabulary, after the highest id.

    The library numbers added tokens from the vocabulary's size. To keep their ids, the edits also put the
    added tokens in the vocabulary.
    """
    vocabulary = tok.model.vocabulary
    ids = {token: id for token, id in tok.added.ids.items() if token not in vocabulary.ids}
    fresh = count(max([-1, *vocabulary.tokens, *ids.values()]) + 1)
    ids |= {token: next(fresh) for token in tokens if token not in ids}
    if isinstance(tok.model.vocab, dict):
        return tuple(put((*VOCAB, token), id) for token, id in ids.items())
    lowest = min((score for _, score in tok.model.vocab), default=0.0)
    return tuple(put((*VOCAB, id), [token, lowest]) for token, id in ids.items())
