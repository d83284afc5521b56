"""Registers Streamlit components whose code is in the package's files."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from tokviz.views.core.bundle import bundle, bundle_files

if TYPE_CHECKING:
    from streamlit.components.v2.types import ComponentRenderer

_PACKAGE = Path(__file__).parents[2]


@functools.cache
def read_asset(path: str) -> str:
    """Return the text of a file in the package, such as `ui/shell/logo.svg`."""
    return (_PACKAGE / path).read_text(encoding="utf-8")


# Do not cache a registered component: each Streamlit runtime has its own registry.
def view_component(kind: str) -> "ComponentRenderer":
    """Return the function that mounts one kind of view."""
    code = bundle(kind)
    script = f"{code.script}export default (component) => mountInApp(component, render);\n"
    return st.components.v2.component(f"tokviz_view_{kind.replace('/', '_')}", js=script, css=code.css)


def editor_component() -> "ComponentRenderer":
    """Return the function that mounts the text editor."""
    return _component("ui/widgets/editor", "mountEditor")


def keeper_component() -> "ComponentRenderer":
    """Return the function that mounts the script that saves the visitor's work."""
    return _component("ui/storage/keeper", "mountKeeper")


def _component(path: str, mount: str) -> "ComponentRenderer":
    code, html = bundle_files(_PACKAGE / f"{path}.js"), read_asset(f"{path}.html")
    script = f"{code.script}export default {mount};\n"
    css = f"/* {path} */\n{code.css}"  # Streamlit can take a single line for a path
    return st.components.v2.component(f"tokviz_{Path(path).name}", html=html, js=script, css=css)
