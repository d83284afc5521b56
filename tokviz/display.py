"""The base class that lets a result show itself in a notebook."""

import importlib
from types import ModuleType


class Displayable:
    """A result that has a view. `tokviz/views/display.py` says which view each type of result gets."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        html: str = _views().to_view(self).to_html()
        return html


def _views() -> ModuleType:
    # The views import every result class, so a static import here would be a cycle.
    return importlib.import_module("tokviz.views.display")
