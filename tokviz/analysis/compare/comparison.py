"""Compares the traces of two tokenizers on one text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.analysis.compare.align_by_text import KINDS, AlignedRows, Kind
from tokviz.analysis.compare.realign import realign
from tokviz.analysis.compare.stages import StagePair, first_differing_stage, pair_stages
from tokviz.display import Displayable
from tokviz.engine.config.stages import Stage
from tokviz.engine.incremental import retrace
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    """The traces of two tokenizers on one text. Each property is computed when it is first used."""

    a: Trace
    b: Trace

    @property
    def same(self) -> bool:
        """Whether both sides give the same ids."""
        return np.array_equal(self.a.encoding.columns.id, self.b.encoding.columns.id)

    @cached_property
    def rows(self) -> AlignedRows:
        """Both sides' tokens, aligned on the text."""
        return AlignedRows(self.a.encoding, self.b.encoding)

    @property
    def counts(self) -> dict[Kind, int]:
        """How many rows there are of each kind."""
        return dict(zip(KINDS, np.bincount(self.rows.kinds, minlength=len(KINDS)).tolist(), strict=True))

    @cached_property
    def stages(self) -> tuple[StagePair, ...]:
        """The outputs of both sides after each stage."""
        return pair_stages(self.a, self.b)

    @property
    def first_stage(self) -> Stage | None:
        """The first stage after which A and B never agree again. None if ids and decoded texts agree."""
        pair = first_differing_stage(self.stages)
        return pair.stage if pair else None

    def __repr__(self) -> str:
        sides = (f"{trace.tokenizer.name!r} ({len(trace.encoding):,} tokens)" for trace in (self.a, self.b))
        verdict = "the same ids" if self.same else f"they first differ at the {self.first_stage}"
        return f"<Comparison of {' and '.join(sides)}: {verdict}>"


def compare(
    a: Tokenizer | Source,
    b: Tokenizer | Source,
    text: Text,
    pair: Text | None = None,
    *,
    add_special_tokens: bool = True,
) -> Comparison:
    """Run two tokenizers on the same input, which is given as for `Tokenizer.encode`, and compare them."""
    tokenizers = (as_tokenizer(side) for side in (a, b))
    return Comparison(*(t.trace(text, pair, add_special_tokens=add_special_tokens) for t in tokenizers))


def recompare(a: Tokenizer, b: Tokenizer, previous: Comparison | None, given: EncodeInput) -> Comparison:
    """Return what `compare` returns for `given`, reusing what an edit left alone in `previous`."""
    left, right = (previous.a, previous.b) if previous else (None, None)
    comparison = Comparison(retrace(a, left, given), retrace(b, right, given))
    # Rows that nobody has read are not worth computing in order to reuse them.
    if previous and (previous.a.tokenizer, previous.b.tokenizer) == (a, b) and "rows" in vars(previous):
        vars(comparison)["rows"] = realign(previous.rows, comparison.a.encoding, comparison.b.encoding)
    return comparison
