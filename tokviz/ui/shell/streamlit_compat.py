"""Everything that depends on Streamlit's private Python names or on its HTML.

Streamlit may change these in any release. Each use here has a fallback, so only that one detail stops
working. The CSS selectors are in streamlit_compat.css. tests/browser/test_streamlit_compat.py checks them.
"""

import contextlib
import runpy
import sys
from collections.abc import Callable, Sequence
from functools import partial

#: How a script in the browser sees that the server is working: an element, and an attribute's values.
#: If this changes, the editor sends every keystroke as soon as the previous one is confirmed.
#: `downloads` selects the buttons that must wait for the end of a run; see ui/live/exports.js.
RUN_STATE = {
    "selector": "[data-testid=stApp]",
    "attribute": "data-test-script-state",
    "busy": ["running", "rerunRequested"],
    "downloads": "[data-testid=stDownloadButton] button",
}

_MOVED = (ImportError, AttributeError, TypeError)


def widget_selector(key: str) -> str:
    """Return the CSS selector of the widget that has this key.

    If Streamlit changes the selector, the browser uploads whole GGUF files and not only their headers.
    """
    return f".st-key-{key}"


def label_sidebar_button(label: str) -> None:
    """Write a text on the button that opens a closed sidebar. The fallback is the button's icon alone."""
    import streamlit as st  # the command line imports this module, and must start quickly

    escaped = "".join(f"\\{ord(character):06x}" for character in label)
    rule = f'content: "{escaped}"; max-width: 50vw; padding-inline: 0.2rem; overflow: hidden'
    st.html(f'<style>[data-testid="stExpandSidebarButton"]::after {{ {rule} }}</style>')


def free_upload(file_id: str) -> None:
    """Make Streamlit drop its copy of an uploaded file, which it would keep until the visitor leaves."""
    with contextlib.suppress(*_MOVED):
        from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        context = get_script_run_ctx()
        if context and isinstance(files := context.uploaded_file_mgr, MemoryUploadedFileManager):
            files.remove_file(context.session_id, file_id)


def is_mounted(key: str) -> bool:
    """Return whether the browser reported a value for this widget when it asked for the current run.

    The fallback is False. A bound widget then gets its value in every run, which can disturb fast typing.
    """
    with contextlib.suppress(*_MOVED):
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        if context := get_script_run_ctx():
            session = context.session_state._state
            return session._key_id_mapper.get_id_from_key(key) in session._new_widget_state.states
    return False


def connection_check() -> Callable[[], bool]:
    """Return a function that tells any thread whether the current visitor's tab is still connected.

    The fallback always says yes. A job then runs to its end after its visitor has left.
    """
    with contextlib.suppress(*_MOVED, RuntimeError):
        from streamlit.runtime import get_instance
        from streamlit.runtime.scriptrunner import get_script_run_ctx

        if context := get_script_run_ctx():
            return partial(get_instance().is_active_session, context.session_id)
    return lambda: True


def run_streamlit(arguments: Sequence[str]) -> None:
    """Run the `streamlit` command in this process, so that whatever stops tokviz also stops the server."""
    try:
        from streamlit.web.cli import main
    except ImportError:
        # This is the same as `python -m streamlit`. It prints "Aborted!" and exits with 1 on Ctrl+C.
        sys.argv[1:] = arguments
        runpy.run_module("streamlit", run_name="__main__")
    else:
        main(list(arguments), prog_name="streamlit", standalone_mode=False)
