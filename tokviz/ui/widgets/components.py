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
    code, html = bundle_files(_PACKAGE / "ui/widgets/editor.js"), read_asset("ui/widgets/editor.html")
    script = f"{code.script}export default mountEditor;\n"
    return st.components.v2.component("tokviz_editor", html=html, js=script, css=code.css)
