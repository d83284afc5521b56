"""Components that get their results from a real transformers class, which tokviz cannot trace."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Self

from tokviz.engine.config.component import Component
from tokviz.engine.models import MODELS, SAME_SPAN, Model, Subwords
from tokviz.engine.stages.decoders import DECODERS, Decoder
from tokviz.formats.json.schema import FieldError

_MARKERS = re.compile(r"^##|^[▁Ġ]+|@@$|</w>$")
_SEARCHED_CHARS = 8


class RealClass(str):
    """A string with the name of a transformers class, which also has methods that run that class.

    Written as JSON, it is only the name.
    """

    def encode_texts(self, texts: list[str], *, split_special_tokens: bool) -> list[list[int]]:
        """Return the ids of each text, without the special tokens that the class adds."""
        raise NotImplementedError

    def decode_tokens(self, tokens: list[str]) -> str:
        raise NotImplementedError

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _errors(component: Component, real_class: object) -> Iterator[FieldError]:
    if not isinstance(real_class, RealClass):
        problem = "only transformers can run this class; open the model's folder instead of this file"
        yield component.load_error(problem, "real_class")


@MODELS.add
class Untraced(Model):
    """Passes the whole text to the real transformers class, whose steps tokviz cannot show. The ids are the
    real ones, and the offsets are estimates.
    """

    private = True
    matches_added_tokens = True

    real_class: Any
    unk_token: str | None = None
    split_special_tokens: bool = False

    @property
    def unknown_id(self) -> int | None:
        return self.vocabulary.ids.get(self.unk_token or "")

    def load_errors(self) -> Iterator[FieldError]:
        return _errors(self, self.real_class)

    def tokenize(self, word: str) -> Subwords:
        return self.tokenize_all([word])[0]

    def _tokenize_new(self, words: list[str]) -> dict[str, Subwords]:
        split = self.split_special_tokens
        id_lists = self.real_class.encode_texts(words, split_special_tokens=split) if words else []
        tokens = [[self.vocabulary.tokens.get(id, "") for id in ids] for ids in id_lists]
        return {
            word: (ids, estimated_sizes(word, texts), texts)
            for word, ids, texts in zip(words, id_lists, tokens, strict=True)
        }


def estimated_sizes(text: str, tokens: Sequence[str]) -> list[int]:
    """Return how many bytes of the text each token seems to cover.

    `"Hi all"` and `["hi", "▁all"]` give `[2, 4]`. A token that is not found covers one character.
    """
    sizes, done = [], 0
    for token in tokens:
        bare = _MARKERS.sub("", token).lower()
        found = text[done : done + len(bare) + _SEARCHED_CHARS].lower().find(bare)
        end = done + (found + len(bare) if found >= 0 else 1)
        if not bare and (not done or text[done : done + 1].isspace()):
            end = done + 1
        sizes.append(len(text[done:end].encode()) or SAME_SPAN)
        done = end
    return sizes


@DECODERS.add
class UntracedDecoder(Decoder):
    """Passes the tokens to the real transformers class, whose decoding steps tokviz cannot show."""

    private = True

    real_class: Any

    def load_errors(self) -> Iterator[FieldError]:
        return _errors(self, self.real_class)

    def decode(self, tokens: list[str]) -> list[str]:
        return [self.real_class.decode_tokens(tokens) if tokens else ""]
