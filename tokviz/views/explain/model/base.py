"""The presenter of an explanation: the parts of its output that depend on the kind of model.

To present a new class of explanation, subclass `Presenter` in a new module, decorate the subclass with
`@presenter.register(TheExplanation)`, and import the module in `__init__.py`. An explanation without a
presenter of its own gets the presenter of its nearest base class.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, is_dataclass
from functools import cached_property, singledispatch
from typing import Any, Generic, TypeVar

from tokviz.engine.explain import Explanation, Untouched
from tokviz.views.elements.token_chip import Record, token_record

# One token can be made of thousands of symbols. Past this number, its merges or lattice are not drawn.
MAX_SYMBOLS = 300
SHOWN_CHARS = 60

_E = TypeVar("_E", bound=Explanation)


class Presenter(Generic[_E]):
    """Turns one kind of explanation into pages, a payload, terminal lines and JSON.

    The defaults suit any model. A long word is drawn in parts. A part is a run of units, and by default a
    unit is a token.
    """

    #: The total width of the units that fit in one part.
    part_width = 6

    def __init__(self, explanation: _E) -> None:
        self.explanation = explanation

    @property
    def model(self) -> str | None:
        """The type of the model that split the word."""
        return self.explanation.tokenizer.model.type

    @cached_property
    def starts(self) -> Sequence[int]:
        """The position in the word at which each unit of paging starts. By default, a unit is a token."""
        return [start for start, _ in self.explanation.spans]

    def cumulative_widths(self) -> Sequence[int]:
        """Return the total width before each unit and after the last. Widths 2 and 3 give `[0, 2, 5]`."""
        return range(len(self.starts) + 1)

    def token(self, id_: int, index: int) -> Record:
        """Return the JSON record from which the browser draws one of the word's tokens."""
        return token_record(self.explanation.tokenizer, id_, index=index)

    def part(self, units: range, chars: range) -> Record:
        """Return what the script needs to draw the decisions for these units and characters."""
        return {}

    def lines(self) -> Iterable[str]:
        """Return the decisions as lines of terminal text."""
        return ()

    def fields(self) -> Record:
        """Return the decisions as JSON fields."""
        return {"decisions": list(map(_decision_json, self.explanation.decisions))}


def _decision_json(decision: Any) -> object:
    return asdict(decision) if is_dataclass(type(decision)) else str(decision)


@singledispatch
def presenter(explanation: Explanation) -> Presenter[Any]:
    """Return the presenter that is registered for the class of `explanation`."""
    return Presenter(explanation)


@presenter.register(Untouched)
class UntouchedPresenter(Presenter[Untouched]):
    """Presents a token that no model produced, such as an added token."""

    @property
    def model(self) -> None:
        return None

    def token(self, id_: int, index: int) -> Record:
        return token_record(self.explanation.tokenizer, id_, self.explanation.word, index=index)
