"""Registers Streamlit components whose code is in the package's files."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from tokviz.views.core.bundle import BundledCode, bundle, bundle_files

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


def variant_component(path: str) -> "ComponentRenderer":
    """Return the function that mounts a variant of the editor. It also gets the views' theme colours."""
    code = bundle_files(_PACKAGE / "views/browser/mount.js", _PACKAGE / f"{path}.js")
    return _register(path, code, read_asset("ui/widgets/editor.html"), "mountVariant")


def keeper_component() -> "ComponentRenderer":
    """Return the function that mounts the script that saves the visitor's work."""
    return _component("ui/storage/keeper", "mountKeeper")


def _component(path: str, mount: str) -> "ComponentRenderer":
    return _register(path, bundle_files(_PACKAGE / f"{path}.js"), read_asset(f"{path}.html"), mount)


def _register(path: str, code: BundledCode, html: str, mount: str) -> "ComponentRenderer":
    script = f"{code.script}export default {mount};\n"
    css = f"/* {path} */\n{code.css}"  # Streamlit can take a single line for a path
    return st.components.v2.component(f"tokviz_{Path(path).name}", html=html, js=script, css=css)
