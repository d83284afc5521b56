"""Finds the text, the mask and the findings of many conversations at once."""

import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tokviz.analysis.chat.audit.shapes import Layout, Shapes, chat_edges
from tokviz.analysis.chat.findings import find_problems
from tokviz.analysis.chat.render import Renderer, Rendering, Request
from tokviz.analysis.chat.run import rendered_chat
from tokviz.analysis.check.findings import Severity
from tokviz.engine.text.arrays import Ints, ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError

#: The code and the severity of each finding.
Codes = tuple[tuple[str, Severity], ...]
_MOST_SHAPES = 2_000


@dataclass(frozen=True)
class RowResult:
    text: str
    ids: Ints
    trained: int
    #: The index of the first trained token, and of the token that ends the last answer. Either may be -1.
    answer_start: int
    answer_end: int
    codes: Codes


@dataclass
class _Shape:
    rows: int = 0
    layout: Layout | None = None
    #: The findings of a traced row, by what else they depend on. See `RowAuditor._signature`.
    codes: dict[Hashable, Codes] = field(default_factory=dict)


@dataclass(frozen=True)
class _Tokens:
    ids: Ints
    starts: Ints
    ends: Ints


class RowAuditor:
    """Audits rendered rows for one tokenizer and one template, with a cache of their shapes.

    `shapes.py` explains shapes, slots and layouts.
    """

    def __init__(self, tokenizer: Tokenizer, renderer: Renderer) -> None:
        self._tokenizer, self.renderer = tokenizer, renderer
        self._splitter = Shapes(renderer.template.text)
        self._shapes: dict[Hashable, _Shape] = {}
        special = sorted(tokenizer.added.special_contents)
        self._special = re.compile("|".join(map(re.escape, filter(None, special))) or "(?!)")

    def audit(
        self, requests: Sequence[Request], renderings: Sequence[Rendering]
    ) -> list[RowResult | TokvizError]:
        """Return the result of each rendered request, or the error for which it is rejected."""
        encoded = self._encoded([rendering.text for rendering in renderings])
        results: list[RowResult | TokvizError] = []
        for request, rendering, tokens in zip(requests, renderings, encoded, strict=True):
            if rendering.error or isinstance(tokens, TokvizError):
                results.append(rendering.error or TokvizError(str(tokens)))
            else:
                results.append(self._row(request, rendering.text, tokens))
        return results

    def _row(self, request: Request, text: str, tokens: _Tokens) -> RowResult | TokvizError:
        key, slots = self._splitter.split(request)
        shape = self._shape(key, request)
        edges = shape.layout.edges_in(text, slots) if shape.layout else None
        signature = self._signature(text, tokens, edges, slots) if edges else None
        if edges and signature in shape.codes:
            return _result(text, tokens, edges, shape.codes[signature])
        try:
            chat = rendered_chat(self._tokenizer, self.renderer, request)
            codes = tuple(dict.fromkeys((f.code, f.severity) for f in find_problems(chat)))
        except TokvizError as error:
            return error
        if edges == chat_edges(chat):
            shape.codes[signature] = codes
        return _result(text, tokens, chat_edges(chat), codes)

    def _shape(self, key: Hashable, request: Request) -> _Shape:
        """Return the cached record of a shape. The second row with that shape computes its layout."""
        shape = self._shapes.pop(key, None) or _Shape()
        self._shapes[key] = shape
        if len(self._shapes) > _MOST_SHAPES:
            del self._shapes[next(iter(self._shapes))]
        shape.rows += 1
        if shape.rows == 2:
            try:
                shape.layout = Layout.of(
                    rendered_chat(self._tokenizer, self.renderer, self._splitter.probe(request))
                )
            except TokvizError:  # a template may check a value, such as the length of an id
                shape.layout = None
        return shape

    def _signature(self, text: str, tokens: _Tokens, edges: list[int], slots: list[str]) -> Hashable:
        """Return a key that is equal for rows of one shape that must have the same findings.

        The key says which slots contain special tokens, and which tokens cross an edge of the mask.
        """
        has_special = self._special.search("".join(slots))
        with_special = tuple(bool(self._special.search(slot)) for slot in slots) if has_special else ()
        if not len(tokens.ids):
            return with_special
        crossing = tokens.ends.searchsorted(edges[1:], "right").clip(max=len(tokens.ids) - 1)
        spans = zip(tokens.starts[crossing].tolist(), tokens.ends[crossing].tolist(), edges[1:], strict=True)
        # Even edges start a span of the mask, and odd edges end one.
        outside = (
            (text[edge:end] if index % 2 else text[start:edge]) if start < edge < end else ""
            for index, (start, end, edge) in enumerate(spans)
        )
        return with_special, tuple(part and part.isspace() for part in outside)

    def _encoded(self, texts: list[str]) -> list[_Tokens | TokvizError]:
        """Encode the texts as one pre-split input. If that fails, bisection finds the texts that fail."""
        try:
            columns = self._tokenizer.encode(texts, add_special_tokens=False).columns
        except TokvizError as error:
            half = len(texts) // 2
            return self._encoded(texts[:half]) + self._encoded(texts[half:]) if half else [error]
        bounds = columns.source.searchsorted(np.arange(len(texts) + 1)).tolist()
        ids, starts, ends = columns.id, columns.start, columns.end
        return [_Tokens(ids[a:b], starts[a:b], ends[a:b]) for a, b in itertools.pairwise(bounds)]


def _result(text: str, tokens: _Tokens, edges: list[int], codes: Codes) -> RowResult:
    firsts = tokens.ends.searchsorted(ints([edges[0], *edges[1::2]]), "right").tolist()
    lasts = tokens.starts.searchsorted(ints(edges[2::2])).tolist()
    trained, start, reached = 0, -1, 0
    for first, last in zip(firsts[1:], lasts, strict=True):
        if max(first, reached) < last:
            start = first if start < 0 else start
            trained, reached = trained + last - max(first, reached), last
    return RowResult(text, tokens.ids, trained, start, firsts[0] if edges[0] >= 0 else -1, codes)
