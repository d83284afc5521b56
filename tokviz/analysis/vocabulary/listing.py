"""The public list of a vocabulary's tokens, which `tokviz.vocabulary` returns."""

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
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Listing(Sequence[Row], Displayable):
    """A sequence of tokens: a whole vocabulary, or a search result. `places` are row indexes in `table`."""

    table: Table
    places: Ints
    #: The ids that the search text is encoded to, if no single token equals that text.
    spelling: tuple[int, ...] = ()
    #: An explanation, if the rows are not direct matches of the search.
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
        """Return the rows of this listing that match, best first. Options: docs/guide/vocabulary.md."""
        spans = [(value, value) if isinstance(value, int) else value for value in (length, ids)]
        query = Query(text, mode, ignore_case, kind, script, spans[0], spans[1], only, sort, descending)
        found = search(self.table, query)
        places = found.places[np.isin(found.places, self.places)]
        return Listing(self.table, places, found.spelling, found.note)

    def card(self, token: int | str) -> Card:
        """Return the details of the token that has this id or stored form."""
        return card(self.table, token)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the rows as a table. It has the column `roles` only if the model's files state roles."""
        import pandas as pd

        has_roles = bool(self.table.tokenizer.info.roles)
        columns = [field.name for field in fields(Row) if has_roles or field.name != "roles"]
        frame = pd.DataFrame(map(vars, self), columns=columns)
        return frame.astype({"rank": "Int64", "score": float})

    def __repr__(self) -> str:
        return f"<{len(self):,} of the {len(self.table):,} tokens of {self.table.tokenizer.name!r}>"


def vocabulary(source: Tokenizer | Source) -> Listing:
    """Return all the tokens of a tokenizer in id order, as a searchable listing."""
    table = Table(as_tokenizer(source))
    return Listing(table, np.arange(len(table)))
