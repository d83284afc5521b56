"""A decode trace: the record of how ids became text, all at once and as a stream."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tokviz.display import Displayable
from tokviz.engine.decoding.stream import Stream
from tokviz.engine.decoding.unknown_ids import unknown_id_notice, unknown_ids
from tokviz.engine.trace import Step

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class DecodeTrace(Displayable):
    """The text of some ids, each step that led to it, and what a stream of those ids emits."""

    tokenizer: "Tokenizer" = field(repr=False)
    ids: list[int]
    skip_special_tokens: bool
    #: The lookup of the tokens, and then each decoder. A decoder that fails is the last, and has an `error`.
    steps: tuple[Step, ...] = field(repr=False)

    @cached_property
    def text(self) -> str:
        """The result of `decode`, or "" if a decoder fails."""
        return "".join(self.steps[-1].pieces.texts.tolist())

    @cached_property
    def stream(self) -> Stream:
        """One entry for each id, with the text `emitted` for it and the text that it gives `alone`."""
        return Stream(self.tokenizer.parts, self.ids, skip_special_tokens=self.skip_special_tokens)

    @cached_property
    def unknown_ids(self) -> list[int]:
        """The ids that were dropped because no token has them."""
        return unknown_ids(self.tokenizer.parts, self.ids)

    @property
    def notice(self) -> str:
        """A description of `unknown_ids`, or "" if there are none."""
        return unknown_id_notice(self.tokenizer.parts, self.tokenizer.info, self.unknown_ids)
