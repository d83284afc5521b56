"""The base classes that let a result print itself, and show itself in a notebook."""

import importlib
from types import ModuleType


class Printable:
    """A result that `print` shows as its command does. `tokviz/views/text.py` has the text of each type."""

    __slots__ = ()

    def __str__(self) -> str:
        text: str = _views("text").to_text(self)
        return text


class Displayable(Printable):
    """A result that has a view. `tokviz/views/display.py` says which view each type of result gets."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        html: str = _views("display").to_view(self).to_html()
        return html


def _views(name: str) -> ModuleType:
    # The views import every result class, so a static import here would be a cycle.
    return importlib.import_module(f"tokviz.views.{name}")
