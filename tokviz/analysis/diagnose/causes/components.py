"""Helpers that find a tokenizer's components and make edits to them."""

from collections.abc import Iterable

from tokviz.analysis.component_json import add_step, regex_pattern
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.config.component import Component
from tokviz.engine.stages.added_tokens import AddedToken
from tokviz.formats.json.patch import Edit, clear, put
from tokviz.formats.json.schema import Json

_MOST_NAMED = 4


def normalizers(replay: Replay, *types: str) -> list[Component]:
    return [c for c in replay.tokenizer.parts.normalizers if c.type in types]


def pre_tokenizers(replay: Replay, *types: str) -> list[Component]:
    return [c for c in replay.tokenizer.parts.pre_tokenizers if c.type in types]


def removing(components: list[Component]) -> list[Edit]:
    """Return the edits that remove these components, last component first."""
    return [clear(component.keys) for component in reversed(components)]


def option(component: Component, name: str, value: object) -> Edit:
    """Return an edit that sets one option of a component."""
    return put((*component.keys, name), value)


def replacing(replay: Replay, pattern: str, content: str) -> Json:
    """Return a Replace normalizer for a regular expression."""
    return {"type": "Replace", "pattern": regex_pattern(replay.tokenizer.format, pattern), "content": content}


def deleting(replay: Replay, pattern: str) -> Json:
    return replacing(replay, pattern, "")


def with_last_normalizer(replay: Replay, step: Json) -> Replay:
    return replay.edit(add_step(replay.tokenizer.config, "normalizer", step))


def code_points_of(chars: Iterable[str]) -> str:
    """Return the code points of the first few distinct characters, such as "U+200B and U+00AD"."""
    names = [f"U+{ord(char):04X}" for char in dict.fromkeys(chars)]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def added_in_text(replay: Replay) -> list[tuple[int, AddedToken]]:
    """Return the added tokens that may occur in the text, each with its index in `added_tokens`."""
    text = replay.whole_text.lower()
    tokens = enumerate(replay.tokenizer.parts.added_tokens)
    if len(text) > 10_000:
        found = set(replay.cache.model_tokens(replay).id.tolist())
        return [(i, token) for i, token in tokens if replay.tokenizer.added.ids.get(token.content) in found]
    return [(index, token) for index, token in tokens if token.content and token.content.lower() in text]
