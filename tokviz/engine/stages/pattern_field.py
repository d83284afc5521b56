"""The `pattern` field that Split and both Replace components share."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from tokviz.engine.config.component import Component
from tokviz.engine.patterns import Pattern
from tokviz.engine.text.pieces import Splits
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import FieldError, type_error


class PatternField(Component):
    """A component with a `pattern`, which is either a fixed string or a regular expression."""

    pattern: dict[str, Any]

    @cached_property
    def literal(self) -> str | None:
        """The fixed string, or None if the pattern is not one."""
        text = self.pattern.get("String")
        return text if isinstance(text, str) else None

    @cached_property
    def expression(self) -> str | None:
        """The regular expression, or None if the pattern is not one."""
        value = self.pattern.get("Regex")
        if self.format == "2.0":
            known = isinstance(value, dict) and value.get("syntax") in ("oniguruma", "fancy_regex")
            value = self.pattern["Regex"].get("pattern") if known else None
        return value if isinstance(value, str) else None

    @cached_property
    def _compiled(self) -> Pattern:
        if self.literal is not None:
            return Pattern(self.literal, syntax="literal", dialect=self.dialect)
        syntax = self.pattern["Regex"]["syntax"] if self.format == "2.0" else "oniguruma"
        return Pattern(self.expression or "", syntax=syntax, dialect=self.dialect)

    def load_errors(self) -> Iterator[FieldError]:
        crowded = self.format == "1.0" and len(self.pattern) > 1
        if crowded or (self.literal is None and self.expression is None):
            regex = '"…"' if self.format == "1.0" else '{"pattern": "…", "syntax": "oniguruma"}'
            yield type_error(
                (*self.keys, "pattern"), self.pattern, f'{{"String": "…"}} or {{"Regex": {regex}}}'
            )
            return
        try:
            _ = self._compiled
        except TokvizError as error:
            key = "Regex" if self.literal is None else "String"
            shown = quote(self.literal or self.expression)
            yield self.load_error(str(error) if shown in str(error) else f"{shown}: {error}", "pattern", key)

    def find(self, texts: list[str], *, in_empty: bool = False) -> Splits:
        """Return the matches in each text. An empty text is searched only if `in_empty` is true."""
        filled = np.fromiter(map(bool, texts), bool, len(texts)) | in_empty
        if self.literal == "" and not self.dialect.empty_string_matches:
            filled[:] = False
        if filled.all():
            return Splits(*self._compiled.find(texts))
        counts = np.zeros(len(texts), np.int64)
        counts[filled], starts, ends = self._compiled.find(
            [t for t, f in zip(texts, filled, strict=True) if f]
        )
        return Splits(counts, starts, ends)
