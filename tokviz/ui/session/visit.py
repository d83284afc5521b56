"""What the shell tracks while a browser tab is connected. None of it is saved."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st

from tokviz.ui.session.result_budget import Results

Kind = Literal["record", "editor", "section", "tokenizer", "job"]


class Screen:
    """A record of the editors, sections and page records now on screen. A share link contains only these."""

    def __init__(self) -> None:
        self._parts: dict[str, dict[tuple[Kind, str], Any]] = {}
        self._current: dict[tuple[Kind, str], Any] = {}

    def clear(self) -> None:
        self._parts = {}

    @contextlib.contextmanager
    def drawing(self, part: str) -> Iterator[None]:
        """Record the items that the `with` block draws for one part of the page, such as a fragment.

        They replace the items that the same part drew before.
        """
        outer = self._current
        self._current = self._parts[part] = {}
        try:
            yield
        finally:
            self._current = outer

    def add(self, kind: Kind, key: str, value: Any) -> None:
        self._current[kind, key] = value

    def remove(self, kind: Kind, key: str) -> None:
        self._current.pop((kind, key), None)

    def of(self, kind: Kind) -> dict[str, Any]:
        """Return the visible items of one kind, sorted by key."""
        items = {item: value for part in self._parts.values() for item, value in part.items()}
        return {key: items[each, key] for each, key in sorted(items) if each == kind}


@dataclass
class Visit:
    """The open page, and what has been computed and drawn for it."""

    page: str = ""
    pages: dict[str, st.Page] = field(default_factory=dict)
    results: Results = field(default_factory=Results)
    screen: Screen = field(default_factory=Screen)
    #: The keys of the bound widgets that this page has drawn.
    widgets: set[str] = field(default_factory=set)
    #: Messages that the sidebar shows once.
    announcements: list[str] = field(default_factory=list)
