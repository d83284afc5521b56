"""The base class of all explanations, and their registry."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from tokviz.display import Displayable
from tokviz.engine.models import Model, Subwords
from tokviz.engine.stages.model import char_spans
from tokviz.errors import counted, quote

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer


class Explanation(Displayable):
    """How the model split one word: the resulting `tokens` and `ids`, and the model's `decisions`.

    `word` is in stored form, such as `Ġthe`.
    """

    def __init__(self, tokenizer: "Tokenizer", word: str, subwords: Subwords | None = None) -> None:
        self.tokenizer, self.word = tokenizer, word
        self._subwords = subwords or (tokenizer.model.tokenize(word) if word else ((), (), ()))
        self.ids, self.tokens = list(self._subwords[0]), list(self._subwords[2])

    @staticmethod
    def of(tokenizer: "Tokenizer", word: str) -> "Explanation":
        """Explain `word` with the class that is registered for the tokenizer's model.

        The word is not normalized or pre-tokenized first.
        """
        registered = (_EXPLANATIONS.get(cls) for cls in type(tokenizer.model).__mro__)
        return next(filter(None, registered), Explanation)(tokenizer, word)

    @property
    def decisions(self) -> Sequence[object]:
        return ()

    @property
    def summary(self) -> str:
        """The outcome in one sentence."""
        return f"The {self.tokenizer.model.type} model gives {counted(len(self.ids), 'token')}."

    @property
    def notes(self) -> list[str]:
        """A sentence for each option or fallback of the model that affected this word."""
        return []

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        """The span of each token in `word`."""
        return char_spans(self.word, self._subwords) if self.ids else []

    def __repr__(self) -> str:
        return f"<Explanation of {quote(self.word)}: {quote(self.tokens, width=120)}>"


E = TypeVar("E", bound=Explanation)
_EXPLANATIONS: dict[type, type[Explanation]] = {}


def explains(model: type[Model]) -> Callable[[type[E]], type[E]]:
    """Register the decorated class as the explanation of a model class and of its subclasses."""

    def register(cls: type[E]) -> type[E]:
        _EXPLANATIONS[model] = cls
        return cls

    return register


class Untouched(Explanation):
    """The explanation of a token that the model never saw.

    It is an added token, or a token that a later stage `inserted`, such as padding.
    """

    def __init__(self, tokenizer: "Tokenizer", word: str, id: int, *, inserted: bool) -> None:
        super().__init__(tokenizer, word, ((id,), (len(word.encode()),), (word,)))
        self.inserted = inserted

    @property
    def summary(self) -> str:
        if self.inserted:
            return "This token comes from no text. The post-processor or the padding inserted it."
        return "This is an added token. It was extracted from the text, so the model never saw it."


def listed(texts: Sequence[str], most: int = 5) -> str:
    """Return a short list of the distinct texts for a message, such as `"a", "b" and 2 more`."""
    unique = list(dict.fromkeys(texts))
    more = f" and {len(unique) - most:,} more" if len(unique) > most else ""
    return ", ".join(quote(text, width=30) for text in unique[:most]) + more
