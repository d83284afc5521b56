"""A vocabulary, or a part of it, as Python users hold it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, overload

import numpy as np

from tokviz.analysis.vocabulary.card import Card, card
from tokviz.analysis.vocabulary.query import Query, Span
from tokviz.analysis.vocabulary.search import search
from tokviz.analysis.vocabulary.table import Row, Table
from tokviz.display import Displayable
from tokviz.engine.text.arrays import Ints
from tokviz.engine.tokenizer import Tokenizer, as_tokenizer
from tokviz.formats.sources.resolve import Source

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Sequence[Row], Displayable):
    table: Table
    places: Ints
    #: The ids that the text searched for is encoded to, if no one token is that text.
    spelling: tuple[int, ...] = ()
    #: Says so where the rows are not plainly what was asked for.
    note: str = ""

    @classmethod
    def of(cls, table: Table, query: Query) -> "Listing":
        found = search(table, query)
        return cls(table, found.places, found.spelling, found.note)

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Row]:
        return self.table.rows(self.places)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> "Listing": ...
    def __getitem__(self, index: int | slice) -> "Row | Listing":
        if isinstance(index, slice):
            return Listing(self.table, self.places[index], self.spelling, self.note)
        return next(self.table.rows([self.places[index]]))

    def search(
        self,
        text: str = "",
        *,
        mode: str = "any",
        ignore_case: bool = False,
        kind: str | None = None,
        script: str | None = None,
        length: Span | int | None = None,
        ids: Span | int | None = None,
        only: str | None = None,
        sort: str | None = None,
        descending: bool = False,
    ) -> "Listing":
        """Those of these rows that match, the best first. docs/guide/vocabulary.md describes the options."""
        spans = [(value, value) if isinstance(value, int) else value for value in (length, ids)]
        query = Query(text, mode, ignore_case, kind, script, spans[0], spans[1], only, sort, descending)
        found = search(self.table, query)
        places = found.places[np.isin(found.places, self.places)]
        return Listing(self.table, places, found.spelling, found.note)

    def card(self, token: int | str) -> Card:
        """Everything about the token with this id or stored form."""
        return card(self.table, token)

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(map(vars, self), columns=[field.name for field in fields(Row)])
        return frame.astype({"rank": "Int64", "score": float})

    def __repr__(self) -> str:
        return f"<{len(self):,} of the {len(self.table):,} tokens of {self.table.tokenizer.name!r}>"


def vocabulary(source: Tokenizer | Source) -> Listing:
    """Every token, by id, as rows that can be searched."""
    table = Table(as_tokenizer(source))
    return Listing(table, np.arange(len(table)))
