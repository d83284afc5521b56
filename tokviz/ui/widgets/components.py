"""JS components built from files in the package."""

import functools
from importlib import resources
from typing import TYPE_CHECKING

import streamlit as st

if TYPE_CHECKING:
    from streamlit.components.v2.types import ComponentRenderer


@functools.cache
def read_asset(path: str) -> str:
    """The text of a file in the package, such as `ui/editor.js`."""
    return resources.files("tokviz").joinpath(path).read_text(encoding="utf-8")


def component(name: str, *, js: str, css: str, html: str | None = None) -> "ComponentRenderer":
    """The command that mounts a component. Call this at each use: each runtime has its own registry."""
    return st.components.v2.component(f"tokviz_{name}", html=html, js=js, css=css)
